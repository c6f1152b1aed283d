# The one place where neuralnet's arguments become ours.

built_in <- function(choices) {
  function(value, arg) {
    if (is.function(value)) {
      abort(c(
        "{.arg {arg}} cannot be an R function, since training runs in compiled code.",
        i = "The built-in names are {.val {choices}}."
      ), "argument")
    }
    one_of(value, choices, arg)
  }
}

# A list or vector of two positive numbers, the smaller first.
rising_pair <- function(names) {
  function(value, arg) {
    value <- unlist(value)
    if (setequal(names(value), names)) value <- value[names]
    expected <- paste0("two positive numbers, ", names[1], " and then ", names[2])
    numbers_where(value, arg, expected, function(x) x > 0 & x < Inf & x[1] <= x[2], size = 2)
  }
}

neuralnet_checks <- list(
  threshold = size_number,
  stepmax = whole_number,
  rep = function(value, arg) whole_number(value, arg, most = 10000),
  # Weights that neuralnet excluded are NA in its results.
  startweights = function(value, arg) {
    numbers_where(unlist(value), arg, "finite numbers", Negate(is.infinite), size = NULL)
  },
  learningrate = positive_number,
  learningrate.limit = rising_pair(c("min", "max")),
  learningrate.factor = rising_pair(c("minus", "plus")),
  lifesign = function(value, arg) one_of(value, c("none", "minimal", "full"), arg),
  lifesign.step = whole_number,
  err.fct = built_in(c("sse", "ce")),
  act.fct = built_in(activations),
  linear.output = true_or_false,
  exclude = function(value, arg) {
    expected <- "weights' numbers, or a matrix of layer, input and unit"
    numbers_where(value, arg, expected, function(x) x >= 1 & x < 1e9 & x == round(x), size = NULL)
    value
  },
  constant.weights = function(value, arg) {
    numbers_where(value, arg, "finite numbers", is.finite, size = NULL)
  },
  likelihood = true_or_false
)

# The options that `named` amounts to. Any of neuralnet's own arguments also asks for its default
# algorithm.
from_neuralnet <- function(named) {
  theirs <- named[names(named) %in% names(neuralnet_checks)]
  options <- named[setdiff(names(named), names(theirs))]
  if (length(theirs) == 0) {
    return(options)
  }
  renamed <- c(
    stepmax = "epochs", rep = "ensemble", learningrate = "learn_rate", act.fct = "activation",
    lifesign = "verbose", threshold = "threshold", learningrate.limit = "step_limits",
    learningrate.factor = "step_factors"
  )
  for (name in intersect(names(renamed), names(theirs))) {
    if (name != "lifesign" && renamed[[name]] %in% names(options)) {
      abort("Give {.arg {name}} or {.arg {renamed[[name]]}}, not both.", "argument")
    }
    options[[renamed[[name]]]] <- switch(name,
      stepmax = theirs$stepmax - 1, # neuralnet counts the start as a step.
      lifesign = theirs$lifesign != "none",
      theirs[[name]]
    )
  }
  # Weights that the caller gives are in the data's units.
  if (sets_weights(theirs)) options$standardize <- options[["standardize"]] %||% FALSE
  options$keep_best <- !is.null(theirs[["rep"]])
  if (!any(c("algorithm", "recipe") %in% names(options))) options$algorithm <- "rprop+"
  options
}

sets_weights <- function(named) {
  any(c("startweights", "exclude", "constant.weights") %in% names(named))
}

# The head, the activation of its outputs, and the values that it learns. `err.fct` replaces the
# loss of the `family`.
choose_loss <- function(y, family, named, activation) {
  squashed <- isFALSE(named[["linear.output"]])
  if (!is.null(named[["err.fct"]]) && family %in% c("poisson", "quantile")) {
    abort("Give {.arg err.fct} or {.code family = \"{family}\"}, not both.", "argument")
  }
  loss <- named[["err.fct"]] %||% if (family == "gaussian") "sse"
  if (is.null(loss)) {
    head <- switch(family, binomial = , multilabel = "bernoulli", multinomial = "softmax", family)
    return(list(head = head, output = "identity", values = y$values))
  }
  # neuralnet gives every level of a factor an output, even if there are two.
  values <- if (y$is_factor || y$kind == "multiclass") class_columns(y) else y$values
  output <- if (loss == "sse" && squashed) activation else "identity"
  check_output_range(values, if (loss == "ce") "logistic" else output)
  list(head = if (loss == "ce") "bernoulli" else "gaussian", output = output, values = values)
}

check_output_range <- function(values, output) {
  bounds <- switch(output, logistic = 0:1, tanh = c(-1, 1))
  if (any(min(values) < bounds[1], max(values) > bounds[2])) {
    abort(c(
      "The response runs from {min(values)} to {max(values)}, but the outputs can only run from
       {bounds[1]} to {bounds[2]}.",
      i = "Use {.code linear.output = TRUE} and {.code err.fct = \"sse\"}."
    ), "argument")
  }
}

# Sets the starting weights and the free ones, numbered as neuralnet numbers them.
with_start_weights <- function(control, named, data, outputs) {
  if (!sets_weights(named) && !control$algorithm %in% neuralnet_algorithms) {
    return(control)
  }
  if (any(control$recipe != "plain", !data$blueprint$intercept, have_missing(data$x))) {
    abort("neuralnet's algorithms and starting weights need {.code recipe = \"plain\"}, an
            intercept, and predictors without missing values.", "argument")
  }
  widths <- c(length(data$blueprint$columns), control$hidden[control$hidden > 0], outputs)
  rows <- utils::head(widths, -1) + 1
  sizes <- rows * widths[-1]
  check_memory(40 * sum(sizes) * control$ensemble, "the starting weights")

  excluded <- excluded_weights(named[["exclude"]], rows, widths[-1])
  free <- setdiff(seq_len(sum(sizes)), excluded)
  start <- matrix(0, sum(sizes), control$ensemble)
  start[free, ] <- free_start_weights(named[["startweights"]], free, dim(start))
  constant <- named[["constant.weights"]]
  if (!is.null(constant)) {
    if (length(constant) > length(excluded)) {
      abort("{.arg constant.weights} has more values than {.arg exclude} has weights.", "argument")
    }
    start[excluded[seq_along(constant)], ] <- constant
  }
  # A linear fit is otherwise always scaled, which would change what these weights mean.
  if (!control$standardize) control$scaling <- "none"
  control$start <- list(by_unit = list(weights = as.vector(start), free = free - 1))
  control
}

# As in neuralnet, the weights that a matrix names are taken in the network's order, not its own.
excluded_weights <- function(exclude, rows, units) {
  sizes <- rows * units
  if (is.matrix(exclude)) {
    if (ncol(exclude) != 3) {
      abort("A matrix for {.arg exclude} needs three columns: layer, input and unit.", "argument")
    }
    layer <- exclude[, 1]
    inside <- exclude[, 2] <= rows[layer] & exclude[, 3] <= units[layer]
    numbers <- (cumsum(sizes) - sizes)[layer] + (exclude[, 3] - 1) * rows[layer] + exclude[, 2]
    exclude <- sort(ifelse(inside, numbers, NA), na.last = TRUE)
  }
  total <- sum(sizes)
  if (anyNA(exclude) || any(exclude > total) || length(unique(exclude)) >= total) {
    abort("{.arg exclude} must name some, not all, of the network's {total} weights.", "argument")
  }
  unique(as.vector(exclude))
}

# `shape` is the number of all weights, and of restarts.
free_start_weights <- function(given, free, shape) {
  needed <- length(free) * shape[2]
  if (is.null(given)) {
    return(stats::rnorm(needed))
  }
  if (anyNA(given) && length(given) == prod(shape)) given <- matrix(given, shape[1])[free, ]
  if (length(given) < needed || anyNA(given)) {
    abort("{.arg startweights} must hold {needed} numbers, {length(free)} for each {.arg rep},
            not {sum(!is.na(given))}.", "argument")
  }
  if (length(given) > needed) {
    warn("Only the first {needed} of the {length(given)} {.arg startweights} are used.")
  }
  given[seq_len(needed)]
}
