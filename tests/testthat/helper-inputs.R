# Data and shorthands for the tests of the input layer.

patients <- function(n = 80, seed = 1) {
  withr::with_seed(seed, {
    age <- round(stats::rnorm(n, 60, 10))
    dose <- round(stats::runif(n, 1, 5), 2)
    arm <- sample(c("drug", "placebo", "surgery"), n, replace = TRUE)
    time <- ceiling(100 * stats::rexp(n, exp((age - 60) / 20 - (arm == "drug"))))
    data.frame(time, status = stats::rbinom(n, 1, 0.7), age, dose, arm)
  })
}

read_design <- function(formula, data, ..., coding = "contrasts", na_action = NULL) {
  outcome <- if ("Surv" %in% all.names(formula[[2]])) survival_outcome else plain_response
  read_formula(formula, data, rlang::enquos(...), na_action, coding, outcome)
}

design_matrix <- function(input) dense_design(input$x, input$n)

linear_cox <- function(data, formula = Surv(time, status) ~ .) {
  survnet(formula, data, hidden = 0, threads = 1)
}

quick_survnet <- function(...) {
  withr::with_seed(1, survnet(..., hidden = 3, ensemble = 1, epochs = 5, threads = 1))
}

# Runs `f` in a new R process, in which no package but R's own is attached.
in_new_process <- function(f, ..., timeout = 120) {
  testthat::skip_if_not_installed("callr")
  callr::r(f, list(...), timeout = timeout)
}

expect_abort <- function(object, pattern) {
  testthat::expect_error({{ object }}, pattern, class = "survnet_error")
}

expect_warn <- function(object, pattern) {
  testthat::expect_warning({{ object }}, pattern, class = "survnet_warning")
}
