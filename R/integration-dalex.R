#' Explain fits with DALEX
#'
#' `DALEX::explain()` takes any fit without a `predict_function`. What it explains is the mean, the
#' quantile, the second class's probability, every class's probability, or for [survnet()] the score
#' of `type = "lp"`. `predict_function_target_column` picks one class, response or quantile. Most
#' of DALEX needs that for several responses or quantiles.
#'
#' DALEX's residuals and losses do not allow for censoring. Use its profiles and break-downs on a
#' survival fit, and [net_importance()] for importance.
#'
#' @param X.model,model A fit.
#' @param newdata A data frame of predictors.
#' @param ... Ignored.
#' @return `yhat()` returns a vector, or a matrix for several classes or responses. `model_info()`
#'   returns DALEX's description of the model.
#' @examplesIf requireNamespace("DALEX", quietly = TRUE)
#' fit <- mlp_fit(mpg ~ wt + hp, mtcars, threads = 1)
#' explainer <- DALEX::explain(fit, mtcars[c("wt", "hp")], mtcars$mpg, verbose = FALSE)
#' DALEX::predict_parts(explainer, mtcars[1, ])
#' @name survnet-dalex
#' @exportS3Method DALEX::yhat
yhat.net_fit <- function(X.model, newdata, ...) {
  target <- attr(X.model, "predict_function_target_column")
  if (is.null(target)) {
    return(stats::predict(X.model, newdata))
  }
  type <- if (identical(X.model$y$kind, "binary")) "prob"
  as.matrix(do.call(stats::predict, c(list(X.model, newdata), type = type)))[, target]
}

#' @rdname survnet-dalex
#' @exportS3Method DALEX::model_info
model_info.net_fit <- function(model, ...) {
  one_column <- !is.null(attr(model, "predict_function_target_column"))
  type <- switch(model$y$kind %||% "survival",
    binary = ,
    multilabel = "classification",
    multiclass = if (one_column) "classification" else "multiclass",
    "regression"
  )
  version <- as.character(utils::packageVersion("survnet"))
  structure(list(package = "survnet", ver = version, type = type), class = "model_info")
}
