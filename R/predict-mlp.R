#' Predict from a perceptron
#'
#' Gives one result for each row of `newdata`, in order. A row with a missing predictor gets a
#' prediction from the `"auto"` recipe, and `NA` from the `"plain"` one.
#'
#' @param object A fit from [mlp_fit()].
#' @param type `"response"`: the mean, the quantile, or the probability of a success or of the
#'   second of two classes; a matrix for several responses, quantiles or classes. A mean count is
#'   for the row's own exposure. `"prob"`: a matrix with a column for each class, in level order.
#'   `"class"`: the most probable class, as a factor. For several 0/1 responses, these two give a
#'   matrix with a column for each. `"terms"`: each term's part of the linear predictor.
#' @param se.fit Whether to give a list of the `fit` and its standard errors, `se.fit`. It needs a
#'   linear model.
#' @param offset A vector, for a fit to `x` and `y` that had one.
#' @inheritParams predict.survnet
#' @return A vector, matrix or factor.
#' @examples
#' fit <- mlp_fit(am ~ wt, mtcars, hidden = 0)
#' predict(fit, data.frame(wt = c(2, 4)))
#' predict(fit, data.frame(wt = c(2, 4)), type = "class")
#' @export
predict.mlp_fit <- function(object, newdata = NULL, type = "response", ..., se.fit = FALSE,
                            offset = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  type <- one_of(type, c("response", "prob", "class", "terms"), "type")
  se.fit <- true_or_false(se.fit, "se.fit")
  object <- check_fit(object)
  check_class_type(object, type)
  needs_predictors <- type == "terms" || se.fit
  if (!needs_predictors || all(is.null(newdata), !is.null(offset))) {
    return(predict_response(object, newdata, type, offset))
  }
  if (is.null(newdata)) {
    return(predict_from_call(object, list(type = type, se.fit = se.fit), parent.frame()))
  }
  if (type == "class") abort("A class has no standard error: use {.val prob}.", "argument")
  design <- read_newdata(object$blueprint, newdata, offset = offset)
  if (type == "terms") {
    return(predict_terms(object, design, se.fit))
  }
  prediction <- suppressWarnings(predict_response(object, newdata, type, offset))
  with_standard_errors(object, design, prediction, type, NULL, NULL)
}

check_class_type <- function(fit, type) {
  if (type %in% c("prob", "class") && fit$y$kind == "regression") {
    abort("{.code type = \"{type}\"} is for classes, and {.var {fit$y$names}} {?is/are}
           numeric.", "argument")
  }
}

predict_response <- function(fit, newdata, type, offset) {
  request <- prediction_rows(fit, newdata, offset = offset)
  request[c("type", "columns")] <- list("score", length(fit$model$centre))
  values <- engine_predict(fit$model, request)
  values[request$unknown, ] <- NA
  result <- if (is.null(fit$y$levels)) {
    shape_responses(values, fit, type)
  } else {
    shape_classes(values, fit$y$levels, type)
  }
  pad_excluded(result, fit, newdata)
}

shape_responses <- function(values, fit, type) {
  if (fit$y$kind == "multilabel") values[] <- pmin(pmax(values, 0), 1)
  if (type == "class") values[] <- as.double(values > 0.5)
  if (ncol(values) == 1) {
    return(as.vector(values))
  }
  colnames(values) <- fit[["tau"]] %||% fit$y$names
  values
}

shape_classes <- function(values, levels, type) {
  # Only neuralnet's losses give outputs that are not already probabilities.
  values[] <- pmin(pmax(values, 0), 1)
  if (ncol(values) == 1) values <- cbind(1 - values, values)
  values[which(rowSums(values) == 0), ] <- 1
  values <- values / rowSums(values)
  colnames(values) <- levels
  if (type == "class") {
    return(new_factor(max.col(values, ties.method = "first"), levels))
  }
  if (type == "response" && length(levels) == 2) unname(values[, 2]) else values
}
