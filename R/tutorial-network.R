#' A Cox network, step by step
#'
#' One step of training, taken apart for teaching: draw weights, run them forwards, find the loss
#' and its gradient, send that backwards, and update. [survnetfit()] repeats exactly this step.
#' Hidden units are leaky ReLUs, and the last layer is linear. The loss is that of [coxloss()].
#'
#' @inheritParams coxloss
#' @param layer.dims The number of units in each layer, including the one output unit.
#' @param nx The number of features.
#' @param ll Weights start uniform between `-ll` and `ll`.
#' @param seed The seed for those weights, which leaves your own random numbers as they were; or
#'   `NULL` to draw from yours.
#' @param weights A list as from `weightinit()`.
#' @param leaky The slope of hidden units below zero, from 0 to 1. `backprop()` uses the slope that
#'   made `cache`, and warns if it is given another.
#' @param cache The result of `forwardprop()`.
#' @param dcache The result of `backprop()`.
#' @return With `L` layers:
#' * `weightinit()`: a list `W1, b1, ..., WL, bL`. Each `W` is units x inputs, filled by column from
#'   [runif()]. Each `b` is a vector of zeros.
#' * `forwardprop()`: a list `Z1, A1, ..., ZL, AL` of each layer's sums and activations, all units x
#'   observations.
#' * `fproploss()`: the loss per event at the scores `AL`.
#' * `gradcoxnnet()`: a 1 x observations matrix, the gradient of the summed loss in the scores.
#' * `backprop()`: a list `dZL, dWL, dbL, ..., dZ1, dW1, db1`. Each `dZ` is a gradient of the summed
#'   loss, and each `dW` and `db` of the loss per event.
#' * `updateweights()`: the weights after one step down the gradient.
#' @inheritSection survnetfit Differences from the tutorial's code
#' @examples
#' X <- t(scale(veteran[c("karno", "age")]))
#' weights <- weightinit(c(3, 2, 1), nx = 2)
#' cache <- forwardprop(weights, X)
#' fproploss(cache, veteran$status, veteran$time)
#' gradcoxnnet(cache$A3, veteran$status, veteran$time)[1:5]
#'
#' dcache <- backprop(weights, cache, X, veteran$status, veteran$time)
#' weights <- updateweights(weights, dcache, alpha = 0.5)
#' fproploss(forwardprop(weights, X), veteran$status, veteran$time)
#' @export
weightinit <- function(layer.dims, nx, ll = 1, seed = 1) {
  require_arguments("layer.dims", "nx")
  weight_list(draw_layers(layer.dims, whole_number(nx, "nx"), ll, seed))
}

draw_layers <- function(layer.dims, nx, ll, seed) {
  units <- numbers_where(
    layer.dims, "layer.dims", "whole numbers of units from 1 to a million, in at most 1,000 layers",
    function(x) x >= 1 & x <= 1e6 & x == round(x), size = 1:1000
  )
  ll <- numbers_where(ll, "ll", "a number from 0 to 1e100", function(x) x >= 0 & x <= 1e100)
  inputs <- c(nx, units[-length(units)])
  check_memory(32 * sum(units * (inputs + 1)), "these weights")
  draw <- function(units, inputs) cbind(0, matrix(stats::runif(units * inputs, -ll, ll), units))
  if (is.null(seed)) {
    return(Map(draw, units, inputs))
  }
  most <- .Machine$integer.max
  with_seed(whole_number(seed, "seed", -most, most), Map(draw, units, inputs))
}

#' @rdname weightinit
#' @export
forwardprop <- function(weights, X, leaky = 0.01) {
  require_arguments("weights", "X")
  run_forwards(read_layers(weights, "weights"), X, slope_for(weights, leaky))
}

slope_for <- function(weights, leaky) {
  leaky <- check_leaky(leaky)
  trained <- attr(weights, "leaky", exact = TRUE)
  if (!is.null(trained) && !identical(leaky, trained)) {
    warn("These weights were trained with {.code leaky = {trained}}, so {leaky} gives a different
             network.", "leaky")
  }
  leaky
}

run_forwards <- function(layers, X, leaky) {
  values <- feature_matrix(X, layer_inputs(layers)[1])
  check_memory(32 * ncol(values) * sum(layer_units(layers)), "the layers' values")
  parts <- vector("list", length(layers))
  for (at in seq_along(layers)) {
    step <- engine_layer(layers[[at]], values, if (at < length(layers)) leaky else 1)
    values <- matrix(abort_overflow(step$values), ncol = ncol(values))
    parts[[at]] <- list(matrix(step$sums, ncol = ncol(values)), values)
  }
  numbered(parts, c("Z", "A"))
}

#' @rdname weightinit
#' @export
fproploss <- function(cache, delta, time) {
  require_arguments("cache", "delta", "time")
  labels <- event_labels(delta, time)
  depth <- max(1, sum(grepl("^A[1-9][0-9]*$", names(cache))))
  breslow_loss(cached(cache, "A", depth, 1, length(time)), labels)$value / event_count(labels)
}

cached <- function(cache, letter, layer, units, observations) {
  name <- paste0(letter, layer)
  if (!is.list(cache)) abort_value("cache", "a list from forwardprop()", cache)
  value <- finite_matrix(cache[[name]], paste0("cache$", name))
  if (any(dim(value) != c(units, observations))) {
    abort("{.code cache${name}} must be {units} x {observations}, units by observations, not
            {nrow(value)} x {ncol(value)}.", "argument")
  }
  value
}

#' @rdname weightinit
#' @export
gradcoxnnet <- function(p, delta, time) {
  require_arguments("p", "delta", "time")
  labels <- event_labels(delta, time)
  matrix(breslow_loss(finite_values(p, "p", length(time)), labels)$gradient, 1)
}

#' @rdname weightinit
#' @export
backprop <- function(weights, cache, X, delta, time, leaky = 0.01) {
  require_arguments("weights", "cache", "X", "delta", "time")
  layers <- read_layers(weights, "weights")
  labels <- event_labels(delta, time)
  units <- layer_units(layers)
  depth <- length(layers)
  check_one_output(units[depth], "weights")
  X <- feature_matrix(X, layer_inputs(layers)[1], length(time))
  stored <- function(letter, at) cached(cache, letter, at, units[at], length(time))
  given <- !missing(leaky)
  leaky <- forward_slope(stored, depth, check_leaky(leaky), given)

  grad_output <- breslow_loss(stored("A", depth), labels)$gradient
  parts <- vector("list", depth)
  for (at in depth:1) {
    step <- engine_layer(
      layers[[at]], if (at > 1) stored("A", at - 1) else X, leaky, grad_output,
      sums_below = if (at > 1) stored("Z", at - 1)
    )
    gradient <- matrix(abort_overflow(step$gradient), units[at]) / event_count(labels)
    # Adding to every score leaves the loss as it is: anything else here is rounding.
    if (at == depth) gradient[, 1] <- 0
    parts[[at]] <- c(list(matrix(grad_output, units[at])), weight_list(list(gradient)))
    grad_output <- step$grad_input
  }
  numbered(rev(parts), c("dZ", "dW", "db"), depth:1)
}

# Any hidden unit below zero shows the slope of the forward pass. With none, it does not matter.
forward_slope <- function(stored, depth, leaky, given) {
  hidden <- function(letter) unlist(lapply(seq_len(depth - 1), stored, letter = letter))
  sums <- hidden("Z")
  if (min(sums, 0) == 0) {
    return(leaky)
  }
  used <- hidden("A")[which.min(sums)] / min(sums)
  if (abs(used - leaky) < 1e-12) {
    return(leaky)
  }
  if (used < 0 || used > 1) abort("{.arg cache} is not from {.fn forwardprop}.", "argument")
  if (given) {
    warn("{.arg cache} was made with {.code leaky = {signif(used, 6)}}, which is used in place of
          {leaky}.", "leaky")
  }
  used
}

#' @rdname weightinit
#' @export
updateweights <- function(weights, dcache, alpha) {
  require_arguments("weights", "dcache", "alpha")
  layers <- read_layers(weights, "weights")
  gradients <- read_layers(dcache, "dcache", prefix = "d")
  alpha <- size_number(alpha, "alpha")
  if (!identical(lapply(layers, dim), lapply(gradients, dim))) {
    abort("{.arg dcache} is from a network of another shape than {.arg weights}.", "argument")
  }
  stepped <- Map(function(layer, slope) abort_overflow(layer - alpha * slope), layers, gradients)
  weight_list(stepped, attr(weights, "leaky", exact = TRUE))
}
