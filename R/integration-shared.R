# Other packages state the task themselves, where survnet reads it from the response. These
# functions answer in the caller's terms.

# A resample may lack some of the caller's levels. Those get probability 0.
predict_levels <- function(fit, newdata, levels) {
  known <- stats::predict(fit, newdata, type = "prob")
  all <- matrix(0 * known[, 1], nrow(known), length(levels), dimnames = list(NULL, levels))
  all[, match(colnames(known), levels)] <- known
  all
}

# riskRegression and pec name a cause by its code in their own response. That code is one of our
# labels, or else the position of one.
predict_incidence <- function(fit, newdata, times, cause) {
  causes <- fit$y$causes
  if (is.null(causes) || is.null(cause)) {
    return(stats::predict(fit, newdata, type = "cif", times = times))
  }
  cause <- as.character(cause)
  if (!any(cause %in% causes)) cause <- utils::type.convert(cause, as.is = TRUE)
  stats::predict(fit, newdata, type = "cif", times = times, cause = cause)
}
