#' Predict from a survival network
#'
#' Gives one row for each row of `newdata`, in order. Every head offers every type.
#'
#' | `type` | result |
#' |---|---|
#' | `"lp"` | A score. Higher means an earlier event. |
#' | `"risk"` | `exp(lp)`: for the Cox head, the relative hazard. |
#' | `"survival"` | The chance of no event of any cause by each of `times`. |
#' | `"cumhaz"` | The cumulative hazard of `cause`. |
#' | `"cif"` | The chance of an event of `cause`: its cumulative incidence. |
#' | `"rmst"` | The mean time free of any event, up to each of `times`. |
#' | `"quantile"` | The time by which a share `p` has had an event of `cause`; `NA` if none. |
#'
#' The Cox head's `lp` averages zero over the training rows, and with `hidden = 0` is that of
#' `predict(coxph(...), reference = "sample")`. For accelerated failure time it is minus the
#' location of log time. For the heads that cut time it is the log cumulative hazard averaged over
#' all cuts but the last, or the linear predictor if effects are constant.
#'
#' Cox curves are steps, equal to those of [survival::survfit()]. With competing risks they are the
#' Aalen-Johansen product of Breslow's hazard increments. The heads that cut time have a constant
#' hazard within each interval; so if no training row outlived the last one, logistic_hazard and
#' deephit can fall to zero early in it. All of these stay flat past the last follow-up, and warn
#' when asked about it. Accelerated failure time heads extrapolate. Survival at time 0 is 1, unless
#' a Cox head was fitted to events at time 0.
#'
#' A row with a missing predictor gets a prediction from the `"auto"` recipe, and `NA` from the
#' `"plain"` one.
#'
#' @param object A fit from [survnet()].
#' @param newdata A data frame or matrix. Without it, the training rows.
#' @param type What to predict.
#' @param times Times, in any order. By default, at most 100 of the training events' times.
#' @param cause With competing risks, the name or number of a cause. By default the first.
#' @param given A time that each subject is known to have survived: one for all, or one each.
#' @param p Shares between 0 and 1, for `type = "quantile"`.
#' @param id For a fit to (start, stop] rows: the subject of each row of `newdata`, looked up there
#'   first. The result then has one row for each subject, in order of appearance, and follows the
#'   subject's covariates from its first start. The last row holds from then on.
#' @param strata,offset Vectors, for a fit to `x` and `y` that had them.
#' @param ... Not used: it catches misspelt arguments.
#' @return A vector for `"lp"` and `"risk"`. Otherwise a matrix, with a column for each time or
#'   share.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' new <- data.frame(age = c(50, 75), sex = 1)
#' predict(fit, new, type = "survival", times = c(180, 365))
#' predict(fit, new, type = "survival", times = 365, given = 180)
#' predict(fit, new, type = "quantile", p = 0.5)
#' @export
predict.survnet <- function(object, newdata = NULL, type = "lp", times = NULL, cause = NULL,
                            given = NULL, p = 0.5, id = NULL, ..., strata = NULL, offset = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  type <- one_of(type, c("lp", "risk", "survival", "cumhaz", "cif", "rmst", "quantile"), "type")
  object <- check_fit(object)
  request <- prediction_rows(object, newdata, strata, offset)
  request$cause <- cause_number(object$y$causes, cause) - 1
  id <- rlang::enquo(id)
  check_type_takes(type, c(
    times = !is.null(times), p = !missing(p), given = !is.null(given), id = !rlang::quo_is_null(id)
  ))
  if (type %in% c("lp", "risk")) {
    return(pad_excluded(predict_score(object, request, type), object, newdata))
  }
  if (!rlang::quo_is_null(id)) request <- follow_paths(request, object, newdata, id)
  at <- if (type == "quantile") {
    numbers_where(p, "p", "shares between 0 and 1", function(x) x > 0 & x < 1, size = NULL)
  } else {
    prediction_times(object, times)
  }
  # This frame outlives the call. A result bound in it could be freed only by a full collection.
  pad_excluded(predict_curves(object, request, type, at, given), object, newdata)
}

# `named` says which arguments the caller gave. None is ever ignored.
check_type_takes <- function(type, named) {
  takes <- switch(type, lp = , risk = NULL, quantile = c("p", "given", "id"),
                  c("times", "given", "id"))
  unused <- setdiff(names(which(named)), takes)[1]
  if (!is.na(unused)) {
    abort(c(
      "{.arg {unused}} has no meaning for {.code type = \"{type}\"}.",
      i = "It needs a {.arg type} such as {.val {if (unused == 'p') 'quantile' else 'survival'}}."
    ), "argument")
  }
}

predict_score <- function(fit, request, type) {
  score <- engine_predict(fit$model, c(request, list(type = "score", columns = 1)))
  shift <- fit$score_shift[request$cause + 1]
  if (!isTRUE(is.finite(shift))) abort("The fit is damaged: check its `score_shift`.", "damaged")
  score <- as.vector(score) + shift
  score[request$unknown] <- NA
  if (type == "risk") exp(pmin(score, log(.Machine$double.xmax))) else score
}

predict_curves <- function(fit, request, type, at, given = NULL) {
  subjects <- length(request$subjects %||% seq_len(request$rows))
  if (!is.null(given)) {
    expected <- "one time of 0 or more, or one for each subject"
    given <- numbers_where(given, "given", expected, is_time, size = c(1, subjects))
    request$given <- rep_len(given, subjects)
  }
  request$dimnames <- list(request$subjects, as.character(at))
  result <- engine_predict(fit$model, c(request, list(type = type, at = at, columns = length(at))))
  if (type == "quantile") result[is.nan(result)] <- NA
  if (length(request$unknown) > 0) result[request$unknown, ] <- NA
  result
}

is_time <- function(x) x >= 0 & x < Inf

prediction_times <- function(fit, times) {
  if (is.null(times)) {
    events <- sort(unique((fit$y$upper %||% fit$y$time)[fit$y$status > 0]))
    return(events[unique(round(seq(1, length(events), length.out = 100)))])
  }
  times <- numbers_where(times, "times", "finite numbers of 0 or more", is_time, size = NULL)
  if (head_can(fit$head, "baseline") && isTRUE(max(times) > fit$last_time)) {
    warn(c(
      "Time {.val {max(times)}} is past the last follow-up, {.val {fit$last_time}}.",
      i = "The curves stay flat from there."
    ), "extrapolation")
  }
  times
}

cause_number <- function(causes, cause) {
  if (is.null(cause)) {
    return(1)
  }
  if (is.numeric(cause) || is.null(causes)) {
    return(whole_number(cause, "cause", most = max(1, length(causes))))
  }
  match(one_of(cause, causes, "cause"), causes)
}
