# Single columns: their types, and what new data must match.

# Which columns are numeric vectors without a class. Wide data has little else, and a compiled
# loop is four times as fast as vapply().
are_numbers <- function(columns) {
  found <- logical(length(columns))
  for (j in seq_along(columns)) {
    v <- columns[[j]]
    found[j] <- (is.double(v) || is.integer(v)) && !is.object(v) && is.null(dim(v))
  }
  found
}

# Removes the classes that only decorate a vector. Factors, dates and durations keep theirs.
bare_column <- function(value) {
  if (!is.object(value) || inherits(value, c("factor", "Date", "POSIXct", "difftime", "Surv"))) {
    value
  } else if (is_matrix(value)) {
    bare_matrix(value)
  } else if (inherits(value, "POSIXlt")) {
    as.POSIXct(value)
  } else if (inherits(value, "integer64")) {
    rlang::check_installed("bit64")
    as.double(value)
  } else if (is.atomic(value)) {
    without_declared_missing(unclass(value))
  } else {
    value
  }
}

# SPSS files declare codes, such as 99, that mean missing.
without_declared_missing <- function(value) {
  codes <- attr(value, "na_values")
  range <- attr(value, "na_range")
  if (!is.null(codes)) value[value %in% codes] <- NA
  if (!is.null(range)) value[which(value >= range[1] & value <= range[2])] <- NA
  value
}

model_columns <- function(columns, n) {
  for (j in which(!are_numbers(columns) | lengths(columns, FALSE) != n)) {
    columns[[j]] <- model_column(columns[[j]], names(columns)[j], n)
  }
  columns
}

# A column that can enter a model: n numbers, logicals or categories, or a numeric matrix.
model_column <- function(value, name, n) {
  value <- bare_column(value)
  if (is_sparse(value)) check_finite(value, name)
  if (is_sparse(value) && ncol(value) <= 1) value <- dense_block(value)
  if (is.atomic(value) && is.array(value) && prod(dim(value)[-1]) == 1) dim(value) <- NULL
  if (!is_sparse(value) && !is_usable(value)) {
    abort(c(
      "{.var {readable(name)}} cannot be used: it is {.cls {class(value)}} of {typeof(value)}.",
      i = "Use numbers, logicals, text, factors, dates, durations or a numeric matrix."
    ), "column")
  }
  check_length(value, name, n)
  if (is_text(value)) readable_column(value) else value
}

is_usable <- function(value) {
  types <- c("double", "integer", "logical", if (!is.array(value)) "character")
  typeof(value) %in% types && length(dim(value)) <= 2 && NCOL(value) > 0 && !inherits(value, "Surv")
}

check_length <- function(value, name, n) {
  if (NROW(value) != n) {
    abort("{.var {readable(name)}} has {NROW(value)} value{?s}, but the data has {n} row{?s}.")
  }
}

column_type <- function(value) {
  value <- bare_column(value)
  if (is_text(value)) {
    "text or a factor"
  } else if (is.logical(value) && all(is.na(value))) {
    "empty"
  } else if (is_matrix(value) && ncol(value) > 1) {
    paste("a matrix of", ncol(value), "columns")
  } else if (is.numeric(value) || is_sparse(value)) {
    "numeric"
  } else if (is.logical(value)) {
    "logical"
  } else {
    known <- c(Date = "a date", POSIXct = "a date-time", difftime = "a duration")
    c(known[inherits(value, names(known), which = TRUE) > 0], typeof(value))[[1]]
  }
}

# What the blueprint keeps of the variables: a type for each, and an empty template of those whose
# units, column names or (inside a call) level order give their values a meaning.
describe_columns <- function(columns, in_calls = NULL) {
  types <- rep("numeric", length(columns))
  templates <- list()
  for (j in which(!are_numbers(columns))) {
    name <- names(columns)[j]
    types[j] <- column_type(columns[[j]])
    templates[[name]] <- column_template(columns[[j]], name %in% in_calls)
  }
  list(variables = as.character(names(columns)), types = types, templates = templates)
}

column_template <- function(value, in_call) {
  if (inherits(value, "difftime")) {
    as.difftime(numeric(), units = units(value))
  } else if (is.factor(value) && in_call) {
    new_factor(integer(), unique(readable(levels(value))), is.ordered(value))
  } else if (is_matrix(value) && !inherits(value, "Surv") && length(colnames(value)) > 1) {
    matrix(0, 0, ncol(value), dimnames = list(NULL, colnames(value)))
  }
}
