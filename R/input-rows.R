# Which rows are fitted: subset, missing values and weights. Every row left out is counted.

# `extras` are quosures. Absent ones are left out of the result.
evaluate_extras <- function(extras, columns) {
  values <- list()
  for (name in names(extras)) {
    if (rlang::quo_is_null(extras[[name]]) || rlang::quo_is_missing(extras[[name]])) next
    values[[name]] <- tryCatch(
      evaluate_quosure(extras[[name]], columns[!duplicated(names(columns))]),
      error = function(error) abort("Cannot compute {.arg {name}}.", parent = error)
    )
  }
  values
}

# Text is compared as it is in a formula, however it is spelt.
evaluate_quosure <- function(quosure, columns) {
  expr <- rlang::quo_get_expr(quosure)
  env <- rlang::quo_get_env(quosure)
  used <- if (is.call(expr)) intersect(all.vars(expr), names(columns))
  if (any(vapply(columns[used], is_text, NA))) {
    columns[used] <- readable_columns(columns[used])
    outside <- without(free_names(expr)$values, c(used, "..."))
    expr <- readable_code(expr, mget(outside, env, ifnotfound = list(NULL), inherits = TRUE))
  }
  rlang::eval_tidy(expr, columns, env)
}

# One such argument, for which a column's name in quotes works too.
column_argument <- function(quosure, columns, name) {
  values <- evaluate_extras(stats::setNames(list(quosure), name), columns)[[name]]
  if (rlang::is_string(values) && values %in% names(columns)) columns[[values]] else values
}

# The bare names given for some arguments, as in `weights = w`.
extra_columns <- function(extras, arguments) {
  given <- lapply(extras[intersect(arguments, names(extras))], rlang::quo_get_expr)
  vapply(Filter(is.name, given), as.character, "")
}

# Row numbers, which may repeat; NULL for all rows.
subset_rows <- function(subset, n, row_names) {
  if (is.null(subset)) {
    return(NULL)
  }
  if (NCOL(subset) != 1) abort("{.arg subset} must be a vector, not a table.")
  if (is.logical(subset)) {
    check_length(subset, "subset", n)
    return(which(as.vector(subset)))
  }
  if (is.character(subset)) subset <- match(subset, row_names %||% seq_len(n))
  valid <- is.numeric(subset) && rlang::is_integerish(subset, finite = TRUE) &&
    all(abs(subset) <= n) && (all(subset >= 0) || all(subset <= 0))
  if (!valid) {
    abort("{.arg subset} must be logical, or the names or numbers of some of the {n} rows.")
  }
  seq_len(n)[as.vector(subset)]
}

read_weights <- function(weights, n) {
  weights <- model_column(weights, "weights", n)
  if (!is.numeric(weights) && !is.logical(weights) || is.matrix(weights)) {
    abort("{.arg weights} must be a numeric vector, not {column_type(weights)}.")
  }
  unname(as_numbers(weights))
}

check_weights <- function(weights) {
  check_finite(weights, "weights")
  lowest <- min(weights, 0, na.rm = TRUE)
  if (lowest < 0) abort("{.arg weights} has a negative value, {.val {lowest}}.")
}

# One of "omit", "exclude", "fail" and "pass".
missing_policy <- function(na_action, coding) {
  if (is.null(na_action)) {
    na_action <- if (coding == "contrasts") getOption("na.action", "na.omit") else "na.pass"
  }
  for (policy in c("omit", "pass", "exclude", "fail")) {
    name <- paste0("na.", policy)
    if (identical(na_action, name) || identical(na_action, getExportedValue("stats", name))) {
      return(policy)
    }
  }
  abort("{.arg na.action} must be {.fn na.omit}, {.fn na.exclude}, {.fn na.fail} or
          {.fn na.pass}.")
}

# `required` is a named list of the columns in which a row may not be missing. Returns the rows
# to keep (NULL for all), the counts of the others, and an "na.action" as model.frame() makes.
# That is named by the numbers in `rows`, since the data's row names may identify patients.
usable_rows <- function(required, weights, policy, rows) {
  incomplete <- required[have_missing(required)]
  if (length(incomplete) > 0 && policy == "fail") {
    abort("{.var {readable(names(incomplete)[1])}} has missing values, which
            {.fn na.fail} forbids.")
  }
  missing <- missing_rows(incomplete)
  weightless <- if (min(weights, 1, na.rm = TRUE) == 0) !missing & weights == 0 else FALSE
  left_out <- missing | weightless
  if (!any(left_out)) {
    return(list())
  }
  if (all(left_out)) abort_no_rows(incomplete, any(weightless))
  # Padding by naresid() lines up with the data only if it covers every row left out.
  omitted <- which(if (policy == "exclude") left_out else missing)
  list(
    keep = which(!left_out, useNames = FALSE),
    dropped = c("missing values" = sum(missing), "zero weight" = sum(weightless)),
    na.action = if (length(omitted) > 0) {
      structure(omitted, names = rows[omitted], class = sub("pass|fail", "omit", policy))
    }
  )
}

abort_no_rows <- function(incomplete, weightless) {
  counts <- vapply(incomplete, function(value) sum(missing_rows(value)), 0)
  abort(c(
    "No rows are left to fit.",
    x = if (length(counts) > 0) {
      "{.var {readable(names(which.max(counts)))}} is missing in {max(counts)} row{?s}."
    },
    x = if (weightless) "{.arg weights} is zero in every complete row."
  ))
}
