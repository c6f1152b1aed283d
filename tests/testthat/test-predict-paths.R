journeys <- data.frame(
  id = c("b", "b", "b", "a", "c", "c"), start = c(0, 30, 200, 0, 20, 60),
  stop = c(30, 200, 900, 900, 60, 900), event = 0, age = c(-5, -5, -5, 3, 8, 8),
  transplant = factor(c(0, 1, 0, 0, 0, 1)), surgery = c(0, 0, 1, 1, 0, 0)
)

test_that("curves along covariate paths are survfit's, in any row order", {
  times <- c(25, 30, 31, 100, 400, 900)
  for (right in c("age + transplant + surgery", "age + transplant + strata(surgery)")) {
    formula <- as.formula(paste("Surv(start, stop, event) ~", right))
    fit <- classical(survnet, formula, heart)
    reference <- coxph(formula, heart, model = TRUE)
    curves <- predict(fit, journeys, "survival", times, id = id)
    expect_identical(rownames(curves), c("b", "a", "c"))
    for (subject in rownames(curves)) {
      path <- survfit(reference, journeys[journeys$id == subject, ], id = id)
      # Versions of survfit differ on the clock of a late start, but not on where its curve ends.
      known <- if (subject == "c") length(times) else seq_along(times)
      expect_close(curves[subject, known], survfit_values(path, times[known]), label = subject)
    }
    shuffled <- predict(fit, journeys[c(6, 3, 1, 4, 5, 2), -4], "survival", times, id = "id")
    expect_identical(shuffled[rownames(curves), ], curves)
  }
})

test_that("a path multiplies the conditional curves of its rows, for every head that has paths", {
  path <- journeys[1:3, ]
  for (head in survival_heads[-(3:4)]) {
    fit <- quick_survnet(Surv(start, stop, event) ~ age + transplant + surgery, heart, head)
    along <- function(...) predict(fit, path, ..., id = id)
    legs <- diag(predict(fit, path, "survival", path$stop, given = path$start))
    expect_close(along("survival", path$stop), cumprod(legs), 1e-10, label = head)
    expect_close(along("survival", 900, given = 200), legs[3], 1e-10, label = head)
    expect_close(along("rmst", 300), sum(along("survival", seq(0.01, 300, 0.02))) / 50, 1e-4)
    expect_gte(along("cif", along("quantile", p = 0.4)[1]), 0.4 - 1e-12)
  }
})

test_that("competing incidences along a path sum to one with survival", {
  path <- data.frame(start = c(0, 4), time = c(4, 30), x = c(-1, 1), id = 1)
  for (head in c("cox", "piecewise")) {
    fit <- quick_survnet(Surv(start, time, cause) ~ x, cohort(), head)
    along <- function(...) predict(fit, path, ..., times = c(3, 20), id = id)
    expect_close(along("survival") + along("cif") + along("cif", cause = 2), c(1, 1), 1e-12)
  }
})

test_that("a missing value costs only its own subject, and broken paths are refused", {
  fit <- classical(survnet, Surv(start, stop, event) ~ age + transplant, heart)
  along <- function(rows) predict(fit, rows, "survival", 100, id = id)
  expect_identical(is.na(along(transform(journeys, age = replace(age, 6, NA)))[, 1]),
                   c(b = FALSE, a = FALSE, c = TRUE))
  expect_identical(dim(along(journeys[0, ])), c(0L, 1L))
  expect_abort(along(journeys[-2, ]), "do not join")
  expect_abort(along(journeys[c(1, 1), ]), "do not join")
  expect_abort(along(journeys[-2]), "start")
  plain <- classical(survnet, Surv(stop, event) ~ age, heart)
  expect_abort(predict(plain, journeys, "survival", 100, id = id), "Surv\\(start, stop")
})
