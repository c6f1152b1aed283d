#' Fit a multilayer perceptron
#'
#' A neural network for classes, means, counts or quantiles. With no options, fits an early-stopped
#' ensemble that needs no tuning ([survnet-recipe]). With `hidden = 0` it equals `lm`, `glm`,
#' `nnet::multinom` or `quantreg::rq`. `set.seed()` fixes the result.
#'
#' @section Families:
#' | `family` | response | chosen by default for |
#' |---|---|---|
#' | `"gaussian"` | numbers | numbers that no other row claims |
#' | `"binomial"` | two classes, `cbind(successes, failures)`, or shares | two classes |
#' | `"multinomial"` | classes | a factor or text with more levels |
#' | `"multilabel"` | several 0/1 responses, each on its own | such responses |
#' | `"poisson"` | counts | whole numbers with `offset(log(exposure))` |
#' | `"quantile"` | numbers | |
#'
#' Several responses are written `y1 + y2 ~ .` or given as a matrix. With shares, `weights` are the
#' numbers of trials, as in `glm`. Each trial counts as a subject when rows are held out.
#'
#' A response that could mean two things draws a warning, unless `family` is named:
#'
#' * Two whole numbers other than 0 and 1 are taken for classes, and any other two for numbers.
#' * `cbind()` of two counts is taken for two responses.
#' * Shares of whole weights are taken for numbers.
#' * 0 and 1 with a log offset are taken for counts. So are whole numbers whose offset is no call of
#'   `log()`, if they rise in proportion to its exponential.
#'
#' Quantiles minimise the pinball loss, with its corner rounded over a millionth of the
#' response's spread. Each row's predictions are sorted, so they never cross.
#'
#' @inheritParams survnet
#' @param formula A formula. It may hold factors, interactions, transformations, splines,
#'   `offset()` and `.`. See [survnet-data].
#' @param ... Options of [net_control()], or arguments of `neuralnet::neuralnet()`: see
#'   [survnet-neuralnet].
#' @param family One of the names below, or stats' `gaussian`, `binomial` or `poisson` with its
#'   default link. By default the response decides. The choice is kept as `fit$family`.
#' @param tau For `family = "quantile"`, the quantiles to fit; by default the median. They are
#'   sorted, and kept as `fit$tau`.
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
#'
#' mlp_fit(cbind(ncases, ncontrols) ~ agegp, esoph, family = binomial, hidden = 0)
#'
#' band <- mlp_fit(dist ~ speed, cars, family = "quantile", tau = c(0.1, 0.5, 0.9))
#' predict(band, data.frame(speed = c(10, 20)))
#' @export
mlp_fit <- function(formula, data, weights, subset, na.action, ..., family = NULL, tau = NULL, id,
                    x, y, offset, control = NULL) {
  family <- check_family(family)
  tau <- family_tau(family, tau)
  named <- gather_options(list(...), control, c(option_checks, neuralnet_checks))
  options <- from_neuralnet(named)
  arguments <- rlang::enquos(
    formula = formula, data = data, x = x, y = y, weights = weights, subset = subset, id = id,
    offset = offset, .ignore_empty = "none"
  )
  attr(arguments, "caller") <- parent.frame()
  data <- read_arguments(
    arguments, environment(), options, if (!missing(na.action)) na.action, plain_response
  )
  data <- with_family(data, family, named)
  training <- by_outcome(data)
  control <- resolve_options(options, data_shape(training))
  target <- choose_loss(training$y, data$family, named, control$activation)
  control[c("head", "output")] <- target[c("head", "output")]
  control$tau <- tau
  # The pinball loss is all corners, around which L-BFGS takes many short steps.
  if (!is.null(tau) && is_classical(control)) control$epochs <- options[["epochs"]] %||% 50000
  check_perceptron(data, control)
  warn_of_idle_options(named, control)
  outputs <- if (head_can(control$head, "classes")) length(data$y$levels) else ncol(target$values)
  control <- with_start_weights(control, named, training, max(outputs, length(tau)))

  fit <- train_fit(
    "mlp_fit", training, engine_labels(training, target$values), control, named,
    c(list(family = family)[!is.null(family)], list(tau = tau)[!is.null(tau)])
  )
  fit$family <- data$family
  fit$tau <- tau
  if (is_grouped(data)) with_given_rows(fit, data) else fit
}

# Whether each row holds the successes and failures of several subjects.
is_grouped <- function(data) {
  y <- data$y
  !is.null(y[["trials"]]) ||
    y$kind == "binary" && !are_zero_one(y$values) && are_successes(y$values, data$weights)
}

# Grouped rows as a table of subjects, with a line for successes and one for failures. The
# likelihood is the same, and some of a group can be held out without the rest.
by_outcome <- function(data) {
  if (!is_grouped(data)) {
    return(data)
  }
  trials <- data$y[["trials"]] %||% data$weights
  counts <- rbind(data$y$values[, 1], 1 - data$y$values[, 1]) * rep(trials, each = 2)
  counts <- ifelse(abs(counts - round(counts)) <= 1e-3, round(counts), counts)
  kept <- which(counts > 0)
  rows <- (kept + 1) %/% 2
  for (name in c("offset", "id", "cluster", "rows")) data[name] <- list(data[[name]][rows])
  weights <- counts[kept]
  if (!is.null(data$y[["trials"]])) {
    weights <- weights * (data$weights[rows] %||% 1)
    data$y$trials <- rep(1, length(rows))
  }
  data$y$values <- matrix(kept %% 2)
  data$counts <- TRUE
  data[c("x", "n", "weights")] <- list(block_rows(data$x, rows), length(rows), weights)
  data
}

# A fit to by_outcome(data) speaks of the rows that the user gave.
with_given_rows <- function(fit, data) {
  fit[c("y", "weights", "n")] <- data[c("y", "weights", "n")]
  fit$outputs <- engine_outputs(fit$model, data[c("x", "n", "offset")], 1)
  # No member is without all of a group's subjects.
  fit$out_of_fold <- NULL
  fit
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
