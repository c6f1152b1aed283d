expect_same_model <- function(fit, reference, new) {
  testthat::expect_named(coef(fit), names(coef(reference)))
  expect_close(coef(fit), coef(reference), floor = 1e-3)
  expect_close(fitted(fit), fitted(reference))
  expect_close(residuals(fit), residuals(reference, "response"))
  expect_close(predict(fit, new), suppressWarnings(predict(reference, new, type = "response")))
  testthat::expect_equal(c(logLik(fit), AIC(fit)), c(logLik(reference), AIC(reference)))
}

test_that("a numeric response gives lm", {
  data <- cohort()
  formulas <- c(
    time ~ x * group + log(z), time ~ x + offset(shift), time ~ x + z - 1, time ~ group + x - 1,
    time ~ 1, time ~ x + I(2 * x) + z, I(time * 1e8 + 1e10) ~ splines::ns(z, 3),
    time ~ x + offset(shift) - 1
  )
  for (formula in formulas) {
    expect_same_model(classical(mlp_fit, formula, data), lm(formula, data), data[1:5, ])
    expect_same_model(classical(mlp_fit, formula, data, weights = w),
                      lm(formula, data, weights = w), data[1:5, ])
  }
  expect_same_model(classical(mlp_fit, mpg ~ ., mtcars), lm(mpg ~ ., mtcars), mtcars)
  formula <- Employed ~ GNP.deflator + GNP + Unemployed + Armed.Forces + Population + Year
  expect_same_model(classical(mlp_fit, formula, longley), lm(formula, longley), longley)
})

test_that("an exact linear relation is recovered without a warning", {
  expect_close(coef(classical(mlp_fit, I(3 - 2 * x + z) ~ x + z, cohort())), c(3, -2, 1), 1e-9)
})

test_that("two classes give glm", {
  data <- transform(cohort(), long = time > 12, copies = ceiling(w))
  tight <- glm.control(1e-13, 100)
  formulas <- c(
    long ~ x * group + log(z), long ~ x + offset(shift), long ~ x + z - 1, long ~ group + x - 1,
    long ~ 1, factor(site) ~ x, status ~ splines::ns(z, 3)
  )
  for (formula in formulas) {
    expect_same_model(classical(mlp_fit, formula, data),
                      glm(formula, binomial, data, control = tight), data[1:5, ])
    expect_same_model(classical(mlp_fit, formula, data, weights = copies),
                      glm(formula, binomial, data, copies, control = tight), data[1:5, ])
  }
  formula <- case ~ age + parity + education + spontaneous + induced
  expect_same_model(classical(mlp_fit, formula, infert),
                    glm(formula, binomial, infert, control = tight), infert)
})

test_that("separated classes give a warning", {
  expect_warn(mlp_fit(Species == "setosa" ~ Petal.Length, iris, hidden = 0), "infinite")
})

test_that("several classes give multinom", {
  skip_if_not_installed("nnet")
  data <- cohort()
  for (formula in c(cause ~ x + group, cause ~ x + z - 1, cause ~ 1)) {
    fit <- classical(mlp_fit, formula, data, weights = w)
    reference <- nnet::multinom(formula, data, w, reltol = 1e-16, maxit = 1000, trace = FALSE)
    expect_identical(dimnames(coef(fit)), dimnames(coef(reference)))
    expect_close(coef(fit), coef(reference))
    expect_close(predict(fit, data, "prob"), predict(reference, data, "probs"))
    expect_identical(predict(fit, data, "class"), predict(reference, data))
    expect_equal(c(logLik(fit), AIC(fit)), c(logLik(reference), AIC(reference)))
  }
})

test_that("several responses are each fitted as on their own", {
  data <- transform(cohort(), long = as.numeric(time > 12), big = 1e6 * z)
  fit <- classical(mlp_fit, time + big ~ x + group, data, weights = w)
  reference <- lm(cbind(time, big) ~ x + group, data, weights = w)
  expect_identical(dimnames(coef(fit)), dimnames(coef(reference)))
  expect_close(coef(fit), coef(reference))
  expect_close(residuals(fit), residuals(reference), floor = 100)

  fit <- classical(mlp_fit, long + status ~ x + group, data)
  alone <- lapply(c(long ~ x + group, status ~ x + group), glm, binomial, data)
  expect_close(coef(fit), sapply(alone, coef))
  expect_close(predict(fit, data), sapply(alone, fitted))
  expect_close(logLik(fit), sum(sapply(alone, logLik)))
})

test_that("a penalty gives the ridge solution, in standardised or raw units", {
  data <- cohort()
  x <- scale(data[c("x", "z")], scale = FALSE)
  ridge <- function(units) {
    solve(crossprod(x) / 200 + diag(0.3 * units^2), crossprod(x, data$time) / 200)
  }
  fit <- classical(mlp_fit, time ~ x + z, data, penalty = 0.3)
  expect_close(coef(fit)[-1], ridge(sqrt(colMeans(x^2))))
  expect_close(mean(residuals(fit)), 0)
  raw <- classical(mlp_fit, time ~ x + z, data, penalty = 0.3, standardize = FALSE)
  expect_close(coef(raw)[-1], ridge(c(1, 1)))
})
