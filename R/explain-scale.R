# The one number that Shapley values explain. A scale has a `name`, a function to `predict` it as
# a user would, and what the engine needs: `type`, `at`, `cause`, and which `column` of `columns`.
# `sign` is -1 where it falls as the engine's number rises.

shap_scale <- function(fit, type, times, cause, outcome) {
  if (inherits(fit, "survnet")) {
    if (!is.null(outcome)) abort("A survival fit takes {.arg cause}, not {.arg outcome}.")
    return(shap_survival_scale(fit, type, times, cause))
  }
  if (!is.null(c(times, cause))) {
    abort("{.arg times} and {.arg cause} are for survival models.", "argument")
  }
  shap_response_scale(fit, type, outcome)
}

curve_scales <- c(
  cif = "risk by time", survival = "survival at time", cumhaz = "cumulative hazard by time",
  rmst = "mean survival up to time"
)

shap_survival_scale <- function(fit, type, times, cause) {
  type <- type %||% if (is.null(times)) "lp" else "cif"
  type <- one_of(type, c("lp", names(curve_scales)), "type")
  if (type != "lp") {
    times <- numbers_where(times, "times", "one finite time of 0 or more", is_time)
  }
  number <- cause_number(fit$y$causes, cause %||% fit[["cause"]])
  named <- if (!type %in% c("survival", "rmst")) fit$y$causes[number]
  list(
    name = paste(c(
      if (type == "lp") "score" else c(curve_scales[[type]], format(times)),
      if (!is.null(named)) paste0("(", named, ")")
    ), collapse = " "),
    predict = function(fit, data) {
      as.vector(stats::predict(fit, data, type = type, times = times, cause = cause))
    },
    type = if (type == "lp") "score" else type, at = times, column = 1, columns = 1,
    cause = if (is.null(fit[["cause"]])) number else 1, sign = 1
  )
}

shap_response_scale <- function(fit, type, outcome) {
  type <- one_of(type %||% "response", c("response", "prob", "link"), "type")
  outputs <- length(fit$model$centre)
  classes <- fit$y$levels
  labels <- as.character(classes %||% fit[["tau"]] %||% fit$y$names)
  chosen <- chosen_outcome(outcome, labels, if (length(classes) == 2) 2 else 1)
  # One output serves two classes, and the first has what the second leaves.
  flipped <- length(labels) > outputs && chosen == 1
  column <- min(chosen, outputs)
  what <- if (fit$y$kind == "regression") "prediction" else "probability"
  whose <- paste0(if (!is.null(fit[["tau"]])) "quantile ", readable(labels[chosen]))
  list(
    name = paste(if (type == "link") "linear predictor" else what, "of", whose),
    predict = function(fit, data) {
      if (type != "link") {
        asked <- if (is.null(classes)) type else "prob"
        return(unname(as.matrix(stats::predict(fit, data, type = asked))[, chosen]))
      }
      request <- prediction_rows(fit, data)
      link <- matrix(request$outputs, outputs)[column, ]
      replace(if (flipped) -link else link, request$unknown, NA)
    },
    type = if (type != "link") "score", cause = 1, column = column, columns = outputs,
    sign = if (flipped) -1 else 1
  )
}

# A number that is also a name, such as class 1, is the name.
chosen_outcome <- function(outcome, labels, default) {
  if (is.null(outcome)) {
    default
  } else if (is.numeric(outcome) && isTRUE(outcome >= 1 & !outcome %in% labels)) {
    whole_number(outcome, "outcome", most = length(labels))
  } else {
    match(one_of(as.character(outcome), labels, "outcome"), labels)
  }
}

# The engine's values for the background, which predict() may move by a constant, and no more.
engine_shift <- function(fit, background, scale) {
  request <- suppressWarnings(prediction_rows(fit, background$data))
  own <- if (is.null(scale$type)) {
    matrix(request$outputs, scale$columns)[scale$column, ]
  } else {
    request[c("type", "at", "columns", "cause")] <-
      list(scale$type, scale$at, scale$columns, scale$cause - 1)
    engine_predict(fit$model, request)[, scale$column]
  }
  shifts <- background$predicted - scale$sign * own
  if (!isTRUE(diff(range(shifts)) <= 1e-8 * (1 + max(abs(own))))) {
    abort(c(
      "Shapley values are not available for the {scale$name} of this fit.",
      i = "Try {.code type = \"{if (inherits(fit, 'survnet')) 'lp' else 'link'}\"}."
    ))
  }
  stats::median(shifts)
}
