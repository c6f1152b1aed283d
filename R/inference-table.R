#' Standard errors, intervals and tests
#'
#' A linear fit (`hidden = 0`) has the errors of `coxph`, `survreg`, `lm`, `glm` or
#' `nnet::multinom`. A network has them for its [linear()] terms. Its own weights have none, nor
#' have coefficients that a penalty or early stopping has shrunk.
#'
#' `summary()` and [tidy.net_fit()] give the table of coefficients, and [anova.net_fit()] tests
#' whole terms. `mice::pool()` combines fits to imputed data.
#'
#' @section Which errors:
#' | fit | errors |
#' |---|---|
#' | with `cluster()` in the formula | the sandwich, with no small-sample factor, as in `coxph` |
#' | Cox, with weights that are not whole numbers | the sandwich, by `id` or else by row |
#' | Cox, with an `id` and repeated events, several causes or states | the sandwich, by `id` |
#' | Fine-Gray | the sandwich, as in `coxph` on the rows of `finegray()` |
#' | quantile regression | Powell's kernel sandwich, as `se = "ker"` in quantreg |
#' | any other | the inverse of the observed information |
#'
#' The sandwich needs many clusters: with fewer than about 40 it is too small. Intervals and tests
#' are Wald's, from the t distribution for means and quantiles without clusters and otherwise from
#' the normal. So for a logistic or Poisson fit they are those of `confint.default()`, and not
#' `glm`'s profile intervals.
#'
#' Errors are computed with the fit, for up to 2,000 coefficients besides the intercepts. With
#' several causes, classes or responses, a coefficient is named `outcome:column`. An aliased
#' coefficient is `NA`. Its rows of `vcov()` are zero for survival, as in `coxph`, and otherwise
#' `NA`.
#'
#' @param object A fit from [survnet()] or [mlp_fit()].
#' @param complete Whether to keep the rows and columns of aliased coefficients.
#' @param parm The names or numbers of coefficients. By default all, but for `Log(scale)`.
#' @param level The confidence level.
#' @param ... Not used.
#' @return `vcov()` gives a matrix, and `confint()` one with a column for each limit.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex + cluster(inst), lung, hidden = 0)
#' sqrt(diag(vcov(fit)))
#' exp(confint(fit))
#' summary(fit)$coefficients
#' @importFrom stats vcov
#' @export
vcov.net_fit <- function(object, complete = TRUE, ...) {
  inference <- inference_of(check_fit(object))
  aliased <- is.na(inference$coefficients)
  result <- inference$vcov
  if (!true_or_false(complete, "complete")) {
    return(result[!aliased, !aliased, drop = FALSE])
  }
  if (inherits(object, "survnet")) result[aliased, ] <- result[, aliased] <- 0
  result
}

#' @rdname vcov.net_fit
#' @importFrom stats confint
#' @export
confint.net_fit <- function(object, parm, level = 0.95, ...) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  inference <- inference_of(check_fit(object))
  names <- names(inference$coefficients)
  if (missing(parm)) parm <- which(inference$term != "Log(scale)")
  at <- if (is.character(parm)) match(parm, names) else if (is.numeric(parm)) seq_along(names)[parm]
  if (is.null(at) || anyNA(at)) {
    abort_value(
      "parm", "names or numbers of coefficients", parm, nearest(parm[is.na(at)][1], names)
    )
  }
  table <- coefficient_table(inference, check_level(level))[at, ]
  shares <- format(50 * (1 + c(-level, level)), trim = TRUE, scientific = FALSE, digits = 3)
  matrix(
    c(table$conf.low, table$conf.high), ncol = 2, dimnames = list(names[at], paste(shares, "%"))
  )
}

is_partial <- function(fit) isTRUE(fit[["inference"]][["partial"]])

# Whether every parameter has a standard error.
has_joint_errors <- function(fit) !is.null(fit[["inference"]]) && !is_partial(fit)

inference_of <- function(fit) {
  if (!is.null(fit[["inference"]])) {
    return(fit$inference)
  }
  reason <- if (!is.null(fit[["recalibration"]])) "A recalibrated fit has no standard errors."
  abort(c(
    reason %||% no_errors_reason(fit) %||% "This fit has no standard errors: it was saved by an
      earlier version, holds weights fixed, or its information could not be computed.",
    i = "Put a term inside {.fn linear} for its coefficient and interval, or fit with
         {.code hidden = 0} and no penalty. {.fn net_effects} gives intervals for contrasts."
  ), "inference")
}

standard_errors <- function(vcov) sqrt(pmax(unname(diag(vcov)), 0))

coefficient_table <- function(inference, level = 0.95) {
  estimate <- unname(inference$coefficients)
  error <- standard_errors(inference$vcov)
  df <- if (inference$df > 0) inference$df else NA
  reach <- stats::qt((1 + level) / 2, df) * error
  list2DF(list(
    estimate = estimate, std.error = error, statistic = estimate / error,
    p.value = 2 * stats::pt(-abs(estimate / error), df),
    conf.low = estimate - reach, conf.high = estimate + reach
  ))
}

# Wald's chi-square that the `wanted` coefficients are all zero, and its degrees of freedom. It is
# NA if their covariance is singular, as with more of them than clusters.
wald_test <- function(inference, wanted) {
  wanted <- which(wanted & !is.na(inference$coefficients))
  vcov <- inference$vcov[wanted, wanted, drop = FALSE]
  error <- standard_errors(vcov)
  statistic <- NA
  if (length(wanted) > 0 && isTRUE(all(error > 0))) {
    z <- inference$coefficients[wanted] / error
    root <- suppressWarnings(chol(vcov / outer(error, error), pivot = TRUE, tol = 1e-12))
    if (attr(root, "rank") == length(z)) {
      statistic <- sum(backsolve(root, z[attr(root, "pivot")], transpose = TRUE)^2)
    }
  }
  c(statistic = statistic, df = length(wanted))
}

is_slope <- function(inference) !inference$term %in% c("(Intercept)", "Log(scale)")

chisq_tail <- function(statistic, df) {
  stats::pchisq(statistic, replace(df, df %in% 0, NA), lower.tail = FALSE)
}
