formula <- Surv(time, status) ~ x + z

test_that("each fold scores what a fit on the other rows predicts, beside coxph", {
  data <- simulated_cohort(150)
  data$w <- rep(1:3, 50)
  folds <- rep(c("a", "b", "c"), each = 50)
  cv <- net_cv(formula, data, head = "weibull", hidden = 0, weights = w, folds = folds, times = 0.5)
  train <- data[folds != "b", ]
  fits <- list(
    network = survnet(formula, train, head = "weibull", hidden = 0, weights = w),
    linear = coxph(formula, train, weights = w)
  )
  scores <- attr(cv, "scores")
  by_hand <- net_score(fits, data[folds == "b", ], 0.5, weights = w, metrics = scores$metric)
  expect_equal(scores$estimate[scores$fold == "fold 2"], by_hand$estimate, tolerance = 1e-5)

  brier <- scores[scores$metric == "brier", ]
  paired <- brier$estimate[brier$model == "network"] - brier$estimate[brier$model == "linear"]
  margin <- qt(0.975, 2) * sd(paired) * sqrt(1 / 3 + 1 / 2)
  difference <- cv[cv$model == "difference" & cv$metric == "brier", ]
  expect_equal(c(difference$lower, difference$upper), mean(paired) + c(-1, 1) * margin)
})

test_that("a fit, its formula, and its x and y give the same cross-validation", {
  data <- simulated_cohort(120)
  data$w <- rep(1:2, 60)
  y <- Surv(data$time, data$status)
  run <- function(...) withr::with_seed(1, net_cv(..., folds = 3, metrics = "harrell"))$estimate
  by_formula <- run(formula, data, weights = w, subset = x > -1, control = quick)
  fit <- survnet(formula, data, weights = w, subset = x > -1, control = quick)
  expect_equal(run(fit, data), by_formula)
  kept <- data$x > -1
  x <- as.matrix(data[kept, c("x", "z")])
  w <- data$w[kept]
  expect_equal(run(x, y[kept], weights = w, control = quick), by_formula)
  fit <- survnet(x, y[kept], weights = w, control = quick)
  expect_equal(run(fit, x, y = y[kept]), by_formula)
})

test_that("a network beats the linear model where the hazard is curved", {
  data <- simulated_cohort(600)
  data$x <- sqrt(data$x - min(data$x)) * sign(data$noise)
  cv <- withr::with_seed(1, net_cv(formula, data, metrics = "harrell", threads = 1))
  expect_gt(cv$lower[cv$model == "difference"], 0)
})

test_that("folds keep subjects and centres whole and spread the events", {
  withr::local_seed(1)
  fit <- survnet(Surv(start, stop, event) ~ age + transplant, heart, id = id, hidden = 0)
  folds <- attr(net_cv(fit, heart, repeats = 2), "assignment")
  expect_equal(folds, folds[match(heart$id, heart$id), ])
  expect_lte(max(abs(tapply(heart$event, folds[, 1], sum) - 15)), 1)
  expect_false(identical(folds[, 1], folds[, 2]))
  expect_error(net_cv(fit, heart, folds = rep(1:2, 86)), "id", class = "survnet_error")

  data <- simulated_cohort(120)[c("time", "status", "x", "site")]
  expect_no_warning(cv <- net_cv(Surv(time, status) ~ ., data, group = site, hidden = 0))
  expect_equal(sum(table(data$site, attr(cv, "assignment")) > 0), 3)
})

test_that("rows with missing predictors are scored by both models or by neither", {
  withr::local_seed(1)
  data <- simulated_cohort(120)
  data$x[1:30] <- NA
  plain <- net_cv(formula, data, hidden = 0, folds = 3)
  expect_equal(plain$estimate[plain$model == "difference"], rep(0, nrow(plain) / 3))
  folds <- rep(1:2, 60)
  cv <- net_cv(formula, data, folds = folds, metrics = "harrell", control = quick)
  data$x[1:30] <- quantile(data$x[folds == 2], 0.5, na.rm = TRUE, type = 1)
  filled <- concordance(coxph(formula, data[folds == 2, ]), newdata = data[folds == 1, ])
  expect_equal(attr(cv, "scores")$estimate[2], filled$concordance)
})

test_that("a fold with short follow-up adds nothing at later times", {
  data <- simulated_cohort(150)
  early <- data$site == "a"
  data$status[early & data$time > 0.5] <- 0
  data$time[early] <- pmin(data$time[early], 0.5)
  expect_no_warning(cv <- net_cv(formula, data, group = site, hidden = 0, times = c(0.2, 0.4, 1)))
  network <- cv[cv$model == "network", ]
  expect_equal(metric_of(network, "brier", "folds"), c(3, 3, 2))
  expect_false(anyNA(cv$estimate))
})

test_that("classes and means cross-validate, also when a fold lacks a class", {
  withr::local_seed(1)
  rare <- iris[1:101, ]
  cv <- suppressWarnings(net_cv(Species ~ Sepal.Length, rare, id = 1:101, hidden = 0, folds = 3))
  expect_equal(cv$folds, rep(3, 18))
  expect_gt(metric_of(cv, "accuracy")[1], 0.8)
  expect_lt(metric_of(net_cv(mpg ~ wt, mtcars, hidden = 0), "rmse")[1], sd(mtcars$mpg) / 1.5)
})

test_that("a failed fold is reported and loses none of the others", {
  data <- simulated_cohort(90)
  data$status[data$site != "a"] <- 0
  warnings <- capture_warnings(cv <- net_cv(formula, data, group = site, hidden = 0, times = 0.5))
  expect_match(warnings, "1 of 3 fits failed", all = FALSE)
  expect_match(attr(cv, "failures")$message, "event")
  expect_equal(metric_of(cv, "brier", "folds"), c(2, 2, 2))
})

test_that("calibration is judged on all held-out predictions together", {
  data <- simulated_cohort(150)
  folds <- rep(1:25, 6)
  cv <- net_cv(formula, data, folds = folds, hidden = 0, times = 0.5,
               metrics = c("slope", "oe_ratio", "calibration"))
  risk <- lp <- numeric(150)
  for (fold in 1:25) {
    fit <- coxph(Surv(time, status) ~ x + z, data[folds != fold, ], model = TRUE)
    lp[folds == fold] <- predict(fit, data[folds == fold, ]) - mean(predict(fit, data))
    risk[folds == fold] <- 1 - summary(survfit(fit, data[folds == fold, ]), times = 0.5)$surv
  }
  seen <- 1 - summary(survfit(Surv(time, status) ~ 1, data), times = 0.5)$surv
  expected <- c(coef(coxph(Surv(time, status) ~ lp, data))[[1]], seen / mean(risk))
  expect_equal(cv$estimate[cv$model == "network"], expected, tolerance = 1e-5)
  kept <- attr(cv, "predictions")
  expect_equal(kept[kept$model == "linear", c("fold", "row", "lp", "risk")],
               data.frame(folds, 1:150, lp, risk), ignore_attr = TRUE, tolerance = 1e-5)
  expect_draws(plot(cv, "calibration"))
})

test_that("the user's own models run on the same folds and change nothing else", {
  data <- simulated_cohort(150)
  compare <- list(
    same = function(data) coxph(Surv(time, status) ~ x + z, data),
    other = function(data) survreg(Surv(time, status) ~ noise, data)
  )
  run <- function(...) {
    withr::with_seed(1, net_cv(formula, data, folds = 3, repeats = 2, times = 0.5, subset = x > -2,
                               metrics = c("harrell", "brier", "ici"), control = quick, ...))
  }
  cv <- run(compare = compare)
  lines <- function(cv, model) as.data.frame(cv)[cv$model == model, 2:7]
  expect_equal(lines(cv, "network"), lines(run(), "network"), ignore_attr = TRUE)
  expect_equal(lines(cv, "network - same"), lines(cv, "difference"), ignore_attr = TRUE,
               tolerance = 1e-4)
  expect_gt(lines(cv, "network - other")$lower[1], 0)
  expect_setequal(attr(cv, "predictions")$row, which(data$x > -2))
  expect_output(print(cv), "network +other +difference")
  for (type in c("differences", "metrics")) expect_draws(plot(cv, type))

  refused <- function(compare, name) {
    expect_error(run(compare = compare), name, class = "survnet_error")
  }
  refused(list(coxph(formula, data)), "functions")
  refused(list(linear = compare$same), "linear")
  refused(list(broken = function(data) stop("no luck")), "no luck")
  refused(list(mean = function(data) lm(x ~ z, data)), "outcome")
  refused(list(flipped = function(data) coxph(Surv(time, 1 - status) ~ z, data)), "outcome")
})

test_that("a user's model of classes may order them otherwise, and may ask for y and weights", {
  data <- transform(simulated_cohort(120), y = factor(status), w = 1 + z / 3)
  own <- function(data, y, weights) {
    glm(flipped ~ x, quasibinomial, transform(data, flipped = factor(y, 1:0)), weights)
  }
  cv <- net_cv(y ~ x, data, weights = w, hidden = 0, folds = 3, compare = list(own = own))
  expect_equal(cv$estimate[cv$model == "own"], cv$estimate[cv$model == "linear"], tolerance = 1e-5)
})

test_that("a variable in weights or group stays a predictor, unless it is that very column", {
  data <- transform(simulated_cohort(60)[c("time", "status", "x", "z")], w = 1 + z / 3)
  used <- function(...) {
    learner <- as_learner(Surv(time, status) ~ ., data, NULL, rlang::quos(...), list(), globalenv())
    setdiff(names(learner$data), c("time", "status"))
  }
  expect_identical(used(weights = 1 / w, group = x > 0), c("x", "z", "w"))
  expect_identical(used(weights = data$w, group = "z"), "x")
})

test_that("bad input is refused before any fit", {
  data <- simulated_cohort(60)
  outside <- data$x
  refused <- function(code, name) expect_error(code, name, class = "survnet_error")
  refused(net_cv(formula), "data")
  refused(net_cv(formula, data, hiden = 3), "hidden")
  refused(net_cv(formula, data, folds = 1), "folds")
  refused(net_cv(formula, data, folds = 1:3), "folds")
  refused(net_cv(formula, data, folds = rep(1:2, 30), group = site), "group")
  refused(net_cv(formula, data, group = rep(1, 60)), "groups")
  refused(net_cv(Surv(time, status) ~ outside, data), "outside")
  weighted <- (function(gone) survnet(formula, data, weights = gone, hidden = 0))(rep(1:2, 30))
  refused(net_cv(weighted, data), "gone")
  refused(net_cv(coxph(formula, data), data), "coxph")
  refused(net_cv(formula, data, head = "none"), "none")
})

test_that("with more columns than events the linear model is a ridge regression", {
  data <- simulated_cohort(80)
  x <- withr::with_seed(2, data$x + matrix(rnorm(80 * 100, sd = 2), 80))
  y <- Surv(data$time, data$status)
  expect_no_warning(cv <- net_cv(x, y, folds = rep(1:2, 40), metrics = "harrell", control = quick))
  expect_gt(cv$estimate[cv$model == "linear"], 0.65)
  expect_output(print(cv), "ridge")
})

test_that("a Fine-Gray network is cross-validated for its cause, beside the linear one", {
  data <- simulated_cohort(200, causes = 2)
  formula <- Surv(time, event) ~ x + z
  fit <- survnet(formula, data, head = "finegray", cause = "death", control = quick)
  run <- function(...) withr::with_seed(1, net_cv(..., folds = rep(1:2, 100), times = 0.5))
  cv <- run(fit, data)
  expect_equal(cv, run(formula, data, head = "finegray", cause = "death", control = quick))
  peer <- coxph(Surv(fgstart, fgstop, fgstatus) ~ x + z, weights = fgwt, model = TRUE,
                finegray(formula, data[c(FALSE, TRUE), ], etype = "death"))
  expect_equal(subset(attr(cv, "predictions"), model == "linear" & fold == 1)$risk,
               1 - c(summary(survfit(peer, data[c(TRUE, FALSE), ]), times = 0.5)$surv),
               tolerance = 1e-5)
  tuned <- net_tune(formula, data, list(head = c("cox", "finegray")), cause = "death", hidden = 0,
                    folds = 2)
  expect_equal(tuned$estimate[1], tuned$estimate[2], tolerance = 0.1)
})

test_that("a user's model that ignores its training rows is refused", {
  all <- simulated_cohort(60)
  leaky <- list(cox = function(data) coxph(Surv(time, status) ~ x, all))
  expect_abort(net_cv(Surv(time, status) ~ x, all, hidden = 0, compare = leaky), "does not use")
})

test_that("the ridge model of quantiles stops early, without a warning", {
  x <- withr::with_seed(1, matrix(rnorm(40 * 60), 40))
  cv <- expect_silent(withr::with_seed(1, net_cv(
    x, x[, 1], family = "quantile", tau = 0.8, folds = 2, control = c(quick, verbose = FALSE)
  )))
  expect_true(all(is.finite(cv$estimate)))
})
