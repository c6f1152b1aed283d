#' @rdname survnet-riskregression
#' @exportS3Method pec::predictSurvProb
predictSurvProb.survnet <- function(object, newdata, times, ...) {
  stats::predict(object, newdata, type = "survival", times = times)
}

#' @rdname survnet-riskregression
#' @exportS3Method pec::predictEventProb
predictEventProb.survnet <- function(object, newdata, times, cause = NULL, ...) {
  predict_incidence(object, newdata, times, cause)
}
