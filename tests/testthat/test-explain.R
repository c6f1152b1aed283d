test_that("importance ranks original variables, and noise is near nothing", {
  withr::local_seed(1)
  formula <- Surv(time, status) ~ noise + site + splines::ns(x, 3) + z
  fit <- survnet(formula, simulated_cohort(800), hidden = 0)
  test <- simulated_cohort(800, 2)
  for (times in list(NULL, c(0.5, 1))) {
    importance <- net_importance(fit, test, times = times)
    expect_identical(importance$variable[1:2], c("x", "z"))
    expect_true(all(importance$lower[1:2] > 0))
    expect_true(all(importance$lower[3:4] < 0))
  }
})

test_that("shuffling a line's only predictor costs what theory says", {
  withr::local_seed(1)
  x <- matrix(rnorm(4000), 2000)
  y <- 3 * x[, 2] + rnorm(2000)
  importance <- net_importance(mlp_fit(x, y, hidden = 0), x, y = y)
  expect_equal(importance$importance, c(sqrt(1 + 2 * 9) - 1, 0), tolerance = 0.05)
})

test_that("a linear Cox model's contrasts are its hazard ratios", {
  formula <- Surv(time, status) ~ karno + celltype + strata(trt)
  beta <- unname(coef(coxph(formula, veteran)))
  for (fit in list(survnet(formula, veteran, hidden = 0), coxph(formula, veteran))) {
    contrasts <- net_effects(fit, veteran, type = "contrast")
    expect_equal(contrasts$level, c("75", "smallcell", "adeno", "large"))
    expect_equal(contrasts$estimate, exp(beta * c(75 - 40, 1, 1, 1)), tolerance = 1e-6)
    curve <- net_effects(fit, veteran, "karno")
    expect_equal(curve$estimate, exp(beta[1] * (curve$value - 60)), tolerance = 1e-6)
  }
})

test_that("risk differences are weighted averages over the rows", {
  data <- simulated_cohort(200, causes = 2)
  fit <- survnet(Surv(time, event) ~ x * z, data, hidden = 0)
  average <- function(value) {
    risk <- predict(fit, transform(data, x = value), type = "cif", times = c(0.5, 1), cause = 2)
    unname(apply(risk, 2, weighted.mean, 1 + data$z))
  }
  effects <- net_effects(
    fit, data, type = "contrast", at = list(x = c(1, -1)),
    times = c(0.5, 1), cause = 2, weights = 1 + z
  )
  expect_equal(effects$average, average(-1))
  expect_equal(effects$estimate, average(-1) - average(1))
})

test_that("bootstrap intervals for a hazard ratio are close to coxph's", {
  withr::local_seed(1)
  data <- simulated_cohort(300)
  fit <- survnet(Surv(time, status) ~ x + z, data, hidden = 0)
  effect <- net_effects(fit, data, "z", "contrast", resamples = 200)
  wald <- exp(confint(coxph(Surv(time, status) ~ x + z, data))["z", ])
  expect_equal(c(effect$lower, effect$upper), unname(wald), tolerance = 0.08)
})

test_that("effects on classes sum to nothing, and bad values are refused", {
  fit <- mlp_fit(Species ~ Sepal.Length, iris, hidden = 0)
  effects <- net_effects(fit, iris, type = "contrast")
  expect_equal(effects$outcome, levels(iris$Species))
  expect_equal(sum(effects$estimate), 0)
  expect_error(net_effects(fit, iris, "Petal"), "Petal", class = "survnet_error")
  text <- list(Sepal.Length = c("a", "b"))
  expect_error(net_effects(fit, iris, at = text), "`at`", class = "survnet_error")
  expect_error(net_effects(fit, iris, times = 1), "times", class = "survnet_error")
})

test_that("kernelshap explains a fit with no prediction function", {
  skip_if_not_installed("kernelshap")
  data <- simulated_cohort(100)
  patients <- data[1:3, c("x", "z")]
  background <- data[c("x", "z")]
  linear <- survnet(Surv(time, status) ~ x + z, data, hidden = 0)
  shap <- kernelshap::kernelshap(linear, patients, background, verbose = FALSE)
  expect_equal(shap$S[, "x"], coef(linear)[["x"]] * (patients$x - mean(data$x)), ignore_attr = TRUE)
  fit <- survnet(Surv(time, status) ~ x + z, data, control = quick)
  shap <- kernelshap::kernelshap(
    fit, patients, background, type = "cif", times = 1, verbose = FALSE
  )
  risk <- predict(fit, patients, type = "cif", times = 1)
  expect_equal(rowSums(shap$S) + shap$baseline, risk[, 1], ignore_attr = TRUE)
})

test_that("a variable that only defines strata has a risk difference but no hazard ratio", {
  fit <- survnet(Surv(time, status) ~ age + strata(sex), lung, hidden = 0)
  expect_abort(net_effects(fit, lung, "sex"), "only defines strata")
  risk <- function(value) mean(predict(fit, transform(lung, sex = value), "cif", 365))
  expect_equal(net_effects(fit, lung, "sex", "contrast", times = 365)$estimate, risk(2) - risk(1))
})

test_that("a verb without its first argument says so", {
  expect_abort(net_cv(formula = mpg ~ wt, data = mtcars), "object")
  expect_abort(net_tune(formula = mpg ~ wt, data = mtcars), "object")
  for (verb in c(net_score, net_effects, net_importance, net_bootstrap)) {
    expect_abort(verb(), "`fit` is missing")
  }
})

test_that("numbers that the formula makes a factor of are compared as categories", {
  formula <- Surv(time, status) ~ age + factor(ph.karno)
  reference <- coxph(formula, lung)
  for (fit in list(reference, survnet(formula, lung, hidden = 0))) {
    contrasts <- net_effects(fit, lung, "ph.karno", "contrast")
    expect_close(contrasts$estimate, exp(coef(reference))[-1])
    expect_abort(net_effects(fit, lung, at = list(ph.karno = c(50, 55))), "can take")
  }
})
