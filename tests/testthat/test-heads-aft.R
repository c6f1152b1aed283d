aft_heads <- c("weibull", "lognormal", "loglogistic")

expect_survreg <- function(formula, data, weights = rep(1, nrow(data))) {
  data$w <- weights
  for (head in aft_heads) {
    label <- paste(deparse1(formula), head)
    arguments <- list(formula, data, weights = quote(w))
    fit <- do.call(classical, c(survnet, arguments, head = head))
    reference <- do.call(survreg, c(arguments, dist = head, rel.tolerance = 1e-13, maxiter = 99))
    testthat::expect_named(coef(fit), names(coef(reference)))
    expect_close(c(coef(fit), fit$scale), c(coef(reference), reference$scale), floor = 1e-3,
                 label = label)
    testthat::expect_equal(c(logLik(fit), AIC(fit)), c(logLik(reference), AIC(reference)))
    location <- reference$linear.predictors
    expect_close(fitted(fit), -location, label = label)
    shares <- c(0.9, 0.01, 0.5)
    quantiles <- outer(location, shares, function(l, p) qsurvreg(p, l, reference$scale, head))
    expect_close(predict(fit, type = "quantile", p = shares), quantiles, label = label)
    times <- c(1, 10, 3 * fit$last_time)
    expected <- outer(location, times, function(l, t) psurvreg(t, l, reference$scale, head))
    expect_close(predict(fit, type = "cif", times = times), expected, label = label)
  }
}

test_that("right-censored data gives survreg", {
  data <- cohort()
  expect_survreg(Surv(time, status) ~ x * group + log(z), data, data$w)
  expect_survreg(Surv(time, status) ~ x + offset(shift), data)
  expect_survreg(Surv(time, status) ~ group + x - 1, data)
  expect_survreg(Surv(time, status) ~ 1, data)
  expect_survreg(Surv(time, status) ~ age + sex + ph.ecog, lung)
  expect_survreg(Surv(time, status) ~ celltype + karno + trt, veteran)
  expect_survreg(Surv(futime, fustat) ~ age + rx, ovarian)
  expect_survreg(Surv(edrel, rel) ~ histol + age, nwtco)
})

test_that("left and interval censoring give survreg", {
  data <- cohort()
  expect_survreg(Surv(time, status, type = "left") ~ x + group, data, data$w)
  kind <- rep_len(c("exact", "left", "right", "interval", "interval"), nrow(data))
  data$low <- ifelse(kind == "left", NA, data$time)
  data$high <- ifelse(kind == "right", NA, data$time + data$z * (kind == "interval"))
  expect_survreg(Surv(low, high, type = "interval2") ~ x + group, data, data$w)
  inspected <- transform(data, low = ifelse(time > 3 * z, 3 * z, NA),
                         high = ifelse(time > 3 * z, NA, 3 * z))
  expect_survreg(Surv(low, high, type = "interval2") ~ x, inspected)
})

test_that("delayed entry maximises the likelihood given survival to entry", {
  data <- cohort()
  for (head in aft_heads) {
    slow <- function(theta) {
      location <- theta[1] + theta[2] * data$x
      alive <- function(time) 1 - psurvreg(time, location, theta[3], head)
      seen <- ifelse(data$status == 1, dsurvreg(data$time, location, theta[3], head),
                     alive(data$time))
      sum(data$w * log(seen / ifelse(data$start > 0, alive(data$start), 1)))
    }
    fit <- classical(survnet, Surv(start, time, status) ~ x, data, head, weights = w)
    theta <- c(coef(fit), fit$scale)
    expect_close(logLik(fit), slow(theta), 1e-10)
    expect_close(slopes_of(slow, theta), numeric(3), 1e-5)
  }
})

test_that("martingale residuals are events less the cumulative hazard, however steep it gets", {
  data <- transform(cohort(), time = exp(3 * x + cos(seq_along(x)) / 3))
  fit <- classical(survnet, Surv(time, status) ~ x, data, "weibull")
  expected <- data$status - exp((log(data$time) + fitted(fit)) / fit$scale)
  expect_close(residuals(fit), expected, 1e-9)
})

test_that("with hidden layers the spread of times follows the predictors", {
  withr::local_seed(1)
  data <- data.frame(wide = rep(0:1, 1000))
  data$time <- exp(rnorm(2000, sd = ifelse(data$wide == 1, 1.5, 0.5)))
  fit <- survnet(Surv(time) ~ wide, data, "lognormal", recipe = "plain", algorithm = "lbfgs")
  spread <- log(predict(fit, data.frame(wide = 0:1), "quantile", p = pnorm(0:1))) %*% c(-1, 1)
  expect_close(spread, tapply(log(data$time), data$wide, sd), 0.005)
})
