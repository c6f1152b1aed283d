test_that("restricted means and standardised curves are those of survfit()", {
  formula <- Surv(time, status) ~ karno + trt
  reference <- coxph(formula, veteran)
  curve <- function(value) {
    curves <- survfit(reference, transform(veteran, trt = value))
    stepfun(curves$time, c(1, rowMeans(curves$surv)))
  }
  # The times are whole days.
  area <- function(value) sum(curve(value)(0:199))
  for (fit in list(reference, survnet(formula, veteran, hidden = 0))) {
    means <- net_effects(fit, veteran, "trt", "contrast", times = 200, scale = "rmst")
    expect_equal(means$estimate, area(2) - area(1), tolerance = 1e-6)
    curves <- net_effects(fit, veteran, "trt", "standardised")
    expect_equal(curves$average[curves$value == 2], curve(2)(unique(curves$time)), tolerance = 1e-6)
    expect_draws(plot(curves))
  }
  expect_abort(net_effects(fit, veteran, times = 9, scale = "ratio"), "times")
})

test_that("the same subjects give the same averages, however they are written", {
  data <- simulated_cohort(80)
  data$id <- 1:80
  data$count <- 1 + data$z
  effects <- function(formula, rows, ...) {
    fit <- survnet(formula, rows, hidden = 0, ties = "breslow", ...)
    as.data.frame(net_effects(fit, rows, "x", times = 1))[c("value", "average")]
  }
  whole <- Surv(time, status) ~ x + z
  split <- survSplit(Surv(time, status) ~ ., data, cut = c(0.1, 0.5))
  expect_equal(effects(Surv(tstart, time, status) ~ x + z, split[rev(seq_len(nrow(split))), ],
                       id = id), effects(whole, data), tolerance = 1e-6)
  expect_equal(effects(whole, data, weights = count), effects(whole, data[rep(1:80, data$count), ]),
               tolerance = 1e-6)
})

test_that("a large cohort is sampled without random numbers, and to three digits", {
  data <- simulated_cohort(12000)
  fit <- survnet(Surv(time, status) ~ x + z + site, data, hidden = 0)
  effects <- net_effects(fit, data, "z", times = 1)
  expect_match(attr(effects, "heading"), "2000 of 12000 subjects")
  exact <- vapply(0:1, function(z) mean(predict(fit, replace(data, "z", z), "cif", 1)), 0)
  expect_lt(max(abs(effects$average - exact)), 2e-3)
  curve <- net_effects(fit, data, "x", times = 1)
  expect_match(attr(curve, "heading"), "1000 of 12000 subjects")
  exact <- vapply(curve$value, function(x) mean(predict(fit, replace(data, "x", x), "cif", 1)), 0)
  expect_lt(max(abs(curve$average - exact)), 5e-3)
  expect_equal(net_effects(fit, data[12000:1, ], "z", times = 1), effects)
})

test_that("Latin-1 levels and sparse matrices give what their plain forms do", {
  data <- simulated_cohort(100)
  effect <- function(name) {
    data$place <- c(name, "Lund")[data$z + 1]
    net_effects(survnet(Surv(time, status) ~ x + place, data, hidden = 0), data, "place")
  }
  expect_equal(effect("Malm\xf6"), effect("Malm\u00f6"))

  skip_if_not_installed("Matrix")
  x <- cbind(a = data$z, b = data$x * (data$noise > 0))
  y <- Surv(data$time, data$status)
  effect <- function(x) net_effects(survnet(x, y, hidden = 0), x, times = 1, scale = "rmst")
  expect_equal(effect(Matrix::Matrix(x, sparse = TRUE)), effect(x), tolerance = 1e-6)
})

test_that("intervals for a network's contrasts are near those of the true model", {
  withr::local_seed(1)
  data <- confounded_cohort(800)
  fit <- survnet(Surv(time, status) ~ treated + u + v + noise, data, threads = 1)
  truth <- survnet(Surv(time, status) ~ treated + I(u^2) + v, data, hidden = 0)
  for (times in list(NULL, 1)) {
    found <- lapply(list(fit, truth), function(fit) {
      effects <- net_effects(fit, data, "treated", "contrast", times = times, resamples = 60)
      values <- unlist(effects[c("estimate", "lower", "upper")])
      if (is.null(times)) log(values) else values
    })
    width <- vapply(found, function(values) values[[3]] - values[[2]], 0)
    expect_lt(abs(found[[1]][[1]] - found[[2]][[1]]), width[2] / 3)
    expect_lt(abs(log(width[1] / width[2])), 0.35)
  }
  curve <- net_effects(fit, data, at = list(u = c(0, -1.5, 1.5)), resamples = 2)
  expect_true(all(log(curve$lower[-1]) < 1.125 & 1.125 < log(curve$upper[-1])))
  expect_draws(plot(curve))
})

test_that("the contrast of a linear() term is its coefficient and interval", {
  withr::local_seed(1)
  data <- simulated_cohort(150)
  fit <- survnet(Surv(time, status) ~ linear(z) + x, data, threads = 1)
  effect <- net_effects(fit, data, "z", "contrast", resamples = 2)
  expect_equal(log(c(effect$estimate, effect$lower, effect$upper)),
               unname(c(coef(fit), confint(fit))), tolerance = 1e-5)
})

test_that("a head that cuts time gets intervals that follow crossing curves", {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(600), arm = rep(0:1, 300), status = 1)
  data$time <- rweibull(600, ifelse(data$arm == 1, 3, 0.7))
  fit <- survnet(Surv(time, status) ~ x + arm, data, head = "piecewise", control = quick)
  times <- c(0.4, 1.6)
  expect_warning(
    curves <- net_effects(fit, data, c("arm", "x"), "standardised", times = times, resamples = 30),
    "`x` has no intervals"
  )
  expect_true(all(is.na(curves$lower[curves$variable == "x"])))
  arms <- curves[curves$variable == "arm", ]
  arms <- arms[order(arms$value), ]
  reference <- summary(survfit(Surv(time, status) ~ arm, data), times)
  expect_equal(arms$average, reference$surv, tolerance = 0.02)
  expect_equal(arms$average_upper - arms$average_lower, reference$upper - reference$lower,
               tolerance = 0.3)
  expect_draws(plot(curves))
})

test_that("a category with few events has no interval, and says why", {
  withr::local_seed(1)
  data <- simulated_cohort(100)
  data$rare <- 1:100 <= 3
  fit <- survnet(Surv(time, status) ~ x + rare, data, control = quick)
  expect_warning(effect <- net_effects(fit, data, "rare", "contrast", resamples = 2), "5 events")
  expect_identical(effect$lower, NA_real_)
})

test_that("variables changed together have the averages of predict(), one value at a time", {
  withr::local_seed(1)
  data <- explained_cohort(300)
  formula <- Surv(time, status) ~ a + gappy + log(dose) + b * flag + strata(site)
  fit <- survnet(formula, data, epochs = 5, ensemble = 2, threads = 1)
  at <- list(a = c(1, 0, -1), gappy = c(-1, 0.5, 1), b = c(0, 1, 2), dose = c(1.2, 1.8))
  times <- c(0.2, 0.5)
  for (scale in c("survival", "rmst")) {
    effects <- net_effects(fit, data, c("a", "a"), at = at, times = times, scale = scale)
    slow <- unlist(Map(function(name, values) {
      average <- function(value) {
        colMeans(predict(fit, replace(data, name, value), type = scale, times = times))
      }
      t(vapply(values, average, times))
    }, names(at), at), use.names = FALSE)
    expect_equal(effects$average, slow, tolerance = 1e-5)
  }
})
