# mlr3 ships its checks for learners as scripts, which expect it and checkmate to be attached.
mlr3_checks <- function(frame = parent.frame()) {
  withr::local_package("checkmate", .local_envir = frame)
  withr::local_package("mlr3", .local_envir = frame)
  lgr::get_logger("mlr3")$set_threshold("warn")
  checks <- new.env(parent = globalenv())
  scripts <- list.files(system.file("testthat", package = "mlr3"), "^helper", full.names = TRUE)
  for (script in scripts) sys.source(script, checks)
  checks
}

for (id in c("classif.survnet", "regr.survnet")) {
  test_that(paste(id, "passes mlr3's autotest"), {
    skip_if_not_installed("mlr3")
    skip_on_cran()
    checks <- mlr3_checks()
    set.seed(1)
    learner <- mlr3::lrn(id, ensemble = 2)
    checks$expect_learner(learner)
    result <- checks$run_autotest(learner)
    expect_true(result, info = result$error)
  })
}

test_that("a weighted linear learner is a weighted lm", {
  skip_if_not_installed("mlr3")
  task <- mlr3::as_task_regr(mtcars[c("mpg", "wt", "hp", "carb")], target = "mpg", id = "cars")
  task$set_col_roles("carb", "weights_learner")
  learner <- mlr3::lrn("regr.survnet", hidden = 0)$train(task)
  expected <- fitted(lm(mpg ~ wt + hp, mtcars, weights = carb))
  expect_equal(learner$predict(task)$response, unname(expected), tolerance = 1e-6)
})

test_that("a class that the training rows lack gets probability 0", {
  skip_if_not_installed("mlr3")
  task <- mlr3::tsk("iris")
  set.seed(1)
  learner <- mlr3::lrn("classif.survnet", predict_type = "prob")$train(task, 51:150)
  prediction <- learner$predict(task, 51:150)
  expect_equal(colnames(prediction$prob), levels(iris$Species))
  expect_true(all(prediction$prob[, "setosa"] == 0))
  expect_gt(mean(prediction$response == prediction$truth), 0.9)
})

test_that("mlr3's bounds are the values that a fit accepts", {
  skip_if_not_installed("mlr3")
  parameters <- mlr3::lrn("regr.survnet")$param_set
  accepted <- function(values) !inherits(try(do.call(net_control, values), TRUE), "try-error")
  for (name in parameters$ids(class = c("ParamDbl", "ParamInt"))) {
    for (value in c(parameters$lower[[name]], parameters$upper[[name]], -1, 0, 1, 2e4, Inf)) {
      values <- setNames(list(value), name)
      if (name != "batch_size" || value < Inf) {
        expect_identical(parameters$test(values), accepted(values), label = paste(name, value))
      }
    }
  }
  expect_false(parameters$test(list(hidden = c(4, 0))))
})

test_that("the regression learner fits two values, counts and quantiles", {
  skip_if_not_installed("mlr3", "0.21.0")
  task <- mlr3::as_task_regr(transform(cars, dist = 10 + 10 * (dist > 40)), "dist", id = "cars")
  predicted <- function(...) mlr3::lrn("regr.survnet", hidden = 0, ...)$train(task)$predict(task)
  expect_close(predicted()$response, fitted(lm(dist ~ speed, task$data())))
  expect_close(predicted(family = "poisson")$response,
               fitted(glm(dist ~ speed, poisson, task$data())))

  task <- mlr3::as_task_regr(cars, "dist", id = "cars")
  found <- predicted(predict_type = "quantiles", quantiles = c(0.2, 0.5), quantile_response = 0.5)
  direct <- mlp_fit(dist ~ speed, cars, family = "quantile", tau = c(0.2, 0.5), hidden = 0)
  expect_close(found$quantiles, fitted(direct))
  expect_close(found$response, fitted(direct)[, 2])
})
