# Each function takes the predictions (lp, strata, risk), the observed rows and the scoring, and
# gives a list of measures.

survival_metrics <- function() {
  c(list(
    harrell = function(predicted, ...) concordance_measures(list(predicted), ..., uno = FALSE),
    uno = function(predicted, ...) concordance_measures(list(predicted), ..., uno = TRUE),
    auc = at_each_time(function(risk, case, censoring, time) {
      horizon_measure(auc_measure, risk, case, censoring, time)
    }),
    brier = at_each_time(brier_measure),
    ibs = integrated_brier,
    oe_ratio = at_each_time(function(risk, case, censoring, time) {
      ratio_measure(horizon_mean(case, censoring, time), weighted_measure(risk, censoring$weights))
    }),
    slope = function(predicted, observed, scoring) {
      if (scoring$proportional) {
        return(list(cox_slope(predicted, observed, scoring)))
      }
      at_each_time(function(risk, case, censoring, time) {
        horizon_measure(slope_measure, risk, case, censoring, time, link = "cloglog")
      })(predicted, observed, scoring)
    }
  ), calibration_metrics())
}

at_each_time <- function(measure) {
  function(predicted, observed, scoring) {
    lapply(scoring$times, function(time) {
      if (time > observed$censoring$reach) {
        return(list(estimate = NA_real_, time = time))
      }
      panel <- time_panel(time, predicted, observed, scoring)
      c(measure(panel$predicted, panel$outcome, observed$censoring, time), list(time = time))
    })
  }
}

# Each step's score holds until the next, and is 0 before the first.
integrated_brier <- function(predicted, observed, scoring) {
  steps <- length(scoring$grid)
  end <- scoring$grid[steps]
  if (end > observed$censoring$reach) {
    return(list(list(estimate = NA_real_, time = end)))
  }
  horizons <- scoring$grid[-steps]
  list(c(time = end, brier_measure(
    predicted$risk, observed$status == scoring$event, observed$censoring, horizons,
    rep(1 / steps, steps - 1), match(horizons, scoring$risk_times)
  )))
}

# The outcome as the engine takes it. Other causes censor a row, unless it `lingers` in the risk
# sets, as it does when cumulative incidence is judged.
scored_events <- function(observed, scoring, lingers, strata = NULL) {
  event <- observed$status == scoring$event
  list(
    start = observed$start, time = observed$time, weights = observed$weights,
    status = event + 2L * (lingers & !event & observed$status > 0),
    strata = if (!is.null(strata)) group_codes(strata)
  )
}

# A measure for each of a list of `predictions`, which share their strata.
concordance_measures <- function(predictions, observed, scoring, uno, threads = 1) {
  labels <- scored_events(observed, scoring, scoring$subdistribution, predictions[[1]]$strata)
  scores <- lapply(predictions, `[[`, "lp")
  tau <- scoring[["tau"]] %||% Inf
  pairs <- if (!is.null(observed$upper)) ordered_intervals(observed$time, observed$upper)
  if (!is.null(pairs)) {
    labels <- c(pairs$labels, lapply(labels[c("weights", "strata")], `[`, pairs$rows))
    scores <- lapply(scores, `[`, pairs$rows)
    tau <- 2 * findInterval(tau, pairs$ends)
  }
  lapply(engine_concordances(labels, scores, tau, uno, threads), function(measure) {
    if (!is.null(measure) && !is.null(pairs)) {
      measure$influence <- as.vector(rowsum(measure$influence, pairs$rows))
    }
    c(measure %||% list(estimate = NA_real_), list(time = scoring[["tau"]]))
  })
}

# Two intervals are a comparable pair when one ends before the other begins. So each subject is at
# risk until its interval begins, and comes back for an instant to have its event where it ends.
ordered_intervals <- function(lower, upper) {
  events <- which(is.finite(upper))
  ends <- sort(unique(c(lower, upper[events])))
  leaves <- 2 * match(lower, ends) - (lower == upper)
  returns <- 2 * match(upper[events], ends)
  n <- length(lower)
  list(
    labels = list(
      start = c(numeric(n), returns - 1), time = c(leaves, returns),
      status = rep(0:1, c(n, length(events)))
    ),
    rows = c(seq_len(n), events), ends = ends
  )
}

cox_slope <- function(predicted, observed, scoring) {
  labels <- scored_events(observed, scoring, scoring$subdistribution, predicted$strata)
  labels$weights <- labels$weights / mean(labels$weights)
  scale <- standardiser(cbind(predicted$lp))
  fit <- if (!is.null(scale)) engine_cox_regression(labels, scale$apply(cbind(predicted$lp)))
  if (is.null(fit)) {
    return(list(estimate = NA_real_))
  }
  # As in coxph(), the information gives the error only for independent events of equal weight.
  plain <- all(labels$weights == labels$weights[1]) && !scoring$subdistribution &&
    !anyDuplicated(observed$id[labels$status == 1])
  list(
    estimate = fit$estimates[2] / scale$spread, influence = fit$influence[, 2] / scale$spread,
    error = if (plain) fit$errors / scale$spread
  )
}
