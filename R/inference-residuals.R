# Residuals beyond observed less fitted.

# Each row's weighted share of a perceptron's deviance.
unit_deviances <- function(fit) {
  y <- fit$y
  check_unstripped(fit, "The deviance")
  errors <- response_residuals(fit)
  observed <- if (y$kind == "multiclass") class_columns(y) else drop(y$values)
  divergence <- function(seen, expected) ifelse(seen > 0, 2 * seen * log(seen / expected), 0)
  units <- if (head_can(fit$head, "quantiles")) {
    pinball_losses(fit)
  } else if (head_can(fit$head, "dispersion")) {
    errors^2
  } else if (head_can(fit$head, "counts")) {
    divergence(observed, predict(fit)) - 2 * errors
  } else if (head_can(fit$head, "classes")) {
    rowSums(divergence(observed, predict(fit)))
  } else {
    divergence(observed, predict(fit)) + divergence(1 - observed, 1 - predict(fit))
  }
  pmax(units, 0) * response_weights(fit)
}

# For several classes they have no sign.
deviance_residuals <- function(fit) {
  signs <- if (head_can(fit$head, "classes")) 1 else sign(response_residuals(fit))
  signs * sqrt(unit_deviances(fit))
}

# The engine's labels for one output alone, on the `rows` that are at risk of it.
cause_labels <- function(fit, cause) {
  labels <- engine_labels(fit)
  rows <- seq_len(fit$n)
  if (!is.null(fit$y[["transitions"]])) rows <- which(fit$y$from == fit$y$transitions$from[cause])
  labels$status <- as.integer(labels$status == cause)
  kept <- intersect(c("start", "time", "status", "weights", "strata", "competing"), names(labels))
  c(lapply(labels[kept], `[`, rows), list(rows = rows))
}

# Martingale or deviance residuals. They are zero for a row that is not at risk.
event_residuals <- function(fit, type) {
  y <- fit$y
  if (y$type == "interval") abort("Martingale residuals need right-censored data.")
  one_cause <- function(cause) {
    request <- c(prediction_rows(fit, NULL), cause = cause - 1)
    labels <- cause_labels(fit, cause)
    rows <- labels$rows
    if (head_can(fit$head, "proportional")) {
      scores <- predict_score(fit, request, "lp")[rows]
      gradient <- engine_cox(labels[names(labels) != "rows"], scores, fit$ties)$gradient
      excess <- gradient / (labels$weights %||% 1)
    } else {
      request$until <- y$time
      excess <- labels$status - c(predict_curves(fit, request, "cumhaz", fit$last_time, y$start))
    }
    if (type == "deviance") {
      saturated <- log(ifelse(labels$status > 0, 1 - excess, 1))
      excess <- sign(excess) * sqrt(pmax(-2 * (excess + saturated), 0))
    }
    replace(numeric(fit$n), rows, excess)
  }
  if (is.null(y$causes) || !is.null(fit[["cause"]])) {
    return(one_cause(1))
  }
  do.call(cbind, lapply(stats::setNames(seq_along(y$causes), y$causes), one_cause))
}
