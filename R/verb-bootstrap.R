#' Bootstrap intervals for each prediction
#'
#' Fits the model again on resampled subjects, and gives an interval for the true value of each
#' prediction for `newdata`. The spread of an ensemble's members is no substitute: they all saw the
#' same data.
#'
#' In a resample each subject gets a random weight (the Bayesian bootstrap), so that none is on both
#' sides of the split that stops training, and no class or level goes missing. The rows of an `id`
#' or a `cluster()` share a weight, as do copies of a row. Limits are set from the standard
#' deviation of the resamples, on the log odds of a probability and the logarithm of a time or
#' count, and widen when `resamples` are few.
#'
#' @section Coverage:
#' For a fit without shrinkage (`hidden = 0` and no `penalty`), the intervals assume that its
#' formula is right.
#'
#' Any other fit is drawn towards the average, and resampling does not show by how much. Its
#' intervals are widened for bias in two ways. A resample holds less information and is shrunk more,
#' so the interval is stretched to the other side by as much. And no resample shows a curve or
#' interaction that the data is too small to reveal, so every risk score gets a further variance of
#' `1.5 / sqrt(events)`. What cannot be detected falls at that rate; the factor
#' comes from simulations. Where the truth is simple, the intervals are wider than they need be.
#'
#' The resamples of such a fit are always of the default model, since options set by hand can leave
#' a bias of any size. The interval is then stretched to hold the fit's own prediction.
#'
#' The intervals cover at their `level` on average over patients like those in the data, and not for
#' each. `bench/coverage.R` in the package's repository measures their coverage.
#'
#' @inheritSection net_cv Parallel runs
#' @param fit A fit from [survnet()], [mlp_fit()] or [net_tune()].
#' @param data The data that `fit` was trained on.
#' @param newdata The rows to predict, each on its own and not as part of a subject's path.
#' @param type,times,... As for the fit's `predict()` method, but for the types `"risk"` and
#'   `"class"`. With `times`, the default type is `"survival"`, or `"cif"` for competing risks.
#' @param resamples The number of bootstrap fits.
#' @param weights,id Those of the fit, if they cannot be found again from its call.
#' @inheritParams net_score
#' @return A data frame with columns `row` (of `newdata`), `time` or `outcome` where a row has
#'   several predictions, `estimate` (the prediction of `fit` itself), `lower` and `upper`.
#'   `plot()` returns a ggplot.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ karno + age, veteran, hidden = 0)
#' patients <- data.frame(karno = c(40, 80), age = 60)
#' intervals <- net_bootstrap(fit, veteran, patients, times = c(30, 90, 180), resamples = 50)
#' intervals
#' plot(intervals)
#' @export
net_bootstrap <- function(fit, data, newdata, type = NULL, times = NULL, ..., resamples = 200,
                          y = NULL, weights = NULL, id = NULL, level = 0.95) {
  require_arguments("fit")
  check_level(level)
  extras <- rlang::enquos(weights = weights, id = id)
  learner <- bootstrap_learner(fit, data, y, extras, parent.frame())
  fit <- best_fit(fit)
  if (missing(newdata)) abort("{.arg newdata} is needed: the rows to give intervals for.")
  request <- list(newdata = check_rows(newdata, "newdata"), ...)
  if (inherits(fit, "survnet")) {
    curve <- if (is.null(fit$y$causes)) "survival" else "cif"
    types <- c("lp", "survival", "cumhaz", "cif", "rmst", "quantile")
    request$type <- one_of(type %||% if (is.null(times)) "lp" else curve, types, "type")
    if (is.null(times) && !request$type %in% c("lp", "quantile")) {
      abort("{.arg times} is needed for {.code type = \"{request$type}\"}.")
    }
  } else {
    request$type <- one_of(type %||% "response", c("response", "prob"), "type")
  }
  request$times <- times
  estimate <- as.matrix(bootstrap_prediction(fit, request))

  limits <- prediction_limits(fit, with_subjects(learner), request, estimate, resamples, level)
  table <- data.frame(row = as.vector(row(estimate)))
  column <- as.vector(col(estimate))
  if (!is.null(times)) {
    table$time <- times[column]
  } else if (ncol(estimate) > 1) {
    table$outcome <- (colnames(estimate) %||% seq_len(ncol(estimate)))[column]
  }
  table <- data.frame(table, estimate = as.vector(estimate), limits)
  verb_result(
    table[order(table$row), ], "net_bootstrap",
    paste0("Predicted ", request$type, ", with ", attr(limits, "description")),
    type = request$type, failures = attr(limits, "failures")
  )
}

# Cox scores have no origin of their own, so each refit is moved to the mean of the first fit.
bootstrap_prediction <- function(fit, request, anchor = NULL) {
  prediction <- do.call(stats::predict, c(list(fit), request))
  if (is.null(anchor)) prediction else prediction - mean_lp(fit, anchor$data, request) + anchor$mean
}

mean_lp <- function(fit, data, request) {
  request$newdata <- data
  mean(bootstrap_prediction(fit, request), na.rm = TRUE)
}
