# The bootstrap that net_bootstrap() and net_effects() share.

is_unshrunken <- function(fit) is_classical(fit$control) && fit$control$penalty == 0

# The options that say what is modelled, or how the work is run, and not how it is learned.
model_options <- c(
  "head", "ties", "cuts", "cause", "family", "tau", "na.action", "threads", "verbose"
)

is_default <- function(options, search = NULL) {
  if (identical(options[["recipe"]], "auto")) options$recipe <- NULL
  is.null(search) && all(names(options) %in% model_options)
}

bootstrap_learner <- function(fit, data, y, extras, caller) {
  if (!inherits(fit, c("net_fit", "net_tune"))) {
    abort_value("fit", "from survnet() or mlp_fit() to be bootstrapped", fit)
  }
  learner <- as_learner(fit, data, y, extras, list(), caller)
  trained <- best_fit(fit)
  rows <- trained$n + sum(trained$dropped[names(trained$dropped) != "outside the subset"])
  if (nrow(learner$data) != rows) {
    warn("The fit was given {rows} rows, not {nrow(learner$data)}: use its training data.")
  }
  learner
}

# Adds each row's `unit`. A table of counts is `counted`, and a row of it may hold several subjects.
with_subjects <- function(learner) {
  parted <- with_units(learner)
  parted$counted <- !identical(parted$rows, learner$rows)
  parted
}

# A column for each resample, with the numbers in `statistic(fit, <arguments>)`. Their spread has
# "df" degrees of freedom.
bootstrap_draws <- function(learner, statistic, arguments, resamples) {
  resamples <- whole_number(resamples, "resamples", 2, 1e5)
  units <- max(learner$unit)
  if (units < 2) abort("The data has one subject or cluster, so it cannot be resampled.")
  tasks <- stats::setNames(vector("list", resamples), paste("resample", seq_len(resamples)))
  shared <- list(learner = learner, statistic = statistic, arguments = arguments)
  results <- run_tasks(tasks, bootstrap_draw, shared, "Resamples")
  draws <- do.call(cbind, results)
  structure(draws, df = max(1, min(ncol(draws), units) - 1), failures = attr(results, "failures"))
}

bootstrap_draw <- function(learner, statistic, arguments) {
  weights <- learner$weights %||% 1
  subjects <- 1
  if (learner$counted) {
    trials <- if (learner$model$kind == "binary" && NCOL(learner$y) == 2) rowSums(learner$y)
    subjects <- pmax(1, weights * (trials %||% 1))
  }
  # The mean of a row's subjects' exponential weights.
  factors <- stats::rgamma(max(learner$unit), subjects, subjects)
  learner$weights <- weights * factors[learner$unit]
  fit <- refit_quietly(learner)
  as.vector(suppressWarnings(do.call(statistic, c(list(fit), arguments))))
}

# The first fit has said what there is to say about the data, so only trouble in fitting is news.
refit_quietly <- function(learner) {
  withCallingHandlers(refit(learner), survnet_warning = function(warning) {
    if (!inherits(warning, c("survnet_warning_convergence", "survnet_warning_diverged"))) {
      invokeRestart("muffleWarning")
    }
  })
}
