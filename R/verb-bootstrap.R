#' Bootstrap intervals for each prediction
#'
#' Repeats the whole fit on resampled subjects, and gives percentile intervals for each row of
#' `newdata`. The spread of an ensemble's members is no substitute: they all saw the same data.
#'
#' A subject drawn several times enters once with that multiple of its weight, so it is never on
#' both sides of the split that stops training. With `id`, a subject's rows are drawn together.
#'
#' @section Coverage:
#' The intervals show how a prediction varies with the training data. They do not include its bias:
#' a network is shrunk towards the average, most of all for unusual patients. In a simulation with
#' 300 rows and a non-linear hazard, 95% intervals from the default fit held the true survival
#' probability 89% of the time (standard error 1.5%), and 81.5% for the fifth of patients at the
#' most extreme risks. That is over 20 data sets with 40 resamples each; the script is
#' `bench/coverage.R` in the package's repository.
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

  shared <- list(request = request)
  if (request$type == "lp" && head_can(fit$head, "proportional")) {
    shared$anchor <- list(data = learner$data, mean = mean_lp(fit, learner$data, request))
  }
  limits <- bootstrap_limits(
    learner, bootstrap_prediction, shared, resamples, level, length(estimate)
  )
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

bootstrap_learner <- function(fit, data, y, extras, caller) {
  if (!inherits(fit, c("net_fit", "net_tune"))) {
    abort_value("fit", "from survnet() or mlp_fit() to be bootstrapped", fit)
  }
  learner <- as_learner(fit, data, y, extras, list(), caller)
  trained <- best_fit(fit)
  rows <- trained$n + sum(trained$dropped[names(trained$dropped) != "outside the subset"])
  if (nrow(learner$data) != rows) {
    warn("The fit was given {rows} rows, not {nrow(learner$data)}: use its training data.")
  }
  learner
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

# Percentile limits for each of the `size` numbers in `statistic(fit, <arguments>)`.
bootstrap_limits <- function(learner, statistic, arguments, resamples, level, size) {
  resamples <- whole_number(resamples, "resamples", 2, 1e5)
  tasks <- stats::setNames(vector("list", resamples), paste("resample", seq_len(resamples)))
  shared <- list(learner = learner, statistic = statistic, arguments = arguments, size = size)
  results <- run_tasks(tasks, bootstrap_draw, shared, "Resamples")
  draws <- do.call(cbind, results)
  limits <- apply(draws, 1, function(values) {
    # A survival quantile that a curve never reaches lies above all the others.
    if (identical(arguments$request$type, "quantile")) values[is.na(values)] <- Inf
    stats::quantile(values, (1 + c(-1, 1) * level) / 2, na.rm = TRUE, names = FALSE, type = 6)
  })
  limits[!is.finite(limits)] <- NA
  structure(
    data.frame(lower = limits[1, ], upper = limits[2, ]),
    description = paste(percent(level), "intervals from", ncol(draws), "bootstrap fits"),
    failures = attr(results, "failures")
  )
}

bootstrap_draw <- function(learner, statistic, arguments, size) {
  subjects <- group_codes(learner$id %||% seq_len(nrow(learner$data)))
  count <- max(subjects)
  copies <- tabulate(sample.int(count, replace = TRUE), count)[subjects]
  learner$weights <- copies * (learner$weights %||% 1)
  fit <- refit(learner_rows(learner, which(copies > 0)))
  values <- without_extrapolation_warning(do.call(statistic, c(list(fit), arguments)))
  if (length(values) != size) abort("This resample lacks one of the classes.", "fit")
  as.vector(values)
}
