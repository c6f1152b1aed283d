#' Train a Cox network by plain gradient descent
#'
#' `survnetfit()` starts from [weightinit()] and takes `niter` steps of [backprop()] and
#' [updateweights()] on all the data, in compiled code. It does not standardise, hold out rows or
#' stop early. It is for learning how such a network works: for an analysis, use [survnet()].
#'
#' @section Differences from the tutorial's code:
#' These functions have the names and arguments of a tutorial that builds a Cox network in base R.
#' Where its code departs from its text, they follow the text:
#'
#' 1. Its code never adds or updates the biases. Here hidden layers have them, and `bias = FALSE`
#'    gives its network. The output's bias stays 0, since it cannot change the loss.
#' 2. Its fit ignores `leaky` and trains with 0.01. Here the fit uses `leaky`, and running the
#'    weights with another slope warns.
#' 3. Its fit takes `niter + 1` steps. Here it takes `niter`.
#' 4. Its network gradient needs sorted times without ties and a subjects x subjects matrix, and
#'    `exp()` can overflow. Here any order, ties and scores work, in linear memory.
#' 5. It resets your random seed. Here a `seed` leaves your random numbers alone, and
#'    `sgdcoxbatch()` draws from them.
#'
#' @inheritParams weightinit
#' @param niter The number of steps.
#' @param verbose Whether to report, as a message, the loss per event after every 25 steps.
#' @param leaky The slope of hidden units below zero, from 0 to 1. `survnetpred()` by default uses
#'   the slope of the fit, or 0.01 for weights from elsewhere.
#' @param bias Whether to train the biases of hidden units.
#' @param snetweights The result of `survnetfit()`.
#' @return `survnetfit()` gives a list of weights as from [weightinit()], with the slope as its
#'   attribute `"leaky"`. If training diverges it warns, and gives the best weights so far.
#'   `survnetpred()` gives a vector of log relative hazards.
#' @examples
#' set.seed(1)
#' X <- matrix(rnorm(1000), 2)
#' time <- rexp(500, exp(X[1, ]^2 + X[2, ]^2))
#' delta <- rep(1, 500)
#' weights <- survnetfit(c(10, 5, 1), X, delta, time, alpha = 0.1, niter = 100, ll = 1 / 2)
#' concordance(Surv(time, delta) ~ survnetpred(weights, X), reverse = TRUE)$concordance
#' @export
survnetfit <- function(layer.dims, X, delta, time, alpha, niter = 250, verbose = TRUE, ll = 1,
                       leaky = 0.01, bias = TRUE, seed = 1) {
  require_arguments("layer.dims", "X", "delta", "time", "alpha")
  labels <- c(event_labels(delta, time), levels = 1)
  events <- event_count(labels)
  X <- feature_matrix(X, observations = length(time))
  control <- list(
    learn_rate = positive_number(alpha, "alpha"), epochs = whole_number(niter, "niter", least = 0),
    verbose = true_or_false(verbose, "verbose"), leak = check_leaky(leaky)
  )
  layers <- draw_layers(layer.dims, nrow(X), ll, seed)
  control <- descent_control(control, layers, true_or_false(bias, "bias"))
  fitted <- engine_train(list(x = list(t(X)), n = ncol(X)), labels, control)

  if (fitted$stop == "diverged") {
    warn(c(
      "Training diverged, so these are the last good weights.",
      i = "Try a smaller {.arg alpha} or {.arg ll}, or standardise {.arg X}."
    ), "diverged")
  }
  last_loss <- if (fitted$stop != "diverged") fitted$loss / events
  if (verbose) report_losses(c(fitted$training, last_loss))
  weight_list(lapply(engine_layers(fitted$model, 1)$layers, t), control$leak)
}

descent_control <- function(control, layers, bias) {
  units <- layer_units(layers)
  depth <- length(layers)
  check_one_output(units[depth], "layer.dims")
  biased <- bias & seq_len(depth) < depth
  trained <- Map(function(layer, biased) t(col(layer) > 1 | biased), layers, biased)
  start <- list(weights = unlist(lapply(layers, t)), free = which(unlist(trained)) - 1L)
  control <- c(control, list(
    head = "cox", ties = "breslow", recipe = "plain", algorithm = "sgd", batch_size = Inf,
    precision = "double", standardize = FALSE, activation = "leaky_relu", hidden = units[-depth],
    start = list(by_unit = start),
    seed = 1 # Nothing is random, and drawing a seed would move the caller's stream.
  ))
  replace(base_control, names(control), control)
}

# `losses` starts with the loss before any step.
report_losses <- function(losses) {
  steps <- which((seq_along(losses) - 1) %% 25 == 0) - 1
  message(paste(sprintf("Step %s: loss %.6f", format(steps), losses[steps + 1]), collapse = "\n"))
}

#' @rdname survnetfit
#' @export
survnetpred <- function(snetweights, X, leaky) {
  require_arguments("snetweights", "X")
  layers <- read_layers(snetweights, "snetweights")
  check_one_output(layer_units(layers)[length(layers)], "snetweights")
  if (missing(leaky)) leaky <- attr(snetweights, "leaky", exact = TRUE) %||% 0.01
  cache <- run_forwards(layers, X, slope_for(snetweights, leaky))
  as.vector(cache[[length(cache)]])
}
