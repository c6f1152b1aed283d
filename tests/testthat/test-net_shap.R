# Shapley's formula, with every coalition's rows put through `predict`.
slow_shapley <- function(predict, rows, background, variables) {
  count <- length(variables)
  inside <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), count)))
  coalition <- rep(seq_len(2^count), each = nrow(background))
  values <- vapply(seq_len(nrow(rows)), function(row) {
    blend <- background[rep(seq_len(nrow(background)), 2^count), , drop = FALSE]
    for (j in seq_len(count)) {
      blend[inside[coalition, j], variables[j]] <- rows[row, variables[j]]
    }
    worth <- as.vector(tapply(suppressWarnings(predict(blend)), coalition, mean))
    vapply(seq_len(count), function(j) {
      without <- which(!inside[, j])
      chance <- 1 / count / choose(count - 1, rowSums(inside[without, , drop = FALSE]))
      sum(chance * (worth[without + 2^(j - 1)] - worth[without]))
    }, 0)
  }, numeric(count))
  matrix(values, ncol = count, byrow = TRUE, dimnames = list(NULL, variables))
}

expect_shapley <- function(fit, data, ..., predict = function(new) stats::predict(fit, new, ...)) {
  rows <- data[1:4, , drop = FALSE]
  background <- data[4:10, , drop = FALSE]
  shap <- net_shap(fit, rows, background, ...)
  expect_equal(shap[, ], slow_shapley(predict, rows, background, colnames(shap)), tolerance = 1e-4)
  expect_equal(rowSums(shap) + attr(shap, "baseline"), as.vector(predict(rows)), tolerance = 1e-12)
}

test_that("values are Shapley's for every head and scale", {
  withr::local_seed(1)
  data <- explained_cohort(300)
  formula <- Surv(time, status) ~ a + b + site + flag + gappy
  for (head in c("cox", "piecewise", "deephit", "weibull")) {
    fit <- survnet(formula, data, head = head, epochs = 15, ensemble = 2, threads = 1)
    expect_shapley(fit, data)
    for (type in c("cif", "rmst")) expect_shapley(fit, data, type = type, times = 0.7)
  }
  fit <- survnet(Surv(time, event) ~ a + b + site, data, epochs = 15, ensemble = 2, threads = 1)
  expect_shapley(fit, data, cause = 2)
  expect_shapley(fit, data, type = "cif", times = 0.7, cause = "other")
  fit <- survnet(Surv(time, event) ~ a + b, data, head = "finegray", cause = "other", hidden = 3)
  expect_shapley(fit, data)
  expect_shapley(fit, data, type = "cif", times = 0.7)
  partial <- survnet(Surv(time, event) ~ linear(flag) + a + b, data, epochs = 10, threads = 1)
  expect_shapley(partial, data, type = "cif", times = 0.7)
})

test_that("values are Shapley's when variables share terms, strata and offsets", {
  withr::local_seed(1)
  data <- explained_cohort(300)
  formulas <- list(
    Surv(time, status) ~ splines::ns(a, 3) + a:site + poly(b, 2) + flag,
    Surv(time, status) ~ a * b * flag + I(a / dose) + offset(log(dose) + b / 5),
    Surv(time, status) ~ a + b + strata(site, flag) + offset(log(dose))
  )
  for (formula in formulas) {
    for (hidden in list(0, 5, c(6, 4, 3))) {
      fit <- survnet(formula, data, hidden = hidden, threads = 1)
      expect_shapley(fit, data)
      expect_shapley(fit, data, type = "survival", times = 0.5)
    }
  }
})

test_that("values are Shapley's for probabilities and means", {
  withr::local_seed(1)
  data <- explained_cohort(300)
  fit <- mlp_fit(flag ~ a + b + site, data, hidden = 4, activation = "tanh", threads = 1)
  expect_shapley(fit, data)
  expect_shapley(fit, data, type = "link", predict = function(new) qlogis(predict(fit, new)))
  expect_shapley(fit, data, outcome = 1, predict = function(new) 1 - predict(fit, new))
  fit <- mlp_fit(site ~ a + b + gappy, data, epochs = 15, ensemble = 2, threads = 1)
  expect_shapley(fit, data, outcome = "y", predict = function(new) predict(fit, new)[, "y"])
  fit <- mlp_fit(cbind(a, time) ~ b + site, data, epochs = 15, ensemble = 2, threads = 1)
  expect_shapley(fit, data, outcome = "time", predict = function(new) predict(fit, new)[, 2])
})

test_that("a linear model's values are its centred terms, however many variables it has", {
  withr::local_seed(1)
  x <- matrix(rnorm(200 * 30), 200)
  y <- x[, 1] + rnorm(200)
  shap <- net_shap(mlp_fit(x, y, hidden = 0), x[1:5, ], x)
  terms <- predict(lm(y ~ ., data.frame(x)), type = "terms")
  expect_equal(shap[, ], terms[1:5, ], tolerance = 1e-6, ignore_attr = TRUE)
  expect_equal(attr(shap, "baseline"), mean(y), tolerance = 1e-6)
})

test_that("sampled values add up, and approach the exact ones", {
  withr::local_seed(1)
  x <- matrix(rnorm(500 * 10), 500)
  fit <- mlp_fit(x, x[, 1] * x[, 2] * x[, 3] + x[, 4], hidden = 24, threads = 1)
  explain <- function(...) net_shap(fit, x[1:10, ], x[11:30, ], ...)
  exact <- explain(permutations = Inf)
  error <- function(shap) sqrt(mean((shap - exact)^2) / mean(exact^2))
  rough <- explain(permutations = 20)
  expect_equal(rowSums(rough), rowSums(exact), tolerance = 1e-12)
  expect_lt(error(rough), 0.15)
  expect_lt(error(explain(permutations = 800)), error(rough) / 3)

  # Neither the other rows nor the threads change a digit.
  all <- withr::with_seed(1, net_shap(fit, x[1:300, ], x[11:30, ]))
  fit$options$threads <- 2
  expect_identical(withr::with_seed(1, net_shap(fit, x[300:2, ], x[11:30, ]))[, ], all[300:2, ])
})

test_that("sparse columns and large factors give the values of their dense forms", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(600, 120, 0.02)
  y <- as.vector(x %*% rnorm(120)) + rnorm(600)
  fit <- mlp_fit(x, y, epochs = 10, ensemble = 2, threads = 1)
  shap <- withr::with_seed(1, net_shap(fit, x[1:5, ], x[6:9, ]))
  dense <- withr::with_seed(1, net_shap(fit, as.matrix(x[1:5, ]), as.matrix(x[6:9, ])))
  expect_equal(shap[, ], dense[, ])
  expect_s4_class(attr(shap, "X"), "dgCMatrix")
  expect_equal(rowSums(shap) + attr(shap, "baseline"), predict(fit, x[1:5, ]))
  expect_true(all(shap[, Matrix::colSums(x[1:9, ] != 0) == 0] == 0))

  data <- data.frame(y, a = rnorm(600), clinic = factor(sample(100, 600, TRUE)))
  expect_shapley(mlp_fit(y ~ a + clinic, data, epochs = 10, ensemble = 2, threads = 1), data)
})

test_that("rows that cannot be predicted are NA, and bad requests are refused", {
  fit <- survnet(Surv(time, status) ~ age + wt.loss, lung, hidden = 0)
  expect_warning(shap <- net_shap(fit, lung[1:3, ], lung), "14 rows of `background`")
  expect_equal(rowSums(shap) + attr(shap, "baseline"), predict(fit, lung[1:3, ]))
  expect_output(print(shap), "Shapley values of the score")
  expect_error(net_shap(fit, lung[2, ]), "`background` is needed")
  expect_error(net_shap(fit, lung, lung["age"]), "cannot predict `background`")
  expect_error(net_shap(fit, lung, times = 1:2), "one finite time")
  expect_error(net_shap(fit, lung, type = "lp", times = 9), "no meaning")
  expect_error(net_shap(fit, lung, permutations = 0), "`permutations`")
  expect_error(net_shap(lm(mpg ~ wt, mtcars), mtcars), "must come from")
  expect_error(net_shap(mlp_fit(mpg ~ wt, mtcars, hidden = 0), mtcars, times = 1), "for survival")
})

test_that("both plots draw every kind of variable", {
  withr::local_seed(1)
  data <- transform(explained_cohort(60), day = as.Date("2020-01-01") + 1:60)
  shap <- net_shap(mlp_fit(time ~ a + site + flag + day + gappy, data, hidden = 0), data)
  known <- !is.na(data$gappy)
  swarm <- ggplot2::layer_data(plot(shap), 2)
  expect_setequal(swarm$x, shap[known, ])
  dependence <- plot(shap, "dependence", c("a", "site"), colour = "flag")
  points <- ggplot2::layer_data(dependence, 2)
  expect_equal(points$x[points$PANEL == 1], data$a[known])
  expect_equal(points$y[points$PANEL == 2], shap[known, "site"])
  axis <- ggplot2::ggplot_build(dependence)$layout$panel_params[[2]]$x
  expect_equal(axis$get_labels(), c("x", "y", "z"))
  expect_error(plot(shap, variables = "sit"), "Did you mean")
})
