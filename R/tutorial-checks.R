# The arguments that the Cox tutorial's functions share. Its matrices have observations in columns.

finite_values <- function(value, arg, size = NULL) {
  numbers_where(value, arg, paste(c(size, "finite numbers"), collapse = " "), is.finite, size)
}

finite_matrix <- function(value, arg) {
  if (!is.matrix(value)) abort_value(arg, "a numeric matrix", value)
  matrix(finite_values(value, arg), nrow(value))
}

event_labels <- function(delta, time) {
  time <- numbers_where(time, "time", "finite numbers of 0 or more", is_time, size = NULL)
  if (is.logical(delta)) delta <- as.double(delta)
  status <- numbers_where(
    delta, "delta", paste(length(time), "event flags, each 0 or 1"), function(x) x == 0 | x == 1,
    size = length(time)
  )
  list(time = time, status = as.integer(status))
}

event_count <- function(labels) {
  events <- sum(labels$status)
  if (events == 0) abort("{.arg delta} has no events, so there is no loss per event.")
  events
}

subject_numbers <- function(value, arg, labels, size = NULL) {
  n <- length(labels$time)
  expected <- paste(if (is.null(size)) "whole numbers" else "a whole number", "from 1 to", n)
  numbers_where(value, arg, expected, function(x) x >= 1 & x <= n & x == round(x), size)
}

# `features` and `observations` are the sizes that `X` must have, where they are known. A vector
# is one feature, or else one observation.
feature_matrix <- function(X, features = NULL, observations = NULL) {
  if (is.vector(X, "numeric")) X <- if (isTRUE(features > 1)) cbind(X) else rbind(X)
  X <- finite_matrix(X, "X")
  expected <- c(features %||% nrow(X), observations %||% ncol(X))
  if (any(dim(X) != expected)) {
    abort(c(
      "{.arg X} must be {expected[1]} x {expected[2]}, not {nrow(X)} x {ncol(X)}.",
      i = "Its rows are features and its columns observations. Does it need {.fn t}?"
    ), "argument")
  }
  X
}

check_leaky <- function(leaky) {
  numbers_where(leaky, "leaky", "a slope from 0 to 1", function(x) x >= 0 & x <= 1)
}

# A list `W1, b1, ...` as one cbind(bias, weights) for each layer. With `prefix = "d"` it reads
# gradients.
read_layers <- function(weights, arg, prefix = "") {
  depth <- sum(grepl(paste0("^", prefix, "W[0-9]+$"), names(weights)))
  if (!is.list(weights) || depth == 0) {
    abort_value(arg, paste0("a list of ", prefix, "W1, ", prefix, "b1 and so on"), weights)
  }
  layers <- lapply(seq_len(depth), function(layer) {
    name <- paste0(prefix, c("W", "b"), layer)
    kernel <- finite_matrix(weights[[name[1]]], paste0(arg, "$", name[1]))
    cbind(finite_values(weights[[name[2]]], paste0(arg, "$", name[2]), nrow(kernel)), kernel)
  })
  misfit <- which(layer_units(layers)[-depth] != layer_inputs(layers)[-1])
  if (length(misfit) > 0) {
    abort("In {.arg {arg}}, {prefix}W{misfit[1] + 1} needs a column for each row of
            {prefix}W{misfit[1]}.", "argument")
  }
  layers
}

layer_units <- function(layers) vapply(layers, nrow, 1L)

layer_inputs <- function(layers) vapply(layers, ncol, 1L) - 1L

# The reverse of read_layers().
weight_list <- function(layers, leaky = NULL) {
  parts <- lapply(layers, function(layer) list(layer[, -1, drop = FALSE], layer[, 1]))
  structure(numbered(parts, c("W", "b")), leaky = leaky)
}

# One flat list from a list of parts for each layer.
numbered <- function(parts, names, layers = seq_along(parts)) {
  names <- paste0(names, rep(layers, each = length(names)))
  stats::setNames(unlist(parts, recursive = FALSE), names)
}

check_one_output <- function(units, arg) {
  if (units != 1) {
    abort("{.arg {arg}} must end in one output unit, the log relative hazard, not {units}.",
          "argument")
  }
}
