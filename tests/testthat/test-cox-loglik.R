expect_loglik <- function(value, y, score = 0:2, weights = NULL, strata = NULL, ties = "efron") {
  orders <- as.matrix(expand.grid(rep(list(seq_along(score)), length(score))))
  orders <- orders[apply(orders, 1, anyDuplicated) == 0, ]
  values <- apply(orders, 1, function(rows) {
    vapply(c(0, 1000), function(shift) {
      cox_loglik(y[rows], score[rows] + shift, weights[rows], strata[rows], ties)
    }, 0)
  })
  testthat::expect_lt(max(abs(values - value)), 1e-9)
}

test_that("small cases have their known values in any row order and at any level of scores", {
  tied <- Surv(c(1, 1, 2), c(1, 1, 1))
  expect_loglik(-3.632034580, tied)
  expect_loglik(-3.815211929, tied, ties = "breslow")
  expect_loglik(-3.632034580, Surv(c(0.1 + 0.2, 0.3, 1), c(1, 1, 1)))
  expect_loglik(-6.156341083, tied, weights = c(2, 1, 1))
  expect_loglik(-6.481435127, tied, weights = c(2, 1, 1), ties = "breslow")
  expect_loglik(-2.407605964, Surv(c(1, 1, 2), c(1, 0, 0)))
  expect_loglik(-0.313261688, Surv(1:3, c(1, 1, 1)), c(30, 1, 0))
  expect_loglik(-1.313261688, Surv(1:3, c(1, 1, 0)), strata = c("a", "b", "b"))
  expect_loglik(-2.626523375, Surv(c(0, 0, 1.5), 1:3, c(1, 1, 0)))
  expect_loglik(-3.720867652, Surv(c(0, 0, 2, 0), c(1, 4, 3, 5), c(1, 1, 1, 0)), c(0, 1, 100, 2))
})

test_that("no events give zero and a zero gradient", {
  expect_identical(cox_loglik(Surv(1:3, c(0, 0, 0)), 0:2), structure(0, gradient = c(0, 0, 0)))
})

test_that("the value and gradient are those of the slow definition", {
  withr::local_seed(1)
  worst <- c(value = 0, gradient = 0)
  for (case in 1:150) {
    n <- sample(c(1:6, 14), 1)
    time <- sample(sample(c(2, 5, 50), 1), n, replace = TRUE)
    status <- rbinom(n, 1, 0.7)
    start <- if (case %% 2 == 0) floor(time * runif(n)) else numeric(n)
    weights <- if (case %% 3 == 0) rep(1, n) else c(1, sample(c(0, 0.01, 1, 2.5), n - 1, TRUE))
    strata <- sample(sample(3, 1), n, replace = TRUE)
    ties <- sample(c("efron", "breslow"), 1)
    score <- rnorm(n, sd = sample(c(1, 1, 8, 30, 400, 5000), 1))
    slow <- function(score) slow_cox(start, time, status, score, weights, strata, ties)
    y <- if (case %% 2 == 0) Surv(start, time, status) else Surv(time, status)
    fast <- cox_loglik(y, score, weights, strata, ties)
    worst <- pmax(worst, c(
      abs(fast - slow(score)) / max(1, abs(fast)),
      max(abs(attr(fast, "gradient") - slopes_of(slow, score, 1e-4)))
    ))
  }
  expect_lt(worst[["value"]], 1e-8)
  expect_lt(worst[["gradient"]], 1e-6)
})

test_that("the gradient is coxph's martingale residuals times the weights", {
  data <- cohort(2000)
  for (ties in c("efron", "breslow")) {
    reference <- coxph(Surv(start, time, status) ~ x + strata(site), data, w, ties = ties)
    value <- with(data, cox_loglik(Surv(start, time, status), predict(reference), w, site, ties))
    expect_close(value, reference$loglik[2], 1e-12)
    expect_close(attr(value, "gradient"), data$w * residuals(reference), 1e-9)
  }
})

test_that("large time stamps one second apart are not tied", {
  expect_equal(cox_loglik(Surv(1.7e9 + 1:3, c(1, 1, 1)), 0:2), cox_loglik(Surv(1:3, 1:3 > 0), 0:2))
})

test_that("bad arguments are refused by name", {
  y <- Surv(1:3, c(1, 1, 0))
  expect_abort(cox_loglik(y, 1:2), "score")
  expect_abort(cox_loglik(y, c(1, NA, 2)), "score")
  expect_abort(cox_loglik(y, 1:3, weights = c(1, -1, 1)), "weights")
  expect_abort(cox_loglik(y, 1:3, strata = c("a", NA, "b")), "strata")
  expect_abort(cox_loglik(y, 1:3, ties = "exact"), "ties")
  expect_abort(cox_loglik(Surv(1:3, 2:4, type = "interval2"), 1:3), "right-censored")
})
