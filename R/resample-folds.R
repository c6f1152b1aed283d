# Each row's fold. Groups stay whole, and events or classes are spread evenly.
assign_folds <- function(learner, observed, folds) {
  units <- group_codes(learner$group %||% learner$id %||% seq_len(nrow(learner$data)))
  count <- max(units)
  if (count < 2) abort("Cross-validation needs at least two rows or groups; there is one.")
  balance <- observed$status %||% switch(learner$model$kind,
    regression = ceiling(rank(observed$values[, 1]) * 4 / length(units)),
    max.col(cbind(0.5, observed$values), "first")
  )
  # A subject with several rows counts by its event.
  by_balance <- order(balance, na.last = FALSE)
  unit_balance <- numeric(count)
  unit_balance[units[by_balance]] <- balance[by_balance]
  fold <- integer(count)
  fold[order(unit_balance, sample.int(count))] <- rep_len(seq_len(min(folds, count)), count)
  fold[units]
}

given_folds <- function(folds, learner) {
  if (!is.atomic(folds) || length(folds) != learner$given_rows || anyNA(folds)) {
    abort("{.arg folds} must be one number, or a label for each of {learner$given_rows} rows.")
  }
  folds <- as.integer(factor(folds[learner$rows]))
  if (max(folds) < 2) abort("{.arg folds} must have at least two different labels.")
  folds
}

check_whole_subjects <- function(folds, id) {
  if (any(folds != folds[match(id, id)]) && !is.null(id)) {
    abort("Some {.arg id} has rows in more than one fold, so it would be scored on its own data.")
  }
  folds
}

# The task for one fold: fit on the other rows, and predict these.
predict_fold <- function(held_out, learner, scoring, options = list(), impute = FALSE) {
  learner$options <- override(learner$options, options)
  if (impute) learner$data <- fill_missing(learner, -held_out)
  fit <- refit(learner_rows(learner, -held_out))
  model <- as_scorable(fit)
  predicted <- without_extrapolation_warning(
    predict_for_scoring(model, take_rows(learner$data, held_out), scoring)
  )
  levels <- learner$model$levels
  if (learner$model$kind == "multiclass" && !identical(model$levels, levels)) {
    # A rare class can be absent from the training rows.
    known <- cbind(if (model$kind == "binary") 1 - predicted$means, predicted$means)
    predicted$means <- known %*% class_indicators(model$levels, levels)
  }
  list(predicted = predicted, keeps_missing = handles_missing(fit))
}

# Missing predictors get the median or the commonest value of the training rows.
fill_missing <- function(learner, training) {
  data <- learner$data
  if (!anyNA(data)) {
    return(data)
  }
  outcome <- which(colnames(data) %in% all.vars(learner$formula[[2]]))
  for (position in setdiff(seq_len(ncol(data)), outcome)) {
    column <- column_of(data, position)
    if (!anyNA(column) || !is.null(dim(column))) next
    known <- sort(column[training])
    if (length(known) == 0) next
    middle <- if (is.numeric(unclass(known)) && !is.factor(known)) {
      ceiling(length(known) / 2)
    } else {
      which.max(tabulate(match(known, known)))
    }
    column[is.na(column)] <- known[middle]
    data <- with_column(data, position, column)
  }
  data
}

# Short follow-up in one fold leaves NA there, and the other folds carry the estimate.
score_fold <- function(by_model, observed, held_out, scoring) {
  suppressWarnings(
    score_predictions(by_model, narrow_to(observed, held_out), scoring),
    classes = "survnet_warning_follow_up"
  )
}
