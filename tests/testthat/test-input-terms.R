trial <- transform(patients(), site = rep(1:10, 8), sex = gl(2, 1, 80, c("f", "m")))

test_that("each column knows its term, as in model.matrix", {
  for (formula in c(time ~ ., time ~ arm * poly(age, 2) + dose:sex, time ~ 0 + arm + log(dose))) {
    blueprint <- read_design(formula, trial)$blueprint
    assign <- attr(model.matrix(formula, trial), "assign")
    expect_identical(blueprint$assign, assign[assign > 0])
    expect_identical(blueprint$term_labels, labels(terms(formula, data = trial)))
  }
  x <- as.matrix(trial[c("age", "dose")])
  blueprint <- read_xy(x, trial$time, list(), NULL, "contrasts", plain_response)$blueprint
  expect_identical(blueprint$term_labels[blueprint$assign], c("age", "dose"))
})

test_that("plain columns keep R's order when they are added and removed around other terms", {
  withr::local_seed(1)
  parts <- c(".", "age", "dose", "arm", "site", "sex", "age:sex", "dose * arm", "log(age)", "1",
             "(age + site)", "(. - dose)", "(arm + dose + age)^2")
  for (i in 1:100) {
    signs <- sample(c("+", "+", "-"), 6, TRUE)
    rhs <- paste(signs, sample(parts, 6, TRUE), collapse = "")
    formula <- as.formula(paste("time ~ status", rhs))
    if (length(labels(terms(formula, data = trial))) == 0) next
    expect_identical(
      read_design(formula, trial)$blueprint$columns,
      setdiff(colnames(model.matrix(formula, trial)), "(Intercept)"), label = deparse1(formula)
    )
  }
})

test_that("linear terms get contrasts and coxph's names, whatever the coding", {
  read <- function(formula) read_design(formula, trial, coding = "indicators")
  linear_columns <- function(formula) with(read(formula)$blueprint, columns[linear])
  input <- read(Surv(time, status) ~ . + linear(arm) + arm)
  expect_identical(input$blueprint$columns,
                   c("age", "dose", "site", "sexm", "armplacebo", "armsurgery"))
  expect_identical(input$blueprint$linear, 5:6)
  expect_equal(design_matrix(input)[, 5:6], model.matrix(~arm, trial)[, -1], ignore_attr = TRUE)
  expect_identical(linear_columns(time ~ survnet::linear(age, sex) + linear(log(dose)) + site),
                   c("age", "sexm", "log(dose)"))
  expect_false("dose" %in% read(time ~ linear(log(dose)) + .)$blueprint$columns)
  expected <- names(coef(coxph(Surv(time, status) ~ arm * age, trial)))
  expect_identical(linear_columns(time ~ linear(arm * age) + .^2), expected)
  expect_identical(linear_columns(time ~ linear(arm) * linear(age) + dose), expected)
  expect_abort(read(time ~ linear(arm) * age), "Only part of `arm:age`")
  expect_abort(read(time ~ linear()), "one or more terms")
  expect_identical(linear(trial$arm), trial$arm)
  expect_abort(lm(time ~ linear(age, dose), trial), "takes one term")
})

test_that("rows that lack a linear term are left out", {
  trial$age[1:2] <- NA
  trial$dose[3] <- NA
  expect_identical(read_design(time ~ linear(age) + dose, trial, coding = "indicators")$rows, 3:80)
})

test_that("a cluster is no predictor, and follows the rows", {
  trial$site[2] <- NA
  input <- read_design(Surv(time, status) ~ . + survival::cluster(site), trial, subset = age > 50)
  expect_identical(input$blueprint$variables, c("age", "dose", "arm", "sex"))
  expect_false(2 %in% input$rows)
  expect_identical(input$cluster, group_codes(trial$site[input$rows]))
  expect_identical(read_newdata(input$blueprint, trial[names(trial) != "site"])$n, 80L)
  expect_identical(read_design(time ~ cluster(paste(sex)), trial)$cluster, rep(1:2, 40))
  expect_abort(read_design(time ~ cluster(site) + cluster(sex), trial), "one `cluster")
})

test_that("initial states and the labels of subjects follow the rows", {
  trial$who <- paste0("P", trial$site)
  input <- read_design(Surv(time, status) ~ ., trial, id = who, istate = arm, subset = 80:11)
  expect_identical(input$blueprint$variables, c("age", "dose", "site", "sex"))
  expect_identical(input$istate, factor(trial$arm[80:11]))
  expect_identical(input$id_labels[input$id], trial$who[80:11])
})

test_that("a blueprint gives the terms and the model frame of R's own fits", {
  trial$grade <- ordered(trial$site %% 3)
  formulas <- c(
    time ~ ., log(time) ~ sex:arm + arm + poly(age, 2) * grade + offset(dose), time ~ 1,
    time ~ 0 + relevel(factor(arm), "surgery") + scale(dose)
  )
  for (formula in formulas) {
    blueprint <- read_design(formula, trial)$blueprint
    expected <- lm(formula, trial)
    terms <- blueprint_terms(blueprint)
    expect_identical(labels(terms), labels(terms(expected)))
    frame <- blueprint_frame(blueprint, trial[c(5, 9), ])
    expect_setequal(names(frame), names(expected$model))
    expect_equal(model.response(frame), model.response(expected$model)[c(5, 9)])
    expect_equal(model.offset(frame), expected$offset[c(5, 9)])
    expect_equal(model.matrix(terms, frame)[, ], model.matrix(expected)[c(5, 9), ])
    expect_equal(model.matrix(terms, trial), model.matrix(expected), ignore_attr = TRUE)
  }
  blueprint <- read_design(Surv(time, status) ~ linear(age) + strata(sex), trial)$blueprint
  expect_identical(untangle.specials(blueprint_terms(blueprint), "strata")$vars, "strata(sex)")
  expect_equal(blueprint_frame(blueprint, trial)[[1]], with(trial, Surv(time, status)))
  given <- rlang::quos(strata = sex)
  blueprint <- read_xy(trial[c("age", "sex")], trial$time, given, NULL, "contrasts", plain_response)
  expect_named(blueprint_frame(blueprint$blueprint, trial), c("age", "strata(sex)"))
})
