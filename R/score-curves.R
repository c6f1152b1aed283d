# Calibration and decision curves, with one panel for each time, class or response.

score_curve <- function(curve, predicted, observed, scoring) {
  draw <- switch(curve, calibration = calibration_curve, decision = decision_curve)
  stack_frames(lapply(curve_panels(predicted, observed, scoring), function(panel) {
    data.frame(panel$label, draw(panel, observed, scoring))
  }))
}

curve_panels <- function(predicted, observed, scoring) {
  if (scoring$kind != "survival") {
    return(lapply(seq_len(ncol(observed$values)), function(column) {
      list(
        label = list(outcome = colnames(observed$values)[column]),
        predicted = predicted$means[, column], outcome = observed$values[, column]
      )
    }))
  }
  times <- scoring$times[scoring$times <= observed$censoring$reach]
  if (length(times) > 6) times <- times[ceiling(length(times) * 1:6 / 6)]
  lapply(times, function(time) {
    list(
      label = list(time = time), time = time,
      predicted = predicted$risk[, match(time, scoring$risk_times)],
      outcome = observed$status == scoring$event & observed$time <= time
    )
  })
}

calibration_curve <- function(panel, observed, scoring) {
  n <- length(panel$predicted)
  groups <- min(10, max(2, n %/% 30))
  breaks <- stats::quantile(panel$predicted, seq_len(groups - 1) / groups, names = FALSE)
  members <- split(seq_len(n), findInterval(panel$predicted, breaks, left.open = TRUE))
  bounds <- if (scoring$kind == "regression") c(-Inf, Inf) else c(0, 1)
  stack_frames(lapply(members, function(rows) {
    weights <- observed$weights[rows]
    seen <- if (is.null(panel$time)) {
      weighted_measure(panel$outcome[rows], weights)
    } else {
      # With the group's own censoring curve this is its Kaplan-Meier or Aalen-Johansen estimate.
      censoring <- censoring_curve(observed$time[rows], observed$status[rows], weights)
      horizon_mean(panel$outcome[rows], censoring, panel$time)
    }
    limits <- measure_limits(seen, observed$id[rows], scoring$level, bounds)
    data.frame(
      n = length(rows), predicted = stats::weighted.mean(panel$predicted[rows], weights),
      observed = seen$estimate, lower = limits[1], upper = limits[2]
    )
  }))
}

decision_curve <- function(panel, observed, scoring) {
  weights <- observed$weights
  if (!is.null(panel$time)) weights <- horizon_weights(observed$censoring, panel$time)
  threshold <- 1:99 / 100
  order <- order(panel$predicted)
  untreated <- findInterval(threshold, panel$predicted[order], left.open = TRUE)
  benefit <- function(untreated) {
    treated_share <- function(who) {
      running <- c(0, cumsum((weights * who)[order])) / sum(weights)
      running[length(running)] - running[untreated + 1]
    }
    treated_share(panel$outcome) - treated_share(1 - panel$outcome) * threshold / (1 - threshold)
  }
  data.frame(threshold = threshold, net_benefit = benefit(untreated), treat_all = benefit(0))
}
