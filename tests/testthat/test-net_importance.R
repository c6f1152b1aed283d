test_that("the engine's shuffles cost what another package's equal model says", {
  withr::local_seed(1)
  data <- explained_cohort(300)
  formulas <- list(
    Surv(time, status) ~ splines::ns(a, 2) + b * flag + site + offset(log(dose)),
    Surv(time, status) ~ flag + site,
    Surv(time, status) ~ a + strata(site)
  )
  for (formula in formulas) {
    for (times in list(NULL, c(0.3, 0.8))) {
      importance <- function(fit) {
        force(fit)
        as.data.frame(withr::with_seed(2, net_importance(fit, data, times = times, repeats = 2)))
      }
      expect_equal(
        importance(survnet(formula, data, hidden = 0)), importance(coxph(formula, data)),
        tolerance = 1e-5
      )
    }
  }
})

test_that("importance is the same for split follow-up and for rows in another order", {
  withr::local_seed(1)
  data <- transform(explained_cohort(200), subject = 1:200, from = 0)
  fit <- survnet(Surv(from, time, status) ~ a + b + site, data, hidden = 4, threads = 1)
  split <- survSplit(Surv(from, time, status) ~ ., data, cut = c(0.2, 0.5, 1))
  split <- split[sample(nrow(split)), ]
  importance <- function(data, ...) withr::with_seed(2, net_importance(fit, data, ...))
  expect_equal(importance(split, id = subject), importance(data))
})

test_that("a subject's rows take their values from one subject, at the same time", {
  withr::local_seed(1)
  id <- rep(1:40, sample(4, 40, TRUE))
  start <- ave(runif(length(id)), id, FUN = cumsum)
  for (observed in list(list(id = id), list(id = id, start = start))) {
    from <- draw_donors(c(observed, list(weights = rep(1, length(id)))), 1)[, 1]
    expect_setequal(unlist(tapply(id[from], id, unique), use.names = FALSE), 1:40)
    expect_equal(nrow(unique(cbind(id, id[from]))), 40)
  }
  in_force <- vapply(seq_along(id), function(row) {
    own <- which(id == id[from[row]])
    max(own[1], own[start[own] <= start[row]])
  }, 0L)
  expect_equal(from, in_force)
})

test_that("weights count in shuffles as copies of rows do", {
  withr::local_seed(1)
  table <- as.data.frame(Titanic)
  table <- table[table$Freq > 0, ]
  people <- table[rep(seq_len(nrow(table)), table$Freq), ]
  fit <- mlp_fit(Survived ~ Class + Sex + Age, people, hidden = 0)
  weighted <- net_importance(fit, table, weights = Freq, repeats = 2000)
  expect_equal(weighted$importance, net_importance(fit, people)$importance, tolerance = 0.08)
})

test_that("sparse columns have the importance of dense ones", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(500, 100, 0.02)
  y <- 5 * x[, 7] + rnorm(500, sd = 0.1)
  fit <- mlp_fit(x, y, hidden = 4, threads = 1)
  importance <- function(x) withr::with_seed(1, net_importance(fit, x, y = y, repeats = 1))
  sparse <- importance(x)
  expect_equal(sparse, importance(as.matrix(x)))
  expect_identical(sparse$variable[1], "V7")
})
