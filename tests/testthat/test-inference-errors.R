exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13)
exact_glm <- glm.control(1e-14, 100)

# Each entry, in units of its two standard errors.
expect_vcov <- function(fit, expected, within = 1e-6) {
  size <- sqrt(outer(diag(expected), diag(expected)))
  size[size %in% 0] <- 1
  expect_close(vcov(fit) / size, expected / size, within)
}

test_that("Cox errors are coxph's, for every mix of ties, entry, strata, weights and clusters", {
  data <- transform(cohort(), count = ceiling(w), family = rep(1:50, 4), twice = 2 * x)
  cases <- expand.grid(
    outcome = c("Surv(time, status)", "Surv(start, time, status)"), ties = c("efron", "breslow"),
    extra = c("", "+ strata(site) + offset(shift)", "+ twice + cluster(family)"),
    weights = c("NULL", "count", "w"), stringsAsFactors = FALSE
  )
  for (case in split(cases, seq_len(nrow(cases)))) {
    arguments <- list(as.formula(paste(case$outcome, "~ x + group * z", case$extra)), quote(data),
                      ties = case$ties, weights = str2lang(case$weights))
    fit <- do.call(survnet, c(arguments, hidden = 0))
    if (case$weights == "w" && !grepl("cluster", case$extra)) arguments$id <- seq_len(200)
    reference <- do.call(coxph, c(arguments, list(control = exact)))
    expect_vcov(fit, vcov(reference))
    expect_close(summary(fit)$loglik, reference$loglik, 1e-9)
  }
})

test_that("a Cox summary, its intervals and its tidy table are coxph's", {
  formulas <- c(Surv(time, status) ~ age + factor(sex), Surv(time, status) ~ age + cluster(inst))
  for (formula in formulas) {
    fit <- classical(survnet, formula, lung)
    reference <- coxph(formula, lung, control = exact)
    ours <- summary(fit, conf.int = 0.9)
    theirs <- summary(reference, conf.int = 0.9)
    expect_equal(ours[c("coefficients", "conf.int")], theirs[c("coefficients", "conf.int")],
                 tolerance = 1e-6)
    expect_close(ours$waldtest[["test"]], reference$wald.test)
    expect_equal(confint(fit, level = 0.9), confint(reference, level = 0.9), tolerance = 1e-6)
  }
  expect_output(print(ours), "robust, from 18 clusters.*Hazard ratios.*Wald test")
  skip_if_not_installed("tibble")
  table <- tidy(fit, exponentiate = TRUE, conf.int = TRUE, conf.level = 0.9)
  expect_close(unlist(table[-1]), c(theirs$coefficients[, c(2, 4:6)], theirs$conf.int[, 3:4]))
})

test_that("an id makes the errors robust when coxph's would be", {
  formula <- Surv(tstart, tstop, status) ~ treat + age
  expect_vcov(classical(survnet, formula, cgd, id = id), vcov(coxph(formula, cgd, id = id)))
  formula <- Surv(start, stop, event) ~ age + transplant
  expect_vcov(classical(survnet, formula, heart, id = id), vcov(coxph(formula, heart, id = id)))
})

test_that("competing causes have the errors of their own models, or with an id those of coxph", {
  data <- transform(cohort(), id = 1:200)
  fit <- classical(survnet, Surv(time, cause) ~ x + z, data)
  expect_identical(rownames(vcov(fit)), c("relapse:x", "relapse:z", "death:x", "death:z"))
  expect_close(
    vcov(fit)[3:4, 3:4], vcov(coxph(Surv(time, cause == "death") ~ x + z, data)), floor = 1e-4
  )
  expect_vcov(classical(survnet, Surv(time, cause) ~ x + z, data, id = id, ties = "breslow"),
              vcov(coxph(Surv(time, cause) ~ x + z, data, id = id, ties = "breslow")))
})

test_that("errors keep their digits far from zero, and when early risks are tiny", {
  data <- cohort()
  expected <- vcov(coxph(Surv(start, time, status) ~ x + z, data, control = exact))
  expect_vcov(classical(survnet, Surv(start, time, status) ~ I(x + 1e7) + z, data), expected)
  # An offset that depends on time alone changes nothing.
  rows <- survSplit(Surv(start, time, status) ~ ., transform(data, id = 1:200), cut = c(5, 10),
                    episode = "period")
  fit <- classical(
    survnet, Surv(start, time, status) ~ x + z + offset(25 * period) + cluster(id), rows
  )
  expect_vcov(fit, vcov(coxph(Surv(start, time, status) ~ x + z + cluster(id), rows)))
})

test_that("a column that is constant within risk sets is aliased", {
  rows <- survSplit(Surv(time, status) ~ ., cohort()[1:5], cut = c(5, 10), episode = "period")
  formula <- Surv(tstart, time, status) ~ x + period + I(x + period) + z
  fit <- suppressWarnings(survnet(formula, rows, hidden = 0))
  reference <- coxph(formula, rows)
  expect_close(coef(fit), coef(reference))
  expect_vcov(fit, vcov(reference))
  expect_identical(rownames(vcov(fit, complete = FALSE)), c("x", "z"))
})

test_that("accelerated failure time errors are survreg's", {
  data <- transform(cohort(), family = rep(1:50, 4), upper = ifelse(status == 1, time + 2, NA))
  formulas <- c(Surv(time, status) ~ x + group + cluster(family),
                Surv(time, upper, type = "interval2") ~ x + z + offset(shift))
  for (head in c("weibull", "lognormal", "loglogistic")) {
    for (formula in formulas) {
      reference <- survreg(formula, data, w, dist = head, model = TRUE,
                           control = survreg.control(100, 1e-13))
      # Older versions of survreg leave the weights out of the sandwich.
      if (!is.null(reference$naive.var)) {
        dfbeta <- residuals(reference, "dfbeta", weighted = TRUE)
        reference$var[] <- crossprod(rowsum(dfbeta, data$family))
      }
      fit <- classical(survnet, formula, data, head, weights = w)
      expect_vcov(fit, vcov(reference))
      expect_equal(confint(fit), confint(reference), tolerance = 1e-6)
    }
  }
  expect_close(summary(fit)$coefficients, summary(reference)$table)
})

test_that("heads that cut time have the errors of glm on split rows", {
  data <- cohort()[c("time", "status", "x", "z")]
  for (head in c("piecewise", "logistic_hazard")) {
    fit <- classical(survnet, Surv(time, status) ~ x + z, data, head, cuts = 5)
    rows <- survSplit(Surv(time, status) ~ ., data, cut = fit$cuts, episode = "period")
    reference <- if (head == "piecewise") {
      glm(
        status ~ x + z + factor(period) + offset(log(time - tstart)), poisson, rows,
        control = exact_glm
      )
    } else {
      glm(status ~ x + z + factor(period), binomial, rows, control = exact_glm)
    }
    expect_vcov(fit, vcov(reference)[2:3, 2:3])
  }
})

test_that("means have the errors of lm", {
  data <- transform(cohort(), twice = 2 * x, far = 1e9 + 1e6 * time)
  for (formula in c(far ~ x + twice + group, time ~ 0 + group + z, time ~ 1)) {
    fit <- classical(mlp_fit, formula, data, weights = w, family = "gaussian")
    reference <- lm(formula, data, weights = w)
    expect_vcov(fit, vcov(reference))
    expect_equal(confint(fit), confint(reference), tolerance = 1e-6)
    parts <- c("sigma", "r.squared", "adj.r.squared", "fstatistic")
    expect_close(unlist(summary(fit)[parts]), unlist(summary(reference)[parts]))
    expect_equal(df.residual(fit), df.residual(reference))
  }
  expect_equal(coef(summary(fit)), coef(summary(reference)), tolerance = 1e-6)
  expect_equal(vcov(classical(mlp_fit, mpg + hp ~ wt, mtcars)),
               vcov(lm(cbind(mpg, hp) ~ wt, mtcars)), tolerance = 1e-6)
})

test_that("classes and counts have the errors of glm", {
  data <- transform(cohort(), count = ceiling(w), family = rep(1:50, 4))
  cases <- list(
    list(status ~ x + group, binomial), list(cbind(start, time - start) ~ x + z, binomial),
    list(time ~ x + group + offset(log(z)), poisson)
  )
  for (case in cases) {
    fit <- classical(mlp_fit, case[[1]], data, weights = count, family = case[[2]])
    reference <- glm(case[[1]], case[[2]], data, count, control = exact_glm)
    expect_vcov(fit, vcov(reference))
    expect_equal(coef(summary(fit)), coef(summary(reference)), tolerance = 1e-6)
    expect_close(c(deviance(fit), df.residual(fit)), c(deviance(reference), df.residual(reference)))
    scores <- rowsum(model.matrix(reference) * residuals(reference, "working") * reference$weights,
                     data$family)
    clustered <- update(case[[1]], ~ . + cluster(family))
    expect_vcov(classical(mlp_fit, clustered, data, weights = count, family = case[[2]]),
                crossprod(scores %*% vcov(reference)))
  }
})

test_that("several classes have the errors of multinom", {
  skip_if_not_installed("nnet")
  reference <- nnet::multinom(
    group ~ x + time, cohort(), trace = FALSE, reltol = 1e-15, Hess = TRUE
  )
  fit <- classical(mlp_fit, group ~ x + time, cohort())
  expect_identical(dimnames(vcov(fit)), dimnames(vcov(reference)))
  expect_vcov(fit, vcov(reference), 1e-5)
})

test_that("quantiles have the kernel errors of rq", {
  skip_if_not_installed("quantreg")
  data <- transform(cohort(201), y = x + z * shift, id = 1:201)
  fit <- classical(mlp_fit, y ~ x + z, data, weights = w, family = "quantile", tau = c(0.3, 0.8))
  reference <- quantreg::rq(y ~ x + z, 0.8, data, weights = w)
  expected <- summary(reference, se = "ker", covariance = TRUE)$cov
  expect_close(vcov(fit)[4:6, 4:6], expected, 1e-3, floor = 1e-3)
  clustered <- update(fit, . ~ . + cluster(id))
  expect_close(diag(vcov(clustered)) / diag(vcov(fit)), rep(1, 6), 0.5)
})

test_that("a coefficient that runs to infinity has no confident interval", {
  data <- transform(cohort(), rare = status == 0 & z > 7)
  fits <- suppressWarnings(list(
    survnet(
      Surv(time, status) ~ x + rare, data, hidden = 0
    ), mlp_fit(status ~ x + rare, data, hidden = 0)
  ))
  for (fit in fits) {
    errors <- sqrt(diag(vcov(fit)))
    expect_false(isTRUE(errors[["rareTRUE"]] < 100))
    expect_lt(errors[["x"]], 0.3)
  }
})

test_that("the container of the columns and the number of threads change nothing", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  x <- matrix(rbinom(9000 * 12, 1, 0.1) * rnorm(9000 * 12), 9000)
  y <- Surv(rexp(9000, exp(x[, 1])), rbinom(9000, 1, 0.7))
  dense <- vcov(survnet(x, y, hidden = 0, threads = 1))
  expect_identical(vcov(survnet(x, y, hidden = 0, threads = 2)), dense)
  expect_equal(vcov(survnet(Matrix::Matrix(x, sparse = TRUE), y, hidden = 0, threads = 1)), dense)
})

test_that("a fit without valid errors says why, and points to linear()", {
  formula <- Surv(time, status) ~ age + wt.loss
  network <- quick_survnet(formula, lung)
  for (method in list(vcov, confint, anova)) expect_abort(method(network), "linear\\(\\)")
  expect_abort(vcov(survnet(formula, lung, hidden = 0, penalty = 0.1)), "shrinks")
  expect_abort(vcov(survnet(formula, lung, hidden = 0, na.action = na.pass)), "missing predictors")
  expect_abort(confint(survnet(formula, lung, hidden = 0), "ages"), "Did you mean")
  wide <- withr::with_seed(1, matrix(rnorm(20 * 2001), 20))
  expect_abort(vcov(mlp_fit(wide, wide[, 1], hidden = 0)), "at most 2000")
})

test_that("only a fit whose weights were all free has an AIC", {
  formula <- Surv(time, status) ~ age + sex
  fits <- list(survnet(formula, lung, epochs = 2, ensemble = 1, threads = 1),
               survnet(formula, lung, hidden = 0, penalty = 0.1))
  for (fit in fits) {
    expect_true(is.finite(logLik(fit)))
    expect_identical(c(AIC(fit), BIC(fit)), c(NA_real_, NA_real_))
  }
})

test_that("mice pools fits as it pools those of coxph", {
  skip_if_not_installed("mice")
  imputed <- mice::mice(lung[c("time", "status", "age", "wt.loss", "ph.ecog")], 3, maxit = 1,
                        printFlag = FALSE, seed = 1)
  pooled <- function(fits) summary(mice::pool(fits))[c("estimate", "std.error", "df", "p.value")]
  expect_equal(pooled(with(imputed, survnet(Surv(time, status) ~ age + wt.loss, hidden = 0))),
               pooled(with(imputed, coxph(Surv(time, status) ~ age + wt.loss))), tolerance = 1e-6)
  expect_equal(
    nrow(pooled(with(imputed, mlp_fit(cut(age, c(0, 55, 65, 99)) ~ wt.loss, hidden = 0)))), 4
  )
})
