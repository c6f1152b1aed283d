mixed <- withr::with_seed(1, {
  n <- 72
  frame <- data.frame(
    y = rnorm(n), a = rnorm(n), b = runif(n), f = gl(3, 1, n), g = sample(c("u", "v"), n, TRUE),
    o = ordered(sample(3, n, TRUE)), l = runif(n) > 0.5, "my var" = rnorm(n), check.names = FALSE
  )
  frame$m <- matrix(rnorm(2 * n), n)
  frame
})

expect_model_matrix <- function(formula, data = mixed) {
  expected <- model.matrix(formula, data)
  expected <- expected[, colnames(expected) != "(Intercept)", drop = FALSE]
  input <- read_design(formula, data)
  label <- deparse1(formula)
  expect_identical(input$blueprint$columns, as.character(colnames(expected)), label = label)
  expect_equal(c(design_matrix(input)), c(expected), label = label)
  for (rows in list(5, c(9, 2, 2))) {
    again <- read_newdata(input$blueprint, data[rows, rev(names(data))])
    expect_equal(c(design_matrix(again)), as.vector(expected[rows, ]), label = label)
  }
}

test_that("designs equal model.matrix, in training and for new rows", {
  power <- 3
  raise <- function(x) x^power
  formulas <- c(
    y ~ ., y ~ 1, y ~ . - a, y ~ .^2, y ~ f * g - 1, y ~ 0 + a:f, y ~ f - (1), y ~ -1 + a + l,
    y ~ f / a, y ~ a %in% f, y ~ m:f + o * l, y ~ `my var` * g, y ~ raise(a) + log(b),
    y ~ poly(a, 2) * g + splines::ns(b, 3), y ~ poly(a, b, degree = 2) + splines::bs(a, 4),
    y ~ factor(g) + relevel(f, "2") + as.numeric(o) + cut(b, c(0, 0.5, 1)),
    y ~ I(a - mean(a)) + scale(b) + I(scale(a)^2) + I(b > quantile(b, 0.3)),
    y ~ relevel(factor(g), "v") + as.numeric(factor(l)) + C(factor(o, ordered = FALSE), sum),
    y ~ sapply(a, function(value) value * power)
  )
  for (formula in formulas) expect_model_matrix(formula)
})

test_that("random formulas mean what they do in R", {
  withr::local_seed(2)
  leaves <- expression(a, b, f, g, o, l, log(b), poly(a, 2))
  draw <- function(depth) {
    if (depth == 0) {
      return(sample(leaves, 1)[[1]])
    }
    operator <- sample(c("+", "+", "+", ":", "*", "/", "%in%", "^"), 1)
    right <- if (operator == "^") 2 else call("(", draw(sample(depth, 1) - 1))
    call(operator, call("(", draw(depth - 1)), right)
  }
  for (i in 1:60) {
    rhs <- call("-", draw(3), if (i %% 3 == 0) 1 else draw(0))
    expect_model_matrix(eval(call("~", quote(y), rhs)))
  }
})

test_that("the chosen contrasts are used, and kept for prediction", {
  contrasts(mixed$f) <- contr.sum(3)
  expect_model_matrix(y ~ f * a, mixed)
  input <- withr::with_options(list(contrasts = c("contr.helmert", "contr.treatment")), {
    expect_model_matrix(y ~ g + o + l)
    read_design(y ~ g + o + l, mixed)
  })
  expect_equal(design_matrix(read_newdata(input$blueprint, mixed)), design_matrix(input))
})

test_that("indicator coding gives a column to each level, and keeps missing values", {
  data <- data.frame(
    y = 1:4, f = c("c", "a", NA, "b"), g = c("u", "v", "v", "u"), x = c(1, 2, 4, NA),
    o = ordered(c("low", "high", "mid", "low"), c("low", "mid", "high"))
  )
  input <- read_design(y ~ ., data, coding = "indicators")
  expect_identical(input$blueprint$columns, c("fa", "fb", "fc", "gv", "x", "o"))
  expect_equal(design_matrix(input), rbind(
    c(0, 0, 1, 0, 1, 1), c(1, 0, 0, 1, 2, 3), c(NA, NA, NA, 1, 4, 2), c(0, 1, 0, 0, NA, 1)
  ))
})

test_that("polynomials and splines pass missing values through", {
  mixed$a[3] <- NA
  input <- read_design(y ~ poly(a, 2) + splines::ns(a, 2), mixed, coding = "indicators")
  expect_equal(design_matrix(input)[-3, 1:2], poly(mixed$a[-3], 2), ignore_attr = TRUE)
  expect_equal(design_matrix(read_newdata(input$blueprint, mixed[3, ])), matrix(NA_real_, 1, 4))
})

test_that("strata and offsets are no predictors, and several of each combine", {
  formula <- Surv(rtime, recur) ~ age + strata(meno) + survival::strata(size, chemo) +
    offset(log(age)) + stats::offset(hormon)
  input <- read_design(formula, rotterdam)
  expect_identical(input$blueprint$columns, "age")
  expect_equal(input$offset, log(rotterdam$age) + rotterdam$hormon)
  expected <- with(rotterdam, strata(meno, size, chemo))
  expect_identical(input$strata, as.integer(expected))
  expect_identical(read_newdata(input$blueprint, rotterdam[700, ])$strata, input$strata[700])
  by_size <- read_design(Surv(rtime, recur) ~ strata(size), rotterdam)
  expect_identical(by_size$blueprint$strata_levels, levels(rotterdam$size))
  expect_identical(by_size$strata, as.integer(rotterdam$size))
})

test_that("an interaction with strata has the columns that coxph gives it", {
  formula <- Surv(time, status) ~ age * strata(sex)
  expected <- model.matrix(coxph(formula, lung))
  input <- read_design(formula, lung)
  expect_identical(input$blueprint$columns, colnames(expected))
  expect_equal(c(design_matrix(input)), c(expected))
})

test_that("Surv and strata are found when survival is not attached", {
  formula <- Surv(time, status) ~ age + strata(sex)
  environment(formula) <- baseenv()
  expect_identical(read_design(formula, lung)$blueprint$strata_levels, c("sex=1", "sex=2"))
})

test_that("variables may come from the workspace in training, but not in prediction", {
  response <- mixed$y
  dose <- mixed$a
  shift <- 2
  input <- read_design(response ~ I(dose + shift), NULL)
  expect_identical(input$blueprint$variables, "dose")
  expect_abort(read_newdata(input$blueprint, mixed), "dose")
  shift <- 100
  expect_equal(read_newdata(input$blueprint, data.frame(dose = 1, shift = 50))$x, list(3))
  expect_abort(read_newdata(read_design(y ~ mixed$a, mixed)$blueprint, mixed), "mixed")
})

test_that("a term that depends on the other rows draws a warning", {
  expect_warn(read_design(y ~ rank(a), mixed), "rank.a.*depends on the other rows")
  expect_warn(read_design(y ~ cut(a, 3), mixed), "depends on the other rows")
})

test_that("terms that would be misread are refused", {
  terms <- c(
    "log(linear(b))", "I(cluster(a))", "tt(a)", "frailty(f)", "frailty.gamma(f)", "pspline(a)",
    "ridge(a, b)", "(1 | f)", "a:cluster(f)", "log(tt(b))", "I(offset(a))"
  )
  for (term in terms) {
    expect_abort(read_design(reformulate(c("b", term), "y"), mixed), "not supported")
  }
  expect_abort(read_design(y ~ a:offset(b), mixed), "interaction")
  expect_abort(read_design(y ~ y + a, mixed), "outcome `y`")
  expect_abort(read_design(y ~ . - aa, mixed), "no column `aa`")
  expect_abort(read_design(y ~ `my vat`, mixed), "Did you mean `my var`")
  expect_abort(read_design(y ~ log(g), mixed), "`g` holds text")
  expect_abort(read_design(y ~ ., NULL), "`y`")
  expect_abort(read_design(y ~ 0, mixed), "nothing to fit")
  expect_abort(read_design(~a, mixed), "formula with an outcome")
})

test_that("the dot leaves out the weights and the id", {
  input <- read_design(y ~ ., mixed[c("y", "a", "b", "f")], weights = b, id = f)
  expect_identical(input$blueprint$columns, "a")
  expect_identical(input$id, as.integer(mixed$f))
})

test_that("20,000 columns are read by a dot or by name, and the blueprint can be saved", {
  wide <- as.data.frame(matrix(withr::with_seed(1, rnorm(5 * 20001)), 5))
  names <- names(wide)[-(1:2)]
  spelled <- as.formula(paste("V1 ~", paste(names(wide)[-1], collapse = " + "), "- V2"))
  for (formula in c(V1 ~ . - V2, spelled)) {
    blueprint <- unserialize(serialize(read_design(formula, wide)$blueprint, NULL))
    expect_identical(blueprint$columns, names)
    expect_identical(read_newdata(blueprint, rev(wide))$x, unname(as.list(wide[names])))
  }
  expect_identical(read_design(blueprint$formula, wide)$blueprint$columns, names)
})

test_that("clean columns and matrices are not copied", {
  same <- function(a, b) expect_identical(rlang::obj_address(a), rlang::obj_address(b))
  input <- read_design(y ~ a + f + m, mixed)
  same(input$x[[1]], mixed$a)
  same(input$x[[3]], mixed$m)
  same(read_newdata(input$blueprint, mixed)$x[[1]], mixed$a)
  x <- cbind(a = mixed$a, b = mixed$b)
  input <- read_xy(x, mixed$y, list(), NULL, "contrasts", plain_response)
  same(input$x[[1]], x)
  same(read_newdata(input$blueprint, x)$x[[1]], x)
})
