# A learner is all that is needed to make a model again on other rows:
#   formula (NULL for x and y), options, search (a tuning to repeat, or NULL)
#   data, y, weights, id, group    aligned by row, after `subset`
#   unit, stratum                  likewise, once with_units() has added them
#   table                          `data` with all the columns given, if `whole_table`
#   model                          the outcome's kind, levels and causes, as in as_scorable()
#   rows, given_rows               which of the rows given those are, and how many were given
#   columns_per_event              of the design; without censoring every row is an event
#   untried                        names of the options that no fit has yet had a chance to warn of
#   written                        the user's expressions for weights, id and subset

learner_rows <- function(learner, rows) {
  aligned <- c("data", "table", "y", "weights", "id", "group", "unit", "stratum", "rows")
  aligned <- intersect(aligned, names(learner))
  learner[aligned] <- lapply(learner[aligned], take_rows, rows)
  learner
}

# What is known before fitting of the model that the learner, or any candidate, will give.
learner_model <- function(learner, folds) {
  model <- learner$model
  model$new_strata <- !is.null(learner$stratum) && !is_parted(learner$stratum, folds)
  if (model$kind == "survival") {
    can <- function(what) learner_heads(learner) %in% heads_that_can(what)
    model$subdistribution <- any(can("subdistribution"))
    model$proportional <- all(can("proportional"), can("subdistribution") == model$subdistribution)
  }
  model
}

learner_heads <- function(learner) {
  vapply(learner$search$candidates %||% list(NULL), function(candidate) {
    candidate[["head"]] %||% learner$options[["head"]] %||% formals(survnet)$head
  }, "")
}

learner_observed <- function(learner) {
  observed_rows(learner$model, learner$data, learner$y, learner$weights, learner$id)
}

# As they are scored: see by_subject().
learner_subjects <- function(learner, landmark = NULL, rivals = list()) {
  changing <- predictor_columns(c(list(learner$model), rivals), learner$table %||% learner$data)
  observed <- by_subject(learner_observed(learner), changing, landmark)
  # From here on `id` only says which rows move an estimate together.
  observed$id <- learner$unit %||% observed$id
  observed
}

# Repeats the whole learner, tuning included, on its rows.
refit <- function(learner, changes = list(verbose = FALSE)) {
  if (!is.null(learner$search)) {
    learner <- tuned_learner(learner, run_search(learner))
  }
  fitter <- if (learner$model$kind == "survival") survnet else mlp_fit
  options <- override(learner$options, changes)
  if (!isTRUE(options[["head"]] %in% heads_that_can("subdistribution"))) options$cause <- NULL
  if (!is.null(options[["threads"]])) options$threads <- min(options$threads, default_threads())
  inputs <- if (is.null(learner$formula)) {
    list(learner$data, learner$y)
  } else {
    list(learner$formula, data = learner$data)
  }
  extras <- Filter(Negate(is.null), learner[c("weights", "id")])
  withCallingHandlers(
    do.call(fitter, c(inputs, extras, options)),
    survnet_warning_unused = function(warning) {
      if (!isTRUE(warning$option %in% learner$untried)) invokeRestart("muffleWarning")
    }
  )
}

# A resampled fit's follow-up may end a little before a time of interest; that is no news.
without_extrapolation_warning <- function(code) {
  suppressWarnings(code, classes = "survnet_warning_extrapolation")
}
