expect_prediction <- function(ours, theirs, sign = 1) {
  expect_close(ours$fit, sign * theirs$fit)
  expect_close(ours$se.fit, theirs$se.fit, floor = 1e-3)
}

test_that("a Cox fit's predictions and terms have coxph's errors", {
  data <- transform(cohort(), twice = 2 * x, count = ceiling(w))
  formula <- Surv(time, status) ~ x + twice + group * z + strata(site)
  fit <- classical(survnet, formula, data, weights = count)
  reference <- coxph(formula, data, count)
  new <- transform(data[1:6, ], time = 12)
  for (type in c("lp", "terms")) {
    expect_prediction(predict(fit, new, type, se.fit = TRUE),
                      predict(reference, new, type, se.fit = TRUE, reference = "sample"))
  }
  expect_identical(colnames(predict(fit, new, "terms")), c("x", "twice", "group", "z", "group:z"))
  expect_prediction(
    predict(fit, se.fit = TRUE), predict(reference, se.fit = TRUE, reference = "sample")
  )
  curves <- summary(survfit(reference, new), times = 12)
  expect_prediction(predict(fit, new, "survival", times = 12, se.fit = TRUE),
                    list(fit = curves$surv, se.fit = curves$std.err))
  expect_abort(predict(fit, new, "rmst", times = 12, se.fit = TRUE), "net_bootstrap")
})

test_that("accelerated failure time predictions have survreg's errors", {
  formula <- Surv(time, status) ~ karno + celltype
  new <- veteran[c(1, 30, 60), ]
  for (head in c("weibull", "lognormal")) {
    fit <- classical(survnet, formula, veteran, head)
    reference <- survreg(formula, veteran, dist = head)
    expect_prediction(
      predict(fit, new, se.fit = TRUE), predict(reference, new, "lp", se.fit = TRUE), -1
    )
    expect_prediction(predict(fit, new, "quantile", p = c(0.2, 0.5), se.fit = TRUE),
                      predict(reference, new, "quantile", p = c(0.2, 0.5), se.fit = TRUE))
    parts <- predict(fit, new, "terms")
    expect_close(rowSums(parts) + attr(parts, "constant"), predict(fit, new))
  }
})

test_that("a piecewise curve has the error of its Poisson model", {
  data <- cohort()[c("time", "status", "x", "z")]
  fit <- classical(survnet, Surv(time, status) ~ x + z, data, "piecewise", cuts = 4)
  rows <- survSplit(Surv(time, status) ~ ., data, cut = fit$cuts, episode = "period")
  reference <- glm(status ~ x + z + factor(period) + offset(log(time - tstart)), poisson, rows,
                   control = glm.control(1e-14))
  new <- data.frame(x = 1, z = 3, period = 1:2, tstart = c(0, fit$cuts[1]), time = fit$cuts[1:2])
  gradient <- predict(reference, new, "response") %*% cbind(1, 1, 3, 0:1, 0, 0)
  expect_close(predict(fit, new[1, ], "cumhaz", times = fit$cuts[2], se.fit = TRUE)$se.fit,
               sqrt(gradient %*% vcov(reference) %*% t(gradient)), floor = 1e-3)
})

test_that("a perceptron's predictions and terms have the errors of lm and glm", {
  data <- cohort()
  new <- data[1:5, ]
  new$x[2] <- NA
  cases <- list(list(I(1e6 * time) ~ x + group, gaussian), list(time ~ 0 + x + group, gaussian),
                list(status ~ x * z, binomial), list(time ~ x + offset(log(z)), poisson))
  for (case in cases) {
    fit <- classical(mlp_fit, case[[1]], data, family = case[[2]])
    reference <- glm(case[[1]], case[[2]], data, control = glm.control(1e-14))
    for (type in c("response", "terms")) {
      expect_prediction(
        predict(fit, new, type, se.fit = TRUE), predict(reference, new, type, se.fit = TRUE)
      )
    }
  }
})

test_that("class probabilities have the delta method's errors", {
  fit <- classical(mlp_fit, group ~ time, cohort())
  chance <- function(beta) proportions(exp(c(0, c(1, 7) %*% matrix(beta, 2))))
  slopes <- sapply(1:3, function(k) slopes_of(function(beta) chance(beta)[k], c(t(coef(fit)))))
  expect_close(predict(fit, data.frame(time = 7), "prob", se.fit = TRUE)$se.fit,
               sqrt(diag(t(slopes) %*% vcov(fit) %*% slopes)), floor = 1e-3)
})

test_that("a network's predictions have no standard errors", {
  expect_abort(
    predict(quick_survnet(Surv(time, status) ~ age, lung), lung, se.fit = TRUE), "linear"
  )
})

test_that("marginaleffects gives a linear fit the results of its classical model", {
  skip_if_not_installed("marginaleffects")
  # marginaleffects warns of any argument that is not on its own list.
  at_times <- function(verb, ...) {
    withCallingHandlers(verb(..., type = "survival"), warning = function(warning) {
      if (grepl("not known to be supported", warning$message)) invokeRestart("muffleWarning")
    })
  }
  expect_same <- function(ours, theirs) {
    expect_close(
      c(ours$estimate, ours$std.error), c(theirs$estimate, theirs$std.error), 1e-4, floor = 1e-3
    )
  }
  data <- cohort()[c("time", "status", "x", "site")]
  fit <- classical(mlp_fit, status ~ x + site, data)
  reference <- glm(status ~ x + site, binomial, data)
  expect_same(
    marginaleffects::avg_comparisons(fit, data), marginaleffects::avg_comparisons(reference)
  )
  fit <- classical(survnet, Surv(time, status) ~ x + site, data)
  expect_same(marginaleffects::avg_slopes(fit, variables = "x", newdata = data),
              list(estimate = coef(fit)[[1]], std.error = sqrt(vcov(fit)[1])))
  curves <- at_times(marginaleffects::predictions, fit, data[1:2, ], times = 9)
  expect_close(curves$estimate, predict(fit, data[1:2, ], "survival", times = 9))
  expect_true(all(is.na(curves$std.error)))
  for (head in c("weibull", "piecewise")) {
    fit <- classical(survnet, Surv(time, status) ~ x + site, data, head)
    expected <- predict(fit, data[1:2, ], "survival", times = c(5, 9), se.fit = TRUE)
    expect_same(at_times(marginaleffects::predictions, fit, data[1:2, ], times = c(5, 9)),
                list(estimate = expected$fit, std.error = expected$se.fit))
  }
  network <- quick_survnet(Surv(time, status) ~ x + site, data)
  found <- at_times(marginaleffects::avg_predictions, network, newdata = data, times = 9)
  expect_close(found$estimate, mean(predict(network, data, "survival", times = 9)))
})
