# New rows with their outcome, read as the training rows were.

# `trained` is a reader's result or a fit. Gives `x`, `n`, `y`, `weights`, `offset`, `strata`, `id`
# and `istate`, as a reader does, for the usable `rows` of `data`. `y` is for a fit to x and y.
# `complete` also leaves out the rows that lack a predictor.
read_labelled <- function(trained, data, arg = "validation", y = NULL, complete = FALSE) {
  new <- read_newdata(trained$blueprint, data, arg = arg)
  check_row_count(new$n, arg)
  y <- response_column(y %||% read_response(trained$blueprint, data, arg), "y", new$n)
  extras <- new_extras(as.list(trained[["arguments"]] %||% trained$call), data, arg)
  fixed <- c(list(y = y), read_extras(extras, new$n), Filter(length, new[c("offset", "strata")]))
  weights <- fixed$weights
  if (!is.null(weights)) check_weights(weights)
  unusable <- logical(new$n) | missing_rows(c(fixed, if (complete) new$x))
  if (!is.null(weights)) unusable <- unusable | weights == 0
  if (!is.null(trained$y[["trials"]])) unusable <- unusable | rowSums(as.matrix(y)) == 0
  rows <- which(!unusable, useNames = FALSE)
  if (length(rows) == 0) abort("{.arg {arg}} has no row that is complete enough to use.")
  if (any(unusable)) {
    fixed <- block_rows(fixed, rows)
    new$x <- block_rows(new$x, rows)
  }
  fixed$y <- if (is.null(trained$y[["status"]])) {
    recode_values(fixed$y, trained$y, arg)
  } else {
    recode_times(fixed$y, trained$y, arg)
  }
  c(list(x = new$x, n = length(rows), rows = rows), code_extras(fixed))
}

# An argument that was no column of the training data belongs to those rows alone.
new_extras <- function(written, data, arg) {
  written <- written[intersect(c("weights", "id", "istate"), names(written))]
  columns <- as_table(data, arg, as.character(unlist(lapply(written, all.vars))))$columns
  found <- Filter(function(expr) {
    length(all.vars(expr)) > 0 && all(all.vars(expr) %in% names(columns))
  }, written)
  if (!is.null(written$weights) && is.null(found$weights)) {
    warn("{.arg {arg}} lacks the weights {.code {brief(written$weights)}}, so its rows count
          equally.")
  }
  evaluate_extras(lapply(found, rlang::new_quosure, globalenv()), columns)
}

recode_times <- function(y, known, arg) {
  outcome <- survival_outcome(y, arg)
  # The causes of a multi-state model are its transitions, which are not yet known of these rows.
  same_causes <- !is.null(known[["states"]]) || identical(outcome$causes, known$causes)
  if (outcome$type != known$type || !same_causes) {
    abort("The outcome of {.arg {arg}} is of another type, or has other causes, than the fit's.")
  }
  if (max(outcome$status) == 0) abort("{.arg {arg}} has no events.")
  outcome
}

recode_values <- function(y, known, arg) {
  counted <- !is.null(known[["trials"]])
  if (NCOL(y) != ncol(known$values) + counted || is_text(y) && is.null(known$levels)) {
    abort("The outcome of {.arg {arg}} is {column_type(y)}, unlike that of the fit.")
  }
  if (counted) {
    if (min(y) < 0) abort("The outcome of {.arg {arg}} has a negative count.")
    known$trials <- unname(rowSums(y))
    y <- y[, 1] / known$trials
  } else if (!is.null(known$levels) && any(known$values %% 1 > 0)) {
    if (is_text(y) || any(y < 0 | y > 1)) abort("The outcome of {.arg {arg}} must be shares.")
  } else if (!is.null(known$levels)) {
    y <- class_codes(y, known$levels, arg) - 1
  }
  known$values <- matrix(as_numbers(y), NROW(y))
  check_finite(known$values, arg)
  known
}

class_codes <- function(y, levels, arg) {
  classes <- drop_unused(as_categories(y))
  at <- match_classes(levels(classes), levels)
  if (anyNA(at)) {
    abort("The outcome of {.arg {arg}} has {quoted(levels(classes)[is.na(at)])}, but the fit knows
           only {quoted(levels)}.")
  }
  at[as.integer(classes)]
}

# TRUE and 1 name the same class.
match_classes <- function(labels, levels) {
  plain <- function(text) ifelse(text %in% c("FALSE", "TRUE"), as.integer(text == "TRUE"), text)
  match_text(plain(labels), plain(levels))
}
