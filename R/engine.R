# The only calls into Rust. The engine returns its failures as values, which are raised here.

engine_value <- function(result, watcher = NULL) {
  if (is.null(result$message)) {
    return(result$value)
  }
  stopped <- if (!is.null(watcher)) environment(watcher)$stopped
  if (inherits(stopped, "error")) stop(stopped)
  if (result$kind == "interrupt" || !is.null(stopped)) rlang::interrupt()
  abort("{result$message}", result$kind)
}

# What the engine asks whether to go on: before it takes `bytes`, and every tenth of a second. A
# condition must not pass through Rust's frames, so it is kept for engine_value().
new_watcher <- function(show = NULL) {
  force(show)
  state <- environment()
  keep <- function(condition) {
    assign("stopped", condition, state)
    FALSE
  }
  function(bytes = NULL, ...) {
    tryCatch(interrupt = keep, error = keep, {
      if (!is.null(bytes)) check_memory(bytes, "this `hidden` and `ensemble` on these rows")
      if (is.null(bytes)) Sys.sleep(0)
      if (is.null(bytes) && !is.null(show)) show(...)
      TRUE
    })
  }
}

# For each head, its capabilities: see core/src/head/mod.rs.
head_table <- function() {
  remembered$heads <- remembered$heads %||% lapply(engine_value(.Call(wrap__head_table)), unlist)
  remembered$heads
}

head_can <- function(head, what) head_table()[[head]][[what]]

heads_that_can <- function(what) names(Filter(function(can) all(can[what]), head_table()))

# `data` holds the blocks `x` and their number of rows `n`.
engine_train <- function(data, labels, control) {
  frame <- environment()
  bar <- NULL
  # cli cannot set this up itself from under the engine's call.
  on.exit(if (!is.null(bar)) cli::cli_progress_done(bar))
  show <- function(epochs, loss) {
    bar <<- bar %||% cli::cli_progress_bar("Training", total = control$epochs, .envir = frame)
    status <- sprintf("epoch %d, loss %.4g", as.integer(epochs), loss)
    cli::cli_progress_update(set = min(epochs, control$epochs - 1), status = status, id = bar)
  }
  watcher <- new_watcher(if (control[["verbose"]] %||% (interactive() || isatty(stderr()))) show)
  other <- control[["validation_rows"]]
  result <- .Call(wrap__train_model, data, labels, other, engine_spec(control), watcher)
  engine_value(result, watcher)
}

# The fit's `model` with its head fitted to these rows, and their `outputs`, `loss` and `slope`.
# `what` is "nothing" (only Cox's baseline hazard), "baseline" or "slope".
engine_recalibrate <- function(fit, data, labels, what) {
  watcher <- new_watcher()
  spec <- head_spec(fit$control)
  engine_value(.Call(wrap__recalibrate, fit$model, data, labels, spec, what, watcher), watcher)
}

engine_units <- function(data, labels) engine_value(.Call(wrap__sampling_units, data, labels))

# Each of `n` rows' fold. The rows of one of `labels$subjects` stay together, and outcomes are
# spread evenly.
engine_folds <- function(labels, n, folds) {
  engine_value(.Call(wrap__draw_folds, labels, n, folds, draw_seeds(1))) + 1L
}

# The model's outputs, row by row.
engine_outputs <- function(model, data, threads) {
  watcher <- new_watcher()
  engine_value(.Call(wrap__model_outputs, model, data, threads, watcher), watcher)
}

# Rows x outputs x terms: what the `members` add for the columns of each term, numbered from 1.
engine_terms <- function(members, data, term_of, outputs) {
  shape <- c(data$n, outputs, max(0, term_of))
  check_memory(24 * prod(shape), "these terms")
  watcher <- new_watcher()
  values <- engine_value(.Call(wrap__member_terms, members, data, term_of, watcher), watcher)
  aperm(array(values, shape[c(2, 1, 3)]), c(2, 1, 3))
}

# One network's weights as matrices: see core/src/model/layers.rs.
engine_layers <- function(model, member) {
  found <- engine_value(.Call(wrap__model_layers, model, member - 1))
  as_matrix <- function(part) matrix(part$values, part$rows)
  found$layers <- lapply(found$layers, as_matrix)
  found$linear_path <- if (!is.null(found$linear_path)) as_matrix(found$linear_path)
  found
}

# A matrix of `request$columns` columns, with a row for each subject. The engine also sets its
# `request$dimnames`, since R would copy it to do so.
engine_predict <- function(model, request) {
  subjects <- if (is.null(request$bounds)) request$rows else length(request$bounds) - 1
  if (subjects == 0) {
    return(matrix(0, 0, request$columns, dimnames = request$dimnames))
  }
  check_memory(8 * subjects * request$columns, "these predictions")
  request$cause <- request$cause %||% 0
  watcher <- new_watcher()
  engine_value(.Call(wrap__head_predict, model$head, request, watcher), watcher)
}

# The Cox log partial likelihood `value` and its `gradient`. `labels` holds time, status (0 or 1),
# and any of start, weights and strata.
engine_cox <- function(labels, scores, ties) {
  labels$levels <- 1
  engine_value(.Call(wrap__cox_log_likelihood, labels, as.double(scores), ties))
}

# For each of a list's double vectors, whether any value is `missing` and any `infinite`; NA for
# other types. R's own ways are several times slower.
engine_survey <- function(values) engine_value(.Call(wrap__survey_numbers, values))

engine_reference <- function(data) engine_value(.Call(wrap__reference_point, data))

# One leaky ReLU layer on `input` (inputs x rows), with `weights` as cbind(bias, units x inputs).
# Gives its `sums` and `values`. With `grad_output`, the gradient in its sums, it gives instead the
# `gradient` in its weights and, from `sums_below`, the `grad_input`. All are plain vectors.
engine_layer <- function(weights, input, leak, grad_output = NULL, sums_below = NULL) {
  engine_value(.Call(wrap__layer_step, list(
    weights = as.double(weights), input = as.double(input), grad_output = as.double(grad_output),
    sums_below = as.double(sums_below), inputs = nrow(input), units = nrow(weights),
    rows = ncol(input), leak = leak
  )))
}
