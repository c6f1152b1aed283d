# Arguments that the verbs around a fit share.

check_level <- function(level, arg = "level") {
  numbers_where(level, arg, "a number between 0 and 1", function(x) x > 0 & x < 1)
}

some_of <- function(values, choices, arg) {
  if (!is.character(values) || length(values) == 0) abort_value(arg, "one or more names", values)
  unknown <- setdiff(values, choices)
  if (length(unknown) > 0) one_of(unknown[1], utils::head(choices, 50), arg)
  unique(values)
}

check_horizons <- function(times) {
  expected <- "finite numbers above 0"
  sort(unique(numbers_where(times, "times", expected, function(x) x > 0 & x < Inf, size = NULL)))
}

check_landmarks <- function(landmark, size = NULL) {
  if (!is.null(landmark)) {
    expected <- if (is.null(size)) "finite times of 0 or more" else "one finite time of 0 or more"
    sort(unique(numbers_where(landmark, "landmark", expected, is_time, size)))
  }
}

check_rows <- function(data, name) {
  if (missing(data) || is.null(data)) {
    abort("{.arg {name}} is needed: a fit does not keep its rows.")
  }
  data <- as_predictors(data, name)
  if (nrow(data) == 0) abort("{.arg {name}} has no rows.")
  if (is.data.frame(data)) as.data.frame(data) else data
}

check_outcome_rows <- function(y, data) {
  if (NROW(y) != nrow(data)) abort("{.arg y} has {NROW(y)} rows, but the data has {nrow(data)}.")
}

row_values <- function(quosure, data, name) {
  if (rlang::quo_is_null(quosure)) {
    return(NULL)
  }
  columns <- if (is.data.frame(data)) as_table(data, "data")$columns
  column_argument(quosure, columns, name)
}

row_weights <- function(quosure, data) {
  weights <- row_values(quosure, data, "weights")
  if (!is.null(weights)) {
    if (is.numeric(weights) && length(weights) == 1) weights <- rep(weights, nrow(data))
    weights <- read_weights(weights, nrow(data))
    check_weights(weights)
  }
  weights
}

one_for_each_row <- function(quosure, data, name) {
  labels <- row_values(quosure, data, name)
  if (!is.null(labels) && (!is.atomic(labels) || length(labels) != nrow(data))) {
    abort("{.arg {name}} must have one value for each of {nrow(data)} rows, not {length(labels)}.")
  }
  labels
}

row_labels <- function(quosure, data, name) {
  labels <- one_for_each_row(quosure, data, name)
  if (anyNA(labels)) abort("{.arg {name}} is missing in row {which(is.na(labels))[1]}.")
  # Large 64-bit identifiers would collide as doubles.
  if (inherits(labels, "integer64")) labels <- as.character(labels)
  if (!is.null(labels)) group_codes(labels)
}

row_groups <- function(quosure, data) {
  labels <- one_for_each_row(quosure, data, "by")
  if (is.null(labels)) {
    return(NULL)
  }
  groups <- as_categories(model_column(labels, "by", nrow(data)))
  if (nlevels(groups) > 20 && length(unique(groups)) > nrow(data) / 2) {
    abort(c(
      "{.arg by} has {length(unique(groups))} values in {nrow(data)} rows, too many to score.",
      i = "Make groups of them, for example with {.fn cut}."
    ))
  }
  groups
}

# Where each named variable is in the data. Columns without the fit's names are taken in order.
variable_positions <- function(variables, model, data) {
  variables <- some_of(variables %||% model$variables, model$variables, "variables")
  names <- if (is.data.frame(data)) names(data) else matrix_names(data)
  positions <- match(variables, if (any(model$variables %in% names)) names else model$variables)
  stats::setNames(positions, variables)
}

column_of <- function(data, position) {
  if (is.data.frame(data)) data[[position]] else data[, position]
}

with_column <- function(data, position, values) {
  if (is.data.frame(data)) data[[position]] <- values else data[, position] <- values
  data
}
