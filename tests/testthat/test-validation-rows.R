early <- rotterdam[rotterdam$year <= 1988, ]
late <- rotterdam[rotterdam$year == 1992, ]
recurrence <- Surv(rtime, recur) ~ age + size + nodes

test_that("training stops where the loss of the given rows is lowest", {
  set.seed(1)
  fit <- survnet(recurrence, early, recipe = "plain", validation = late, patience = 5, threads = 1)
  loss <- -coxph(Surv(rtime, recur) ~ offset(predict(fit, late)), late)$loglik / sum(late$recur)
  expect_equal(fit$history$validation[fit$epochs], loss, tolerance = 1e-6)
  expect_equal(fit$epochs, which.min(fit$history$validation))
  expect_equal(nrow(fit$history), fit$epochs + 5)

  set.seed(1)
  alone <- survnet(recurrence, early, recipe = "plain", epochs = fit$epochs, threads = 1)
  expect_equal(predict(fit, late), predict(alone, late), tolerance = 1e-5)
})

test_that("every head and family takes them, and the fit keeps only their name", {
  set.seed(1)
  late$age[1] <- 54.321987
  fits <- c(
    lapply(c("cox", "piecewise", "deephit", "lognormal"), function(head) {
      survnet(recurrence, early, head, validation = late, ensemble = 2, threads = 1)
    }),
    lapply(list(recur ~ age, size ~ age, cbind(nodes, grade) ~ age), function(formula) {
      family <- if (is.call(formula[[2]])) "binomial"
      mlp_fit(formula, early, family = family, validation = late, ensemble = 2, threads = 1)
    })
  )
  for (fit in fits) {
    expect_true(all(is.finite(fit$history$validation)))
    expect_identical(fit$call$validation, quote(late))
    expect_length(grepRaw(writeBin(late$age[1], raw(), endian = "big"), serialize(fit, NULL),
                          fixed = TRUE), 0)
  }
})

test_that("rows that cannot serve are refused by name", {
  stopped <- function(rows, formula = recurrence) survnet(formula, early, validation = rows)
  expect_abort(stopped(late[names(late) != "nodes"]), "nodes")
  expect_abort(stopped(late[names(late) != "recur"]), "recur")
  expect_abort(stopped(late[late$recur == 0, ]), "no events")
  expect_abort(stopped(late[0, ]), "validation")
  expect_abort(stopped("late"), "data frame")
  expect_abort(stopped(late, Surv(rtime, recur) ~ linear(age) + nodes), "linear")
  expect_abort(mlp_fit(early["age"], early$nodes + 0.5, validation = late), "list")
})
