# Residuals beyond observed less fitted.

# Each row's weighted share of a perceptron's deviance.
unit_deviances <- function(fit) {
  y <- fit$y
  check_unstripped(fit, "The deviance")
  errors <- response_residuals(fit)
  observed <- if (y$kind == "multiclass") class_columns(y) else drop(y$values)
  divergence <- function(seen, expected) ifelse(seen > 0, 2 * seen * log(seen / expected), 0)
  units <- if (head_can(fit$head, "quantiles")) {
    pinball_losses(fit)
  } else if (head_can(fit$head, "dispersion")) {
    errors^2
  } else if (head_can(fit$head, "counts")) {
    divergence(observed, predict(fit)) - 2 * errors
  } else if (head_can(fit$head, "classes")) {
    rowSums(divergence(observed, predict(fit)))
  } else {
    divergence(observed, predict(fit)) + divergence(1 - observed, 1 - predict(fit))
  }
  pmax(units, 0) * response_weights(fit)
}
