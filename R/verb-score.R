#' Score a model on new data
#'
#' Measures discrimination, calibration and overall error, each with a confidence interval, and
#' computes calibration and decision curves.
#'
#' @section Survival metrics:
#' * `harrell`, `uno`: concordance of the `"lp"` prediction, as [survival::concordance()] gives with
#'   `timewt = "n"` and `"n/G2"`. A stratified model is judged within its strata.
#' * `auc`: the chance that someone with the event by `time` was given a higher risk than someone
#'   without.
#' * `brier`: the mean squared error of the risk at `time`.
#' * `ibs`: the Brier score averaged from 0 to `time`, each value holding until the next. The steps
#'   are `times` when you give two or more, so give many; otherwise they are 30 even ones.
#' * `oe_ratio`: the observed risk at `time` over the mean predicted risk. The ideal is 1.
#' * `slope`: the calibration slope; under 1, predictions are too extreme. For Cox models it is the
#'   coefficient of `"lp"` in a Cox regression. If any model has another head, it is that of the
#'   predicted risk in a complementary log-log regression at each time.
#'
#' `auc`, `brier` and `ibs` equal those of `riskRegression::Score()` with a Kaplan-Meier model for
#' censoring, which is estimated from `newdata`. A time past the end of its follow-up gets `NA` and
#' a warning, and `ibs` stops before it.
#'
#' With competing risks, the risk is the cumulative incidence of `cause`, and people with another
#' event count as controls. Concordance and the Cox slope are cause-specific: they censor the other
#' events.
#'
#' Rows of the form (start, stop] get `harrell` and the Cox slope. Interval-censored rows get
#' `harrell`, over the pairs whose intervals do not overlap.
#'
#' @section Classes and means:
#' Classes get `log_loss`, `accuracy` and `auc` (with more than two, the mean of each class against
#' the rest). Two classes also get `brier`, `oe_ratio` and `slope`. Means get `rmse` and
#' `r_squared`. With several responses, a metric is the mean over them.
#'
#' @section Curves:
#' The calibration curve sets observed against mean predicted values in up to ten groups of equal
#' size. For survival, the observed risk is the group's Kaplan-Meier or Aalen-Johansen estimate.
#' The decision curve is the net benefit of treating those whose risk reaches a threshold, beside
#' that of treating everyone. Both are drawn for at most six of `times`.
#'
#' @param fit A fit from [survnet()], [mlp_fit()], [net_tune()], [survival::coxph()], [glm()] or
#'   [lm()], or a named list of fits to compare on the same rows.
#' @param newdata Rows that the model was not trained on, with their outcome. Rows that lack an
#'   outcome or a prediction are left out and counted.
#' @param times Times at which to judge predicted risks. The default is the quartiles of the event
#'   times.
#' @param cause With competing risks, the name or number of the cause. The default is the first.
#' @param weights Case weights: a column of the data or a vector. Intervals treat them as sampling
#'   weights.
#' @param id Which rows belong to one subject: a column of the data or a vector.
#' @param y The outcome, for a fit made from `x` and `y`.
#' @param metrics Names of the metrics and curves (`"calibration"`, `"decision"`) to compute. The
#'   default is all that apply.
#' @param tau Events after this time are left out of `harrell` and `uno`. Set it when few people
#'   remain at the end of follow-up, where `uno` is unstable.
#' @param level The confidence level.
#' @return A data frame with columns `metric`, `time`, `estimate`, `lower` and `upper`, after a
#'   column `model` if `fit` is a list. The intervals reflect the sampling of `newdata`, with the
#'   model held fixed. The curves are data frames in the attributes `"calibration"` and
#'   `"decision"`. `plot()` returns a ggplot.
#' @seealso [net_cv()] when there is no separate data to score on.
#' @examples
#' formula <- Surv(time, status) ~ age + sex + ph.karno
#' train <- lung[1:150, ]
#' fits <- list(network = survnet(formula, train, threads = 1), cox = coxph(formula, train))
#' score <- net_score(fits, lung[-(1:150), ], times = 300)
#' score
#' plot(score, "calibration")
#' @export
net_score <- function(fit, newdata, times = NULL, cause = NULL, weights = NULL, id = NULL,
                      y = NULL, metrics = NULL, tau = NULL, level = 0.95) {
  require_arguments("fit")
  several <- rlang::is_bare_list(fit)
  if (several && (length(fit) == 0 || !rlang::is_dictionaryish(fit))) {
    abort("A list given as {.arg fit} needs a different name for each model.")
  }
  models <- lapply(if (several) fit else list(model = fit), as_scorable)
  newdata <- check_rows(newdata, "newdata")
  weights <- row_weights(rlang::enquo(weights), newdata)
  id <- row_labels(rlang::enquo(id), newdata, "id")
  outcomes <- lapply(models, observed_rows, newdata, y, weights, id)
  observed <- outcomes[[1]]
  same <- vapply(outcomes, function(one) identical(lapply(one, c), lapply(observed, c)), logical(1))
  if (!all(same)) {
    abort("Models {.val {names(models)[c(1, which(!same))]}} do not have the same outcome.")
  }
  scoring <- score_request(models, observed, metrics, times, cause, tau, level)
  by_model <- lapply(models, predict_for_scoring, newdata, scoring)
  table <- score_predictions(by_model, observed, scoring)
  if (!several) {
    table$model <- NULL
    for (curve in curve_names) attr(table, curve)$model <- NULL
  }
  left_out <- attr(table, "left_out")
  verb_result(table, "net_score", paste0(
    "Scores", for_cause(scoring), " on ", attr(table, "n"), " rows",
    if (left_out > 0) paste0(" (", left_out, " left out: missing values or no weight)"),
    ", with ", percent(level), " intervals"
  ))
}

for_cause <- function(scoring) if (!is.null(scoring$cause)) paste0(" for ", scoring$cause)
