# Predictors and an outcome given apart. Every column of `x` is a term.

read_xy <- function(x, y, extras, na_action, coding, outcome) {
  within_memory(what = "the data", {
    x <- as_predictors(x, "x")
    check_row_count(nrow(x), "x")
    check_column_count(ncol(x), "x")
    y <- response_column(y, "y", nrow(x))
    # A numeric matrix stays whole, as one nameless input, so that it is not copied.
    whole <- is_number_matrix(x) && ncol(x) > 0
    table <- as_table(x, "x", if (whole) character())
    # A column that is named as the weights, id, strata or offset is no predictor.
    taken <- extra_columns(extras, c("weights", "id", "istate", "strata", "offset"))
    taken <- taken[taken %in% names(table$columns)]
    names <- if (whole) matrix_names(x) else setdiff(as.character(names(table$columns)), taken)
    check_unambiguous(table, names)
    if (!whole) names <- without(names, screen_swept(table$columns[names], y))
    given <- evaluate_extras(extras, table$columns)

    # New data holds strata and offsets under the name of their column of `x`, or else their own.
    roles <- intersect(c("strata", "offset"), names(given))
    special <- stats::setNames(given[roles], ifelse(roles %in% names(taken), taken[roles], roles))
    if (length(roles) > 0) {
      names(special) <- utils::tail(make.unique(c(names, names(special))), length(roles))
    }
    columns <- c(if (whole) stats::setNames(list(x), "") else table$columns[names], special)
    count <- length(columns) - length(roles)
    layout <- c(special_positions(roles, count), list(
      labels = readable(names(columns)), plain = rep(TRUE, length(columns)), mains = seq_len(count),
      intercept = TRUE
    ))
    values <- xy_inputs(columns, layout, whole, table$n)
    result <- assemble(values, layout, y, "y", given, table, na_action, coding, outcome)

    described <- describe_columns(if (whole) special else columns)
    described$types[described$variables %in% names(special)[roles == "strata"]] <- "any"
    result$blueprint <- c(result$blueprint, described, list(
      positional = is.null(colnames(x)), x_columns = names, formula = NULL,
      ranges = if (!isS4(x)) learn_ranges(if (whole) x else columns[names], names, result$rows),
      repeated_names = if (is_matrix(x) && anyDuplicated(colnames(x))) colnames(x)
    ))
    if (whole) result$blueprint <- spread_matrix(result$blueprint, names, roles)
    result
  })
}

xy_inputs <- function(columns, layout, whole, n) {
  if (whole && isS4(columns[[1]])) check_finite(columns[[1]], "")
  checked <- seq_along(columns) > whole
  columns[checked] <- model_columns(columns[checked], n)
  for (j in layout$strata) columns[[j]] <- as_categories(read_labels(columns[[j]], "strata", n))
  columns
}

special_positions <- function(roles, after) {
  list(strata = after + which(roles == "strata"), offsets = after + which(roles == "offset"))
}

# New data may hold the columns of a whole matrix in any order or container, so the blueprint
# describes them one by one.
spread_matrix <- function(blueprint, names, roles) {
  p <- length(names)
  encoders <- vector("list", p)
  encoders[blueprint$encoders[[1]]$empty] <- list(list(suffixes = "", empty = 1L))
  labels <- readable(names)
  spread <- c(special_positions(roles, p), list(
    columns = labels, term_labels = labels, assign = seq_len(p), first = seq_len(p),
    inputs = c(names, blueprint$inputs[-1]), encoders = c(encoders, blueprint$encoders[-1]),
    variables = c(names, blueprint$variables), types = c(rep("numeric", p), blueprint$types)
  ))
  blueprint[names(spread)] <- spread
  blueprint
}

# A data frame, or a dense or sparse matrix. A vector is one column.
as_predictors <- function(x, arg) {
  if (is_matrix(x)) {
    return(bare_matrix(x))
  }
  if (is.data.frame(x)) {
    return(x)
  }
  if (is.null(x) || !is.atomic(x) || length(dim(x)) > 1) {
    abort("{.arg {arg}} must be a data frame, a matrix or a vector, not {.cls {class(x)}}.")
  }
  if (is.numeric(x) && !is.object(x)) matrix(x) else list2DF(list(V1 = x))
}

# The columns of new data are matched by position only when one side has no names.
name_predictors <- function(blueprint, newdata) {
  expected <- blueprint$x_columns
  if (rlang::is_bare_list(newdata)) {
    return(newdata)
  }
  if (is.vector(newdata, "numeric") && length(expected) > 1) newdata <- t(newdata)
  unnamed <- !is.data.frame(newdata) && is.null(colnames(newdata))
  newdata <- as_predictors(newdata, "newdata")
  if (!unnamed && !by_position(blueprint, colnames(newdata))) {
    return(newdata)
  }
  check_positions(blueprint, ncol(newdata), unnamed)
  # Naming a matrix copies it, and one without names is already read as V1, V2, ...
  if (!all(unnamed, blueprint$positional)) colnames(newdata) <- expected
  newdata
}

by_position <- function(blueprint, names) {
  if (is.null(blueprint$repeated_names) || !anyDuplicated(names)) {
    return(blueprint$positional && !all(blueprint$x_columns %in% names))
  }
  if (!identical(readable(names), readable(blueprint$repeated_names))) {
    abort("Column names repeat, so {.arg newdata} must have the columns of {.arg x} in order.")
  }
  TRUE
}

check_positions <- function(blueprint, width, unnamed) {
  expected <- length(blueprint$x_columns)
  if (width != expected) {
    abort("{.arg newdata} has {width} column{?s}, but the model has {expected}.", "column")
  }
  if (unnamed && !blueprint$positional && width > 1) {
    warn("{.arg newdata} has no column names, so they are taken to be those of {.arg x}.")
  }
}

add_column <- function(table, blueprint, role, value) {
  if (!is.null(blueprint$formula) || length(blueprint[[role]]) == 0) {
    abort("{.arg {sub('offsets', 'offset', role)}} is only for models that were fitted to
            {.arg x} and {.arg y} with it.")
  }
  table$columns[[blueprint$inputs[blueprint[[role]]]]] <- value
  table
}
