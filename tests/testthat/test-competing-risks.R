test_that("with no predictors the Cox head gives the Aalen-Johansen estimate", {
  four <- data.frame(time = 1:4, cause = factor(c(2, 1, 2, 1), 0:2))
  fit <- classical(survnet, Surv(time, cause) ~ 1, four)
  expect_close(predict(fit, four[1, ], "cif", 1:4, cause = 1), c(0, 0.25, 0.25, 0.5), 1e-12)
  expect_close(predict(fit, four[1, ], "quantile", p = c(0.25, 0.5, 0.6)), c(2, 4, NA))

  data <- transform(cohort(), id = seq_along(x))
  times <- c(1, 5, 20, max(data$time))
  for (formula in c(Surv(time, cause) ~ 1, Surv(start, time, cause) ~ 1)) {
    fit <- classical(survnet, formula, data, weights = w)
    reference <- summary(survfit(formula, data, w, id = id), times)$pstate
    expect_close(predict(fit, data[1, ], "survival", times), reference[, 1], 1e-10)
    expect_close(predict(fit, data[1, ], "cif", times, "relapse"), reference[, 2], 1e-10)
    expect_close(predict(fit, data[1, ], "cif", times, "death"), reference[, 3], 1e-10)
  }
})

test_that("each cause has its own coxph fit", {
  data <- cohort()
  fit <- classical(survnet, Surv(start, time, cause) ~ x + group + strata(site), data, weights = w)
  total <- 0
  for (name in c("relapse", "death")) {
    alone <- coxph(Surv(start, time, cause == name) ~ x + group + strata(site), data, w)
    expect_close(coef(fit)[, name], coef(alone))
    expect_close(predict(fit, cause = name), predict(alone, reference = "sample"))
    expect_close(residuals(fit)[, name], residuals(alone))
    total <- total + logLik(alone)
  }
  expect_close(logLik(fit), total)
})

test_that("incidences with predictors are those of a multi-state survfit", {
  data <- transform(cohort(), id = seq_along(x))
  fit <- classical(survnet, Surv(time, cause) ~ x + z, data, ties = "breslow")
  reference <- coxph(Surv(time, cause) ~ x + z, data, id = id, ties = "breslow")
  new <- data.frame(x = c(-1, 0.5), z = 4)
  curves <- survfit(reference, new, stype = 1)
  early <- curves$time <= 30
  expect_close(t(predict(fit, new, "survival", curves$time[early])), curves$pstate[early, , 1])
  expect_close(t(predict(fit, new, "cif", curves$time[early], 2)), curves$pstate[early, , 3])
})

test_that("incidences and survival sum to one, for ordinary and extreme subjects", {
  withr::local_seed(1)
  data <- cohort()
  levels(data$cause) <- c(levels(data$cause), "never seen")
  new <- data.frame(x = c(-1e6, -8, 0, 1, 8, 1e6))
  for (head in survival_heads[1:4]) {
    for (recipe in c("plain", "auto")) {
      fit <- survnet(Surv(time, cause) ~ x, data, head, recipe = recipe, hidden = 4, epochs = 20)
      for (given in list(NULL, 4.5)) {
        curve <- function(...) {
          suppressWarnings(predict(fit, new, ..., times = c(0, 2.5, 9, 40), given = given),
                           classes = "survnet_warning_range")
        }
        total <- curve("survival") + Reduce(`+`, lapply(1:3, function(k) curve("cif", cause = k)))
        expect_close(total, rep(1, 24), 1e-12, label = paste(head, recipe))
      }
    }
  }
})

test_that("a cause with no events has no incidence and costs the others nothing", {
  data <- cohort()
  wider <- transform(data, cause = factor(cause, c(levels(cause), "never seen")))
  for (head in survival_heads[1:3]) {
    fit <- classical(survnet, Surv(time, cause) ~ x, wider, head, cuts = if (head != "cox") 3)
    other <- classical(survnet, Surv(time, cause) ~ x, data, head, cuts = if (head != "cox") 3)
    expect_close(predict(fit, type = "cif", cause = 3, times = 30), numeric(200), label = head)
    expect_close(coef(fit)[, 1:2], coef(other), label = head)
  }
})

test_that("an unknown cause is refused", {
  fit <- classical(survnet, Surv(time, cause) ~ x, cohort())
  expect_abort(predict(fit, cause = "deth"), "Did you mean \"death\"")
  expect_abort(predict(fit, cause = 3), "cause")
})
