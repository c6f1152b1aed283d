cox_formula <- Surv(time, status) ~ x + z
horizons <- c(0.2, 0.5, 1, 1.5)

peer_score <- function(risk, data, ...) {
  formula <- Hist(time, status) ~ 1
  environment(formula) <- asNamespace("prodlim")
  withr::local_package("prodlim")
  score <- function(times, ...) {
    riskRegression::Score(
      list(model = risk(times)), formula, data, times = times, null.model = FALSE,
      contrasts = FALSE, cens.model = "km", ...
    )
  }
  steps <- score(max(horizons) * 1:30 / 30, metrics = "brier", summary = "ibs", se.fit = FALSE, ...)
  c(score(horizons, ...), ibs = steps$Brier$score$IBS[30])
}

test_that("AUC, Brier and integrated Brier equal riskRegression's, with and without ties", {
  skip_if_not_installed("riskRegression")
  for (digits in c(1, 6)) {
    train <- simulated_cohort(300, 1, digits = digits)
    test <- simulated_cohort(400, 2, digits = digits)
    test$x <- round(test$x, digits)
    fit <- coxph(cox_formula, train, model = TRUE)
    risk <- function(times) 1 - t(summary(survfit(fit, test), times = times)$surv)
    expect_equal_to_peer(net_score(fit, test, horizons), peer_score(risk, test))
  }
})

test_that("they equal riskRegression's for each competing risk", {
  skip_if_not_installed("riskRegression")
  test <- simulated_cohort(400, 2, causes = 2, digits = 1)
  fit <- survnet(Surv(time, event) ~ x + z, simulated_cohort(300, causes = 2), hidden = 0)
  for (cause in 1:2) {
    risk <- function(times) predict(fit, test, type = "cif", times = times, cause = cause)
    score <- net_score(fit, test, horizons, cause = cause)
    # Score()'s standard error for the AUC agrees with a bootstrap only for the cause coded 1.
    recoded <- transform(test, status = match(status, c(0, cause, 3 - cause)) - 1)
    expect_equal_to_peer(score, peer_score(risk, recoded, cause = 1))
  }
})

test_that("concordance and its interval equal survival's, with weights, strata and tau", {
  test <- simulated_cohort(300, 2, digits = 1)
  test$w <- seq(0.5, 3, length.out = 300)
  fit <- coxph(Surv(time, status) ~ x + z + strata(site), simulated_cohort(200))
  test$lp <- predict(fit, test)
  for (tau in list(NULL, 1)) {
    score <- net_score(fit, test, weights = w, tau = tau, metrics = c("harrell", "uno"))
    for (row in 1:2) {
      peer <- concordance(
        Surv(time, status) ~ lp + strata(site), test,
        weights = w, reverse = TRUE, timewt = c("n", "n/G2")[row], ymax = tau
      )
      expect_equal(score$estimate[row], peer$concordance)
      expect_equal(score$upper[row], peer$concordance + qnorm(0.975) * sqrt(peer$var))
    }
  }
})

test_that("whole-number weights give the scores of repeated rows", {
  test <- simulated_cohort(150, 2, causes = 2, digits = 1)
  test$w <- rep(0:2, 50)
  fit <- survnet(Surv(time, event) ~ x, simulated_cohort(200, causes = 2), hidden = 0)
  metrics <- c("harrell", "uno", "auc", "brier", "ibs", "oe_ratio", "decision")
  weighted <- net_score(fit, test, horizons, weights = w, metrics = metrics)
  repeated <- net_score(fit, test[rep(1:150, test$w), ], horizons, metrics = metrics)
  expect_equal(weighted$estimate, repeated$estimate)
  expect_equal(attr(weighted, "decision"), attr(repeated, "decision"))
})

test_that("each influence is the derivative of the estimate in that row's weight", {
  data <- simulated_cohort(40, 3, causes = 2, digits = 1)
  risk <- plogis(round(data$x, 1))
  case <- data$status == 1 & data$time <= 0.6
  measures <- list(
    function(curve) brier_measure(risk, case, curve, 0.6),
    function(curve) brier_measure(cbind(risk / 2, risk), data$status == 1, curve, c(0.3, 0.6), 1:2),
    function(curve) horizon_measure(auc_measure, risk, case, curve, 0.6),
    function(curve) horizon_measure(slope_measure, risk, case, curve, 0.6, link = "logit")
  )
  weights <- seq(1, 2, length.out = 40)
  for (measure in measures) {
    at <- function(weights) measure(censoring_curve(data$time, data$status, weights))
    slopes <- vapply(1:40, function(row) {
      step <- exp(1e-4 * (1:40 == row))
      (at(weights * step)$estimate - at(weights / step)$estimate) / 2e-4
    }, numeric(1))
    expect_equal(at(weights)$influence, slopes, tolerance = 1e-3)
  }
})

test_that("observed risks are Kaplan-Meier's and the slope is Cox's", {
  test <- simulated_cohort(400, 2, digits = 1)
  fit <- survnet(cox_formula, simulated_cohort(200), hidden = 0)
  score <- net_score(fit, test, 1)
  risk <- predict(fit, test, type = "cif", times = 1)[, 1]
  observed <- function(rows) {
    1 - summary(survfit(Surv(time, status) ~ 1, rows), times = 1, extend = TRUE)$surv
  }
  expect_equal(metric_of(score, "oe_ratio"), observed(test) / mean(risk))
  tenths <- split(test, ceiling(rank(risk) / 40))
  expect_equal(attr(score, "calibration")$observed, unname(vapply(tenths, observed, numeric(1))))
  slope <- coxph(Surv(time, status) ~ predict(fit, test), test)
  expected <- c(coef(slope), confint(slope))
  expect_equal(unlist(score[score$metric == "slope", 3:5]), expected, ignore_attr = TRUE)
})

test_that("observed risk with competing events is Aalen-Johansen's", {
  data <- simulated_cohort(300, causes = 2, digits = 1)
  fit <- survnet(Surv(time, event) ~ x, data, hidden = 0)
  expected <- mean(predict(fit, data, type = "cif", times = 1, cause = "death"))
  observed <- summary(survfit(Surv(time, event) ~ 1, data), times = 1)$pstate[3]
  expect_equal(metric_of(net_score(fit, data, 1, "death"), "oe_ratio"), observed / expected)
})

test_that("a right model with another head has a slope near 1 at each time", {
  fit <- survnet(cox_formula, simulated_cohort(3000), head = "weibull", hidden = 0)
  score <- net_score(fit, simulated_cohort(3000, 2), c(0.3, 1), metrics = "slope")
  expect_equal(score$estimate, c(1, 1), tolerance = 0.1)
})

test_that("coxph fits with strata, weights and offsets are scored on survfit's curves", {
  data <- simulated_cohort(200, digits = 1)
  fit <- coxph(
    Surv(time, status) ~ x + offset(z / 2) + strata(site), data, weights = 1 + z, ties = "breslow"
  )
  curves <- summary(survfit(fit, data[1:5, ]), times = horizons)$surv
  expect_equal(
    as_scorable(fit)$risk(data[1:5, ], horizons, NULL), 1 - matrix(curves, 5, byrow = TRUE),
    tolerance = 1e-6, ignore_attr = TRUE
  )
})

test_that("a competing-risks coxph fit scores as the same linear network does", {
  data <- simulated_cohort(150, causes = 2)
  fits <- list(
    cox = coxph(Surv(time, event) ~ x + site, data, id = seq_len(150)),
    network = survnet(Surv(time, event) ~ x + site, data, hidden = 0)
  )
  score <- net_score(fits, simulated_cohort(40, 2, causes = 2), 0.5, cause = "death")
  estimates <- split(score$estimate, score$model)
  expect_equal(estimates$cox, estimates$network, tolerance = 0.01)
})

test_that("follow-up shorter or longer than the training data's still scores", {
  long <- simulated_cohort(300)
  short <- transform(long, status = status * (time < 1), time = pmin(time, 1))
  fit <- coxph(cox_formula, long)
  expect_warning(score <- net_score(fit, short, horizons), class = "survnet_warning_follow_up")
  expect_identical(is.na(metric_of(score, "brier")), horizons > 1)
  expect_identical(metric_of(score, "ibs", "time"), 1)
  # The closing day itself is scored as if follow-up had gone on.
  expect_equal(metric_of(score, "auc")[1:3], metric_of(net_score(fit, long, horizons), "auc")[1:3])
  expect_false(anyNA(net_score(coxph(cox_formula, short), long)$estimate))
})

test_that("(start, stop] rows get survival's concordance, clustered by subject", {
  fit <- coxph(Surv(start, stop, event) ~ age + transplant, heart)
  score <- net_score(fit, heart, id = id)
  peer <- concordance(fit, cluster = heart$id)
  expect_identical(score$metric, c("harrell", "slope"))
  expect_equal(score$estimate, c(peer$concordance, 1), tolerance = 1e-6)
  expect_equal(score$upper[1], peer$concordance + qnorm(0.975) * sqrt(peer$var))
})

test_that("interval-censored rows are compared where their intervals do not overlap", {
  data <- simulated_cohort(80)
  data$left <- ceiling(data$time * 4) / 4
  data$right <- ifelse(data$status == 1, data$left + 0.25 * data$z, NA)
  fit <- survnet(Surv(left, right, type = "interval2") ~ x, data, head = "weibull", hidden = 0)
  upper <- ifelse(is.na(data$right), Inf, data$right)
  exact <- data$left == upper
  earlier <- outer(upper, data$left, `<`) | outer(upper, ifelse(exact, -1, data$left), `==`)
  lp <- predict(fit, data)
  expect_equal(net_score(fit, data)$estimate, mean(outer(lp, lp, `>`)[earlier]))
})

test_that("two classes are scored by the definitions, for glm and mlp_fit alike", {
  data <- simulated_cohort(200)
  data$y <- factor(data$status, 0:1, c("well", "ill"))
  train <- data[1:100, ]
  fits <- list(glm = glm(y ~ x, binomial, train), mlp = mlp_fit(y ~ x, train, hidden = 0))
  test <- data[101:200, ]
  risk <- predict(fits$glm, test, type = "response")
  ill <- test$status == 1
  expected <- c(
    -mean(dbinom(ill, 1, risk, log = TRUE)), mean((risk > 0.5) == ill),
    mean(outer(risk[ill], risk[!ill], `>`)), mean((ill - risk)^2), mean(ill) / mean(risk),
    coef(glm(ill ~ qlogis(risk), binomial))[[2]]
  )
  test$y <- factor(test$y, c("ill", "well"))
  for (fit in fits) expect_equal(net_score(fit, test)$estimate[1:6], expected, tolerance = 1e-5)
  decision <- attr(net_score(fits$glm, test), "decision")[60, ]
  expect_equal(decision$net_benefit, mean(ill & risk >= 0.6) - mean(!ill & risk >= 0.6) * 1.5)
  expect_equal(decision$treat_all, mean(ill) - mean(!ill) * 1.5)
})

test_that("several classes and means are scored by the definitions", {
  fit <- mlp_fit(Species ~ Sepal.Length, iris, hidden = 0)
  truth <- predict(fit, iris, type = "prob")[cbind(1:150, iris$Species)]
  expect_equal(
    net_score(fit, iris)$estimate[1:2],
    c(-mean(log(truth)), mean(predict(fit, iris, type = "class") == iris$Species))
  )
  linear <- lm(mpg ~ wt, mtcars)
  expected <- c(sqrt(mean(residuals(linear)^2)), summary(linear)$r.squared)
  expect_equal(net_score(linear, mtcars)$estimate, expected)
  by_xy <- mlp_fit(mtcars["wt"], mtcars$mpg, hidden = 0)
  expect_equal(net_score(by_xy, mtcars["wt"], y = mtcars$mpg)$estimate, expected, tolerance = 1e-6)
  expect_error(net_score(by_xy, mtcars["wt"]), "`y`", class = "survnet_error")
})

test_that("rows without a prediction are counted and left out for every model", {
  fits <- list(
    a = coxph(Surv(time, status) ~ age, lung), b = coxph(Surv(time, status) ~ meal.cal, lung)
  )
  score <- net_score(fits, lung, 300)
  expect_output(print(score), "181 rows \\(47 left out")
  complete <- net_score(fits$a, lung[!is.na(lung$meal.cal), ], 300)
  expect_equal(score$estimate[score$model == "a"], complete$estimate)
})

test_that("scores do not depend on the order of rows or the unit of weights", {
  withr::local_seed(1)
  fit <- survnet(Surv(time, event) ~ x + z, simulated_cohort(200, causes = 2), hidden = 0)
  for (seed in 1:10) {
    data <- simulated_cohort(sample(15:100, 1), seed, causes = 2, digits = sample(1:3, 1))
    data$w <- rexp(nrow(data))
    score <- net_score(fit, data, weights = w)
    expect_equal(net_score(fit, data[sample(nrow(data)), ], weights = 1000 * w), score)
    expect_true(all(score$lower <= score$estimate & score$estimate <= score$upper, na.rm = TRUE))
  }
})

test_that("rows too few to compare give NA where a score has no meaning", {
  fit <- coxph(Surv(time, status == 2) ~ age + strata(sex), lung)
  for (rows in list(1, c(1, 7), 3)) {
    score <- net_score(fit, lung[rows, ], 100)
    expect_identical(metric_of(score, "harrell"), NA_real_)
    expect_false(is.na(metric_of(score, "brier")))
  }
})

test_that("no score depends on the other times that were asked for", {
  data <- simulated_cohort(200)
  fit <- survnet(cox_formula, data, head = "weibull", hidden = 0)
  alone <- net_score(fit, data, 1)
  beside <- net_score(fit, data, c(0.1, 1))
  expect_equal(beside[beside$time %in% c(NA, 1), 1:5], alone[1:5], ignore_attr = TRUE)
})

test_that("concordance is survival's with many strata, and rounding does not break a tie", {
  data <- simulated_cohort(300, digits = 1)
  data$centre <- rep(1:30, 10)
  fit <- coxph(Surv(time, status) ~ x + strata(centre), data)
  score <- net_score(fit, data, 0.5)
  expect_equal(metric_of(score, "harrell"), concordance(fit)$concordance)
  expect_false(is.na(metric_of(score, "uno")))
  nudged <- transform(data, time = time * (1 - 1e-13 * seq_along(time) %% 2))
  expect_equal(net_score(fit, nudged, 0.5), score)
})

test_that("a slope without a finite estimate is NA", {
  data <- simulated_cohort(50)
  fit <- coxph(cox_formula, data)
  slope <- function(rows) unlist(net_score(fit, rows, metrics = "slope")[3:5], use.names = FALSE)
  expect_identical(slope(transform(data, status = time == max(time))), rep(NA_real_, 3))
  expect_identical(slope(transform(data, time = exp(-predict(fit)))), rep(NA_real_, 3))
  expect_identical(slope(transform(data, x = 1, z = 1)), rep(NA_real_, 3))
})

test_that("the slope of weighted or recurrent events has coxph's robust interval", {
  data <- transform(cgd, w = 1 + id %% 3)
  fit <- coxph(Surv(tstart, tstop, status) ~ treat + age, data)
  peer <- coxph(Surv(tstart, tstop, status) ~ predict(fit), data, weights = w, cluster = id)
  score <- net_score(fit, data, weights = w, id = id, metrics = "slope")
  expect_equal(unlist(score[3:5]), c(coef(peer), confint(peer)), ignore_attr = TRUE,
               tolerance = 1e-6)
})

test_that("paired differences are those of riskRegression and survival", {
  skip_if_not_installed("riskRegression")
  withr::local_package("prodlim")
  train <- simulated_cohort(200)
  test <- simulated_cohort(400, 2)
  fits <- list(
    full = coxph(Surv(time, status) ~ x + z, train, x = TRUE),
    small = coxph(Surv(time, status) ~ x + noise, train, x = TRUE)
  )
  score <- net_score(fits, test, 0.5)
  differences <- attr(score, "differences")
  pair <- concordance(fits$full, fits$small, newdata = test)
  margin <- qnorm(0.975) * sqrt(sum(pair$var * c(1, -1, -1, 1)))
  expect_equal(metric_of(differences, "harrell", "upper"), margin - diff(pair$concordance)[[1]])
  peer <- riskRegression::Score(rev(fits), Hist(time, status) ~ 1, test, times = 0.5,
                                null.model = FALSE)
  for (metric in c("AUC", "Brier")) {
    contrast <- as.data.frame(peer[[metric]]$contrasts)
    ours <- differences[differences$metric == tolower(metric), ]
    expect_equal(ours$estimate, contrast[[paste0("delta.", metric)]])
    expect_equal(ours$upper - ours$lower, contrast$upper - contrast$lower, tolerance = 0.01)
    expect_equal(ours$p_value, contrast$p, tolerance = 0.05)
  }
  expect_output(print(score), "Paired differences")
  expect_length(grep("harrell", capture.output(score[score$metric == "auc", ])), 0)
  expect_draws(plot(score, "differences"))
})

test_that("each group of `by` scores as it would alone", {
  data <- simulated_cohort(300)
  fit <- coxph(cox_formula, data)
  data$site[1:7] <- NA
  score <- net_score(fit, data, 0.5, by = site)
  alone <- net_score(fit, data[data$site %in% "b", ], 0.5)
  expect_equal(score[score$group == "b", names(alone)], alone[1:5], ignore_attr = TRUE)
  smooth <- attr(score, "smooth")
  expect_equal(smooth[smooth$group == "b", -1], attr(alone, "smooth"), ignore_attr = TRUE)
  expect_equal(unique(score$n[score$group == "b"]), sum(data$site %in% "b"))
  expect_output(print(score), "293 rows \\(7 left out")
  for (type in c("metrics", "calibration", "decision")) expect_draws(plot(score, type))
  expect_error(net_score(fit, data, by = x), "`by`", class = "survnet_error")
})

test_that("an argument without effect, or a fit's lost weights, draws a warning", {
  data <- simulated_cohort(80)
  fit <- coxph(cox_formula, data)
  expect_warning(net_score(fit, data, 1, metrics = "harrell"), "`times`")
  expect_warning(net_score(fit, data, tau = 1, metrics = "auc"), "`tau`")
  weighted <- list(
    coxph(Surv(time, status) ~ x, data, weights = 1 + z), lm(x ~ z, data, weights = 1 + z),
    survnet(cox_formula, data, weights = 1 + z, hidden = 0)
  )
  for (fit in weighted) {
    expect_warning(plain <- net_score(fit, data), class = "survnet_warning_unweighted")
    expect_equal(net_score(fit, data, weights = 1), plain)
  }
})

test_that("results and their plots hold nothing of the frame that made them", {
  data <- simulated_cohort(60)
  formula <- Surv(time, status) ~ x
  environment(formula) <- globalenv()
  size <- function(private) {
    force(private)
    fit <- survnet(formula, data, hidden = 0)
    score <- net_score(list(a = fit, b = fit), data, 0.5)
    rival <- list(cox = function(data) coxph(Surv(time, status) ~ z, data))
    results <- list(
      score, net_cv(fit, data, folds = 2, times = 0.5, metrics = "auc", compare = rival),
      net_tune(fit, data, list(penalty = 0:1), folds = 2), net_importance(fit, data),
      net_bootstrap(fit, data, data[1, ], resamples = 2)
    )
    plots <- list(plot(score, "calibration"), plot(score, "decision"))
    for (result in results) plots <- c(plots, list(plot(result)))
    length(grepRaw(private, serialize(list(results, plots), NULL)))
  }
  expect_identical(size(paste(rev(letters), collapse = "-")), 0L)
})

test_that("bad input is refused by name", {
  data <- simulated_cohort(60)
  fit <- coxph(cox_formula, data)
  refused <- function(code, name) expect_error(code, name, class = "survnet_error")
  refused(net_score("fit", data), "fit")
  refused(net_score(fit), "newdata")
  refused(net_score(fit, data[0, ]), "newdata")
  refused(net_score(fit, data[-1]), "`x`")
  refused(net_score(fit, data, c(1, NA)), "times")
  refused(net_score(fit, data, weights = x), "weights")
  refused(net_score(fit, data, weights = 1:3), "weights")
  refused(net_score(fit, data, cause = 2), "cause")
  refused(net_score(fit, data, metrics = "rmse"), "rmse")
  refused(net_score(fit, data, level = 95), "level")
  refused(net_score(list(fit, fit), data), "name")
  refused(net_score(list(a = fit, b = lm(x ~ z, data)), data), "same outcome")
})

test_that("a status made a factor in the formula keeps its causes in rows that lack some", {
  data <- transform(pbc, code = ifelse(status == 2 & sex == "m", 3, status))
  data$event <- factor(data$code)
  brier <- function(formula, rows) {
    fit <- survnet(formula, data, hidden = 0)
    net_score(fit, data[rows, ], times = 2000, cause = "2", metrics = "brier")$estimate
  }
  for (rows in list(data$code != 0, data$code %in% c(0, 2))) {
    expect_equal(brier(Surv(time, factor(code)) ~ age, rows), brier(Surv(time, event) ~ age, rows))
  }
})

test_that("a status that a coxph fit could misread is refused", {
  fit <- coxph(Surv(time, status) ~ age, lung)
  expect_error(net_score(fit, lung[lung$status == 1, ], 100), "1/2 coding", class = "survnet_error")

  data <- transform(lung, id = seq_along(time), cause = (status - 1) * sex)
  fit <- coxph(Surv(time, factor(cause)) ~ age, data, id = id)
  expect_error(net_score(fit, data[data$cause > 0, ], 100), "as censored", class = "survnet_error")
})
