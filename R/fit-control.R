#' Training options
#'
#' Every option can also be given straight to [survnet()] or [mlp_fit()]. An option left `NULL`
#' takes its value from the recipe, which is only a set of defaults. `summary()` of a fit shows the
#' values that were used.
#'
#' @section Recipes:
#' `"auto"`, the default, is the most accurate model that needs no tuning. It keeps rows with
#' missing predictors. See [survnet-recipe].
#'
#' `"plain"` is exactly the network asked for: one member, standardised inputs, all rows, and no
#' penalty, dropout or held-out rows. Rows with missing values follow `na.action`. It is chosen by
#' name, by `hidden = 0`, or by one of neuralnet's algorithms. Its defaults follow the algorithm:
#'
#' | `algorithm` | `hidden` | `activation` | `epochs` | `batch_size` | `learn_rate` | `precision` |
#' |---|---|---|---|---|---|---|
#' | adam (default) | 32, 32 | relu | 100 | 256 | 0.003 | single |
#' | sgd | 32, 32 | relu | 100 | 256 | 0.03 | single |
#' | lbfgs | 16 | tanh | 200 | all | | single |
#' | lbfgs (default for `hidden = 0`) | 0 | | until converged | all | | double |
#' | neuralnet's | 1 | logistic | until flat | all | 0.01 (backprop) | double |
#'
#' @param ... Not used: it catches misspelt options.
#' @param recipe `"auto"` or `"plain"`.
#' @param hidden The number of units in each hidden layer, or 0 for none.
#' @param activation `"relu"`, `"leaky_relu"` (slope 0.01), `"logistic"`, `"tanh"`, `"selu"` or
#'   `"silu"`.
#' @param algorithm `"adam"` or `"sgd"`, which take mini-batches; `"lbfgs"`; or neuralnet's
#'   `"rprop+"`, `"rprop-"`, `"sag"`, `"slr"` and `"backprop"`.
#' @param learn_rate The step size of adam, sgd and backprop.
#' @param epochs The most passes over the data. Without mini-batches, each is one step.
#' @param batch_size The most rows in a step, or `Inf` for all. [survnet()] says what a batch's
#'   risk sets are.
#' @param dropout The share of hidden units silenced in each step.
#' @param penalty Weight decay. Adam shrinks weights by `learn_rate * penalty` a step. The other
#'   algorithms add `penalty / 2` times the sum of squared weights to the mean loss, which for
#'   survival is per event. Biases are not penalised.
#' @param ensemble The number of networks whose outputs are averaged.
#' @param validation The share of subjects that each network holds out, to decide when all stop.
#'   Or a data frame of other subjects, such as a later period or another centre, whose loss decides
#'   that instead; for a fit to `x` and `y`, `list(x = , y = )`. Those rows are not trained on and
#'   not kept, so refits by [net_cv()] and [net_bootstrap()] of a fit hold out a share.
#' @param patience How many epochs to go on after the held-out loss last fell.
#' @param standardize Whether to centre and scale the predictors.
#' @param precision `"single"` or `"double"`, for the network. Likelihoods are always double.
#' @param threads The most threads to use; by default [parallelly::availableCores()]. Results do
#'   not depend on it.
#' @param verbose Whether a fit that takes over two seconds shows a progress bar; by default, when
#'   someone is there to see it.
#' @param cuts For the heads that cut time: the number of intervals, or two or more cut points.
#'   By default the square root of the number of events, at most 30, at the quantiles of the event
#'   times. The last interval always ends at the last follow-up. Other survival heads ignore it.
#' @return A list of the options that were named, of class `net_control`.
#' @examples
#' small <- net_control(recipe = "plain", hidden = 8, epochs = 50)
#' mlp_fit(mpg ~ disp + hp, mtcars, control = small)
#' @export
net_control <- function(..., recipe = NULL, hidden = NULL, activation = NULL, algorithm = NULL,
                        learn_rate = NULL, epochs = NULL, batch_size = NULL, dropout = NULL,
                        penalty = NULL, ensemble = NULL, validation = NULL, patience = NULL,
                        standardize = NULL, precision = NULL, threads = NULL, verbose = NULL,
                        cuts = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(option_checks), "option")
  structure(check_options(mget(names(option_checks))), class = "net_control")
}

neuralnet_algorithms <- c("rprop+", "rprop-", "sag", "slr", "backprop")
algorithms <- c("adam", "sgd", "lbfgs", neuralnet_algorithms)
activations <- c("relu", "leaky_relu", "logistic", "tanh", "selu", "silu")

check_share <- function(value, arg) {
  numbers_where(value, arg, "a share from 0 to under 1", function(x) x >= 0 & x < 1)
}

check_hidden <- function(value, arg) {
  if (is.numeric(value) && length(value) == 0) value <- 0
  numbers_where(
    value, arg, "0, or whole numbers of units from 1 to a million in at most 1,000 layers",
    function(x) identical(x, 0) | (x >= 1 & x <= 1e6 & x == round(x)), size = 1:1000
  )
}

check_cuts <- function(value, arg) {
  if (length(value) == 1) {
    return(whole_number(value, arg, most = 10000))
  }
  numbers_where(value, arg, "a number of intervals, or at most 10,000 times of 0 or more",
                function(x) x >= 0, size = 2:10000)
}

option_checks <- list(
  recipe = function(value, arg) one_of(value, c("auto", "plain"), arg),
  hidden = check_hidden,
  activation = function(value, arg) one_of(value, activations, arg),
  algorithm = function(value, arg) one_of(value, algorithms, arg),
  learn_rate = positive_number,
  epochs = function(value, arg) whole_number(value, arg, least = 0),
  batch_size = function(value, arg) if (identical(value, Inf)) Inf else whole_number(value, arg),
  dropout = check_share,
  penalty = size_number,
  ensemble = function(value, arg) whole_number(value, arg, most = 10000),
  validation = function(value, arg) check_validation(value, arg),
  patience = whole_number,
  standardize = true_or_false,
  precision = function(value, arg) one_of(value, c("single", "double"), arg),
  threads = function(value, arg) whole_number(value, arg, most = 1024),
  verbose = true_or_false,
  cuts = check_cuts
)

# The options that are not NULL, each checked.
check_options <- function(options, checks = option_checks) {
  names <- rlang::names2(options)
  if (!all(names %in% names(checks))) {
    abort_unknown(setdiff(names, names(checks)), names(checks), "option")
  }
  if (anyDuplicated(names)) {
    abort("The option {.arg {names[duplicated(names)][1]}} is given twice.", "argument")
  }
  options <- options[lengths(options) > 0 | !vapply(options, is.null, NA)]
  for (name in names(options)) options[[name]] <- checks[[name]](options[[name]], name)
  options
}

# A fitter's `...` and `control` as one list. The former win.
gather_options <- function(named, control, checks = option_checks) {
  if (!is.null(control) && (!is.list(control) || is.data.frame(control))) {
    abort_value("control", "made by net_control()", control)
  }
  options <- check_options(as.list(unclass(control)), checks)
  named <- check_options(named, checks)
  options[names(named)] <- named
  options
}
