# Kinds of ordinary data that the default must get right, each against the truth that made it.

normal_columns <- function(rows, columns) as.data.frame(matrix(rnorm(rows * columns), rows))

with_outcome <- function(x, score, task) {
  n <- nrow(x)
  event <- rexp(n, exp(score))
  censor <- rexp(n, 0.3)
  x$y <- switch(task,
    survival = Surv(pmin(event, censor), event <= censor),
    classes = factor(runif(n) < plogis(score)), means = rnorm(n, score)
  )
  x
}

default_fit <- function(data, ...) {
  (if (is.Surv(data$y)) survnet else mlp_fit)(y ~ ., data, threads = 1, ...)
}

link_of <- function(fit, new) {
  binary <- identical(fit$family, "binomial")
  if (binary) qlogis(predict(fit, new, "prob")[, 2]) else predict(fit, new)
}

effect_of <- function(fit, data, name) {
  at <- function(value) link_of(fit, replace(data, name, value))
  mean(at(1) - at(0))
}

tasks <- c("survival", "classes", "means")

test_that("copies, resamples and survey weights do as well as the plain table", {
  truth <- function(x) 0.8 * x$V1 + 0.5 * x$V2
  for (task in tasks) {
    set.seed(1)
    x <- normal_columns(400, 10)
    data <- with_outcome(x, truth(x), task)
    new <- normal_columns(1000, 10)
    error <- function(...) sd(link_of(default_fit(...), new) - truth(new))
    plain <- error(data)
    expect_lt(error(data[rep(1:400, 4), ]), plain + 0.06, label = task)
    expect_lt(error(data[sample(400, replace = TRUE), ]), plain + 0.2, label = task)
    expect_lt(error(data, weights = rep_len(c(30, 70), 400)), plain + 0.1, label = task)
  }
})

test_that("a table of counts gives what its subjects would, one to a row", {
  cells <- as.data.frame(UCBAdmissions)
  set.seed(2)
  counted <- mlp_fit(Admit ~ Gender + Dept, cells, weights = Freq, threads = 1)
  listed <- mlp_fit(Admit ~ Gender + Dept, cells[rep(1:24, cells$Freq), ], threads = 1)
  expect_lt(max(abs(predict(counted, cells) - predict(listed, cells))), 0.04)
  shares <- proportions(margin.table(UCBAdmissions, c(1, 3)), 2)["Rejected", ]
  found <- tapply(predict(counted, cells) * cells$Freq, cells$Dept, sum)
  expect_equal(c(found / tapply(cells$Freq, cells$Dept, sum)), shares, tolerance = 0.02)
})

test_that("a treatment among noise and a rare flag keep their size", {
  for (task in tasks) {
    set.seed(3)
    x <- cbind(normal_columns(3000, 60), treated = 0:1, flag = rbinom(3000, 1, 0.03))
    data <- with_outcome(x, 0.5 * x$V1 - 0.7 * x$treated + 2 * x$flag, task)
    small <- y ~ V1 + treated + flag
    oracle <- coef(switch(task,
      survival = coxph(small, data), classes = glm(small, binomial, data), means = lm(small, data)
    ))
    fit <- default_fit(data)
    for (name in c("treated", "flag")) {
      expect_equal(effect_of(fit, data, name), oracle[[name]], tolerance = 0.25, label = task)
    }
  }
})

test_that("a large factor and a curve among many columns are found", {
  for (task in tasks) {
    set.seed(4)
    by_site <- rnorm(150, sd = 0.8)
    draw <- function(n) cbind(normal_columns(n, 30), site = factor(sample(150, n, TRUE), 1:150))
    x <- draw(2500)
    fit <- default_fit(with_outcome(x, by_site[x$site] + cos(2 * x$V7), task))
    new <- draw(2000)
    terms <- predict(fit, new, type = "terms")
    expect_gt(cor(terms[, "site"], by_site[new$site]), 0.75, label = task)
    expect_gt(cor(terms[, "V7"], cos(2 * new$V7)), 0.95, label = task)
  }
})

test_that("a clinical column is found among a thousand genes", {
  set.seed(5)
  x <- cbind(normal_columns(200, 1000), treated = 0:1)
  data <- with_outcome(x, -1.2 * x$treated, "survival")
  expect_equal(effect_of(default_fit(data), data, "treated"),
               coef(coxph(y ~ treated, data))[[1]], tolerance = 0.3)
})

test_that("a skewed tail keeps its slope, and effects level off beyond the training range", {
  set.seed(6)
  x <- data.frame(dose = rlnorm(3000), age = rnorm(3000))
  fit <- default_fit(with_outcome(x, 0.4 * x$dose, "means"))
  last <- max(x$dose)
  at <- predict(fit, data.frame(dose = c(1, 15), age = 0))
  expect_equal(diff(at), 0.4 * 14, tolerance = 0.07)
  beyond <- suppressWarnings(predict(fit, data.frame(dose = last * c(1, 10, 1e6), age = 0)))
  expect_lt(diff(range(beyond)), 0.02 * 0.4 * last)
})

test_that("a mistyped extreme value does no harm", {
  for (task in tasks) {
    set.seed(7)
    x <- data.frame(age = rnorm(500, 60, 10), marker = rlnorm(500))
    data <- with_outcome(x, 0.06 * (x$age - 60) + 0.2 * x$marker, task)
    mistyped <- data
    mistyped$age[1] <- 6500
    mistyped$marker[2] <- 9999
    change <- link_of(default_fit(mistyped), x) - link_of(default_fit(data), x)
    expect_lt(sd(change), 0.12, label = task)
  }
})

test_that("the far ends of columns that move together give no wild prediction", {
  set.seed(8)
  draw <- function(n) as.data.frame(matrix(rpois(4 * n, exp(1.3 * rnorm(n))), n))
  x <- draw(2000)
  fit <- default_fit(with_outcome(x, 0.2 * sqrt(x$V1), "survival"))
  ends <- expand.grid(lapply(x, range))
  expect_lt(diff(range(suppressWarnings(predict(fit, ends)))), 3 * 0.2 * sqrt(max(x$V1)))
})

test_that("naming one option leaves the others at values that suit it", {
  set.seed(9)
  x <- normal_columns(1500, 4)
  x$y <- sin(2 * x$V1) + x$V2 * x$V3 + rnorm(1500, sd = 0.5)
  error <- function(...) sqrt(mean((predict(default_fit(x[1:800, ], ...), x) - x$y)[-(1:800)]^2))
  named <- list(
    algorithm = "sgd", algorithm = "lbfgs", hidden = 8, hidden = c(100, 50, 20), epochs = 20,
    activation = "tanh", ensemble = 1, batch_size = Inf
  )
  errors <- vapply(seq_along(named), function(at) do.call(error, named[at]), 0)
  expect_lt(max(errors) / error(), 1.25)
})
