# coxph on the expanded rows. `terms` is the right-hand side, as text.
expanded_fit <- function(outcome, terms, data, cause, ties = "efron", by_site = FALSE) {
  data$id <- data$id %||% seq_len(nrow(data))
  data$weight <- data$weight %||% 1
  formula <- stats::as.formula(paste(outcome, "~ ."))
  # With strata() of its own, finegray() gives rows the case weights of others.
  expand <- function(part) finegray(formula, part, weights = weight, id = id, etype = cause) # nolint
  rows <- do.call(rbind, lapply(split(data, if (by_site) data$site else 1), expand))
  coxph(stats::as.formula(paste("Surv(fgstart, fgstop, fgstatus) ~", terms)), rows,
        weights = fgwt, ties = ties, cluster = id, model = TRUE) # nolint
}

test_that("Fine-Gray is coxph on finegray()'s rows, with ties, strata, offsets and weights", {
  data <- cohort()
  new <- data[1:4, ]
  for (ties in c("efron", "breslow")) {
    fit <- survnet(Surv(time, cause) ~ x + group, data, "finegray", ties, cause = "death",
                   hidden = 0)
    reference <- expanded_fit("Surv(time, cause)", "x + group", data, "death", ties)
    expect_close(coef(fit), coef(reference))
    expect_close(logLik(fit), logLik(reference))
    expect_close(vcov(fit), vcov(reference), floor = 1e-3)
    expect_close(predict(fit, new, "cif", c(5, 30)),
                 1 - survfit_values(survfit(reference, new), c(5, 30)))
  }
  terms <- "x + offset(shift) + strata(site)"
  fit <- survnet(as.formula(paste("Surv(time, cause) ~", terms)), data, "finegray", weights = w,
                 hidden = 0)
  reference <- expanded_fit("Surv(time, cause)", terms, transform(data, weight = w), "relapse",
                            by_site = TRUE)
  expect_identical(fit$cause, "relapse")
  expect_close(coef(fit), coef(reference))
  expect_close(vcov(fit), vcov(reference), floor = 1e-3)
})

test_that("delayed entry is finegray()'s too, and split rows or counts change nothing", {
  data <- withr::with_seed(1, transform(cohort(), time = time + runif(200),
                                        start = start / 2 + runif(200)))
  data$id <- seq_len(200)
  formula <- Surv(start, time, cause) ~ x
  fit <- survnet(formula, data, "finegray", hidden = 0)
  expect_close(coef(fit), coef(expanded_fit("Surv(start, time, cause)", "x", data, "relapse")))
  pieces <- survSplit(Surv(start, time, status) ~ ., data, cut = c(4, 11))
  pieces$cause[pieces$status == 0] <- "none"
  expect_close(coef(survnet(formula, pieces, "finegray", id = id, hidden = 0)), coef(fit))
  copies <- 1 + data$id %% 3
  expect_close(coef(survnet(formula, data, "finegray", "breslow", weights = copies, hidden = 0)),
               coef(survnet(formula, data[rep(1:200, copies), ], "finegray", "breslow",
                            hidden = 0)))
})

test_that("the default recipe and mini-batches find the true incidence", {
  withr::local_seed(1)
  x <- runif(3000, -1.5, 1.5)
  incidence <- function(time, x) 1 - (1 - 0.4 * (1 - exp(-time)))^exp(x^2 - 0.7)
  draw <- runif(3000)
  own <- draw < incidence(Inf, x)
  time <- rexp(3000)
  time[own] <- -log(1 - (1 - (1 - draw[own])^exp(0.7 - x[own]^2)) / 0.4)
  limit <- runif(3000, 0, 4)
  data <- data.frame(x, time = pmin(time, limit), cause = factor((2 - own) * (time < limit)))
  new <- data.frame(x = c(-1.2, 0, 1.2))
  batches <- list(recipe = "plain", hidden = 16, batch_size = 64, epochs = 30, validation = 0.2)
  for (control in list(NULL, batches)) {
    fit <- survnet(Surv(time, cause) ~ x, data, "finegray", control = control, threads = 1)
    expect_close(predict(fit, new, "cif", 2), incidence(2, new$x), 0.07)
  }
})

test_that("Fine-Gray answers only for its own cause", {
  data <- cohort()
  fit <- survnet(Surv(time, cause) ~ x, data, "finegray", cause = 2, hidden = 0)
  expect_identical(predict(fit, data, cause = "death"), predict(fit, data))
  expect_abort(predict(fit, data, "cif", 5, cause = "relapse"), "says nothing")
  for (type in c("survival", "rmst", "state")) expect_abort(predict(fit, data, type),
                                                            "every\\scause")
  expect_abort(predict(fit, data, "cif", 5, given = 2), "given")
  expect_abort(survnet(Surv(time, cause) ~ x, data, "finegray", cause = "deth"), "death")
  expect_abort(survnet(Surv(time, cause) ~ x, data, "finegray", subset = cause != "relapse"),
               "no events")
  expect_identical(coef(update(fit)), coef(fit))
  expect_equal(coef(survnet(Surv(time, status) ~ x, data, "finegray", hidden = 0)),
               coef(survnet(Surv(time, status) ~ x, data, hidden = 0)))
})
