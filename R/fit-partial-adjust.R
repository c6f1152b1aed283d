# Adjusting an effect for other columns by double machine learning (Chernozhukov and others 2018).
#
# The default model learns the outcome's score from the other columns, and also the expectation of
# each column of the exposure, with rows weighted by the loss's curvature. A classical model of the
# exposure and those two then has an orthogonal score: its bias is the product of their errors.
#
# The score is taken out of fold, so that no row's own outcome is in it. The expectation is not,
# where the other columns clearly predict the exposure. Out of fold, whatever the model fails to
# learn stays in the residuals and confounds; but a posterior mean's own residuals are, on average,
# orthogonal to its error.

# `data` is a reader's result with each row's `unit`, and whether the weights are `counts`. Its `x`
# says nothing of `exposure`, a matrix with a term in `terms` for each column. `control` names the
# head. Gives
#   columns     what to put beside the exposure in a classical model
#   expected    each column's expectation, and whether it was `predicted` or almost `determined`
#   inflation   the factor on the classical model's coefficients that undoes their attenuation
adjusting_columns <- function(data, exposure, terms, control, strata = data$strata) {
  learned <- out_of_fold(data, control)
  scores <- predictive_scores(learned, data, control)
  pilot <- working_fit(cbind(exposure, scores), data, control)
  weights <- smooth_curvature(pilot, exposure, data, control)
  adjusted <- expected_exposure(data, exposure, terms, weights, strata, control)
  fitted <- working_fit(cbind(exposure, scores, adjusted$columns), data, control)

  # A strong effect is noise to the first score, so another is learned with it as an offset.
  if (fitted$model$scores == 1 && head_can(control$head, "offset")) {
    shifted <- with_effect_offset(data, exposure, working_slopes(fitted, ncol(exposure)))
    effect <- shifted$offset - (data[["offset"]] %||% 0)
    curvature <- engine_derivatives(fitted, engine_labels(data))$curvature
    if (sum(curvature * effect^2) > 0.1 * sum(data[["weights"]] %||% data$n)) {
      learned <- out_of_fold(shifted, control)
      scores <- predictive_scores(learned, shifted, control)
      fitted <- working_fit(cbind(exposure, scores, adjusted$columns), data, control)
    }
  }
  adjusted$columns <- cbind(scores, adjusted$columns)
  c(adjusted, list(inflation = inflation(fitted, learned, data, control)))
}

# `control` under another recipe, for the same outcome.
with_recipe <- function(control, data, options = list()) {
  kept <- control[intersect(names(control), c(model_options, "output", "seed"))]
  override(resolve_options(options, data_shape(data)), override(kept, list(verbose = FALSE)))
}

# Networks follow their own rows further than a posterior mean would. With this share of the way
# from the held-out score, simulated effects had the least bias, with few columns and with many.
posterior_share <- 0.6

# The default model's `scores` for rows that it never saw, and `in_sample`, less any offset.
out_of_fold <- function(data, control) {
  control <- with_recipe(control, data)
  labels <- engine_labels(data)
  labels$subjects <- data$unit
  totals <- rowsum(data[["weights"]] %||% rep(1, data$n), data$unit) / tabulate(data$unit)
  if (!data$counts) control$weight_scale <- sum(totals) / sum(totals^2)
  fitted <- engine_train(data[c("x", "n")], labels, control)
  held_out <- fitted$out_of_fold
  in_sample <- held_out + posterior_share * (fitted$outputs - held_out)
  lapply(list(scores = held_out, in_sample = in_sample), score_matrix, fitted$model, data, control)
}

# Rows by scores. Those of several classes mean something only against the first.
score_matrix <- function(outputs, model, data, control) {
  scores <- matrix(outputs, data$n, byrow = TRUE)[, seq_len(model$scores), drop = FALSE]
  if (head_can(control$head, "classes")) scores <- scores[, -1, drop = FALSE] - scores[, 1]
  scores - (data[["offset"]] %||% 0)
}

working_fit <- function(columns, data, control) {
  control <- with_recipe(control, data, list(hidden = 0))
  fitted <- engine_train(list(x = list(columns), n = data$n), engine_labels(data), control)
  c(fitted, list(control = control))
}

# The coefficients of a working fit's first `count` columns, by score.
working_slopes <- function(fitted, count) {
  points <- rbind(0, diag(1, count, fitted$model$columns))
  outputs <- engine_outputs(fitted$model, list(x = list(points), n = count + 1), 1)
  outputs <- matrix(outputs, count + 1, byrow = TRUE)[, seq_len(fitted$model$scores), drop = FALSE]
  sweep(outputs[-1, , drop = FALSE], 2, outputs[1, ])
}

with_effect_offset <- function(data, exposure, slopes) {
  centred <- sweep(exposure, 2, column_means(exposure, data[["weights"]]))
  data$offset <- (data[["offset"]] %||% 0) + as.vector(centred %*% slopes)
  data
}

column_means <- function(x, weights = NULL) {
  if (is.null(weights)) colMeans(x) else colSums(x * weights) / sum(weights)
}

# A model that learns nothing gives each row the mean of the others, which falls as the row's own
# value rises. With a free slope that would give the outcome away, so such a score is left out.
predictive_scores <- function(learned, data, control) {
  scores <- learned$scores
  fitted <- working_fit(scores, data, control)
  refitted <- score_matrix(fitted$outputs, fitted$model, data, control)
  centred <- sweep(scores, 2, colMeans(scores))
  scores[, colSums(centred * sweep(refitted, 2, colMeans(refitted))) > 0, drop = FALSE]
}

# Weights in proportion to the loss's curvature. With censoring that is mostly noise, which would
# waste half the rows, so each subject's is replaced by the mean of those with a similar score.
smooth_curvature <- function(fitted, exposure, data, control) {
  weights <- data[["weights"]] %||% rep(1, data$n)
  curvature <- rowSums(engine_derivatives(fitted, engine_labels(data))$curvature) / weights
  curvature <- pmax(curvature, 1e-6 * mean(curvature), 1e-300)
  subject <- data[["id"]] %||% seq_len(data$n)
  steady <- all(exposure == exposure[match(subject, subject), ])
  if (head_can(control$head, "survival") && steady) {
    total <- as.vector(rowsum(curvature, subject))
    score <- rowsum(curvature * matrix(fitted$outputs, data$n, byrow = TRUE)[, 1], subject) / total
    group <- findInterval(score, stats::quantile(score, 1:4 / 5))
    curvature <- curvature * (stats::ave(total, group) / total)[subject]
  }
  weights * curvature / stats::weighted.mean(curvature, weights)
}

expected_exposure <- function(data, exposure, terms, weights, strata, control) {
  others <- c(data[c("x", "n", "unit", "counts")], list(weights = weights))
  # Small strata, such as matched sets, are left to the conditioning of the classical model.
  count <- max(0, strata, na.rm = TRUE)
  if (count > 1 && 20 * count <= data$n) others$x <- c(others$x, list(level_codes(strata, count)))
  if (!is.null(data[["offset"]])) others$x <- c(others$x, list(data$offset))
  others$blueprint$columns <- character(sum(vapply(others$x, block_width, 0)))
  centred <- sweep(exposure, 2, column_means(exposure, weights))
  varies <- colSums(exposure != rep(exposure[1, ], each = data$n)) > 0
  expected <- in_sample <- exposure - centred
  for (columns in split(which(varies), terms[varies])) {
    learned <- expected_term(others, exposure[, columns, drop = FALSE], control)
    expected[, columns] <- learned$scores
    in_sample[, columns] <- learned$in_sample
  }
  guessed <- sweep(expected, 2, column_means(expected, weights))
  sums <- function(a, b) colSums(weights * a * b)
  correlation <- sums(centred, guessed) / sqrt(sums(centred, centred) * sums(guessed, guessed))
  correlation[!varies | is.na(correlation)] <- 0
  # In a trial there is nothing to learn, and a fit to the exposure's noise would widen the
  # interval.
  statistic <- correlation * sqrt(if (data$counts) sum(weights) else max(data$unit))
  predicted <- statistic > 2
  columns <- expected
  columns[, predicted] <- in_sample[, predicted]
  list(
    columns = columns[, statistic > 1, drop = FALSE], expected = expected, predicted = predicted,
    determined = correlation^2 > 0.95
  )
}

# Indicators of categories are learned as classes, and other columns as means.
expected_term <- function(others, columns, control) {
  classes <- all(columns == 0 | columns == 1) && all(rowSums(columns) <= 1)
  if (classes) {
    codes <- as.vector(columns %*% seq_len(ncol(columns)))
    kind <- if (ncol(columns) > 1) "multiclass" else "binary"
    others$y <- list(kind = kind, values = matrix(codes), levels = as.character(0:ncol(columns)))
  } else {
    others$y <- list(kind = "regression", values = columns)
  }
  head <- if (!classes) "gaussian" else if (ncol(columns) > 1) "softmax" else "bernoulli"
  control <- c(list(head = head), control[intersect(names(control), c("threads", "seed"))])
  learned <- out_of_fold(others, control)
  if (!classes) {
    return(learned)
  }
  lapply(learned, function(scores) {
    odds <- exp(pmin(scores, 30))
    odds / (1 + rowSums(odds))
  })
}

# Hazard and odds ratios are drawn towards one by whatever the score misses: by a factor of about
# 1 + variance * reach, where the reach is a subject's curvature. As for a posterior, the variance
# is how far a row moves its own score for each unit of its gradient.
inflation <- function(fitted, learned, data, control) {
  hazards <- head_can(control$head, "baseline")
  if (!hazards && !head_can(control$head, "binary") && !head_can(control$head, "classes")) {
    return(1)
  }
  weights <- data[["weights"]] %||% rep(1, data$n)
  found <- engine_derivatives(fitted, engine_labels(data))
  scores <- ncol(found$gradient) - rev(seq_len(ncol(learned$scores))) + 1
  gradient <- found$gradient[, scores, drop = FALSE] / weights
  curvature <- found$curvature[, scores, drop = FALSE] / weights
  of_unit <- rowsum(gradient, data$unit)[data$unit, , drop = FALSE]
  moved <- learned$in_sample - learned$scores
  variance <- -sum(weights * gradient * moved) / sum(weights * gradient * of_unit)
  # For a hazard, what counts is the curvature gathered by the time of an event.
  counts <- weights * if (hazards) pmax(curvature - gradient, 0) else curvature
  if (hazards && !is.null(data[["id"]])) curvature <- rowsum(curvature, data$id)[data$id, ]
  reach <- sum(counts * curvature) / sum(counts)
  if (is.finite(variance * reach)) 1 + within_bounds(variance * reach, 0, 0.25) else 1
}
