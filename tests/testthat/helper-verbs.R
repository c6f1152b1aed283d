# Exponential times in which x matters, z matters less and noise does not. `digits` makes ties.
simulated_cohort <- function(n, seed = 1, causes = 1, digits = 10) {
  withr::local_seed(seed)
  data <- data.frame(x = rnorm(n), z = rbinom(n, 1, 0.5), noise = rnorm(n))
  data$site <- factor(sample(c("a", "b", "c"), n, replace = TRUE))
  times <- cbind(rexp(n, 0.5), rexp(n, exp(data$x + data$z / 2)))
  if (causes == 2) times <- cbind(times, rexp(n, 0.5 * exp(-data$x / 2)))
  data$time <- round(apply(times, 1, min), digits) + 10^-digits
  data$time <- round(data$time, digits)
  data$status <- max.col(-times) - 1
  if (causes == 2) data$event <- factor(data$status, 0:2, c("censored", "relapse", "death"))
  data
}

metric_of <- function(score, metric, column = "estimate") score[[column]][score$metric == metric]

# A small, quick network.
quick <- list(hidden = 4, epochs = 15, ensemble = 2, threads = 1)

expect_draws <- function(plot) {
  testthat::expect_s3_class(plot, "ggplot")
  withr::local_pdf(NULL)
  testthat::expect_silent(ggplot2::ggplotGrob(plot))
}

# `peer` is from riskRegression::Score().
expect_equal_to_peer <- function(score, peer) {
  brier <- peer$Brier$score
  testthat::expect_equal(metric_of(score, "auc"), peer$AUC$score$AUC, tolerance = 1e-6)
  testthat::expect_equal(metric_of(score, "brier"), brier$Brier, tolerance = 1e-6)
  testthat::expect_equal(metric_of(score, "ibs"), peer$ibs, tolerance = 1e-6)
  margin <- function(metric) metric_of(score, metric, "upper") - metric_of(score, metric)
  testthat::expect_equal(margin("auc"), qnorm(0.975) * peer$AUC$score$se, tolerance = 0.02)
  testthat::expect_equal(margin("brier"), qnorm(0.975) * brier$se, tolerance = 0.02)
}
