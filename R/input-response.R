# The left-hand side of a formula, in the training data and again in new data.

learn_response <- function(lhs, source) {
  label <- brief(lhs)
  found <- call_variables(lhs, source)
  lhs <- found$call
  parts <- outcome_parts(lhs, found$columns, source$scope)
  for (part in Filter(is.name, parts)) find_variables(as.character(part), source)
  value <- evaluate_response(parts, found$columns, source$scope, label, source$n)

  parts <- lapply(parts, learn_outcome_call, value, found$columns, source$scope)
  status <- status_argument(parts[[1]], value)
  codes <- if (!is.null(status)) try_call(status, found$columns, source$scope)
  has_causes <- !is.null(codes) && !is.null(attr(value, "states"))
  if (has_causes) parts[[1]] <- freeze_causes(parts[[1]], status, codes)
  one_two <- !has_causes && is.numeric(codes) && max(codes, 0, na.rm = TRUE) == 2
  list(value = value, label = label, needed = found$needed, blueprint = c(
    describe_columns(found$columns, if (is.call(lhs)) names(found$columns)),
    list(parts = parts, label = label, status_one_two = if (one_two) status)
  ))
}

# Surv() reads a status in the light of all rows, which read_response() allows for, so only its
# arguments are looked at.
learn_outcome_call <- function(expr, outcome, columns, scope) {
  if (function_name(expr) == "Surv") {
    for (i in which(vapply(expr, is.call, NA))) {
      if (i > 1) expr[[i]] <- learn_outcome_call(expr[[i]], NULL, columns, scope)
    }
    return(expr)
  }
  value <- if (is.call(expr) && !inherits(outcome, "Surv")) try_call(expr, columns, scope)
  if (!is.atomic(value) || NROW(value) < 2) {
    return(expr)
  }
  used <- columns[names(columns) %in% all.vars(expr)]
  frozen <- freeze_call(expr, value, used, scope)
  if (length(used) > 0) check_row_by_row(frozen, bare_column(value), used, scope, brief(expr))
  frozen
}

# `y1 + y2` is two outcomes, but `y + 1` and `y1 - y2` are arithmetic.
outcome_parts <- function(lhs, columns, scope) {
  sum <- split_sum(lhs)
  constant <- function(part) length(try_call(part, columns, scope)) == 1
  several <- length(sum$parts) > 1 && all(sum$added) && !any(vapply(sum$parts, constant, NA))
  if (several) sum$parts else list(lhs)
}

read_response <- function(blueprint, newdata, arg = "newdata") {
  response <- blueprint$response
  if (is.null(response)) {
    abort("This model was fitted to {.arg x} and {.arg y}, so {.arg {arg}} has no outcome.")
  }
  table <- as_table(newdata, arg, response$variables)
  # Only a call depends on its columns' types: a class may come as a number, a factor or text.
  columns <- conform_columns(response, table, strict = FALSE)
  scope <- formula_scope(environment(blueprint$formula))
  value <- evaluate_response(response$parts, columns, scope, response$label, table$n)
  if (!is.null(response$status_one_two)) {
    # Surv() knows 1/2 coding by seeing a 2, and would take rows that are all censored for events.
    codes <- evaluate_call(response$status_one_two, columns, scope)
    if (is.numeric(codes) && all(codes == 1, na.rm = TRUE)) value[, ncol(value)] <- codes - 1
  }
  value
}

evaluate_response <- function(parts, columns, scope, label, n) {
  values <- lapply(parts, function(part) {
    value <- withCallingHandlers(
      tryCatch(
        evaluate_call(part, columns, scope),
        error = function(error) abort_call(label, columns, error)
      ),
      warning = function(warning) translate_surv_warning(warning, label)
    )
    response_column(value, label, n %||% NROW(value))
  })
  if (length(values) == 1) {
    return(values[[1]])
  }
  bind_responses(stats::setNames(values, vapply(parts, brief, "")))
}

# Surv() turns a status that it cannot read into NA, and reads 0/1/2 as NA/censored/event.
translate_surv_warning <- function(warning, label) {
  message <- conditionMessage(warning)
  if (grepl("^(Invalid status value|Status must be)", message)) {
    abort(c(
      "The status in {.code {label}} must be 0/1, 1/2 or logical.",
      i = "For competing risks, make it a factor whose first level means censored."
    ))
  }
  if (grepl("^(Stop time must be|Invalid interval)", message)) {
    warn("Some rows of {.code {label}} do not end after they start, and count as missing.")
    invokeRestart("muffleWarning")
  }
}

status_argument <- function(lhs, value) {
  with_status <- c("right", "counting", "mright", "mcounting")
  if (function_name(lhs) == "Surv" && isTRUE(attr(value, "type") %in% with_status)) {
    arguments <- as.list(match.call(survival::Surv, lhs))
    arguments[["event"]] %||% arguments[["time2"]]
  }
}

# In new rows of which none is censored, factor(status) would take the first cause for censoring.
freeze_causes <- function(lhs, status, codes) {
  at <- Position(function(part) identical(part, status), as.list(lhs), right = TRUE)
  lhs[[at]] <- call(".known_levels", status, levels(as.factor(codes)), brief(status))
  lhs
}

response_column <- function(value, label, n) {
  if (is.data.frame(value)) {
    columns <- model_columns(as_table(value, label)$columns, n)
    return(if (length(columns) == 1) columns[[1]] else bind_responses(columns))
  }
  if (!inherits(value, "Surv")) {
    return(dense_block(model_column(value, label, n)))
  }
  check_length(value, label, n)
  value
}

bind_responses <- function(values) {
  usable <- vapply(values, function(v) (is.numeric(v) || is.logical(v)) && !is.object(v), NA)
  if (!all(usable)) {
    abort(c(
      "With several outcomes, each must be numeric or logical.",
      x = "{.var {readable(names(values)[!usable])}} {?is/are} not."
    ))
  }
  for (name in names(values)) check_length(values[[name]], name, NROW(values[[1]]))
  do.call(cbind, values)
}
