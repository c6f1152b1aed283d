test_that("every kind of censoring becomes an interval (time, upper]", {
  y <- survival_outcome(Surv(c(NA, 2, 3, 4), c(1, 2, 5, Inf), type = "interval2"), "y")
  expect_equal(y[c("time", "upper", "status")],
               list(time = c(0, 2, 3, 4), upper = c(1, 2, 5, Inf), status = c(1L, 1L, 1L, 0L)))
  y <- survival_outcome(Surv(c(2, 3), c(0, 1), type = "left"), "y")
  expect_equal(y[c("type", "time", "upper")], list(type = "interval", time = c(0, 3), upper = 2:3))
})

test_that("a factor status gives causes, unless there is only one", {
  status <- factor(c("none", "relapse", "death"), c("none", "relapse", "death"))
  y <- survival_outcome(Surv(c(0, 0, 1), 2:4, status), "y")
  expect_identical(y, list(type = "counting", start = c(0, 0, 1), time = c(2, 3, 4), upper = NULL,
                           status = 0:2, causes = c("relapse", "death")))
  expect_null(survival_outcome(Surv(1:2, factor(0:1)), "y")$causes)
})

test_that("a sum on the left is several responses", {
  input <- read_design(mpg + log(hp) ~ ., mtcars[c("mpg", "hp", "wt")])
  expect_identical(input$y$names, c("mpg", "log(hp)"))
  expect_equal(input$y$values, cbind(mtcars$mpg, log(mtcars$hp)))
  expect_identical(input$blueprint$columns, "wt")
  expect_equal(unname(read_response(input$blueprint, mtcars[1:2, ])), input$y$values[1:2, ])
})

test_that("the outcome of new data means what it did in training", {
  blueprint <- read_design(Surv(time, status) ~ age, lung)$blueprint
  censored <- lung[lung$status == 1, ]
  expect_equal(read_response(blueprint, censored), Surv(censored$time, 0 * censored$status))
  expect_equal(read_response(blueprint, lung), Surv(lung$time, lung$status))
  expect_abort(read_response(blueprint, lung["status"]), "no column `time`")

  data <- data.frame(time = as.difftime(1:3, units = "weeks"), status = 1, x = c(2, 1, 3))
  blueprint <- read_design(Surv(time, status) ~ x, data)$blueprint
  units(data$time) <- "days"
  expect_equal(read_response(blueprint, data)[, "time"], 1:3)
})

test_that("rows are left out as lm leaves them out, and counted", {
  formula <- Ozone ~ Solar.R + Wind
  input <- read_design(formula, airquality, subset = Month > 5)
  expected <- lm(formula, airquality, subset = Month > 5)
  expect_identical(input$na.action, expected$na.action)
  expect_identical(input$rows, as.integer(rownames(expected$model)))
  expect_identical(input$dropped, c("outside the subset" = 31L, "missing values" = 35L))
  expect_identical(read_design(mpg ~ wt, mtcars, subset = c(3, 3, 1, 5))$rows, c(3L, 3L, 1L, 5L))
  expect_identical(read_design(mpg ~ wt, mtcars, subset = -(4:32))$rows, 1:3)
  expect_abort(read_design(mpg ~ wt, mtcars, subset = 40), "`subset`")
  expect_abort(read_design(mpg ~ wt, mtcars, subset = Surv(1:2)), "`subset`")
  expect_abort(read_design(formula, airquality, na_action = na.fail), "`Ozone` has missing")
})

test_that("na.exclude pads results to the data, zero weights included", {
  data <- data.frame(y = 1:6, x = c(1, NA, 3, 5, 4, 2), w = c(1, 1, 0, 2, NA, 1))
  input <- read_design(y ~ x, data, weights = w, na_action = "na.exclude")
  expect_identical(input$dropped, c("missing values" = 2L, "zero weight" = 1L))
  expect_identical(unname(naresid(input$na.action, input$rows)), c(1L, NA, NA, 4L, NA, 6L))
})
