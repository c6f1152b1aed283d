#' Coming from neuralnet or nnet
#'
#' [mlp_fit()] takes every argument of `neuralnet::neuralnet()`, by name. Any of them but `hidden`
#' also selects neuralnet's defaults: one plain network of logistic units, trained by `"rprop+"`
#' until the gradient is flat. With `hidden` alone you get the `"auto"` recipe, so add
#' `algorithm = "rprop+"`. [as_neuralnet()] turns the fit into an `"nn"` object.
#'
#' @section Arguments:
#' neuralnet's names work as they are. nnet's must be changed to ours, with `recipe = "plain"` and
#' `algorithm = "lbfgs"` for its kind of training.
#'
#' | neuralnet | nnet | ours |
#' |---|---|---|
#' | `hidden` | `size` | `hidden` |
#' | `act.fct` | always logistic | `activation` |
#' | `algorithm` | always BFGS | `algorithm` |
#' | `stepmax` | `maxit` | `epochs`, which is `stepmax - 1` |
#' | `learningrate` | | `learn_rate` |
#' | | `decay` | `penalty`: see [net_control()] for its scale |
#' | `lifesign` | `trace` | `verbose`: a progress bar, so `lifesign.step` has no effect |
#' | `err.fct`, `linear.output` | `linout`, `entropy`, `softmax` | set by the response |
#' | `startweights` | `Wts` | `startweights` |
#' | `exclude`, `constant.weights` | `mask` | `exclude`, `constant.weights` |
#' | `rep` | | `rep`: restarts, of which the lowest loss is kept |
#' | `likelihood` | | `logLik()` and `AIC()` of the fit |
#'
#' `threshold`, `learningrate.limit` and `learningrate.factor` mean what they do in neuralnet.
#' Weights are numbered as there: by layer, then by unit, bias first.
#'
#' @section The same weights as neuralnet:
#' With `err.fct` given, `standardize = FALSE`, and the same `startweights` or seed, all five
#' algorithms take neuralnet's steps. `coef(fit)` is then its `weights[[1]]`, and `fit$epochs` its
#' `steps`. The exception is a long run of `"sag"` or `"slr"`. These magnify rounding errors, so
#' that after a few hundred steps neuralnet's own result can depend on the order of the rows.
#'
#' @section Differences:
#' * Predictors are standardised, unless you give `startweights`, `exclude` or `constant.weights`.
#'   `coef()` is in the data's units either way.
#' * Without `err.fct`, classes are fitted by cross-entropy: one logistic output for two, and
#'   softmax for more. With it, each level of a factor has its own output, as in neuralnet.
#' * `err.fct = "ce"` always has logistic outputs, whatever `act.fct` and `linear.output` say.
#' * `act.fct` and `err.fct` are names, not R functions. `act.fct` may be any `activation`.
#' * An argument that the algorithm or the loss does not read draws a warning.
#' * A fit that reaches `stepmax` warns and keeps its weights.
#' * Too few `startweights` are an error, where neuralnet would draw random ones.
#' * `predict()` matches columns by name. For classes it gives probabilities: outputs are cut to
#'   lie from 0 to 1, and those of a factor's levels rescaled to sum to 1.
#'
#' @examples
#' set.seed(1)
#' fit <- mlp_fit(case ~ parity + induced + spontaneous, infert, hidden = 2,
#'                err.fct = "ce", linear.output = FALSE, rep = 3)
#' coef(fit)
#' @name survnet-neuralnet
NULL
