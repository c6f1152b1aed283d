# Reads a formula and its data into a design, an outcome and the blueprint that reads new data.
# `always_intercept` is for models whose baseline absorbs the intercept, where `- 1` means nothing.

read_formula <- function(formula, data, extras, na_action, coding, outcome,
                         always_intercept = FALSE) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    abort("{.arg formula} must be a formula with an outcome, such as {.code y ~ x}.", "formula")
  }
  within_memory(what = "the data", {
    source <- formula_source(data, environment(formula) %||% globalenv())
    response <- learn_response(formula[[2]], source)
    source$n <- NROW(response$value)
    model <- formula_terms(formula, source, extras, response$value)
    inputs <- learn_inputs(model, source)
    layout <- lay_out(model, always_intercept)

    result <- assemble(
      inputs$values, layout, response$value, response$label,
      evaluate_extras(extras, source$columns), source, na_action, coding, outcome
    )
    needed <- merge_names(list(inputs$needed, response$needed))
    needed$functions <- setdiff(needed$functions, c("Surv", "strata", "offset"))
    result$blueprint <- c(result$blueprint, describe_columns(inputs$columns, inputs$uses), list(
      calls = inputs$calls, uses = inputs$uses, response = response$blueprint,
      formula = structure(
        call("~", formula[[2]], shallow_sum(formula[[3]])),
        class = "formula", .Environment = capture_names(needed, source$env)
      )
    ))
    result
  })
}

formula_source <- function(data, env) {
  if (is.environment(data)) {
    env <- data
    data <- NULL
  }
  table <- if (!is.null(data)) as_table(data, "data")
  if (identical(table$n, 0L)) abort("{.arg data} has no rows.")
  c(table, list(env = env, scope = formula_scope(env)))
}

formula_terms <- function(formula, source, extras, y) {
  columns <- names(source$columns)
  dot <- if (!is.null(source$columns)) {
    setdiff(columns, c(all.vars(formula[[2]]), extra_columns(extras, c("weights", "id"))))
  }
  model <- parse_terms(formula[[3]], columns, dot)
  used <- unique(unlist(model$terms))
  # A misspelt `- x` would leave x in the model.
  find_variables(setdiff(model$keys, c(used, columns, names(model$calls))), source)
  outcomes <- as.character(Filter(is.name, split_sum(formula[[2]])$parts))
  if (any(outcomes %in% used)) {
    abort("The outcome {.var {intersect(outcomes, used)}} cannot be a predictor too.", "formula")
  }
  swept <- setdiff(intersect(used, dot), model$named)
  useless <- screen_swept(source$columns[swept], y)
  if (length(useless) > 0) model$terms <- Filter(function(t) !any(t %in% useless), model$terms)
  model$keys <- intersect(model$keys, unlist(model$terms))
  model$calls <- model$calls[intersect(model$keys, names(model$calls))]
  model
}

# Which input plays which part, by position among the model's keys.
lay_out <- function(model, always_intercept) {
  labels <- readable(model$keys)
  plain <- !model$keys %in% names(model$calls)
  quoted <- plain & make.names(labels) != labels
  labels[quoted] <- encodeString(labels[quoted], quote = "`")
  labels[!plain] <- trimws(labels[!plain])

  terms <- sort_within(match(unlist(model$terms), model$keys), lengths(model$terms))
  called <- vapply(model$calls, function_name, "")
  position <- function(name) match(names(called)[called == name], model$keys)
  if (any(position("offset") %in% unlist(terms[lengths(terms) > 1]))) {
    abort("{.fn offset} cannot be part of an interaction.", "formula")
  }
  list(
    labels = labels, plain = plain, terms = terms, strata = position("strata"),
    offsets = position("offset"), intercept = model$intercept || always_intercept
  )
}

learn_inputs <- function(model, source) {
  plain <- setdiff(model$keys, names(model$calls))
  columns <- find_variables(plain, source)
  values <- model_columns(columns, source$n)
  calls <- model$calls
  uses <- needed <- list()
  for (key in names(calls)) {
    found <- call_variables(calls[[key]], source)
    learnt <- learn_call(calls[[key]], found$columns, source$scope, source$n, key)
    values[[key]] <- learnt$value
    calls[[key]] <- learnt$call
    # A variable that only fed a frozen summary is not needed again.
    uses[[key]] <- intersect(names(found$columns), free_names(learnt$call)$values)
    columns[uses[[key]]] <- found$columns[uses[[key]]]
    needed[[key]] <- found$needed
  }
  list(
    values = values[model$keys], columns = columns, calls = calls, uses = uses,
    needed = merge_names(needed)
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
  outside <- setdiff(names$values, names(source$columns))
  values <- mget(outside, source$env, ifnotfound = list(NULL), inherits = TRUE)
  values <- values[!vapply(values, function(value) is.null(value) || is.function(value), NA)]
  inside <- intersect(names$values, names(source$columns))
  per_row <- vapply(values, holds_rows, NA, source$n)
  if (length(inside) == 0 && !any(per_row)) per_row <- lengths(values) > 1
  columns <- c(find_variables(inside, source), values[per_row])
  if (length(columns) == 0 && length(outside) > 0) find_variables(outside, source)
  names$values <- setdiff(names$values, names(columns))
  list(columns = columns, needed = names)
}

holds_rows <- function(value, n) {
  if (is.environment(value)) value <- as.list(value)
  !is.null(n) && (NROW(value) == n || is.list(value) && any(vapply(value, NROW, 0) == n))
}
