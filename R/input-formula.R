# Reads a formula and its data into a design, an outcome and the blueprint that reads new data.
# `always_intercept` is for models whose baseline absorbs the intercept, where `- 1` means nothing.

read_formula <- function(formula, data, extras, na_action, coding, outcome,
                         always_intercept = FALSE) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    abort("{.arg formula} must be a formula with an outcome, such as {.code y ~ x}.", "formula")
  }
  within_memory(what = "the data", {
    source <- formula_source(formula, data)
    response <- learn_response(formula[[2]], source)
    source$n <- NROW(response$value)
    check_row_count(source$n, "data")
    model <- formula_terms(formula, source, extras, response)
    inputs <- learn_inputs(model, source)
    given <- evaluate_extras(extras, source$columns)
    cluster <- if (!is.null(model$cluster)) call_variables(model$cluster, source)
    if (!is.null(cluster)) {
      given$cluster <- evaluate_rows(model$cluster, cluster$columns, source$scope, "cluster")$value
    }
    result <- assemble(
      inputs$values, lay_out(model, always_intercept), response$value, response$label, given,
      source, na_action, coding, outcome
    )
    needed <- merge_names(c(inputs$needed, list(response$needed, cluster$needed)))
    needed$functions <- without(needed$functions, c("Surv", "strata", "offset"))
    result$blueprint <- c(result$blueprint, describe_columns(inputs$columns, inputs$in_calls), list(
      calls = inputs$calls, response = response$blueprint,
      ranges = learn_ranges(inputs$predictors, names(inputs$predictors), result$rows),
      formula = structure(
        call("~", formula[[2]], do.call(join_sum, split_sum(formula[[3]]), quote = TRUE)),
        class = "formula", .Environment = capture_names(needed, source$env)
      )
    ))
    result
  })
}

formula_source <- function(formula, data) {
  env <- if (is.environment(data)) data else environment(formula) %||% globalenv()
  if (length(dim(data)) == 2) check_row_count(nrow(data), "data")
  table <- if (!is.null(data) && !is.environment(data)) as_table(data, "data")
  names <- as.character(names(table$columns))
  if (any(beyond_ascii(names))) {
    # R finds a column only if it is spelt as in the formula.
    written <- all.vars(formula, unique = FALSE)
    at <- match_text(names, written)
    names(table$columns)[!is.na(at)] <- written[at[!is.na(at)]]
  }
  c(table, list(env = env, scope = formula_scope(env)))
}

formula_terms <- function(formula, source, extras, response) {
  columns <- names(source$columns)
  dot <- if (!is.null(source$columns)) {
    taken <- extra_columns(extras, c("weights", "id", "istate"))
    without(columns, c(all.vars(formula[[2]]), taken))
  }
  model <- parse_terms(formula[[3]], columns, dot)
  # A misspelt `- x` would leave x in the model.
  find_variables(without(model$named, c(model$keys, columns)), source)
  outcomes <- intersect(as.character(Filter(is.name, response$blueprint$parts)), model$keys)
  if (length(outcomes) > 0) {
    abort("The outcome {.var {outcomes}} cannot be a predictor too.", "formula")
  }
  swept <- without(intersect(model$keys, dot), model$named)
  useless <- screen_swept(source$columns[swept], response$value)
  if (length(useless) > 0) parse_terms(formula[[3]], columns, without(dot, useless)) else model
}

# Which input plays which part, by position among the model's keys.
lay_out <- function(model, always_intercept) {
  called <- vapply(model$calls, function_name, "")
  position <- function(name) match(names(called)[called == name], model$keys)
  layout <- c(model[c("mains", "crosses", "linear")], list(
    labels = input_labels(model$keys, model$calls), plain = !model$keys %in% names(called),
    strata = position("strata"), offsets = position("offset"),
    intercept = model$intercept || always_intercept
  ))
  if (any(layout$offsets %in% unlist(lapply(model$crosses, `[[`, "inputs")))) {
    abort("{.fn offset} cannot be part of an interaction.", "formula")
  }
  check_linear_terms(layout)
  layout
}

input_labels <- function(keys, calls) {
  labels <- readable(keys)
  plain <- !keys %in% names(calls)
  quoted <- plain & make.names(labels) != labels
  labels[quoted] <- encodeString(labels[quoted], quote = "`")
  if (!all(plain)) labels[!plain] <- trimws(labels[!plain])
  labels
}

learn_inputs <- function(model, source) {
  columns <- find_variables(without(model$keys, names(model$calls)), source)
  values <- model_columns(columns, source$n)
  calls <- model$calls
  in_calls <- needed <- NULL
  predictors <- names(columns)
  for (key in names(calls)) {
    found <- call_variables(calls[[key]], source)
    learnt <- learn_call(found$call, found$columns, source$scope, source$n, key)
    values[[key]] <- learnt$value
    calls[[key]] <- learnt$call
    # A variable that only fed a frozen summary is not needed again.
    used <- intersect(names(found$columns), all.vars(learnt$call))
    columns[used] <- found$columns[used]
    in_calls <- c(in_calls, used)
    needed <- c(needed, list(found$needed))
    if (!function_name(found$call) %in% c("strata", "offset")) predictors <- union(predictors, used)
  }
  list(
    values = values[model$keys], columns = columns, calls = calls, in_calls = in_calls,
    needed = needed, predictors = columns[predictors]
  )
}

# Variables by name, from the data or else from the formula's environment.
find_variables <- function(names, source) {
  at <- match(names, names(source$columns))
  columns <- stats::setNames(vector("list", length(names)), names)
  columns[!is.na(at)] <- source$columns[at[!is.na(at)]]
  check_unambiguous(source, names)
  for (name in names[is.na(at)]) {
    value <- get0(name, source$env)
    if (is.null(value) || is.function(value)) abort_absent(name, source$columns, "data")
    columns[[name]] <- value
  }
  columns
}

# Splits the names in a call into per-row variables, which new data must supply, and the
# constants and functions that the fit keeps.
call_variables <- function(expr, source) {
  names <- free_names(expr)
  outside <- without(names$values, names(source$columns))
  values <- mget(outside, source$env, ifnotfound = list(NULL), inherits = TRUE)
  values <- values[!vapply(values, function(value) is.null(value) || is.function(value), NA)]
  inside <- intersect(names$values, names(source$columns))
  per_row <- vapply(values, holds_rows, NA, source$n)
  if (length(inside) == 0 && !any(per_row)) per_row <- lengths(values) > 1
  columns <- c(find_variables(inside, source), values[per_row])
  if (length(columns) == 0 && length(outside) > 0) find_variables(outside, source)
  names$values <- without(names$values, names(columns))
  list(call = readable_code(expr, values[!per_row]), columns = columns, needed = names)
}

holds_rows <- function(value, n) {
  if (is.environment(value)) value <- as.list(value)
  !is.null(n) && (NROW(value) == n || is.list(value) && any(vapply(value, NROW, 0) == n))
}
