explain_quietly <- function(...) DALEX::explain(..., verbose = FALSE)

test_that("DALEX explains a linear regression as it explains lm", {
  skip_if_not_installed("DALEX")
  parts <- function(model) {
    explainer <- explain_quietly(model, mtcars[c("wt", "hp")], mtcars$mpg)
    expect_equal(explainer$model_info$type, "regression")
    DALEX::predict_parts(explainer, mtcars[1, c("wt", "hp")])$contribution
  }
  expect_equal(
    parts(mlp_fit(mpg ~ wt + hp, mtcars, hidden = 0)), parts(lm(mpg ~ wt + hp, mtcars)),
    tolerance = 1e-5
  )
})

test_that("DALEX explains either of two classes", {
  skip_if_not_installed("DALEX")
  fit <- mlp_fit(case ~ spontaneous + age, infert, hidden = 0)
  expected <- unname(fitted(glm(case ~ spontaneous + age, binomial, infert)))

  second <- explain_quietly(fit, infert, infert$case)
  expect_equal(second$model_info$type, "classification")
  expect_equal(unname(second$y_hat), expected, tolerance = 1e-5)

  first <- explain_quietly(fit, infert, 1 - infert$case, predict_function_target_column = "0")
  expect_equal(unname(first$y_hat), 1 - expected, tolerance = 1e-5)
})

test_that("DALEX finds the variable that separates three classes", {
  skip_if_not_installed("DALEX")
  set.seed(1)
  data <- data.frame(petal = iris$Petal.Length, noise = rnorm(150))
  fit <- mlp_fit(data, iris$Species, threads = 1)
  explainer <- explain_quietly(fit, data, iris$Species)
  expect_equal(explainer$model_info$type, "multiclass")
  expect_gt(DALEX::model_performance(explainer)$measures$accuracy, 0.9)

  parts <- DALEX::model_parts(explainer, B = 2)
  loss <- tapply(parts$dropout_loss, parts$variable, mean)
  expect_gt(loss[["petal"]], 2 * loss[["noise"]])

  one_class <- explain_quietly(fit, data, predict_function_target_column = "setosa")
  expect_equal(one_class$model_info$type, "classification")
  expect_equal(one_class$y_hat, explainer$y_hat[, "setosa"])
})

test_that("DALEX's profile of a linear survival fit has coxph's slope", {
  skip_if_not_installed("DALEX")
  fit <- survnet(Surv(time, status) ~ karno + age, veteran, hidden = 0)
  explainer <- explain_quietly(fit, veteran[c("karno", "age")])
  profile <- DALEX::model_profile(explainer, variables = "karno", N = 10)$agr_profiles
  expect_equal(
    unname(coef(lm(profile$`_yhat_` ~ profile$`_x_`))[2]),
    coef(coxph(Surv(time, status) ~ karno + age, veteran))[["karno"]],
    tolerance = 1e-5
  )
})

test_that("DALEX explains counts, one of several quantiles, and sparse predictors", {
  skip_if_not_installed("DALEX")
  x <- Matrix::Matrix(as.matrix(mtcars[c("vs", "am")]), sparse = TRUE)
  explainer <- explain_quietly(mlp_fit(x, mtcars$carb, family = poisson, hidden = 0), x)
  expect_equal(explainer$model_info$type, "regression")
  expect_close(explainer$y_hat, fitted(glm(carb ~ vs + am, poisson, mtcars)))

  fit <- mlp_fit(dist ~ speed, cars, family = "quantile", tau = c(0.1, 0.9), hidden = 0)
  upper <- explain_quietly(fit, cars["speed"], predict_function_target_column = "0.9")
  expect_close(upper$y_hat, fitted(fit)[, 2])
})
