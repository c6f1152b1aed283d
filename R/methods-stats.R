#' The usual methods for a fit
#'
#' * `coef()`: with `hidden = 0`, the coefficients in the data's units, shaped as those of `coxph`,
#'   `survreg` (whose scale is `fit$scale`), `lm`, `glm` or `nnet::multinom`. A column that adds
#'   nothing to those before it has `NA`. Competing causes have a column each, and so has each of
#'   deephit's time shapes. For a plain network, one matrix for each layer, with the biases in its
#'   first row, in the data's units. For an ensemble, such a list for each member; the `"auto"`
#'   recipe's are on its own scale, and leave out its additive model. For a network with [linear()]
#'   terms, their coefficients.
#' * `fitted()`: `predict()` for the training rows.
#' * `residuals()`: observed less fitted. For survival these are martingale residuals, with a column
#'   for each competing cause. `"deviance"` residuals are those of `coxph` and `glm`. `"schoenfeld"`
#'   residuals have a row for each event, and a column for each of a linear Cox fit's columns, or
#'   of a network's [linear()] columns and its score: see [cox.zph()].
#' * `terms()` and `model.frame()`: R's own objects for the formula and the rows that were fitted.
#' * `logLik()`: at the training rows. Its degrees of freedom are `NA` for a fit that was penalised,
#'   stopped early or averaged, and so are `AIC()` and `BIC()`: compare such fits with [net_cv()].
#' * `deviance()`: as in `glm`, or for survival minus twice the log-likelihood.
#' * `summary()`: adds the table of coefficients, the options used and the fit to the training rows.
#'   For the default recipe it also holds the `effects` of the 50 strongest variables (strength,
#'   shape and one contrast), the share of `interactions`, and the score on `held_out` rows. That
#'   score is a little optimistic, since those rows also chose when to stop and weighed the members.
#'
#' For standard errors see [vcov.net_fit()].
#'
#' @param object,x,formula A fit from [survnet()] or [mlp_fit()].
#' @param conf.int The level of the intervals in a summary.
#' @param type The kind of residual: `"martingale"`, `"deviance"` or `"schoenfeld"` for survival,
#'   and otherwise `"response"` or `"deviance"`. By default the first.
#' @param cause For Schoenfeld residuals, the cause or transition. By default the first.
#' @param data The data of the fit. A fit keeps no predictors, so by default they are found from its
#'   call, and refused if they have changed. `model.frame()` also takes other rows.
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
  if (is_partial(object)) {
    return(object$inference$coefficients)
  }
  if (is_linear(object)) {
    return(estimable_coefficients(object))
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
residuals.net_fit <- function(object, type = NULL, ..., cause = NULL, data = NULL) {
  fit <- check_fit(object)
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  survival <- inherits(fit, "survnet")
  kinds <- if (survival) c("martingale", "deviance", "schoenfeld") else c("response", "deviance")
  type <- one_of(type %||% kinds[1], kinds, "type")
  check_unstripped(fit, "A residual")
  if (type == "schoenfeld") {
    return(schoenfeld_residuals(fit, cause, data, parent.frame()))
  }
  if (!is.null(cause) || !is.null(data)) {
    warn("{.arg cause} and {.arg data} have no effect on {type} residuals.", "argument")
  }
  omitted <- fit$na.action
  fit$na.action <- NULL
  stats::naresid(omitted, if (survival) {
    event_residuals(fit, type)
  } else if (type == "deviance") {
    deviance_residuals(fit)
  } else {
    response_residuals(fit)
  })
}

#' @rdname net_fit-methods
#' @importFrom stats logLik
#' @export
logLik.net_fit <- function(object, ...) {
  object <- check_fit(object)
  if (!has_loglik(object)) abort("The loss of the {object$head} head is no likelihood.")
  value <- if (inherits(object, "mlp_fit")) response_loglik(object) else -object$loss
  variances <- head_can(object$head, "dispersion") * length(object$model$centre)
  structure(value, df = parameter_count(object) + variances, nobs = stats::nobs(object),
            class = "logLik")
}

has_loglik <- function(fit) head_can(fit$head, "likelihood") || head_can(fit$head, "quantiles")

# NA unless every weight was free to fit the training rows, since only then does a count of them
# measure how much the fit is flattered.
parameter_count <- function(fit) {
  control <- fit$control
  free <- control$recipe == "plain" && is.null(fit[["recalibration"]]) && !is_partial(fit) &&
    all(unlist(control[c("penalty", "dropout", "validation")]) == 0) &&
    (network_count(fit) == 1 || is_linear(fit))
  if (!free) {
    return(NA_real_)
  }
  weights <- if (is_linear(fit)) sum(!is.na(coef(fit))) else length(networks_of(fit)$weights[[1]])
  as.double(weights + length(c(fit$model$head$spread$log_scale, fit$model$head$grid$levels)))
}

#' @rdname net_fit-methods
#' @importFrom stats deviance
#' @export
deviance.net_fit <- function(object, ...) {
  fit <- check_fit(object)
  if (inherits(fit, "survnet")) {
    return(-2 * as.numeric(logLik(fit)))
  }
  fit$na.action <- NULL
  unname(colSums(as.matrix(unit_deviances(fit))))
}

#' @importFrom stats df.residual
#' @export
df.residual.net_fit <- function(object, ...) {
  fit <- check_fit(object)
  if (is_partial(fit)) {
    return(min(fit$inference$df, stats::nobs(fit) - sum(!is.na(coef(fit)))))
  }
  # Several means or quantiles are separate models of the same rows.
  separate <- if (inherits(fit, "mlp_fit") && fit$y$kind != "multiclass") length(fit$model$centre)
  stats::nobs(fit) - parameter_count(fit) / (separate %||% 1)
}

#' @importFrom stats nobs
#' @export
nobs.net_fit <- function(object, ...) {
  fit <- check_fit(object)
  if (head_can(fit$head, "proportional")) fitted_events(fit) else observation_count(fit)
}

# The events that the likelihood is of.
fitted_events <- function(fit) sum(outcome_tally(fit)$events[fit$y[["cause"]] %||% TRUE])

# A row without trials is no observation.
observation_count <- function(fit) fit$n - outcome_tally(fit)$empty

#' @importFrom stats formula
#' @export
formula.net_fit <- function(x, ...) {
  check_fit(x)$blueprint$formula %||%
    abort("This model was fitted to {.arg x} and {.arg y}, so it has no formula.")
}

#' @rdname net_fit-methods
#' @importFrom stats terms
#' @export
terms.net_fit <- function(x, ...) blueprint_terms(check_fit(x)$blueprint)

#' @rdname net_fit-methods
#' @importFrom stats model.frame
#' @export
model.frame.net_fit <- function(formula, data = NULL, ...) {
  fit <- check_fit(formula)
  if (!is.null(data)) {
    frame <- blueprint_frame(fit$blueprint, data)
    return(if (handles_missing(fit)) frame else stats::na.omit(frame))
  }
  rows <- training_data(fit, NULL, parent.frame(), "The model frame")
  frame <- suppressWarnings(blueprint_frame(fit$blueprint, rows$table))
  frame[["(weights)"]] <- fit[["weights"]]
  structure(frame, na.action = fit$na.action)
}

# logLik(), or NA for a fit that cannot give it.
known_loglik <- function(fit) {
  lost <- isTRUE(fit[["stripped"]]) && inherits(fit, "mlp_fit")
  unknown <- structure(NA_real_, df = NA, nobs = NA, class = "logLik")
  if (has_loglik(fit) && !lost) logLik(fit) else unknown
}
