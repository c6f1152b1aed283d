person_periods <- function(fit, formula, data) {
  periods <- survSplit(formula, data, cut = fit$cuts, episode = "interval", start = "start")
  periods$interval <- factor(periods$interval)
  periods
}

exact_glm <- glm.control(1e-13, 100)

test_that("piecewise is the Poisson glm on split rows", {
  data <- cohort()
  for (outcome in c(Surv(time, status) ~ ., Surv(start, time, status) ~ .)) {
    if (length(outcome[[2]]) == 3) data$start <- NULL else data <- cohort()
    fit <- classical(survnet, update(outcome, ~ x + group + offset(shift)), data, "piecewise",
                     weights = w)
    periods <- person_periods(fit, outcome, data)
    reference <- glm(status ~ 0 + interval + x + group + offset(shift + log(time - start)),
                     poisson, periods, w, control = exact_glm)
    expect_close(coef(fit), tail(coef(reference), 3))
    exposure <- with(periods, sum(w * status * log(time - start)))
    expect_close(logLik(fit), logLik(reference) - exposure)
    expect_equal(attr(logLik(fit), "df"), reference$rank)

    grid <- data.frame(data[1, c("x", "group", "shift")], interval = levels(periods$interval),
                       start = c(0, head(fit$cuts, -1)), time = fit$cuts, row.names = NULL)
    expected <- cumsum(predict(reference, grid, type = "response"))
    expect_close(predict(fit, data[1, ], "cumhaz", fit$cuts), expected)
    expect_close(predict(fit, data[1, ], "cumhaz", (grid$start + grid$time) / 2),
                 (c(0, head(expected, -1)) + expected) / 2)
    by_row <- rowsum(residuals(reference, "response"), match(periods$x, data$x))
    expect_close(residuals(fit), by_row)
  }
})

test_that("logistic_hazard is the binomial glm on person-periods", {
  data <- transform(cohort(), w = ceiling(w), start = NULL)
  fit <- classical(survnet, Surv(time, status) ~ x + group + offset(shift), data,
                   "logistic_hazard", weights = w)
  periods <- person_periods(fit, Surv(time, status) ~ ., data)
  reference <- glm(status ~ 0 + interval + x + group + offset(shift), binomial, periods, w,
                   control = exact_glm)
  expect_close(coef(fit), tail(coef(reference), 3))
  expect_close(logLik(fit), logLik(reference))
  grid <- data.frame(data[1, ], interval = levels(periods$interval), row.names = NULL)
  expect_close(predict(fit, data[1, ], "survival", fit$cuts),
               cumprod(1 - predict(reference, grid, type = "response")))
})

test_that("with competing risks, logistic_hazard is a multinomial model of person-periods", {
  skip_if_not_installed("nnet")
  data <- transform(cohort(), start = NULL)
  fit <- classical(survnet, Surv(time, cause) ~ x, data, "logistic_hazard", cuts = 4)
  periods <- person_periods(fit, Surv(time, status) ~ ., data)
  periods$cause[periods$status == 0] <- "none"
  reference <- nnet::multinom(cause ~ x + interval, periods, reltol = 1e-16, trace = FALSE)
  expect_close(coef(fit), coef(reference)[, "x"])
  chances <- predict(reference, data.frame(x = 1, interval = factor(1:4)), "probs")
  expect_close(predict(fit, data.frame(x = 1), "cif", fit$cuts, "death"),
               cumsum(chances[, "death"] * cumprod(c(1, chances[-4, "none"]))))
})

test_that("an interval with no event of a cause, or with no survivor, is no cause for a warning", {
  data <- transform(mgus2[1:300, ], time = ifelse(pstat == 1, ptime, futime),
                    cause = factor(ifelse(pstat == 1, 1, 2 * death)))
  fit <- classical(survnet, Surv(time, cause) ~ age + sex, data, "piecewise")
  periods <- person_periods(fit, Surv(time, pstat) ~ age + sex, data)
  expect_true(any(rowsum(periods$pstat, periods$interval) == 0))
  reference <- glm(pstat ~ age + sex + interval + offset(log(time - start)), poisson, periods)
  expect_close(coef(fit)[, 1], coef(reference)[2:3])

  fit <- classical(survnet, Surv(time, status) ~ karno, veteran, "logistic_hazard")
  periods <- person_periods(fit, Surv(time, status) ~ karno, veteran)
  expect_close(coef(fit), coef(glm(status ~ karno + interval, binomial, periods))[2])
})

test_that("cuts are event quantiles or those given, and end at the last follow-up", {
  data <- data.frame(time = 1:101, status = rep(1:0, c(100, 1)), x = cos(1:101))
  cuts <- function(...) classical(survnet, Surv(time, status) ~ x, data, "piecewise", ...)$cuts
  expect_identical(cuts(cuts = 4), c(25, 50, 75, 101))
  expect_identical(cuts(), c(1:9 * 10, 101))
  expect_identical(cuts(cuts = c(60, 0, 7, 500)), c(7, 60, 101))
})

# From the predicted incidences alone, one pair of rows at a time.
slow_deephit <- function(fit, data, cause) {
  ends <- c(0, fit$cuts)
  incidence <- lapply(seq_len(max(cause)), function(k) predict(fit, data, "cif", ends, k))
  alive <- 1 - Reduce(`+`, incidence)
  interval <- findInterval(data$time, ends, left.open = TRUE)
  total <- 0
  for (i in seq_len(nrow(data))) {
    around <- interval[i] + 0:1
    if (cause[i] == 0) {
      chance <- stats::approx(ends[around], alive[i, around], data$time[i])$y
    } else {
      own <- incidence[[cause[i]]]
      chance <- diff(own[i, around])
      end <- ends[around[2]]
      outlive <- data$time > end | (data$time == end & cause == 0)
      pairs <- data$w[outlive] * exp(2 * (own[outlive, around[2]] - own[i, around[2]]))
      total <- total + 0.2 * data$w[i] * sum(pairs) / sum(data$w)
    }
    total <- total - data$w[i] * log(chance)
  }
  total
}

test_that("the deephit loss is its slow definition", {
  withr::local_seed(1)
  data <- cohort(300)
  deephit <- function(formula) {
    survnet(formula, data, "deephit", weights = w, recipe = "plain", hidden = 5, epochs = 40)
  }
  fit <- deephit(Surv(time, status) ~ x + group)
  expect_close(fit$loss, slow_deephit(fit, data, data$status), 1e-9)
  fit <- deephit(Surv(time, cause) ~ x + group)
  expect_close(fit$loss, slow_deephit(fit, data, as.integer(data$cause) - 1), 1e-9)
  # Nobody outlives the last interval, so this fit's logits run into the hundreds.
  formula <- Surv(time, status) ~ x + group
  expect_warn(fit <- survnet(formula, data, "deephit", weights = w, hidden = 0, cuts = 4),
              "infinite")
  expect_close(fit$loss, slow_deephit(fit, data, data$status), 1e-9)
  expect_abort(logLik(fit), "no likelihood")
})
