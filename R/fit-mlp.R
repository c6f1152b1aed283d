#' Fit a multilayer perceptron
#'
#' A neural network for classes or means. With no options, fits an early-stopped ensemble that
#' needs no tuning ([survnet-recipe]). With `hidden = 0` it equals `lm`, `glm` or
#' `nnet::multinom`. `set.seed()` fixes the result.
#'
#' The response sets the loss. A factor, text, or any vector of two distinct values means
#' classification, by cross-entropy. So do several 0/1 responses, each on its own. Other numbers
#' mean regression, by squared error. Several responses are written `y1 + y2 ~ .` or given as a
#' matrix.
#'
#' @inheritParams survnet
#' @param formula A formula. It may hold factors, interactions, transformations, splines,
#'   `offset()` and `.`. See [survnet-data].
#' @param ... Options of [net_control()], or arguments of `neuralnet::neuralnet()`: see
#'   [survnet-neuralnet].
#' @param offset A vector, for use with `x` and `y`.
#' @return A fit of class `mlp_fit`: a plain list that `saveRDS()` can keep. It holds each training
#'   row's response and fitted values, but no predictors. See [predict.mlp_fit()] and
#'   [net_fit-methods].
#' @examples
#' set.seed(1)
#' fit <- mlp_fit(Species ~ ., iris)
#' fit
#' predict(fit, iris[c(1, 51, 101), ], type = "prob")
#'
#' coef(mlp_fit(mpg ~ disp + hp, mtcars, hidden = 0))
#' @export
mlp_fit <- function(formula, data, weights, subset, na.action, ..., id, x, y, offset,
                    control = NULL) {
  named <- gather_options(list(...), control, c(option_checks, neuralnet_checks))
  options <- from_neuralnet(named)
  arguments <- rlang::enquos(
    formula = formula, data = data, x = x, y = y, weights = weights, subset = subset, id = id,
    offset = offset, .ignore_empty = "none"
  )
  attr(arguments, "caller") <- parent.frame()
  outcome <- function(y, name) perceptron_outcome(y, name, named)
  data <- read_arguments(
    arguments, environment(), options, if (!missing(na.action)) na.action, outcome
  )
  control <- resolve_options(options, data_shape(data))
  target <- choose_loss(data$y, named, control$activation)
  control[c("head", "output")] <- target[c("head", "output")]
  check_perceptron(data, control)
  outputs <- if (head_can(control$head, "classes")) length(data$y$levels) else ncol(target$values)
  control <- with_start_weights(control, named, data, outputs)

  train_fit("mlp_fit", data, engine_labels(data, target$values), control, named)
}

check_perceptron <- function(data, control) {
  if (!is.null(data$strata)) {
    abort("{.fn strata} is only for the Cox head of {.fn survnet}.", "formula")
  }
  if (!is.null(data$offset) && !head_can(control$head, "offset")) {
    abort("An offset has no meaning for more than two classes.", "formula")
  }
  if (!is.null(control[["cuts"]])) {
    abort("{.arg cuts} is only for the heads of {.fn survnet} that cut time.", "argument")
  }
}
