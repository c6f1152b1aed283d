# Independent fits, run here or on the workers of the user's future plan. Each has its own seed,
# so the results do not depend on where they ran.

# Calls `work` with each element of `tasks`, a named list of argument lists, and with `shared`.
# Gives the values, NULL where a task failed, with the reasons in the attribute "failures".
# `here` is for users' own functions, which may rely on anything in their session.
run_tasks <- function(tasks, work, shared, label, seeds = draw_seeds(length(tasks)),
                      essential = TRUE, here = FALSE) {
  force(seeds)
  quiet <- isFALSE(shared$learner$options[["verbose"]])
  bar <- if (!quiet) cli::cli_progress_bar(label, total = length(tasks))
  finished <- function(outcome) {
    if (!quiet) cli::cli_progress_update(id = bar)
    outcome
  }
  jobs <- Map(function(task, seed) list(work, c(task, shared), seed), tasks, seeds)
  outcomes <- if (!here && isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")) {
    keeping_random_stream(run_on_workers(jobs, finished))
  } else {
    lapply(jobs, function(job) finished(do.call(attempt_task, job)))
  }
  report_tasks(stats::setNames(outcomes, names(tasks)), essential)
}

attempt_task <- function(work, arguments, seed, settings = list()) {
  if (length(settings) > 0) rlang::local_options(!!!settings)
  warnings <- list()
  keep_warning <- function(warning) {
    warnings[[length(warnings) + 1]] <<- bare_condition(warning)
    invokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    withCallingHandlers(
      list(value = with_seed(
        seed, do.call(work, arguments, quote = TRUE), "Mersenne-Twister", "Inversion", "Rejection"
      )),
      warning = keep_warning
    ),
    error = failed_task
  )
  c(outcome, list(warnings = warnings))
}

failed_task <- function(error) list(error = bare_condition(error))

# Without its call and backtrace, which can hold the data.
bare_condition <- function(condition) {
  structure(
    list(message = conditionMessage(condition), call = NULL),
    class = grep("^(survnet_|error$|warning$|condition$)", class(condition), value = TRUE)
  )
}

run_on_workers <- function(jobs, finished) {
  # A worker is a new session, without the caller's options. These are the ones that a fit reads.
  settings <- lapply(
    stats::setNames(nm = c("contrasts", "na.action", "survnet.max_memory")), getOption
  )
  # These plans start one worker for each core. A scheduler's job may use the cores it was given.
  if (inherits(future::plan(), c("cluster", "multicore"))) settings$mc.cores <- 1L
  outcomes <- vector("list", length(jobs))
  running <- list()
  collect <- function(name, wait) {
    outcome <- tryCatch(
      if (wait || future::resolved(running[[name]])) future::value(running[[name]]),
      error = failed_task
    )
    if (!is.null(outcome)) {
      outcomes[[as.integer(name)]] <<- finished(outcome)
      running[[name]] <<- NULL
    }
  }
  for (index in seq_along(jobs)) {
    tryCatch(
      running[[as.character(index)]] <- future::future(
        quote(do.call(attempt_task, job)),
        substitute = FALSE, envir = baseenv(), packages = "survnet", seed = NULL,
        globals = list(attempt_task = attempt_task, job = c(jobs[[index]], list(settings)))
      ),
      error = function(error) outcomes[[index]] <<- finished(failed_task(error))
    )
    for (name in names(running)) collect(name, wait = FALSE)
  }
  for (name in names(running)) collect(name, wait = TRUE)
  outcomes
}

report_tasks <- function(outcomes, essential) {
  errors <- Filter(Negate(is.null), lapply(outcomes, `[[`, "error"))
  if (essential && length(errors) == length(outcomes)) {
    abort("Every fit failed.", "fit", parent = errors[[1]])
  }
  # One warning of each kind is enough; they tend to repeat from fit to fit.
  warnings <- lapply(outcomes, `[[`, "warnings")
  origins <- rep(names(outcomes), lengths(warnings))
  warnings <- unlist(unname(warnings), recursive = FALSE)
  kinds <- vapply(warnings, function(one) gsub("[0-9.]", "", one$message), character(1))
  for (first in which(!duplicated(kinds))) {
    warning <- warnings[[first]]
    others <- length(unique(origins[kinds == kinds[first]])) - 1
    if (!inherits(warning, "survnet_warning_unused")) {
      warning$message <- paste0(
        "In ", origins[first], if (others > 0) paste(" and", others, "more"), ": ", warning$message
      )
    } else if (others + 1 < length(outcomes)) {
      next # The option serves other candidates.
    }
    warning(warning)
  }
  failures <- data.frame(
    task = as.character(names(errors)),
    message = unname(vapply(errors, conditionMessage, character(1)))
  )
  if (length(errors) > 0) {
    warn(c(
      "{length(errors)} of {length(outcomes)} fits failed and {cli::qty(length(errors))}{?is/are}
       left out.",
      x = "In {failures$task[1]}: {failures$message[1]}"
    ), "failed_fit")
  }
  structure(lapply(outcomes, `[[`, "value"), failures = failures)
}
