# The user's own models, which net_cv() runs on the network's folds.

check_compare <- function(compare) {
  if (length(compare) == 0) {
    return(invisible())
  }
  if (!is.list(compare) || !rlang::is_dictionaryish(compare) ||
        !all(vapply(compare, is.function, NA))) {
    abort(c(
      "{.arg compare} must be a list of functions, each with a name of its own.",
      i = "Such as {.code list(cox = function(data) coxph(Surv(time, status) ~ age, data))}."
    ), "argument")
  }
  taken <- grep(
    "^(network|linear|difference|metric|time|lower|upper|folds|network - .*)$", names(compare),
    value = TRUE
  )
  if (length(taken) > 0) {
    abort("{.arg compare} cannot use the name {.val {taken}}, which the result has.", "argument")
  }
}

# The model that `make` fits to the learner's rows, in the form of as_scorable().
rival_model <- function(make, learner) {
  offered <- learner[c("y", "weights")]
  names(offered) <- c("y", "weights")
  offered <- offered[names(offered) %in% names(formals(make))[-1]]
  # By name, or the model's call would hold the data.
  call <- as.call(c(quote(make), quote(data), sapply(names(offered), as.name)))
  scope <- list2env(c(offered, list(make = make)), parent = baseenv())
  delayedAssign("data", learner$table, assign.env = scope)
  fit <- eval(call, scope)
  if (rlang::env_binding_are_lazy(scope, "data") && length(offered) == 0) {
    abort("The function does not use the rows that it is given, so it may have seen those held
           out.")
  }
  model <- as_scorable(fit, environment(make) %||% globalenv())
  with_outcome_kind(model, learner$y, learner$model)
}

# One fit of the user's model, which says how it can be scored before any fold is.
first_rival <- function(make, name, learner, tasks) {
  for (task in tasks) {
    model <- tryCatch(
      with_seed(1, suppressWarnings(rival_model(make, learner_rows(learner, -task$held_out)))),
      error = identity
    )
    if (!inherits(model, "error")) {
      check_rival_outcome(model, name, learner)
      return(model)
    }
  }
  abort("Every fit of {.val {name}} in {.arg compare} failed.", "fit", parent = model)
}

check_rival_outcome <- function(model, name, learner) {
  classes <- c("binary", "multiclass")
  kinds <- c(model$kind, learner$model$kind)
  same <- kinds[1] == kinds[2] || all(kinds %in% classes)
  # Without a formula, the function names the outcome as it likes.
  own <- if (same && !is.null(learner$formula)) {
    tryCatch(model$response(learner$table), survnet_error = function(error) NULL)
  }
  if (!is.null(own)) {
    meaning <- function(y) outcome_meaning(observed_rows(learner$model, learner$data, y))
    same <- identical(meaning(own), meaning(learner$y))
  }
  if (!same) abort("{.val {name}} in {.arg compare} does not have the network's outcome.")
}
