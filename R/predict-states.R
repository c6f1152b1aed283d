# The probability of each state.

state_names <- function(fit) {
  y <- fit$y
  entered <- y$causes %||% y[["event"]] %||% "event"
  y[["states"]] %||% c(y[["first_state"]] %||% unnamed_state, entered)
}

# Each row's state to start in, counted from zero, or NULL for where the training subjects began.
starting_states <- function(fit, newdata, istate, rows) {
  columns <- if (is.list(newdata)) as_table(newdata, "newdata")$columns
  if (rlang::quo_is_null(istate)) {
    fitted <- fit$call[["istate"]]
    if (is.null(newdata) && !is.null(fitted)) {
      return(if (!is.null(fit$y[["from"]])) fit$y$from - 1L)
    }
    if (!is.name(fitted) || !as.character(fitted) %in% names(columns)) {
      return(NULL)
    }
    istate <- rlang::new_quosure(fitted, emptyenv())
  }
  # A state often shares its name with the column that records it.
  written <- rlang::quo_get_expr(istate)
  value <- if (names_state(written, fit)) written else column_argument(istate, columns, "istate")
  if (!is.null(value)) state_numbers(fit, value, rows)
}

names_state <- function(code, fit) {
  rlang::is_string(code) && !is.na(match_text(code, state_names(fit)))
}

# Counted from 0.
state_numbers <- function(fit, value, rows) {
  if (!is.atomic(value) || !length(value) %in% c(1, rows)) {
    abort_value("istate", "one state, or one for each row", value)
  }
  names <- readable(as.character(value))
  state <- match_text(names, state_names(fit))
  unknown <- names[is.na(state) & !is.na(names)]
  if (length(unknown) > 0) one_of(unknown[1], state_names(fit), "istate")
  rep_len(state - 1L, rows)
}

predict_states <- function(fit, request, times, given) {
  states <- state_names(fit)
  request$unknown <- c(request$unknown, which(is.na(request$from)))
  if (anyNA(request$from)) request$from[is.na(request$from)] <- 0L
  find <- if (is.null(fit$y[["states"]])) absorbing_states else moving_states
  values <- find(fit, request, times, given)
  dim(values) <- c(nrow(values), length(times), length(states))
  dimnames(values) <- list(request$subjects, as.character(times), states)
  values
}

moving_states <- function(fit, request, times, given) {
  starting_in <- function(from) {
    request$from <- from
    predict_curves(fit, request, "state", times, given, layers = length(fit$y$states))
  }
  if (!is.null(request$from)) {
    return(starting_in(request$from))
  }
  first <- which(fit$y$initial > 0)
  if (length(first) > 1 && !is.null(given)) {
    abort("{.arg given} needs {.arg istate}, as the subjects began in several states.", "argument")
  }
  subjects <- length(request$subjects %||% seq_len(request$rows))
  part <- function(state) fit$y$initial[state] * starting_in(rep(state - 1L, subjects))
  Reduce(`+`, lapply(first, part))
}

# With one state to leave, any head's survival and incidences are the answer.
absorbing_states <- function(fit, request, times, given) {
  from <- request$from
  request$from <- NULL
  incidence <- function(cause) {
    request$cause <- cause - 1
    predict_curves(fit, request, "cif", times, given)
  }
  causes <- seq_len(max(1, length(fit$y$causes)))
  survival <- predict_curves(fit, request, "survival", times, given)
  values <- do.call(cbind, c(list(survival), lapply(causes, incidence)))
  gone <- which(from > 0)
  values[gone, ] <- outer(from[gone], rep(c(0, causes), each = length(times)), "==")
  values
}
