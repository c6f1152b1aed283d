clean <- patients()
reference <- coxph(Surv(time, status) ~ age + dose + arm, clean)

# The fit and the predictions for `data` are those that coxph gives for the clean data.
expect_clean_result <- function(data, formula = Surv(time, status) ~ .) {
  fit <- expect_silent(linear_cox(data, formula))
  expect_equal(as.numeric(logLik(fit)), reference$loglik[2], tolerance = 1e-8)
  lp <- predict(fit, data)
  expect_equal(lp - mean(lp), unname(predict(reference) - mean(predict(reference))),
               tolerance = 1e-5, ignore_attr = TRUE)
  expect_true(all(is.finite(predict(quick_survnet(formula, data), data))))
}

test_that("tibbles, data.tables, lists and matrices give the clean result", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  expect_clean_result(tibble::as_tibble(clean))
  expect_clean_result(data.table::as.data.table(clean))
  expect_clean_result(as.list(clean))
  expect_clean_result(cbind(as.matrix(clean[1:2]), model.matrix(reference)))
})

test_that("every ordinary type of column gives the clean result", {
  expect_clean_result(transform(clean, age = as.integer(age), time = as.integer(time)))
  expect_clean_result(transform(clean, arm = factor(arm, c("surgery", "none", "drug", "placebo"))))
  expect_clean_result(transform(clean, arm = ordered(arm)))
  expect_clean_result(transform(clean, arm = arm == "drug", surgery = arm == "surgery"))
  expect_clean_result(transform(clean, age = as.Date("2020-01-01") - 365 * age))
  expect_clean_result(transform(clean, age = as.POSIXct("2020-01-01", "UTC") + 60 * age))
  expect_clean_result(transform(
    clean, age = as.difftime(age, units = "weeks"), time = as.difftime(time, units = "days")
  ))
  packed <- clean[c("time", "status", "arm")]
  packed$both <- I(cbind(age = clean$age, dose = clean$dose))
  expect_clean_result(packed)
  clean$age <- scale(clean$age)
  expect_clean_result(clean)
})

test_that("labelled and 64-bit columns give the clean result", {
  skip_if_not_installed("haven")
  skip_if_not_installed("bit64")
  data <- clean
  data$status <- haven::labelled(data$status, c(alive = 0, dead = 1))
  data$dose <- haven::labelled(data$dose, c(unit = 1), label = "Dose")
  data$age <- bit64::as.integer64(data$age)
  data$arm <- haven::labelled(data$arm, c(Drug = "drug"))
  expect_clean_result(data)
  data$arm <- haven::labelled(as.integer(factor(clean$arm)), c(drug = 1L, none = 2L, knife = 3L))
  expect_clean_result(data, Surv(time, status) ~ age + dose + haven::as_factor(arm))
  data$dose <- haven::labelled_spss(replace(clean$dose, 1:2, 99), c(refused = 99), na_values = 99)
  expect_identical(linear_cox(data)$dropped, c("missing values" = 2L))
})

test_that("any column name works", {
  odd <- list(
    c("age (y)", "100% {dose}", "`arm`"), c("if", "...", "TRUE"), c("\u00e5lder", "\u91cf", "a\nb"),
    c("log(x)", ".", "a:b"), c("", NA, "V3"), c("weights", "offset", "strata")
  )
  for (names in odd) expect_clean_result(setNames(clean, c("time", "status", names)))
})

test_that("levels read in the wrong encoding give the clean result, with printable names", {
  clean$arm[clean$arm == "surgery"] <- "op\xe9ration"
  expect_clean_result(clean)
  expect_true(all(validUTF8(names(coef(linear_cox(clean))))))
})

test_that("constant, empty and duplicated columns change nothing", {
  expect_clean_result(cbind(
    clean, one = 1, site = "A", yes = TRUE, none = NA, blank = "", gone = NA_real_,
    lost = factor(NA), again = clean$age, arm_again = clean$arm
  ))
  fit <- linear_cox(cbind(clean, none = NA))
  expect_equal(predict(fit, cbind(clean, none = "filled")), predict(linear_cox(clean), clean))
})

test_that("every status coding gives the clean result", {
  expect_clean_result(transform(clean, status = status + 1))
  expect_clean_result(transform(clean, status = status == 1))
  expect_clean_result(transform(clean, status = factor(status, labels = c("alive", "dead"))))
  expect_clean_result(transform(clean, status = c("a", "d")[status + 1]),
                      Surv(time, status == "d") ~ .)
  expect_clean_result(clean, Surv(0 * time, time, status) ~ .)
})

test_that("events at time 0, a rare level and few events match coxph", {
  first <- order(clean$time)[1:3]
  cases <- list(
    transform(clean, time = replace(time, first, 0), status = replace(status, first, 1)),
    transform(clean, arm = replace(arm, which(status == 1)[5], "rare")),
    transform(clean, status = seq_along(status) %in% c(3, 20, 41), arm = NULL)
  )
  for (data in cases) {
    expected <- coxph(Surv(time, status) ~ ., data)
    expect_equal(coef(linear_cox(data)), coef(expected), tolerance = 1e-6)
    curves <- predict(quick_survnet(Surv(time, status) ~ ., data), data, "survival", times = 0:50)
    expect_true(all(curves >= 0 & curves <= 1))
  }
  one_event <- transform(clean, status = seq_along(status) == 3)
  expect_true(all(is.finite(predict(quick_survnet(Surv(time, status) ~ ., one_event), clean))))
})

test_that("x may be a data frame, or a dense or sparse matrix", {
  skip_if_not_installed("Matrix")
  x <- model.matrix(reference)
  for (given in list(clean[3:5], x, unname(x), Matrix::Matrix(x, sparse = TRUE))) {
    fit <- survnet(given, reference$y, hidden = 0)
    expect_equal(unname(coef(fit)), unname(coef(reference)), tolerance = 1e-6)
    expect_equal(predict(fit, given[2:1, ]), predict(fit, given)[2:1])
  }
})

test_that("the columns of a matrix are matched by name wherever there are names", {
  x <- model.matrix(reference)
  fit <- survnet(x, reference$y, hidden = 0)
  expected <- predict(fit, x)
  expect_equal(predict(fit, cbind(extra = 1, x[, 4:1])), expected)
  expect_equal(predict(fit, as.data.frame(x[, 4:1])), expected)
  expect_abort(predict(fit, x[, -2]), "no column `dose`")
  expect_warn(by_position <- predict(fit, unname(x)), "no column names")
  expect_equal(unname(by_position), unname(expected))

  colnames(x)[2] <- "age"
  fit <- survnet(x, reference$y, hidden = 0)
  expect_equal(predict(fit, x), expected)
  expect_abort(predict(fit, x[, 4:1]), "names repeat")
})

test_that("x and y take strata and offsets, as a formula does", {
  data <- cbind(clean, shift = clean$dose / 10)
  expected <- linear_cox(data, Surv(time, status) ~ age + strata(arm) + offset(shift))
  fit <- survnet(data[c("age", "arm", "shift")], reference$y, strata = arm, offset = shift,
                 hidden = 0)
  expect_equal(predict(fit, data, "survival", times = 30),
               predict(expected, data, "survival", times = 30))
  expect_abort(predict(fit, data["age"]), "no column `arm`")
})

test_that("new data is converted to the training data's units and column order", {
  data <- clean[c("time", "status")]
  data$age <- as.difftime(clean$age, units = "weeks")
  data$m <- cbind(dose = clean$dose, drug = clean$arm == "drug")
  fit <- linear_cox(data)
  expected <- predict(fit, data)
  units(data$age) <- "hours"
  data$m <- data$m[, 2:1]
  expect_equal(predict(fit, data), expected)
})

test_that("print counts every row that was left out", {
  clean$dose[1:2] <- NA
  clean$arm[3] <- ""
  fit <- survnet(Surv(time, status) ~ ., clean, subset = 1:70, weights = rep(1:0, c(66, 14)),
                 hidden = 0)
  printed <- paste(capture.output(print(fit)), collapse = " ")
  expect_identical(fit$dropped, c("outside the subset" = 10L, "missing values" = 3L,
                                  "zero weight" = 4L))
  for (count in paste0(fit$dropped, "\\D*", names(fit$dropped))) expect_match(printed, count)
  expect_equal(quick_survnet(Surv(time, status) ~ ., clean)$n, 80)
})
