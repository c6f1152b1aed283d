# Each function takes a forecast (lp, strata, risk), the observed rows and the setting, and gives
# a list of measures.

survival_metrics <- function() {
  list(
    harrell = function(forecast, observed, setting) {
      list(concordance_measure(forecast, observed, setting, "n"))
    },
    uno = function(forecast, observed, setting) {
      list(concordance_measure(forecast, observed, setting, "n/G2"))
    },
    auc = at_each_time(function(risk, case, censoring, time) {
      horizon_measure(auc_measure, risk, case, censoring, time)
    }),
    brier = at_each_time(brier_measure),
    ibs = integrated_brier,
    oe_ratio = at_each_time(function(risk, case, censoring, time) {
      ratio_measure(horizon_mean(case, censoring, time), weighted_measure(risk, censoring$weights))
    }),
    slope = function(forecast, observed, setting) {
      if (setting$proportional) {
        return(list(cox_slope(forecast, observed, setting)))
      }
      at_each_time(function(risk, case, censoring, time) {
        horizon_measure(slope_measure, risk, case, censoring, time, link = "cloglog")
      })(forecast, observed, setting)
    }
  )
}

at_each_time <- function(measure) {
  function(forecast, observed, setting, times = setting$times) {
    lapply(times, function(time) {
      if (time > observed$censoring$reach) {
        return(list(estimate = NA_real_, time = time))
      }
      case <- observed$status == setting$event & observed$time <= time
      risk <- forecast$risk[, match(time, setting$risk_times)]
      c(measure(risk, case, observed$censoring, time), list(time = time))
    })
  }
}

brier_measure <- function(risk, case, censoring, time) {
  horizon_mean((case - risk)^2, censoring, time)
}

# Each time's score holds until the next time, and is 0 before the first.
integrated_brier <- function(forecast, observed, setting) {
  grid <- setting$grid[setting$grid <= observed$censoring$reach]
  if (length(grid) < 2) {
    return(list(list(estimate = NA_real_, time = max(setting$grid))))
  }
  scores <- at_each_time(brier_measure)(forecast, observed, setting, grid[-length(grid)])
  list(c(combine_measures(scores, diff(grid) / max(grid)), list(time = max(grid))))
}

event_outcome <- function(observed, event) {
  happened <- observed$status == event
  if (is.null(observed$start)) {
    survival::Surv(observed$time, happened)
  } else {
    survival::Surv(observed$start, observed$time, happened)
  }
}

concordance_measure <- function(forecast, observed, setting, time_weight) {
  pairs <- if (is.null(observed$upper)) {
    list(y = event_outcome(observed, setting$event), rows = seq_along(observed$time))
  } else {
    ordered_intervals(observed$time, observed$upper)
  }
  rows <- pairs$rows
  if (length(rows) < 2 || !any(pairs$y[, "status"] == 1)) {
    return(list(estimate = NA_real_, time = setting$tau))
  }
  fit <- survival::concordancefit(
    pairs$y, forecast$lp[rows], forecast$strata[rows], observed$weights[rows],
    ymax = setting$tau, timewt = time_weight, influence = 1, reverse = TRUE, timefix = FALSE
  )
  influence <- as.vector(fit$dfbeta)
  if (!is.null(observed$upper)) influence <- as.vector(rowsum(influence, rows))
  list(estimate = unname(fit$concordance), influence = influence, time = setting$tau)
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
    y = survival::Surv(
      c(numeric(n), returns - 1), c(leaves, returns), rep(0:1, c(n, length(events)))
    ),
    rows = c(seq_len(n), events)
  )
}

cox_slope <- function(forecast, observed, setting) {
  y <- event_outcome(observed, setting$event)
  if (!any(y[, "status"] == 1) || diff(range(forecast$lp)) == 0) {
    return(list(estimate = NA_real_))
  }
  fitter <- if (is.null(observed$start)) survival::coxph.fit else survival::agreg.fit
  # Weights that sum to the effective number of rows make the variance independent of their unit.
  weights <- observed$weights * sum(observed$weights) / sum(observed$weights^2)
  strata <- if (!is.null(forecast$strata)) group_codes(forecast$strata)
  # Scores that order a few events perfectly have no finite slope; the interval shows that.
  fit <- suppressWarnings(fitter(
    matrix(forecast$lp), y, strata, offset = NULL, init = NULL, control = survival::coxph.control(),
    weights = weights, method = "efron", rownames = NULL, resid = FALSE
  ))
  list(estimate = unname(fit$coefficients), error = sqrt(fit$var[1]))
}
