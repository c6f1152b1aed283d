#' Score fits with riskRegression and pec
#'
#' [survnet()] fits can be passed to `riskRegression::Score()`, `pec::pec()` and `pec::cindex()`,
#' with or without competing risks, and two-class [mlp_fit()] fits to `Score()`.
#'
#' Their resampling refits the model on part of `data`. Fit it by formula, and give `weights` and
#' `id` as columns of the data, so that they are resampled with it.
#'
#' @param object A fit.
#' @param newdata A data frame of predictors.
#' @param times The times to predict at.
#' @param cause With competing risks, the cause's label or else its position. The default is the
#'   first cause.
#' @param ... Ignored.
#' @return A matrix with a row for each row of `newdata` and a column for each time: the chance of
#'   having had the event from `predictRisk()` and `predictEventProb()`, and of having had none from
#'   `predictSurvProb()`. For two classes, a vector of the second class's probability.
#' @examplesIf requireNamespace("riskRegression", quietly = TRUE)
#' \donttest{
#' fit <- survnet(Surv(time, status) ~ karno + celltype, veteran, threads = 1)
#' # Older versions of Score() turn their data into a data.table in place, hence the copy.
#' riskRegression::Score(
#'   list(network = fit), Surv(time, status) ~ 1, data.table::copy(veteran),
#'   times = 90, metrics = "brier", split.method = "cv3"
#' )
#' }
#' @name survnet-riskregression
#' @exportS3Method riskRegression::predictRisk
predictRisk.survnet <- function(object, newdata, times, cause = NULL, ...) {
  predict_incidence(object, newdata, times, cause)
}

#' @rdname survnet-riskregression
#' @exportS3Method riskRegression::predictRisk
predictRisk.mlp_fit <- function(object, newdata, ...) {
  object <- check_fit(object)
  if (object$y$kind != "binary") {
    abort("{.fn predictRisk} needs a fit to two classes, not a {object$y$kind} fit.")
  }
  stats::predict(object, newdata, type = "response")
}
