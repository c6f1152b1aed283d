#' Check proportional hazards
#'
#' Grambsch and Therneau's score test that each effect is constant over time. For a linear Cox fit
#' the result is that of [survival::cox.zph()], which is not generic; this function hands any other
#' model on to it. For a network the tests are of a Cox model of its [linear()] terms, if it has
#' any, and of its `score` for the other terms.
#'
#' `plot(fit, "proportionality")` draws the scaled Schoenfeld residuals with a smooth curve, which
#' estimates each effect over time. So does `plot()` of the result, in base graphics.
#'
#' @param fit A fit from [survnet()] with the Cox or Fine-Gray head.
#' @param transform The scale of time along which an effect may drift: `"km"`, `"rank"`,
#'   `"identity"`, `"log"` or a function.
#' @param terms Whether to test each term, or else each column.
#' @param global Whether to add a test of all terms together.
#' @param cause The cause or transition to check. By default the first.
#' @param data The data of a fit with linear terms. By default it is found from the fit's call.
#' @param ... For other models, arguments of [survival::cox.zph()].
#' @return An object of class `cox.zph`.
#' @references Grambsch and Therneau (1994). Proportional hazards tests and diagnostics based on
#'   weighted residuals. *Biometrika* 81, 515-526.
#' @examples
#' fit <- survnet(Surv(time, status) ~ karno + celltype, veteran, hidden = 0)
#' cox.zph(fit)
#' plot(fit, "proportionality")
#' @export
cox.zph <- function(fit, ...) UseMethod("cox.zph")

#' @export
cox.zph.default <- function(fit, ...) survival::cox.zph(fit, ...)

#' @rdname cox.zph
#' @export
cox.zph.survnet <- function(fit, transform = "km", terms = TRUE, global = TRUE, ..., cause = NULL,
                            data = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  model <- effects_to_check(
    check_fit(fit), cause, data, parent.frame(), "A check of proportional hazards"
  )
  check_proportionality(
    model, transform, true_or_false(terms, "terms"), true_or_false(global, "global")
  )
}

# A linear Cox model of one `cause`: its `fit`, its `data`, and its `beta` for the known `columns`.
effects_to_check <- function(fit, cause, data, env, what) {
  if (!head_can(fit$head, "proportional")) {
    abort("{what} needs a head with risk sets: {.val {heads_that_can('proportional')}}.", "head")
  }
  check_unstripped(fit, what)
  cause <- output_number(fit, cause)
  if (!is.null(fit[["inference"]])) data <- training_data(fit, data, env, what)
  if (!has_joint_errors(fit)) {
    fit <- score_model(fit, cause, data)
    data <- fit$data
  }
  beta <- as.matrix(coef(fit))[, cause]
  columns <- which(!is.na(beta))
  if (length(columns) == 0) abort("{what} needs a predictor that has an effect.")
  list(fit = fit, data = data, cause = cause, columns = columns, beta = unname(beta[columns]))
}

# The linear model of a network's linear() columns, which `design` holds, and the rest of its score.
score_model <- function(fit, cause, design) {
  x <- cbind(score = matrix(fit$outputs, ncol = fit$n)[cause, ])
  terms <- "score"
  if (is_partial(fit)) {
    exposure <- split_linear(design, fit$blueprint)$exposure
    slopes <- matrix(coef(fit), ncol(exposure))[, cause]
    rest <- x - exposure %*% replace(slopes, is.na(slopes), 0)
    x <- cbind(exposure, rest * (ncol(exposure) < length(fit$blueprint$columns)))
    terms <- c(fit$inference$term[seq_along(slopes)], terms)
  }
  data <- c(list(x = list(x)), fit[intersect(c("n", "y", "weights", "strata"), names(fit))])
  control <- resolve_options(list(hidden = 0), list(rows = fit$n))
  control[c("head", "ties", "seed", "threads", "verbose")] <- list(fit$head, fit$ties, 1, 1, FALSE)
  fitted <- engine_train(data[c("x", "n")], engine_labels(data), control)
  fit[c("model", "control", "aliased")] <- list(fitted$model, control, fitted$aliased + 1L)
  fit$blueprint[c("columns", "term_labels", "assign")] <-
    list(colnames(x), unique(terms), match(terms, unique(terms)))
  fit$inference <- NULL
  fit$data <- c(data, fitted["outputs"])
  fit
}

# The `rows` of the events by stratum and time, their `residuals`, and any `information`.
schoenfeld <- function(model, emphasis = NULL) {
  sets <- risk_sets_of(model$fit, model$data, model$cause, emphasis)
  rows <- which(sets$entry > 0)
  rows <- rows[order(sets$entry[rows])]
  columns <- model$columns
  x <- dense_design(block_rows(model$data$x, rows), length(rows))
  x <- x - rep(sets$centre, each = length(rows)) - sets$mean[sets$entry[rows], , drop = FALSE]
  list(
    rows = rows, time = sets$time[sets$entry[rows]], residuals = x,
    information = lapply(sets$information, function(all) all[columns, columns, drop = FALSE])
  )
}

schoenfeld_residuals <- function(fit, cause, data, env) {
  model <- effects_to_check(fit, cause, data, env, "A Schoenfeld residual")
  found <- schoenfeld(model)
  result <- found$residuals
  dimnames(result) <- list(found$time, model$fit$blueprint$columns)
  if (ncol(result) == 1) result <- stats::setNames(result[, 1], found$time)
  if (!is.null(fit$strata)) {
    attr(result, "strata") <- table(stratum_labels(fit, found$rows), dnn = NULL)
  }
  result
}

stratum_labels <- function(fit, rows) new_factor(fit$strata[rows], fit$blueprint$strata_levels)

transformed_times <- function(transform, labels) {
  time <- labels$time
  if (is.character(transform)) {
    transform <- switch(one_of(transform, c("km", "rank", "identity", "log"), "transform"),
      km = function(time) {
        times <- sort(unique(time))
        all <- rep(TRUE, length(time))
        hazard <- weight_leaving(labels, all, labels$status > 0, times) /
          weight_at_risk(labels, all, all, times)
        1 - cumprod(c(1, 1 - hazard))[match(time, times)]
      },
      rank = rank, identity = identity, log = log
    )
  }
  values <- if (is.function(transform)) transform(time)
  complete <- is.numeric(values) && length(values) == length(time)
  if (!complete || !all(is.finite(values[labels$status > 0]))) {
    abort("{.arg transform} must give a finite number for each time of an event.", "argument")
  }
  as.double(values)
}

check_proportionality <- function(model, transform, terms, global) {
  fit <- model$fit
  labels <- cause_labels(fit, model$cause)
  labels[c("start", "time")] <- lapply(tied_outcome(fit$y), `[`, labels$rows)
  scale <- drift <- numeric(fit$n)
  scale[labels$rows] <- transformed_times(transform, labels)
  events <- labels$rows[labels$status > 0]
  drift[events] <- scale[events] - mean(scale[events])
  found <- schoenfeld(model, cbind(1, drift, drift^2))
  residuals <- found$residuals[, model$columns, drop = FALSE]
  blueprint <- fit$blueprint
  names <- if (terms) blueprint$term_labels[blueprint$assign] else blueprint$columns
  names <- names[model$columns]
  groups <- split(seq_along(names), factor(names, unique(names)))
  score <- colSums(residuals * drift[found$rows] * (fit$weights[found$rows] %||% 1))
  table <- drift_tests(
    score, found$information, c(groups, if (global) list(GLOBAL = seq_along(names)))
  )
  structure(class = "cox.zph", c(
    list(table = table, x = scale[found$rows], time = found$time),
    if (!is.null(fit$strata)) list(strata = stratum_labels(fit, found$rows)),
    scaled_residuals(model, found, residuals, groups),
    list(transform = if (is.character(transform)) transform else "user", call = quote(cox.zph(fit)))
  ))
}

# Score tests of adding each group's products with time, given the constant effects.
drift_tests <- function(score, information, groups) {
  variance <- information[[3]] - information[[2]] %*% invert(information[[1]]) %*% information[[2]]
  drifts <- list(coefficients = score, vcov = variance)
  tests <- vapply(groups, function(own) wald_test(drifts, seq_along(score) %in% own), c(0, 0))
  cbind(chisq = tests[1, ], df = tests[2, ], p = chisq_tail(tests[1, ], tests[2, ])) |>
    `rownames<-`(names(groups))
}

# Each residual as an estimate of its effect at that time. A term of several columns counts as
# their weighted sum, whose coefficient is 1. A stratum says nothing of a term that is constant
# there.
scaled_residuals <- function(model, found, residuals, groups) {
  strata <- model$fit$strata[found$rows] %||% integer(length(found$rows))
  events <- as.vector(table(strata))
  size <- rep(sqrt(diag(found$information[[1]]) / length(strata)), each = length(events))
  informs <- rowsum(abs(residuals), strata) > 1e-9 * size
  pooling <- matrix(0, ncol(residuals), length(groups))
  for (j in seq_along(groups)) {
    own <- groups[[j]]
    pooling[own, j] <- if (length(own) == 1) 1 else model$beta[own]
    informs[, own] <- rowSums(informs[, own, drop = FALSE]) > 0
  }
  per_event <- found$information[[1]] / pmax(crossprod(informs * events, informs), 1)
  per_event <- crossprod(pooling, per_event %*% pooling)
  informs <- informs[, vapply(groups, min, 0), drop = FALSE]
  pooled <- residuals %*% pooling
  scaled <- array(NA_real_, dim(pooled), list(signif(found$time, 4), names(groups)))
  for (k in which(rowSums(informs) > 0)) {
    rows <- which(strata == sort(unique(strata))[k])
    used <- informs[k, ]
    scaled[rows, used] <- pooled[rows, used, drop = FALSE] %*%
      invert(per_event[used, used, drop = FALSE])
  }
  constant <- vapply(groups, function(own) if (length(own) == 1) model$beta[own] else 1, 0)
  list(y = scaled + rep(unname(constant), each = nrow(scaled)), var = invert(per_event))
}

plot_proportionality <- function(fit, data, env = parent.frame(2)) {
  model <- effects_to_check(fit, NULL, data, env, "A check of proportional hazards")
  check <- check_proportionality(model, "km", TRUE, FALSE)
  shown <- utils::head(order(check$table[, "p"]), 12)
  panels <- sprintf(
    "%s (p = %s)", colnames(check$y), vapply(check$table[, "p"], format, "", digits = 2)
  )
  parts <- lapply(sort(shown), function(j) drift_curve(check, j, panels[j]))
  stacked <- function(part) {
    rows <- do.call(rbind, lapply(parts, `[[`, part))
    rows$panel <- factor(rows$panel, unique(rows$panel))
    rows
  }
  marks <- seq(0.05, 0.95, length.out = 5) * max(check$x)
  at <- unique(vapply(marks, function(x) which.min(abs(check$x - x)), 0))
  plain_plot(stacked("curve"), ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_point(data = stacked("points"), colour = "grey65", size = 0.7) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$low, ymax = .data$high), fill = "#0072B2", alpha = 0.2
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$constant), linetype = "dashed") +
    ggplot2::geom_line(colour = "#0072B2") +
    ggplot2::facet_wrap("panel", scales = "free_y") +
    ggplot2::scale_x_continuous(
      breaks = check$x[at], labels = as.character(signif(check$time[at], 2))
    ) +
    ggplot2::labs(
      x = "Time (Kaplan-Meier scale)", y = "Coefficient",
      subtitle = fit[["cause"]] %||% fit$y$causes[1],
      caption = paste0(
        "Dashed: the constant effect.", if (ncol(check$y) > 12) " The 12 smallest p are shown."
      )
    )
}

# A polynomial through one term's scaled residuals, with its 95% band, and at most 2,000 of them.
drift_curve <- function(check, term, panel) {
  known <- !is.na(check$y[, term])
  x <- check$x[known]
  y <- unname(check$y[known, term])
  basis <- function(at) outer(at / max(x, 1e-9) - 0.5, 0:min(3, length(unique(x)) - 1), `^`)
  grid <- seq(min(x), max(x), length.out = 50)
  spread <- invert(crossprod(basis(x)))
  smooth <- drop(basis(grid) %*% spread %*% crossprod(basis(x), y))
  reach <- stats::qnorm(0.975) * sqrt(check$var[term, term] * row_forms(basis(grid), spread))
  list(
    curve = data.frame(
      panel, x = grid, y = smooth, low = smooth - reach, high = smooth + reach, constant = mean(y)
    ),
    points = data.frame(panel, x, y)[unique(round(seq(1, length(x), length.out = 2000))), ]
  )
}
