# The same subjects, written another way, give the same answer. Linear fits are exact, so that any
# difference is a fault and not the luck of training.

subjects <- function(seed, n = 240) {
  withr::with_seed(seed, {
    data <- data.frame(
      id = seq_len(n), centre = rep_len(1:3, n), age = rnorm(n, 60, 10),
      sex = sample(c("f", "m"), n, TRUE), place = sample(c("Malm\u00f6", "Lund", "Ystad"), n, TRUE)
    )
    risk <- exp((data$age - 60) / 15 + (data$place == "Lund") / 2)
    event <- rweibull(n, 1.3, 10 / risk)
    end <- pmin(runif(n, 5, 25), 12)
    cbind(
      data, start = 0, time = pmin(event, end), status = event <= end, count = rpois(n, risk),
      cause = factor((event <= end) * sample(2, n, TRUE), 0:2, c("none", "relapse", "death")),
      grade = as.character(cut(risk * rexp(n), c(0, 0.5, 1.5, Inf), c("l\u00e5g", "mid", "high")))
    )
  })
}

# `age` and `time` are the factors by which those columns grow.
writings <- list(
  "split follow-up" = list(split = TRUE),
  "row order" = list(shuffled = TRUE),
  "units" = list(age = 365.25, time = 1 / 12),
  "level order" = list(levels = function(text) factor(text, rev(sort(unique(text))))),
  "encoding" = list(spell = function(text) iconv(text, "UTF-8", "latin1")),
  "Unicode form" = list(spell = function(text) {
    gsub("\u00e5", "a\u030a", gsub("\u00f6", "o\u0308", text))
  })
)

# The `data` as written, the same few subjects as `new` rows, and the times and ages to ask about.
rewrite <- function(data, writing) {
  plain <- list(split = FALSE, shuffled = FALSE, age = 1, time = 1, levels = c, spell = c)
  writing <- modifyList(plain, writing)
  data[c("age", "time")] <- list(data$age * writing$age, data$time * writing$time)
  data[c("place", "grade")] <- lapply(data[c("place", "grade")], writing$spell)
  data[c("sex", "place")] <- lapply(data[c("sex", "place")], writing$levels)
  new <- data[1:5, ]
  if (writing$split) {
    # Only those at high risk are cut, so that an average over rows would show.
    old <- data$age > median(data$age)
    early <- transform(data[old, ], time = time * (1 + data$id[old] %% 4) / 5, status = FALSE)
    early$cause[] <- "none"
    data <- rbind(early, data[!old, ], transform(data[old, ], start = early$time))
  }
  list(
    data = if (writing$shuffled) data[order(sin(seq_len(nrow(data)))), ] else data, new = new,
    times = c(3, 7) * writing$time, unit = writing$time, ages = c(50, 70) * writing$age,
    clock = if (writing$split) "start, time" else "time"
  )
}

seeded <- function(code) withr::with_seed(1, code)

limits <- function(table) {
  as.matrix(table[names(table) %in% c("estimate", "importance", "lower", "upper")])
}

survival_answers <- function(case, head, cause = NULL) {
  outcome <- sprintf("Surv(%s, %s)", case$clock, if (is.null(cause)) "status" else "cause")
  formula <- reformulate(c("age", "sex", "place"), outcome)
  data <- case$data
  times <- case$times
  own <- switch(head, finegray = list(cause = cause), deephit = list(cuts = 3))
  options <- c(list(id = quote(id), hidden = 0, threads = 1), own)
  fit <- do.call(survnet, c(list(formula, data, head), options))
  score <- net_score(fit, data, times = times, cause = cause, id = data$id)
  at <- list(age = case$ages)
  list(
    curves = predict(fit, case$new, if (is.null(cause)) "survival" else "cif", times, cause),
    rmst = if (is.null(cause)) predict(fit, case$new, "rmst", times) / case$unit,
    score = limits(score[score$metric != "loss", ]),
    effects = limits(net_effects(fit, data, at = at, times = times, cause = cause, id = data$id)),
    shap = c(net_shap(fit, case$new, case$new, times = times[1], cause = cause)),
    cv = limits(seeded(
      net_cv(fit, data, group = data$centre, times = times, cause = cause, metrics = "brier")
    ))
  )
}

# What is drawn at random for each row can only agree if the rows do.
random_answers <- function(case) {
  data <- case$data
  fit <- linear_cox(data, Surv(time, status) ~ age + sex + place)
  tuned <- seeded(net_tune(fit, data, list(ties = c("efron", "breslow")), folds = 2))
  list(
    importance = limits(seeded(net_importance(fit, data, repeats = 2))), tune = tuned$estimate,
    bootstrap = limits(seeded(
      net_bootstrap(fit, data, case$new, "survival", case$times, resamples = 5)
    ))
  )
}

perceptron_answers <- function(case, outcome, family) {
  formula <- reformulate(c("age", "sex", "place"), outcome)
  data <- case$data
  fit <- mlp_fit(formula, data, family = family, hidden = 0, threads = 1)
  list(
    predictions = predict(fit, case$new), score = limits(net_score(fit, data)),
    effects = limits(net_effects(fit, data, at = list(age = case$ages))),
    cv = limits(seeded(net_cv(fit, data, group = data$centre)))
  )
}

expect_same_answers <- function(answers, seed, writings, ...) {
  skip_if_not(l10n_info()[["UTF-8"]])
  expected <- answers(rewrite(subjects(seed), list()), ...)
  for (name in names(writings)) {
    found <- answers(rewrite(subjects(seed), writings[[name]]), ...)
    for (verb in names(found)) {
      expect_equal(found[[verb]], expected[[verb]], tolerance = 1e-4, ignore_attr = TRUE,
                   label = paste(toString(c(...)), verb, name, sep = ": "))
    }
  }
}

# Every writing at once, with each spelling in turn.
together <- function(turn, split) {
  list(together = Reduce(modifyList, writings[c(if (split) 1, 2:4, 5 + turn %% 2)]))
}

test_that("each writing on its own leaves the answers of a Cox model as they were", {
  expect_same_answers(survival_answers, 1, writings, "cox")
  expect_same_answers(random_answers, 1, writings[-(1:2)])
})

test_that("every head gives the same answers for the same subjects", {
  heads <- heads_that_can("survival")
  for (i in seq_along(heads)) {
    writing <- together(i, head_can(heads[i], "entry"))
    if (!head_can(heads[i], "subdistribution")) {
      expect_same_answers(survival_answers, i, writing, heads[i])
    }
    if (head_can(heads[i], "causes")) {
      expect_same_answers(survival_answers, i, writing, heads[i], "death")
    }
  }
})

test_that("every family gives the same answers for the same subjects", {
  outcomes <- c(
    gaussian = "count", poisson = "count", binomial = "status", multinomial = "grade",
    quantile = "I(count + sin(id))"
  )
  for (i in seq_along(outcomes)) {
    writing <- together(i, FALSE)
    expect_same_answers(perceptron_answers, i, writing, outcomes[[i]], names(outcomes)[i])
  }
})

test_that("a cause or a class may be spelt in any way", {
  skip_if_not(l10n_info()[["UTF-8"]])
  data <- subjects(1)
  levels(data$cause)[3] <- "d\u00f6d"
  fit <- linear_cox(data, Surv(time, cause) ~ age)
  classes <- mlp_fit(data["age"], data$grade, hidden = 0)
  for (cause in c("do\u0308d", "d\xf6d")) {
    expect_identical(predict(fit, data, cause = cause), predict(fit, data, cause = 2))
  }
  score <- function(y) net_score(classes, data, y = y, metrics = "log_loss")
  expect_identical(score(writings[["Unicode form"]]$spell(data$grade)), score(data$grade))
})

test_that("a time that is asked about is tied with one that differs only by rounding", {
  data <- transform(subjects(1), time = ceiling(time) / 10)
  fit <- linear_cox(data, Surv(time, status) ~ age)
  answers <- function(time) {
    c(predict(fit, data, "survival", time), predict(fit, data, "survival", 1, given = time),
      net_score(fit, data, time)$estimate, net_score(fit, data, 1, landmark = time)$estimate)
  }
  expect_equal(answers(0.7 + 0.1), answers(0.8), tolerance = 1e-10)
})
