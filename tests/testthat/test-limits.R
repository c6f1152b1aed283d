test_that("a design that is too large is refused before it is built", {
  wide <- as.data.frame(matrix(seq_len(3 * 600), 3))
  expect_abort(mlp_fit(V1 ~ .^2, wide), "limit is 250000")
  many <- data.frame(y = 1:2000, a = factor(1:2000), b = factor(2000:1))
  expect_abort(mlp_fit(y ~ a:b, many), "`a:b` makes")
  withr::local_options(survnet.max_memory = 1e7)
  many$m <- matrix(sin(1:60000), 2000)
  expect_error(mlp_fit(y ~ m:poly(y, 20), many), "m:poly", class = "survnet_error_memory")
})

test_that("a sparse matrix that would have to be made dense is refused", {
  skip_if_not_installed("Matrix")
  x <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e7, 1e5))
  expect_error(mlp_fit(V1 ~ ., x), "dense copy of `data`", class = "survnet_error_memory")
})

test_that("too many rows or columns are refused before anything is read", {
  skip_if_not_installed("Matrix")
  long <- Matrix::sparseMatrix(1, 1, dims = c(2^30, 1))
  expect_error(mlp_fit(long, seq_len(2^30)), "is 1,073,741,823", class = "survnet_error_limit")
  wide <- Matrix::sparseMatrix(1, 1, dims = c(3, 2e6))
  expect_error(mlp_fit(wide, 1:3), "limit is 1,000,000", class = "survnet_error_limit")
})

test_that("R's own failure to allocate gets the same class", {
  expect_error(within_memory(numeric(2^50), "a test"), "a test", class = "survnet_error_memory")
  expect_error(within_memory(stop("something else"), "a test"), class = "simpleError")
})

test_that("under ulimit -v, what does not fit is refused within a second", {
  skip_on_cran()
  skip_on_os(c("windows", "mac", "solaris"))
  child <- quote({
    suppressMessages(library(survnet))
    formula <- Surv(time, status) ~ age
    fit <- survnet(formula, lung, hidden = 4, ensemble = 1, epochs = 2, threads = 1)
    rows <- data.frame(age = rep(60, 1e5), y = 1:1e5)
    rows$wide <- rows$wide2 <- matrix(1, 1e5, 60)
    jobs <- expression(
      network = survnet(formula, lung, hidden = c(20000, 20000), threads = 2),
      ensemble = survnet(formula, lung, hidden = c(1000, 1000), ensemble = 1000, threads = 2),
      batch = mlp_fit(y ~ age, rows, hidden = 1e6, batch_size = 1e5, recipe = "plain", threads = 2),
      prediction = predict(fit, rows, "survival", times = 1:5000 / 10),
      design = mlp_fit(y ~ wide:wide2, rows, threads = 2)
    )
    outcome <- function(job) {
      spent <- system.time(result <- tryCatch(eval(job), error = identity), gcFirst = FALSE)
      data.frame(class = class(result)[1], seconds = sum(spent[1:2]))
    }
    found <- do.call(rbind, lapply(jobs, outcome))
    saveRDS(list(found = found, after = predict(fit, lung)), commandArgs(TRUE))
  })
  script <- withr::local_tempfile(lines = deparse(child))
  result <- withr::local_tempfile()
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = ":"), R_TESTS = "", OPENBLAS_NUM_THREADS = "1"
  )
  command <- shQuote(c(file.path(R.home("bin"), "Rscript"), script, result))
  expect_identical(system(paste("ulimit -v 2000000;", paste(command, collapse = " "))), 0L)
  result <- readRDS(result)
  expect_identical(result$found$class, rep("survnet_error_memory", 5))
  expect_lt(max(result$found$seconds), 1)
  expect_true(all(is.finite(result$after)))
})

test_that("a dot takes 20,000 columns through a fit and a prediction", {
  withr::local_seed(1)
  wide <- as.data.frame(matrix(rnorm(30 * 20000), 30))
  wide$time <- rexp(30)
  fit <- quick_survnet(Surv(time) ~ ., wide)
  expect_length(fit$blueprint$columns, 20000)
  expect_true(all(is.finite(predict(fit, wide))))
})
