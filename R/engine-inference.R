# Calls into the engine's inference: see core/src/inference. `data` holds `x`, `n` and `outputs`.

# `columns` count from 1. Without a `centre`, the columns are centred at their means.
inference_request <- function(control, columns, centre = NULL, intercept = FALSE, clusters = NULL) {
  list(
    head = head_spec(control), columns = columns - 1L, centre = centre, intercept = intercept,
    clusters = clusters, threads = control[["threads"]] %||% default_threads()
  )
}

# NULL if the curvature overflows.
engine_covariance <- function(data, labels, head, request) {
  watcher <- new_watcher()
  found <- engine_value(
    .Call(wrap__linear_covariance, data, labels, head, request, watcher), watcher
  )
  if (is.null(found)) {
    return(NULL)
  }
  size <- sqrt(length(found$naive))
  for (name in c("naive", if (!is.null(found$robust)) "robust", "aliases")) {
    found[[name]] <- matrix(as.double(found[[name]]), size)
  }
  found$singular <- as.integer(found$singular) + 1L
  # Each column is a change of the parameters that leaves the likelihood as it is.
  found$null_space <- -found$aliases
  found$null_space[cbind(found$singular, seq_along(found$singular))] <- 1
  found
}

# The risk sets of one cause's events. Each column of `emphasis` gives an information matrix.
engine_risk_sets <- function(data, labels, request, cause = 1, emphasis = NULL) {
  watcher <- new_watcher()
  data <- c(data[c("x", "n", "outputs")], list(cause = cause - 1, emphasis = emphasis))
  found <- engine_value(.Call(wrap__risk_set_table, data, labels, request, watcher), watcher)
  width <- length(request$columns)
  for (name in c("mean", "drift")) {
    found[[name]] <- matrix(as.double(found[[name]]), length(found$time), width)
  }
  found$information <- lapply(found$information, function(x) matrix(as.double(x), width, width))
  found
}

# The `gradient` and `curvature` of the loss at a working_fit(), as rows by scores.
engine_derivatives <- function(fitted, labels) {
  watcher <- new_watcher()
  model <- fitted$model
  rows <- list(outputs = fitted$outputs, n = length(fitted$outputs) / length(model$centre))
  spec <- head_spec(fitted$control)
  found <- .Call(wrap__loss_derivatives, rows, labels, model$head, spec, watcher)
  lapply(engine_value(found, watcher), matrix, rows$n)
}
