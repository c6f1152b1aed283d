# A measure is list(estimate, influence). A row's influence is the change in the estimate per
# relative change in that row's weight, so the variance is the sum of their squares.

weighted_measure <- function(values, weights) {
  share <- weights / sum(weights)
  estimate <- sum(share * values)
  list(estimate = estimate, influence = share * (values - estimate))
}

# The last time at which anyone's state is known; Inf if follow-up ends with events alone.
follow_up_reach <- function(time, status) {
  last <- max(0, time, na.rm = TRUE)
  if (any(status[which(time == last)] == 0)) last else Inf
}

# Kaplan-Meier for the time to censoring. An event comes before a censoring at the same time.
censoring_curve <- function(time, status, weights) {
  censored <- status == 0
  reach <- follow_up_reach(time, status)
  # Those censored on the last day are known to be free of events through that day, so a study
  # that closes at five years can be scored at five years.
  time[censored & time == reach] <- Inf
  order <- order(time, censored)
  n <- length(time)
  sorted <- time[order]
  opens <- c(TRUE, sorted[-1] != sorted[-n] | diff(censored[order]) != 0)
  step <- integer(n)
  step[order] <- cumsum(opens)
  at_risk <- rev(cumsum(weights[rev(order)]))[opens]
  lost <- (at_risk - c(at_risk[-1], 0)) * censored[order[opens]]
  list(
    time = time, censored = censored, weights = weights, order = order, step = step,
    step_times = sorted[opens], step_ends = c(which(opens)[-1] - 1, n),
    uncensored = cumprod(1 - lost / at_risk), at_risk = at_risk, lost = lost, reach = reach
  )
}

# Case weight over the chance of being followed until the event or `horizon`; 0 if lost before.
horizon_weights <- function(censoring, horizon) {
  steps <- findInterval(horizon, censoring$step_times)
  chance <- c(1, censoring$uncensored)[pmin(censoring$step, steps) + 1L]
  censoring$weights * (!censoring$censored | censoring$step > steps) / chance
}

# For each step, the sum of `parts` over the rows of later steps.
sum_of_later <- function(censoring, parts) {
  sum(parts) - cumsum(parts[censoring$order])[censoring$step_ends]
}

# What each row adds to the influence by moving the censoring curve. `later` holds, for each step,
# the change in the estimate per relative change in all the weights that its loss inflates.
censoring_influence <- function(censoring, horizon, later) {
  pull <- later / (censoring$at_risk - censoring$lost)
  pull[censoring$step_times > horizon] <- 0
  expected <- cumsum(pull * censoring$lost / censoring$at_risk)
  step <- censoring$step
  censoring$weights * (censoring$censored * pull[step] - expected[step])
}

# The mean that `values` would have if nobody were censored before `horizon`.
horizon_mean <- function(values, censoring, horizon) {
  parts <- horizon_weights(censoring, horizon) * values / sum(censoring$weights)
  mean_of_parts(parts, sum_of_later(censoring, parts), censoring, horizon)
}

mean_of_parts <- function(parts, later, censoring, horizon) {
  estimate <- sum(parts)
  own <- parts - censoring$weights * (estimate / sum(censoring$weights))
  list(estimate = estimate, influence = own + censoring_influence(censoring, horizon, later))
}

# For a measure that takes weights, such as the AUC.
horizon_measure <- function(measure, risk, case, censoring, horizon, ...) {
  result <- measure(risk, case, horizon_weights(censoring, horizon), ...)
  if (!is.na(result$estimate)) {
    later <- sum_of_later(censoring, result$influence)
    result$influence <- result$influence + censoring_influence(censoring, horizon, later)
  }
  result
}

# The sum of `shares` times the Brier score at each of the increasing `horizons`, whose risks are
# in `columns` of `risk`. `case` marks the rows that end in the event, at whatever time.
brier_measure <- function(risk, case, censoring, horizons, shares = 1,
                          columns = seq_along(horizons)) {
  last <- max(horizons)
  chance <- c(1, censoring$uncensored)[findInterval(horizons, censoring$step_times) + 1]
  parts <- engine_brier_parts(
    risk = risk, columns = columns - 1L, time = censoring$time, case = as.double(case),
    weights = censoring$weights, ended = horizon_weights(censoring, last), horizons = horizons,
    shares = shares / sum(censoring$weights), inverse_chance = 1 / chance
  )
  passed <- findInterval(censoring$step_times, horizons, left.open = TRUE)
  surviving <- c(rev(cumsum(rev(parts$surviving))), 0)[passed + 1L]
  mean_of_parts(parts$own, sum_of_later(censoring, parts$settled) + surviving, censoring, last)
}
