# A treatment that is more likely where the hazard is higher, through a U shape in `u`.
confounded_cohort <- function(n, seed = 1, effect = -0.5) {
  withr::local_seed(seed)
  data <- data.frame(u = rnorm(n), v = rnorm(n), noise = rnorm(n))
  data$treated <- rbinom(n, 1, plogis(0.8 * (data$u^2 - 1) + 0.5 * data$v))
  data$score <- 0.5 * (data$u^2 - 1) + 0.5 * data$v
  times <- cbind(rexp(n, 0.4), rexp(n, exp(data$score + effect * data$treated)))
  data$time <- pmin(times[, 1], times[, 2])
  data$status <- max.col(-times) - 1
  data
}

# The estimates lie within `errors` standard errors of the reference's, and their errors are alike.
expect_like_classical <- function(fit, reference, errors = 1, size = 0.2) {
  names <- rownames(vcov(fit))
  wanted <- if (inherits(reference, "net_fit")) {
    reference$inference$coefficients
  } else {
    coef(reference)
  }
  spread <- sqrt(diag(vcov(reference)))[names]
  testthat::expect_lt(max(abs(coef(fit) - wanted[names]) / spread), errors)
  testthat::expect_lt(max(abs(log(sqrt(diag(vcov(fit))) / spread))), size)
}
