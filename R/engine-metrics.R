# The calls into Rust that scoring makes. `labels` holds time, status, weights, and any of start and
# strata. Status 1 is the event, and 2 a competing event after which a row stays at risk.

# Makes times equal that differ only by rounding, by the rule of training. Others stay as they are.
engine_merge_times <- function(times) {
  finite <- which(is.finite(times))
  times[finite] <- engine_value(.Call(wrap__merge_times, list(time = times[finite])))
  times
}

# The smallest values with at least these `shares` of the weight at or below them.
engine_quantiles <- function(values, weights, shares) {
  if (anyNA(values)) {
    weights <- weights[!is.na(values)]
    values <- values[!is.na(values)]
  }
  # A share that a value meets exactly must not miss it by rounding.
  shares <- shares * (1 - 1e-12)
  places <- .Call(wrap__weighted_quantiles, as.double(values), as.double(weights), shares)
  values[engine_value(places) + 1L]
}

# For each of a list of `scores`: the `estimate` and each row's `influence`, or NULL if no pair can
# be compared.
engine_concordances <- function(labels, scores, tau, uno, threads = 1) {
  watcher <- new_watcher()
  labels$levels <- 2
  request <- list(tau = tau, uno = uno, threads = threads)
  result <- .Call(wrap__concordances, labels, lapply(scores, as.double), request, watcher)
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
