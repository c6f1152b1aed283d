expect_curves <- function(ours, theirs, parts = c("surv", "cumhaz", "std.err", "lower", "upper")) {
  for (part in c("n", "time", "n.risk", "n.event", "strata", parts)) {
    expect_close(as.double(ours[[part]]), as.double(theirs[[part]]), label = part)
  }
  expect_identical(names(ours$strata), names(theirs$strata))
  expect_equal(dim(ours), dim(theirs))
}

test_that("survfit gives coxph's curves and limits", {
  data <- transform(cohort(), family = rep(1:50, 4), twice = 2 * x)
  formulas <- c(
    Surv(time, status) ~ x + twice + group + offset(shift),
    Surv(start, time, status) ~ x + z + strata(site),
    Surv(time, status) ~ x + strata(site) + cluster(family)
  )
  for (formula in formulas) {
    for (ties in c("efron", "breslow")) {
      fit <- classical(survnet, formula, data, weights = ceiling(w), ties = ties)
      reference <- coxph(formula, data, ceiling(w), ties = ties, model = TRUE)
      for (new in list(data[3:5, ], data[4, ], data[3:5, names(data) != "site"])) {
        expect_curves(survfit(fit, new), survfit(reference, new))
      }
    }
  }
  expect_curves(survfit(fit), survfit(reference))
})

test_that("survfit's options and tools work as they do for coxph", {
  formula <- Surv(time, status) ~ age + sex
  fit <- classical(survnet, formula, lung)
  reference <- coxph(formula, lung)
  new <- data.frame(age = c(50, 70), sex = 1:2)
  for (type in c("log-log", "plain", "logit", "arcsin")) {
    expect_curves(survfit(fit, new, conf.type = type, conf.int = 0.8, censor = FALSE),
                  survfit(reference, new, conf.type = type, conf.int = 0.8, censor = FALSE))
  }
  ours <- survfit(fit, new)
  theirs <- survfit(reference, new)
  expect_equal(quantile(ours), quantile(theirs))
  expect_equal(summary(ours[2])$table, summary(theirs[2])$table, tolerance = 1e-6)
  expect_output(print(ours), "median")
  withr::local_pdf(NULL)
  expect_equal(plot(ours, conf.int = TRUE), plot(theirs, conf.int = TRUE), tolerance = 1e-6)
})

test_that("every head gives its predicted curves, with limits only if it is linear", {
  data <- cohort()
  for (head in survival_heads) {
    curves <- survfit(network <- quick_survnet(Surv(time, status) ~ x, data, head), data[1:2, ])
    expect_close(
      t(summary(curves, times = c(5, 9))$surv),
      predict(network, data[1:2, ], "survival", times = c(5, 9))
    )
    expect_null(curves$lower)
    expect_length(quantile(curves, 0.5), 2)
  }
  expect_abort(survfit(network), "newdata")
  expect_abort(survfit(network, data, se.fit = TRUE), "linear")
  fit <- classical(survnet, Surv(time, status) ~ x, data, "weibull")
  expect_close(summary(survfit(fit, data[1, ]), times = 9)$std.err,
               predict(fit, data[1, ], "survival", times = 9, se.fit = TRUE)$se.fit)
  expect_abort(survfit(fit, data.frame(x = c(1, NA))), "Row 2")
})

test_that("limits are refused once the data has changed", {
  data <- original <- cohort()
  fit <- survnet(Surv(time, status) ~ x, data, hidden = 0)
  expected <- survfit(fit, original[1, ])$upper
  data$x <- rev(data$x)
  expect_abort(survfit(fit, original[1, ]), "differs")
  expect_abort(model.frame(fit), "differs")
  expect_identical(survfit(fit, original[1, ], data = original)$upper, expected)
})

moving <- function() {
  one <- survival::mgus2[survival::mgus2$id <= 500, ]
  ill <- one$pstat == 1 & one$ptime < one$futime
  first <- data.frame(one[c("id", "age", "sex")], start = 0, stop = one$futime, to = 2 * one$death)
  second <- first[ill, ]
  first$stop[ill] <- second$start <- one$ptime[ill]
  first$to[ill] <- 1
  rows <- rbind(first, second)
  rows$to <- factor(rows$to, 0:2, c("none", "pcm", "death"))
  rows
}

test_that("several states give coxph's errors and curves", {
  data <- moving()
  new <- data.frame(age = c(60, 70))
  withr::local_pdf(NULL)
  cases <- list(list(Surv(stop, to) ~ age, data[data$start == 0, ]),
                list(Surv(start, stop, to) ~ age, data),
                list(Surv(start, stop, to) ~ age + strata(sex), data))
  for (case in cases) {
    rows <- case[[2]]
    fit <- classical(survnet, case[[1]], rows, id = id, ties = "breslow")
    reference <- coxph(case[[1]], rows, id = id, ties = "breslow", model = TRUE)
    expect_close(vcov(fit), vcov(reference), floor = 1e-6)
    ours <- survfit(fit, new)
    theirs <- survfit(reference, new, stype = 1)
    expect_s3_class(ours, "survfitms")
    expect_equal(dim(ours), dim(theirs))
    times <- c(24, 120)
    # Later a hazard's jump passes 1, and coxph gives a negative chance.
    expect_close(ours$pstate[ours$time <= 120, , ], theirs$pstate[theirs$time <= 120, , ])
    expect_gte(min(ours$pstate), 0)
    # Older versions of survival cannot summarise their own curves in strata at given times.
    expected <- tryCatch(summary(theirs, times), error = function(error) NULL)
    expect_true(!is.null(expected) || !is.null(theirs$strata))
    for (part in intersect(c("pstate", "n.risk"), names(expected))) {
      expect_close(summary(ours, times)[[part]], expected[[part]])
    }
    expect_output(print(ours), "death")
    expect_no_error(plot(ours))
  }
})

test_that("Fine-Gray has the errors of coxph on finegray's rows", {
  data <- transform(cohort(), id = 1:200)
  rows <- finegray(Surv(time, cause) ~ ., data, etype = "death")
  for (ties in c("efron", "breslow")) {
    fit <- classical(
      survnet, Surv(time, cause) ~ x + z, data, "finegray", cause = "death", ties = ties
    )
    reference <- coxph(
      Surv(fgstart, fgstop, fgstatus) ~ x + z + cluster(id), rows, fgwt, ties = ties
    )
    expect_close(vcov(fit), vcov(reference), floor = 1e-6)
    expect_close(summary(fit)$loglik, reference$loglik)
    expect_identical(names(coef(fit)), c("x", "z"))
    expect_close(
      summary(survfit(fit, data[1:2, ]), 9)$upper, summary(survfit(reference, data[1:2, ]), 9)$upper
    )
    expect_close(cox.zph(fit, "identity")$table, cox.zph(reference, "identity")$table)
    expect_close(residuals(fit), residuals(reference, collapse = rows$id, weighted = TRUE))
  }
})

test_that("residuals and the check of proportional hazards are those of coxph", {
  data <- transform(cohort(), twice = 2 * x, local = z * (site == "north"))
  formulas <- c(Surv(time, status) ~ x, Surv(time, status) ~ x + group + offset(shift),
                Surv(start, time, status) ~ x + group + local + strata(site))
  for (formula in formulas) {
    fit <- classical(survnet, formula, data, weights = ceiling(w))
    reference <- coxph(formula, data, ceiling(w), model = TRUE)
    expect_close(residuals(fit, "deviance"), residuals(reference, "deviance"))
    by_column <- function(x) apply(as.matrix(x), 2, sort)
    expect_close(
      by_column(residuals(fit, "schoenfeld")), by_column(residuals(reference, "schoenfeld"))
    )
    for (options in list(list(), list("rank", terms = FALSE), list(sqrt, global = FALSE))) {
      ours <- do.call(cox.zph, c(list(fit), options))
      theirs <- do.call(survival::cox.zph, c(list(reference), options))
      expect_equal(ours$table, theirs$table, tolerance = 1e-6)
      expect_close(c(sort(ours$x), ours$var), c(sort(theirs$x), theirs$var))
      expect_close(unlist(by_column(ours$y)), unlist(by_column(theirs$y)))
    }
  }
  expect_identical(cox.zph(reference)$table, survival::cox.zph(reference)$table)
  withr::local_pdf(NULL)
  expect_no_error(plot(ours))
  expect_s3_class(ggplot2::ggplot_build(plot(fit, "proportionality"))$plot, "ggplot")
})

test_that("a network's score is checked as the one predictor of a Cox model", {
  network <- quick_survnet(Surv(time, status) ~ karno + age, veteran)
  score <- predict(network)
  expect_equal(
    cox.zph(network)$table, cox.zph(coxph(Surv(time, status) ~ score, veteran))$table,
    tolerance = 1e-6
  )
  expect_abort(cox.zph(update(network, head = "weibull")), "risk sets")
})

test_that("concordance is that of the classical models", {
  data <- transform(cohort(), family = rep(1:50, 4))
  expect_same <- function(ours, theirs) {
    expect_close(c(coef(ours), vcov(ours)), c(coef(theirs), vcov(theirs)), floor = 1e-5)
  }
  formulas <- c(
    Surv(start, time, status) ~ x + strata(site), Surv(time, status) ~ x + z + cluster(family)
  )
  for (formula in formulas) {
    fit <- classical(survnet, formula, data)
    reference <- coxph(formula, data, model = TRUE)
    expect_same(concordance(fit), concordance(reference))
  }
  fit <- classical(survnet, Surv(time, status) ~ x + z, data)
  reference <- coxph(Surv(time, status) ~ x + z, data)
  new <- cohort(80, 2)
  expect_same(
    concordance(fit, newdata = new, timewt = "n/G2"),
    concordance(reference, newdata = new, timewt = "n/G2")
  )
  expect_same(concordance(fit, classical(survnet, Surv(time, status) ~ z, data)),
              concordance(reference, coxph(Surv(time, status) ~ z, data)))
  expect_same(
    concordance(classical(mlp_fit, mpg ~ wt + hp, mtcars)), concordance(lm(mpg ~ wt + hp, mtcars))
  )
  expect_output(print(concordance(fit)), "Concordance= 0")
  weighted <- classical(survnet, Surv(time, status) ~ x + strata(site), data, weights = w)
  twice <- concordance(weighted, weighted, cluster = data$family)
  expect_close(vcov(twice), rep(vcov(concordance(weighted, cluster = data$family)), 4))
  expect_output(print(twice), "fit2")
})

test_that("terms, model.frame and deviance residuals are those of glm", {
  data <- cohort()
  data$z[1:3] <- NA
  fit <- mlp_fit(time ~ x + log(z), data, ceiling(w), site == "north", family = poisson, hidden = 0)
  reference <- glm(time ~ x + log(z), poisson, data, ceiling(w), site == "north")
  expect_identical(labels(terms(fit)), labels(terms(reference)))
  expect_equal(as.matrix(model.frame(fit)), as.matrix(model.frame(reference)))
  expect_close(residuals(fit, "deviance"), residuals(reference))
})
