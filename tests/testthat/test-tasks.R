test_that("results and the caller's random stream are the same on two workers", {
  skip_if_not_installed("future")
  data <- simulated_cohort(100)
  squared <- function(value) value^2
  formula <- Surv(time, status) ~ x + squared(noise)
  resampled_results <- function() {
    withr::local_seed(1)
    tuned <- net_tune(formula, data, list(dropout = c(0, 0.2)), folds = 2, control = quick)
    fit <- attr(tuned, "fit")
    list(
      attr(tuned, "scores"), net_cv(fit, data, folds = 2),
      net_bootstrap(fit, data, data[1:2, ], times = 1, resamples = 3), stream = runif(1)
    )
  }
  sequential <- resampled_results()
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  expect_identical(resampled_results(), sequential)

  withr::local_options(contrasts = c("contr.sum", "contr.poly"))
  read <- run_tasks(list(a = list("contrasts")), getOption, list(), "Tasks")
  expect_identical(read$a, getOption("contrasts"))

  report <- function(fails) {
    if (fails) stop("no luck") else c(Sys.getpid(), parallelly::availableCores())
  }
  environment(report) <- baseenv()
  tasks <- list(a = list(FALSE), b = list(TRUE), c = list(FALSE))
  expect_warning(results <- run_tasks(tasks, report, list(), "Tasks"), "In b: no luck")
  reports <- do.call(rbind, results)
  expect_false(any(reports[, 1] == Sys.getpid()))
  expect_equal(reports[, 2], c(a = 1, c = 1))
})

test_that("tasks take only their seeds from the caller's stream", {
  withr::local_seed(1, .rng_kind = "L'Ecuyer-CMRG")
  expected <- withr::with_preserve_seed(c(draw_seeds(2), runif(1)))
  draws <- run_tasks(list(a = list(5), b = list(5)), runif, list(), "Tasks")
  expect_identical(runif(1), expected[3])
  expect_false(identical(draws$a, draws$b))
})

test_that("a warning that repeats is given once, and progress shows", {
  tasks <- list(a = list("{odd}"), b = list("{odd}"))
  complain <- function(text) warn("Found {text}.")
  expect_identical(
    capture_warnings(run_tasks(tasks, complain, list(), "Tasks")), "In a and 1 more: Found {odd}."
  )
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_output(run_tasks(tasks, identity, list(), "Tasks"), "2/2")
})
