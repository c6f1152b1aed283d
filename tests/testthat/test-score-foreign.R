train <- simulated_cohort(200, digits = 2)
test <- simulated_cohort(150, 2, digits = 2)
times <- c(0.3, 0.8)

# `lp` and `risk` are the model's own predictions for `test`.
expect_scored_by <- function(fit, lp, risk) {
  model <- as_scorable(fit)
  expect_equal(model$risk(test, times, NULL), risk, ignore_attr = TRUE, tolerance = 1e-6)
  harrell <- concordance(Surv(time, status) ~ as.vector(lp), test, reverse = TRUE)$concordance
  expect_equal(metric_of(net_score(fit, test, times), "harrell"), harrell)
}

test_that("coxph fits of every form are scored on their own predictions", {
  formulas <- list(
    Surv(time, status) ~ pspline(x) + ridge(z, theta = 1), Surv(time, status) ~ poly(x, 2) + site,
    Surv(time, status) ~ x + offset(z) + cluster(site), Surv(time, status) ~ x + I(2 * x)
  )
  for (formula in formulas) {
    fit <- coxph(formula, train, model = TRUE)
    expect_scored_by(fit, predict(fit, test), 1 - t(summary(survfit(fit, test), times)$surv))
  }
  fit <- coxph(Surv(time, status) ~ z + x * strata(site), train, model = TRUE)
  curves <- matrix(summary(survfit(fit, test[1:6, ]), times)$surv, 6, byrow = TRUE)
  expect_equal(as_scorable(fit)$risk(test[1:6, ], times, NULL), 1 - curves, ignore_attr = TRUE,
               tolerance = 1e-6)
  null <- net_score(coxph(Surv(time, status) ~ 1, train), test, times)
  expect_equal(metric_of(null, "auc"), c(0.5, 0.5))
})

test_that("a survreg fit is scored by its distribution", {
  fit <- survreg(Surv(time, status) ~ x + site, train, dist = "lognormal")
  lp <- predict(fit, test, type = "lp")
  expect_scored_by(fit, -lp, sapply(times, plnorm, lp, fit$scale))
  shifted <- survreg(Surv(time, status) ~ x + offset(z), train)
  expect_error(net_score(shifted, test), "offset", class = "survnet_error")
})

test_that("rms's fits are scored on their own predictions", {
  skip_if_not_installed("rms")
  rcs <- rms::rcs
  strat <- rms::strat
  survest <- function(fit) rms::survest(fit, test, times = times)$surv
  fit <- rms::cph(Surv(time, status) ~ rcs(x, 4) + site, train, x = TRUE, y = TRUE)
  expect_scored_by(fit, predict(fit, test), 1 - survest(fit))
  same <- list(
    rms = rms::cph(Surv(time, status) ~ x + strat(site), train, y = TRUE, x = TRUE, eps = 1e-8),
    survival = coxph(Surv(time, status) ~ x + strata(site), train)
  )
  score <- net_score(same, test, times)
  expect_equal(score$estimate[score$model == "rms"], score$estimate[score$model == "survival"],
               tolerance = 1e-5)
  fit <- rms::lrm(status ~ rcs(x, 4), train)
  brier <- mean((test$status - predict(fit, test, type = "fitted"))^2)
  expect_equal(metric_of(net_score(fit, test), "brier"), brier)
  fit <- rms::ols(time ~ rcs(x, 4), train)
  expect_equal(net_score(fit, test)$estimate[1], sqrt(mean((test$time - predict(fit, test))^2)))
  expect_error(net_score(rms::lrm(site ~ x, train), test), "two classes", class = "survnet_error")
})

test_that("mgcv's fits are scored on their own predictions", {
  skip_if_not_installed("mgcv")
  fit <- mgcv::gam(time ~ s(x, k = 4) + z, mgcv::cox.ph(), train, weights = status)
  alive <- sapply(times, function(at) predict(fit, transform(test, time = at), type = "response"))
  expect_scored_by(fit, predict(fit, test), 1 - alive)
  fit <- mgcv::gam(status ~ s(x, k = 4), binomial, train)
  brier <- mean((test$status - predict(fit, test, type = "response"))^2)
  expect_equal(metric_of(net_score(fit, test), "brier"), brier)
})

test_that("riskRegression's competing-risks models score as in Score()", {
  skip_if_not_installed("riskRegression")
  skip_if_not_installed("cmprsk")
  withr::local_package("prodlim")
  train <- simulated_cohort(200, causes = 2)
  test <- simulated_cohort(150, 2, causes = 2)
  fits <- list(
    csc = riskRegression::CSC(Hist(time, status) ~ x + z, train),
    fgr = riskRegression::FGR(Hist(time, status) ~ x + z, train, cause = 2)
  )
  peer <- riskRegression::Score(fits, Hist(time, status) ~ 1, data.table::copy(test), times = times,
                                cause = 2, null.model = FALSE, se.fit = FALSE)
  score <- net_score(fits, test, times)
  expect_equal(metric_of(score, "auc"), peer$AUC$score$AUC)
  expect_equal(metric_of(score, "brier"), peer$Brier$score$Brier)
  expect_output(print(score), "cumulative\\s+incidence")
  expect_error(net_score(fits, test, cause = 1), "alone", class = "survnet_error")
  expect_error(net_score(fits$fgr, test, landmark = 0.1), "landmark", class = "survnet_error")

  both <- list(csc = fits$csc, net = survnet(Surv(time, factor(status)) ~ x + z, train, hidden = 0))
  estimates <- with(net_score(both, test, 0.8, landmark = 0.1), split(estimate, model))
  expect_equal(estimates$csc, estimates$net, tolerance = 0.02)
})

test_that("forests are scored on their own predictions, without the rows that they cannot take", {
  skip_if_not_installed("ranger")
  skip_if_not_installed("riskRegression")
  grow <- function(...) ranger::ranger(..., num.trees = 20, seed = 1, num.threads = 1)
  formula <- Surv(time, status) ~ .
  forest <- ranger::ranger(formula, train[c("time", "status", "x")], num.trees = 20, seed = 1)
  test$x[1] <- NA
  score <- net_score(forest, test, times)
  expect_identical(attr(score, "left_out"), 1L)
  peer <- riskRegression::Score(list(forest), Surv(time, status) ~ 1, test[-1, ], times = times,
                                null.model = FALSE, se.fit = FALSE)
  expect_equal(metric_of(score, "brier"), peer$Brier$score$Brier)
  expect_identical(metric_of(net_score(forest, test, 0.1), "harrell"), metric_of(score, "harrell"))
  expect_gt(metric_of(score, "harrell"), 0.6)

  for (first in 0:1) {
    rows <- train[order(train$status != first), ]
    for (y in list(rows$status, factor(rows$status))) {
      forest <- grow(x = rows["x"], y = y, probability = TRUE)
      expect_gt(metric_of(net_score(forest, rows, y = y), "auc"), 0.8)
    }
  }
  expect_error(net_score(grow(site ~ x, train), test), "probability", class = "survnet_error")
})

test_that("any class with a predictRisk method can be scored, and its faults are named", {
  skip_if_not_installed("riskRegression")
  method <- function(object, newdata, times, ...) object$risk(newdata, times)
  registerS3method("predictRisk", "own_model", method, asNamespace("riskRegression"))
  own <- function(risk) structure(list(risk = risk), class = "own_model")
  cox <- coxph(Surv(time, status) ~ x, train)
  twin <- own(function(data, times) as_scorable(cox)$risk(data, times, NULL))
  differences <- attr(net_score(list(twin = twin, cox = cox), test, times), "differences")
  expect_equal(differences$estimate, numeric(nrow(differences)))
  y <- Surv(test$time, test$status)
  refused <- function(name, ...) expect_error(net_score(...), name, class = "survnet_error")
  refused("`y`", twin, test)
  refused("from 0 to 1", own(function(data, times) outer(data$x, times)), test, y = y)
  refused("cannot predict", own(function(data, times) 0.5), test, y = y)
  refused("predictRisk", loess(time ~ x, train), test)
})

test_that("counts, shares and several classes are scored by their likelihoods", {
  fit <- glm(cbind(ncases, ncontrols) ~ as.integer(agegp) + alcgp, binomial, esoph)
  subjects <- esoph[rep(rep(1:88, 2), c(esoph$ncases, esoph$ncontrols)), ]
  subjects$y <- rep(1:0, c(sum(esoph$ncases), sum(esoph$ncontrols)))
  each <- net_score(glm(y ~ as.integer(agegp) + alcgp, binomial, subjects), subjects)
  expect_equal(net_score(fit, esoph)$estimate, each$estimate, tolerance = 1e-6)
  fit <- glm(breaks ~ wool + tension, poisson, warpbreaks)
  expect_equal(metric_of(net_score(fit, warpbreaks), "deviance"), deviance(fit) / 54)
  skip_if_not_installed("nnet")
  fit <- nnet::multinom(Species ~ Sepal.Length, iris, trace = FALSE)
  expect_equal(metric_of(net_score(fit, iris), "log_loss"), deviance(fit) / 300)
})

test_that("a Fine-Gray fit scores as riskRegression's own does, for its cause alone", {
  skip_if_not_installed("riskRegression")
  skip_if_not_installed("cmprsk")
  data <- simulated_cohort(200, causes = 2)
  new <- simulated_cohort(200, seed = 2, causes = 2)
  Hist <- prodlim::Hist # nolint: object_name_linter.
  peer <- riskRegression::FGR(Hist(time, status) ~ x + z, data, cause = 2)
  fit <- survnet(Surv(time, factor(status)) ~ x + z, data, head = "finegray", cause = "2",
                 hidden = 0)
  metrics <- c("harrell", "auc", "brier", "ici")
  expect_equal(net_score(fit, new, 0.5, metrics = metrics)$estimate,
               net_score(peer, new, 0.5, metrics = metrics)$estimate, tolerance = 1e-3)
  expect_error(net_score(fit, new, 0.5, cause = "1"), "alone", class = "survnet_error")
  expect_error(net_score(fit, new, 0.5, landmark = 0.1), "landmark", class = "survnet_error")
})
