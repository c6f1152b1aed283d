# Resolved options and read data, in the types that the engine takes (core/src/spec.rs).

engine_spec <- function(control) {
  list(
    head = head_spec(control), encoding = encoding_spec(control),
    architecture = list(
      hidden = control$hidden[control$hidden > 0], linear_path = FALSE,
      activation = activation_spec(control$activation, control[["leak"]])
    ),
    intercept = control$intercept,
    algorithm = stats::setNames(list(control[algorithm_options]), control$algorithm),
    training = control[c("epochs", "batch_size", "dropout", "penalty", "averaging", "init_scale")],
    ensemble = control$ensemble, keep_best = control$keep_best,
    early_stopping = if (control$validation > 0) stopping_spec(control),
    additive = isTRUE(control[["additive"]]), weight_scale = control[["weight_scale"]] %||% 1,
    gates = if (!is.null(control[["gate_penalty"]])) {
      list(penalty = control$gate_penalty, screening = control$screening)
    },
    start = control[["start"]], precision = control$precision,
    threads = control[["threads"]] %||% default_threads(),
    seed = control[["seed"]] %||% draw_seeds(1)
  )
}

# Beside the user's own rows, a share is held out only to weigh the networks against other members.
stopping_spec <- function(control) {
  if (!is.null(control[["validation_rows"]]) && !control$additive) control$validation <- 0
  control[c("validation", "patience", "tolerance", "least_gain")]
}

# Each algorithm reads those that it has.
algorithm_options <- c("learn_rate", "threshold", "step_factors", "step_limits")

activation_spec <- function(name, leak = NULL) {
  if (identical(name, "leaky_relu")) list(leaky_relu = leak %||% 0.01) else name
}

head_spec <- function(control) {
  cuts <- control[["cuts"]]
  list(
    name = control$head, flexible = any(control$hidden > 0), ties = control$ties,
    cuts = if (length(cuts) > 1) cuts, intervals = if (length(cuts) == 1) cuts,
    output = activation_spec(control$output), tau = control[["tau"]],
    # Given starting weights would mean something else if the outputs were rescaled.
    standardize = control$standardize || is.null(control[["start"]])
  )
}

encoding_spec <- function(control) {
  # Scaling cannot change an unpenalised linear fit, and keeps its digits.
  if (!control$standardize && !(is_classical(control) && control$penalty == 0)) {
    return(list(scaling = "none", bins = 0))
  }
  list(scaling = if (control$intercept) control$scaling else "size", bins = control$bins)
}

# `data` is a reader's result, or a fit. `targets` are the values that a perceptron learns.
engine_labels <- function(data, targets = data$y[["values"]]) {
  y <- data$y
  labels <- list(
    targets = targets, start = y[["start"]], time = y[["time"]], upper = y[["upper"]],
    status = y[["status"]], levels = max(1, length(y[["causes"]] %||% y[["levels"]])),
    weights = data[["weights"]], offset = data[["offset"]], strata = data[["strata"]],
    subjects = data[["id"]]
  )
  if (!is.null(y[["transitions"]])) {
    labels$from <- y$from - 1L
    labels$transitions <- c(list(states = length(y$states)), y$transitions - 1L)
  }
  if (!is.null(y[["cause"]])) {
    labels$competing <- as.integer(y$status > 0 & y$status != y[["cause"]])
    labels[c("status", "levels")] <- list(as.integer(y$status == y[["cause"]]), 1)
  }
  labels
}
