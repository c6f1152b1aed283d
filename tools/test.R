# Runs the R tests against the installed package. A failure or a warning is an error, and so is a
# skipped test under --no-skips.

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  package = "survnet", load_package = "installed", reporter = "check",
  stop_on_failure = TRUE, stop_on_warning = TRUE
))

skipped <- results$test[results$skipped]
failed <- sum(results$failed, results$error)
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(results$passed), failed, length(skipped)))
if ("--no-skips" %in% commandArgs(trailingOnly = TRUE) && length(skipped) > 0) {
  stop("These tests were skipped:\n", paste(skipped, collapse = "\n"), call. = FALSE)
}
