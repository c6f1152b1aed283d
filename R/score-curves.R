# Calibration and decision curves, with one panel for each time, class or response.

# A named list of data frames: "calibration" brings its "smooth" curve too.
score_curves <- function(predicted, observed, scoring) {
  asked <- intersect(curve_names, scoring$metrics)
  if (length(asked) == 0) {
    return(list())
  }
  if (!is.null(scoring$quantiles)) {
    return(list(calibration = quantile_coverage(predicted, observed, scoring)))
  }
  panels <- curve_panels(predicted, observed, scoring)
  shown <- seq_along(panels)
  if (length(shown) > 6 && scoring$kind == "survival") shown <- ceiling(length(shown) * 1:6 / 6)
  draw <- list(calibration = calibration_groups, smooth = smooth_curve, decision = decision_curve)
  lapply(draw[c(asked, if ("calibration" %in% asked) "smooth")], function(draw) {
    stack_frames(lapply(shown, function(index) {
      panel <- c(panels[[index]], list(smooth = predicted$smooth[[index]]))
      points <- draw(panel, observed, scoring)
      if (!is.null(points)) data.frame(panel$label, points)
    }))
  })
}

curve_panels <- function(predicted, observed, scoring) {
  if (scoring$kind == "survival") {
    times <- scoring$times[scoring$times <= observed$censoring$reach]
    return(lapply(times, time_panel, predicted, observed, scoring))
  }
  lapply(seq_len(ncol(observed$values)), function(column) {
    list(
      label = list(outcome = colnames(observed$values)[column]),
      predicted = predicted$means[, column], outcome = observed$values[, column]
    )
  })
}

time_panel <- function(time, predicted, observed, scoring) {
  list(
    label = list(time = time), time = time,
    predicted = predicted$risk[, match(time, scoring$risk_times)],
    outcome = observed$status == scoring$event & observed$time <= time
  )
}

calibration_groups <- function(panel, observed, scoring) {
  groups <- min(10, max(2, length(panel$predicted) %/% 30))
  breaks <- midpoint_quantiles(panel$predicted, observed$weights, seq_len(groups - 1) / groups)
  group <- findInterval(panel$predicted, breaks, left.open = TRUE)
  bounds <- if (scoring$kind == "regression") c(-Inf, Inf) else c(0, 1)
  points <- vapply(unname(split(seq_along(group), group)), function(rows) {
    weights <- observed$weights[rows]
    seen <- if (is.null(panel$time)) {
      weighted_measure(panel$outcome[rows], weights)
    } else {
      # With the group's own censoring curve this is its Kaplan-Meier or Aalen-Johansen estimate.
      censoring <- censoring_curve(observed$time[rows], observed$status[rows], weights)
      horizon_mean(panel$outcome[rows], censoring, panel$time)
    }
    c(
      n = length(rows), predicted = stats::weighted.mean(panel$predicted[rows], weights),
      observed = seen$estimate, measure_limits(seen, observed$id[rows], scoring$level, bounds)
    )
  }, numeric(5))
  as.data.frame(t(points))
}

# The share of outcomes at or under each predicted quantile, beside the share that it promises.
quantile_coverage <- function(predicted, observed, scoring) {
  stack_frames(lapply(seq_along(scoring$quantiles), function(column) {
    seen <- weighted_measure(observed$values[, 1] <= predicted$means[, column], observed$weights)
    data.frame(
      outcome = "Share at or under the quantile", n = nrow(observed$values),
      predicted = scoring$quantiles[column], observed = seen$estimate,
      t(measure_limits(seen, observed$id, scoring$level, c(0, 1)))
    )
  }))
}

decision_curve <- function(panel, observed, scoring) {
  weights <- observed$weights
  if (!is.null(panel$time)) weights <- horizon_weights(observed$censoring, panel$time)
  threshold <- 1:99 / 100
  order <- order(panel$predicted)
  untreated <- findInterval(threshold, panel$predicted[order], left.open = TRUE)
  # The share of all who are treated and are among `who`, if these many of the lowest are not.
  treated <- function(who) {
    running <- c(0, cumsum((weights * who)[order])) / sum(weights)
    total <- running[length(running)]
    cbind(net_benefit = total - running[untreated + 1], treat_all = total)
  }
  odds <- threshold / (1 - threshold)
  data.frame(threshold = threshold, treated(panel$outcome) - treated(1 - panel$outcome) * odds)
}
