# Predictions and coefficients say no more than the data do.

test_that("split follow-up gives the same network, with or without `id`", {
  data <- transform(cohort(), id = seq_along(x))
  data$x[3] <- NA
  pieces <- survSplit(Surv(time, status) ~ ., data[names(data) != "start"], cut = c(2.5, 7, 20))
  curves <- function(...) {
    fit <- withr::with_seed(1, survnet(..., epochs = 5, threads = 1))
    expect_close(predict(fit, type = "cif", times = 9)[fit$n], predict(fit, data[200, ], "cif", 9))
    predict(fit, data[1:5, ], "cif", c(4, 15))
  }
  for (head in c("cox", "piecewise", "weibull", "lognormal")) {
    whole <- curves(Surv(time, status) ~ x + group, data, head, id = id)
    expect_close(curves(Surv(tstart, time, status) ~ x + group, pieces, head, id = id), whole)
    expect_close(curves(Surv(tstart, time, status) ~ x + group, pieces, head),
                 curves(Surv(time, status) ~ x + group, data, head))
  }
})

test_that("a column that never varies within a risk set is NA, as in coxph", {
  data <- survSplit(Surv(time, status) ~ age + sex, lung, cut = c(200, 400), episode = "period")
  data$attained <- data$age + data$period^2
  data <- rbind(transform(data, early = 0), transform(data[1, ], time = 1, status = 0, early = 1))
  for (terms in c("age + period", "age + attained + sex", "factor(period) + age", "early + age")) {
    formula <- as.formula(paste("Surv(tstart, time, status) ~", terms))
    expect_close(coef(survnet(formula, data, hidden = 0)), coef(coxph(formula, data)),
                 label = terms)
  }
  fit <- survnet(Surv(tstart, time, status) ~ age + period, data, "piecewise", hidden = 0,
                 cuts = c(200, 400))
  expect_identical(is.na(coef(fit)), c(age = FALSE, period = TRUE))
})

test_that("there is no hazard before anyone is at risk", {
  data <- transform(cohort(), start = start + 50, time = time + 50)
  formula <- Surv(start, time, status) ~ x
  for (head in c("cox", "piecewise")) {
    for (fit in list(classical(survnet, formula, data, head), quick_survnet(formula, data, head))) {
      at <- function(type) as.vector(predict(fit, data[1, ], type, c(20, 49.9)))
      expect_identical(c(at("survival"), at("hazard")), c(1, 1, 0, 0))
      expect_close(at("rmst"), c(20, 49.9))
    }
  }
  fit <- classical(survnet, formula, data, "weibull")
  expect_warning(predict(fit, data, "survival", 20), "before anyone")
})

test_that("times in whole years are events within the year", {
  withr::local_seed(1)
  x <- rbinom(3000, 1, 0.5)
  years <- ceiling(rexp(3000, 0.4 * exp(0.7 * x)))
  data <- data.frame(x, time = pmin(years, 4), status = years <= 4)
  fit <- survnet(Surv(time, status) ~ x, data, "piecewise", hidden = 0)
  periods <- survSplit(Surv(time, status) ~ x, data, cut = 1:3)
  reference <- glm(status ~ factor(time) + x, binomial("cloglog"), periods)
  expect_close(coef(fit), coef(reference)["x"])
  observed <- summary(survfit(Surv(time, status) ~ 1, data), 1:3)$surv
  for (head in c("piecewise", "weibull")) {
    fit <- survnet(Surv(time, status) ~ x, data, head, threads = 1)
    expect_close(colMeans(predict(fit, data, "survival", 1:3)), observed, 0.015, label = head)
  }
})

test_that("each stratum has its own follow-up, and an unknown one has only a score", {
  data <- subset(cohort(), site == "north" | time < 15)
  fit <- survnet(Surv(time, status) ~ x + strata(site), data, hidden = 0)
  new <- data.frame(x = 1, site = c("north", "south", NA))
  expect_silent(predict(fit, new[1, ], "survival", 30))
  expect_warning(rates <- predict(fit, new, "hazard", c(5, 30)),
                 "follow-up in the stratum(.|\n)*south")
  expect_identical(unname(is.na(rates)), cbind(c(FALSE, FALSE, TRUE), c(FALSE, TRUE, TRUE)))
  expect_close(predict(fit, new), rep(predict(fit, new[1, ]), 3))
  curves <- expect_silent(plot(fit, new[1:2, ]))$data
  expect_equal(max(curves$time[curves$row == 2 & !is.na(curves$value)]), 14)
})

test_that("the hazard is the slope of the cumulative hazard", {
  withr::local_seed(1)
  data <- cohort()
  times <- c(2.3, 9.6, 21.2)
  for (head in survival_heads[-1]) {
    competing <- head %in% survival_heads[2:4]
    fit <- quick_survnet(if (competing) Surv(time, cause) ~ x else Surv(time, status) ~ x, data,
                         head)
    at <- function(type, times) predict(fit, data[1:3, ], type, times, cause = 1 + competing)
    expect_close(at("hazard", times),
                 (at("cumhaz", times + 1e-5) - at("cumhaz", times - 1e-5)) / 2e-5,
                 label = head)
  }
})

test_that("the smoothed Cox hazard finds the truth, at the ends and from coarse times", {
  withr::local_seed(1)
  x <- rbinom(20000, 1, 0.5)
  new <- data.frame(x = 0:1)
  hazards <- function(time, at) {
    fit <- survnet(Surv(pmin(time, 10), time <= 10) ~ x, data.frame(x, time), hidden = 0)
    predict(fit, new, "hazard", at)
  }
  rising <- sqrt(rexp(20000, exp(x / 2)) / 0.01)
  expect_close(hazards(rising, c(3, 5, 8)), outer(exp(0:1 / 2), 0.02 * c(3, 5, 8)), 0.1, floor = 0)
  constant <- rexp(20000, 0.1 * exp(x / 2))
  for (time in list(constant, ceiling(constant))) {
    expect_close(hazards(time, c(0, 4.5, 10)), rep(0.1 * exp(0:1 / 2), 3), 0.12, floor = 0)
  }
})

test_that("many rows and events, taken in runs, give what each row gives step by step", {
  withr::local_seed(1)
  x <- rnorm(3000)
  data <- data.frame(x, time = round(rexp(3000, exp(x)), 4), site = rep(1:2, c(2800, 200)))
  new <- data.frame(x = c(-60, -8, 8, 60, 1e4, rnorm(95)),
                    site = c(1, 1, 1, 1, 1, rep(1:2, c(90, 5))))
  same <- function(fit, type, ...) {
    some <- c(1:12, 100)
    all <- suppressWarnings(predict(fit, new, type, ...))
    expect_close(matrix(all, 100)[some, ], suppressWarnings(predict(fit, new[some, ], type, ...)),
                 1e-10,
                 label = type)
  }
  for (causes in c(1, 2, 5)) {
    data$cause <- factor(sample(0:causes, 3000, TRUE))
    fit <- survnet(Surv(time, cause) ~ x + strata(site), data, hidden = 0)
    for (given in list(NULL, 0.3)) {
      for (type in c("survival", "cif", "rmst")) same(fit, type, c(0.01, 1, 8, 1e3), given = given)
      same(fit, "quantile", p = c(0.05, 0.3), given = given)
    }
  }
  fit <- survnet(Surv(start, stop, to) ~ x, illness_paths(400), id = id, istate = from, hidden = 0)
  same(fit, "state", 1:3, istate = "ill")
})

test_that("a plot holds neither the fit, the data nor the calling frame", {
  drawn <- function(...) {
    private <- paste("Ann", "Smith")
    data <- transform(cohort(), secret = private)
    fit <- survnet(Surv(time, status) ~ x, data, hidden = 2, recipe = "plain", epochs = 2)
    fit$note <- private
    new <- data[1:2, ]
    list(plot(fit), plot(fit, "history"), plot(fit, new), plot(fit, "state", new))
  }
  for (plot in drawn()) expect_length(grepRaw(paste("Ann", "Smith"), serialize(plot, NULL)), 0)
})
