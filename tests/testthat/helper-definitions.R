# Slow, obvious definitions, and data to hold the engine against them.

log_sum_exp <- function(x) max(x) + log(sum(exp(x - max(x))))

# The log partial likelihood, one risk set at a time.
slow_cox <- function(start, time, status, score, weights, strata, ties) {
  log_risk <- score + log(weights)
  counts <- status == 1 & weights > 0
  sets <- split(which(counts), list(time[counts], strata[counts]), drop = TRUE)
  sum(vapply(sets, function(events) {
    now <- time[events[1]]
    at_risk <- which(start < now & time >= now & strata == strata[events[1]] & weights > 0)
    gone <- (seq_along(events) - 1) / length(events) * (ties == "efron")
    totals <- vapply(gone, function(share) {
      log_sum_exp(log_risk[at_risk] + log1p(-share * at_risk %in% events))
    }, 0)
    sum(weights[events] * (score[events] - mean(totals)))
  }, 0))
}

slopes_of <- function(f, at, step = 1e-5) {
  vapply(seq_along(at), function(i) {
    (f(replace(at, i, at[i] + step)) - f(replace(at, i, at[i] - step))) / (2 * step)
  }, 0)
}

# Tied times, with every column that some head can use.
cohort <- function(n = 200, seed = 1) {
  withr::with_seed(seed, {
    x <- stats::rnorm(n)
    group <- factor(sample(c("a", "b", "c"), n, replace = TRUE))
    time <- ceiling(20 * stats::rweibull(n, 1.3, exp(-x / 2 - (group == "b") / 2)))
    status <- stats::rbinom(n, 1, 0.75)
    data.frame(
      x, group, time, status, z = stats::runif(n, 1, 9), w = stats::runif(n, 0.3, 3),
      start = floor(time * stats::runif(n) * stats::rbinom(n, 1, 0.6)),
      site = sample(c("north", "south"), n, replace = TRUE), shift = stats::rnorm(n, 1, 0.3),
      cause = factor(status * (1 + stats::rbinom(n, 1, stats::plogis(x))), 0:2,
                     c("none", "relapse", "death"))
    )
  })
}

survival_heads <- c(
  "cox", "piecewise", "logistic_hazard", "deephit", "weibull", "lognormal", "loglogistic"
)

# Every value agrees, to `within` of its own size or of `floor` if that is larger.
expect_close <- function(object, expected, within = 1e-6, floor = 1, label = NULL) {
  label <- paste(label, deparse(substitute(object))[1])
  object <- as.vector(object)
  expected <- as.vector(expected)
  testthat::expect_identical(is.na(object), is.na(expected), label = label)
  errors <- abs(object - expected) / pmax(abs(expected), floor)
  testthat::expect_lte(max(errors, 0, na.rm = TRUE), within, label = label)
}

# A linear fit that must give no warning.
classical <- function(fitter, ...) {
  withCallingHandlers(
    fitter(..., hidden = 0, threads = 1),
    warning = function(warning) stop(conditionMessage(warning))
  )
}

# For fits that may stop short of a minimum, or have none, as a linear deephit often does.
unconverged <- function(fit) suppressWarnings(fit, classes = "survnet_warning_convergence")

# Subjects x times, from a `survfit` whose curves are its columns or its strata.
survfit_values <- function(curves, times, what = "surv") {
  t(matrix(summary(curves, times = times, extend = TRUE)[[what]], length(times)))
}
