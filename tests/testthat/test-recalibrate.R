formula <- Surv(time, status) ~ x + z
old <- simulated_cohort(200)
# Hazards are higher here, and effects weaker.
new <- transform(simulated_cohort(200, seed = 2), x = 1.5 * x + 0.3, time = time / 2, w = 1 + z / 3)

test_that("a Cox fit gets the curves of coxph on its score, as an offset or a predictor", {
  for (fit in list(survnet(formula, old, hidden = 0), survnet(formula, old, control = quick))) {
    new$lp <- predict(fit, new)
    peers <- list(
      baseline = coxph(Surv(time, status) ~ lp, new, weights = w, init = 1, iter.max = 0),
      slope = coxph(Surv(time, status) ~ lp, new, weights = w)
    )
    for (what in names(peers)) {
      moved <- update(fit, data = new, weights = w, recalibrate = what)
      peer <- peers[[what]]
      curves <- summary(survfit(peer, new[1:4, ]), times = c(0.1, 0.4))$surv
      expect_equal(predict(moved, new[1:4, ], type = "survival", times = c(0.1, 0.4)), t(curves),
                   tolerance = 1e-5, ignore_attr = TRUE)
      expect_equal(moved$recalibration$slope, coef(peer)[[1]], tolerance = 1e-5)
      expect_equal(predict(moved), coef(peer)[[1]] * new$lp, tolerance = 1e-5)
      expect_equal(residuals(moved), residuals(peer), tolerance = 1e-4, ignore_attr = TRUE)
      expect_equal(-moved$loss, peer$loglik[2], tolerance = 1e-6)
      expect_equal(c(moved$n, moved$last_time), c(200, max(new$time)))
      expect_no_error(capture.output(print(summary(moved))))
    }
  }
})

test_that("a new population may have strata of its own, missing values and a subset", {
  fit <- survnet(Surv(time, status) ~ x + strata(site), old, hidden = 0)
  new$site <- factor(c("k", "b", "m")[new$site])
  new$x[1:3] <- NA
  expect_no_warning(
    moved <- update(fit, data = new, subset = site != "m", recalibrate = "baseline")
  )
  kept <- na.omit(new[new$site != "m", ])
  peer <- coxph(Surv(time, status) ~ x + strata(site), kept, init = coef(fit), iter.max = 0)
  expect_equal(predict(moved, kept[1:5, ], type = "survival", times = 0.2)[, 1],
               summary(survfit(peer, kept[1:5, ]), times = 0.2)$surv, ignore_attr = TRUE)
  expect_equal(c(moved$n, sum(moved$dropped)), c(nrow(kept), 200 - nrow(kept)))
  expect_warning(gone <- predict(moved, old[old$site == "a", ], type = "survival", times = 0.2))
  expect_true(all(is.na(gone)))

  x <- function(data) as.matrix(data["x"])
  y <- function(data) Surv(data$time, data$status)
  apart <- survnet(x(old), y(old), strata = old$site, hidden = 0)
  apart <- update(apart, x = x(kept), y = y(kept), strata = kept$site, recalibrate = "baseline")
  expect_equal(predict(apart, type = "survival", times = 0.2),
               predict(moved, type = "survival", times = 0.2))
})

test_that("every head predicts the new population's risk, of each cause in any order", {
  new <- transform(simulated_cohort(600, seed = 3), time = time / 3)
  seen <- 1 - summary(survfit(Surv(time, status) ~ 1, new), times = 0.2)$surv
  for (head in c("piecewise", "logistic_hazard", "deephit", "weibull", "loglogistic")) {
    fit <- survnet(formula, old, head = head, hidden = 0, penalty = 1e-4)
    risk <- function(fit) mean(predict(fit, new, type = "cif", times = 0.2))
    expect_gt(seen - risk(fit), 0.08)
    expect_lt(abs(seen - risk(update(fit, data = new, recalibrate = "baseline"))), 0.03)
    longer <- update(fit, data = transform(new, time = 20 * time), recalibrate = "baseline")
    expect_true(all(is.finite(residuals(longer))))
  }
  fit <- survnet(Surv(time, event) ~ x, simulated_cohort(200, causes = 2), hidden = 0)
  new <- transform(simulated_cohort(600, seed = 3, causes = 2), time = time / 2)
  new$event <- factor(new$event, c("censored", "death", "relapse"))
  moved <- update(fit, data = new, recalibrate = "baseline")
  score <- net_score(moved, new, times = 0.3, cause = "death", metrics = "oe_ratio")
  expect_equal(score$estimate, 1, tolerance = 0.05)
})

test_that("Weibull fits, classes, counts and means equal their regressions on the score", {
  fit <- survnet(formula, old, head = "weibull", hidden = 0)
  peer <- survreg(Surv(time, status) ~ lp, transform(new, lp = predict(fit, new)))
  moved <- update(fit, data = new, recalibrate = "slope")
  expect_equal(c(-predict(moved), moved$scale), c(predict(peer, type = "lp"), peer$scale),
               tolerance = 1e-5, ignore_attr = TRUE)

  tasks <- list(
    list(status ~ x + z, binomial()), list(cbind(status + z, 2 - z) ~ x, binomial()),
    list(round(3 * time) ~ x + offset(z), poisson()), list(time ~ x + z, gaussian())
  )
  for (task in tasks) {
    fit <- mlp_fit(task[[1]], old, family = task[[2]], hidden = 0)
    new$lp <- task[[2]]$linkfun(predict(fit, new))
    rest <- if (task[[2]]$family == "poisson") . ~ I(lp - z) + offset(z) else . ~ lp
    for (what in c("baseline", "slope")) {
      peer <- glm(update(task[[1]], if (what == "slope") rest else . ~ offset(lp)), task[[2]], new)
      moved <- update(fit, data = new, recalibrate = what)
      expect_equal(fitted(moved), fitted(peer), tolerance = 1e-5, ignore_attr = TRUE)
      expect_equal(predict(moved, new), fitted(moved))
      expect_equal(c(logLik(moved)), c(logLik(peer)), tolerance = 1e-6)
    }
  }
  fit <- mlp_fit(Species ~ Sepal.Width, iris, hidden = 0)
  moved <- update(fit, data = iris[c(1:10, 51:150), ], recalibrate = "baseline")
  expect_equal(unname(colSums(fitted(moved))), c(10, 50, 50), tolerance = 1e-5)
  expect_error(update(fit, data = iris[51:150, ], recalibrate = "baseline"), "setosa")
})

test_that("without recalibrate new data is fitted anew, and what cannot be done is refused", {
  fit <- survnet(formula, old, hidden = 0)
  expect_equal(coef(update(fit, data = new)), coef(coxph(formula, new)), tolerance = 1e-6)
  refused <- function(code, name) expect_error(code, name, class = "survnet_error")
  refused(update(fit, recalibrate = "baseline"), "data")
  refused(update(fit, new, recalibrate = "baseline"), "data")
  refused(update(fit, data = new, recalibrate = "all"), "recalibrate")
  refused(update(fit, data = new, hidden = 3, recalibrate = "slope"), "hidden")
  refused(update(fit, data = transform(new, status = 0), recalibrate = "slope"), "events")
  refused(net_cv(update(fit, data = new, recalibrate = "slope"), new), "recalibrated")
  expect_warning(update(fit, data = transform(new, x = -x), recalibrate = "slope"), "opposite")
  weighted <- survnet(formula, new, weights = w, hidden = 0)
  expect_equal(update(weighted, data = new, recalibrate = "slope")$recalibration$slope, 1,
               tolerance = 1e-6)
  expect_warning(update(weighted, data = old, recalibrate = "slope"), "weights")
})

test_that("Fine-Gray and multi-state fits get coxph's curves with their effects held fixed", {
  formula <- Surv(time, event) ~ x + z
  fit <- survnet(formula, simulated_cohort(200, causes = 2), "finegray", cause = 2, hidden = 0)
  new <- transform(simulated_cohort(200, seed = 2, causes = 2), time = time / 2)
  peer <- coxph(Surv(fgstart, fgstop, fgstatus) ~ x + z, finegray(formula, new, etype = "death"),
                weights = fgwt, init = coef(fit), iter.max = 0, model = TRUE)
  moved <- update(fit, data = new, recalibrate = "baseline")
  expect_equal(c(predict(moved, new[1:3, ], type = "cif", times = 0.3)),
               1 - c(summary(survfit(peer, new[1:3, ]), times = 0.3)$surv), tolerance = 1e-6)

  data <- tmerge(myeloid[c("id", "trt")], myeloid, id = id, death = event(futime, death),
                 response = event(crtime))
  data$state <- factor(pmax(2 * data$death, data$response), 0:2, c("none", "response", "death"))
  formula <- Surv(tstart, tstop, state) ~ trt
  fit <- survnet(formula, data[data$id <= 300, ], id = id, hidden = 0)
  new <- data[data$id > 300, ]
  peer <- coxph(formula, new, id = id, init = c(coef(fit)), iter.max = 0, model = TRUE,
                ties = "breslow")
  moved <- update(fit, data = new, recalibrate = "baseline")
  expect_equal(c(predict(moved, data.frame(trt = "B"), type = "state", times = 365)),
               c(summary(survfit(peer, data.frame(trt = "B"), stype = 1), times = 365)$pstate),
               tolerance = 1e-6)
})

test_that("a default fit's effects follow the slope, and a stripped fit gets rows again", {
  fit <- survnet(Surv(time, status) ~ x + site, old, threads = 1)
  moved <- update(net_strip(fit), data = new, recalibrate = "slope")
  slope <- moved$recalibration$slope
  expect_equal(fitted(moved), slope * predict(fit, new), tolerance = 1e-5)
  expect_equal(sqrt(moved$learned$variances), slope * sqrt(fit$learned$variances))
})

test_that("a slope is refused where no two rows that are compared have different scores", {
  data <- patients()
  fit <- linear_cox(data, Surv(time, status) ~ age + strata(arm))
  for (same in list(60, 50 + nchar(data$arm))) {
    expect_abort(update(fit, data = transform(data, age = same), recalibrate = "slope"), "no slope")
  }
})
