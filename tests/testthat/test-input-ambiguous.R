with_column <- function(name, value, data = patients()) {
  data[[name]] <- value
  data
}

read_all <- function(data, ...) read_design(Surv(time, status) ~ ., data, ...)

test_that("numbers read as text are refused, naming the column and the cause", {
  dose <- patients()$dose
  refused <- function(text, cause) {
    expect_abort(read_all(with_column("dose", text)), paste0("`dose` holds.*", cause))
  }
  refused(chartr(".", ",", dose), "decimal commas")
  refused(replace(dose, 7, "n/a"), "\"n/a\" means missing")
  refused(replace(dose, 7, "<0.1"), "<0.1")
  refused(replace(rep(0:1, 40), 7, "N/A"), "\"N/A\" means missing")
  refused(paste0(dose, "%"), "signs")
  refused(paste(dose, "mg"), "units")
  refused(as.character(dose), "as.numeric")
  refused(format(as.Date("2020-01-01") + 1:80), "as.Date")
  expect_warn(read_all(with_column("dose", factor(replace(round(dose, 1), 7, "n/a")))), "n/a")
})

test_that("text in the outcome is diagnosed too", {
  data <- patients()
  expect_abort(read_all(with_column("time", replace(data$time, 3, "n/a"))), "`time`.*n/a")
  expect_abort(read_all(with_column("status", c("dead", "alive"))), "`status` holds text")
  commas <- with_column("dose", chartr(".", ",", data$dose))
  expect_abort(read_design(dose ~ age, commas), "`dose`.*decimal commas")
})

test_that("categories that merely contain digits pass in silence", {
  categories <- list(
    c("1", "2", "3", "4"), c("1", "2", "3+", "unknown"), c("<=20", "20-50", ">50", "none"),
    c("T1", "T2", "1a", "1b"), c("+", "-"), c("\u7537", "\u5973"),
    factor(seq(0.5, 10, by = 0.5))
  )
  for (values in categories) expect_silent(read_all(with_column("stage", rep_len(values, 80))))
})

test_that("levels that are probably one level, or missing, draw a warning", {
  arm <- patients()$arm
  expect_warn(read_all(with_column("arm", replace(arm, 1, "Drug"))), "`arm`.*case or spaces")
  expect_warn(read_all(with_column("arm", replace(arm, 1, "drug "))), "\"drug \"")
  expect_warn(read_all(with_column("arm", replace(arm, 1, "drug."))), "`arm`.*full stop")
  expect_warn(read_all(with_column("arm", replace(arm, 1, "dru\u0308g"))), "`arm`.*accents")
  expect_warn(read_all(with_column("arm", replace(arm, 1, "n/a"))), "`arm`.*n/a")
  expect_warn(read_design(arm ~ age, with_column("arm", replace(arm, 1, "DRUG"))), "`arm`")
})

test_that("an identifier swept in by the dot is reported, and a named one is not", {
  expect_warn(read_design(Surv(rtime, recur) ~ ., rotterdam), "`pid` looks like an identifier")
  expect_warn(read_all(with_column("X", 1:80)), "`X` looks like an identifier")
  expect_warn(read_all(with_column("patient_id", rep(1:40 * 7, 2))), "`patient_id`")
  named <- with_column("name", paste0("P", 1:80))
  expect_warn(input <- read_all(named), "`name` looks like an identifier, and is left out")
  expect_identical(input$blueprint, read_all(patients())$blueprint, ignore_formula_env = TRUE)
  expect_silent(read_design(Surv(time, status) ~ . - name, named))
  expect_silent(read_design(Surv(time, status) ~ . + name, named))
  expect_silent(read_all(named, id = name))
  expect_silent(read_all(with_column("lipid", 1:80 * 3)))
})

test_that("a copy of the outcome among the predictors is reported", {
  data <- patients()
  y <- Surv(data$time, data$status)
  expect_warn(read_xy(data, y, list(), NULL, "contrasts", survival_outcome), "`time` is a copy")
})

test_that("impossible values are refused by name", {
  data <- patients()
  expect_abort(read_all(with_column("dose", replace(data$dose, 2, Inf))), "`dose`.*Inf")
  expect_abort(read_design(time ~ log(status), data), "`log.status.`.*-Inf")
  expect_abort(read_design(time ~ offset(log(status)), data), "offset.*-Inf")
  x <- cbind(a = 1:3, b = c(1, -Inf, 2))
  expect_abort(read_xy(x, 1:3, list(), NULL, "contrasts", plain_response), "`b`.*-Inf")
  expect_abort(read_all(with_column("time", replace(data$time, 2, -3))), "negative time, -3")
  expect_abort(read_all(with_column("time", replace(data$time, 2, Inf))), "infinite time")
  expect_abort(read_all(data, weights = age - 60), "`weights` has a negative value")
  expect_abort(read_all(data, weights = arm), "`weights` must be a numeric")
  expect_abort(read_all(data, weights = 1:3), "`weights` has 3 values, but the data has 80 rows")
  expect_abort(read_all(data, weights = 0 * age), "`weights` is zero")
  expect_abort(read_all(with_column("notes", as.list(1:80))), "`notes` cannot be used")
})

test_that("a status that Surv would misread is refused", {
  expect_abort(read_all(with_column("status", rep_len(0:2, 80))), "make it a factor")
  sorted <- factor(rep_len(c("cancer", "censored", "other"), 80))
  expect_abort(read_all(with_column("status", sorted)), "\"censored\" would be a kind")
  expect_abort(read_all(with_column("status", factor(c("dead", "well")))), "would be censoring")
})

test_that("different columns with one name are refused, and identical ones are one column", {
  data <- patients()
  expect_abort(read_all(cbind(data, age = data$dose)), "named `age`")
  expect_identical(read_all(cbind(data, age = data$age))$x, read_all(data)$x)
})

test_that("a column whose type changed since the fit is refused", {
  data <- with_column("seen", as.Date("2020-01-01") + 3 * 1:80)
  blueprint <- read_design(Surv(time, status) ~ log(age) + dose + arm + seen, data)$blueprint
  changed <- function(name, value, pattern) {
    expect_abort(read_newdata(blueprint, with_column(name, value, data)), pattern)
  }
  changed("dose", replace(data$dose, 1, "n/a"), "`dose` was numeric.*text.*n/a")
  changed("age", factor(data$age), "`age` was numeric.*factor")
  changed("arm", 1, "`arm` was text or a factor.*numeric")
  changed("seen", as.POSIXct(data$seen), "`seen` was a date.*date-time")
  changed("dose", Inf, "`dose`.*Inf")
})

test_that("users' text is never taken for a message template", {
  data <- with_column("{stop('x')} 100%s", rep(c("{a}", "{A}"), 40))
  expect_warn(read_all(data), "100%s.*\\{a\\}")
})
