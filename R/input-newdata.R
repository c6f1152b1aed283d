# Reads new rows as the blueprint says. Variables come from `newdata` by name and from nowhere else.
# `strata` and `offset` are for fits to x and y, whose new rows may be a bare matrix.

read_newdata <- function(blueprint, newdata, strata = NULL, offset = NULL) {
  check_blueprint(blueprint)
  within_memory(what = "the new data", {
    if (is.null(blueprint$formula)) newdata <- name_predictors(blueprint, newdata)
    if (is.matrix(newdata) && is.numeric(newdata) && takes_matrix(blueprint)) {
      read_new_matrix(blueprint, newdata)
    } else {
      table <- as_table(newdata, "newdata")
      table$n <- table$n %||% listed_rows(table$columns, blueprint$variables)
      if (!is.null(strata)) table <- add_column(table, blueprint, "strata", strata)
      if (!is.null(offset)) table <- add_column(table, blueprint, "offsets", offset)
      read_new_table(blueprint, table)
    }
  })
}

# A blueprint comes back from a file, and one with a part missing could misplace columns.
check_blueprint <- function(blueprint) {
  kinds <- c(
    columns = "character", inputs = "character", variables = "character", types = "character",
    first = "integer", strata = "integer", offsets = "integer", encoders = "list", coded = "list",
    templates = "list", built_width = "double"
  )
  sound <- identical(vapply(blueprint[names(kinds)], typeof, ""), kinds) && all(
    length(blueprint$encoders) == length(blueprint$inputs),
    length(blueprint$types) == length(blueprint$variables),
    c(blueprint$first, blueprint$strata, blueprint$offsets) %in% seq_along(blueprint$inputs),
    blueprint$inputs %in% c(blueprint$variables, names(blueprint$calls)),
    inherits(blueprint$formula, "formula") || is.character(blueprint$x_columns)
  )
  if (!sound) abort("The fit is damaged: check its {.code blueprint}.", "damaged")
}

# A plain list has no number of rows of its own.
listed_rows <- function(columns, variables) {
  counted <- c(intersect(variables, names(columns)), names(columns))
  if (length(counted) == 0) 0L else NROW(columns[[counted[1]]])
}

add_column <- function(table, blueprint, role, value) {
  if (!is.null(blueprint$formula) || length(blueprint[[role]]) == 0) {
    abort("{.arg {sub('offsets', 'offset', role)}} is only for models that were fitted to
            {.arg x} and {.arg y} with it.")
  }
  table$columns[[blueprint$inputs[blueprint[[role]]]]] <- value
  table
}

# Columns are matched by position only when one side has no names.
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
  already_named <- all(is.numeric(newdata), unnamed, blueprint$positional, takes_matrix(blueprint))
  if (!already_named) colnames(newdata) <- expected
  newdata
}

by_position <- function(blueprint, names) {
  if (is.null(blueprint$repeated_names) || !anyDuplicated(names)) {
    return(blueprint$positional && !all(blueprint$x_columns %in% names))
  }
  if (!identical(names, blueprint$repeated_names)) {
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

# Whether the design is just the variables side by side.
takes_matrix <- function(blueprint) {
  all(
    length(blueprint$first) > 0, length(blueprint$first) == length(blueprint$inputs),
    length(blueprint$calls) == 0, length(blueprint$coded) == 0,
    lengths(blueprint$encoders) == 0, blueprint$types == "numeric"
  )
}

read_new_matrix <- function(blueprint, newdata) {
  expected <- blueprint$inputs[blueprint$first]
  if (!identical(colnames(newdata), expected)) {
    names <- matrix_names(newdata)
    at <- match(expected, names)
    if (anyNA(at)) abort_absent(expected[is.na(at)], stats::setNames(nm = names), "newdata")
    if (anyDuplicated(colnames(newdata))) {
      table <- as_table(as.data.frame(newdata), "newdata")
      check_unambiguous(table, expected)
    }
    if (!identical(at, seq_along(names))) newdata <- newdata[, at, drop = FALSE]
  }
  x <- finite_numbers(stats::setNames(list(newdata), ""))
  list(x = unname(x), n = nrow(newdata), offset = NULL, strata = NULL)
}

read_new_table <- function(blueprint, table) {
  n <- table$n
  columns <- conform_columns(blueprint, table)
  if (n == 0) {
    return(list(
      x = list(matrix(0, 0, length(blueprint$columns))), n = 0L,
      offset = if (length(blueprint$offsets) > 0) numeric(),
      strata = if (length(blueprint$strata) > 0) integer()
    ))
  }
  values <- columns[match(blueprint$inputs, blueprint$variables)]
  names(values) <- blueprint$inputs
  plain <- !blueprint$inputs %in% names(blueprint$calls)
  values[plain] <- model_columns(values[plain], n)
  if (!all(plain)) {
    scope <- formula_scope(environment(blueprint$formula))
    for (key in names(blueprint$calls)) {
      used <- columns[blueprint$uses[[key]]]
      values[[key]] <- apply_call(blueprint$calls[[key]], used, scope, n, key)
    }
  }
  for (j in which(lengths(blueprint$encoders) > 0 | !plain)) {
    values[[j]] <- match_encoder(values[[j]], blueprint$encoders[[j]], blueprint$inputs[j], n)
  }
  strata <- if (length(blueprint$strata) > 0) {
    as.integer(match_levels(cross_factors(values[blueprint$strata]), blueprint$strata_levels,
                            paste(blueprint$inputs[blueprint$strata], collapse = " + ")))
  }
  c(build_design(blueprint, values, n), list(strata = strata))
}

apply_call <- function(expr, columns, scope, n, label) {
  if (n == 1 && length(columns) > 1) {
    # poly(a, b) takes a single b for the degree.
    return(take_rows(apply_call(expr, lapply(columns, take_rows, c(1, 1)), scope, 2, label), 1))
  }
  fill_rows(evaluate_rows(expr, columns, scope, label), n, label)
}

# The columns that `described` (from describe_columns()) asks for, checked against it.
conform_columns <- function(described, table, check_types = TRUE) {
  at <- match(described$variables, names(table$columns))
  if (anyNA(at)) abort_absent(described$variables[is.na(at)], table$columns, "newdata")
  check_unambiguous(table, described$variables)
  columns <- table$columns[at]
  for (j in which(described$types != "numeric" | !are_numbers(columns))) {
    name <- described$variables[j]
    type <- column_type(columns[[j]])
    if (type == described$types[j]) {
      columns[[j]] <- follow_template(columns[[j]], described$templates[[name]], name)
    } else if (check_types && !described$types[j] %in% c("empty", "any")) {
      check_all_missing(columns[[j]], name, described$types[j], type)
      columns[[j]] <- missing_column(described$types[j], NROW(columns[[j]]))
    }
  }
  columns
}

# A column with no values has whatever type its reader guessed.
check_all_missing <- function(value, name, expected, type) {
  if (is.atomic(value) && all(is.na(value))) {
    return(invisible())
  }
  seen <- if (expected == "numeric" && is_text(value)) readable(levels(as_categories(value)))
  stray <- seen[is.na(suppressWarnings(as.numeric(seen)))]
  abort(c(
    "{.var {readable(name)}} was {expected} in the fit, but is {type} in {.arg newdata}.",
    i = if (length(stray) > 0) "It holds {quoted(stray)}."
  ), "column")
}

missing_column <- function(type, n) rep(if (type == "text or a factor") NA_character_ else NA, n)

follow_template <- function(value, template, name) {
  if (is.factor(template)) {
    value <- match_levels(blank_as_missing(bare_column(value)), levels(template), name)
    class(value) <- class(template)
  } else if (inherits(template, "difftime")) {
    units(value) <- units(template)
  } else if (is.matrix(template) && !is.null(colnames(value))) {
    expected <- matrix_names(template)
    names <- matrix_names(value)
    at <- match(expected, names)
    if (anyNA(at)) abort_absent(expected[is.na(at)], stats::setNames(nm = names), name)
    if (is.unsorted(at)) value <- value[, at, drop = FALSE]
  }
  value
}

match_encoder <- function(value, encoder, name, n) {
  if (!is.null(encoder$levels)) {
    return(match_levels(value, encoder$levels, name))
  }
  width <- max(1, length(encoder$suffixes))
  if (length(encoder$empty) == width || is.logical(value) && all(is.na(value))) {
    return(if (width > 1) matrix(NA_real_, n, width) else rep(NA_real_, n))
  }
  if (is_text(value) || NCOL(value) != width) {
    abort("{.code {name}} gave {width} numeric column{?s} in the fit, but is {column_type(value)}
            in {.arg newdata}.", "column")
  }
  value
}

match_levels <- function(value, levels, name) {
  if (!is_text(value)) value <- as_categories(value)
  codes <- if (is.factor(value)) match(levels(value), levels)[value] else match(value, levels)
  if (anyNA(codes)) {
    unseen <- unique(as.character(value[is.na(codes) & !is.na(value)]))
    if (length(unseen) > 0) {
      warn(c(
        "{.var {readable(name)}} has {length(unseen)} level{?s} not seen in training, treated as
         missing: {quoted(unseen)}.",
        i = "The known levels are {quoted(levels)}."
      ), "level")
    }
  }
  new_factor(codes, levels)
}
