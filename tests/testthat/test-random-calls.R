test_that("every exported function has a maker of random calls", {
  exports <- getNamespaceExports("survnet")
  functions <- Filter(function(name) is.function(getExportedValue("survnet", name)), exports)
  # linear() marks a term of a formula, and otherwise returns whatever it is given.
  expect_identical(setdiff(functions, names(argument_makers)), "linear")
})

# SURVNET_RANDOM_CASES=10000 makes this a long run. run_case(random_case(seed)) repeats a failure.
test_that("a valid random call gives a sound result, and any other at worst one of our errors", {
  skip_if_not_installed("Matrix")
  withr::local_preserve_seed()
  withr::local_pdf(NULL)
  seeds <- seq_len(as.integer(Sys.getenv("SURVNET_RANDOM_CASES", "200")))
  faults <- character()
  refused <- 0
  for (seed in seeds) {
    case <- random_case(seed)
    result <- run_case(case)
    refused <- refused + inherits(result, "error")
    faults <- c(faults, sprintf("seed %d, %s(): %s", seed, case$name, faults_in(result, case)))
  }
  expect_identical(faults, character())
  expect_lt(refused / length(seeds), 0.2)
})
