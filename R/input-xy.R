# Reads predictors and an outcome given apart. Every column of `x` is a term.

read_xy <- function(x, y, extras, na_action, coding, outcome) {
  within_memory(what = "the data", {
    x <- as_predictors(x, "x")
    if (nrow(x) == 0) abort("{.arg x} has no rows.")
    y <- response_column(y, "y", nrow(x))
    source <- predictor_source(x, y, extras)
    given <- evaluate_extras(extras, source$columns)
    special <- special_columns(given, source$taken, source$names, source$n)

    values <- c(source$values, special$values)
    layout <- c(special_positions(special$roles, length(source$values)), list(
      labels = readable(names(values)), plain = rep(TRUE, length(values)),
      terms = as.list(seq_along(source$values)), intercept = TRUE
    ))
    result <- assemble(values, layout, y, "y", given, source, na_action, coding, outcome)

    described <- describe_columns(c(source$columns[source$names], special$columns))
    described$types[described$variables %in% names(values)[layout$strata]] <- "any"
    result$blueprint <- c(result$blueprint, described, list(
      positional = is.null(colnames(x)), x_columns = source$names, formula = NULL,
      repeated_names = if (is.matrix(x) && anyDuplicated(colnames(x))) colnames(x)
    ))
    if (is.null(source$columns)) {
      result$blueprint <- spread_matrix(result$blueprint, source$names, special$roles)
    }
    result
  })
}

# A table with the predictors' `names` and `values`. A numeric matrix stays whole, as one nameless
# input, so that it is not copied.
predictor_source <- function(x, y, extras) {
  if (is.numeric(x) && ncol(x) > 0) {
    return(list(
      n = nrow(x), row_names = rownames(x), names = matrix_names(x),
      values = stats::setNames(list(x), "")
    ))
  }
  table <- as_table(x, "x")
  # A column that is named as the weights, id, strata or offset is no predictor.
  taken <- extra_columns(extras, c("weights", "id", "strata", "offset"))
  taken <- taken[taken %in% names(table$columns)]
  names <- setdiff(as.character(names(table$columns)), taken)
  check_unambiguous(table, names)
  names <- setdiff(names, screen_swept(table$columns[names], y))
  c(table, list(
    taken = taken, names = names, values = model_columns(table$columns[names], table$n)
  ))
}

# A data frame or a dense matrix. A vector is one column.
as_predictors <- function(x, arg) {
  if (is_matrix(x)) {
    return(dense_matrix(x, arg))
  }
  if (is.data.frame(x)) {
    return(x)
  }
  if (is.null(x) || !is.atomic(x) || length(dim(x)) > 1) {
    abort("{.arg {arg}} must be a data frame, a matrix or a vector, not {.cls {class(x)}}.")
  }
  if (is.numeric(x) && !is.object(x)) matrix(x) else list2DF(list(V1 = x))
}

# Strata and offsets are variables too: new data holds them under the name of their column of
# `x`, or else as "strata" and "offset".
special_columns <- function(given, taken, predictors, n) {
  roles <- intersect(c("strata", "offset"), names(given))
  if (length(roles) == 0) {
    return(list())
  }
  names <- ifelse(roles %in% names(taken), taken[roles], roles)
  names <- utils::tail(make.unique(c(predictors, names)), length(roles))
  columns <- stats::setNames(given[roles], names)
  values <- model_columns(columns, n)
  if (is.matrix(values[[1]])) abort("{.arg {roles[1]}} must be a vector, not a matrix.")
  if (roles[1] == "strata") values[[1]] <- as_categories(values[[1]])
  list(roles = roles, columns = columns, values = values)
}

special_positions <- function(roles, after) {
  list(strata = after + which(roles == "strata"), offsets = after + which(roles == "offset"))
}

# New data may hold the columns of a whole matrix in any order or container, so the blueprint
# describes them one by one.
spread_matrix <- function(blueprint, names, roles) {
  p <- length(names)
  empty <- blueprint$encoders[[1]]$empty
  encoders <- vector("list", p)
  encoders[empty] <- list(list(suffixes = "", empty = 1L))
  spread <- c(special_positions(roles, p), list(
    columns = readable(names), first = seq_len(p), inputs = c(names, blueprint$inputs[-1]),
    encoders = c(encoders, blueprint$encoders[-1]), variables = c(names, blueprint$variables),
    types = c(rep("numeric", p), blueprint$types)
  ))
  blueprint[names(spread)] <- spread
  blueprint
}
