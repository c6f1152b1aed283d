#' Predict from a perceptron
#'
#' Gives one result for each row of `newdata`, in order. A row with a missing predictor gets a
#' prediction from the `"auto"` recipe, and `NA` from the `"plain"` one.
#'
#' @param object A fit from [mlp_fit()].
#' @param type `"response"`: the mean, or the probability of the second of two classes; a matrix
#'   for several responses or classes. `"prob"`: a matrix with a column for each class, in level
#'   order. `"class"`: the most probable class, as a factor. For several 0/1 responses, the last
#'   two give a matrix with a column for each.
#' @param offset A vector, for a fit to `x` and `y` that had one.
#' @inheritParams predict.survnet
#' @return A vector, matrix or factor.
#' @examples
#' fit <- mlp_fit(am ~ wt, mtcars, hidden = 0)
#' predict(fit, data.frame(wt = c(2, 4)))
#' predict(fit, data.frame(wt = c(2, 4)), type = "class")
#' @export
predict.mlp_fit <- function(object, newdata = NULL, type = "response", ..., offset = NULL) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  type <- one_of(type, c("response", "prob", "class"), "type")
  object <- check_fit(object)
  request <- prediction_rows(object, newdata, offset = offset)
  y <- object$y
  if (type != "response" && y$kind == "regression") {
    abort("{.code type = \"{type}\"} is for classes, and {.var {y$names}} {?is/are} numeric.",
           "argument")
  }
  request[c("type", "columns")] <- list("score", length(object$model$centre))
  values <- engine_predict(object$model, request)
  values[request$unknown, ] <- NA
  result <- if (is.null(y$levels)) {
    shape_responses(values, y, type)
  } else {
    shape_classes(values, y$levels, type)
  }
  pad_excluded(result, object, newdata)
}

shape_responses <- function(values, y, type) {
  if (y$kind == "multilabel") values[] <- pmin(pmax(values, 0), 1)
  if (type == "class") values[] <- as.double(values > 0.5)
  if (ncol(values) == 1) {
    return(as.vector(values))
  }
  colnames(values) <- y$names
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
