# Calls in a formula, such as log(x) or Surv(time, status): evaluating them, and rewriting them so
# that they mean the same for new rows.

# The names that an expression looks up, as values and as functions.
free_names <- function(expr) {
  if (is.name(expr)) {
    return(list(values = all.vars(expr)))
  }
  if (!is.call(expr) || rlang::is_call(expr, c("::", ":::"))) {
    return(list())
  }
  if (rlang::is_call(expr, "function")) {
    return(closure_names(eval(expr, baseenv())))
  }
  parts <- as.list(expr)
  if (rlang::is_call(expr, c("$", "@"))) parts <- parts[1:2]
  called <- if (is.name(parts[[1]])) as.character(parts[[1]])
  merge_names(c(
    list(list(functions = called)),
    lapply(if (is.null(called)) parts else parts[-1], free_names)
  ))
}

closure_names <- function(closure) {
  globals <- suppressWarnings(codetools::findGlobals(closure, merge = FALSE))
  list(values = globals$variables, functions = globals$functions)
}

merge_names <- function(found) {
  gather <- function(field) unique(as.character(unlist(lapply(found, `[[`, field))))
  list(values = gather("values"), functions = gather("functions"))
}

# Where a formula's calls are evaluated: `env`, with the terms that this package provides.
formula_scope <- function(env) {
  provided <- list(strata = strata_term, offset = identity, .known_levels = match_levels)
  if (!exists("Surv", env, mode = "function")) provided$Surv <- survival::Surv
  list2env(provided, parent = env)
}

# `columns` holds just the per-row variables that `expr` uses.
evaluate_call <- function(expr, columns, scope) {
  if (!any(c("as_factor", "to_factor") %in% all.names(expr))) {
    columns <- lapply(columns, bare_column) # Only those two need a column's value labels.
  }
  eval(expr, readable_columns(columns), scope)
}

# poly() and the splines fail on missing values, so a failure is tried again without them.
# Returns the value, the rows it is for (NULL for all), and the columns of those rows.
evaluate_rows <- function(expr, columns, scope, label) {
  attempt <- function(columns) tryCatch(evaluate_call(expr, columns, scope), error = identity)
  value <- attempt(columns)
  rows <- NULL
  if (inherits(value, "error") && all(vapply(columns, is.atomic, NA))) {
    missing <- missing_rows(columns)
    if (any(missing)) {
      rows <- which(!missing)
      columns <- block_rows(columns, rows)
      value <- if (length(rows) > 0) attempt(columns) else logical()
    }
  }
  if (inherits(value, "error")) abort_call(label, columns, value)
  list(value = value, rows = rows, columns = columns)
}

abort_call <- function(label, columns, error) {
  if (is_allocation_failure(error)) stop(error)
  text <- Filter(is_text, columns)
  for (name in names(text)) check_numbers_as_text(levels(as_categories(text[[name]])), name)
  types <- vapply(Filter(is.atomic, columns), column_type, "")
  odd <- types[types != "numeric"]
  abort(c(
    "Cannot compute {.code {label}}.",
    i = if (length(odd) > 0) "{.var {readable(names(odd)[1])}} holds {odd[[1]]}."
  ), parent = error)
}

# The result of evaluate_rows() as a checked column of n rows.
fill_rows <- function(result, n, label) {
  value <- model_column(result$value, label, if (is.null(result$rows)) n else length(result$rows))
  if (is.null(result$rows)) value else take_rows(value, match(seq_len(n), result$rows))
}

# Evaluates a call on the training data. Returns its value and the call to use for new rows.
learn_call <- function(expr, columns, scope, n, label) {
  if (any(vapply(columns, is_sparse, NA))) {
    # Most functions of a sparse matrix give a dense one.
    few <- try_call(expr, block_rows(columns, seq_len(min(n, 3))), scope)
    if (!is_sparse(few)) check_dense(n, NCOL(few), paste0("`", label, "`"))
  }
  result <- evaluate_rows(expr, columns, scope, label)
  value <- fill_rows(result, n, label)
  if (!all(all.names(expr) %in% c(names(columns), row_wise))) {
    expr <- freeze_call(expr, result$value, result$columns, scope)
    check_row_by_row(expr, value, columns, scope, label)
  }
  list(value = value, call = expr)
}

# Functions that have nothing to learn.
row_wise <- c("(", "+", "-", "*", "/", "^", "I", "log", "log1p", "sqrt", "offset", "strata")

# Writes into the call what it learnt from the training rows: the knots of ns(x), the centre of
# scale(x), the value of the mean(x) in I(x - mean(x)).
freeze_call <- function(expr, value, columns, scope) {
  name <- function_name(expr)
  if (name %in% c("function", "$", "@", "::", ":::", "~", "quote", "with")) {
    return(expr)
  }
  given <- expr
  for (i in which(vapply(as.list(expr), is.call, NA)[-1]) + 1) {
    part <- try_call(expr[[i]], columns, scope)
    if (is.null(part) || !is.atomic(part)) next
    per_row <- NROW(part) == NROW(value) && any(all.vars(expr[[i]]) %in% names(columns))
    expr[[i]] <- if (per_row) freeze_part(expr[[i]], part, columns, scope) else part
  }
  switch(name,
    I = expr,
    strata = freeze_strata(expr, given),
    factor = ,
    ordered = freeze_labels(expr, columns, scope),
    # The method misses base::scale, and arguments given by position.
    scale = stats::makepredictcall(value, match.call(scale, `[[<-`(expr, 1, quote(scale)))),
    stats::makepredictcall(value, expr)
  )
}

# The factor(x) in relevel(factor(x), "b") must have its training levels, whatever rows it is given.
freeze_part <- function(expr, value, columns, scope) {
  frozen <- freeze_call(expr, value, columns, scope)
  if (!is.factor(value) || !is.null(attr(value, "contrasts"))) {
    return(frozen)
  }
  call(".known_levels", frozen, levels(value), brief(expr), is.ordered(value))
}

# factor(x, labels =) gives its labels to whichever values it meets.
freeze_labels <- function(expr, columns, scope) {
  matched <- match.call(factor, expr)
  if (is.null(matched$labels) || !is.null(matched$levels)) {
    return(expr)
  }
  matched$levels <- levels(try_call(`$<-`(matched, "labels", NULL), columns, scope))
  matched$x <- call(".known_levels", matched$x, matched$levels, brief(matched$x))
  matched
}

try_call <- function(expr, columns, scope) {
  tryCatch(suppressWarnings(evaluate_call(expr, columns, scope)), error = function(error) NULL)
}

# rank(x) and cut(x, 3) cannot be frozen. They show by giving a row another value in other company:
# extreme and incomplete rows alone, and together a few others, rare values among them.
check_row_by_row <- function(expr, value, columns, scope, label) {
  if (isS4(value) || !all(vapply(columns, function(v) is.atomic(v) || is_sparse(v), NA))) {
    return(invisible())
  }
  n <- NROW(value)
  leading <- function(v) if (is.character(v)) group_codes(v) else .subset(v, seq_len(n))
  plain <- function(value) as.vector(if (is_text(value)) readable_column(value) else value)
  agrees <- function(rows) {
    again <- try_call(expr, block_rows(columns, rows), scope)
    is.null(again) || same_values(plain(bare_column(again)), plain(take_rows(value, rows)))
  }
  alone <- lapply(lapply(c(list(value), Filter(is.atomic, columns)), leading), function(v) {
    c(which.min(v), which.max(v), if (anyNA(v)) which.max(is.na(v)))
  })
  alone <- unique(unlist(alone, use.names = FALSE))
  firsts <- if (!is.double(value)) utils::head(which(!duplicated(leading(value))), 50)
  some <- unique(c(firsts, ceiling(n * c(0.9, 0.6, 0.3, 0.1)), alone[-(1:2)]))
  if (!all(vapply(c(lapply(alone, rep, 2), list(some)), agrees, NA))) {
    warn(c(
      "The value of {.code {label}} in one row depends on the other rows.",
      i = "It will mean something else in new data. Compute it as a column before fitting."
    ), "formula")
  }
}

# ifelse() may give a few rows another type than it gives them all.
same_values <- function(a, b) {
  if (length(a) != length(b)) {
    return(FALSE)
  }
  identical(as.character(a), as.character(b)) ||
    !is.character(a) && isTRUE(all.equal(a + 0, b, tolerance = 1e-6, check.attributes = FALSE))
}

# A small environment with what `names` refer to in `env`, so that a saved fit finds the caller's
# functions and constants without holding the caller's frame.
capture_names <- function(names, env, seen = new.env()) {
  found <- c(
    mget(as.character(names$functions), env, "function", list(NULL), inherits = TRUE),
    mget(without(as.character(names$values), "..."), env, "any", list(NULL), inherits = TRUE)
  )
  everywhere <- function(name) {
    is.function(found[[name]]) && identical(found[[name]], baseenv()[[name]])
  }
  found <- found[!vapply(found, is.null, NA)]
  found <- found[!vapply(names(found), everywhere, NA)]
  if (length(found) == 0) {
    return(globalenv())
  }
  list2env(lapply(found, detach_value, seen), parent = globalenv())
}

detach_value <- function(value, seen) {
  if (is.list(value) && !is.object(value)) {
    return(lapply(value, detach_value, seen))
  }
  if (typeof(value) != "closure" || isNamespace(environment(value))) {
    return(value)
  }
  address <- rlang::obj_address(value)
  if (is.null(seen[[address]])) {
    # Recorded before its own names are followed, since functions may call each other.
    copy <- utils::removeSource(value)
    environment(copy) <- new.env(parent = globalenv())
    attributes(copy) <- attributes(value)[without(names(attributes(value)), "srcref")]
    seen[[address]] <- copy
    captured <- capture_names(closure_names(value), environment(value), seen)
    parent.env(environment(copy)) <- captured
  }
  seen[[address]]
}
