# Single columns: their types, their missing values, and what new data must match.

is_text <- function(value) is.character(value) || is.factor(value)

# Which columns are numeric vectors without a class. Wide data has little else, so this is the
# only thing done to each of them in turn.
are_numbers <- function(columns) {
  vapply(columns, function(v) is.numeric(v) && !is.object(v) && is.null(dim(v)), NA,
         USE.NAMES = FALSE)
}

# Removes the classes that only decorate a vector. Factors, dates and durations keep theirs.
bare_column <- function(value) {
  if (!is.object(value) || inherits(value, c("factor", "Date", "POSIXct", "difftime", "Surv"))) {
    value
  } else if (is_matrix(value)) {
    dense_matrix(value, "a sparse column")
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
  if (is.atomic(value) && is.array(value) && prod(dim(value)[-1]) == 1) dim(value) <- NULL
  if (!is_usable(value)) {
    abort(c(
      "{.var {readable(name)}} cannot be used: it is {.cls {class(value)}} of {typeof(value)}.",
      i = "Use numbers, logicals, text, factors, dates, durations or a numeric matrix."
    ), "column")
  }
  check_length(value, name, n)
  if (is_text(value)) blank_as_missing(value) else value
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

# read.csv() reads an empty cell as NA among numbers, but as "" among text.
blank_as_missing <- function(value) {
  seen <- if (is.factor(value)) levels(value) else unique(value)
  blank <- seen[grepl("^[ \t\r\n]*$", seen, useBytes = TRUE)]
  if (length(blank) > 0) value[value %in% blank] <- NA
  value
}

# Doubles without a class; a double vector or matrix comes back uncopied.
as_numbers <- function(value) {
  if (is.object(value)) value <- unclass(value)
  if (!is.double(value)) storage.mode(value) <- "double"
  value
}

# factor(), without first turning every value into text.
as_categories <- function(value) {
  if (is.factor(value)) {
    return(value)
  }
  seen <- unique(value)
  seen <- seen[order(if (is.character(seen)) readable(seen) else seen, na.last = NA)]
  labels <- as.character(if (is.numeric(seen)) as.double(seen) else seen)
  levels <- unique(labels)
  new_factor(match(labels, levels)[match(value, seen)], levels)
}

new_factor <- function(codes, levels, ordered = FALSE) {
  attributes(codes) <- list(levels = levels, class = c(if (ordered) "ordered", "factor"))
  codes
}

drop_unused <- function(value) {
  used <- tabulate(value, nlevels(value)) > 0
  if (all(used)) {
    return(value)
  }
  new_factor(cumsum(used)[as.integer(value)], levels(value)[used], is.ordered(value))
}

# Numbers from 1 for the distinct values, in order of appearance.
group_codes <- function(values) match(values, unique(values))

# A 0/1 matrix with a column for each of `classes`.
class_indicators <- function(values, classes) outer(values, classes, `==`) + 0

take_rows <- function(value, rows) {
  if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]
}

# Which of a list's vectors and matrices have a missing value.
have_missing <- function(values) {
  found <- engine_survey(values)$missing
  for (j in which(is.na(found))) found[j] <- anyNA(unclass(values[[j]]))
  found
}

missing_rows <- function(value) {
  if (is.matrix(value)) rowSums(is.na(unclass(value))) > 0 else is.na(value)
}

# `value` holds doubles.
check_finite <- function(value, name) {
  if (!engine_survey(list(value))$infinite) {
    return(invisible())
  }
  at <- which(is.infinite(value))[1]
  if (is.matrix(value)) {
    column <- matrix_names(value)[(at - 1) %/% nrow(value) + 1]
    name <- if (nzchar(name)) paste0(name, "[, ", column, "]") else column
  }
  abort(c(
    "{.var {readable(name)}} has the infinite value {.val {value[at]}}.",
    i = "Replace it with a finite number or with {.code NA}."
  ))
}

column_type <- function(value) {
  value <- bare_column(value)
  if (is_text(value)) {
    "text or a factor"
  } else if (is.logical(value) && all(is.na(value))) {
    "empty"
  } else if (is.matrix(value) && ncol(value) > 1) {
    paste("a matrix of", ncol(value), "columns")
  } else if (is.numeric(value)) {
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
    templates[[name]] <- column_template(columns[[j]], name %in% unlist(in_calls))
  }
  list(variables = as.character(names(columns)), types = types, templates = templates)
}

column_template <- function(value, in_call) {
  if (inherits(value, "difftime")) {
    as.difftime(numeric(), units = units(value))
  } else if (is.factor(value) && in_call) {
    new_factor(integer(), levels(value), is.ordered(value))
  } else if (is_matrix(value) && !inherits(value, "Surv") && length(colnames(value)) > 1) {
    matrix(0, 0, ncol(value), dimnames = list(NULL, colnames(value)))
  }
}
