test_that("changed rows have the outputs of the changed data", {
  withr::local_seed(1)
  data <- explained_cohort(400)
  data$clinic <- factor(sample(rep(1:80, 5)))
  from <- replicate(2, sample(400))
  formulas <- list(
    Surv(time, status) ~ a + b + site + gappy + clinic + offset(log(dose)),
    Surv(time, event) ~ poly(a, 2) + log(dose) + dose + b * flag + strata(site)
  )
  for (formula in formulas) {
    fits <- list(
      survnet(formula, data, epochs = 5, ensemble = 2, threads = 1),
      survnet(formula, data, hidden = 0, penalty = 0.01)
    )
    for (fit in fits) {
      variables <- fit$blueprint$variables
      slow <- do.call(rbind, lapply(variables, function(name) {
        changed <- data[rep(1:400, 2), ]
        changed[[name]] <- data[[name]][from]
        changed
      }))
      slow <- prediction_rows(fit, slow)
      changer <- new_changer(fit, data)
      fast <- changed_rows(changer, variables, from)
      usable <- !seq_len(slow$rows) %in% c(slow$unknown, fast$unknown)
      kept <- function(request) matrix(request$outputs, ncol = request$rows)[, usable]
      expect_equal(kept(fast), kept(slow), tolerance = 1e-5)
      expect_identical(fast$strata, slow$strata)

      values <- as.list(data[2:3, c("a", "site", "b")])
      slow <- do.call(rbind, lapply(names(values), function(name) {
        replace(data[rep(1:400, 2), ], name, rep(values[[name]], each = 400))
      }))
      fast <- changed_rows(changer, names(values), rep(1:2, each = 400), values)
      expect_equal(fast$outputs, prediction_rows(fit, slow)$outputs, tolerance = 1e-5)
    }
  }
})

test_that("a wild value leaves no trace once it is replaced, and like rows tie", {
  withr::local_seed(1)
  data <- data.frame(a = sample(3, 200, TRUE), b = sample(3, 200, TRUE), y = rnorm(200))
  fit <- mlp_fit(y ~ a + b, data, hidden = c(8, 8), threads = 1)
  data$a[1] <- 1e7
  changer <- suppressWarnings(new_changer(fit, data))
  outputs <- changed_rows(changer, "a", rep(1, 200), list(a = 2))$outputs
  expect_equal(outputs, predict(fit, transform(data, a = 2)), tolerance = 1e-5)
  expect_length(unique(outputs[-1]), 3)
})
