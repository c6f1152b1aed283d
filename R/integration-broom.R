#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' Tidy summaries of a fit
#'
#' The three verbs of the broom package. They need the tibble package.
#'
#' @param x A fit from [survnet()] or [mlp_fit()].
#' @param exponentiate Whether to give the estimates and their limits as ratios, such as hazard or
#'   odds ratios. Standard errors stay on the log scale.
#' @param conf.int,conf.level Whether to add `conf.low` and `conf.high`, and at what level.
#' @param data,newdata The rows to predict for, by either name. A fit does not keep its data.
#' @param ... For `augment()`, arguments of `predict()` such as `type` and `times`.
#' @return A tibble.
#'
#' * `tidy()` lays out [coef()]. A linear fit, or a network with [linear()] terms, has `term` and
#'   `estimate`, and with [standard errors][vcov.net_fit] also `std.error`, `statistic` and
#'   `p.value`. Several causes, classes or responses are told apart by `outcome`, which `y.level`
#'   repeats for `mice::pool()`. Any other network has a row for each weight, with its `member`,
#'   `layer`, the `term` it comes from and the `unit` it goes to. In a fit of format 1, layer 0 is
#'   the linear path from the inputs straight to the outputs.
#' * `glance()` has one row: `head`, `recipe`, `members`, `parameters` (in each member), `epochs`,
#'   `stop_reason`, `logLik` (on the training rows; `NA` for the deephit head), `AIC`, `BIC` and
#'   `df.residual` (`NA` for a fit that was penalised, stopped early or averaged) and `nobs` (rows).
#' * `augment()` adds the prediction to the data as `.fitted`, or as columns `.fitted_<name>` for
#'   several classes, responses or times.
#' @examplesIf requireNamespace("tibble", quietly = TRUE)
#' fit <- survnet(Surv(time, status) ~ karno + age, veteran, hidden = 0)
#' tidy(fit, exponentiate = TRUE, conf.int = TRUE)
#' glance(fit)
#' augment(fit, veteran[1:3, c("karno", "age")], type = "survival", times = c(30, 90))
#' @export
tidy.net_fit <- function(x, exponentiate = FALSE, conf.int = FALSE, conf.level = 0.95, ...) {
  x <- check_fit(x)
  true_or_false(exponentiate, "exponentiate")
  if (true_or_false(conf.int, "conf.int") || !is.null(x[["inference"]])) {
    table <- tidy_inference(inference_of(x), exponentiate, check_level(conf.level, "conf.level"))
    return(as_tidy(table[conf.int | !startsWith(names(table), "conf.")]))
  }
  estimates <- stats::coef(x)
  if (exponentiate) {
    if (is.list(estimates)) {
      abort(c(
        "{.arg exponentiate} is for linear fits: a network's weights are no log ratios.",
        i = "Put a term inside {.fn linear} for its ratio, or see {.fn net_effects}."
      ), "argument")
    }
    estimates <- exp(estimates)
  }
  if (is.list(estimates)) {
    members <- if (is.matrix(estimates[[1]])) list(estimates) else estimates
    return(as_tidy(do.call(rbind, Map(tidy_member, members, seq_along(members)))))
  }
  if (!is.matrix(estimates)) {
    return(as_tidy(list(term = as.character(names(estimates)), estimate = unname(estimates))))
  }
  # As in nnet::multinom, only these coefficients have a row for each outcome.
  if (head_can(x$head, "classes")) estimates <- t(estimates)
  long <- tidy_matrix(estimates)
  outcome <- (colnames(estimates) %||% as.character(seq_len(ncol(estimates))))[long$unit]
  as_tidy(list(outcome = outcome, term = long$term, estimate = long$estimate))
}

tidy_inference <- function(inference, exponentiate, level) {
  table <- coefficient_table(inference, level)
  ratios <- c("estimate", "conf.low", "conf.high")
  if (exponentiate) table[ratios] <- exp(table[ratios])
  outcome <- inference[["outcome"]]
  term <- as.character(inference[["column"]] %||% names(inference$coefficients))
  Filter(Negate(is.null), c(list(outcome = outcome, term = term), table, list(y.level = outcome)))
}

tidy_member <- function(layers, member) {
  numbered <- function(weights, layer) cbind(member, layer, tidy_matrix(weights))
  rows <- Map(numbered, layers, seq_along(layers))
  path <- attr(layers, "linear_path")
  if (length(path) > 0) rows <- c(rows, list(numbered(path, 0L)))
  do.call(rbind, rows)
}

tidy_matrix <- function(weights) {
  terms <- rownames(weights) %||% c("(Intercept)", paste("unit", seq_len(nrow(weights) - 1)))
  data.frame(term = terms[row(weights)], unit = c(col(weights)), estimate = c(weights))
}

#' @rdname tidy.net_fit
#' @export
glance.net_fit <- function(x, ...) {
  x <- check_fit(x)
  loglik <- known_loglik(x)
  as_tidy(list(
    head = x$head, recipe = x$control$recipe,
    members = network_count(x), parameters = length(networks_of(x)$weights[[1]]),
    epochs = x$epochs, stop_reason = x$stop_reason,
    logLik = as.numeric(loglik), AIC = stats::AIC(loglik), BIC = stats::BIC(loglik),
    df.residual = stats::df.residual(x), nobs = observation_count(x)
  ))
}

#' @rdname tidy.net_fit
#' @export
augment.net_fit <- function(x, data = NULL, newdata = data, ...) {
  if (is.null(newdata)) abort("A fit does not keep its rows, so give {.arg data}.", "argument")
  predicted <- stats::predict(x, newdata, ...)
  result <- as_tidy(as.data.frame(newdata))
  if (NROW(predicted) != nrow(result)) {
    abort("{.fn augment} predicts for each row, so it cannot take {.arg id}.", "argument")
  }
  if (is.matrix(predicted)) {
    result[paste0(".fitted_", colnames(predicted))] <- as.data.frame(unname(predicted))
  } else {
    result$.fitted <- predicted
  }
  result
}

as_tidy <- function(columns) {
  rlang::check_installed("tibble")
  tibble::as_tibble(columns)
}
