# Each row's fold. Groups and subjects stay whole, and outcomes are spread evenly.
assign_folds <- function(learner, folds) {
  observed <- learner_observed(learner)
  subjects <- group_codes(learner$group %||% learner$unit)
  if (max(subjects) < 2) {
    abort("Cross-validation needs at least two subjects or groups; there is one.")
  }
  values <- observed$values
  if (learner$model$kind == "multiclass") values <- cbind(max.col(values, "first") - 1)
  # Parts of a matched set would have nobody to be compared with. Larger strata are parted, since
  # their rows have no curves without their own baseline hazard.
  matched <- 8 * length(unique(learner$stratum)) > length(subjects)
  labels <- list(
    time = observed$time, status = observed$status, targets = values[, 1],
    strata = if (matched) learner$stratum, levels = max(1, observed$status, na.rm = TRUE),
    subjects = if (anyDuplicated(subjects)) subjects
  )
  known <- lapply(Filter(Negate(is.null), labels), function(part) replace(part, is.na(part), 0L))
  check_whole_subjects(engine_folds(known, length(subjects), folds), learner)
}

given_folds <- function(folds, learner) {
  if (!is.atomic(folds) || length(folds) != learner$given_rows || anyNA(folds)) {
    abort("{.arg folds} must be one number, or a label for each of {learner$given_rows} rows.")
  }
  folds <- as.integer(factor(folds[learner$rows]))
  if (max(folds) < 2) abort("{.arg folds} must have at least two different labels.")
  if (is_parted(learner$group, folds)) {
    abort("The labels in {.arg folds} put some {.arg group} in more than one fold.")
  }
  check_whole_subjects(folds, learner)
}

is_parted <- function(units, folds) !is.null(units) && any(folds != folds[match(units, units)])

check_whole_subjects <- function(folds, learner) {
  if (is_parted(learner$id, folds)) {
    abort("Some {.arg id} has rows in more than one fold, so it would be scored on its own data.")
  }
  if (is_parted(learner$unit, folds)) {
    warn(c(
      "Copies of a row, or rows of one subject or cluster, are in different folds, which flatters
       the scores.",
      i = "If they are separate subjects, give each its own {.arg id}."
    ), "copies")
  }
  folds
}

# The task for one fold: fit on the other rows, and predict these. `make` is a user's own function
# to fit with.
predict_fold <- function(held_out, learner, scoring, options = list(), impute = FALSE,
                         make = NULL) {
  learner$options <- override(learner$options, options)
  if (impute) learner$data <- fill_missing(learner, -held_out)
  training <- learner_rows(learner, -held_out)
  if (is.null(make)) {
    fit <- refit(training)
    model <- as_scorable(fit)
  } else {
    model <- rival_model(make, training)
  }
  data <- if (is.null(make)) learner$data else learner$table
  predicted <- without_extrapolation_warning(suppressWarnings(
    predict_for_scoring(model, take_rows(data, held_out), scoring),
    classes = if (scoring$new_strata) "survnet_warning_level" else character()
  ))
  if (!is.null(scoring$anchor)) {
    lp <- suppressWarnings(model$lp(take_rows(data, scoring$anchor$rows), scoring$cause))
    predicted$lp <- predicted$lp - stats::weighted.mean(lp, scoring$anchor$weights, na.rm = TRUE)
  }
  if (!is.null(model$levels)) predicted$means <- in_classes(predicted$means, model, learner$model)
  list(predicted = predicted, keeps_missing = is.null(make) && handles_missing(fit))
}

# A rare class can be absent from the training rows, and a user's model can order them otherwise.
in_classes <- function(means, model, wanted) {
  if (identical(model$levels, wanted$levels) || is.null(wanted$levels)) {
    return(means)
  }
  known <- cbind(if (model$kind == "binary") 1 - means, means)
  numbers <- class_numbers(model$levels, wanted$levels)
  means <- known %*% class_indicators(numbers, seq_along(wanted$levels))
  if (wanted$kind == "binary") means[, 2, drop = FALSE] else means
}

# Missing predictors get the median or the commonest value of the training rows.
fill_missing <- function(learner, training) {
  data <- learner$data
  if (is_sparse(data) || !anyNA(data)) {
    return(data)
  }
  outcome <- which(colnames(data) %in% all.vars(learner$formula[[2]]))
  for (position in setdiff(seq_len(ncol(data)), outcome)) {
    column <- column_of(data, position)
    if (!anyNA(column) || !is.null(dim(column))) next
    known <- sort(column[training])
    if (length(known) == 0) next
    column[is.na(column)] <- typical_value(known)
    data <- with_column(data, position, column)
  }
  data
}

# Of sorted values: the median of numbers, or else the commonest.
typical_value <- function(known) {
  numbers <- is.numeric(unclass(known)) && !is.factor(known)
  known[if (numbers) ceiling(length(known) / 2) else which.max(tabulate(match(known, known)))]
}

# Short follow-up in one fold leaves NA there, and the other folds carry the estimate. NULL if none
# of its rows can be scored.
score_fold <- function(by_model, observed, held_out, scoring) {
  observed <- narrow_to(observed, held_out)
  if (length(complete_rows(by_model, observed)) > 0) {
    score_predictions(by_model, observed, scoring)$scores
  }
}
