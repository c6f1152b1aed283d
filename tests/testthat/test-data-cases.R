# Small cases in which other tools go wrong without a word.

lung_fit <- function() linear_cox(lung, Surv(time, status) ~ age + sex + ph.ecog)

test_that("lung gives the coefficients of coxph, and reports its one incomplete row", {
  fit <- lung_fit()
  expect_equal(unname(coef(fit)), c(0.011066765, -0.552612396, 0.463728475), tolerance = 1e-7)
  expect_output(print(fit), "\\b1\\D*missing values")
})

test_that("curves come in the order of the times, and start at 1 unless events happen at 0", {
  curves <- predict(lung_fit(), lung[1:2, ], "survival", times = c(365, 0, 30))
  expected <- survfit(coxph(Surv(time, status) ~ age + sex + ph.ecog, lung), lung[1:2, ])
  expect_equal(curves[, c(3, 1)], t(summary(expected, c(30, 365))$surv), tolerance = 1e-6,
               ignore_attr = TRUE)
  expect_identical(unname(curves[, 2]), c(1, 1))

  early <- data.frame(time = 0:3, status = 1)
  fit <- linear_cox(early, Surv(time, status) ~ 1)
  expect_equal(c(predict(fit, early[1, ], "survival", times = 0)), exp(-1 / 4))
})

test_that("past the last follow-up a curve stays flat with a warning, unless it is parametric", {
  times <- max(lung$time) * 1:2
  expect_warn(curve <- predict(lung_fit(), lung[1, ], "survival", times = times), "follow-up")
  expect_identical(curve[[1]], curve[[2]])
  weibull <- survnet(Surv(time, status) ~ age, lung, head = "weibull", hidden = 0)
  curve <- suppressWarnings(predict(weibull, lung[1, ], "survival", times = times))
  expect_lt(curve[[2]], curve[[1]] / 2)
})

test_that("incidence under competing risks is not one minus Kaplan-Meier", {
  data <- data.frame(time = 1:4, cause = factor(c(2, 1, 2, 1), 0:2))
  fit <- linear_cox(data, Surv(time, cause) ~ 1)
  expect_equal(c(predict(fit, data[1, ], "cif", times = 4, cause = "1")), 0.5)
})

test_that("new data is matched by name, and never completed from the workspace", {
  data <- patients()
  age <- data$age
  for (fit in list(linear_cox(data), quick_survnet(Surv(time, status) ~ log(age) + arm, data))) {
    expect_identical(predict(fit, cbind(extra = 1, rev(data))), predict(fit, data))
    expect_abort(predict(fit, data[names(data) != "age"]), "no column `age`")
  }
})

test_that("there is one result for each row: one row, none, or one with a missing value", {
  data <- patients()
  gappy <- transform(data[1:3, ], dose = replace(dose, 2, NA))
  plain <- linear_cox(data)
  auto <- quick_survnet(Surv(time, status) ~ ., data)
  for (fit in list(plain, auto)) {
    expected <- unname(predict(fit, data))
    expect_equal(unname(predict(fit, data[7, ])), expected[7], tolerance = 1e-6)
    expect_length(predict(fit, data[0, ]), 0)
    expect_identical(dim(predict(fit, data[0, ], "survival", times = 1:2)), c(0L, 2L))
    expect_equal(unname(predict(fit, gappy))[-2], expected[c(1, 3)], tolerance = 1e-6)
  }
  expect_identical(unname(is.na(predict(plain, gappy, "survival", times = 9)[, 1])), 1:3 == 2)
  expect_false(anyNA(predict(auto, gappy)))
})

test_that("a level not seen in training is missing, with a warning", {
  data <- patients()
  for (fit in list(linear_cox(data), quick_survnet(Surv(time, status) ~ ., data))) {
    expect_warn(lp <- predict(fit, transform(data, arm = "diet")), "`arm`.*\"diet\"")
    expect_warn(expected <- predict(fit, transform(data, arm = NA)), "`arm` is missing")
    expect_identical(lp, expected)
  }
})

test_that("multiplying or shifting a predictor by 1e9 gives the same fit", {
  data <- patients()
  fitters <- list(linear_cox, function(data) quick_survnet(Surv(time, status) ~ ., data))
  for (fitter in fitters) {
    curves <- function(data) predict(fitter(data), data, "survival", times = c(20, 80))
    expect_equal(curves(transform(data, age = age * 1e9)), curves(data), tolerance = 1e-5)
    expect_equal(curves(transform(data, age = age + 1e9)), curves(data), tolerance = 1e-5)
  }
})

test_that("probability columns are rightly named, in level order", {
  data <- data.frame(x = rep(c(-2, 2, 0), each = 20) + sin(1:60) / 2,
                     y = rep(c("z", "a", "m"), each = 20))
  for (rows in list(1:40, 1:60)) {
    fit <- withr::with_seed(1, mlp_fit(y ~ x, data[rows, ], threads = 1))
    prob <- predict(fit, data[rows, ], "prob")
    expect_identical(colnames(prob), sort(unique(data$y[rows])))
    expect_equal(unname(rowSums(prob)), rep(1, length(rows)))
    expect_identical(colnames(prob)[max.col(prob)], data$y[rows])
  }
})

test_that("unscaled mtcars gives a useful regression", {
  linear <- summary(lm(mpg ~ disp + hp, mtcars))$sigma
  for (options in list(list(), list(hidden = 3, algorithm = "rprop+", threshold = 0.1))) {
    fit <- withr::with_seed(1, do.call(mlp_fit, c(list(mpg ~ disp + hp, mtcars), options)))
    expect_lt(sqrt(mean((predict(fit, mtcars) - mtcars$mpg)^2)), 1.1 * linear)
  }
})

test_that("too few steps give a usable model and a warning", {
  withr::local_seed(1)
  expect_warn(
    fit <- mlp_fit(am ~ wt + hp, mtcars, hidden = 3, algorithm = "rprop+", stepmax = 5), "converge"
  )
  expect_true(all(is.finite(predict(fit, mtcars))))
})

test_that("a learning rate that diverges gives a warning and finite predictions", {
  withr::local_seed(1)
  for (recipe in c("plain", "auto")) {
    expect_warn(
      fit <- mlp_fit(mpg ~ disp + hp, mtcars, recipe = recipe, hidden = c(8, 8), ensemble = 1,
                     algorithm = "sgd", learn_rate = 1e6),
      "diverge"
    )
    expect_true(all(is.finite(predict(fit, mtcars))))
  }
})

test_that("a Cox batch of one row, and data without events, are refused with the reason", {
  expect_abort(survnet(Surv(time, status) ~ age, lung, batch_size = 1), "compares the rows")
  expect_abort(survnet(Surv(time, 0 * status) ~ age, lung), "no events")
})
