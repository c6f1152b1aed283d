# A measure is list(estimate, influence). A row's influence is the change in the estimate per
# relative change in that row's weight, so the variance is the sum of their squares.

weighted_measure <- function(values, weights) {
  share <- weights / sum(weights)
  estimate <- sum(share * values)
  list(estimate = estimate, influence = share * (values - estimate))
}

# Kaplan-Meier for the time to censoring. An event comes before a censoring at the same time.
censoring_curve <- function(time, status, weights) {
  censored <- status == 0
  last <- max(time)
  # Those censored on the last day are known to be free of events through that day, so a study
  # that closes at five years can be scored at five years.
  closing <- censored & time == last
  time[closing] <- Inf
  order <- order(time, censored)
  n <- length(time)
  sorted <- time[order]
  opens <- c(TRUE, sorted[-1] != sorted[-n] | diff(censored[order]) != 0)
  step <- integer(n)
  step[order] <- cumsum(opens)
  curve <- survival::survfitKM(
    factor(integer(n)), survival::Surv(step, censored), weights, se.fit = FALSE
  )
  list(
    time = time, censored = censored, weights = weights, order = order, step = step,
    step_times = sorted[opens], step_ends = c(which(opens)[-1] - 1, n),
    uncensored = curve$surv, at_risk = curve$n.risk, lost = curve$n.event,
    reach = if (any(closing)) last else Inf
  )
}

# Case weight over the chance of being followed until the event or `horizon`; 0 if lost before.
horizon_weights <- function(censoring, horizon) {
  steps <- findInterval(horizon, censoring$step_times)
  chance <- c(1, censoring$uncensored)[pmin(censoring$step, steps) + 1]
  censoring$weights * (!censoring$censored | censoring$step > steps) / chance
}

# What each row adds to the influence by moving the censoring curve. `parts` holds the change in
# the estimate per relative change in each row's horizon weight.
censoring_influence <- function(censoring, horizon, parts) {
  later <- sum(parts) - cumsum(parts[censoring$order])[censoring$step_ends]
  pull <- later / (censoring$at_risk - censoring$lost)
  pull[censoring$step_times > horizon] <- 0
  expected <- cumsum(pull * censoring$lost / censoring$at_risk)
  step <- censoring$step
  censoring$weights * (censoring$censored * pull[step] - expected[step])
}

# The mean that `values` would have if nobody were censored before `horizon`.
horizon_mean <- function(values, censoring, horizon) {
  total <- sum(censoring$weights)
  parts <- horizon_weights(censoring, horizon) * values / total
  estimate <- sum(parts)
  own <- parts - censoring$weights * (estimate / total)
  list(estimate = estimate, influence = own + censoring_influence(censoring, horizon, parts))
}

# For a measure that takes weights, such as the AUC.
horizon_measure <- function(measure, risk, case, censoring, horizon, ...) {
  result <- measure(risk, case, horizon_weights(censoring, horizon), ...)
  if (!is.na(result$estimate)) {
    result$influence <- result$influence + censoring_influence(censoring, horizon, result$influence)
  }
  result
}
