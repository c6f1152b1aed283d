# The calls into Rust that scoring makes. `labels` holds time, status, weights, and any of start and
# strata. Status 1 is the event, and 2 a competing event after which a row stays at risk.

# Makes times equal that differ only by rounding, by the rule of training. Others stay as they are.
engine_merge_times <- function(times) {
  finite <- which(is.finite(times))
  times[finite] <- engine_value(.Call(wrap__merge_times, list(time = times[finite])))
  times
}

# The `estimate` and each row's `influence`, or NULL if no pair can be compared.
engine_concordance <- function(labels, scores, tau, uno) {
  watcher <- new_watcher()
  labels$levels <- 2
  result <- .Call(wrap__concordance_index, labels, as.double(scores), tau, uno, watcher)
  engine_value(result, watcher)
}

# A Cox regression on up to two standardised columns, or NULL if it has no finite solution. The
# `estimates` are the log of the baseline's whole hazard and then the coefficients, with a column of
# `influence` each. `errors` are the coefficients' standard errors.
engine_cox_regression <- function(labels, x) {
  watcher <- new_watcher()
  labels$levels <- 2
  fit <- engine_value(.Call(wrap__cox_regression, labels, list(x = x), watcher), watcher)
  if (!is.null(fit)) dim(fit$influence) <- c(length(labels$time), length(fit$estimates))
  fit
}

# See core/src/metrics/brier.rs. `columns` of `risk` are counted from 0.
engine_brier_parts <- function(...) engine_value(.Call(wrap__brier_parts, list(...)))
