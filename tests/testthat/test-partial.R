partial_fit <- function(fitter, ...) withr::with_seed(1, fitter(..., threads = 1))

test_that("linear() removes confounding through a curve, which coxph() does not", {
  data <- confounded_cohort(1200)
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(treated) + u + v + noise, data)
  expect_like_classical(fit, coxph(Surv(time, status) ~ treated + I(u^2) + v, data))
  expect_gt(confint(coxph(Surv(time, status) ~ treated + u + v, data))[1, 1], -0.5)
  expect_draws(plot_forest(fit))
})

test_that("with nothing else to adjust for, the terms are those of the classical model", {
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(karno + celltype) + strata(trt), veteran)
  reference <- coxph(Surv(time, status) ~ karno + celltype + strata(trt), veteran)
  expect_equal(coef(fit), coef(reference), tolerance = 1e-6)
  expect_equal(vcov(fit), vcov(reference), tolerance = 1e-6)
})

test_that("predictions show exactly the coefficients, far outside the data too", {
  data <- simulated_cohort(150)
  formula <- Surv(time, status) ~ linear(x) + linear(site) + z + noise
  new <- data.frame(x = c(0, 6, 0, 0), site = c("a", "a", "b", "c"), z = 1, noise = 0.3)
  for (options in list(list(), c(quick, recipe = "plain"))) {
    options$threads <- NULL
    fit <- do.call(partial_fit, c(list(survnet, formula, data), options))
    score <- predict(fit, new)
    expect_equal((score[-1] - score[1]) / c(6, 1, 1), unname(coef(fit)), tolerance = 1e-6)
    expect_named(coef(fit), c("x", "siteb", "sitec"))
    expect_equal(predict(fit), predict(fit, data), tolerance = 1e-5)
  }
})

test_that("other survival heads agree with their classical models", {
  data <- simulated_cohort(300)
  for (head in c("weibull", "piecewise", "logistic_hazard")) {
    fit <- partial_fit(survnet, Surv(time, status) ~ linear(z) + x, data, head = head)
    expect_like_classical(fit, survnet(Surv(time, status) ~ z + x, data, head = head, hidden = 0))
  }
  expect_abort(survnet(Surv(time, status) ~ linear(z) + x, data, head = "deephit"), "piecewise")
})

test_that("each cause gets its own coefficient", {
  data <- simulated_cohort(400, causes = 2)
  fit <- partial_fit(survnet, Surv(time, event) ~ linear(x) + z, data)
  expect_like_classical(fit, survnet(Surv(time, event) ~ x + z, data, hidden = 0))
  slope <- function(cause) diff(predict(fit, data.frame(x = 0:1, z = 1), cause = cause))
  expect_equal(c(slope(1), slope(2)), unname(coef(fit)), tolerance = 1e-6)
})

test_that("means, odds and rates agree with glm()", {
  data <- confounded_cohort(400)
  score <- data$v / 2 - data$treated / 2
  withr::local_seed(2)
  data$exposure <- runif(400, 1, 3)
  outcomes <- list(
    gaussian = rnorm(400, score), binomial = rbinom(400, 1, plogis(score)),
    poisson = rpois(400, data$exposure * exp(score))
  )
  for (family in names(outcomes)) {
    data$y <- outcomes[[family]]
    data$shift <- log(data$exposure) * (family == "poisson")
    fit <- partial_fit(mlp_fit, y ~ linear(treated) + v + offset(shift), data, family = family)
    expect_like_classical(fit, glm(y ~ treated + v + offset(shift), family, data))
  }
  expect_abort(mlp_fit(Species ~ linear(Sepal.Width) + ., iris), "hidden = 0")
})

test_that("split follow-up, clusters and tables of counts keep the subjects' information", {
  data <- confounded_cohort(300)
  data$id <- 1:300
  reference <- coxph(Surv(time, status) ~ treated + I(u^2) + v, data)
  split <- survSplit(Surv(time, status) ~ ., data, cut = c(0.2, 0.6))
  expect_like_classical(
    partial_fit(survnet, Surv(tstart, time, status) ~ linear(treated) + u + v, split, id = id),
    reference, errors = 1.5
  )
  thrice <- data[rep(1:300, 3), ]
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(treated) + u + v + cluster(id), thrice)
  expect_like_classical(fit, reference, errors = 1.5)

  table <- as.data.frame(Titanic)
  table <- table[table$Freq > 0, ]
  fit <- partial_fit(mlp_fit, Survived ~ linear(Sex) + Class + Age, table, weights = Freq)
  expect_like_classical(fit, glm(Survived ~ Sex + Class * Age, binomial, table, Freq))
})

test_that("what cannot be told from the other columns is NA, or draws a warning", {
  data <- simulated_cohort(200)
  data$twin <- 2 * data$z
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(z + twin) + x, data)
  expect_identical(is.na(coef(fit)), c(z = FALSE, twin = TRUE))
  expect_warning(
    partial_fit(survnet, Surv(time, status) ~ linear(z) + twin + x, data), "almost determine"
  )
})

test_that("a row without a linear term's value has no prediction or curve", {
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(karno + celltype) + age, veteran)
  new <- veteran[1:4, ]
  new$karno[1] <- new$celltype[2] <- new$age[3] <- NA
  expect_identical(is.na(predict(fit, new)), c(TRUE, TRUE, FALSE, FALSE))
  expect_abort(survfit(fit, new[2:4, ]), "Row 1")
  expect_s3_class(survfit(fit, new[3:4, ]), "survfit")
})

test_that("proportional hazards are checked for each linear term", {
  data <- veteran
  fit <- partial_fit(survnet, Surv(time, status) ~ linear(celltype + trt) + karno + age, data)
  data$score <- predict(fit, transform(data, celltype = celltype[1], trt = 1))
  reference <- coxph(Surv(time, status) ~ celltype + trt + score, data)
  expect_equal(cox.zph(fit)$table, cox.zph(reference)$table, tolerance = 1e-4)
  alone <- partial_fit(survnet, Surv(time, status) ~ linear(karno), data)
  expect_equal(cox.zph(alone)$table, cox.zph(coxph(Surv(time, status) ~ karno, data))$table,
               tolerance = 1e-4)
})
