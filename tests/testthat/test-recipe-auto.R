simulate_cox <- function(x, score) {
  event <- rexp(nrow(x), exp(score))
  censor <- rexp(nrow(x), 0.3)
  Surv(pmin(event, censor), event <= censor)
}

harrell <- function(y, score) concordance(y ~ score, reverse = TRUE)$concordance

test_that("the default finds a few real columns among many", {
  set.seed(1)
  x <- matrix(rnorm(700 * 600), 700)
  truth <- x[, 1] - x[, 2] + x[, 3]
  y <- simulate_cox(x, truth)
  fit <- survnet(x[1:200, ], y[1:200], threads = 2)
  test <- 201:700
  expect_gt(harrell(y[test], predict(fit, x[test, ])), harrell(y[test], truth[test]) - 0.04)
})

test_that("the default learns an interaction that coxph cannot, and is calibrated", {
  set.seed(2)
  x <- matrix(rnorm(3000 * 5), 3000)
  truth <- x[, 1] * x[, 2]
  y <- simulate_cox(x, truth)
  fit <- survnet(x[1:1000, ], y[1:1000], threads = 2)
  test <- 1001:3000
  score <- predict(fit, x[test, ])
  expect_gt(harrell(y[test], score), harrell(y[test], truth[test]) - 0.03)
  expect_equal(unname(coef(coxph(y[test] ~ score))), 1, tolerance = 0.25)
})

test_that("the default claims little from noise", {
  set.seed(3)
  x <- matrix(rnorm(300 * 10), 300)
  fit <- survnet(x, simulate_cox(x, 0), threads = 2)
  expect_lt(sd(predict(fit, matrix(rnorm(5000), 500))), 0.2)
})

test_that("being missing can itself be learned", {
  set.seed(4)
  data <- data.frame(marker = rnorm(600), tested = runif(600) < 0.5)
  data$y <- 2 * data$tested + rnorm(600, sd = 0.3)
  data$marker[!data$tested] <- NA
  fit <- mlp_fit(y ~ marker, data, threads = 2)
  expect_equal(predict(fit, data.frame(marker = c(NA, 0))), c(0, 2), tolerance = 0.15)
})

test_that("the units of the case weights do not matter", {
  weights <- rep_len(1:3, nrow(veteran))
  predict_with <- function(weights) {
    set.seed(5)
    predict(survnet(Surv(time, status) ~ karno + age, veteran, weights = weights, threads = 1))
  }
  expect_equal(predict_with(weights / 1024), predict_with(weights))
})
