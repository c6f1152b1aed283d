formula <- Surv(time, status) ~ x + z

test_that("the race drops poor candidates early and refits the winner", {
  withr::local_seed(1)
  data <- simulated_cohort(300)
  grid <- list(penalty = c(1000, 0, 100, 300), head = c("cox", "weibull"))
  tuned <- net_tune(formula, data, grid, hidden = 0, folds = 4)
  expect_equal(tuned$folds, c(4, 4, 3, 3, 2, 2, 2, 2))
  expect_equal(tuned$penalty[1:2], c(0, 0))
  winner <- survnet(formula, data, head = tuned$head[1], hidden = 0)
  expect_equal(predict(tuned, data), predict(winner, data))
  expect_equal(predict(eval(attr(tuned, "fit")$call), data), predict(winner, data))
})

test_that("a metric for which higher is better is ranked that way", {
  withr::local_seed(1)
  data <- transform(simulated_cohort(300), y = x * noise > 0)
  grid <- data.frame(hidden = I(list(0, c(16, 16))))
  tuned <- net_tune(y ~ x + noise, data, grid, metric = "auc", folds = 2, threads = 1)
  expect_equal(tuned$hidden, c("16, 16", "0"))
  expect_gt(tuned$estimate[1], 0.9)
})

test_that("a candidate that cannot be fitted is reported and ranked last", {
  data <- simulated_cohort(150, causes = 2)
  expect_warning(
    tuned <- net_tune(Surv(time, event) ~ x, data, list(head = c("weibull", "cox")), hidden = 0),
    class = "survnet_warning_failed_fit"
  )
  expect_equal(tuned$head, c("cox", "weibull"))
  expect_equal(tuned$folds, c(5, 0))
  data <- simulated_cohort(50)
  expect_error(net_tune(formula, data, list(hiden = 1:2)), "hidden", class = "survnet_error")
  expect_error(net_tune(formula, data, 1:2), "grid", class = "survnet_error")
})

test_that("cross-validation repeats the search inside each fold", {
  data <- simulated_cohort(150)
  grid <- list(penalty = c(1000, 0))
  run <- function(...) withr::with_seed(1, net_cv(..., folds = 2, metrics = "ibs"))$estimate
  expect_warning(nested <- run(formula, data, hidden = 0, penalty = 1000, tune = grid), "`penalty`")
  expect_equal(nested, run(formula, data, hidden = 0))
  expect_gt(run(formula, data, hidden = 0, penalty = 1000)[1], nested[1])
  tuned <- net_tune(formula, data, grid, hidden = 0)
  attr(tuned, "fit") <- survnet(formula, data, hidden = 0, penalty = 1000)
  expect_equal(run(tuned, data), nested)
})
