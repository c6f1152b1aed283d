# The covariance of quantile regression: Powell's sandwich. The pinball loss has no curvature, so a
# kernel estimate of the residuals' density at zero takes its place.

quantile_covariance <- function(rows, labels, fit, request) {
  tau <- fit$tau
  weights <- labels$weights %||% rep(1, rows$n)
  errors <- as.vector(labels$targets) - matrix(rows$outputs, rows$n, byrow = TRUE)
  request$head <- list(name = "gaussian", standardize = TRUE)
  # Least squares with these weights has the cross products that are needed.
  least_squares <- function(weights, targets, clusters = NULL) {
    rows$outputs <- numeric(length(targets))
    request["clusters"] <- list(clusters)
    labels <- list(targets = as.vector(targets), weights = weights)
    engine_covariance(rows, labels, list(name = "gaussian"), request)
  }
  densities <- lapply(seq_along(tau), function(k) density_at_zero(weights * errors[, k], tau[k]))
  if (!all(is.finite(unlist(densities)))) {
    return(NULL)
  }
  signs <- rep(tau, each = rows$n) - (errors < 0)
  found <- least_squares(weights^2, signs[, 1])
  breads <- lapply(densities, function(density) least_squares(weights^2 * density, signs[, 1]))
  if (length(unlist(lapply(c(list(found), breads), `[[`, "singular"))) > 0) {
    return(NULL)
  }
  bread <- block_diagonal(lapply(breads, `[[`, "naive"))
  meat <- kronecker(outer(tau, tau, pmin) - outer(tau, tau), invert(found$naive))
  found$df <- if (is.null(request$clusters)) rows$n - nrow(found$naive)
  found$naive <- bread %*% meat %*% bread
  found$null_space <- matrix(0, nrow(bread), 0)
  if (!is.null(request$clusters)) {
    scored <- least_squares(weights, signs, request$clusters)
    bread <- bread %*% invert(scored$naive)
    found$robust <- bread %*% scored$robust %*% t(bread)
  }
  found
}

# By row: a normal kernel, with the bandwidth of Hall and Sheather (1988).
density_at_zero <- function(errors, tau) {
  z <- stats::qnorm(tau)
  shape <- stats::dnorm(z)^2 / (2 * z^2 + 1)
  width <- (1.5 * stats::qnorm(0.975)^2 * shape / length(errors))^(1 / 3)
  while (tau - width <= 0 || tau + width >= 1) width <- width / 2
  spread <- min(stats::sd(errors), stats::IQR(errors) / 1.34)
  width <- spread * (stats::qnorm(tau + width) - stats::qnorm(tau - width))
  stats::dnorm(errors / width) / width
}

block_diagonal <- function(blocks) {
  size <- nrow(blocks[[1]])
  result <- matrix(0, size * length(blocks), size * length(blocks))
  for (k in seq_along(blocks)) {
    own <- (k - 1) * size + seq_len(size)
    result[own, own] <- blocks[[k]]
  }
  result
}

# Unlike solve(), this is blind to the units of the columns.
invert <- function(x) chol2inv(chol(x))
