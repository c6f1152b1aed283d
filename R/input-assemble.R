# The steps that formulas and x/y input share, once each input has been found.
#
# `values`: the inputs, by key. `layout`: their `labels`; which are `plain` columns; the `mains`,
# `linear`, `strata` and `offsets` as positions among them; `crosses`; and `intercept`.
# `table`: the number of rows `n`, and `row_names` or NULL.

assemble <- function(values, layout, y, y_name, extras, table, na_action, coding, outcome) {
  policy <- missing_policy(na_action, coding)
  fixed <- c(list(y = y), read_extras(extras, table$n))
  chosen <- subset_rows(extras$subset, table$n, table$row_names)
  data <- keep_rows(list(values = values, fixed = fixed, rows = seq_len(table$n)), chosen)
  if (length(data$rows) == 0) abort("No rows are left to fit.")
  if (!is.null(extras$weights)) check_weights(data$fixed$weights)

  required <- c(layout$strata, layout$offsets, layout$linear)
  empty <- empty_parts(data$values, required)
  for (j in which(lengths(empty) > 0)) {
    data$values[[j]] <- fill_empty(data$values[[j]], empty[[j]], length(data$rows))
  }
  usable <- usable_rows(
    c(
      stats::setNames(data$fixed, c(y_name, names(fixed)[-1])),
      if (policy == "pass") data$values[required] else data$values
    ),
    data$fixed$weights, policy, data$rows
  )
  data <- keep_rows(data, usable$keep)
  dropped <- c(
    "outside the subset" = if (is.null(chosen)) 0L else table$n - length(unique(chosen)),
    usable$dropped
  )

  data$fixed$y <- outcome(data$fixed$y, y_name)
  check_learnable(data$fixed$y, y_name)
  c(
    learn_design(data$values, layout, empty, coding, length(data$rows)), code_extras(data$fixed),
    list(rows = data$rows, dropped = dropped[dropped > 0], na.action = usable$na.action)
  )
}

read_extras <- function(extras, n) {
  extras <- extras[intersect(c("weights", "id", "cluster", "istate"), names(extras))]
  for (name in names(extras)) {
    value <- extras[[name]]
    extras[[name]] <- if (name == "weights") read_weights(value, n) else read_labels(value, name, n)
  }
  extras
}

# Once the rows are known. Subjects and clusters are numbered from 1.
code_extras <- function(fixed) {
  codes <- function(labels) if (!is.null(labels)) group_codes(unclass(labels))
  fixed[c("weights", "id", "id_labels", "cluster", "istate")] <- list(
    fixed$weights, codes(fixed$id), unique(fixed$id), codes(fixed$cluster),
    if (!is.null(fixed$istate)) as_categories(fixed$istate)
  )
  fixed
}

read_labels <- function(value, name, n) {
  # Large 64-bit identifiers would collide as doubles.
  value <- model_column(if (inherits(value, "integer64")) as.character(value) else value, name, n)
  if (is_matrix(value)) abort("{.arg {name}} must be a vector, not a matrix.")
  value
}

keep_rows <- function(data, rows) {
  if (is.null(rows) || identical(rows, seq_along(data$rows))) {
    return(data)
  }
  size <- sum(vapply(data$values, function(value) length(stored(value)), 0))
  check_memory(8 * size * length(rows) / length(data$rows), "a copy of the rows in use")
  list(
    values = block_rows(data$values, rows), fixed = block_rows(data$fixed, rows),
    rows = data$rows[rows]
  )
}

# For each input, which of its columns hold no value at all. These become zeros, here and in
# prediction, so that they carry no information and cost no rows.
empty_parts <- function(values, required) {
  empty <- vector("list", length(values))
  for (j in without(which(have_missing(values)), required)) {
    value <- values[[j]]
    if (is.matrix(value)) {
      empty[[j]] <- Filter(function(k) all(is.na(value[, k])), unname(which(is.na(value[1, ]))))
    } else if (!isS4(value)) {
      empty[[j]] <- which(is.na(value[1]) && all(is.na(value)))
    }
  }
  empty
}

fill_empty <- function(value, columns, n) {
  if (!is_matrix(value)) {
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
    own_coding <- if (j %in% layout$linear) "contrasts" else coding
    encoders[j] <- list(learn_encoder(values[[j]], empty[[j]], own_coding, names(values)[j]))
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
  list(
    x = build_design(blueprint, values, n), n = n, offset = sum_offsets(values[layout$offsets]),
    strata = if (!is.null(strata)) as.integer(strata), blueprint = blueprint
  )
}

check_offset <- function(value, label) {
  if (!is.numeric(value) || is.matrix(value)) {
    abort("{.code {label}} must be a numeric vector, not {column_type(value)}.")
  }
}

sum_offsets <- function(values) if (length(values) > 0) unname(Reduce(`+`, finite_numbers(values)))
