test_that("intervals for a linear model are close to the analytic ones", {
  withr::local_seed(1)
  data <- simulated_cohort(300)
  patients <- data.frame(x = c(-1, 0.5))
  fit <- survnet(Surv(time, status) ~ x, data, hidden = 0)
  intervals <- net_bootstrap(fit, data, patients, times = c(0.3, 1))
  analytic <- summary(survfit(coxph(Surv(time, status) ~ x, data), patients), times = c(0.3, 1))
  expect_equal(intervals$estimate, as.vector(analytic$surv), tolerance = 1e-6)
  widths <- as.vector(analytic$upper - analytic$lower)
  expect_equal(intervals$upper - intervals$lower, widths, tolerance = 0.2)
  expect_true(all(intervals$lower < intervals$estimate & intervals$estimate < intervals$upper))
})

test_that("a subject's rows are drawn together, with their weights", {
  once <- simulated_cohort(60)
  once$subject <- 1:60
  once$w <- rep(1:3, 20)
  twice <- once[rep(1:60, each = 2), ]
  run <- function(data) {
    fit <- survnet(
      Surv(time, status) ~ x, data, weights = w, id = subject, ties = "breslow", hidden = 0
    )
    withr::with_seed(1, net_bootstrap(fit, data, once[1:2, ], resamples = 10))
  }
  expect_equal(run(twice), run(once), tolerance = 1e-6)
})

test_that("class probabilities get an interval for each row and class", {
  withr::local_seed(1)
  fit <- mlp_fit(iris[1], iris$Species, hidden = 0)
  intervals <- net_bootstrap(fit, iris[1], iris[c(1, 150), ], y = iris$Species, resamples = 20)
  expect_equal(intervals$outcome, rep(levels(iris$Species), 2))
  expect_equal(intervals$estimate, as.vector(t(predict(fit, iris[c(1, 150), ], type = "prob"))))
  expect_true(all(intervals$lower < intervals$estimate & intervals$estimate < intervals$upper))
  expect_error(net_bootstrap(fit, iris, iris, "class", y = iris$Species), class = "survnet_error")
})

test_that("data other than the training data is noticed", {
  data <- simulated_cohort(100)
  fit <- survnet(Surv(time, status) ~ x, data, hidden = 0)
  expect_warning(net_bootstrap(fit, data[1:50, ], data[1, ], resamples = 2), "training data")
})
