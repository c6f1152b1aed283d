#' Remove the training rows from a fit
#'
#' A fit holds each training row's outcome, weight, stratum and fitted value. `net_strip()` removes
#' them, and the numbers of the rows that were left out, so that the fit can be shared. It predicts
#' new rows exactly as before. `butcher::butcher()` does the same.
#'
#' @section What remains:
#' * The model: its weights or coefficients, their covariance, its settings and its loss history.
#' * For the Cox and Fine-Gray heads, the baseline hazard. It has **every distinct event time**,
#'   with its stratum and cause, and is the one part that grows with the data. For heads that cut
#'   time, the cuts, which are event times. To hide exact times, round them before you fit.
#' * The first and last times of follow-up, also by stratum, and the counts of rows and events.
#' * The names of the variables, and the levels of factors and strata. A factor with a level for
#'   each patient therefore keeps their names.
#' * Summaries of each column, such as its centre, scale, quantiles and spline knots. Some of them
#'   are the value of a single row: above all **its smallest and largest value**, such as the age of
#'   the oldest patient. To hide those, cap the column before you fit.
#' * The formula and the call, with any constants that they name.
#'
#' Stripping is no guarantee of anonymity: like any model, a network can learn something of single
#' rows, most of all when they are few or unusual.
#'
#' @section What no longer works:
#' Whatever needs the training rows says so: `predict()` without `newdata`, `fitted()`,
#' `residuals()` and the measures of fit that are made from them. Heads without a baseline hazard
#' need `times` for curves and effects. Scores, effects, importance and Shapley values work as
#' before on the rows that you give them.
#'
#' @param fit A fit from [survnet()], [mlp_fit()] or [net_tune()], of which the best fit is kept.
#' @return A fit of the same kind.
#' @examples
#' fit <- survnet(Surv(rfstime, status) ~ age + size + nodes, gbsg, hidden = 0)
#' stripped <- net_strip(fit)
#' c(object.size(fit), object.size(stripped))
#' predict(stripped, gbsg[1:3, ], type = "survival", times = 365)
#' try(residuals(stripped))
#' @export
net_strip <- function(fit) {
  require_arguments("fit")
  fit <- own_fit(fit)
  fit$y$tally <- outcome_tally(fit)
  fit$y[c("start", "time", "upper", "status", "from", "values")] <- NULL
  # Their presence says that the outcome was counts.
  fit$y$trials <- fit$y[["trials"]][0]
  fit[c("outputs", "out_of_fold", "weights", "strata", "na.action")] <- NULL
  fit$stripped <- TRUE
  fit
}

# The counts that outlast stripping: of the `events` of each cause, and of `empty` binomial rows.
outcome_tally <- function(fit) {
  y <- fit$y
  if (isTRUE(fit[["stripped"]])) {
    return(y$tally)
  }
  list(
    events = if (!is.null(y$status)) tabulate(y$status, max(1, length(y$causes))),
    empty = sum(y[["trials"]] == 0)
  )
}

check_unstripped <- function(fit, what) {
  if (isTRUE(fit[["stripped"]])) {
    abort(c(
      "{what} needs the training rows and their outcome, which {.fn net_strip} removed.",
      i = "Use the fit as it was before stripping."
    ), "stripped")
  }
}
