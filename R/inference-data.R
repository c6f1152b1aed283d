# A fit keeps no predictors. Methods that need them read its data again, and check that it is the
# data that was fitted.

# What a reader gives, with the fit's `outputs` and its rows of the data, as `table`. `data` is the
# user's, or NULL to evaluate the fit's call in `env`.
training_data <- function(fit, data, env, what) {
  check_unstripped(fit, what)
  blueprint <- fit$blueprint
  found <- tryCatch(
    suppressWarnings(read_again(fit, data, env)),
    error = function(error) abort_training_data(fit, what, "cannot be read", error)
  )
  outputs <- if (found$n == fit$n) engine_outputs(fit$model, found[c("x", "n", "offset")], 1)
  # A network's sums are in single precision, and may differ between processors.
  slack <- if (fit$control$precision == "double") 1e-9 else 1e-4
  changed <- c(
    "number of rows" = found$n != fit$n,
    predictors = !isTRUE(all(abs(outputs - fit$outputs) <= slack * max(abs(fit$outputs)))),
    strata = !identical(as.integer(found$strata), as.integer(fit$strata)),
    outcome = found$n == fit$n && !is.null(found$y) && !same_outcome(found$y, fit)
  )
  if (any(changed)) {
    abort_training_data(fit, what, paste("differs from the fit's in its", names(which(changed))[1]))
  }
  found[c("y", "weights", "outputs", "blueprint")] <-
    list(fit$y, fit[["weights"]], fit$outputs, blueprint)
  found
}

abort_training_data <- function(fit, what, fault, parent = NULL) {
  abort(c(
    "{what} needs the data of the fit, and what was found {fault}.",
    i = "Restore the data as it was fitted, or give it as {.arg data} where a method takes that."
  ), "data", parent = parent)
}

read_again <- function(fit, data, env) {
  call <- fit$call
  blueprint <- fit$blueprint
  has_formula <- !is.null(blueprint$formula)
  data <- data %||% eval(call[[if (has_formula) "data" else "x"]], env)
  if (is.environment(data)) env <- data
  columns <- if (is.list(data) || has_formula && is_matrix(data)) as_table(data, "data")$columns
  argument <- function(name) {
    column_argument(rlang::new_quosure(call[[name]], env), columns, name)
  }
  if (has_formula) {
    needed <- union(blueprint$variables, blueprint$response$variables)
    outside <- needed[is.na(match_text(needed, names(columns)))]
    whole <- c(columns, mget(outside, env, inherits = TRUE))
    labels <- if (is.data.frame(data)) attr(data, "row.names") else seq_len(NROW(whole[[1]]))
    data <- structure(whole, class = "data.frame", row.names = labels)
  }
  rows <- fitted_rows(fit, data, argument)
  if (!identical(rows, seq_len(NROW(data)))) data <- take_rows(data, rows)
  if (has_formula) {
    return(c(read_newdata(blueprint, data, arg = "data"),
             list(y = read_response(blueprint, data, "data"), table = data)))
  }
  vectors <- lapply(list(strata = argument("strata"), offset = argument("offset")), `[`, rows)
  # The fit has its own outcome, so it is only checked if it is still there.
  y <- tryCatch(take_rows(eval(call$y, env), rows), error = function(error) NULL)
  c(read_newdata(blueprint, data, vectors$strata, vectors$offset, "data"),
    list(y = y, table = data, vectors = Filter(Negate(is.null), vectors)))
}

# The rows that `subset`, missing values and zero weights left.
fitted_rows <- function(fit, data, argument) {
  rows <- seq_len(NROW(data))
  if (!is.null(fit$call[["subset"]])) {
    rows <- subset_rows(argument("subset"), NROW(data), rownames(data)) %||% rows
  }
  if (length(fit$na.action) > 0) rows <- rows[-fit$na.action]
  if (length(rows) > fit$n && !is.null(fit$weights)) rows <- rows[argument("weights")[rows] != 0]
  rows
}

same_outcome <- function(y, fit) {
  if (inherits(fit, "mlp_fit")) {
    recoded <- tryCatch(recode_values(response_column(y, "y", fit$n), fit$y, "data"),
                        survnet_error = function(error) NULL)
    return(isTRUE(all.equal(recoded[c("values", "trials")], fit$y[c("values", "trials")],
                            check.attributes = FALSE)))
  }
  y <- survival_outcome(y, "y")
  # Moves between states are numbered in another way than the states that they lead to.
  status <- fit$y$status
  status <- fit$y[["transitions"]]$to[replace(status, status == 0, NA)] %||% status
  times <- c("start", "time", "upper")
  identical(y[times], fit$y[times]) && identical(y$status > 0, fit$y$status > 0) &&
    identical(match(y$status, y$status), match(status, status))
}

# The blocks of `x` with only the columns that are `wanted`.
design_columns <- function(x, wanted) {
  widths <- vapply(x, block_width, 0)
  parts <- split(wanted, factor(rep(seq_along(x), widths), seq_along(x)))
  used <- vapply(parts, any, NA)
  unname(Map(f = function(block, own) {
    if (all(own)) {
      block
    } else if (is_codes(block)) {
      level_codes(c(0L, cumsum(own) * own)[block + 1L], sum(own))
    } else {
      block[, own, drop = FALSE]
    }
  }, x[used], parts[used]))
}
