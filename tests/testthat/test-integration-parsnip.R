network <- function(mode, ...) {
  parsnip::set_engine(parsnip::mlp(mode = mode, ...), "survnet", threads = 1)
}

test_that("the engine is registered whichever package is loaded first", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("callr")
  modes <- function(packages) {
    for (package in packages) loadNamespace(package)
    engines <- parsnip::show_engines("mlp")
    engines$mode[engines$engine == "survnet"]
  }
  expected <- c("regression", "classification", "censored regression")
  if (packageVersion("parsnip") >= "1.3.0") expected <- c(expected, "quantile regression")
  expect_setequal(modes("survnet"), expected)
  expect_setequal(callr::r(modes, list(c("parsnip", "survnet"))), expected)
})

test_that("parsnip's arguments reach the fit", {
  skip_if_not_installed("parsnip")
  spec <- network(
    "regression",
    hidden_units = 3, dropout = 0.2, epochs = 7, activation = "tanh", learn_rate = 0.02
  )
  control <- parsnip::fit(spec, mpg ~ wt, mtcars)$fit$control
  expected <- list(hidden = 3, dropout = 0.2, epochs = 7, activation = "tanh", learn_rate = 0.02)
  expect_equal(control[names(expected)], expected)
})

test_that("weighted regression equals lm, by formula and by x and y", {
  skip_if_not_installed("parsnip")
  spec <- network("regression", hidden_units = 0)
  weights <- parsnip::importance_weights(mtcars$carb)
  expected <- unname(fitted(lm(mpg ~ wt + hp, mtcars, weights = carb)))
  fits <- list(
    parsnip::fit(spec, mpg ~ wt + hp, mtcars, case_weights = weights),
    parsnip::fit_xy(spec, mtcars[c("wt", "hp")], mtcars$mpg, case_weights = weights)
  )
  for (fit in fits) expect_equal(predict(fit, mtcars)$.pred, expected, tolerance = 1e-6)
})

test_that("regression on two distinct values predicts their mean", {
  skip_if_not_installed("parsnip")
  data <- data.frame(y = c(3, 3, 3, 7, 3, 7, 7, 7), group = rep(0:1, each = 4))
  fit <- parsnip::fit(network("regression", hidden_units = 0), y ~ group, data)
  expect_equal(predict(fit, data.frame(group = 0:1))$.pred, c(4, 6), tolerance = 1e-6)
})

test_that("weighted classification equals glm", {
  skip_if_not_installed("parsnip")
  data <- transform(infert, case = factor(case, 0:1, c("no", "yes")))
  fit <- parsnip::fit(
    network("classification", hidden_units = 0), case ~ spontaneous + education, data,
    case_weights = parsnip::frequency_weights(data$parity)
  )
  expected <- unname(fitted(glm(case ~ spontaneous + education, binomial, data, weights = parity)))
  expect_equal(
    predict(fit, data, type = "prob"),
    tibble::tibble(.pred_no = 1 - expected, .pred_yes = expected),
    tolerance = 1e-6
  )
  expect_equal(predict(fit, data)$.pred_class, factor(expected > 0.5, labels = c("no", "yes")))
})

test_that("weighted censored regression equals coxph", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("prodlim")
  fit <- parsnip::fit(
    network("censored regression", hidden_units = 0), Surv(time, status) ~ karno + celltype,
    veteran,
    case_weights = parsnip::importance_weights(veteran$trt)
  )
  cox <- coxph(Surv(time, status) ~ karno + celltype, veteran, weights = trt)
  patients <- veteran[c(1, 20, 60), ]
  curves <- survfit(cox, patients)

  expect_equal(
    predict(fit, patients, type = "survival", eval_time = c(90, 30))$.pred[[2]],
    tibble::tibble(
      .eval_time = c(90, 30),
      .pred_survival = unname(summary(curves, times = c(30, 90))$surv[2:1, 2])
    ),
    tolerance = 1e-6
  )
  expect_equal(
    predict(fit, patients, type = "time")$.pred_time,
    unname(summary(curves, rmean = max(veteran$time))$table[, "rmean"]),
    tolerance = 1e-6
  )
  score <- function(...) predict(fit, patients, type = "linear_pred", ...)$.pred_linear_pred
  expect_equal(diff(score()), -diff(unname(predict(cox, patients))), tolerance = 1e-6)
  expect_equal(score(increasing = FALSE), -score())
})

test_that("`penalty` works with `dropout`, and other engines still refuse that", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("nnet")
  spec <- network("regression", penalty = 0.02, dropout = 0.2, epochs = 2)
  fits <- list(parsnip::fit(spec, mpg ~ wt, mtcars), parsnip::fit_xy(spec, cars[1], cars$dist))
  for (fit in fits) {
    expect_equal(fit$fit$control[c("penalty", "dropout")], list(penalty = 0.02, dropout = 0.2))
    expect_identical(fit$spec$args, spec$args)
  }
  expect_error(parsnip::fit(parsnip::set_engine(spec, "nnet"), mpg ~ wt, mtcars), "dropout")
  expect_s3_class(parsnip::fit(parsnip::mlp("regression"), mpg ~ wt, mtcars)$fit, "nnet")
})

test_that("predictors may have the names of the fitter's arguments", {
  skip_if_not_installed("parsnip")
  data <- with(mtcars, data.frame(mpg, weights = wt - 3, data = hp, formula = qsec))
  spec <- network("regression", hidden_units = 0)
  expect_close(coef(parsnip::fit(spec, mpg ~ ., data)$fit), coef(lm(mpg ~ ., data)))
  fit <- parsnip::fit(spec, mpg ~ ., data, case_weights = parsnip::frequency_weights(mtcars$carb))
  expect_close(coef(fit$fit), coef(lm(mpg ~ ., data, weights = mtcars$carb)))
})

test_that("counts, quantiles and sparse predictors pass through parsnip", {
  skip_if_not_installed("parsnip", "1.3.0")
  spec <- parsnip::set_engine(network("regression", hidden_units = 0), "survnet", family = poisson)
  x <- Matrix::Matrix(as.matrix(mtcars[c("vs", "am")]), sparse = TRUE)
  expect_close(predict(parsnip::fit_xy(spec, x, mtcars$carb), x)$.pred,
               fitted(glm(carb ~ vs + am, poisson, mtcars)))

  spec <- parsnip::set_mode(network("unknown", hidden_units = 0), "quantile regression",
                            quantile_levels = c(0.2, 0.7))
  predicted <- predict(parsnip::fit(spec, dist ~ speed, cars), cars)$.pred_quantile
  direct <- mlp_fit(dist ~ speed, cars, family = "quantile", tau = c(0.2, 0.7), hidden = 0)
  expect_close(as.matrix(predicted), fitted(direct))
})

test_that("censored is required where it is installed", {
  skip_if_not_installed("parsnip")
  required <- parsnip::required_pkgs(network("censored regression"))
  expect_identical("censored" %in% required, nzchar(system.file(package = "censored")))
})

tuned <- function(mode, formula, data, ...) {
  set.seed(1)
  spec <- parsnip::mlp(
    mode = mode, hidden_units = parsnip::tune(), activation = parsnip::tune(),
    penalty = parsnip::tune(), dropout = parsnip::tune()
  )
  results <- tune::tune_grid(
    parsnip::set_engine(spec, "survnet", ensemble = 2, threads = 1), formula,
    rsample::vfold_cv(data, v = 2),
    grid = 2, ...
  )
  expect_equal(nrow(tune::collect_notes(results)), 0)
  metrics <- tune::collect_metrics(results)
  expect_length(unique(metrics$.config), 2)
  split(metrics$mean, metrics$.metric)
}

test_that("tune_grid finds working candidates in every mode", {
  skip_if_not_installed("tune")
  skip_if_not_installed("prodlim")
  skip_on_cran()
  expect_gt(min(tuned("classification", Species ~ ., iris)$accuracy), 0.8)
  expect_gt(min(tuned("regression", Petal.Width ~ ., iris)$rsq), 0.8)

  data <- data.frame(outcome = Surv(veteran$time, veteran$status), veteran[c("karno", "celltype")])
  # parsnip asks for the censored package before any metric that depends on time.
  metrics <- yardstick::metric_set(yardstick::concordance_survival)
  results <- tuned("censored regression", outcome ~ ., data, metrics = metrics)
  expect_gt(min(results$concordance_survival), 0.62)
})
