# Recipes: the defaults behind every option.

choose_recipe <- function(options) {
  classical <- identical(options[["hidden"]], 0) ||
    isTRUE(options[["algorithm"]] %in% neuralnet_algorithms)
  options[["recipe"]] %||% if (classical) "plain" else "auto"
}

# How the input layer should code factors and treat missing predictors.
recipe_coding <- function(options) {
  if (choose_recipe(options) == "auto") "indicators" else "contrasts"
}

# What every recipe starts from. The second half has no public option.
base_control <- list(
  hidden = c(32, 32), activation = "relu", algorithm = "adam", learn_rate = 0.003, epochs = 100,
  batch_size = 256, dropout = 0, penalty = 0, ensemble = 1, validation = 0, patience = 20,
  standardize = TRUE, precision = "single",
  scaling = "standard", bins = 0, averaging = 0, intercept = TRUE,
  threshold = 1e-10, step_factors = c(0.5, 1.2), step_limits = c(1e-10, 0.1), keep_best = FALSE,
  additive = FALSE, tolerance = 0, least_gain = 0, screening = FALSE, init_scale = 1,
  ties = "efron", output = "identity"
)

plain_recipe <- function(options) {
  linear <- identical(options[["hidden"]], 0)
  batched <- isTRUE(options[["batch_size"]] < Inf)
  algorithm <- options[["algorithm"]] %||% if (linear && !batched) "lbfgs" else "adam"
  by_algorithm <- switch(algorithm,
    adam = list(),
    sgd = list(learn_rate = 0.03),
    lbfgs = if (linear) {
      list(epochs = 2000, precision = "double", threshold = 1e-19)
    } else {
      list(hidden = 16, activation = "tanh", epochs = 200)
    },
    list(
      hidden = 1, activation = "logistic", epochs = 1e5, learn_rate = 0.01, threshold = 0.01,
      precision = "double"
    )
  )
  c(list(algorithm = algorithm), by_algorithm)
}

# `shape` holds the `task` (survival, classes or means) and the numbers of `rows`, `columns` and
# `events`. Without censoring every row is an event.
resolve_options <- function(options, shape) {
  options <- without_validation_rows(options)
  recipe <- choose_recipe(options)
  defaults <- if (recipe == "auto") auto_recipe(shape, options) else plain_recipe(options)
  control <- base_control
  control[names(defaults)] <- defaults
  control[names(options)] <- options
  control$recipe <- recipe
  if (!control$algorithm %in% c("adam", "sgd")) {
    check_full_batch(options, control$algorithm, shape$rows)
    control$batch_size <- Inf
    control$dropout <- control$averaging <- 0
    control$gate_penalty <- NULL
  }
  if (identical(control$hidden, 0)) control$additive <- FALSE
  control$named <- names(options)
  control
}

check_full_batch <- function(options, algorithm, rows) {
  noisy <- c(
    batch_size = isTRUE(options[["batch_size"]] < rows),
    dropout = isTRUE(options[["dropout"]] > 0) && !identical(options[["hidden"]], 0)
  )
  if (any(noisy)) {
    abort(c(
      "{.val {algorithm}} needs the exact gradient, so it cannot use {.arg {names(which(noisy))}}.",
      i = "Use {.code algorithm = \"adam\"}."
    ), "argument")
  }
}

# Whether the fit is a classical linear model, run to convergence.
is_classical <- function(control) {
  identical(control$hidden, 0) && control$algorithm == "lbfgs" && control$recipe == "plain"
}

# The control for data of another shape. What the user named stays.
resize_control <- function(control, shape) {
  resized <- resolve_options(c(control[control$named], control["recipe"]), shape)
  sized <- setdiff(names(auto_recipe(shape, list())), control$named)
  control[sized] <- resized[sized]
  control
}
