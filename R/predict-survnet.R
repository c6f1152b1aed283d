#' Predict from a survival network
#'
#' Gives one row for each row of `newdata`, in order.
#'
#' | `type` | result |
#' |---|---|
#' | `"lp"` | A score. Higher means an earlier event. |
#' | `"risk"` | `exp(lp)`: for the Cox head, the relative hazard. |
#' | `"survival"` | The chance of no event of any cause by each of `times`. |
#' | `"cumhaz"` | The cumulative hazard of `cause`. |
#' | `"hazard"` | The hazard of `cause`, per unit of time. |
#' | `"cif"` | The chance of an event of `cause`: its cumulative incidence. |
#' | `"rmst"` | The mean time free of any event, up to each of `times`. |
#' | `"quantile"` | The time by which a share `p` has had an event of `cause`; `NA` if none. |
#' | `"state"` | The chance of being in each state. |
#' | `"terms"` | Each term's part of the score. |
#'
#' Every head offers every type, with two exceptions. A multi-state fit gives `"state"`, and
#' scores and hazards with a transition as `cause`. A Fine-Gray fit knows only its own cause: it
#' gives scores, `"cif"`, `"quantile"` and subdistribution hazards, and takes no `given`.
#'
#' The Cox head's `lp` averages zero over the training rows, and with `hidden = 0` is that of
#' `predict(coxph(...), reference = "sample")`. For accelerated failure time it is minus the
#' location of log time. For the heads that cut time it is the log cumulative hazard averaged over
#' all cuts but the last, or the linear predictor if effects are constant.
#'
#' Cox curves are steps, equal to those of [survival::survfit()]. With competing risks or states
#' they are the Aalen-Johansen product of Breslow's hazard increments, which is its `stype = 1`.
#' For many rows and events, runs of steps are taken at once, with an error under 1e-10 for each
#' unit of cumulative hazard. The Cox `"hazard"` smooths the steps with Epanechnikov's kernel, over
#' a window that follows Silverman's rule and widens where events are sparse.
#'
#' The heads that cut time have a constant hazard within each interval; so if no training row
#' outlived the last one, logistic_hazard and deephit can fall to zero early in it. These and the
#' Cox head have no hazard before anyone was at risk. Past the last follow-up of a row's stratum
#' they warn: curves stay flat, and the hazard is `NA`. Accelerated failure time heads extrapolate,
#' and warn of times before anyone was at risk. Survival at time 0 is 1, unless a Cox head was
#' fitted to events at time 0.
#'
#' A row with a missing predictor gets a prediction from the `"auto"` recipe, and `NA` from the
#' `"plain"` one. A row of an unknown stratum has a score but no curves.
#'
#' @param object A fit from [survnet()].
#' @param newdata A data frame or matrix. Without it, the training rows.
#' @param type What to predict.
#' @param times Times, in any order. By default, at most 100 of the training events' times.
#' @param cause The name or number of a cause or transition. By default the first, or the one that a
#'   Fine-Gray model was fitted to.
#' @param given A time that each subject is known to have survived: one for all, or one each.
#'   For `"state"`, the time at which it is in `istate`.
#' @param p Shares between 0 and 1, for `type = "quantile"`.
#' @param id For a fit to (start, stop] rows: the subject of each row of `newdata`, looked up there
#'   first. The result then has one row for each subject, in order of appearance, and follows the
#'   subject's covariates from its first start. The last row holds from then on.
#' @param istate For `"state"`: the state to start in, for all rows or for each. It is looked up in
#'   `newdata` first. By default it is the column that the fit had as `istate`, if `newdata` has
#'   that, and otherwise the state in which the training subjects began. If they began in several,
#'   the result is the mixture of those at risk at the first event.
#' @param se.fit Whether to give standard errors too, for a fit that has [vcov()].
#' @param strata,offset Vectors, for a fit to `x` and `y` that had them.
#' @param ... Not used: it catches misspelt arguments.
#' @return A vector for `"lp"` and `"risk"`, and an array of rows, times and states for `"state"`.
#'   Otherwise a matrix, with a column for each time, share or term. With `se.fit`, a list of that
#'   as `fit`, and `se.fit`.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' new <- data.frame(age = c(50, 75), sex = 1)
#' predict(fit, new, type = "survival", times = c(180, 365))
#' predict(fit, new, type = "survival", times = 365, given = 180)
#' predict(fit, new, type = "quantile", p = 0.5)
#' predict(fit, new, type = "hazard", times = c(180, 365))
#'
#' # Waiting, transplanted or dead.
#' moves <- transform(heart, state = ifelse(duplicated(id, fromLast = TRUE), 1, 2 * event))
#' moves$state <- factor(moves$state, 0:2, c("censored", "transplanted", "dead"))
#' fit <- survnet(Surv(start, stop, state) ~ age, moves, id = id, hidden = 0)
#' predict(fit, data.frame(age = 0), type = "state", times = c(30, 365))[1, , ]
#' predict(fit, data.frame(age = 0), "state", 365, istate = "transplanted", given = 30)[1, , ]
#' @export
predict.survnet <- function(object, newdata = NULL, type = "lp", times = NULL, cause = NULL,
                            given = NULL, p = 0.5, id = NULL, ..., istate = NULL, se.fit = FALSE,
                            strata = NULL, offset = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  type <- one_of(type, names(type_arguments), "type")
  object <- check_fit(object)
  id <- rlang::enquo(id)
  istate <- rlang::enquo(istate)
  named <- c(
    times = !is.null(times), p = !missing(p), given = !is.null(given), id = !rlang::quo_is_null(id),
    istate = !rlang::quo_is_null(istate), se.fit = true_or_false(se.fit, "se.fit")
  )
  check_prediction(object, type, named, cause)
  if (all(is.null(c(strata, offset)), is.null(newdata)) && any(se.fit, type == "terms")) {
    asked <- list(type = type, times = times, cause = cause, se.fit = se.fit)
    return(predict_from_call(object, c(asked, if (named[["p"]]) list(p = p)), parent.frame()))
  }
  request <- prediction_rows(object, newdata, strata, offset)
  request$cause <- output_number(object, cause) - 1
  if (type == "terms") {
    return(predict_terms(object, request$design, se.fit))
  }
  if (type == "state") request$from <- starting_states(object, newdata, istate, request$rows)
  if (named[["id"]]) request <- follow_paths(request, object, newdata, id)
  at <- prediction_points(object, type, times, p, request$strata)
  if (se.fit) {
    return(with_standard_errors(
      object, request$design, predict_type(object, request, type, at), type, at, request$cause + 1
    ))
  }
  # This frame outlives the call. A result bound in it could be freed only by a full collection.
  pad_excluded(predict_type(object, request, type, at, given), object, newdata)
}

# The shares or times that are the result's columns. A score has none.
prediction_points <- function(fit, type, times, p, strata) {
  if (type == "quantile") {
    numbers_where(p, "p", "shares between 0 and 1", function(x) x > 0 & x < 1, size = NULL)
  } else if (!type %in% c("lp", "risk")) {
    prediction_times(fit, times, strata)
  }
}

predict_type <- function(fit, request, type, at, given = NULL) {
  switch(type,
    lp = , risk = predict_score(fit, request, type),
    state = predict_states(fit, request, at, given),
    hazard = predict_hazard(fit, request, at),
    predict_curves(fit, request, type, at, given)
  )
}

predict_score <- function(fit, request, type) {
  score <- engine_predict(fit$model, c(request, list(type = "score", columns = 1)))
  shift <- fit$score_shift[request$cause + 1]
  if (!isTRUE(is.finite(shift))) abort("The fit is damaged: check its `score_shift`.", "damaged")
  score <- as.vector(score) + shift
  score[request$unknown] <- NA
  if (type == "risk") exp(pmin(score, log(.Machine$double.xmax))) else score
}

# `layers` is the number of columns that the engine gives for each of `at`.
predict_curves <- function(fit, request, type, at, given = NULL, layers = 1) {
  subjects <- length(request$subjects %||% seq_len(request$rows))
  if (!is.null(given)) {
    expected <- "one time of 0 or more, or one for each subject"
    given <- numbers_where(given, "given", expected, is_time, size = c(1, subjects))
    request$given <- rep_len(given, subjects)
  }
  request$dimnames <- list(request$subjects, rep(as.character(at), layers))
  request[c("type", "at", "columns")] <- list(type, at, length(at) * layers)
  if (head_can(fit$head, "proportional") && !type %in% c("quantile", "rmst", "hazard")) {
    request$at <- past_rounding(at)
    request$given <- if (!is.null(given)) past_rounding(request$given)
  }
  result <- engine_predict(fit$model, request)
  if (type == "quantile") result[is.nan(result)] <- NA
  unknown <- c(request$unknown, request$unplaced)
  if (length(unknown) > 0) result[unknown, ] <- NA
  result
}

predict_hazard <- function(fit, request, times) {
  result <- predict_curves(fit, request, "hazard", times)
  if (head_can(fit$head, "baseline")) {
    # A path ends in the stratum of its last row.
    strata <- request$strata[request$bounds[-1] %||% TRUE]
    ends <- rep_len(follow_up_ends(fit, strata, request$cause + 1), nrow(result))
    for (j in which(times > min(ends, Inf))) result[times[j] > ends, j] <- NA
  }
  result
}

# A time such as 0.7 + 0.1 must not fall short of the step at 0.8.
past_rounding <- function(times) pmin(times * (1 + 1e-13), .Machine$double.xmax)

is_time <- function(x) x >= 0 & x < Inf

# The output of the model that stands for `cause`.
output_number <- function(fit, cause) {
  number <- cause_number(fit$y$causes, cause %||% fit[["cause"]])
  if (is.null(fit[["cause"]])) {
    return(number)
  }
  if (fit$y$causes[number] != fit[["cause"]]) {
    abort(c(
      "This Fine-Gray model is of {.val {fit$cause}}, and says nothing of
       {.val {fit$y$causes[number]}}.",
      i = "Fit another with that {.arg cause}."
    ), "argument")
  }
  1
}

cause_number <- function(causes, cause) {
  if (is.null(cause)) {
    return(1)
  }
  if (is.numeric(cause) || is.null(causes)) {
    return(whole_number(cause, "cause", most = max(1, length(causes))))
  }
  number <- if (rlang::is_string(cause)) match_text(cause, causes) else NA
  if (is.na(number)) match(one_of(cause, causes, "cause"), causes) else number
}
