# What the usual methods need to know of a perceptron's response.

# For binomial counts, the observed share less the probability.
response_residuals <- function(fit) {
  check_unstripped(fit, "A residual")
  y <- fit$y
  observed <- if (y$kind == "multiclass") class_columns(y) else y$values
  -predict(fit) + if (ncol(observed) == 1) observed[, 1] else unname(observed)
}

# Case weights times trials, as glm's prior weights.
response_weights <- function(fit) (fit$weights %||% rep(1, fit$n)) * (fit$y[["trials"]] %||% 1)

# With the constants that lm, glm and rq include.
response_loglik <- function(fit) {
  check_unstripped(fit, "The log-likelihood")
  fit$na.action <- NULL
  values <- fit$y$values
  weights <- response_weights(fit)
  if (head_can(fit$head, "dispersion")) {
    squares <- as.matrix(response_residuals(fit))^2
    used <- weights > 0
    variance <- colSums(weights * squares) / sum(used)
    sum(sum(log(weights[used])) - sum(used) * (log(2 * pi * variance) + 1)) / 2
  } else if (head_can(fit$head, "quantiles")) {
    # The asymmetric Laplace law, at the scale that fits best.
    scale <- colMeans(weights * pinball_losses(fit))
    fit$n * sum(log(fit$tau * (1 - fit$tau) / scale) - 1)
  } else if (head_can(fit$head, "counts")) {
    # The loss is half the deviance.
    saturated <- values * log(pmax(values, .Machine$double.xmin)) - values - lgamma(values + 1)
    sum(weights * saturated) - fit$loss
  } else if (fit$y$kind == "binary") {
    sum(log_arrangements(values[, 1], fit$y[["trials"]], fit$weights)) - fit$loss
  } else {
    -fit$loss
  }
}

# By row, the weighted log binomial coefficient. Without `trials`, the weights are the trials.
log_arrangements <- function(shares, trials, weights) {
  if (is.null(trials)) {
    return(if (is.null(weights)) 0 else log_arrangements(shares, weights, NULL))
  }
  ways <- lgamma(trials + 1) - lgamma(trials * shares + 1) - lgamma(trials * (1 - shares) + 1)
  ways * (weights %||% 1)
}

# Rows x quantiles.
pinball_losses <- function(fit) {
  residuals <- as.matrix(response_residuals(fit))
  residuals * (rep(fit$tau, each = nrow(residuals)) - (residuals < 0))
}

response_measures <- function(fit, weights) {
  y <- fit$y
  if (head_can(fit$head, "quantiles")) {
    return(c("pinball loss" = stats::weighted.mean(rowMeans(pinball_losses(fit)), weights)))
  }
  if (y$kind == "regression") {
    squares <- rowMeans(as.matrix(response_residuals(fit))^2)
    return(c(RMSE = sqrt(stats::weighted.mean(squares, weights))))
  }
  classes <- predict(fit, type = "class")
  if (is.factor(classes)) classes <- as.integer(classes) - 1
  right <- if (y$kind == "multiclass") y$values == classes else 1 - abs(y$values - classes)
  c(accuracy = stats::weighted.mean(rowMeans(right), weights * (y[["trials"]] %||% 1)))
}

describe_family <- function(fit) {
  paste("Perceptron for", switch(family_of(fit),
    gaussian = "regression",
    poisson = "Poisson regression",
    quantile = paste0("quantile regression (tau = ", toString(signif(fit$tau, 4), 60), ")"),
    if (is_grouped(fit)) "binomial counts" else "classification"
  ))
}
