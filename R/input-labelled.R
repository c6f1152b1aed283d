# New rows with their outcome, read as the training rows were.

# `trained` is a reader's result or a fit. Gives `x`, `n`, `y`, `weights`, `offset` and `strata`, as
# a reader does, for the usable `rows` of `data`. `y` is for a fit to x and y. `complete` also
# leaves out the rows that lack a predictor.
read_labelled <- function(trained, data, arg = "validation", y = NULL, complete = FALSE) {
  blueprint <- trained$blueprint
  new <- read_newdata(blueprint, data, arg = arg)
  check_row_count(new$n, arg)
  y <- response_column(y %||% read_response(blueprint, data, arg), "y", new$n)
  weights <- new_weights((trained[["arguments"]] %||% trained$call)[["weights"]], data, new$n, arg)
  fixed <- Filter(Negate(is.null), c(list(y = y, weights = weights), new[c("offset", "strata")]))
  unusable <- FALSE
  for (value in c(fixed, if (complete) new$x)) unusable <- unusable | missing_rows(value)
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
  c(list(x = new$x, n = length(rows), rows = rows), fixed)
}

# Weights that were no column of the training data belong to those rows alone.
new_weights <- function(expr, data, n, arg) {
  if (is.null(expr)) {
    return(NULL)
  }
  used <- all.vars(expr)
  columns <- as_table(data, arg, used)$columns
  if (length(used) == 0 || !all(used %in% names(columns))) {
    warn("{.arg {arg}} lacks the weights {.code {brief(expr)}}, so its rows count equally.")
    return(NULL)
  }
  given <- list(weights = rlang::new_quosure(expr, globalenv()))
  weights <- read_weights(evaluate_extras(given, columns)$weights, n)
  check_weights(weights)
  weights
}

recode_times <- function(y, known, arg) {
  outcome <- survival_outcome(y, arg)
  if (outcome$type != known$type || !identical(outcome$causes, known$causes)) {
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
  } else if (!is.null(known$levels)) {
    y <- class_codes(y, known$levels, arg) - 1
  }
  known$values <- matrix(as_numbers(y), NROW(y))
  check_finite(known$values, arg)
  known
}

class_codes <- function(y, levels, arg) {
  classes <- drop_unused(as_categories(y))
  # TRUE and 1 name the same class.
  plain <- function(text) ifelse(text %in% c("FALSE", "TRUE"), as.integer(text == "TRUE"), text)
  at <- match_text(plain(levels(classes)), plain(levels))
  if (anyNA(at)) {
    abort("The outcome of {.arg {arg}} has {quoted(levels(classes)[is.na(at)])}, but the fit knows
           only {quoted(levels)}.")
  }
  at[as.integer(classes)]
}
