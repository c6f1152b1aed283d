# Measures for classes and means. `predicted$means` and `observed$values` have a column for each
# response or class, and a metric is the mean over those columns.

class_metrics <- function(kind) {
  metrics <- list(
    log_loss = expected_loss(function(risk, case) log_penalty(if (case) risk else 1 - risk)),
    accuracy = expected_loss(function(risk, case) (risk > 0.5) == case),
    auc = over_columns(auc_measure),
    brier = expected_loss(function(risk, case) (case - risk)^2),
    oe_ratio = over_columns(function(risk, case, weights) {
      ratio_measure(weighted_measure(case, weights), weighted_measure(risk, weights))
    }),
    slope = over_columns(function(risk, case, weights) slope_measure(risk, case, weights, "logit"))
  )
  if (kind == "multiclass") {
    metrics$log_loss <- function(predicted, observed, scoring) {
      given_to_truth <- rowSums(predicted$means * observed$values)
      list(weighted_measure(log_penalty(given_to_truth), observed$weights))
    }
    metrics$accuracy <- function(predicted, observed, scoring) {
      right <- max.col(predicted$means, "first") == max.col(observed$values, "first")
      list(weighted_measure(right, observed$weights))
    }
  }
  if (kind != "binary") metrics <- metrics[c("log_loss", "accuracy", "auc")]
  c(metrics, calibration_metrics())
}

# A row of binomial counts holds the share of its subjects who are cases.
expected_loss <- function(loss) {
  over_columns(function(risk, share, weights) {
    weighted_measure(share * loss(risk, TRUE) + (1 - share) * loss(risk, FALSE), weights)
  })
}

mean_metrics <- function() {
  list(
    rmse = over_columns(function(mean, value, weights) {
      squared <- weighted_measure((value - mean)^2, weights)
      root <- sqrt(squared$estimate)
      list(estimate = root, influence = squared$influence / if (root > 0) 2 * root else 1)
    }),
    r_squared = over_columns(function(mean, value, weights) {
      unexplained <- ratio_measure(
        weighted_measure((value - mean)^2, weights),
        weighted_measure((value - stats::weighted.mean(value, weights))^2, weights)
      )
      list(estimate = 1 - unexplained$estimate, influence = -unexplained$influence)
    }),
    deviance = over_columns(function(mean, count, weights) {
      if (any(count < 0 | mean < 0)) {
        return(list(estimate = NA_real_))
      }
      weighted_measure(stats::poisson()$dev.resids(count, mean, 1), weights)
    }),
    pinball = function(predicted, observed, scoring) {
      errors <- observed$values[, 1] - predicted$means
      tau <- rep(scoring$quantiles, each = nrow(errors))
      list(weighted_measure(rowMeans(errors * (tau - (errors < 0))), observed$weights))
    },
    coverage = function(predicted, observed, scoring) {
      values <- observed$values[, 1]
      count <- ncol(predicted$means)
      inside <- values <= predicted$means[, count] & (count == 1 | values >= predicted$means[, 1])
      list(weighted_measure(inside, observed$weights))
    }
  )
}

over_columns <- function(measure) {
  function(predicted, observed, scoring) {
    list(mean_measure(lapply(seq_len(ncol(observed$values)), function(column) {
      measure(predicted$means[, column], observed$values[, column], observed$weights)
    })))
  }
}

# The mean of those that exist: a class that the rows lack has no AUC.
mean_measure <- function(measures) {
  known <- Filter(function(one) is.finite(one$estimate), measures)
  if (length(known) == 0) list(estimate = NA_real_) else combine_measures(known, 1 / length(known))
}

combine_measures <- function(measures, shares) {
  total <- function(field) {
    Reduce(`+`, Map(function(one, share) share * one[[field]], measures, shares))
  }
  list(estimate = total("estimate"), influence = total("influence"))
}

ratio_measure <- function(above, below) {
  ratio <- above$estimate / below$estimate
  list(estimate = ratio, influence = (above$influence - ratio * below$influence) / below$estimate)
}

# Probabilities are kept this far from 0 and 1 before a logarithm is taken.
least_probability <- 1e-15

log_penalty <- function(probability) -log(pmax(probability, least_probability))

# The chance that a case has a higher risk than a control, ties counting half, from one sort.
auc_measure <- function(risk, case, weights) {
  order <- order(risk)
  risk <- risk[order]
  cases <- (weights * case)[order]
  controls <- weights[order] - cases
  if (sum(cases) == 0 || sum(controls) == 0) {
    return(list(estimate = NA_real_))
  }
  cases <- cases / sum(cases)
  controls <- controls / sum(controls)
  # A matrix product can give equal rows different last digits, by their place in the data.
  before_ties <- findInterval(risk * (1 - 1e-13), risk, left.open = TRUE) + 1L
  after_ties <- findInterval(risk * (1 + 1e-13), risk) + 1L
  share_below <- function(shares) {
    running <- c(0, cumsum(shares))
    (running[before_ties] + running[after_ties]) / 2
  }
  beaten <- share_below(controls)
  estimate <- sum(cases * beaten)
  influence <- numeric(length(risk))
  influence[order] <- cases * (beaten - estimate) + controls * (1 - share_below(cases) - estimate)
  list(estimate = estimate, influence = influence)
}

# The coefficient of the outcome regressed on its predicted risk, both on the scale of `link`.
slope_measure <- function(risk, case, weights, link) {
  family <- stats::quasibinomial(link)
  x <- cbind(family$linkfun(pmin(pmax(risk, least_probability), 1 - least_probability)))
  scale <- standardiser(x)
  fit <- if (!is.null(scale)) small_glm(scale$apply(x), case, weights, family)
  if (is.null(fit)) {
    return(list(estimate = NA_real_))
  }
  list(estimate = fit$estimates[2] / scale$spread, influence = fit$influence[, 2] / scale$spread)
}
