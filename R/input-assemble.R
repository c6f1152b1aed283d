# The steps that formulas and x/y input share, once each input has been found.
#
# `values`: the inputs, by key. `layout`: their `labels`; which are `plain` columns; the `terms`,
# `strata` and `offsets` as positions among them; and `intercept`.
# `table`: the number of rows `n`, and `row_names` or NULL.

assemble <- function(values, layout, y, y_name, extras, table, na_action, coding, outcome) {
  policy <- missing_policy(na_action, coding)
  fixed <- list(y = y)
  if (!is.null(extras$weights)) fixed$weights <- read_weights(extras$weights, table$n)
  if (!is.null(extras$id)) fixed$id <- read_id(extras$id, table$n)
  data <- list(values = values, fixed = fixed, rows = seq_len(table$n))

  chosen <- subset_rows(extras$subset, table$n, table$row_names)
  data <- keep_rows(data, chosen)
  if (length(data$rows) == 0) abort("No rows are left to fit.")
  if (!is.null(extras$weights)) check_weights(data$fixed$weights)

  special <- c(layout$strata, layout$offsets)
  empty <- empty_parts(data$values, special)
  for (j in which(lengths(empty) > 0)) {
    data$values[[j]] <- fill_empty(data$values[[j]], empty[[j]], length(data$rows))
  }
  usable <- usable_rows(
    c(
      stats::setNames(data$fixed, c(y_name, names(fixed)[-1])),
      if (policy == "pass") data$values[special] else data$values
    ),
    data$fixed$weights, policy,
    if (is.null(chosen)) table$row_names else table$row_names[chosen] %||% chosen
  )
  data <- keep_rows(data, usable$keep)
  dropped <- c(
    "outside the subset" = if (is.null(chosen)) 0L else table$n - length(unique(chosen)),
    usable$dropped
  )

  y <- outcome(data$fixed$y, y_name)
  check_learnable(y, y_name)
  c(learn_design(data$values, layout, empty, coding, length(data$rows)), list(
    y = y, weights = data$fixed$weights,
    id = if (!is.null(extras$id)) group_codes(data$fixed$id),
    rows = data$rows, dropped = dropped[dropped > 0], na.action = usable$na.action
  ))
}

read_id <- function(id, n) {
  # Large 64-bit identifiers would collide as doubles.
  id <- model_column(if (inherits(id, "integer64")) as.character(id) else id, "id", n)
  if (is.matrix(id)) abort("{.arg id} must be a vector, not a matrix.")
  unclass(id)
}

keep_rows <- function(data, rows) {
  if (is.null(rows) || identical(rows, seq_along(data$rows))) {
    return(data)
  }
  check_memory(8 * length(rows) * sum(vapply(data$values, NCOL, 0)), "a copy of the rows in use")
  list(
    values = lapply(data$values, take_rows, rows),
    fixed = lapply(data$fixed, take_rows, rows),
    rows = data$rows[rows]
  )
}

# For each input, which of its columns hold no value at all. These become zeros, here and in
# prediction, so that they carry no information and cost no rows.
empty_parts <- function(values, special) {
  empty <- vector("list", length(values))
  suspect <- vapply(values, function(v) anyNA(if (is.matrix(v)) v[1, ] else .subset(v, 1L)), NA)
  for (j in setdiff(which(suspect), special)) {
    value <- values[[j]]
    empty[[j]] <- if (is.matrix(value)) {
      Filter(function(k) all(is.na(value[, k])), unname(which(is.na(value[1, ]))))
    } else {
      which(all(is.na(value)))
    }
  }
  empty
}

fill_empty <- function(value, columns, n) {
  if (!is.matrix(value)) {
    return(numeric(n))
  }
  value[, columns] <- 0
  value
}

learn_design <- function(values, layout, empty, coding, n) {
  encoders <- vector("list", length(values))
  for (j in which(!are_numbers(values) | lengths(empty) > 0)) {
    value <- values[[j]]
    if (j %in% layout$offsets) check_offset(value, layout$labels[j])
    if (is_text(value)) {
      values[[j]] <- drop_unused(as_categories(value))
      # What a call such as factor(x) returns is meant to be categories.
      if (layout$plain[j] || j %in% layout$strata) {
        check_text(levels(values[[j]]), names(values)[j], is.factor(value) || j %in% layout$strata)
      }
    }
    encoders[j] <- list(learn_encoder(values[[j]], empty[[j]], coding, names(values)[j]))
  }
  blueprint <- c(plan_design(layout, encoders), list(
    inputs = as.character(names(values)), encoders = encoders, strata = layout$strata,
    offsets = layout$offsets, intercept = layout$intercept
  ))
  if (length(blueprint$columns) == 0 && !layout$intercept) {
    abort("The formula has no predictor and no intercept, so there is nothing to fit.", "formula")
  }
  strata <- cross_factors(values[layout$strata])
  blueprint["strata_levels"] <- list(levels(strata))
  c(build_design(blueprint, values, n), list(
    strata = if (!is.null(strata)) as.integer(strata), blueprint = blueprint
  ))
}

check_offset <- function(value, label) {
  if (!is.numeric(value) || is.matrix(value)) {
    abort("{.code {label}} must be a numeric vector, not {column_type(value)}.")
  }
}
