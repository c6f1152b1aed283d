#' Concordance of a fit
#'
#' How often the fit puts two rows in the right order, with a standard error, as
#' [survival::concordance()] gives it for `coxph`, `survreg`, `lm` and `glm`. On the training rows
#' it flatters a network: give `newdata`, or see [net_cv()].
#'
#' With competing risks, other causes count as censoring. A Fine-Gray fit instead counts those rows
#' as never having the event. A transition is judged on the rows that are at risk of it.
#'
#' @param object,... Fits from [survnet()] or [mlp_fit()], to the same rows. Named arguments, such
#'   as `timewt` and `ymax`, go to [survival::concordancefit()].
#' @param newdata Other rows, with their outcome.
#' @param cause The cause or transition. By default the first.
#' @param cluster A label for each row that is scored: rows with the same one are not independent.
#'   By default, the `cluster()` of the formula.
#' @return An object of class `concordance`.
#' @examples
#' fit <- survnet(Surv(time, status) ~ karno + celltype, veteran, hidden = 0)
#' concordance(fit)
#' concordance(fit, update(fit, . ~ karno), timewt = "n/G2")
#' @importFrom survival concordance
#' @export
concordance.net_fit <- function(object, ..., newdata = NULL, cause = NULL, cluster = NULL) {
  others <- list(...)
  is_fit <- vapply(others, inherits, NA, "net_fit")
  known <- c("timewt", "ymin", "ymax", "influence", "ranks", "timefix", "keepstrata")
  unknown <- setdiff(rlang::names2(others)[!is_fit], known)
  if (length(unknown) > 0) abort_unknown(unknown, c(known, names(formals())))
  fits <- lapply(c(list(object), others[is_fit]), check_fit)
  rows <- lapply(fits, ranked_rows, newdata, cause)
  if (length(unique(lapply(rows, `[`, c("y", "weights", "strata", "reverse")))) > 1) {
    abort("The fits differ in their rows, outcome, weights or strata.", "argument")
  }
  own <- rows[[1]]
  cluster <- cluster %||% formula_cluster(fits[[1]], newdata, own$found, parent.frame())
  if (!is.null(cluster)) {
    if (length(cluster) != own$count) abort_value("cluster", "one label for each row", cluster)
    own$cluster <- cluster[own$rows]
  }
  result <- if (length(fits) == 1) {
    rank_agreement(own, others[!is_fit])
  } else {
    joint_agreement(own, lapply(rows, `[[`, "x"), others[!is_fit])
  }
  result$call <- quote(concordance(fit))
  structure(result, class = "concordance")
}

rank_agreement <- function(rows, options = list()) {
  arguments <- rows[intersect(c("y", "x", "strata", "weights", "reverse", "cluster"), names(rows))]
  # Times that are whole numbers carry no rounding, and the others are already tied.
  options$timefix <- options$timefix %||% FALSE
  do.call(survival::concordancefit, c(arguments, options))
}

# Several `scores` of the same rows, with their covariance. Older versions of concordancefit() take
# only one.
joint_agreement <- function(rows, scores, options) {
  options$influence <- 1
  names(scores) <- paste0("fit", seq_along(scores))
  each <- lapply(scores, function(x) rank_agreement(override(rows, list(x = x)), options))
  dfbeta <- do.call(cbind, lapply(each, `[[`, "dfbeta"))
  list(
    concordance = vapply(each, `[[`, 0, "concordance"), n = each[[1]]$n,
    count = do.call(rbind, lapply(each, function(own) colSums(rbind(own$count)))),
    var = crossprod(dfbeta), cvar = vapply(each, `[[`, 0, "cvar"), dfbeta = dfbeta
  )
}

# The arguments of concordancefit(). `rows` are those of the `count` rows that take part, and
# `found` says where those are in `newdata`.
ranked_rows <- function(fit, newdata, cause) {
  if (is.null(newdata)) {
    check_unstripped(fit, "Concordance without `newdata`")
  } else {
    if (!is.null(fit$y[["states"]])) {
      abort("A multi-state fit has a concordance only on its own rows.", "argument")
    }
    new <- read_labelled(fit, newdata, "newdata", complete = !handles_missing(fit))
    new$y[["cause"]] <- fit$y[["cause"]]
    fit[c("y", "n", "weights", "strata", "outputs")] <-
      list(
        new$y, new$n, new[["weights"]], new[["strata"]],
        design_outputs(fit, list(x = new$x, n = new$n, offset = new[["offset"]]))
      )
  }
  fit$na.action <- NULL
  result <- if (inherits(fit, "survnet")) ranked_times(fit, cause) else ranked_values(fit)
  result$strata <- fit$strata[result$rows] %||% rep(1L, length(result$rows))
  c(result, list(count = fit$n, found = if (!is.null(newdata)) new$rows))
}

ranked_times <- function(fit, cause) {
  if (fit$y$type == "interval") abort("Concordance needs right-censored data.")
  labels <- cause_labels(fit, output_number(fit, cause))
  y <- lapply(tied_outcome(fit$y), `[`, labels$rows)
  y$time[labels[["competing"]]] <- 2 * max(y$time) + 1
  list(
    y = if (is.null(y$start)) Surv(y$time, labels$status) else Surv(y$start, y$time, labels$status),
    x = predict(fit, cause = cause)[labels$rows], rows = labels$rows, reverse = TRUE,
    weights = labels$weights %||% rep(1, length(labels$rows))
  )
}

ranked_values <- function(fit) {
  if (length(fit$model$centre) > 1) {
    abort("Concordance needs a fit with one prediction for each row.")
  }
  list(y = fit$y$values[, 1], x = fit$outputs, rows = seq_len(fit$n), reverse = FALSE,
       weights = response_weights(fit))
}

# The value of the formula's cluster() for the training rows, or for the `rows` of `newdata`.
formula_cluster <- function(fit, newdata, rows, env) {
  formula <- fit$blueprint$formula
  parts <- if (!is.null(formula)) split_sum(formula[[3]])$parts
  term <- Find(function(part) function_name(part) == "cluster", parts)
  if (is.null(term)) {
    return(NULL)
  }
  table <- if (is.null(newdata)) {
    training_data(fit, NULL, env, "A clustered concordance")$table
  } else {
    take_rows(newdata, rows)
  }
  column_argument(rlang::new_quosure(term[[2]], env), as_table(table, "newdata")$columns, "cluster")
}
