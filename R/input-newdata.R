# Reads new rows as the blueprint says. Variables come from `newdata` by name and from nowhere else.
# `strata` and `offset` are for fits to x and y, whose new rows may be a bare matrix.

read_newdata <- function(blueprint, newdata, strata = NULL, offset = NULL, arg = "newdata") {
  blueprint <- check_blueprint(blueprint)
  within_memory(what = "the new data", {
    if (is.null(blueprint$formula)) newdata <- name_predictors(blueprint, newdata)
    whole <- if (is_number_matrix(newdata)) plain_predictors(blueprint)
    variables <- without(blueprint$variables, whole)
    table <- as_table(newdata, arg, variables)
    n <- table$n %||% NROW(c(table$columns[names(table$columns) %in% variables], list(NULL))[[1]])
    if (!is.null(strata)) table <- add_column(table, blueprint, "strata", strata)
    if (!is.null(offset)) table <- add_column(table, blueprint, "offsets", offset)
    columns <- conform_columns(blueprint, table, variables)
    values <- new_inputs(blueprint, columns, n, !blueprint$inputs %in% whole)
    x <- if (!is.null(whole)) {
      block <- pick_columns(newdata, whole, arg)
      if (!isS4(block)) block <- as_numbers(block)
      check_finite(block, "")
      list(block)
    } else if (n == 0) {
      list(matrix(0, 0, length(blueprint$columns)))
    } else {
      build_design(blueprint, values, n)
    }
    check_ranges(blueprint$ranges, if (is.null(whole)) columns else x[[1]], whole %||% variables, n)
    list(
      x = x, n = n, offset = sum_offsets(values[blueprint$offsets]),
      strata = new_strata(values[blueprint$strata], blueprint$strata_levels)
    )
  })
}

# A blueprint comes back from a file, and one with a part missing could misplace columns.
check_blueprint <- function(blueprint) {
  kinds <- c(
    columns = "character", inputs = "character", variables = "character", types = "character",
    first = "integer", strata = "integer", offsets = "integer", encoders = "list", coded = "list",
    templates = "list", assign = "integer"
  )
  sound <- identical(vapply(blueprint[names(kinds)], typeof, ""), kinds) && all(
    length(blueprint$encoders) == length(blueprint$inputs),
    length(blueprint$types) == length(blueprint$variables),
    c(blueprint$first, blueprint$strata, blueprint$offsets) %in% seq_along(blueprint$inputs),
    blueprint$inputs %in% c(blueprint$variables, names(blueprint$calls)),
    inherits(blueprint$formula, "formula") || is.character(blueprint$x_columns)
  )
  if (!sound) abort("The fit is damaged: check its {.code blueprint}.", "damaged")
  blueprint
}

# The predictors' names if the design is just those side by side, so that a matrix can stay whole.
plain_predictors <- function(blueprint) {
  names <- blueprint$inputs[blueprint$first]
  plain <- all(
    length(names) > 0, length(blueprint$calls) == 0, length(blueprint$coded) == 0,
    lengths(blueprint$encoders[blueprint$first]) == 0,
    blueprint$types[match(names, blueprint$variables)] == "numeric"
  )
  if (plain) names
}

# The value of each input that is `wanted`, in the form that its encoder takes.
new_inputs <- function(blueprint, columns, n, wanted = TRUE) {
  keys <- blueprint$inputs
  if (n == 0 || !any(wanted)) {
    return(rep(list(numeric()), length(keys)))
  }
  values <- stats::setNames(columns[match(keys, names(columns))], keys)
  called <- keys %in% names(blueprint$calls)
  values[wanted & !called] <- model_columns(values[wanted & !called], n)
  scope <- if (any(called)) formula_scope(environment(blueprint$formula))
  for (key in keys[called]) {
    expr <- blueprint$calls[[key]]
    values[[key]] <- apply_call(expr, columns[names(columns) %in% all.vars(expr)], scope, n, key)
  }
  for (j in which(lengths(blueprint$encoders) > 0 | called)) {
    values[[j]] <- match_encoder(values[[j]], blueprint$encoders[[j]], keys[j], n)
  }
  values
}

apply_call <- function(expr, columns, scope, n, label) {
  if (n == 1 && length(columns) > 1) {
    # poly(a, b) takes a single b for the degree.
    return(take_rows(apply_call(expr, block_rows(columns, c(1, 1)), scope, 2, label), 1))
  }
  fill_rows(evaluate_rows(expr, columns, scope, label), n, label)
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

new_strata <- function(values, levels) {
  if (length(values) > 0) {
    as.integer(match_levels(cross_factors(values), levels, paste(names(values), collapse = " + ")))
  }
}

# The `variables` of those in `described` (from describe_columns()), checked against it.
conform_columns <- function(described, table, variables = described$variables, strict = TRUE) {
  if (length(variables) == 0) {
    return(list())
  }
  at <- match_text(variables, names(table$columns))
  if (anyNA(at)) abort_absent(variables[is.na(at)], table$names %||% table$columns, table$arg)
  check_unambiguous(table, variables)
  columns <- stats::setNames(table$columns[at], variables)
  types <- described$types[described$variables %in% variables]
  for (j in which(types != "numeric" | !are_numbers(columns))) {
    name <- variables[j]
    template <- described$templates[[name]]
    columns[[j]] <- conform_column(columns[[j]], name, template, types[j], strict, table$arg)
  }
  columns
}

conform_column <- function(value, name, template, expected, strict, arg) {
  if (is.matrix(template) && is_matrix(value)) value <- match_matrix(value, template, name)
  type <- column_type(value)
  if (type == expected) {
    follow_template(value, template, name)
  } else if (strict && !expected %in% c("empty", "any")) {
    missing_column(value, name, expected, type, arg)
  } else {
    value
  }
}

# Only a column with no values may have another type: whichever its reader guessed.
missing_column <- function(value, name, expected, type, arg) {
  if (is.atomic(value) && all(is.na(value))) {
    return(rep(if (expected == "text or a factor") NA_character_ else NA, NROW(value)))
  }
  seen <- if (expected == "numeric" && is_text(value)) readable(levels(as_categories(value)))
  stray <- seen[is.na(suppressWarnings(as.numeric(seen)))]
  abort(c(
    "{.var {readable(name)}} was {expected} in the fit, but is {type} in {.arg {arg}}.",
    i = if (length(stray) > 0) "It holds {quoted(stray)}."
  ), "column")
}

follow_template <- function(value, template, name) {
  if (is.factor(template)) {
    match_levels(readable_column(bare_column(value)), levels(template), name, is.ordered(template))
  } else if (inherits(template, "difftime")) {
    `units<-`(value, units(template))
  } else {
    value
  }
}

match_matrix <- function(value, template, name) {
  if (!is.null(colnames(value))) {
    return(pick_columns(value, matrix_names(template), name))
  }
  if (ncol(value) == ncol(template)) {
    warn("{.var {readable(name)}} has no column names, so they are taken to be those of the fit.")
  }
  value
}
