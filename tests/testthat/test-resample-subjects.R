linear_cv <- function(..., folds = 4) withr::with_seed(1, net_cv(..., hidden = 0, folds = folds))
network <- function(cv) cv$estimate[cv$model == "network"]

test_that("copies, clusters and matched sets stay in one fold, and parted copies draw a warning", {
  data <- simulated_cohort(80)
  data$time[5] <- NA
  formula <- Surv(time, status) ~ x + noise
  whole <- function(cv, by) max(tapply(attr(cv, "assignment"), by, sd), na.rm = TRUE) == 0
  for (seed in 1:3) {
    rows <- withr::with_seed(seed, sample(80, 200, replace = TRUE))
    cv <- linear_cv(formula, data[rows, ], metrics = "harrell")
    expect_true(whole(cv, replace(rows, rows == 5, NA)))
  }
  expect_warning(linear_cv(formula, data[rows, ], metrics = "harrell", folds = rep(1:2, 100)),
                 "Copies")
  data <- transform(data[-5, ], set = seq_along(x) %/% 4)
  for (term in c(. ~ . + cluster(set), . ~ . + strata(set))) {
    expect_no_warning(cv <- linear_cv(update(formula, term), data))
    expect_true(whole(cv, data$set))
    expect_gt(metric_of(cv, "harrell")[1], 0.6)
  }
})

test_that("copies and survey weights narrow no interval", {
  data <- transform(simulated_cohort(100), w = 20 + 30 * (noise > 0))
  width <- function(data, ...) {
    cv <- linear_cv(Surv(time, status) ~ x, data, times = 0.5, metrics = "oe_ratio", ...)
    (cv$upper - cv$lower)[1]
  }
  expect_equal(width(data[rep(1:100, 4), ]), width(data), tolerance = 0.1)
  expect_equal(width(data, weights = w), width(data, weights = w / 7), tolerance = 0.01)
})

test_that("a table of counts is split by subjects, however it is written", {
  table <- as.data.frame(Titanic)
  people <- table[rep(1:32, table$Freq), ]
  wide <- data.frame(table[1:16, 1:3], died = table$Freq[1:16], lived = table$Freq[17:32])
  wide <- transform(wide, n = died + lived, share = lived / (died + lived))
  run <- function(formula, data, own = NULL, ...) {
    linear_cv(formula, data, metrics = c("log_loss", "oe_ratio"), compare = c(own = own), ...)
  }
  plain <- run(Survived ~ Class * Sex, people)
  forms <- list(
    run(Survived ~ Class * Sex, table, weights = Freq,
        own = function(data) glm(Survived ~ Class * Sex, binomial, data, Freq)),
    run(cbind(lived, n - lived) ~ Class * Sex, wide, family = binomial,
        own = function(data) glm(cbind(lived, n - lived) ~ Class * Sex, binomial, data)),
    run(share ~ Class * Sex, wide, weights = n, family = binomial,
        own = function(data) glm(share ~ Class * Sex, binomial, data, n))
  )
  for (cv in forms) {
    expect_equal(nrow(attr(cv, "assignment")), 2201)
    expect_equal(network(cv), network(plain), tolerance = 0.01)
    expect_equal(cv$upper[cv$metric == "oe_ratio"][1], plain$upper[4], tolerance = 0.01)
    expect_equal(cv$estimate[cv$model == "own"], network(cv), tolerance = 1e-4)
  }
  large <- run(Survived ~ Class * Sex, table, weights = 1001 * Freq)
  kept <- subset(attr(large, "predictions"), model == "network")
  expect_equal(as.vector(rowsum(kept$weight, kept$row)), 1001 * table$Freq[table$Freq > 0])

  # Only four women in first class died, and every fold must train on one of them.
  withr::local_seed(1)
  tuned <- net_tune(Survived ~ Class * Sex, table, list(penalty = c(0, 5)), weights = Freq,
                    hidden = 0, folds = 5)
  expect_equal(tuned$estimate[1], network(plain)[1], tolerance = 0.02)
  expect_equal(attr(tuned, "fit")$n, 24)
})

test_that("no fold decides the task again", {
  data <- withr::with_seed(1, data.frame(x = rnorm(40), y = c(rep_len(c(10, 20), 39), 30)))
  expect_no_warning(cv <- linear_cv(y ~ x, data, metrics = "rmse"))
  expect_gt(min(attr(cv, "predictions")$prediction), 10)
  expect_length(capture_warnings(linear_cv(y ~ x, data[-40, ])), 1)
  fit <- mlp_fit(y ~ x, data[-40, ], family = "gaussian", hidden = 0)
  expect_equal(unique(linear_cv(fit, data[-40, ])$metric), c("rmse", "r_squared"))
  expect_error(net_tune(fit, data, list(family = "poisson")), "family", class = "survnet_error")
})

test_that("counts and quantiles are scored and cross-validated by their own losses", {
  data <- transform(simulated_cohort(120), count = round(3 * time))
  formula <- count ~ x + offset(z)
  peer <- glm(formula, poisson, data)
  fit <- mlp_fit(formula, data, family = poisson, hidden = 0)
  expect_equal(net_score(fit, data, metrics = "deviance")$estimate, deviance(peer) / 120)
  cv <- linear_cv(fit, data, compare = list(own = function(data) glm(formula, poisson, data)))
  expect_equal(cv$estimate[cv$model == "own"], cv$estimate[cv$model == "linear"], tolerance = 1e-6)

  fit <- mlp_fit(time ~ x, data, family = "quantile", tau = c(0.1, 0.9), hidden = 0)
  new <- simulated_cohort(200, seed = 2)
  errors <- new$time - predict(fit, new)
  pinball <- mean(pmax(t(errors) * c(0.1, 0.9), t(errors) * c(-0.9, -0.1)))
  score <- net_score(fit, new)
  expect_equal(score$estimate, c(pinball, mean(errors[, 1] >= 0 & errors[, 2] <= 0)))
  expect_equal(attr(score, "calibration")$observed, unname(colMeans(errors <= 0)))
  expect_draws(plot(score, "calibration"))
  cv <- linear_cv(fit, data)
  expect_equal(cv$estimate[cv$model == "linear"], network(cv))
  expect_equal(network(cv)[2], 0.8, tolerance = 0.1)
})

test_that("a sparse matrix is never made dense", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("testthat", "3.1.7")
  data <- simulated_cohort(300)
  x <- withr::with_seed(1, cbind(data$x, Matrix::rsparsematrix(300, 20, 0.2)))
  y <- Surv(data$time, data$status)
  dense <- linear_cv(as.matrix(x), y, times = 0.5)
  local_mocked_bindings(check_dense = function(...) stop("It was made dense."))
  expect_equal(linear_cv(x, y, times = 0.5)$estimate, dense$estimate, tolerance = 1e-5)
  tuned <- net_tune(x, y, list(dropout = c(0, 0.1)), folds = 2, control = quick)
  expect_gt(net_score(tuned, x, y = y, metrics = "harrell")$estimate, 0.5)
})

test_that("moves between states are refused", {
  data <- tmerge(myeloid[1:80, c("id", "trt")], myeloid[1:80, ], id = id,
                 death = event(futime, death), response = event(crtime))
  data$state <- factor(pmax(2 * data$death, data$response), 0:2, c("none", "response", "death"))
  expect_error(net_cv(Surv(tstart, tstop, state) ~ trt, data, id = id), "multi-state")
  fit <- survnet(Surv(tstart, tstop, state) ~ trt, data, id = id, hidden = 0)
  expect_error(net_score(fit, data), "multi-state")
  expect_error(net_tune(fit, data), "multi-state")
})
