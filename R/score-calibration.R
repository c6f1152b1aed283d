# Smooth calibration: the outcome regressed on a restricted cubic spline of its prediction, by Cox,
# Fine-Gray, logistic or least-squares regression. See Austin, Harrell and van Klaveren (2020).

calibration_errors <- c("ici", "e50", "e90")

calibration_metrics <- function() {
  lapply(stats::setNames(nm = calibration_errors), function(metric) {
    function(predicted, observed, scoring) {
      fits <- predicted$smooth %||% smooth_fits(predicted, observed, scoring)
      measures <- lapply(fits, function(fit) fit$measures[[metric]] %||% list(estimate = NA_real_))
      if (scoring$kind != "survival") {
        return(list(mean_measure(measures)))
      }
      # The times past the end of follow-up come last, and have no fit.
      Map(function(measure, time) c(measure %||% list(estimate = NA_real_), time = time),
          measures[seq_along(scoring$times)], scoring$times)
    }
  })
}

smooth_fits <- function(predicted, observed, scoring) {
  if (is.null(scoring$quantiles)) {
    lapply(curve_panels(predicted, observed, scoring), smooth_fit, observed, scoring)
  }
}

# NULL where the regression has no solution. `design` gives its columns at any predictions.
smooth_fit <- function(panel, observed, scoring) {
  family <- switch(scoring$kind,
    survival = stats::quasibinomial("cloglog"), regression = stats::gaussian(),
    stats::quasibinomial()
  )
  link <- if (scoring$kind == "regression") identity else finite_link(family, panel$predicted)
  scores <- link(panel$predicted)
  shares <- if (is.null(panel$time)) c(0.05, 0.35, 0.65, 0.95) else c(0.1, 0.5, 0.9)
  basis <- spline_basis(scores, midpoint_quantiles(scores, observed$weights, shares))
  fit <- if (is.null(panel$time)) {
    small_glm(basis$x, panel$outcome, observed$weights, family)
  } else {
    labels <- scored_events(observed, scoring, lingers = TRUE)
    labels$status[observed$time > panel$time] <- 0L
    engine_cox_regression(labels, basis$x)
  }
  if (is.null(fit)) {
    return(NULL)
  }
  fit <- c(fit, list(family = family, design = function(values) cbind(1, basis$at(link(values)))))
  if (any(calibration_errors %in% scoring$metrics)) {
    fit$measures <- error_measures(fit, cbind(1, basis$x), panel$predicted, observed$weights)
  }
  fit
}

# A forest can predict exactly 0 or 1. Those count as a little beyond its other predictions.
finite_link <- function(family, risks) {
  inside <- range(0.5, risks[risks > 0 & risks < 1])
  limits <- pmin(pmax((inside + 0:1) / 2, least_probability), 1 - least_probability)
  function(risks) family$linkfun(pmin(pmax(risks, limits[1]), limits[2]))
}

# The standardised columns `x`, and a function that gives them `at` other scores. Too few distinct
# scores for a spline get a line, and a single one gets no column.
spline_basis <- function(scores, knots) {
  last <- length(knots)
  curved <- !anyDuplicated(knots) && (
    length(unique(utils::head(scores, 100))) >= last || length(unique(scores)) >= last
  )
  columns <- function(scores) {
    if (!curved) {
      return(cbind(scores))
    }
    cubes <- lapply(knots, function(knot) {
      beyond <- pmax(scores - knot, 0)
      beyond * beyond * beyond
    })
    do.call(cbind, c(list(scores), lapply(seq_len(last - 2), function(j) {
      reach <- (knots[last] - knots[j]) / (knots[last] - knots[last - 1])
      cubes[[j]] - reach * cubes[[last - 1]] + (reach - 1) * cubes[[last]]
    })))
  }
  x <- columns(scores)
  scale <- standardiser(x)$apply %||% function(x) x[, 0, drop = FALSE]
  list(x = scale(x), at = function(scores) scale(columns(scores)))
}

# The columns' `spread` and a function to `apply` it and their centres; NULL if the first column is
# constant but for rounding.
standardiser <- function(x) {
  centre <- colMeans(x)
  spread <- sqrt(diag(stats::var(x), names = FALSE))
  if (!all(is.finite(spread)) || spread[1] <= 1e-12 * abs(centre[1])) {
    return(NULL)
  }
  list(spread = spread, apply = function(x) {
    for (j in seq_along(spread)) x[, j] <- (x[, j] - centre[j]) / spread[j]
    x
  })
}

# A regression on an intercept and a few standardised columns, by Fisher scoring: its `estimates`,
# and a column of `influence` for each. NULL if it has no finite solution.
small_glm <- function(x, y, weights, family) {
  x <- cbind(1, x)
  y <- as.double(y)
  weights <- weights / sum(weights)
  estimates <- c(family$linkfun(sum(weights * y)), numeric(ncol(x) - 1))
  varies <- any(weights > 0) && diff(range(y[weights > 0])) != 0
  if (varies) fisher_scoring(x, y, weights, family, estimates)
}

# NULL if it does not converge.
fisher_scoring <- function(x, y, weights, family, estimates) {
  step <- 0
  best <- Inf
  for (iteration in 1:60) {
    linear <- as.vector(x %*% (estimates + step))
    mean <- family$linkinv(linear)
    deviance <- sum(family$dev.resids(y, mean, weights))
    if (deviance > best * (1 + 1e-10)) {
      step <- step / 2
      next
    }
    best <- deviance
    estimates <- estimates + step
    derivative <- family$mu.eta(linear)
    pull <- weights * derivative / family$variance(mean)
    information <- crossprod(x, x * (pull * derivative))
    if (rcond(information) < 1e-12) break
    inverse <- solve(information)
    step <- as.vector(inverse %*% crossprod(x, pull * (y - mean)))
    if (any(family$link == "identity" & iteration > 1, max(abs(step)) < 1e-8)) {
      return(list(estimates = estimates + step, influence = (x * (pull * (y - mean))) %*% inverse))
    }
  }
  NULL
}

# A weight counts as copies of its value. Where a share falls between two values, their mean.
midpoint_quantiles <- function(values, weights, shares) {
  order <- order(values)
  running <- cumsum(weights[order])
  passed <- findInterval(c(shares - 1e-11, shares + 1e-11) * running[length(running)], running)
  rowMeans(matrix(values[order[pmin(passed + 1, length(order))]], ncol = 2))
}

# The mean, median and 90th percentile of the distance from each prediction to the curve. A row
# moves them through its own distance, and through the curve.
error_measures <- function(fit, design, predicted, weights) {
  linear <- as.vector(design %*% fit$estimates)
  gap <- fit$family$linkinv(linear) - predicted
  distance <- abs(gap)
  pull <- weights * sign(gap) * fit$family$mu.eta(linear)
  through_curve <- function(near) {
    as.vector(fit$influence %*% crossprod(design, pull * near)) / sum(weights * near)
  }
  ici <- weighted_measure(distance, weights)
  ici$influence <- ici$influence + through_curve(1)
  # A percentile moves as the tenth of the rows around it do.
  window <- c(-0.05, 0, 0.05)
  around <- matrix(midpoint_quantiles(distance, weights, c(0.5 + window, 0.9 + window)), 3)
  percentiles <- lapply(c(e50 = 1, e90 = 2), function(column) {
    at <- around[, column]
    own <- weighted_measure(distance > at[2], weights)$influence * (at[3] - at[1]) / 0.1
    list(estimate = at[2], influence = own + through_curve(distance >= at[1] & distance <= at[3]))
  })
  c(list(ici = ici), percentiles)
}

# The curve and its pointwise band, between the 1st and 99th percentiles of the predictions.
smooth_curve <- function(panel, observed, scoring) {
  fit <- panel$smooth
  if (is.null(fit)) {
    return(NULL)
  }
  ends <- midpoint_quantiles(panel$predicted, observed$weights, c(0.01, 0.99))
  predicted <- unique(seq(ends[1], ends[2], length.out = 100))
  design <- fit$design(predicted)
  linear <- as.vector(design %*% fit$estimates)
  variance <- rowSums((design %*% crossprod(by_id(fit$influence, observed$id))) * design)
  margin <- stats::qnorm((1 + scoring$level) / 2) * sqrt(pmax(variance, 0))
  scale <- fit$family$linkinv
  data.frame(
    predicted = predicted, observed = scale(linear), lower = scale(linear - margin),
    upper = scale(linear + margin)
  )
}
