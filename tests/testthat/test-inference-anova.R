expect_table <- function(ours, theirs) {
  expect_identical(dim(ours), dim(theirs))
  expect_close(as.matrix(ours), as.matrix(theirs))
}

test_that("terms are added in order, as the classical models add them", {
  data <- transform(cohort(), count = ceiling(w), twice = 2 * x)
  data$z[1:5] <- NA
  data$count[6:7] <- 0
  kept <- subset(data, count > 0)
  formula <- Surv(start, time, status) ~ x + group * z + strata(site) + offset(shift)
  fit <- survnet(formula, data, weights = count, subset = x < 2, hidden = 0)
  rows <- subset(kept, x < 2 & !is.na(z))
  loglik <- function(terms) {
    smaller <- paste("Surv(start, time, status) ~ strata(site) + offset(shift) +", terms)
    utils::tail(coxph(as.formula(smaller), rows, count)$loglik, 1)
  }
  expect_close(
    anova(fit)$loglik, sapply(c("1", "x", "x + group", "x + group + z", "x + group * z"), loglik)
  )
  formula <- Surv(time, status) ~ karno + celltype + trt
  expect_table(anova(survnet(formula, veteran, hidden = 0)), anova(coxph(formula, veteran)))
  expect_table(
    anova(survnet(formula, veteran, "weibull", hidden = 0)), anova(survreg(formula, veteran))
  )
  formula <- time ~ x + twice + group * z
  expect_table(
    anova(mlp_fit(formula, data, count, hidden = 0)), anova(lm(formula, data, weights = count))
  )
  cases <- list(list(formula, poisson), list(cbind(start, time - start) ~ x + group, binomial))
  for (case in cases) {
    expect_table(anova(mlp_fit(case[[1]], data, family = case[[2]], hidden = 0)),
                 anova(glm(case[[1]], case[[2]], data), test = "Chisq"))
  }
  expect_table(
    anova(mlp_fit(mpg ~ 0 + wt + hp, mtcars, hidden = 0)), anova(lm(mpg ~ 0 + wt + hp, mtcars))
  )
})

test_that("nested fits are compared as the classical models compare them", {
  formulas <- c(Surv(time, status) ~ karno, Surv(time, status) ~ karno + celltype)
  both <- function(fitter, ..., test = "Chisq") {
    anova(fitter(formulas[[1]], ...), fitter(formulas[[2]], ...), test = test)
  }
  expect_table(both(survnet, veteran, hidden = 0), both(coxph, veteran))
  formulas <- c(am ~ wt, am ~ wt + hp)
  expect_table(both(mlp_fit, mtcars, hidden = 0), both(glm, binomial, mtcars))
  formulas <- c(mpg ~ wt + factor(cyl), mpg ~ wt)
  expect_table(both(mlp_fit, mtcars, hidden = 0), both(lm, mtcars, test = "F"))
})

test_that("fits whose likelihoods do not compare are refused", {
  fit <- survnet(Surv(time, status) ~ age, lung, hidden = 0)
  expect_abort(anova(fit, update(fit, . ~ . + wt.loss)), "number of rows")
  expect_abort(anova(fit, update(fit, . ~ . + strata(sex))), "strata")
  expect_abort(anova(fit, update(fit, head = "weibull")), "head")
  expect_abort(anova(fit, update(fit, . ~ . + cluster(sex))), "robust")
  expect_abort(anova(fit, coxph(Surv(time, status) ~ age, lung)), "only fits")
  expect_warning(anova(fit, update(fit, . ~ sex)), "not nested")
})

test_that("Wald's tests stand in for the likelihood ratio, and say so", {
  formula <- Surv(time, status) ~ karno + celltype + cluster(age)
  reference <- coxph(formula, veteran)
  table <- anova(survnet(formula, veteran, hidden = 0))
  beta <- coef(reference)[-1]
  expect_close(table["celltype", "Chisq"], beta %*% solve(vcov(reference)[-1, -1], beta))
  expect_output(print(table), "Wald.*robust errors")
})

test_that("data that has changed since the fit is noticed", {
  data <- original <- veteran
  fit <- survnet(Surv(time, status) ~ ., data, hidden = 0)
  expected <- anova(fit)
  data$added <- 1
  expect_identical(anova(fit), expected)
  changes <- list(
    predictors = transform(data, karno = replace(karno, 3, 61)), predictors = data[137:1, ],
    outcome = transform(data, time = replace(time, 3, 1)), "number of rows" = data[-1, ]
  )
  for (at in seq_along(changes)) {
    data <- changes[[at]]
    expect_output(print(anova(fit)), "Wald.*changed")
    expect_abort(anova(fit, data = data), names(changes)[at])
  }
  expect_identical(anova(fit, data = original), expected)
  x <- as.matrix(veteran[c("karno", "age")])
  y <- Surv(veteran$time, veteran$status)
  expect_table(anova(survnet(x, y, hidden = 0)), anova(coxph(y ~ karno + age, veteran)))
})
