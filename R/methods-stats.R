#' The usual methods for a fit
#'
#' * `coef()`: with `hidden = 0`, the coefficients in the data's units, shaped as those of `coxph`,
#'   `survreg` (whose scale is `fit$scale`), `lm`, `glm` or `nnet::multinom`. A column that adds
#'   nothing to those before it has `NA`. Competing causes have a column each, and so has each of
#'   deephit's time shapes. For a plain network, one matrix for each layer, with the biases in its
#'   first row, in the data's units. For an ensemble, such a list for each member; the `"auto"`
#'   recipe's are on its own scale.
#' * `fitted()`: `predict()` for the training rows.
#' * `residuals()`: observed less fitted. For survival these are martingale residuals, with a column
#'   for each competing cause.
#' * `logLik()`: at the training rows. Its degrees of freedom count every weight, which overstates
#'   them for a network that was penalised or stopped early.
#' * `summary()`: adds the options used and the fit to the training rows.
#' * `update()`: fits again with changed arguments.
#'
#' A fit has no standard errors, and so no `vcov()` or `confint()`. [net_effects()] and
#' [net_bootstrap()] give bootstrap intervals.
#'
#' @param object,x A fit from [survnet()] or [mlp_fit()].
#' @param formula Changes to the formula, such as `. ~ . - age`.
#' @param evaluate Whether to fit, or only return the call.
#' @param type The only kind of residual that the fit has: `"martingale"` or `"response"`.
#' @param ... For `update()`, arguments to change; for `fitted()`, arguments of `predict()`.
#'   Otherwise not used.
#' @return See above.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' summary(fit)
#' logLik(update(fit, . ~ . - age))
#' @name net_fit-methods
NULL

#' @rdname net_fit-methods
#' @importFrom stats coef
#' @export
coef.net_fit <- function(object, ...) {
  net_layers(object)
  if (is_linear(object)) {
    return(linear_coefficients(object))
  }
  layers <- if (has_plain_layers(object)) layers_in_data_units else net_layers
  members <- lapply(seq_along(object$model$weights), function(member) layers(object, member))
  if (length(members) == 1) members[[1]] else members
}

#' @rdname net_fit-methods
#' @importFrom stats fitted predict
#' @export
fitted.net_fit <- function(object, ...) predict(object, ...)

#' @rdname net_fit-methods
#' @importFrom stats residuals
#' @export
residuals.net_fit <- function(object, type = NULL, ...) {
  check_fit(object)
  if (...length() > 0) abort_unknown(...names(), "type")
  kind <- if (inherits(object, "survnet")) "martingale" else "response"
  one_of(type %||% kind, kind, "type")
  omitted <- object$na.action
  object$na.action <- NULL
  result <- if (kind == "martingale") martingales(object) else response_residuals(object)
  stats::naresid(omitted, result)
}

response_residuals <- function(fit) {
  y <- fit$y
  observed <- y$values
  if (y$kind == "multiclass") observed <- level_indicators(y)
  -predict(fit) + if (ncol(observed) == 1) observed[, 1] else unname(observed)
}

martingales <- function(fit) {
  y <- fit$y
  if (y$type == "interval") abort("Martingale residuals need right-censored data.")
  one_cause <- function(cause) {
    request <- c(prediction_rows(fit, NULL), cause = cause - 1)
    event <- as.integer(y$status == cause)
    if (fit$head == "cox") {
      labels <- c(y[c("start", "time")], fit[c("weights", "strata")], list(status = event))
      gradient <- engine_cox(labels, predict_score(fit, request, "lp"), fit$ties)$gradient
      return(gradient / (fit$weights %||% 1))
    }
    request$until <- y$time
    event - as.vector(predict_curves(fit, request, "cumhaz", fit$last_time, y$start))
  }
  if (is.null(y$causes)) {
    return(one_cause(1))
  }
  do.call(cbind, lapply(stats::setNames(seq_along(y$causes), y$causes), one_cause))
}

#' @rdname net_fit-methods
#' @importFrom stats logLik
#' @export
logLik.net_fit <- function(object, ...) {
  check_fit(object)
  if (object$head == "deephit") {
    abort("The deephit head has a ranking term in its loss, which is thus no likelihood.")
  }
  value <- if (object$head == "gaussian") normal_loglik(object) else -object$loss
  weights <- if (is_linear(object)) sum(!is.na(coef(object))) else length(object$model$weights[[1]])
  # Spreads, and the levels of the intervals.
  shared <- length(unlist(object$model$parts[c("log_scale", "levels")])) +
    if (object$head == "gaussian") length(object$model$centre) else 0
  structure(value, df = weights + shared, nobs = stats::nobs(object), class = "logLik")
}

normal_loglik <- function(fit) {
  weights <- fit$weights %||% rep(1, fit$n)
  fit$na.action <- NULL
  variance <- colMeans(weights * as.matrix(response_residuals(fit))^2)
  sum(sum(log(weights)) - fit$n * (log(2 * pi * variance) + 1)) / 2
}

#' @importFrom stats nobs
#' @export
nobs.net_fit <- function(object, ...) {
  if (check_fit(object)$head == "cox") sum(object$y$status > 0) else object$n
}

#' @importFrom stats formula
#' @export
formula.net_fit <- function(x, ...) {
  check_fit(x)$blueprint$formula %||%
    abort("This model was fitted to {.arg x} and {.arg y}, so it has no formula.")
}

#' @rdname net_fit-methods
#' @importFrom stats update
#' @export
update.net_fit <- function(object, formula, ..., evaluate = TRUE) {
  call <- check_fit(object)$call
  if (!missing(formula)) {
    call$formula <- changed_formula(stats::formula(object), formula, parent.frame())
  }
  changes <- rlang::enexprs(...)
  if (!all(nzchar(rlang::names2(changes)))) abort_unknown("", NULL)
  for (name in names(changes)) call[name] <- changes[name]
  call <- call[!vapply(call, is.null, NA)]
  if (true_or_false(evaluate, "evaluate")) eval(call, parent.frame()) else call
}

# update.formula() cannot start from a formula that itself has a `.`.
changed_formula <- function(old, new, env) {
  if (!inherits(new, "formula")) abort_value("formula", "a formula", new)
  fill <- function(side, dot) do.call(substitute, list(side, list(. = dot)))
  lhs <- if (length(new) == 3) fill(new[[2]], old[[2]]) else old[[2]]
  scope <- environment(old)
  scope <- if (identical(scope, globalenv())) env else list2env(as.list(scope), parent = env)
  stats::as.formula(call("~", lhs, fill(new[[length(new)]], old[[3]])), scope)
}
