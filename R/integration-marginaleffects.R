#' Use a fit with marginaleffects
#'
#' The functions of the marginaleffects package, such as `avg_comparisons()`, `avg_slopes()` and
#' `predictions()`, take a fit. `type` and further arguments such as `times` and `cause` are those
#' of its `predict()` method. Several times, classes or responses come back as groups.
#'
#' A linear fit (`hidden = 0`) gets standard errors. A network gets estimates alone: see
#' [net_effects()] for its intervals. So do the curves of a Cox fit, since marginaleffects cannot
#' see the error of the baseline hazard, and would give intervals that are too narrow.
#'
#' @examplesIf requireNamespace("marginaleffects", quietly = TRUE)
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, head = "weibull", hidden = 0)
#' marginaleffects::avg_comparisons(fit, variables = "sex", newdata = lung, type = "survival",
#'                                  times = 365)
#' @name survnet-marginaleffects
NULL

register_marginaleffects <- function() {
  classes <- union(getOption("marginaleffects_model_classes"), "net_fit")
  options(marginaleffects_model_classes = classes)
}

# The coefficients, and then the levels of any intervals.
joint_parameters <- function(fit) {
  levels <- as.double(fit$model$head$grid$levels)
  c(fit$inference$coefficients, stats::setNames(levels, sprintf("(Level %d)", seq_along(levels))))
}

#' @exportS3Method marginaleffects::get_coef
get_coef.net_fit <- function(model, ...) {
  fit <- check_fit(model)
  if (has_joint_errors(fit)) Filter(Negate(is.na), joint_parameters(fit)) else numeric()
}

#' @exportS3Method marginaleffects::get_vcov
get_vcov.net_fit <- function(model, vcov = NULL, ...) {
  fit <- check_fit(model)
  if (is.matrix(vcov) || isFALSE(vcov) || !has_joint_errors(fit)) {
    return(if (is.matrix(vcov)) vcov)
  }
  if (!is.null(vcov) && !isTRUE(vcov)) {
    abort(c("{.arg vcov} must be {.code TRUE}, {.code FALSE} or a matrix.",
            i = "For robust errors, put {.fn cluster} in the formula."), "argument")
  }
  parameters <- joint_parameters(fit)
  known <- !is.na(parameters)
  result <- joint_covariance(fit$inference)
  diag(result)[which(is.na(diag(fit$inference$vcov)))] <- NA
  dimnames(result) <- list(names(parameters), names(parameters))
  result[known, known, drop = FALSE]
}

# The change becomes a further member of the model.
#' @exportS3Method marginaleffects::set_coef
set_coef.net_fit <- function(model, coefs, ...) {
  fit <- check_fit(model)
  linear_inference_of(fit)
  parameters <- joint_parameters(fit)
  known <- which(!is.na(parameters))
  change <- replace(numeric(length(parameters)), known, coefs - parameters[known])
  places <- coefficient_places(fit)
  beta <- cbind(if (head_can(fit$head, "classes")) 0, array(change[places], dim(places)))
  slopes <- beta[seq_along(fit$blueprint$columns) + has_intercept(fit), , drop = FALSE]
  shift <- if (has_intercept(fit)) beta[1, ] else -drop(fit$inference$centre %*% slopes)
  fit$model <- shift_shared(fit$model, change[seq_along(change) > length(places)])
  fit$model$centre <- fit$model$centre + shift
  fit$model$members <- c(fit$model$members, list(list(
    weight = rep(1, ncol(slopes)),
    kind = list(linear = list(columns = seq_len(nrow(slopes)) - 1L, coefficients = c(t(slopes))))
  )))
  own <- seq_along(fit$inference$coefficients)
  fit$inference$coefficients <- (parameters + change)[own]
  fit$perturbed <- any(change != 0)
  fit
}

#' @exportS3Method marginaleffects::get_predict
get_predict.net_fit <- function(model, newdata = NULL, type = NULL, ...) {
  survival <- inherits(model, "survnet")
  type <- type %||% if (survival) "lp" else "response"
  if (survival && type == "response") type <- "lp"
  arguments <- list(...)
  arguments <- arguments[survival & names(arguments) %in% c("times", "cause", "given", "p")]
  predicted <- do.call(stats::predict, c(list(model, as.data.frame(newdata), type), arguments))
  if (!is.numeric(predicted) || length(dim(predicted)) > 2) {
    abort("marginaleffects cannot use {.code type = \"{type}\"}.", "argument")
  }
  rows <- seq_len(NROW(predicted))
  result <- data.frame(rowid = newdata[["rowid"]] %||% rows, estimate = as.vector(predicted))
  if (NCOL(predicted) > 1) result$group <- rep(colnames(predicted), each = length(rows))
  unseen <- head_can(model$head, "proportional") && !type %in% c("lp", "risk")
  if (unseen && isTRUE(model[["perturbed"]])) result$estimate <- NA_real_
  result
}
