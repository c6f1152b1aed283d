coded_patients <- function(n = 120, width = 70) {
  skip_if_not_installed("Matrix")
  data <- patients(n)
  withr::with_seed(2, {
    data$codes <- Matrix::rsparsematrix(n, width, 0.03)
    data$site <- factor(sample(rep_len(1:40, n)))
  })
  colnames(data$codes) <- paste0("c", seq_len(width))
  data
}

read_matrix <- function(x) read_xy(x, seq_len(nrow(x)), list(), NULL, "contrasts", plain_response)

test_that("factors and their interactions travel as level codes", {
  data <- coded_patients()
  data$site[3] <- data$arm[5] <- NA
  for (formula in c(time ~ site * arm, time ~ site + arm + site:arm:dose, time ~ codes * arm)) {
    input <- read_design(formula, data, na_action = na.pass)
    expect_true(all(vapply(input$x, function(block) is_codes(block) || is_sparse(block), NA)))
    dense <- replace(data, "codes", list(as.matrix(data$codes)))
    expected <- model.matrix(formula, model.frame(formula, dense, na.action = NULL))[, -1]
    expect_identical(input$blueprint$columns, colnames(expected))
    expect_equal(design_matrix(input), expected, ignore_attr = TRUE)
    for (rows in list(7, 5:1)) {
      new <- read_newdata(input$blueprint, data[rows, ])
      expect_equal(design_matrix(new), expected[rows, , drop = FALSE], ignore_attr = TRUE)
    }
  }
})

test_that("every sparse class is read as its numbers, and stays sparse", {
  x <- coded_patients(70)$codes
  kinds <- list(
    methods::as(x, "TsparseMatrix"), methods::as(x, "RsparseMatrix"), methods::as(x, "nMatrix"),
    x > 0, Matrix::forceSymmetric(x), Matrix::triu(x), Matrix::Diagonal(70),
    methods::as(70:1, "pMatrix"), methods::as(rep(1:7, 10), "indMatrix")
  )
  for (given in kinds) {
    data <- data.frame(y = 1:70)
    data$m <- given
    input <- read_matrix(given)
    column <- read_design(y ~ m, data)
    news <- list(read_newdata(input$blueprint, given), read_newdata(column$blueprint, data))
    for (found in c(list(input, column), news)) {
      expect_s4_class(found$x[[1]], "dgCMatrix")
      expect_equal(design_matrix(found), as.matrix(given) + 0, ignore_attr = TRUE)
    }
  }
})

test_that("a sparse matrix gives the fit and the predictions of its dense copy", {
  data <- coded_patients()
  dense <- replace(data, "codes", list(as.matrix(data$codes)))
  y <- Surv(data$time, data$status)
  expected <- predict(quick_survnet(dense$codes, y), dense$codes)
  fit <- quick_survnet(data$codes, y)
  for (new in list(data$codes, data$codes[, 70:1], dense$codes, as.data.frame(dense$codes))) {
    expect_equal(predict(fit, new), expected, tolerance = 1e-6)
  }
  expect_equal(predict(fit, data$codes[4, ]), expected[4], tolerance = 1e-6)
  expect_length(predict(fit, data$codes[0, ]), 0)

  formula <- Surv(time, status) ~ .
  expected <- predict(quick_survnet(formula, dense, subset = age > 50), dense)
  fit <- quick_survnet(formula, data, subset = age > 50)
  data$codes <- cbind(extra = 1, data$codes[, 70:1])
  expect_equal(predict(fit, data), expected, tolerance = 1e-6)

  data$codes <- data$codes[, 2:4]
  found <- linear_cox(data, Surv(time, status) ~ age + arm + log1p(abs(codes)))
  expected <- coxph(Surv(time, status) ~ age + arm + log1p(abs(as.matrix(codes))), data)
  expect_equal(unname(coef(found)), unname(coef(expected)), tolerance = 1e-5)
})

test_that("a sparse matrix must be finite, and new ones must have its columns", {
  data <- coded_patients()
  whole <- read_matrix(data$codes)$blueprint
  column <- read_design(time ~ age + codes, data)$blueprint
  for (value in c(NA, NaN, -Inf)) {
    bad <- data
    bad$codes[9, 12] <- value
    pattern <- paste0("c12.* value ", value)
    expect_abort(read_matrix(bad$codes), pattern)
    expect_abort(read_design(time ~ age + codes, bad), pattern)
    expect_abort(read_newdata(whole, bad$codes), pattern)
    expect_abort(read_newdata(column, bad), pattern)
  }
  data$codes <- data$codes[, -5]
  expect_abort(read_newdata(whole, data$codes), "no column `c5`")
  expect_abort(read_newdata(column, data), "`codes` has no column `c5`")
  colnames(data$codes) <- NULL
  expect_abort(read_newdata(whole, data$codes), "69 columns")
  expect_abort(read_newdata(column, data), "69 columns")
  data$codes <- cbind(data$codes, 0)
  expect_warn(read_newdata(column, data), "no column names")
})

test_that("memory follows the stored values", {
  skip_if_not_installed("Matrix")
  withr::local_options(survnet.max_memory = 2e7)
  data <- data.frame(y = sin(1:20000), dose = cos(1:20000), site = gl(5000, 4))
  data$codes <- Matrix::sparseMatrix(1:20000, 20000:1)
  input <- read_design(y ~ codes + site * dose, data, coding = "indicators", subset = -1)
  expect_length(input$blueprint$columns, 30001)
  expect_error(read_design(y ~ scale(codes), data), "scale", class = "survnet_error_memory")
  expect_lt(object.size(read_newdata(input$blueprint, data)$x), 1e6)
})
