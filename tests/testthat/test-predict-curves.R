subjects <- data.frame(x = c(-1.5, 0, 2), group = c("a", "b", "c"))

expect_proper_curves <- function(fit, new) {
  times <- seq(0, fit$last_time, length.out = 50)
  for (type in c("survival", "cif", "cumhaz", "rmst")) {
    values <- suppressWarnings(predict(fit, new, type, times), classes = "survnet_warning_range")
    values <- unname(values)
    if (type == "survival") values <- 1 - values
    testthat::expect_identical(values[, 1], numeric(nrow(new)))
    testthat::expect_true(all(is.finite(values)) && all(diff(t(values)) >= 0))
    if (type %in% c("survival", "cif")) testthat::expect_lte(max(values), 1)
  }
}

expect_consistent_types <- function(fit) {
  at <- function(type, times, ...) unname(predict(fit, subjects, type, times, ...))
  times <- c(30, 4, 11.5)
  if (is.null(fit$y$causes)) {
    expect_close(at("cif", times), 1 - at("survival", times), 1e-12)
    expect_close(exp(-at("cumhaz", times)), at("survival", times), 1e-12)
  }
  # The data's times are whole, so no step falls inside one of these strips.
  middles <- seq(0.01, 30, 0.02)
  for (given in list(NULL, 6)) {
    area <- t(apply(at("survival", middles, given = given), 1, cumsum)) * 0.02
    expect_close(at("rmst", times, given = given), area[, times * 50], 1e-4)
  }
  given <- c(3, 0, 7.5)
  alive <- diag(at("survival", given))
  expect_close(at("survival", 20, given = given), at("survival", 20) / alive, 1e-10)
  still_to_come <- at("cif", 20) - diag(at("cif", given))
  expect_close(at("cif", 20, given = given), still_to_come / alive, 1e-10)
  testthat::expect_identical(at("survival", c(2, 5), given = 5), matrix(1, 3, 2))
  for (given in list(NULL, 4)) {
    quantile <- predict(fit, subjects, "quantile", p = 0.1, given = given)[, 1]
    known <- !is.na(quantile)
    reached <- function(times) diag(at("cif", replace(times, !known, fit$last_time), given = given))
    testthat::expect_identical(reached(quantile) >= 0.1 - 1e-12, known)
    testthat::expect_true(all(reached(quantile * (1 - 1e-8)) < 0.1))
  }
}

for (head in survival_heads) {
  test_that(paste("every type of prediction agrees with the others for", head), {
    withr::local_seed(1)
    data <- cohort(300)
    formulas <- c(Surv(time, status) ~ x + group, Surv(time, cause) ~ x + group)
    for (formula in formulas[seq_len(1 + head %in% survival_heads[1:4])]) {
      for (options in list(list(hidden = 0, cuts = 4), list(recipe = "plain", hidden = 6), NULL)) {
        if (!head %in% survival_heads[2:4]) options$cuts <- NULL
        fit <- unconverged(survnet(formula, data, head, control = options, threads = 1))
        expect_proper_curves(fit, data.frame(x = c(-1e300, -50, -1, 1, 50, 1e300), group = "b"))
        expect_consistent_types(fit)
        cause <- max(1, length(fit$y$causes))
        expect_gt(cor(predict(fit, data, cause = cause), data$x, method = "spearman"), 0.5)
        expect_equal(predict(fit, data, "risk"), exp(predict(fit, data)))
        expect_close(predict(fit, type = "cif", times = 9), predict(fit, data, "cif", 9), 1e-12)
      }
    }
  })
}

test_that("times come back in the order given, and a row does not depend on the others", {
  fit <- classical(survnet, Surv(time, status) ~ x + strata(site), cohort())
  new <- cohort(1200, seed = 2)
  curves <- predict(fit, new, "survival", c(36, 0, 3, 3))
  expect_identical(colnames(curves), c("36", "0", "3", "3"))
  expect_identical(curves[, c(2, 3, 1)], predict(fit, new, "survival", c(0, 3, 36)))
  rows <- c(1100, 2, 513)
  expect_identical(curves[rows, ], predict(fit, new[rows, ], "survival", c(36, 0, 3, 3)))
})

test_that("events at time zero lower the Cox curve there, as in survfit", {
  data <- transform(cohort(), time = time - 1)
  fit <- classical(survnet, Surv(time, status) ~ x, data)
  curves <- survfit(coxph(Surv(time, status) ~ x, data), subjects)
  expect_close(predict(fit, subjects, "survival", 0:2), survfit_values(curves, 0:2))
  expect_identical(predict(fit, subjects, "quantile", p = 1e-4)[, 1], numeric(3))
})

test_that("Cox quantiles and restricted means are survfit's", {
  fit <- classical(survnet, Surv(time, status) ~ age + sex, lung)
  curves <- survfit(coxph(Surv(time, status) ~ age + sex, lung), lung[1:8, ])
  shares <- c(0.25, 0.5, 0.999)
  expect_close(predict(fit, lung[1:8, ], "quantile", p = shares), quantile(curves, shares)$quantile)
  expect_close(predict(fit, lung[1:8, ], "rmst", 500),
               summary(curves, rmean = 500)$table[, "rmean"])
})

test_that("past the last follow-up curves stay flat with a warning, or extrapolate", {
  data <- cohort()
  times <- max(data$time) * 1:2
  for (head in survival_heads) {
    fit <- quick_survnet(Surv(time, status) ~ x, data, head)
    if (head %in% survival_heads[1:4]) {
      expect_warning(curves <- predict(fit, subjects, "survival", times),
                     class = "survnet_warning_extrapolation")
      expect_identical(curves[, 1], curves[, 2])
      expect_close(diff(t(suppressWarnings(predict(fit, subjects, "rmst", times)))),
                   times[1] * curves[, 1])
    } else {
      expect_true(all(diff(t(expect_silent(predict(fit, subjects, "survival", times)))) < 0))
    }
  }
})

test_that("the restricted mean of a parametric curve tends to its mean, at any spread", {
  for (spread in c(0.01, 0.5, 3)) {
    data <- data.frame(time = exp(5 + spread * qnorm(ppoints(50))))
    fit <- classical(survnet, Surv(time) ~ 1, data, "weibull")
    expect_close(predict(fit, data[1, , drop = FALSE], "rmst", 1e30),
                 exp(coef(fit)) * gamma(1 + fit$scale))
    fit <- classical(survnet, Surv(time) ~ 1, data, "lognormal")
    expect_close(predict(fit, data[1, , drop = FALSE], "rmst", 1e30),
                 exp(coef(fit) + fit$scale^2 / 2))
  }
})

test_that("what a head cannot fit is refused, naming one that can", {
  data <- transform(cohort(), early = time - 1)
  refused <- function(formula, heads, able) {
    for (head in heads) expect_abort(survnet(formula, data, head), paste0(head, "(.|\n)*", able))
  }
  refused(Surv(time, status) ~ x + strata(site), survival_heads[-1], "cox")
  refused(Surv(start, time, status) ~ x, c("logistic_hazard", "deephit"), "piecewise")
  refused(Surv(time, cause) ~ x, survival_heads[5:7], "deephit")
  refused(Surv(time, time + 1, type = "interval2") ~ x, survival_heads[1:4], "weibull")
  refused(Surv(time, status, type = "left") ~ x, "cox", "lognormal")
  refused(Surv(time, status) ~ x + offset(shift), "deephit", "logistic_hazard")
  refused(Surv(early, status) ~ x, survival_heads[5:7], "cox")
  refused(Surv(time, status, type = "left") ~ strata(site), "weibull", "No head")
})

test_that("an argument that the type would ignore is refused", {
  fit <- classical(survnet, Surv(time, status) ~ x, cohort())
  expect_abort(predict(fit, subjects, times = 5), "times")
  expect_abort(predict(fit, subjects, "quantile", times = 0.9), "times")
  expect_abort(predict(fit, subjects, "survival", p = 0.9), "quantile")
  expect_abort(predict(fit, subjects, "survival", -1), "times")
  expect_abort(predict(fit, subjects, "survival", 5, given = 1:2), "given")
  expect_abort(predict(fit, subjects, "survival", tmes = 5), "Did you mean `times`")
})

test_that("megabytes of curves equal survfit's, with strata in runs and mixed", {
  set.seed(1)
  model <- Surv(time, status) ~ age + strata(sex)
  new <- data.frame(age = runif(2500, 40, 80), sex = c(rep(1, 1100), sample(2, 1400, TRUE)))
  times <- c(sample(900, 300), runif(2200, 0, 900))
  reference <- coxph(model, lung)
  baseline <- sapply(1:2, function(sex) {
    curve <- survfit(reference, data.frame(age = 0, sex = sex))
    stats::stepfun(curve$time, c(0, curve$cumhaz))(times)
  })
  expected <- exp(-t(baseline[, new$sex]) * exp(coef(reference) * new$age))
  for (threads in 1:2) {
    fit <- survnet(model, lung, hidden = 0, threads = threads)
    expect_close(unname(predict(fit, new, "survival", times)), expected, 1e-6)
  }
})
