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
#'
#' A fit has no standard errors, and so no `vcov()` or `confint()`. [net_effects()] and
#' [net_bootstrap()] give bootstrap intervals.
#'
#' @param object,x A fit from [survnet()] or [mlp_fit()].
#' @param type The only kind of residual that the fit has: `"martingale"` or `"response"`.
#' @param ... For `fitted()`, arguments of `predict()`. Otherwise not used.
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
  object <- check_fit(object)
  if (is_linear(object)) {
    return(linear_coefficients(object))
  }
  members <- lapply(seq_len(network_count(object)), net_layers, fit = object)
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
  object <- check_fit(object)
  if (...length() > 0) abort_unknown(...names(), "type")
  kind <- if (inherits(object, "survnet")) "martingale" else "response"
  one_of(type %||% kind, kind, "type")
  omitted <- object$na.action
  object$na.action <- NULL
  result <- if (kind == "martingale") martingales(object) else response_residuals(object)
  stats::naresid(omitted, result)
}

martingales <- function(fit) {
  y <- fit$y
  if (y$type == "interval") abort("Martingale residuals need right-censored data.")
  one_cause <- function(cause) {
    request <- c(prediction_rows(fit, NULL), cause = cause - 1)
    event <- as.integer(y$status == cause)
    if (head_can(fit$head, "proportional")) {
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
  object <- check_fit(object)
  if (!head_can(object$head, "likelihood")) {
    abort("The loss of the {object$head} head is no likelihood.")
  }
  normal <- head_can(object$head, "dispersion")
  value <- if (inherits(object, "mlp_fit")) response_loglik(object) else -object$loss
  weights <- length(networks_of(object)$weights[[1]])
  if (is_linear(object)) weights <- sum(!is.na(coef(object)))
  # Spreads, and the levels of the intervals.
  head <- object$model$head
  shared <- length(c(head$spread$log_scale, head$grid$levels, if (normal) object$model$centre))
  structure(value, df = weights + shared, nobs = stats::nobs(object), class = "logLik")
}

#' @importFrom stats nobs
#' @export
nobs.net_fit <- function(object, ...) {
  if (head_can(check_fit(object)$head, "proportional")) sum(object$y$status > 0) else object$n
}

#' @importFrom stats formula
#' @export
formula.net_fit <- function(x, ...) {
  check_fit(x)$blueprint$formula %||%
    abort("This model was fitted to {.arg x} and {.arg y}, so it has no formula.")
}
