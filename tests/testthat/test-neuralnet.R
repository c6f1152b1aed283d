cases <- transform(infert, age = (age - 30) / 5, kind = factor(case, labels = c("no", "yes")),
                   sign = 2 * case - 1)
flowers <- data.frame(scale(iris[1:4]), Species = iris$Species)
risk <- case ~ parity + induced + spontaneous

# Runs both packages from one seed, and so from the same starting weights.
expect_neuralnet <- function(formula, data, ..., err.fct = "sse") {
  theirs <- withr::with_seed(1, neuralnet::neuralnet(formula, data, ..., err.fct = err.fct))
  ours <- withr::with_seed(1, mlp_fit(formula, data, ..., err.fct = err.fct, standardize = FALSE))
  best <- theirs$result.matrix[, which.min(theirs$result.matrix["error", ])]
  expect_gt(best[["steps"]], 5)
  expect_equal(ours$epochs, best[["steps"]])
  expect_lt(max(abs(unlist(net_layers(ours)) - best[grep(".to.", names(best))])), 1e-6)
  invisible(list(ours = ours, theirs = theirs))
}

test_that("all five algorithms take neuralnet's steps", {
  skip_if_not_installed("neuralnet")
  start <- withr::with_seed(2, rnorm(17))
  # The runs are short because sag and slr magnify rounding, in neuralnet too.
  for (algorithm in neuralnet_algorithms) {
    same <- function(...) {
      expect_neuralnet(y ~ X1 + X2, xor_points(), hidden = 4, algorithm = algorithm,
                       learningrate = if (algorithm == "backprop") 0.02, startweights = start, ...)
    }
    same(threshold = 0.3)
    same(threshold = 0.1, linear.output = FALSE)
    same(threshold = 0.6, linear.output = FALSE, err.fct = "ce")
  }
})

test_that("any depth, activation and step rule does", {
  skip_if_not_installed("neuralnet")
  expect_neuralnet(risk, cases)
  expect_neuralnet(risk, cases, hidden = 0, linear.output = FALSE)
  expect_neuralnet(risk, cases, hidden = c(3, 2), act.fct = "tanh", threshold = 0.2)
  expect_neuralnet(risk, cases, hidden = 2, threshold = 0.05,
                   learningrate.limit = list(min = 1e-8, max = 0.5),
                   learningrate.factor = list(minus = 0.4, plus = 1.3))
})

test_that("any kind of response does", {
  skip_if_not_installed("neuralnet")
  expect_neuralnet(Petal.Length + Petal.Width ~ ., flowers[1:4], hidden = 2, threshold = 0.2)
  expect_neuralnet(Species ~ ., flowers, hidden = 2, linear.output = FALSE, threshold = 0.05)
  expect_neuralnet(Species ~ ., flowers, hidden = 2, linear.output = FALSE, err.fct = "ce",
                   threshold = 0.3)
  expect_neuralnet(kind ~ age + spontaneous, cases, linear.output = FALSE, threshold = 0.05)
  expect_neuralnet((Species == "setosa") + (Species == "virginica") ~ Sepal.Length, flowers,
                   linear.output = FALSE, threshold = 0.05)
  both <- expect_neuralnet(sign ~ age + spontaneous, cases, act.fct = "tanh",
                           linear.output = FALSE, threshold = 0.1)
  expect_equal(predict(both$ours, cases), as.vector(predict(both$theirs, cases)), tolerance = 1e-6)
})

test_that("excluded and constant weights, and restarts, do", {
  skip_if_not_installed("neuralnet")
  same <- function(...) expect_neuralnet(risk, cases, hidden = 2, threshold = 0.05, ...)
  same(exclude = c(6, 1), constant.weights = 0.5)
  same(exclude = rbind(c(2, 1, 1), c(1, 3, 2)), constant.weights = c(0.2, -1))
  same(exclude = 3, algorithm = "rprop-")
  same(rep = 3)
  same(rep = 2, exclude = 2, startweights = withr::with_seed(3, rnorm(20)))
})

test_that("given weights are in the data's units, so a fit can go on from another", {
  withr::local_seed(1)
  first <- mlp_fit(risk, cases, hidden = 2, algorithm = "rprop+", threshold = 0.5)
  expect_identical(first$control$activation, "logistic")
  again <- mlp_fit(risk, cases, hidden = 2, startweights = coef(first), threshold = 1e9)
  expect_equal(predict(again, cases), predict(first, cases))
  held <- mlp_fit(risk, cases, hidden = 2, exclude = 1:2, constant.weights = 3, threshold = 0.5)
  expect_equal(unname(coef(held)[[1]][1:2, 1]), c(3, 0))
  linear <- mlp_fit(mpg ~ wt + hp, mtcars, hidden = 0, algorithm = "lbfgs", exclude = 2,
                    constant.weights = -3)
  expect_equal(coef(linear)[-2], coef(lm(mpg + 3 * wt ~ hp, mtcars)), tolerance = 1e-6)
})

test_that("too few steps give a warning and a model", {
  expect_warning(fit <- mlp_fit(risk, cases, stepmax = 5), "stepmax",
                 class = "survnet_warning_convergence")
  expect_true(all(is.finite(predict(fit, cases))))
})

test_that("neuralnet's arguments are all known, and checked", {
  refused <- function(words, ...) {
    expect_error(mlp_fit(risk, cases, ...), words, class = "survnet_error_argument")
  }
  refused("logistic.*tanh", act.fct = function(x) x)
  refused("sse.*ce", err.fct = function(x, y) x - y)
  refused("not both", stepmax = 10, epochs = 10)
  refused("6 numbers", startweights = 1:5)
  refused("6 weights", exclude = 7)
  refused("6 weights", exclude = cbind(3, 1, 1))
  refused("three columns", exclude = cbind(1, 1))
  refused("more values", exclude = 1, constant.weights = 1:2)
  expect_error(mlp_fit(mpg ~ wt, mtcars, linear.output = FALSE), "runs from 10.4")
  expect_warning(mlp_fit(risk, cases, startweights = 1:7, threshold = 1e9), "first 6 of the 7")
  skip_if_not_installed("neuralnet")
  known <- c(names(formals(mlp_fit)), names(option_checks), names(neuralnet_checks))
  expect_length(setdiff(names(formals(neuralnet::neuralnet)), known), 0)
})

test_that("as_neuralnet() gives what neuralnet would have, and its tools run", {
  skip_if_not_installed("neuralnet")
  both <- expect_neuralnet(risk, cases, hidden = 2, err.fct = "ce", linear.output = FALSE,
                           threshold = 0.1, likelihood = TRUE)
  nn <- as_neuralnet(both$ours, cases)
  for (part in c("weights", "result.matrix", "generalized.weights", "net.result", "model.list")) {
    expect_equal(nn[[part]], both$theirs[[part]], tolerance = 1e-6)
  }
  expect_equal(neuralnet::confidence.interval(nn), neuralnet::confidence.interval(both$theirs),
               tolerance = 1e-4)
  withr::local_pdf(NULL)
  expect_no_error(plot(nn, rep = "best"))
  expect_no_error(neuralnet::gwplot(nn, selected.covariate = "induced"))
})

test_that("intervals under squared error are the sandwich intervals of lm", {
  skip_if_not_installed("neuralnet")
  intervals <- neuralnet::confidence.interval(as_neuralnet(mlp_fit(mpg ~ wt, mtcars, hidden = 0)))
  linear <- lm(mpg ~ wt, mtcars)
  x <- model.matrix(linear)
  errors <- sqrt(colSums((residuals(linear) * x %*% solve(crossprod(x)))^2))
  expect_equal(unlist(intervals$upper.ci), unname(coef(linear) + qnorm(0.975) * errors),
               tolerance = 1e-6)
  withr::local_seed(1)
  for (activation in c("logistic", "tanh", "selu", "silu")) {
    nn <- as_neuralnet(mlp_fit(mpg ~ wt, mtcars, act.fct = activation, threshold = 0.5))
    expect_true(all(is.finite(unlist(neuralnet::confidence.interval(nn)))))
  }
})

test_that("the converted network predicts in the data's units", {
  skip_if_not_installed("neuralnet")
  withr::local_seed(1)
  same <- function(formula, ..., hidden = c(3, 2), algorithm = "adam") {
    fit <- mlp_fit(formula, mtcars, recipe = "plain", hidden = hidden, algorithm = algorithm, ...)
    nn <- as_neuralnet(fit)
    expect_equal(drop(neuralnet::compute(nn, nn$covariate)$net.result), predict(fit, mtcars),
                 tolerance = 1e-5, ignore_attr = TRUE)
    nn
  }
  for (activation in activations) same(mpg ~ disp + hp, activation = activation)
  same(am ~ disp + hp, activation = "tanh")
  same(mpg + qsec ~ log(disp) + factor(cyl))
  same(mpg ~ wt - 1, hidden = 0, algorithm = "lbfgs")
  nn <- same(am ~ wt, hidden = 0, algorithm = "lbfgs")
  expect_equal(drop(predict(nn, mtcars)), fitted(glm(am ~ wt, binomial, mtcars)), tolerance = 1e-6,
               ignore_attr = TRUE)
  nn <- same(am ~ wt + drat, hidden = 1, activation = "logistic", exclude = 1)
  expect_equal(which(is.na(unlist(neuralnet::confidence.interval(nn)$lower.ci))), 1)
})

test_that("as_neuralnet() finds the training rows, and notices when they have changed", {
  skip_if_not_installed("neuralnet")
  air <- airquality
  fit <- mlp_fit(Ozone ~ Wind + Solar.R, air, subset = Month > 5, hidden = 0)
  used <- model.frame(Ozone ~ Wind + Solar.R, air, subset = Month > 5)
  expect_equal(as_neuralnet(fit)$covariate, as.matrix(used[-1]), ignore_attr = TRUE)
  air$Wind <- rev(air$Wind)
  expect_error(as_neuralnet(fit), "Cannot find the 87 rows", class = "survnet_error")
  expect_equal(as_neuralnet(fit, used)$response, cbind(used$Ozone), ignore_attr = TRUE)
  x <- as.matrix(mtcars[c("wt", "hp")])
  expect_equal(as_neuralnet(mlp_fit(x, mtcars$mpg, hidden = 0))$covariate, x, ignore_attr = TRUE)
})

test_that("as_neuralnet() refuses what neuralnet cannot hold", {
  refused <- function(fit, words) expect_error(as_neuralnet(fit), words, class = "survnet_error")
  refused(lm(mpg ~ wt, mtcars), "mlp_fit")
  refused(mlp_fit(mpg ~ wt, mtcars, epochs = 1, threads = 1), "plain")
  refused(mlp_fit(Species ~ ., iris, recipe = "plain", epochs = 1), "softmax")
  refused(mlp_fit(mpg ~ wt + offset(hp), mtcars, hidden = 0), "offset")
  skip_if_not_installed("neuralnet")
  refused(mlp_fit(am ~ wt, mtcars, recipe = "plain", epochs = 1), "relu")
})

test_that("an argument of neuralnet's that has no effect draws a warning", {
  fit <- function(formula, ...) unconverged(mlp_fit(formula, mtcars, stepmax = 3, ...))
  expect_warn(fit(mpg ~ wt, lifesign.step = 10), "`lifesign.step` has no effect")
  expect_warn(fit(mpg ~ wt, learningrate = 0.1), "has no effect")
  expect_warn(fit(mpg ~ wt, threshold = 1, algorithm = "adam"), "`threshold`.*adam")
  expect_warn(fit(am ~ wt, learningrate.factor = 1:2, algorithm = "backprop"), "backprop")
  expect_warn(fit(am ~ wt, linear.output = TRUE), "`linear.output`")
  expect_warn(fit(carb ~ wt, linear.output = FALSE, family = poisson), "`linear.output`")
  expect_silent(fit(am ~ wt, linear.output = FALSE, threshold = 1, learningrate.limit = 1:2))
})
