# With no hidden layer the network is coxph, so each package must score the two alike.
# Older versions of Score() change their data in place, so it gets copies of the shared data sets.

two_causes <- function() {
  data <- survival::mgus2[1:500, c("age", "sex", "ptime", "pstat", "futime", "death")]
  data$time <- ifelse(data$pstat == 1, data$ptime, data$futime)
  data$event <- ifelse(data$pstat == 1, 1, 2 * data$death)
  data$state <- factor(data$event, 0:2, c("censored", "progression", "death"))
  data
}

brier_by_model <- function(score) split(score$Brier$score$Brier, score$Brier$score$model)

test_that("Score gives a linear fit coxph's results, also under its own resampling", {
  skip_if_not_installed("riskRegression")
  formula <- Surv(time, status) ~ karno + celltype
  models <- list(
    ours = survnet(formula, veteran, hidden = 0),
    cox = survival::coxph(Surv(time, status) ~ karno + celltype, veteran, x = TRUE)
  )
  for (split in c("none", "cv3", "bootcv")) {
    brier <- brier_by_model(riskRegression::Score(
      models, Surv(time, status) ~ 1, data.table::copy(veteran),
      times = c(30, 90), metrics = "brier", null.model = FALSE, se.fit = FALSE,
      split.method = split, B = 2, seed = 1, progress.bar = NULL
    ))
    expect_equal(brier$ours, brier$cox, tolerance = 1e-5)
  }
})

test_that("Score cross-validates the default network on competing risks", {
  skip_if_not_installed("riskRegression")
  data <- two_causes()
  set.seed(1)
  fit <- survnet(Surv(time, state) ~ age + sex, data, threads = 1)
  brier <- brier_by_model(riskRegression::Score(
    list(ours = fit), Hist(time, event) ~ 1, data,
    times = 120, cause = 2, metrics = "brier", se.fit = FALSE,
    split.method = "cv3", seed = 1, progress.bar = NULL
  ))
  expect_lt(brier$ours, brier$`Null model` - 0.01)
})

test_that("a cause is found by its label first and by its position second", {
  skip_if_not_installed("riskRegression")
  data <- two_causes()
  data$code <- factor(data$event, 0:2, c(0, 2, 3))
  named <- survnet(Surv(time, state) ~ age, data, hidden = 0)
  coded <- survnet(Surv(time, code) ~ age, data, hidden = 0)
  risk <- function(fit, cause) riskRegression::predictRisk(fit, data[1:3, ], c(60, 120), cause)
  death <- predict(named, data[1:3, ], type = "cif", times = c(60, 120), cause = "death")

  expect_equal(risk(named, "death"), death)
  expect_equal(risk(named, "2"), death)
  expect_equal(risk(coded, 3), death)
  expect_equal(risk(coded, 2), risk(named, 1))
  expect_error(risk(named, "relapse"), "relapse", class = "survnet_error")
})

test_that("Score gives a linear classifier glm's results, and other fits are refused", {
  skip_if_not_installed("riskRegression")
  models <- list(
    ours = mlp_fit(case ~ spontaneous + age, infert, hidden = 0),
    glm = glm(case ~ spontaneous + age, binomial, infert)
  )
  brier <- brier_by_model(riskRegression::Score(
    models, case ~ 1, data.table::copy(infert),
    metrics = "brier", null.model = FALSE, se.fit = FALSE,
    split.method = "cv3", seed = 1, progress.bar = NULL
  ))
  expect_equal(brier$ours, brier$glm, tolerance = 1e-5)

  means <- mlp_fit(mpg ~ wt, mtcars, hidden = 0)
  expect_error(riskRegression::predictRisk(means, mtcars), "two classes", class = "survnet_error")
})

test_that("pec gives a linear fit coxph's errors under its own resampling", {
  skip_if_not_installed("pec")
  withr::local_package("prodlim")
  models <- list(
    ours = survnet(Surv(time, status) ~ karno + celltype, veteran, hidden = 0),
    cox = survival::coxph(Surv(time, status) ~ karno + celltype, veteran, x = TRUE)
  )
  set.seed(1)
  errors <- pec::pec(
    models, Surv(time, status) ~ 1, veteran,
    times = c(30, 90), exact = FALSE, cens.model = "marginal", splitMethod = "cv3", verbose = FALSE
  )
  expect_equal(errors$AppErr$ours, errors$AppErr$cox, tolerance = 1e-5)
  expect_equal(errors$crossvalErr$ours, errors$crossvalErr$cox, tolerance = 1e-5)
})

test_that("pec cross-validates competing risks close to cause-specific Cox models", {
  skip_if_not_installed("pec")
  withr::local_package("prodlim")
  withr::local_package("riskRegression")
  data <- two_causes()
  models <- list(
    ours = survnet(Surv(time, state) ~ age + sex, data, hidden = 0),
    cox = riskRegression::CSC(Hist(time, event) ~ age + sex, data)
  )
  set.seed(1)
  errors <- pec::pec(
    models, Hist(time, event) ~ 1, data,
    times = c(60, 120), cause = 2, exact = FALSE, cens.model = "marginal",
    splitMethod = "cv3", verbose = FALSE
  )
  # CSC multiplies 1 - hazard where survnet takes exp(-hazard).
  expect_equal(errors$crossvalErr$ours, errors$crossvalErr$cox, tolerance = 2e-3)
})
