skip_if_not_installed("tibble")

test_that("tidy gives a linear fit's coefficients as its classical model has them", {
  cox <- coef(coxph(Surv(time, status) ~ karno + celltype, veteran))
  expect_equal(
    tidy(survnet(Surv(time, status) ~ karno + celltype, veteran, hidden = 0))[1:2],
    tibble::tibble(term = names(cox), estimate = unname(cox)),
    tolerance = 1e-6
  )
  expect_equal(
    tidy(mlp_fit(mpg + hp ~ wt, mtcars, hidden = 0))[1:3],
    tibble::tibble(
      outcome = rep(c("mpg", "hp"), each = 2), term = rep(c("(Intercept)", "wt"), 2),
      estimate = c(coef(lm(cbind(mpg, hp) ~ wt, mtcars)))
    ),
    tolerance = 1e-6
  )
})

test_that("tidy labels the coefficients of several classes", {
  skip_if_not_installed("nnet")
  rows <- tidy(mlp_fit(Species ~ Sepal.Width, iris, hidden = 0))
  expected <- coef(nnet::multinom(Species ~ Sepal.Width, iris, trace = FALSE, reltol = 1e-14))
  expect_equal(nrow(rows), 4)
  expect_equal(rows$estimate, expected[cbind(rows$outcome, rows$term)], tolerance = 1e-4)
})

test_that("a plain network's predictions can be rebuilt from tidy's rows", {
  set.seed(1)
  fit <- mlp_fit(mpg ~ wt, mtcars, recipe = "plain", hidden = 2, activation = "tanh", epochs = 5)
  rows <- tidy(fit)
  weight <- function(layer, term) rows$estimate[rows$layer == layer & rows$term == term]
  hidden <- tanh(weight(1, "(Intercept)") + 3 * weight(1, "wt"))
  expect_equal(
    weight(2, "(Intercept)") + sum(hidden * c(weight(2, "unit 1"), weight(2, "unit 2"))),
    predict(fit, data.frame(wt = 3)),
    tolerance = 1e-5
  )
})

test_that("tidy lists every weight of an ensemble once", {
  set.seed(1)
  fit <- survnet(Surv(time, status) ~ karno, veteran, ensemble = 2, epochs = 2, threads = 1)
  rows <- tidy(fit)
  expect_equal(c(table(rows$member), use.names = FALSE), rep(glance(fit)$parameters, 2))
  expect_equal(anyDuplicated(rows[c("member", "layer", "term", "unit")]), 0)
})

test_that("glance gives one row, also for a head without a likelihood", {
  row <- glance(survnet(Surv(time, status) ~ age + ph.ecog, lung, hidden = 0))
  cox <- coxph(Surv(time, status) ~ age + ph.ecog, lung)
  expect_equal(
    row[c("head", "recipe", "members", "logLik", "nobs")],
    tibble::tibble(head = "cox", recipe = "plain", members = 1, logLik = cox$loglik[2], nobs = 227)
  )
  deephit <- survnet(Surv(time, status) ~ age, lung, head = "deephit", ensemble = 1, epochs = 2)
  expect_identical(glance(deephit)$logLik, NA_real_)
})

test_that("augment keeps every row and names its columns", {
  fit <- survnet(Surv(time, status) ~ ph.ecog, lung, hidden = 0)
  rows <- augment(fit, lung, type = "survival", times = c(300, 100))
  expect_named(rows, c(names(lung), ".fitted_300", ".fitted_100"))
  expect_equal(is.na(rows$.fitted_100), is.na(lung$ph.ecog))
  expect_equal(rows$.fitted_100, c(predict(fit, lung, type = "survival", times = 100)))

  means <- augment(mlp_fit(mpg ~ wt, mtcars, hidden = 0), newdata = mtcars)
  expect_equal(means$.fitted, unname(fitted(lm(mpg ~ wt, mtcars))), tolerance = 1e-6)
  expect_error(augment(fit), "data", class = "survnet_error_argument")
})

test_that("tidy gives ratios on request, and refuses what it cannot give", {
  formula <- Surv(time, status) ~ karno + age
  fit <- survnet(formula, veteran, hidden = 0)
  expect_close(tidy(fit, exponentiate = TRUE)$estimate, exp(coef(coxph(formula, veteran))))
  expect_abort(tidy(quick_survnet(formula, veteran), conf.int = TRUE), "linear")
  expect_abort(tidy(quick_survnet(formula, veteran), exponentiate = TRUE), "linear fits")
})
