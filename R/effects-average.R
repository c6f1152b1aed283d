# Predictions with one variable set to the same value for everyone, averaged over subjects.

effect_predictions <- function(fit, data, scale, model = as_scorable(fit)) {
  switch(scale$kind,
    mean = model$means(data),
    ratio = as.matrix(model$lp(data, scale$cause)),
    risk = model$risk(data, scale$times, scale$cause),
    survival = event_free(model, data, scale$times),
    rmst = restricted_means(fit, model, data, scale$times)
  )
}

event_free <- function(model, data, times) {
  risks <- lapply(model$causes %||% list(NULL), function(cause) model$risk(data, times, cause))
  1 - Reduce(`+`, risks)
}

# Other packages give only curves, whose area is found by the midpoint rule. That is exact for a
# Cox curve when the steps are among the knots.
restricted_means <- function(fit, model, data, times) {
  if (!is.null(model[["rmst"]])) {
    return(model$rmst(data, times))
  }
  steps <- if (inherits(fit, "coxph")) unique(fit$y[fit$y[, ncol(fit$y)] > 0, ncol(fit$y) - 1])
  steps <- steps[steps < max(times)]
  if (!length(steps) %in% 1:500) steps <- max(times) * 1:500 / 500
  knots <- sort(unique(c(0, steps, times)))
  middles <- knots[-1] - diff(knots) / 2
  event_free(model, data, middles) %*% (outer(middles, times, `<`) * diff(knots))
}

# The question's sample, once for each of its values numbered `chosen`.
with_values <- function(data, question, chosen) {
  rows <- question$sample$rows
  values <- rep(question$values[chosen], each = length(rows))
  changed <- with_column(take_rows(data, rep(rows, length(chosen))), question$position, values)
  if (!is.null(question$coding)) changed <- with_effect_columns(changed, values, question$coding)
  changed
}

# What average_effects() gives for each question. A network's sample is read once, and its variables
# with equally many values are changed in batches, since each call goes over every column.
model_effects <- function(fit, data, questions, model) {
  if (!inherits(fit, "net_fit")) {
    return(lapply(questions, average_effects, fit = fit, data = data, model = model))
  }
  drawn <- vapply(questions, function(question) question$sample$drawn %||% 0, 0)
  effects <- questions
  for (sharing in split(seq_along(questions), drawn)) {
    rows <- take_rows(data, questions[[sharing[1]]]$sample$rows)
    changer <- suppressWarnings(new_changer(fit, rows))
    most <- 2e6 / nrow(rows) / (length(fit$model$centre) + 5 * length(questions[[1]]$scale$times))
    for (alike in split(sharing, lengths(lapply(questions[sharing], `[[`, "values")))) {
      for (batch in in_chunks(length(alike), most / length(questions[[alike[1]]]$values))) {
        effects[alike[batch]] <- changed_effects(changer, questions[alike[batch]], most)
      }
    }
  }
  effects
}

# The `questions` share their sample, scale and number of values.
changed_effects <- function(changer, questions, most) {
  count <- changer$design$n
  names <- vapply(questions, `[[`, "", "name")
  pieces <- lapply(in_chunks(length(questions[[1]]$values), most), function(chosen) {
    tried <- lapply(questions, function(question) question$values[c(question$reference, chosen)])
    from <- rep(seq_along(tried[[1]]), each = count)
    request <- changed_rows(changer, names, from, stats::setNames(tried, names))
    model <- scorable_request(changer$fit, request)
    values <- suppressWarnings(effect_predictions(changer$fit, NULL, questions[[1]]$scale, model))
    values[request$unknown, ] <- NA
    Map(function(question, start) {
      effect_moments(values[(start + 1):(start + length(from)), ], question, chosen)
    }, questions, (seq_along(questions) - 1) * length(from))
  })
  lapply(seq_along(questions), function(at) joined_effects(lapply(pieces, `[[`, at)))
}

# Matrices of values by columns of the prediction: the `average`, its difference from the reference
# in `estimate`, and the variance that each has because the subjects are a sample.
average_effects <- function(fit, data, question, model = as_scorable(fit)) {
  # Reading the rows has a fixed cost for each column and level, which several values can share.
  width <- if (is_sparse(data)) 1 + length(data@x) / nrow(data) else ncol(data)
  most <- 2e6 / length(question$sample$rows) / (10 + width + length(question$scale$times))
  joined_effects(lapply(in_chunks(length(question$values), most), function(chosen) {
    changed <- with_values(data, question, c(question$reference, chosen))
    values <- suppressWarnings(effect_predictions(fit, changed, question$scale, model))
    effect_moments(values, question, chosen)
  }))
}

# `predictions` are the sample's at the reference, and then at each value `chosen`. Gives the means
# and variances of those, and then of their differences from the reference.
effect_moments <- function(predictions, question, chosen) {
  sample <- question$sample
  count <- length(sample$rows)
  predictions <- matrix(predictions, count)
  firsts <- seq(1, ncol(predictions), by = length(chosen) + 1)
  values <- predictions[, -firsts, drop = FALSE]
  differences <- values - predictions[, rep(firsts, each = length(chosen))]
  differences[, chosen == question$reference] <- 0
  lapply(c(sample_moments(values, sample), sample_moments(differences, sample)),
         matrix, length(chosen))
}

# Each column's mean, and the variance of that mean.
sample_moments <- function(values, sample) {
  known <- if (anyNA(values)) !is.na(values)
  total <- if (is.null(known)) sum(sample$shares) else drop(sample$shares %*% known)
  mean <- function(values) {
    if (!is.null(known)) values[!known] <- 0
    drop(sample$shares %*% values) / total
  }
  centre <- mean(values)
  variance <- mean((values - rep(centre, each = nrow(values)))^2) / sample$size
  # The error of a systematic sample shows in the differences between its neighbours.
  if (!is.null(sample$drawn) && nrow(values) > 1) {
    variance <- variance + colMeans(diff(values)^2, na.rm = TRUE) / 2 / sample$drawn
  }
  list(centre, variance)
}

joined_effects <- function(pieces) {
  parts <- lapply(1:4, function(at) do.call(rbind, lapply(pieces, `[[`, at)))
  list(
    average = parts[[1]], estimate = parts[[3]],
    sampling = list(average = parts[[2]], estimate = parts[[4]])
  )
}
