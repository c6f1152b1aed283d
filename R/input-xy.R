# Reads predictors and an outcome given apart. Every column of `x` is a term.

read_xy <- function(x, y, extras, na_action, coding, outcome) {
  within_memory(what = "the data", {
    x <- as_predictors(x, "x")
    whole <- is.matrix(x) && is.numeric(x) && ncol(x) > 0 && !anyNA(x[min(1, nrow(x)), ])
    table <- if (whole) list(n = nrow(x), row_names = rownames(x)) else as_table(x, "x")
    if (table$n == 0) refuse("{.arg x} has no rows.")
    y <- response_column(y, "y", table$n)
    given <- evaluate_extras(extras, table$columns)

    # A column of `x` that is named as the weights, id, strata or offset is no predictor.
    taken <- extra_columns(extras, c("weights", "id", "strata", "offset"))
    taken <- taken[taken %in% names(table$columns)]
    predictors <- if (whole) list(x) else predictor_columns(table, taken, y, is.data.frame(x))
    names <- if (whole) matrix_names(x) else names(predictors)
    special <- special_columns(given, taken, names, table$n)
    inputs <- c(if (whole) stats::setNames(predictors, "") else predictors, special$columns)

    values <- c(if (whole) inputs[1] else model_columns(predictors, table$n), special$values)
    layout <- c(special_positions(special$roles, length(predictors)), list(
      labels = readable(names(inputs)), plain = rep(TRUE, length(inputs)),
      terms = as.list(seq_along(predictors)), intercept = TRUE
    ))
    result <- assemble(values, layout, y, "y", given, table, na_action, coding, outcome)

    described <- describe_columns(if (whole) special$columns else inputs)
    described$types[described$variables %in% names(special$columns)[special$roles == "strata"]] <-
      "any"
    result$blueprint <- c(result$blueprint, described, list(
      positional = !is.data.frame(x) && is.null(colnames(x)),
      repeated_names = if (is.matrix(x) && anyDuplicated(colnames(x))) colnames(x),
      x_columns = names, formula = NULL
    ))
    if (whole) result$blueprint <- spread_matrix(result$blueprint, names, special$roles)
    result
  })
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
    refuse("{.arg {arg}} must be a data frame, a matrix or a vector, not {.cls {class(x)}}.")
  }
  if (is.numeric(x) && !is.object(x)) matrix(x) else list2DF(list(V1 = x))
}

predictor_columns <- function(table, taken, y, screen) {
  names <- setdiff(names(table$columns), taken)
  check_unambiguous(table, names)
  if (screen) names <- setdiff(names, screen_swept(table$columns[names], y))
  table$columns[names]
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
  if (is.matrix(values[[1]])) refuse("{.arg {roles[1]}} must be a vector, not a matrix.")
  if (roles[1] == "strata") values[[1]] <- as_categories(values[[1]])
  list(roles = roles, columns = columns, values = values)
}

special_positions <- function(roles, after) {
  list(strata = after + which(roles == "strata"), offsets = after + which(roles == "offset"))
}

# A numeric matrix is read as one input, so that it is not copied. New data may hold its columns in
# any order or container, so the blueprint describes them one by one.
spread_matrix <- function(blueprint, names, roles) {
  p <- length(names)
  empty <- blueprint$encoders[[1]]$empty
  encoders <- vector("list", p)
  encoders[empty] <- list(list(suffixes = "", empty = 1L))
  spread <- c(special_positions(roles, p), list(
    columns = names, first = seq_len(p), inputs = c(names, blueprint$inputs[-1]),
    encoders = c(encoders, blueprint$encoders[-1]), variables = c(names, blueprint$variables),
    types = c(rep("numeric", p), blueprint$types)
  ))
  blueprint[names(spread)] <- spread
  blueprint
}
