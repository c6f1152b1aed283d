expect_coxph <- function(formula, data, ties = "efron", weights = NULL) {
  data$case_weight <- weights
  arguments <- list(formula, data, ties = ties)
  if (!is.null(weights)) arguments$weights <- quote(case_weight)
  tight <- coxph.control(eps = 1e-11, toler.chol = 1e-12, iter.max = 100)
  reference <- do.call(coxph, c(arguments, list(control = tight, model = TRUE, robust = FALSE)))
  fit <- do.call(classical, c(survnet, arguments))
  label <- paste(deparse1(formula), ties)
  expect_close(logLik(fit), utils::tail(reference$loglik, 1), 1e-10, label = label)
  expect_close(residuals(fit), residuals(reference), label = label)
  new <- data[rownames(reference$model)[c(1, 7, 20)], ]
  if (length(coef(reference)) > 0) {
    testthat::expect_named(coef(fit), names(coef(reference)))
    expect_close(coef(fit), coef(reference), floor = 1e-3, label = label)
    testthat::expect_equal(c(AIC(fit), BIC(fit)), c(AIC(reference), BIC(reference)))
    # Without new data, older versions of survival would centre an offset.
    lp <- predict(reference, data[rownames(reference$model), ], reference = "sample")
    expect_close(fitted(fit), lp, label = label)
    expect_close(predict(fit, new, "risk"), exp(fitted(fit)[c(1, 7, 20)]), label = label)
  }
  times <- unname(stats::quantile(fit$y$time, c(0.1, 0.4, 0.7, 1), type = 1))
  curves <- survfit(reference, new, se.fit = FALSE)
  for (type in c("survival", "cumhaz")) {
    expected <- survfit_values(curves, times, sub("survival", "surv", type))
    expected <- expected[rep_len(seq_len(nrow(expected)), 3), ]
    found <- suppressWarnings(predict(fit, new, type, times), "survnet_warning_extrapolation")
    expect_close(found, expected, label = paste(label, type))
  }
}

test_that("the lung fit has coxph's coefficients and reports its dropped row", {
  fit <- classical(survnet, Surv(time, status) ~ age + sex + ph.ecog, lung)
  expect_close(coef(fit), c(0.011066765, -0.552612396, 0.463728475), 1e-8)
  expect_output(print(fit), "1 row (missing values)", fixed = TRUE)
})

test_that("ties, strata, weights, offsets and delayed entry combine as in coxph", {
  data <- cohort()
  for (outcome in c("Surv(time, status)", "Surv(start, time, status)")) {
    for (more in c("", "+ strata(site)", "+ offset(shift)", "+ strata(site) + offset(shift)")) {
      formula <- as.formula(paste(outcome, "~ x + group", more))
      expect_coxph(formula, data)
      expect_coxph(formula, data, "efron", data$w)
      expect_coxph(formula, data, "breslow", data$w)
    }
  }
})

test_that("terms mean what they do in coxph", {
  data <- cohort()
  expect_coxph(Surv(time, status) ~ x * group + log(z), data)
  expect_coxph(Surv(time, status) ~ splines::ns(z, 3) + poly(x, 2) + site, data)
  expect_coxph(Surv(time, status) ~ x * I(z > 4) + ordered(group), data)
  expect_coxph(Surv(time, status) ~ x + strata(site, group), data)
  expect_coxph(Surv(time, status) ~ 1, data)
  expect_coxph(Surv(start, time, status) ~ 1, data, "breslow", data$w)
})

test_that("a column that adds nothing has NA, as in coxph", {
  data <- transform(cohort(), both = 2 * x - z, same = 5, north = site == "north")
  expect_coxph(Surv(time, status) ~ x + z + both + group, data)
  expect_coxph(Surv(time, status) ~ same + x, data)
  expect_coxph(Surv(time, status) ~ x + north + strata(site), data)
})

test_that("the survival package's data sets give coxph's fit", {
  expect_coxph(Surv(time, status) ~ ., lung)
  expect_coxph(Surv(time, status) ~ ., veteran)
  expect_coxph(Surv(futime, fustat) ~ ., ovarian)
  expect_coxph(Surv(rtime, recur) ~ age + size + grade + nodes + pgr + er + year, rotterdam)
  expect_coxph(Surv(rfstime, status) ~ . - pid, gbsg, "breslow")
  expect_coxph(Surv(time, status == 2) ~ . - id, pbc)
  expect_coxph(Surv(time, status) ~ rx + sex + age + nodes + extent + strata(etype), colon)
  expect_coxph(Surv(futime, death) ~ age + sex + kappa + lambda + creatinine, flchain)
  expect_coxph(Surv(futime, death) ~ age + sex + hgb + creat + mspike, mgus2)
  expect_coxph(Surv(edrel, rel) ~ factor(stage) * histol + age, nwtco)
  expect_coxph(Surv(time, status) ~ age + sex + disease, kidney)
  expect_coxph(Surv(time, status) ~ rx + strata(litter), rats)
  expect_coxph(Surv(start, stop, event) ~ (age + surgery) * transplant + year, heart)
  expect_coxph(Surv(tstart, tstop, status) ~ treat + age + inherit + steroids, cgd)
  expect_coxph(Surv(start, stop, event) ~ rx + size + number + strata(enum), bladder2)
})

test_that("a column's units and origin do not change the fit", {
  data <- cohort()
  data$z <- round(data$z)
  fit <- classical(survnet, Surv(time, status) ~ x + z, data)
  odd <- transform(data, x = x * 1e9, z = z + 1e9)
  other <- classical(survnet, Surv(time, status) ~ x + z, odd)
  expect_close(coef(other) * c(1e9, 1), coef(fit), 1e-8)
  expect_close(predict(other, odd, "survival", 1:20), predict(fit, data, "survival", 1:20), 1e-8)
  tiny <- classical(survnet, Surv(time * 1e-12, status) ~ I(x * 1e-12) + z, data)
  expect_close(coef(tiny) * c(1e-12, 1), coef(fit), 1e-8)
})

test_that("nearly collinear and long-tailed columns converge without a warning", {
  data <- cohort(500)
  expect_coxph(Surv(time, status) ~ x + I(x + 1e-4 * z), data)
  expect_coxph(Surv(time, status) ~ z + I(z^2) + I(z^3) + I(z^4) + I(z^5), data)
  expect_coxph(Surv(time, status) ~ exp(3 * x) + z, data)
})

test_that("a predictor that separates the outcomes gives a warning and finite predictions", {
  data <- transform(cohort(), spared = status == 0 & x > 0)
  expect_warn(fit <- survnet(Surv(time, status) ~ spared + z, data, hidden = 0), "infinite")
  expect_true(all(is.finite(predict(fit, data, "survival", 10))))
})

test_that("separation is noticed even when the gradient rounds to zero", {
  for (n in c(10, 30, 200)) {
    for (early in c(3, 5, 7)) {
      data <- data.frame(x = as.numeric(seq_len(n) <= early * n / 10))
      expect_warn(survnet(Surv(2 - x) ~ x, data, hidden = 0), "infinite")
    }
  }
})

test_that("x and y give the formula's fit", {
  data <- cohort()
  x <- as.matrix(data[c("x", "z")])
  fit <- classical(survnet, x, with(data, Surv(time, status)), weights = data$w,
                   strata = data$site, offset = data$shift)
  other <- classical(survnet, Surv(time, status) ~ x + z + strata(site) + offset(shift), data,
                     weights = w)
  expect_equal(coef(fit), coef(other))
  expect_equal(predict(fit, x, "survival", 1:9, strata = data$site, offset = data$shift),
               predict(other, data, "survival", 1:9))
})

test_that("a penalty gives coxph's ridge fit", {
  data <- cohort()
  spread <- vapply(data[c("x", "z")], function(v) sqrt(mean((v - mean(v))^2)), 0)
  data[c("x", "z")] <- Map(`/`, data[c("x", "z")], spread)
  fit <- classical(survnet, Surv(time, status) ~ x + z, data, penalty = 0.2)
  theta <- 0.2 * sum(data$status)
  reference <- coxph(Surv(time, status) ~ ridge(x, z, theta = theta, scale = FALSE), data)
  expect_close(coef(fit), coef(reference))
})
