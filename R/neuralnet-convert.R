#' Turn a fit into a neuralnet object
#'
#' Gives the same network as an `"nn"` object, with its weights in the data's units, for
#' neuralnet's `compute()`, `predict()`, `plot()`, `gwplot()` and `confidence.interval()`. It needs
#' the neuralnet package.
#'
#' The fit must be one network of the `"plain"` recipe, for means or classes and without an
#' offset. neuralnet's outputs are either linear or have the activation of the hidden units, so:
#'
#' * A classifier needs logistic or tanh units. Tanh units under a logistic output are rewritten as
#'   the logistic units that compute the same function.
#' * More than two classes need `err.fct = "ce"` or `"sse"` in the fit, as neuralnet has no softmax.
#'   `compute()` then gives each class's own output, which `predict()` of the fit rescales to sum
#'   to 1.
#'
#' `confidence.interval()` takes at most one hidden layer, and no `"relu"` or `"leaky_relu"` units.
#'
#' The object's inputs are the columns of the model matrix, named by [make.names()]. Its `covariate`
#' holds them for the training rows. neuralnet matches new columns by position when their number is
#' right, so keep their order. Excluded weights are 0, not `NA`, and there are no `startweights`.
#'
#' @param fit A fit from [mlp_fit()].
#' @param data The data, or `x`, that it was fitted to, since a fit keeps no predictors. By default
#'   it is looked up through the fit's call. It is checked against the fitted values.
#' @return An object of class `"nn"`, with one repetition.
#' @seealso [survnet-neuralnet]
#' @examplesIf requireNamespace("neuralnet", quietly = TRUE)
#' set.seed(1)
#' fit <- mlp_fit(case ~ parity + induced + spontaneous, infert, hidden = 2, err.fct = "ce")
#' nn <- as_neuralnet(fit)
#' nn$result.matrix
#' neuralnet::gwplot(nn, selected.covariate = "parity")
#' @export
as_neuralnet <- function(fit, data = NULL) {
  require_arguments("fit")
  if (!inherits(fit, "mlp_fit")) abort_value("fit", "a fit from mlp_fit()", fit)
  fit <- check_fit(fit)
  check_unstripped(fit, "as_neuralnet()")
  check_convertible(fit)
  rlang::check_installed("neuralnet", "to make its objects.")
  inputs <- training_design(fit, data, parent.frame())
  targets <- choose_loss(fit$y, family_of(fit), fit$options, fit$control$activation)$values
  outputs <- if (!is.null(fit$y$levels) && ncol(targets) > 1) fit$y$levels else fit$y$names
  table <- as.data.frame(cbind(inputs, targets))
  names(table) <- make.names(c(fit$blueprint$columns, outputs), unique = TRUE)
  responses <- paste(utils::tail(names(table), ncol(targets)), collapse = " + ")

  network <- neuralnet_units(fit)
  flat <- unlist(network$layers)
  fixed <- fixed_weights(fit, network$layers)
  # With no threshold to reach, neuralnet takes no step and only describes the weights it is given.
  nn <- neuralnet::neuralnet(
    stats::as.formula(paste(responses, "~ ."), baseenv()), table,
    hidden = fit$control$hidden, threshold = Inf, likelihood = isTRUE(fit$options[["likelihood"]]),
    err.fct = if (head_can(fit$head, "binary")) "ce" else "sse", act.fct = network$activation,
    linear.output = head_can(fit$head, "means") && fit$control$output == "identity",
    startweights = flat[setdiff(seq_along(flat), fixed)], exclude = fixed,
    constant.weights = flat[fixed]
  )
  nn$call <- fit$call
  if (head_can(fit$head, "means")) nn$err.fct <- structure(squared_error, type = "sse")
  nn$weights <- list(lapply(network$layers, unname))
  nn$startweights <- NULL
  nn$result.matrix["steps", ] <- fit$epochs
  nn
}

# confidence.interval() differentiates this twice and needs a value for each row. Without the last
# factor, which is always 1, it would get a single number and fail.
squared_error <- function(x, y) (y - x)^2 / 2 * is.finite(y)

check_convertible <- function(fit) {
  problem <- conversion_problem(fit)
  if (!is.null(problem)) abort(problem, "argument")
  if (!is.null(fit$weights) || !is.null(fit$y[["trials"]])) {
    warn("neuralnet has no case weights: its error and intervals will count all rows equally.")
  }
}

conversion_problem <- function(fit) {
  single <- length(fit$model$members) == 1 && network_count(fit) == 1
  if (!single || !has_plain_layers(fit)) {
    c("{.arg fit} is not a single plain network.", i = "Fit it with {.code recipe = \"plain\"}.")
  } else if (head_can(fit$head, "classes")) {
    c("neuralnet has no softmax output for several classes.",
      i = "Fit with {.code err.fct = \"ce\"}, which gives each class a logistic output.")
  } else if (family_of(fit) %in% c("poisson", "quantile")) {
    "neuralnet has no loss for {.code family = \"{fit$family}\"}."
  } else if (head_can(fit$head, "binary") && !are_zero_one(fit$y$values)) {
    "neuralnet's cross-entropy needs a response of 0 and 1, not shares."
  } else if (length(fit$blueprint$offsets) > 0 || length(fit$blueprint$columns) == 0) {
    "neuralnet needs a model with predictors and without an offset."
  }
}

# The model matrix of the rows that the fit was trained on.
training_design <- function(fit, data, env) {
  lost <- function(error = NULL) {
    abort(c(
      "Cannot find the {fit$n} rows that {.arg fit} was trained on.",
      i = "Give just those rows, in order, as {.arg data}."
    ), parent = error)
  }
  found <- function(code) tryCatch(code, error = lost)
  data <- data %||% found(eval(fit$call[["data"]] %||% fit$call[["x"]], env)) %||%
    found(mget(fit$blueprint$variables, env, inherits = TRUE))
  new <- found(read_newdata(fit$blueprint, data))
  rows <- seq_len(new$n)
  if (new$n > fit$n && !is.null(fit$call[["subset"]])) {
    chosen <- found(eval(fit$call[["subset"]], if (is.list(data)) data, env))
    rows <- found(subset_rows(chosen, new$n, rownames(data)))
  }
  if (length(rows) > fit$n && length(fit$na.action) > 0) rows <- rows[-fit$na.action]
  design <- dense_design(block_rows(new$x, rows), length(rows))
  if (length(rows) != fit$n || anyNA(design)) lost()
  outputs <- engine_outputs(fit$model, list(x = block_rows(new$x, rows), n = fit$n), 1)
  if (!isTRUE(all.equal(outputs, fit$outputs, tolerance = 1e-5))) lost()
  design
}

# The numbers of the weights that were not trained, or NULL.
fixed_weights <- function(fit, layers) {
  rows <- vapply(layers, nrow, 1L)
  biases <- if (!fit$blueprint$intercept) which(row(layers[[1]]) == 1)
  fixed <- union(excluded_weights(fit$options[["exclude"]], rows, vapply(layers, ncol, 1L)), biases)
  if (length(fixed) > 0) fixed
}

# The layers, and their activation as neuralnet takes it: a name, or a function to differentiate.
neuralnet_units <- function(fit) {
  layers <- net_layers(fit)
  activation <- fit$control$activation
  if (!head_can(fit$head, "binary")) {
    return(list(layers = layers, activation = activation_formulas[[activation]] %||% activation))
  }
  if (length(layers) > 1 && !activation %in% c("logistic", "tanh")) {
    abort(c(
      "neuralnet cannot put a logistic output on {.val {activation}} units.",
      i = "Fit with {.code activation = \"logistic\"} or {.code \"tanh\"}."
    ), "argument")
  }
  # tanh(z) is 2 * logistic(2 * z) - 1.
  for (at in seq_len(if (activation == "tanh") length(layers) - 1 else 0)) {
    above <- layers[[at + 1]]
    weights <- above[-1, , drop = FALSE]
    layers[[at]] <- 2 * layers[[at]]
    layers[[at + 1]] <- rbind(above[1, ] - colSums(weights), 2 * weights)
  }
  list(layers = layers, activation = "logistic")
}

activation_formulas <- list(
  relu = function(x) (x + abs(x)) / 2,
  leaky_relu = function(x) 0.505 * x + 0.495 * abs(x),
  selu = function(x) {
    1.0507009873554805 * ((x + abs(x)) / 2 + 1.6732632423543772 * (exp((x - abs(x)) / 2) - 1))
  },
  silu = function(x) x * (1 + tanh(x / 2)) / 2
)
