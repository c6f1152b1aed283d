# An option or argument that has no effect draws one warning.

unused_warnings <- function(code) {
  heard <- character()
  withCallingHandlers(withr::with_seed(1, code), survnet_warning_unused = function(warning) {
    heard <<- c(heard, conditionMessage(warning))
    invokeRestart("muffleWarning")
  })
  heard
}

expect_unused <- function(code, name) {
  heard <- unused_warnings(code)
  expect_length(heard, 1)
  expect_match(heard, paste0("^`", name, "` has no effect"))
}

test_that("an argument that the head or the type does not read draws a warning", {
  data <- cohort()
  fitting <- function(...) survnet(Surv(time, status) ~ x, data, ..., hidden = 0)
  expect_unused(fitting("weibull", ties = "efron"), "ties")
  expect_unused(fitting(cuts = 4), "cuts")
  expect_unused(fitting("piecewise", cuts = c(365, 730)), "cuts")
  expect_unused(fit <- survnet(Surv(time, cause) ~ x, data, cause = "death", hidden = 0), "cause")
  for (type in c("survival", "rmst", "state")) {
    expect_unused(predict(fit, data, type, 5, "death"), "cause")
  }
  expect_unused(plot(fit, "history", times = 5), "times")
  for (fit in list(fit, mlp_fit(time ~ x, data, hidden = 0))) {
    expect_abort(predict(fit, offset = 1), "newdata")
    expect_abort(predict(fit, offset = 1, se.fit = TRUE), "newdata")
  }
})

test_that("a training option draws a warning exactly when it changes nothing", {
  data <- patients()
  fitters <- list(
    function(options) survnet(Surv(time, status) ~ age + dose, data, control = options),
    function(options) mlp_fit(time ~ age + dose, data, control = options)
  )
  models <- list(
    linear = list(hidden = 0), auto = list(hidden = 3, epochs = 30, learn_rate = 0.3),
    plain = list(recipe = "plain", hidden = 3, epochs = 5),
    stopped = list(recipe = "plain", hidden = 3, epochs = 30, validation = 0.3, learn_rate = 0.3),
    lbfgs = list(recipe = "plain", hidden = 3, epochs = 5, algorithm = "lbfgs"),
    descent = list(hidden = 0, epochs = 5, algorithm = "sgd", batch_size = 16)
  )
  changes <- list(learn_rate = 0.05, activation = "selu", patience = 1, dropout = 0.4, ensemble = 3)
  check_option <- function(name, fitter, options, before, model) {
    heard <- unused_warnings(after <- fitter(override(options, changes[name])))
    same <- isTRUE(all.equal(predict(before), predict(after), tolerance = 1e-7)) &&
      (name != "patience" || nrow(before$history) == nrow(after$history))
    expect_identical(length(heard), as.integer(same), label = paste(name, "in", model))
  }
  for (model in names(models)) {
    options <- c(models[[model]], threads = 1)
    # L-BFGS refuses dropout, or gives way to Adam.
    names <- setdiff(names(changes), if (model %in% c("linear", "lbfgs")) "dropout")
    for (fitter in fitters) {
      lapply(names, check_option, fitter, options, withr::with_seed(1, fitter(options)), model)
    }
  }
})

test_that("the activation of a squashed output is in use without hidden layers", {
  fitting <- function(...) mlp_fit(am ~ wt, mtcars, hidden = 0, act.fct = "logistic", ...)
  expect_length(unused_warnings(fitting(err.fct = "sse", linear.output = FALSE)), 0)
  expect_unused(fitting(err.fct = "sse"), "act.fct")
})

test_that("a verb warns once of an option that is new, and not again of a fit's", {
  data <- patients()
  formula <- Surv(time, status) ~ age + dose
  cv <- function(object, ...) net_cv(object, data, ..., folds = 3, metrics = "harrell")
  expect_unused(fit <- survnet(formula, data, hidden = 0, patience = 3, verbose = FALSE),
                "patience")
  expect_unused(cv(formula, hidden = 0, patience = 3), "patience")
  expect_unused(cv(fit, learn_rate = 0.1), "learn_rate")
  expect_unused(cv(fit, tune = list(learn_rate = c(0.1, 0.2))), "learn_rate")
  expect_unused(net_tune(fit, data, list(activation = c("relu", "tanh"))), "activation")
  expect_length(unused_warnings({
    cv(fit)
    net_bootstrap(fit, data, data[1, ], resamples = 3)
    # It serves one of the candidates.
    net_tune(formula, data, list(hidden = c(0, 2)), activation = "tanh", epochs = 20)
  }), 0)
})
