# Each row's fold. Groups stay whole, and events or classes are spread evenly.
assign_folds <- function(procedure, observed, folds) {
  units <- group_codes(procedure$group %||% procedure$id %||% seq_len(nrow(procedure$data)))
  count <- max(units)
  if (count < 2) refuse("Cross-validation needs at least two rows or groups; there is one.")
  balance <- observed$status %||% switch(procedure$model$kind,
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

given_folds <- function(folds, procedure) {
  if (!is.atomic(folds) || length(folds) != procedure$given_rows || anyNA(folds)) {
    refuse("{.arg folds} must be one number, or a label for each of {procedure$given_rows} rows.")
  }
  folds <- as.integer(factor(folds[procedure$rows]))
  if (max(folds) < 2) refuse("{.arg folds} must have at least two different labels.")
  folds
}

check_whole_subjects <- function(folds, id) {
  if (any(folds != folds[match(id, id)]) && !is.null(id)) {
    refuse("Some {.arg id} has rows in more than one fold, so it would be scored on its own data.")
  }
  folds
}

# The task for one fold: fit on the other rows, and predict these.
fold_forecast <- function(held_out, procedure, setting, options = list(), impute = FALSE) {
  procedure$options <- override(procedure$options, options)
  if (impute) procedure$data <- fill_missing(procedure, -held_out)
  fit <- refit(procedure_rows(procedure, -held_out))
  model <- as_scorable(fit)
  forecast <- without_extrapolation_warning(
    make_forecast(model, take_rows(procedure$data, held_out), setting)
  )
  levels <- procedure$model$levels
  if (procedure$model$kind == "multiclass" && !identical(model$levels, levels)) {
    # A rare class can be absent from the training rows.
    known <- cbind(if (model$kind == "binary") 1 - forecast$means, forecast$means)
    forecast$means <- known %*% class_indicators(model$levels, levels)
  }
  list(forecast = forecast, keeps_missing = handles_missing(fit))
}

# Missing predictors get the median or the commonest value of the training rows.
fill_missing <- function(procedure, training) {
  data <- procedure$data
  if (!anyNA(data)) {
    return(data)
  }
  outcome <- which(colnames(data) %in% all.vars(procedure$formula[[2]]))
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
score_fold <- function(forecasts, observed, held_out, setting) {
  suppressWarnings(
    score_forecasts(forecasts, narrow_to(observed, held_out), setting),
    classes = "survnet_warning_follow_up"
  )
}
