test_that("every exported function has a maker of random calls", {
  exports <- getNamespaceExports("survnet")
  functions <- Filter(function(name) is.function(getExportedValue("survnet", name)), exports)
  # linear() marks a term of a formula, and otherwise returns whatever it is given.
  expect_identical(setdiff(functions, names(argument_makers)), "linear")
})

# SURVNET_RANDOM_CASES=10000 makes this a long run. run_case(random_case(seed)) repeats a failure.
test_that("a random call ends in a finite result or in one of the package's errors", {
  withr::local_preserve_seed()
  withr::local_pdf(NULL)
  seeds <- seq_len(as.integer(Sys.getenv("SURVNET_RANDOM_CASES", "200")))
  faults <- character()
  refused <- 0
  for (seed in seeds) {
    case <- random_case(seed)
    result <- run_case(case)
    refused <- refused + inherits(result, "error")
    faults <- c(faults, sprintf("seed %d, %s(): %s", seed, case$name, fault_in(result)))
  }
  expect_identical(faults, character())
  # Refusing everything would pass too.
  expect_lt(refused / length(seeds), 0.65)
})
