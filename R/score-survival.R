# Each function takes a predicted (lp, strata, risk), the observed rows and the scoring, and gives
# a list of measures.

survival_metrics <- function() {
  list(
    harrell = function(predicted, observed, scoring) {
      list(concordance_measure(predicted, observed, scoring, "n"))
    },
    uno = function(predicted, observed, scoring) {
      list(concordance_measure(predicted, observed, scoring, "n/G2"))
    },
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
  )
}

at_each_time <- function(measure) {
  function(predicted, observed, scoring, times = scoring$times) {
    lapply(times, function(time) {
      if (time > observed$censoring$reach) {
        return(list(estimate = NA_real_, time = time))
      }
      case <- observed$status == scoring$event & observed$time <= time
      risk <- predicted$risk[, match(time, scoring$risk_times)]
      c(measure(risk, case, observed$censoring, time), list(time = time))
    })
  }
}

brier_measure <- function(risk, case, censoring, time) {
  horizon_mean((case - risk)^2, censoring, time)
}

# Each time's score holds until the next time, and is 0 before the first.
integrated_brier <- function(predicted, observed, scoring) {
  grid <- scoring$grid[scoring$grid <= observed$censoring$reach]
  if (length(grid) < 2) {
    return(list(list(estimate = NA_real_, time = max(scoring$grid))))
  }
  scores <- at_each_time(brier_measure)(predicted, observed, scoring, grid[-length(grid)])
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

concordance_measure <- function(predicted, observed, scoring, time_weight) {
  pairs <- if (is.null(observed$upper)) {
    list(y = event_outcome(observed, scoring$event), rows = seq_along(observed$time))
  } else {
    ordered_intervals(observed$time, observed$upper)
  }
  rows <- pairs$rows
  if (length(rows) < 2 || !any(pairs$y[, "status"] == 1)) {
    return(list(estimate = NA_real_, time = scoring$tau))
  }
  fit <- survival::concordancefit(
    pairs$y, predicted$lp[rows], predicted$strata[rows], observed$weights[rows],
    ymax = scoring$tau, timewt = time_weight, influence = 1, reverse = TRUE, timefix = FALSE
  )
  influence <- as.vector(fit$dfbeta)
  if (!is.null(observed$upper)) influence <- as.vector(rowsum(influence, rows))
  list(estimate = unname(fit$concordance), influence = influence, time = scoring$tau)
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

cox_slope <- function(predicted, observed, scoring) {
  y <- event_outcome(observed, scoring$event)
  if (!any(y[, "status"] == 1) || diff(range(predicted$lp)) == 0) {
    return(list(estimate = NA_real_))
  }
  fitter <- if (is.null(observed$start)) survival::coxph.fit else survival::agreg.fit
  # Weights that sum to the effective number of rows make the variance independent of their unit.
  weights <- observed$weights * sum(observed$weights) / sum(observed$weights^2)
  strata <- if (!is.null(predicted$strata)) group_codes(predicted$strata)
  # Scores that order a few events perfectly have no finite slope; the interval shows that.
  fit <- suppressWarnings(fitter(
    matrix(predicted$lp), y, strata, offset = NULL, init = NULL, weights = weights,
    control = survival::coxph.control(), method = "efron", rownames = NULL, resid = FALSE
  ))
  list(estimate = unname(fit$coefficients), error = sqrt(fit$var[1]))
}
