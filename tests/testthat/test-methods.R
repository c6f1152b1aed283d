test_that("print says what was fitted to what", {
  fit <- classical(survnet, Surv(time, status) ~ age + ph.ecog + strata(sex), lung)
  shown <- capture.output(expect_invisible(print(fit)))
  for (part in c("cox head, Efron ties", "227 rows, 2 columns, 164 events, 2 strata", "converged",
                 "no hidden layer (plain recipe)", "Coefficients", "0.46242")) {
    expect_match(shown, part, fixed = TRUE, all = FALSE)
  }
  expect_output(print(quick_survnet(Surv(time, cause) ~ x, cohort(), "deephit", cuts = 5)),
                "deephit head, 5 intervals.*[0-9]+ relapse, [0-9]+ death")
  expect_output(print(mlp_fit(Species ~ ., iris, hidden = c(4, 3), ensemble = 2, epochs = 2)),
                "3 classes \\(setosa, versicolor, virginica\\).*2 members, each with 4 \\+ 3")
})

test_that("summary measures the fit as the classical models do", {
  data <- cohort()
  formula <- Surv(start, time, status) ~ x + z + strata(site)
  reference <- coxph(formula, data, w)
  expect_close(summary(classical(survnet, formula, data, weights = w))$training,
               c(logLik(reference), concordance(reference)$concordance))
  reference <- lm(mpg ~ wt, mtcars)
  expect_close(summary(classical(mlp_fit, mpg ~ wt, mtcars))$training,
               c(logLik(reference), sqrt(mean(residuals(reference)^2))))
  reference <- glm(am ~ wt, binomial, mtcars)
  expect_close(summary(classical(mlp_fit, am ~ wt, mtcars))$training,
               c(logLik(reference), mean((fitted(reference) > 0.5) == mtcars$am)))
})

test_that("every kind of fit prints and summarises", {
  withr::local_seed(1)
  data <- transform(cohort(), long = as.numeric(time > 9))
  for (options in list(list(hidden = 0), list(hidden = 3, epochs = 2))) {
    fits <- c(
      lapply(survival_heads, function(head) {
        unconverged(survnet(Surv(time, status) ~ x, data, head, control = options))
      }),
      lapply(c(time ~ x, time + z ~ x, site ~ x, group ~ x, long + status ~ x, time ~ 1), mlp_fit,
             data, control = options),
      list(survnet(Surv(time, cause) ~ 1, data, control = options),
           survnet(Surv(time, status, type = "left") ~ x, data, "weibull", control = options))
    )
    for (fit in fits) {
      expect_output(print(summary(fit)), "Data: +200 rows.*Options:.*training rows")
      expect_true(all(is.finite(summary(fit)$training)))
    }
  }
})

test_that("a plain network's coefficients give its predictions from the raw data", {
  withr::local_seed(1)
  fit <- mlp_fit(mpg ~ disp + hp, mtcars, recipe = "plain", hidden = c(4, 3), activation = "tanh",
                 precision = "double")
  layers <- coef(fit)
  values <- as.matrix(mtcars[c("disp", "hp")])
  for (layer in layers[1:2]) values <- tanh(cbind(1, values) %*% layer)
  expect_close(cbind(1, values) %*% layers[[3]], fitted(fit), 1e-10)
  expect_identical(rownames(layers[[1]]), c("(Intercept)", "disp", "hp"))
})

test_that("na.exclude pads fitted values and residuals", {
  formula <- Surv(time, status) ~ age + wt.loss
  fit <- classical(survnet, formula, lung, na.action = na.exclude)
  reference <- coxph(formula, lung, na.action = na.exclude)
  expect_close(fitted(fit), predict(reference))
  expect_close(residuals(fit), residuals(reference))
  expect_identical(is.na(predict(fit, type = "cif", times = 9)[, 1]), is.na(lung$wt.loss))
  fit <- classical(mlp_fit, Ozone ~ Wind, airquality, na.action = na.exclude)
  expect_close(residuals(fit), residuals(lm(Ozone ~ Wind, airquality, na.action = na.exclude)))
})

test_that("update changes the formula, data or options and keeps the rest", {
  data <- cohort()[c("time", "status", "x", "z", "w")]
  fit <- survnet(Surv(time, status) ~ ., data, ties = "breslow", weights = w, hidden = 0)
  expected <- function(formula, rows = data) {
    coef(do.call(coxph, list(formula, rows, rows$w, ties = "breslow")))
  }
  expect_close(coef(update(fit, . ~ . - z)), expected(Surv(time, status) ~ x))
  expect_close(coef(update(fit, ~ . + I(x^2))), expected(Surv(time, status) ~ x + z + I(x^2)))
  expect_close(coef(update(fit, data = data[1:99, ])),
               expected(Surv(time, status) ~ x + z, data[1:99, ]))
  expect_close(coef(update(fit, weights = NULL, ties = NULL)),
               coef(coxph(Surv(time, status) ~ x + z + w, data)))
  expect_identical(update(fit, hidden = 3, epochs = 1)$control$hidden, 3)
  expect_identical(update(fit, head = "weibull", evaluate = FALSE)$head, "weibull")
  expect_abort(update(mlp_fit(data["x"], data$z, hidden = 0), ~z), "no formula")
})

test_that("fitted and residuals never ignore the type asked for", {
  formula <- Surv(time, status) ~ karno
  fit <- classical(survnet, formula, veteran)
  reference <- coxph(formula, veteran)
  expect_close(fitted(fit, type = "risk"), predict(reference, type = "risk"))
  expect_close(residuals(fit, "martingale"), residuals(reference))
  expect_abort(residuals(fit, type = "score"), "martingale")
  expect_abort(residuals(fit, collapse = veteran$trt), "collapse")
  expect_abort(residuals(classical(mlp_fit, am ~ wt, mtcars), "pearson"), "response")
})
