tight <- glm.control(1e-13, 100)

expect_like_glm <- function(fit, reference, new) {
  testthat::expect_named(coef(fit), names(coef(reference)))
  expect_close(coef(fit), coef(reference), floor = 1e-2)
  expect_close(fitted(fit), fitted(reference))
  expect_close(residuals(fit, "response"), residuals(reference, "response"))
  expect_close(predict(fit, new), predict(reference, new, type = "response"))
  expect_close(c(logLik(fit), AIC(fit)), c(logLik(reference), AIC(reference)))
}

tallies <- function(n = 120) {
  withr::with_seed(2, {
    data <- cohort(n)
    data$trials <- stats::rpois(n, 6) + 1
    data$yes <- stats::rbinom(n, data$trials, stats::plogis(data$x))
    data$count <- stats::rpois(n, data$z * exp(data$x / 2))
    cbind(data, no = data$trials - data$yes, copies = ceiling(data$w))
  })
}

test_that("counts give glm's Poisson model, by default with a log offset", {
  data <- tallies()
  for (formula in c(count ~ x + group + offset(log(z)), count ~ x + offset(2 * log(z / 9)) - 1)) {
    expect_like_glm(classical(mlp_fit, formula, data),
                    glm(formula, poisson, data, control = tight), data[1:5, ])
    expect_like_glm(classical(mlp_fit, formula, data, weights = w),
                    glm(formula, poisson, data, w, control = tight), data[1:5, ])
  }
  for (formula in c(count ~ x, count ~ 1, I(count * 1e5) ~ x, status ~ x + offset(shift))) {
    expect_like_glm(classical(mlp_fit, formula, data, family = poisson),
                    glm(formula, poisson, data, control = tight), data[1:5, ])
  }
  fit <- mlp_fit(data["x"], data$count, offset = log(data$z), hidden = 0)
  expect_close(coef(fit), coef(glm(count ~ x + offset(log(z)), poisson, data, control = tight)))
})

test_that("successes and failures give glm's binomial model, however they are written", {
  data <- tallies()
  data[3, c("yes", "no", "trials")] <- 0
  data$x[5] <- NA
  for (formula in c(cbind(yes, no) ~ x + group, cbind(yes, trials - yes) ~ x + offset(shift),
                    cbind(status, 1 - status) ~ x)) {
    expect_like_glm(
      classical(mlp_fit, formula, data, family = "binomial", na.action = na.exclude),
      glm(formula, binomial, data, control = tight, na.action = na.exclude), data[1:5, ]
    )
    expect_like_glm(classical(mlp_fit, formula, data, family = binomial(), weights = copies),
                    glm(formula, binomial, data, copies, control = tight), data[1:5, ])
  }
  data <- data[-3, ]
  fit <- classical(mlp_fit, yes / trials ~ x, data, weights = trials, family = binomial)
  expect_like_glm(fit, glm(yes / trials ~ x, binomial, data, trials, control = tight), data[1:5, ])
  expect_output(print(summary(fit)), "binomial counts")
  expect_warn(fit <- mlp_fit(z / 9 ~ x, data, family = binomial, hidden = 0), "whole numbers")
  expect_close(coef(fit), coef(glm(z / 9 ~ x, quasibinomial, data, control = tight)))
})

test_that("`family` overrides what the response suggests", {
  data <- transform(tallies(), code = as.integer(group), ten = 10 + 10 * status)
  for (formula in c(status ~ x, time > 9 ~ x, ten ~ x, count ~ x + offset(log(z)))) {
    expect_close(coef(classical(mlp_fit, formula, data, family = gaussian)),
                 coef(lm(formula, data)))
  }
  expect_close(coef(classical(mlp_fit, code ~ x, data, family = "multinomial")),
               coef(classical(mlp_fit, group ~ x, data)))
  for (family in c("binomial", "multinomial")) {
    fit <- classical(mlp_fit, ten ~ x, data, family = family)
    expect_close(coef(fit), coef(glm(status ~ x, binomial, data, control = tight)))
    expect_identical(levels(predict(fit, data, "class")), c("10", "20"))
  }
})

test_that("an ambiguous response is reported, and the family that was chosen repeats the fit", {
  data <- transform(tallies(), long = as.numeric(time > 12), log_z = log(z))
  check <- function(formula, family, warns, ...) {
    fit_with <- function(...) mlp_fit(formula, data, hidden = 0, threads = 1, ...)
    if (warns) expect_warn(fit <- fit_with(...), "family") else expect_silent(fit <- fit_with(...))
    expect_identical(fit$family, family)
    expect_silent(again <- fit_with(family = family, ...))
    expect_identical(again[c("y", "outputs")], fit[c("y", "outputs")])
  }
  check(I(10 + 10 * status) ~ x, "binomial", TRUE)
  check(I(2 * status - 1) ~ x, "binomial", TRUE)
  check(I(0.1 + status / 2) ~ x, "gaussian", TRUE)
  check(cbind(yes, no) ~ x, "gaussian", TRUE)
  check(cbind(status, 1 - status) ~ x, "multilabel", TRUE)
  check(yes / trials ~ x, "gaussian", TRUE, weights = trials)
  check(count ~ x + offset(log_z), "poisson", TRUE)
  check(status ~ x + offset(log(time)), "poisson", TRUE)

  check(yes + no ~ x, "gaussian", FALSE)
  check(cbind(status, long) ~ x, "multilabel", FALSE)
  check(count ~ x, "gaussian", FALSE)
  check(I(time + yes) ~ x + offset(time), "gaussian", FALSE)
  check(log(time) ~ x + offset(log(z)), "gaussian", FALSE)
  check(status == 1 ~ x + offset(log(z)), "binomial", FALSE)
  check(status ~ x + offset(shift), "binomial", FALSE)
  check(group ~ x, "multinomial", FALSE)
})

test_that("classes are numbered in the order of their levels or values", {
  response <- function(y, ...) with_family(list(y = plain_response(y, "y")), ...)$y[1:3]
  expect_identical(response(c(10, 2, 10), "binomial"),
                   list(kind = "binary", values = matrix(c(1, 0, 1)), levels = c("2", "10")))
  expect_identical(response(factor(c("z", "a", "m"), c("z", "unused", "m", "a"))), list(
    kind = "multiclass", values = matrix(c(0, 2, 1)), levels = c("z", "m", "a")
  ))
  expect_identical(response(c(rep(1:2, 100), 3))$kind, "regression")
})

test_that("a family that is unknown or does not suit the response is refused", {
  refused <- function(formula, family, pattern, ...) {
    expect_abort(mlp_fit(formula, tallies(), family = family, hidden = 0, ...), pattern)
  }
  refused(status ~ x, binomial("probit"), "logit.*probit")
  refused(count ~ x, quasipoisson, "quasipoisson")
  refused(z ~ x, Gamma(), "Gamma")
  refused(z ~ x, mean, "`family`")
  refused(count ~ x, "poison", "Did you mean")
  refused(x ~ z, poisson, "0 or more")
  refused(group ~ x, gaussian, "numbers")
  refused(group ~ x, binomial, "multinomial")
  refused(count ~ x, binomial, "successes")
  refused(cbind(yes, -no) ~ x, binomial, "successes")
  refused(cbind(0 * yes, no) ~ x, binomial, "nothing to learn")
  refused(z ~ x, "multinomial", "factor")
  refused(z + w ~ x, "quantile", "one column")
  refused(z ~ x, "quantile", "`tau`", tau = c(0.5, 1))
  refused(z ~ x, "quantile", "err.fct", err.fct = "sse")
  expect_warn(mlp_fit(z ~ x, tallies(), tau = 0.9, hidden = 0), "`tau` has no effect")
  expect_warn(mlp_fit(z ~ x, tallies(), family = poisson, hidden = 0), "whole numbers")
})

test_that("linear quantiles are quantreg's", {
  skip_if_not_installed("quantreg")
  data <- transform(cohort(), y = 1e3 * (x + z * shift))
  for (tau in list(0.5, 0.03, c(0.25, 0.9))) {
    expect_silent(fit <- mlp_fit(y ~ x + z, data, w, family = "quantile", tau = tau, hidden = 0))
    reference <- quantreg::rq(y ~ x + z, tau, data, weights = w)
    expect_close(coef(fit), coef(reference), 1e-4, floor = 1e3)
    expect_close(residuals(fit), data$y - predict(reference, data), 1e-4, floor = sd(data$y))
    fit <- update(fit, weights = NULL)
    expect_close(logLik(fit), sum(logLik(update(reference, weights = NULL))), 1e-4)
  }
  expect_output(print(summary(fit)), "tau = 0.25, 0.9.*pinball")

  # The predictor explains all but a ten-thousandth of the spread.
  formula <- I(1e4 * z + x) ~ z
  expect_close(coef(classical(mlp_fit, formula, data, family = "quantile", tau = 0.8)),
               coef(quantreg::rq(formula, 0.8, data)), 0.05)
})

test_that("quantiles cover their shares of new rows, and never cross", {
  draw <- function(n) transform(data.frame(x = runif(n, -2, 2)), y = x^2 + exp(x / 2) * rnorm(n))
  withr::local_seed(1)
  new <- draw(4000)
  fit <- mlp_fit(y ~ x, draw(1500), family = "quantile", tau = c(0.9, 0.1, 0.5, 0.51),
                 hidden = 16, ensemble = 2, threads = 1)
  predicted <- predict(fit, new)
  expect_identical(colnames(predicted), c("0.1", "0.5", "0.51", "0.9"))
  for (half in split(seq_len(4000), new$x > 0)) {
    expect_close(colMeans(new$y[half] <= predicted[half, ]), fit$tau, 0.06)
  }
  far <- suppressWarnings(predict(fit, data.frame(x = seq(-50, 50))))
  expect_false(any(apply(rbind(predicted, far), 1, is.unsorted)))
})

test_that("the default recipe learns rates and grouped probabilities", {
  withr::local_seed(1)
  data <- data.frame(x = runif(800, -2, 2), years = runif(800, 1, 5))
  data$count <- rpois(800, data$years * exp(cos(2 * data$x)))
  fit <- mlp_fit(count ~ x + offset(log(years)), data, hidden = 16, ensemble = 2, threads = 1)
  expect_lt(sqrt(mean((log(fitted(fit) / data$years) - cos(2 * data$x))^2)), 0.15)
  expect_close(response_loglik(fit), sum(dpois(data$count, fitted(fit), log = TRUE)), 1e-5)

  cells <- expand.grid(dose = -2:2, arm = c("a", "b"))
  truth <- plogis(cells$dose^2 / 2 - (cells$arm == "b"))
  cells$yes <- rbinom(10, 500, truth)
  fit <- mlp_fit(cbind(yes, 500 - yes) ~ dose + arm, cells, family = binomial, threads = 1)
  expect_close(fitted(fit), truth, 0.08)
  expect_close(predict(fit, cells), fitted(fit))
  expect_close(response_loglik(fit), sum(dbinom(cells$yes, 500, fitted(fit), log = TRUE)), 1e-5)
})

test_that("given starting weights are in the response's units", {
  fit <- unconverged(mlp_fit(dist ~ speed, cars, family = "quantile", tau = 1:2 / 3, hidden = 0,
                             startweights = 1:4, stepmax = 1))
  expect_close(coef(fit), 1:4)
})
