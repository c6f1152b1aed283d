# What the usual methods need to know of a perceptron's response.

response_residuals <- function(fit) {
  y <- fit$y
  observed <- y$values
  if (y$kind == "multiclass") observed <- level_indicators(y)
  -predict(fit) + if (ncol(observed) == 1) observed[, 1] else unname(observed)
}

response_loglik <- function(fit) {
  if (!head_can(fit$head, "dispersion")) {
    return(-fit$loss)
  }
  weights <- fit$weights %||% rep(1, fit$n)
  fit$na.action <- NULL
  variance <- colMeans(weights * as.matrix(response_residuals(fit))^2)
  sum(sum(log(weights)) - fit$n * (log(2 * pi * variance) + 1)) / 2
}

response_measures <- function(fit, weights) {
  y <- fit$y
  if (y$kind == "regression") {
    squares <- rowMeans(as.matrix(response_residuals(fit))^2)
    return(c(RMSE = sqrt(stats::weighted.mean(squares, weights))))
  }
  classes <- predict(fit, type = "class")
  right <- y$values == if (is.factor(classes)) as.integer(classes) - 1 else classes
  c(accuracy = stats::weighted.mean(rowMeans(right), weights))
}

describe_family <- function(fit) {
  paste("Perceptron for", if (fit$y$kind == "regression") "regression" else "classification")
}
