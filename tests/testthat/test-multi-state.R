illness <- Surv(start, stop, to) ~ x

test_that("myeloid's transitions and state probabilities are those of coxph and survfit", {
  data <- myeloid_paths()
  formula <- Surv(tstart, tstop, state) ~ trt + sex
  new <- data.frame(trt = c("A", "B"), sex = "f")
  times <- c(100, 365, 1500)
  # Two transitions are too rare for finite coefficients.
  moves <- survcheck(Surv(tstart, tstop, state) ~ 1, data, id = id)$istate
  rare <- ave(data$id, moves, data$state, FUN = length) < 15 & data$state != "none"
  data <- data[!data$id %in% data$id[rare], ]
  fit <- survnet(formula, data, id = id, hidden = 0)
  reference <- coxph(formula, data, id = id, ties = "breslow")
  expect_close(as.vector(coef(fit)), unname(coef(reference)))
  expect_close(logLik(fit), logLik(reference))
  expect_close(vcov(fit), vcov(reference), floor = 1e-3)
  curves <- survfit(reference, new, stype = 1)
  found <- predict(fit, new, "state", times)
  expect_identical(dimnames(found)[2:3], list(as.character(times), curves$states))
  expect_close(found, survfit_states(curves, times))
  expect_close(t(predict(fit, new, "cumhaz", times, cause = "(s0) -> response")),
               curves$cumhaz[findInterval(times, curves$time), , 1])
  efron <- coxph(formula, data, id = id, ties = "efron")
  # Older versions of survival use Efron's method here only when none is named.
  if (efron$method != "efron") efron <- coxph(formula, data, id = id)
  expect_close(as.vector(coef(survnet(formula, data, id = id, hidden = 0, ties = "efron"))),
               unname(coef(efron)))
})

test_that("mgus2 as competing risks is the same chain, with or without `istate`", {
  data <- transform(mgus2, time = ifelse(pstat == 1, ptime, futime), from = "mgus",
                    event = factor(ifelse(pstat == 1, 1, 2 * death), 0:2,
                                   c("none", "pcm", "death")))
  formula <- Surv(time, event) ~ age + sex
  new <- data.frame(age = c(60, 75), sex = "M")
  curves <- survfit(coxph(formula, data, id = id, ties = "breslow"), new, stype = 1)
  fit <- survnet(formula, data, id = id, istate = from, ties = "breslow", hidden = 0)
  found <- predict(fit, new, "state", c(12, 120))
  expect_close(found, survfit_states(curves, c(12, 120)))
  expect_identical(dimnames(found)[[3]], c("mgus", "pcm", "death"))
  expect_identical(found[, , "pcm"], predict(fit, new, "cif", c(12, 120)))
  expect_close(predict(fit, new, "state", 12, istate = "pcm"), c(0, 0, 1, 1, 0, 0))
})

test_that("with returns, weights and several first states it is still survfit", {
  data <- illness_paths(150, begin = c("well", "well", "ill"))
  data$w <- 1 + data$id %% 3
  fit <- survnet(illness, data, id = id, istate = from, weights = w, hidden = 0)
  reference <- coxph(illness, data, id = id, istate = from, weights = w, ties = "breslow",
                     model = TRUE)
  expect_identical(colnames(coef(fit)),
                   c("ill -> well", "well -> ill", "well -> dead", "ill -> dead"))
  expect_close(as.vector(coef(fit)), unname(coef(reference)))
  new <- data.frame(x = c(-0.5, 0.7))
  expect_close(predict(fit, new, "state", 1:2),
               survfit_states(survfit(reference, new, stype = 1), 1:2))
  later <- survfit(reference, new, stype = 1, start.time = 1, p0 = c(0, 1, 0))
  expect_close(predict(fit, new, "state", 2:3, istate = "ill", given = 1),
               survfit_states(later, 2:3))
  expect_identical(predict(fit, transform(new, from = "ill"), "state", 2),
                   predict(fit, new, "state", 2, istate = "ill"))
  expect_abort(predict(fit, new, "state", 2, given = 1), "istate")
  expect_abort(predict(fit, new, "state", 2, istate = "il"), "Did you mean \"ill\"")
  expect_true(all(is.na(predict(fit, new, "state", 2, istate = c(NA, "ill"))[1, , ])))

  null <- survnet(Surv(start, stop, to) ~ 1, data, id = id, istate = from, hidden = 0)
  plain <- survfit(Surv(start, stop, to) ~ 1, data, id = id, istate = from)
  expect_close(predict(null, new[1, , drop = FALSE], "state", 1:3), survfit_states(plain, 1:3))
})

test_that("the default recipe finds the true state probabilities", {
  withr::local_seed(1)
  fit <- survnet(illness, illness_paths(1500), id = id, istate = from, threads = 1)
  for (x in c(-0.7, 0.7)) {
    rates <- illness_rates(x)
    step <- diag(3) + (rates - diag(rowSums(rates))) * 2 / 1024
    truth <- Reduce(function(all, again) all %*% all, 1:10, step)
    found <- predict(fit, data.frame(x = c(x, x)), "state", 2.5, istate = c("well", "ill"),
                     given = 0.5)
    expect_close(found[, 1, ], truth[1:2, ], 0.06)
  }
})

test_that("states sum to one and obey Chapman-Kolmogorov, for any subject and along paths", {
  withr::local_seed(1)
  data <- illness_paths(80)
  fit <- quick_survnet(illness, data[sample(nrow(data)), ], id = id, istate = from)
  for (x in c(-1e6, 0, 2, 1e6)) {
    move <- function(given, time) {
      suppressWarnings(classes = "survnet_warning_range", predict(
        fit, data.frame(x = rep(x, 3)), "state", time, istate = fit$y$states, given = given
      ))[, 1, ]
    }
    expect_close(rowSums(move(0, 3)), rep(1, 3), 1e-12)
    expect_close(move(0, 1.2) %*% move(1.2, 3), move(0, 3), 1e-12)
  }
  path <- data.frame(id = "a", start = c(1, 0), stop = c(3, 1), x = c(2, 0),
                     from = c("ill", "well"))
  first <- predict(fit, data.frame(x = 0), "state", 1)[1, 1, ]
  x <- 2
  expect_close(predict(fit, path, "state", 3, id = id), first %*% move(1, 3), 1e-12)
})

test_that("a column that is constant in a state has no coefficient out of that state", {
  data <- transform(illness_paths(200), was_ill = ave(from == "ill", id, FUN = cumsum) > 0)
  formula <- Surv(start, stop, to) ~ x + was_ill
  fit <- survnet(formula, data, id = id, istate = from, hidden = 0)
  expect_close(coef(fit), coef(coxph(formula, data, id = id, istate = from, ties = "breslow")))
  expect_identical(sum(is.na(coef(fit))), 2L)
})

test_that("gaps, overlaps and impossible moves name the subject", {
  data <- transform(illness_paths(30), id = paste0("p{", id, "}"))
  row <- which(data$start > 0)[3]
  broken <- function(column, value, fault) {
    data[row, column] <- value
    expect_abort(survnet(illness, data, id = id, istate = from, hidden = 0),
                 paste0(gsub("([{}])", "[\\1]", data$id[row]), "(.|\n)*", fault))
  }
  broken("start", (data$start[row] + data$stop[row]) / 2, "gap")
  broken("start", data$start[row] / 2, "overlap")
  broken("from", "well", "impossible")
})

test_that("whatever would pool the states refuses", {
  data <- illness_paths(40)
  for (head in setdiff(c(survival_heads, "finegray"), "cox")) {
    expect_abort(survnet(illness, data, head, id = id), "multi-state")
  }
  expect_warn(survnet(illness, data[order(data$id), ], hidden = 0), "multi-state")
  expect_warn(survnet(Surv(stop, to) ~ x, data, id = id, hidden = 0), "multi-state")
  expect_abort(survnet(Surv(start, stop, to == "dead") ~ x, data, istate = from), "factor")
  fit <- quick_survnet(illness, data, id = id, istate = from)
  for (type in c("survival", "cif", "rmst", "quantile")) {
    expect_abort(predict(fit, data, type), "multi-state")
  }
  expect_abort(predict(fit, data, "cumhaz", istate = "ill"), "state")
})

test_that("the plot of states fills the band from zero to one", {
  fit <- survnet(illness, illness_paths(60), id = id, istate = from, hidden = 0)
  bands <- plot(fit, data.frame(x = 0:1))$data
  expect_identical(levels(bands$state), c("well", "ill", "dead"))
  expect_close(bands$high[bands$state == "well"], rep(1, nrow(bands) / 3))
  expect_close(bands$low[bands$state == "well"], bands$high[bands$state == "ill"])
})

test_that("a starting state is a state, even if a column has its name", {
  data <- data.frame(
    id = c(1, 1, 2, 3, 3), start = c(0, 1, 0, 0, 2), stop = c(1, 4, 3, 2, 5), ill = 0,
    state = factor(c(1, 2, 2, 1, 0), 0:2, c("none", "ill", "dead"))
  )
  fit <- survnet(Surv(start, stop, state) ~ 1, data, id = id, hidden = 0)
  expect_close(c(predict(fit, data[1, ], "state", 4, istate = "ill")), c(0, 0.5, 0.5))
})
