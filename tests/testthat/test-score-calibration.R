cloglog <- function(risk) log(-log1p(-risk))

# Natural and restricted cubic splines with the same knots span the same curves.
knotted <- function(scores, shares = c(0.1, 0.5, 0.9)) {
  knots <- quantile(scores, shares, type = 2)
  ends <- c(1, length(knots))
  function(at) unclass(splines::ns(at, knots = knots[-ends], Boundary.knots = knots[ends]))[, ]
}

expect_errors_of <- function(score, observed, predicted) {
  distance <- abs(as.vector(observed) - predicted)
  expected <- c(mean(distance), quantile(distance, c(0.5, 0.9), type = 2, names = FALSE))
  expect_equal(score$estimate[match(calibration_errors, score$metric)], expected, tolerance = 1e-5)
}

test_that("the survival curve is that of a Cox regression on a spline, with and without ties", {
  fit <- coxph(Surv(time, status) ~ pnorm(x) + z, simulated_cohort(200))
  for (digits in c(1, 8)) {
    test <- simulated_cohort(500, 2, digits = digits)
    risk <- as_scorable(fit)$risk(test, 0.7, NULL)[, 1]
    basis <- knotted(cloglog(risk))
    columns <- function(risk) data.frame(basis(cloglog(risk)))
    peer <- coxph(Surv(time, status == 1 & time <= 0.7) ~ X1 + X2, cbind(test, columns(risk)))
    curve <- function(risk) summary(survfit(peer, columns(risk)), times = 0.7)
    score <- net_score(fit, test, 0.7)
    expect_errors_of(score, 1 - curve(risk)$surv, risk)
    smooth <- attr(score, "smooth")[c(10, 30, 50), ]
    along <- curve(smooth$predicted)
    expect_equal(smooth$observed, 1 - as.vector(along$surv), tolerance = 1e-6)
    width <- (cloglog(smooth$upper) - cloglog(smooth$lower)) / (2 * qnorm(0.975))
    expect_equal(width, as.vector(along$std.err / along$surv / -log(along$surv)), tolerance = 0.1)
  }
})

test_that("the curve for a competing risk is that of a Fine-Gray regression", {
  fit <- survnet(Surv(time, event) ~ x + z, simulated_cohort(200, causes = 2), hidden = 0)
  for (digits in c(1, 8)) {
    test <- simulated_cohort(300, 2, causes = 2, digits = digits)
    risk <- predict(fit, test, type = "cif", times = 0.7, cause = "death")[, 1]
    test[c("a", "b")] <- knotted(cloglog(risk))(cloglog(risk))
    rows <- finegray(Surv(time, event) ~ a + b, test, etype = "death")
    peer <- coxph(Surv(fgstart, fgstop, fgstatus == 1 & fgstop <= 0.7) ~ a + b, rows,
                  weights = fgwt)
    observed <- 1 - summary(survfit(peer, test, se.fit = FALSE), times = 0.7)$surv
    expect_errors_of(net_score(fit, test, 0.7, "death"), observed, risk)
  }
})

test_that("the curve for classes is a logistic regression, and a constant gets the overall share", {
  data <- simulated_cohort(400)
  fit <- glm(status ~ exp(x), binomial, data)
  x <- knotted(predict(fit), c(0.05, 0.35, 0.65, 0.95))(predict(fit))
  expect_errors_of(net_score(fit, data), fitted(glm(data$status ~ x, binomial)), fitted(fit))
  constant <- glm(status ~ 1, binomial, data[1:50, ])
  expect_errors_of(net_score(constant, data), mean(data$status), mean(data$status[1:50]))
})

test_that("the engine's influences are derivatives in each row's weight", {
  withr::local_seed(1)
  data <- simulated_cohort(40, 3, causes = 2, digits = 1)
  x <- scale(cbind(data$x, data$noise))
  weights <- runif(40, 1, 2)
  # Without censoring, competing rows keep their whole weight, so no curve has to be taken as known.
  outcomes <- list(
    list(time = data$time, status = as.integer(pmax(data$status, 1))),
    list(start = data$time * runif(40) * data$z, time = data$time, status = +(data$status == 1),
         strata = as.integer(data$site))
  )
  estimators <- list(
    function(labels) engine_cox_regression(labels, x),
    function(labels) engine_concordances(labels, list(round(data$x)), Inf, FALSE)[[1]]
  )
  for (outcome in outcomes) {
    for (estimator in estimators) {
      at <- function(weights) estimator(c(outcome, list(weights = weights)))
      slopes <- sapply(1:40, function(row) {
        step <- exp(1e-3 * (1:40 == row))
        (at(weights * step)[[1]] - at(weights / step)[[1]]) / 2e-3
      })
      expect_equal(at(weights)$influence, drop(t(slopes)), tolerance = 1e-4)
    }
  }
})

test_that("Wolbers' concordance keeps competing events as controls, weighted or not", {
  data <- simulated_cohort(120, causes = 2, digits = 1)
  time <- data$time
  lost <- survfit(Surv(time + 0.01 * (status == 0), status == 0) ~ 1, data)
  followed <- c(1, lost$surv)[findInterval(time, lost$time) + 1]
  later <- outer(time, time, `<`) | outer(time, ifelse(data$status == 1, -1, time), `==`)
  competed <- outer(time, time, `>`) & rep(data$status == 2, each = 120)
  for (uno in c(FALSE, TRUE)) {
    inverse <- followed^-uno
    pairs <- (data$status == 1) * (later * inverse^2 + competed * outer(inverse, inverse))
    labels <- list(time = time, status = as.integer(data$status))
    expect_equal(engine_concordances(labels, list(data$x), Inf, uno)[[1]]$estimate,
                 weighted.mean(outer(data$x, data$x, `>`), pairs))
  }
})

test_that("the errors' intervals are as wide as the errors vary between samples", {
  fit <- coxph(Surv(time, status) ~ x, transform(simulated_cohort(500), time = 2 * time))
  scores <- lapply(1:60, function(seed) {
    net_score(fit, simulated_cohort(400, seed), 0.7, metrics = calibration_errors)
  })
  errors <- rowMeans(sapply(scores, function(score) score$upper - score$estimate)) / qnorm(0.975)
  spread <- apply(sapply(scores, `[[`, "estimate"), 1, sd)
  expect_lt(max(abs(log(errors / spread))), 0.25)
})
