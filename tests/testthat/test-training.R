bowl <- function(n = 300, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(a = runif(n, -2, 2), b = runif(n, -2, 2))
    data$y <- data$a^2 + abs(data$b)
    data$time <- rexp(n, exp(data$y))
    data
  })
}

explained <- function(fit, data = bowl(seed = 2)) {
  1 - mean((predict(fit, data) - data$y)^2) / var(data$y)
}

test_that("every activation learns a curved surface in both precisions", {
  withr::local_seed(1)
  for (activation in activations) {
    for (precision in c("single", "double")) {
      fit <- mlp_fit(y ~ a + b, bowl(), recipe = "plain", hidden = c(12, 12), learn_rate = 0.03,
                     batch_size = 50, activation = activation, precision = precision)
      expect_gt(explained(fit), 0.95, label = paste(activation, precision))
    }
  }
})

test_that("every algorithm learns a curved surface in both precisions", {
  withr::local_seed(1)
  rates <- list(adam = 0.02, sgd = 0.2, backprop = 5e-4)
  for (algorithm in c("adam", "sgd", "lbfgs", neuralnet_algorithms)) {
    for (precision in c("single", "double")) {
      fit <- unconverged(mlp_fit(
        y ~ a + b, bowl(), recipe = "plain", hidden = 12, activation = "tanh", epochs = 2000,
        algorithm = algorithm, precision = precision, learn_rate = rates[[algorithm]]
      ))
      expect_gt(explained(fit), 0.9, label = paste(algorithm, precision))
    }
  }
})

test_that("every survival head learns a hazard that no linear model can", {
  withr::local_seed(1)
  new <- bowl(seed = 2)
  for (head in survival_heads) {
    fit <- survnet(Surv(time) ~ a + b, bowl(800), head, threads = 1)
    expect_gt(cor(predict(fit, new), new$y), 0.9, label = head)
  }
})

test_that("the seed fixes a fit at any number of threads", {
  data <- cohort(3000)
  seeded <- function(seed, ...) {
    withr::with_seed(seed, survnet(Surv(time, status) ~ x + z + group, data, epochs = 2, ...))
  }
  sharded <- list(recipe = "plain", hidden = c(128, 128), batch_size = 1024, dropout = 0.2)
  for (control in list(sharded, c(sharded, head = "deephit"), list(ensemble = 3))) {
    run <- function(seed, threads) {
      fit <- do.call(seeded, c(seed, control, threads = threads))
      list(fit$model, fit$history, predict(fit, data, "survival", 1:60))
    }
    one <- run(1, threads = 1)
    expect_identical(run(1, threads = 2), one)
    expect_false(identical(run(2, threads = 2), one))
  }
})

expect_batches_recover <- function(formula, data) {
  reference <- coxph(formula, data)
  fit <- survnet(formula, data, hidden = 0, batch_size = 64, epochs = 60, learn_rate = 0.002)
  errors <- (coef(fit) - coef(reference)) / sqrt(diag(vcov(reference)))
  testthat::expect_lt(max(abs(errors)), 1)
}

test_that("mini-batches of matched pairs recover coxph's coefficients", {
  withr::local_seed(1)
  data <- data.frame(pair = sample(rep(1:2000, 2)), x = rnorm(4000), z = rnorm(4000))
  level <- rnorm(2000, sd = 2)[data$pair]
  data$x <- data$x + level / 4
  data$time <- rexp(4000, exp(level + data$x - data$z / 2))
  expect_batches_recover(Surv(time) ~ x + z + strata(pair), data)
})

test_that("mini-batches of short (start, stop] rows recover coxph's coefficients", {
  withr::local_seed(1)
  data <- data.frame(start = runif(6000, 0, 500), x = rnorm(6000), z = rnorm(6000))
  data$x <- data$x + sin(data$start / 30)
  wait <- rexp(6000, exp(data$x - data$z / 2 + cos(data$start / 50)) / 3)
  data <- transform(data, stop = start + pmin(wait, 1) + 1e-4, event = wait < 1)
  expect_batches_recover(Surv(start, stop, event) ~ x + z, data)
})

test_that("weight decay shrinks weights and leaves the mean alone", {
  for (algorithm in c("adam", "sgd", "lbfgs")) {
    fits <- lapply(c(0, 5), function(penalty) {
      withr::with_seed(1, mlp_fit(y ~ a + b, bowl(), recipe = "plain", hidden = 8, epochs = 200,
                                  algorithm = algorithm, penalty = penalty, batch_size = Inf))
    })
    sizes <- vapply(fits, function(fit) sum(net_layers(fit)[[1]][-1, ]^2), 0)
    expect_lt(sizes[2], sizes[1] / 10, label = algorithm)
    expect_lt(abs(mean(residuals(fits[[2]]))), 0.02, label = algorithm)
  }
})

test_that("dropout adds noise to training only", {
  withr::local_seed(1)
  fit <- mlp_fit(y ~ a + b, bowl(), recipe = "plain", hidden = 64, dropout = 0.4, epochs = 400)
  expect_gt(mean(tail(fit$history$training, 20)), 1.5 * fit$loss / fit$n)
  expect_identical(predict(fit, bowl()), predict(fit, bowl()))
  expect_gt(explained(fit), 0.9)
  expect_lt(abs(mean(residuals(fit))), 0.1)
})

test_that("early stopping keeps the epoch with the lowest held-out loss", {
  withr::local_seed(1)
  noise <- data.frame(y = rnorm(100), matrix(rnorm(2000), 100))
  fit <- mlp_fit(y ~ ., noise, recipe = "plain", validation = 0.3, patience = 7)
  expect_identical(fit$stop_reason, "early")
  expect_equal(fit$epochs, which.min(fit$history$validation))
  expect_equal(nrow(fit$history), fit$epochs + 7)
})

test_that("a long fit shows a progress bar unless asked not to", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  run <- function(verbose, epochs) {
    capture.output(fit <- mlp_fit(y ~ a + b, bowl(2000), recipe = "plain", hidden = c(128, 128),
                                  epochs = epochs, threads = 1, verbose = verbose))
  }
  # However fast the machine, some length of training outlasts the first slice.
  for (epochs in 100 * 4^(0:4)) if (length(shown <- run(TRUE, epochs)) > 0) break
  expect_match(shown, paste0("[0-9.]+/", epochs), all = FALSE)
  expect_match(shown, "terminated", all = FALSE)
  expect_length(run(FALSE, epochs), 0)
})

test_that("a misspelt option or value is refused with the nearest name", {
  expect_abort(mlp_fit(y ~ a, bowl(), hiden = 3), "Did you mean `hidden`")
  expect_abort(survnet(Surv(time) ~ a, bowl(), learning_rate = 1), "Did you mean `learn_rate`")
  expect_abort(net_control(drop = 0.1), "Did you mean `dropout`")
  expect_abort(net_control(activation = "Relu"), "Did you mean \"relu\"")
  expect_abort(survnet(Surv(time) ~ a, bowl(), head = "weibul"), "Did you mean \"weibull\"")
})
