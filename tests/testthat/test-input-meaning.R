spellings <- list(
  composed = identity,
  decomposed = function(text) gsub("\u00f6", "o\u0308", text),
  latin1 = function(text) iconv(text, "UTF-8", "latin1"),
  unmarked = function(text) `Encoding<-`(text, "unknown"),
  unmarked_latin1 = function(text) `Encoding<-`(iconv(text, "UTF-8", "latin1"), "unknown")
)

spelt_data <- function(spell, as = identity) {
  data <- patients()[c("time", "status", "age")]
  data$place <- as(spell(rep_len(c("Malm\u00f6", "Malmp", "Lund", "Malmn"), 80)))
  data[[spell("st\u00f6rlek")]] <- patients()$dose
  data
}

test_that("neither encoding nor Unicode form changes levels, names, strata or classes", {
  skip_if_not(l10n_info()[["UTF-8"]])
  towns <- spellings$decomposed("Malm\u00f6")
  formulas <- c(
    time ~ ., place ~ age, time ~ age + strata(place), time ~ I(place %in% towns),
    time ~ I(place == "Malmo\u0308") + relevel(factor(place), "Malm\u00f6"),
    as.formula("time ~ log(st\u00f6rlek)"), as.formula("time ~ . - st\u00f6rlek")
  )
  for (formula in formulas) {
    expected <- read_design(formula, spelt_data(identity))
    for (spell in spellings) {
      found <- read_design(formula, spelt_data(spell))
      expect_identical(found[c("x", "y", "strata")], expected[c("x", "y", "strata")])
      expect_identical(found$blueprint$columns, expected$blueprint$columns)
      new <- spelt_data(spellings$decomposed, factor)
      expect_identical(read_newdata(found$blueprint, new)[c("x", "strata")],
                       expected[c("x", "strata")])
      expect_identical(read_newdata(expected$blueprint, spelt_data(spell))$x, expected$x)
    }
  }
  expect_identical(sum(read_design(formulas[[4]], spelt_data(identity))$x[[1]]), 20)
})

test_that("several spellings in one column are one level, and a matrix may respell its names", {
  skip_if_not(l10n_info()[["UTF-8"]])
  place <- rep_len(c(vapply(spellings, function(spell) spell("Malm\u00f6"), ""), "Lund"), 80)
  for (value in list(place, factor(place, unique(place)))) {
    expect_length(read_design(time ~ place, cbind(patients(), place = value))$blueprint$columns, 1)
  }
  x <- as.matrix(spelt_data(identity)[c(3, 5)])
  blueprint <- read_xy(x, 1:80, list(), NULL, "contrasts", plain_response)$blueprint
  for (spell in spellings) {
    expect_equal(read_newdata(blueprint, as.matrix(spelt_data(spell)[c(5, 3)]))$x, list(x),
                 ignore_attr = TRUE)
  }
})

test_that("a subset finds its text however that is spelt", {
  skip_if_not(l10n_info()[["UTF-8"]])
  town <- spellings$decomposed("Malm\u00f6")
  for (spell in spellings) {
    data <- spelt_data(spell)
    expect_identical(read_design(time ~ age, data, subset = place == "Malm\u00f6")$n, 20L)
    expect_identical(read_design(time ~ age, data, subset = place != town)$n, 60L)
  }
})

test_that("a term means for one new row what it means to R for all of them", {
  data <- transform(patients(), sex = rep(c(2, 10), 40), grade = rep_len(1:3, 80))
  terms <- expression(
    factor(sex, labels = c("m", "f")), base::factor(grade, labels = "g"), factor(grade, 3:1),
    ordered(grade, labels = c("low", "mid", "high")), factor(arm, labels = c("a", "b", "a")),
    factor(age > 60, labels = c("young", "old")), as.integer(factor(sex, labels = c("m", "f"))),
    as.integer(ordered(arm)), as.integer(interaction(arm, sex)), interaction(arm, sex),
    as.numeric(as.factor(grade)), as.integer(droplevels(factor(grade, 0:3))),
    cut(age, quantile(age), include.lowest = TRUE), cut(age, c(0, 60, Inf), labels = FALSE),
    ifelse(age > median(age), "old", "young"), ifelse(sex == 2, dose, FALSE), scale(age, 50, 10),
    scale(age, TRUE, FALSE), scale(age)[, 1], poly(age, 3)[, 2], poly(age, 2, raw = TRUE),
    I(dose / max(dose)), pmin(age, quantile(age, 0.9)), paste(arm, sex), factor(age > mean(age))
  )
  for (term in terms) {
    formula <- eval(call("~", quote(time), term))
    input <- expect_silent(read_design(formula, data))
    expected <- model.matrix(formula, data)[, -1, drop = FALSE]
    alone <- lapply(1:6, function(row) design_matrix(read_newdata(input$blueprint, data[row, ])))
    expect_equal(do.call(rbind, alone), expected[1:6, , drop = FALSE], ignore_attr = TRUE,
                 label = deparse1(term))
  }
  blueprint <- read_design(time ~ factor(sex, labels = c("m", "f")), data)$blueprint
  expect_warn(read_newdata(blueprint, data.frame(sex = 3)), "`sex`.*not seen")
})

test_that("strata and outcomes keep what they learnt", {
  data <- transform(patients(), sex = rep(1:2, 40))
  formula <- time ~ dose + strata(age > median(age)) + strata(factor(sex, labels = c("m", "f")))
  input <- read_design(formula, data)
  expect_match(input$blueprint$strata_levels[1], "age > median(age)=FALSE", fixed = TRUE)
  for (row in 1:4) {
    expect_identical(read_newdata(input$blueprint, data[row, ])$strata, input$strata[row])
  }
  blueprint <- read_design(factor(sex, labels = c("m", "f")) ~ age, data)$blueprint
  expect_identical(as.character(read_response(blueprint, data[2, ])), "f")
  formula <- Surv(time, factor(status * sex, labels = c("none", "a", "b"))) ~ age
  row <- which(data$status * data$sex == 2)[1]
  expect_identical(read_response(read_design(formula, data)$blueprint, data[row, ])[[1, 2]], 2)
})

test_that("a term that depends on the other rows is flagged, whatever its type", {
  data <- transform(patients(), gappy = replace(dose, 5, NA), site = c(rep(1:2, 39), 3:4))
  third <- function(x) c("low", "mid", "high")[ceiling(3 * rank(x) / length(x))]
  above <- function(x) x > median(x)
  impute <- function(x) replace(x, is.na(x), mean(x, na.rm = TRUE))
  lump <- function(x) ifelse(table(x)[as.character(x)] > 5, x, "other")
  quartile <- function(x) cut(x, quantile(x), include.lowest = TRUE)
  capped <- function(x) pmin(x, quantile(x, 0.9))
  modal <- function(x) replace(x, is.na(x), names(which.max(table(x))))
  data$stage <- replace(rep(c("a", "a", "a", "b"), 20), 6, NA)
  terms <- expression(
    capped(age), modal(stage),
    third(age), factor(third(age)), above(age), impute(gappy), lump(site), quartile(dose),
    ave(dose, arm), duplicated(arm), cumsum(dose), ecdf(age)(age), strata(third(age)),
    offset(rank(age)), I(dose - c(0, head(dose, -1))), seq_along(age), I(age * 1:2)
  )
  for (term in terms) {
    expect_warn(read_design(eval(call("~", quote(time), term)), data), "depends on the other rows")
  }
  for (formula in c(cut(time, 3) ~ age, Surv(rank(time), status) ~ age)) {
    expect_warn(read_design(formula, data), "depends on the other rows")
  }
})

test_that("arithmetic in the response is arithmetic", {
  shift <- 2
  formulas <- c(mpg + 1 ~ wt, 1 + mpg + hp ~ wt, mpg + shift ~ wt, mpg - wt ~ wt, -mpg ~ wt,
                mpg + mean(hp) ~ wt, (mpg + hp) ~ wt, mpg / 2 + 1 ~ wt)
  for (formula in formulas) {
    input <- read_design(formula, mtcars)
    expected <- unname(model.response(model.frame(formula, mtcars)))
    expect_equal(input$y$values, matrix(expected))
    expect_equal(read_response(input$blueprint, mtcars[3, ]), expected[3])
  }
})

test_that("a stratum that training did not see is missing, with a warning", {
  blueprint <- read_design(time ~ age + strata(sex), lung)$blueprint
  expect_warn(new <- read_newdata(blueprint, data.frame(age = 60, sex = 2:3)), "sex=3")
  expect_identical(new$strata, c(2L, NA))
})

test_that("nothing that a fit keeps of its data holds a row name", {
  data <- patients()
  data$dose[7] <- NA
  labels <- rownames(data) <- paste0("patient-", 1:80)
  named <- function(value) setNames(value, labels)
  x <- as.matrix(data[c("age", "dose")])
  y <- Surv(named(data$time), data$status)
  fits <- list(
    survnet(Surv(time, status) ~ scale(age) + dose, data, subset = labels[-1], hidden = 0),
    survnet(x, y, weights = named(data$age), strata = named(data$arm),
            offset = named(data$age / 99), na.action = na.exclude, hidden = 0),
    mlp_fit(x, named(data$time), hidden = 0)
  )
  for (fit in fits) {
    fit$call <- NULL
    expect_length(grepRaw("patient-", serialize(fit, NULL)), 0)
  }
})
