points <- xor_points()
X <- as.matrix(points[1:2])

tutorial_fit <- function(seed, rep, data = points) {
  withr::local_seed(seed)
  suppressWarnings(classes = "survnet_warning_convergence", mlp_fit(
    y ~ X1 + X2, data = data, hidden = 4, algorithm = "rprop+", linear.output = FALSE,
    stepmax = 500, rep = rep
  ))
}

right <- function(model, data = points) {
  sum((predict(model, data, type = "response") > 0.5) == data$y)
}

layers_of <- function(plot) {
  geoms <- vapply(plot$layers, function(layer) class(layer$geom)[1], "")
  stats::setNames(ggplot2::ggplot_build(plot)$data, geoms)
}

test_that("a perceptron separates the linear example, and glm fails on XOR", {
  linear <- transform(points, y = as.numeric(X1 + X2 >= 0))
  expect_equal(right(tutorial_fit(1, rep = 1, linear), linear), 30)
  expect_equal(right(glm(y ~ X1 + X2, binomial, points)), 17)
})

test_that("ten restarts solve XOR for 98% of seeds, and one always gives a model", {
  expect_gte(mean(vapply(1:200, function(seed) right(tutorial_fit(seed, 10)), 0) == 30), 0.98)
  expect_gt(min(vapply(1:200, function(seed) right(tutorial_fit(seed, 1)), 0)), 17)
})

test_that("the plot holds the grid, the 0.5 contour and the points", {
  model <- glm(y ~ X1 + X2, binomial, points)
  layers <- layers_of(plot_decision_boundary(X, points$y, model))
  expect_equal(range(layers$GeomRaster$x), range(X[, 1]) + c(-1, 1))
  expect_equal(range(layers$GeomRaster$y), range(X[, 2]) + c(-1, 1))
  line <- data.frame(X1 = layers$GeomContour$x, X2 = layers$GeomContour$y)
  expect_lt(max(abs(predict(model, line, type = "response") - 0.5)), 1e-3)
  dots <- layers[[length(layers)]]
  expect_equal(cbind(X1 = dots$x, X2 = dots$y), X)
  expect_equal(match(dots$colour, unique(dots$colour)), match(points$y, unique(points$y)))
})

test_that("columns with or without names reach the right predictors", {
  y <- points$y
  shade <- function(X, model) layers_of(plot_decision_boundary(X, y, model))$GeomRaster$fill
  expected <- shade(X, glm(y ~ X1 + X2, binomial, points))
  renamed <- stats::setNames(points, c("b", "a", "y"))
  expect_identical(shade(unname(X), glm(y ~ X2 + X1, binomial, points)), expected)
  expect_identical(shade(unname(X), glm(y ~ b + a, binomial, renamed)), expected)
  expect_identical(shade(renamed[1:2], glm(y ~ a + b, binomial, renamed)), expected)
  expect_identical(shade(unname(X), glm(y ~ X, binomial)), expected)
  expect_identical(shade(unname(X), mlp_fit(unname(X), y, hidden = 0)), expected)
  expect_identical(shade(X, mlp_fit(y ~ ., points, hidden = 0)), expected)
})

test_that("three classes are shaded by the most probable, in their points' colours", {
  flowers <- iris[c("Sepal.Length", "Sepal.Width")]
  fit <- mlp_fit(flowers, iris$Species, hidden = 0, penalty = 0.01)
  layers <- layers_of(plot_decision_boundary(flowers, as.character(iris$Species), fit))
  grid <- stats::setNames(layers$GeomRaster[c("x", "y")], names(flowers))
  colours <- layers[[length(layers)]]$colour[c(1, 51, 101)]
  expect_equal(match(layers$GeomRaster$fill, colours), as.integer(predict(fit, grid, "class")))
  expect_equal(sum(names(layers) == "GeomContour"), 2)
})

test_that("a model without a boundary is drawn, and what cannot be drawn is refused", {
  flat <- plot_decision_boundary(X, points$y, glm(y ~ 1, binomial, points))
  expect_false("GeomContour" %in% names(expect_silent(layers_of(flat))))
  model <- glm(y ~ X1 + X2, binomial, points)
  refused <- function(words, ...) {
    expect_error(plot_decision_boundary(...), words, class = "survnet_error")
  }
  refused("two columns", points, points$y, model)
  refused("30 classes", X, 0:1, model)
  refused("3 classes", X, rep(1:3, 10), model)
  refused("cannot predict from `a` and `b`", cbind(a = X[, 1], b = X[, 2]), points$y, model)
  refused("cannot predict", X, points$y, "model")
})
