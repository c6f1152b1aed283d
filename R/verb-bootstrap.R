#' Bootstrap intervals for each prediction
#'
#' Fits the model again on resampled subjects, and gives an interval for the true value of each
#' prediction for `newdata`. The spread of an ensemble's members is no substitute: they all saw the
#' same data.
#'
#' In a resample each subject gets a random weight (the Bayesian bootstrap), so that none is on both
#' sides of the split that stops training, and no class or level goes missing. The rows of an `id`
#' or a `cluster()` share a weight, as do copies of a row. Limits are set from the resamples'
#' standard deviation, on the log odds of a probability and the logarithm of a time or count, and
#' widen when `resamples` are few.
#'
#' @section Coverage:
#' For a fit without shrinkage (`hidden = 0` and no `penalty`), the intervals assume that its
#' formula is right.
#'
#' Any other fit is drawn towards the average, most of all for unusual patients, so its intervals
#' also allow for bias and are not symmetric. A resample holds less information and is shrunk more,
#' which shows the direction and size of that bias. The resamples are always fits of the default
#' model, whose shrinkage follows the data: options set by hand can leave a bias that no resample
#' shows. The interval is then stretched to hold the fit's own prediction.
#'
#' The intervals cover at their `level` on average over patients, and not for each. They cannot
#' allow for an effect too weak or too rare for the data to show, nor for patients unlike any in
#' the data. `bench/coverage.R` in the package's repository measures their coverage.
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

prediction_limits <- function(fit, learner, request, estimate, resamples, level) {
  arguments <- list(request = request)
  if (request$type == "lp" && head_can(fit$head, "proportional")) {
    arguments$anchor <- list(data = learner$data, mean = mean_lp(fit, learner$data, request))
  }
  centre <- estimate <- as.vector(estimate)
  shrunken <- !is_unshrunken(fit)
  if (shrunken && !is_default(learner$options, learner$search)) {
    learner$options <- learner$options[intersect(names(learner$options), model_options)]
    learner$search <- NULL
    centre <- as.vector(suppressWarnings(
      do.call(bootstrap_prediction, c(list(refit(learner)), arguments))
    ))
  }
  draws <- bootstrap_draws(learner, bootstrap_prediction, arguments, resamples)
  link <- prediction_link(fit, request, length(estimate))
  critical <- stats::qt((1 + level) / 2, attr(draws, "df"))
  limits <- link$from(linked_limits(link$to(centre), link$to(draws), critical, shrunken))
  if (request$type == "quantile") limits <- with_unreached(limits, estimate, draws, level, fit)
  structure(
    data.frame(
      lower = pmin(limits[, 1], estimate, na.rm = request$type == "quantile"),
      upper = pmax(limits[, 2], estimate)
    ),
    description = paste0(
      percent(level), " intervals from ", ncol(draws), " bootstrap fits",
      if (shrunken) " of the default model, widened for its bias"
    ),
    failures = attr(draws, "failures")
  )
}

# A resample is worth half the subjects, so its mean lies from the estimate in the direction of the
# bias.
linked_limits <- function(centre, draws, critical, shrunken) {
  mean <- rowMeans(draws, na.rm = TRUE)
  error <- sqrt(rowSums((draws - mean)^2, na.rm = TRUE) / (rowSums(!is.na(draws)) - 1))
  corrected <- if (shrunken) centre + (centre - mean) else centre
  cbind(pmin(centre, corrected) - critical * error, pmax(centre, corrected) + critical * error)
}

# Functions `to` and `from` a scale on which the predictions are nearer normal. Each value is kept
# a little inside its range, and a limit that reaches so far is the end of the range.
prediction_link <- function(fit, request, size) {
  type <- request$type
  shares <- type %in% c("survival", "cif", "rmst") ||
    inherits(fit, "mlp_fit") && fit$y$kind != "regression"
  if (shares) {
    most <- if (type == "rmst") rep(request$times, each = size / length(request$times)) else 1
    edge <- stats::qlogis(1e-4)
    return(list(
      to = function(values) {
        pmin(pmax(stats::qlogis(pmin(values / pmax(most, 1e-300), 1)), edge), -edge)
      },
      from = function(values) {
        most * ifelse(abs(values) >= -edge, values > 0, stats::plogis(values))
      }
    ))
  }
  if (type == "quantile") {
    last <- fit$last_time
    return(list(to = function(times) log(pmax(replace(times, is.na(times), last), 1e-6 * last)),
                from = exp))
  }
  if (type == "cumhaz" || head_can(fit$head, "counts")) {
    return(list(to = function(values) log(pmax(values, 1e-8)),
                from = function(values) exp(values) * (values > log(1e-8))))
  }
  list(to = identity, from = identity)
}

# A quantile that a curve never reaches lies after the follow-up, by an unknown amount. It was
# taken to be the last time, which hides spread, so the lower limit is at most the percentile.
with_unreached <- function(limits, estimate, draws, level, fit) {
  for (row in which(is.na(estimate) | rowSums(is.na(draws)) > 0)) {
    times <- replace(draws[row, ], is.na(draws[row, ]), Inf)
    low <- stats::quantile(times, (1 - level) / 2, names = FALSE, type = 1)
    limits[row, 1] <- if (all(is.na(draws[row, ]))) NA else min(limits[row, 1], low)
  }
  if (head_can(fit$head, "baseline")) limits[which(limits[, 2] >= fit$last_time), 2] <- NA
  limits
}
