test_that("labelled rows are read as the training rows were", {
  data <- transform(patients(), w = rep(0:3, 20), cause = factor(status * rep(1:2, 40)))
  data$time[2] <- NA
  formulas <- c(
    Surv(time, status + 1) ~ age + arm + offset(dose), Surv(time, cause) ~ age + strata(arm),
    arm ~ poly(age, 2), status ~ arm, time + dose ~ age
  )
  for (formula in formulas) {
    trained <- read_design(formula, data, weights = w)
    trained$arguments <- list(weights = quote(w))
    found <- read_labelled(trained, data)
    expect_equal(found, trained[names(found)])
    expect_true(all(c("x", "n", "y", "weights", "rows") %in% names(found)))
  }
})

test_that("a few labelled rows keep the coding of all", {
  data <- patients()
  trained <- read_design(arm ~ age, data)
  some <- data[data$arm == "surgery", ]
  expect_identical(unique(c(read_labelled(trained, some)$y$values)), 2)
  expect_abort(read_labelled(trained, transform(some, arm = "diet")), "`validation` has \"diet\"")
  trained <- read_design(status ~ age, data)
  expect_identical(read_labelled(trained, data.frame(status = TRUE, age = 50))$y$values, matrix(1))
})

test_that("labelled rows keep shares, counts and subjects", {
  trained <- with_family(read_design(status ~ age, patients()), "binomial", list())
  trained$y$values[1] <- 0.5
  trained$arguments <- list(id = quote(who))
  new <- data.frame(status = c(0.25, 1, 0), age = 50, who = c("b", "a", "b"))
  found <- read_labelled(trained, new)
  expect_identical(c(found$y$values), new$status)
  expect_identical(found$id, c(1L, 2L, 1L))
  expect_abort(read_labelled(trained, transform(new, status = 2)), "must be shares")
  trained$y$trials <- rep(2, 80)
  found <- read_labelled(trained, new, y = cbind(c(1, 0, 3), c(3, 0, 0)))
  expect_equal(found$y[c("values", "trials")], list(values = matrix(c(0.25, 1)), trials = 4:3))
})

test_that("labelled rows that cannot serve are refused by the name of their argument", {
  trained <- read_design(Surv(time, status) ~ age + ph.ecog, lung)
  expect_abort(read_labelled(trained, lung[lung$status == 1, ]), "`validation` has no events")
  expect_abort(read_labelled(trained, lung[0, ]), "`validation` has no rows")
  expect_abort(read_labelled(trained, lung[-4]), "`validation` has no column `age`")
  expect_abort(read_labelled(trained, lung[-2]), "`validation` has no column `time`")
  expect_identical(read_labelled(trained, lung, complete = TRUE)$rows, trained$rows)
  trained$arguments <- list(weights = quote(w))
  expect_warn(read_labelled(trained, lung), "count equally")
})
