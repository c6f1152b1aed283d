# What net_effects() asks of each variable: the subjects to average over, and the values to try.
#
# A question holds the variable's `name` and `position` in the data, its `values` and which is the
# `reference`, the `scale`, and the `sample` of rows to average over.

# The `rows` that stand for subjects, in the order of their predictions, with their `shares` of the
# weight and the share at or `below` each; the `count` of subjects; and the effective `size` of the
# sample that they are.
averaged_subjects <- function(fit, model, data, y, extras, predictions) {
  weights <- row_weights(own_argument(extras$weights, fit, "weights", data), data)
  id <- row_labels(own_argument(extras$id, fit, "id", data), data, "id")
  if (is.null(weights) && isTRUE(model$weighted)) {
    warn(c(
      "The fit has case weights, but these rows are averaged without any.",
      i = "Give {.arg weights}, or {.code weights = 1} if the rows should count alike."
    ), "unweighted")
  }
  # Rows to average over need no outcome.
  y <- y %||% tryCatch(suppressWarnings(model$response(data)), survnet_error = function(error) NULL)
  if (!is.null(y)) check_outcome_rows(y, data)
  weights <- weights %||% rep(1, nrow(data))
  if (model$kind == "binary" && NCOL(y) == 2) weights <- weights * rowSums(y)
  rows <- which(weights > 0 & stats::complete.cases(predictions))
  if (length(rows) == 0) abort("No row of {.arg data} has a prediction and a positive weight.")

  rows <- first_spells(rows, y, id)
  if (!is.null(id)) weights <- weights / tabulate(id[rows], max(id))[id]
  rows <- rows[order(rowSums(predictions[rows, , drop = FALSE]), predictions[rows, 1])]
  totals <- by_id(weights[rows], id[rows])
  shares <- weights[rows] / sum(weights[rows])
  list(
    rows = rows, shares = shares, below = cumsum(shares), count = length(totals),
    size = sum(totals)^2 / sum(totals^2)
  )
}

# Of (start, stop] rows, each subject's first. Other rows all stay.
first_spells <- function(rows, y, id) {
  if (!inherits(y, "Surv") || ncol(y) != 3 || !grepl("counting", attr(y, "type"))) {
    return(rows)
  }
  check_subjects_known(list(start = y[, 1], time = y[, 2], status = y[, 3], id = id), integer())
  rows <- rows[order(y[rows, 1])]
  if (is.null(id)) rows else rows[!duplicated(id[rows])]
}

# The fit's own expression stands in for a missing argument, if it is made of columns of `data`.
own_argument <- function(quosure, fit, name, data) {
  expression <- if (rlang::quo_is_null(quosure) && is.list(fit)) fit[["call"]][[name]]
  used <- column_named(expression) %||% all.vars(expression)
  if (length(used) == 0 || !is.data.frame(data) || !all(used %in% names(data))) {
    return(quosure)
  }
  rlang::new_quosure(if (rlang::is_call(expression, c("$", "[["))) as.name(used) else expression,
                     globalenv())
}

# A systematic sample in proportion to the weights. The work for a variable is its number of values
# times the sample, so the sample shrinks as the values grow.
sample_subjects <- function(subjects, values) {
  size <- if (values <= 5) 2000 else if (values <= 50) 1000 else 200
  rows <- subjects$rows
  shares <- subjects$shares
  thinned <- length(rows) > 5 * size
  if (thinned) {
    drawn <- rle(findInterval((seq_len(size) - 0.5) / size, subjects$below) + 1)
    rows <- rows[drawn$values]
    shares <- drawn$lengths / size
  }
  list(rows = rows, shares = shares, size = subjects$size, drawn = if (thinned) size)
}

# The `values` to try, in the column's own type, and which of them is the `reference`.
effect_grid <- function(column, subjects, name, given, type, is_category) {
  if (!is.null(dim(column))) abort("{.val {name}} is a matrix, so it cannot be set to one value.")
  if (is_text(column)) column <- readable_column(column)
  numeric <- is.numeric(unclass(column)) && !is.factor(column) && !is_category
  continuous <- numeric && varies_widely(column)
  distinct <- function() sort(unique(column), method = "radix")
  if (!is.null(given)) {
    values <- given_values(given, distinct(), name, numeric)
    continuous <- continuous || !all(values %in% distinct())
    return(list(values = values, reference = 1, continuous = continuous))
  }
  if (all(is.na(column[subjects$rows]))) abort("{.val {name}} is missing in every row.")
  if (continuous) {
    return(quantile_grid(column, subjects, type))
  }
  list(values = distinct(), reference = 1, continuous = FALSE)
}

quantile_grid <- function(column, subjects, type) {
  shares <- if (type == "curve") c(0.025, 1:19 / 20, 0.975) else c(0.25, 0.75)
  quantiles <- engine_quantiles(column[subjects$rows], subjects$shares, shares)
  values <- unique(quantiles)
  if (length(values) == 1) values <- range(column, na.rm = TRUE)
  reference <- if (type == "curve") match(quantiles[shares == 0.5], values, nomatch = 1) else 1
  list(values = values, reference = reference, continuous = TRUE)
}

# Whether there are over five distinct values. The first few rows usually tell.
varies_widely <- function(values) {
  count <- function(values) sum(!is.na(unique(values)))
  count(utils::head(values, 100)) > 5 || count(values) > 5
}

given_values <- function(given, known, name, numeric) {
  values <- if (numeric) given else known[match_text(as.character(given), as.character(known))]
  usable <- is.atomic(values) && !anyNA(values) && length(unique(values)) >= 2
  if (usable && numeric) {
    usable <- is.numeric(values) == is.numeric(known) && all(is.finite(values))
  }
  if (!usable) {
    abort("{.arg at} needs two or more values that {.val {name}} can take, not {shown(given)}.")
  }
  unique(values)
}
