# The same subjects, with the follow-up of some cut at random times and the rows shuffled.
cut_up <- function(data, status = "status") {
  data$id <- seq_len(nrow(data))
  pieces <- sample(1:4, nrow(data), replace = TRUE)
  rows <- data[rep(data$id, pieces), ]
  piece <- sequence(pieces)
  count <- pieces[rows$id]
  rows$start <- rows$time * ((piece - 1) / count)
  rows$time <- rows$time * (piece / count)
  rows[[status]][piece < count] <- levels(rows[[status]])[1] %||% 0
  rows[sample(nrow(rows)), ]
}

test_that("split follow-up, row order, units and level order change no score", {
  for (seed in 1:6) {
    withr::local_seed(seed)
    causes <- 1 + seed %% 2
    data <- simulated_cohort(sample(60:150, 1), seed, causes, digits = sample(c(1, 6), 1))
    data$y <- if (causes == 2) data$event else data$status
    data$w <- if (seed > 3) rexp(nrow(data)) else 1
    other <- transform(cut_up(data, "y"), start = start * 365, time = time * 365, x = x * 1e4,
                       site = factor(site, rev(levels(site))))
    if (causes == 2) other$y <- factor(other$y, levels(other$y)[c(1, 3, 2)])
    cause <- if (causes == 2) "death"
    plain <- net_score(survnet(Surv(time, y) ~ x + site, data, hidden = 0), data, c(0.35, 0.85),
                       cause, weights = w)
    fit <- survnet(Surv(start, time, y) ~ x + site, other, id = id, hidden = 0)
    score <- net_score(fit, other, 365 * c(0.35, 0.85), cause, weights = w, id = id)
    same <- score$metric != "ibs"
    expect_equal(score[same, c(1, 3:5)], plain[same, c(1, 3:5)], tolerance = 1e-5)
    # A step of the integral can fall on an event time in one unit, and just before it in another.
    expect_equal(score$estimate[!same], plain$estimate[!same], tolerance = 0.02)
    expect_equal(attr(score, "smooth")[-1], attr(plain, "smooth")[-1], tolerance = 1e-5)
  }
})

test_that("split follow-up cross-validates as the whole subjects do", {
  withr::local_seed(1)
  data <- transform(simulated_cohort(90), fold = 1:3)
  rows <- cut_up(data)
  for (landmark in list(NULL, 0.2)) {
    run <- function(...) net_cv(..., hidden = 0, times = 0.8, landmark = landmark)[1:7]
    expect_equal(run(Surv(start, time, status) ~ x + z, rows, folds = rows$fold, id = id),
                 run(Surv(time, status) ~ x + z, data, folds = data$fold), tolerance = 1e-5)
  }
})

test_that("a landmark scores those at risk then, from their covariates then, as riskRegression", {
  skip_if_not_installed("riskRegression")
  withr::local_package("prodlim")
  fit <- coxph(Surv(start, stop, event) ~ age + transplant, heart)
  score <- net_score(fit, heart, c(20, 400), id = id, landmark = c(10, 40))
  expect_identical(metric_of(score, "auc", "time"), c(20, 400, 400))
  then <- heart[heart$start <= 40 & heart$stop > 40, ]
  last <- heart[!duplicated(heart$id, fromLast = TRUE), ]
  then[c("stop", "event")] <- last[match(then$id, last$id), c("stop", "event")]
  curves <- summary(survfit(fit, then), times = c(40, 400))$surv
  risk <- 1 - curves[2, ] / curves[1, ]
  peer <- riskRegression::Score(list(cbind(risk)), Hist(stop, event) ~ 1, then, times = 400,
                                null.model = FALSE)
  late <- score[score$landmark == 40, ]
  expect_equal(metric_of(late, "auc"), peer$AUC$score$AUC, tolerance = 1e-6)
  expect_equal(metric_of(late, "brier"), peer$Brier$score$Brier, tolerance = 1e-6)
  expect_identical(unique(late$n), nrow(then))
  for (type in c("metrics", "calibration")) expect_draws(plot(score, type))
})

test_that("a right model is calibrated from a landmark, with delayed entry and competing risks", {
  cohort <- function(seed) {
    data <- simulated_cohort(6000, seed, causes = 2)
    data$entry <- withr::with_seed(seed + 9, runif(6000, 0, 0.3))
    data[data$entry < data$time, ]
  }
  fit <- survnet(Surv(entry, time, event) ~ x + z, cohort(1), hidden = 0)
  score <- net_score(fit, cohort(2), 1, landmark = 0.25)
  expect_equal(metric_of(score, "oe_ratio"), 1, tolerance = 0.06)
  expect_lt(metric_of(score, "ici"), 0.03)
})

test_that("a landmark that cannot be scored is refused by name", {
  fit <- coxph(Surv(start, stop, event) ~ age + transplant, heart)
  refused <- function(name, ...) expect_error(net_score(...), name, class = "survnet_error")
  refused("landmark", fit, heart, metrics = "auc", id = id)
  refused("after the landmark", fit, heart, 30, id = id, landmark = 30)
  refused("Nobody", fit, heart, id = id, landmark = 1e4)
  refused("overlaps", fit, rbind(heart, heart), id = id, landmark = 30)
  refused("landmark", lm(mpg ~ wt, mtcars), mtcars, landmark = 1)
  expect_warning(net_score(fit, heart, 30, landmark = 10), "`id`")
  expect_warning(net_score(fit, heart, 30, id = id), "landmark")
})
