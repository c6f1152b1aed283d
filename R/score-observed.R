# The outcome that predictions are scored against.

# A list of columns, NA where the outcome is missing. `model` gives the kind and the classes.
observed_rows <- function(model, data, y, weights = NULL, id = NULL) {
  y <- y %||% model$response(data) %||% abort_no_outcome()
  check_outcome_rows(y, data)
  if (is.null(weights)) warn_if_weighted(list(model))
  observed <- if (model$kind == "survival") observed_times(y) else observed_values(y, model)
  observed$weights <- (weights %||% rep(1, nrow(data))) * (observed$trials %||% 1)
  observed$trials <- NULL
  observed$id <- id
  observed
}

abort_no_outcome <- function() {
  abort("The fit has no formula to read the outcome by, so it needs {.arg y} here.")
}

warn_if_weighted <- function(models) {
  if (any(has_trait(models, "weighted"))) {
    warn(c(
      "The fit has case weights, but these rows are scored without any.",
      i = "Give {.arg weights}, or {.code weights = 1} if the rows should count alike."
    ), "unweighted")
  }
}

# The outcome of all the models, and the `models`, of which some know their kind only from it.
shared_outcome <- function(models, data, y, weights, id) {
  responses <- lapply(models, function(model) y %||% model$response(data))
  known <- Filter(Negate(is.null), responses)
  if (length(known) == 0) abort_no_outcome()
  if (is.null(weights)) warn_if_weighted(models)
  sibling <- Find(function(model) !is.null(model$kind), models)
  models <- lapply(models, with_outcome_kind, known[[1]], sibling)
  outcomes <- Map(
    observed_rows, models[names(known)], list(data), known,
    list(weights %||% rep(1, nrow(data))), list(id)
  )
  meanings <- lapply(outcomes, outcome_meaning)
  same <- vapply(meanings, identical, logical(1), meanings[[1]])
  if (!all(same)) {
    abort("Models {.val {names(known)[c(1, which(!same))]}} do not have the same outcome.")
  }
  trained <- lapply(models, function(model) time_scales(model[["outcome"]]))
  warn_of_time_units(Find(Negate(is.null), trained), outcomes[[1]])
  list(models = models, observed = outcomes[[1]])
}

# Two lengths of time that other units would change alike: the span of follow-up, and the time at
# risk for each event. Shorter follow-up changes only the first, and sicker subjects mostly the
# second. NULL with too few events to tell.
time_scales <- function(y) {
  events <- sum(y[["status"]] > 0, na.rm = TRUE)
  if (events >= 10) {
    start <- y[["start"]] %||% 0
    span <- max(y$time, na.rm = TRUE) - min(start, na.rm = TRUE)
    c(span, sum(y$time - start, na.rm = TRUE) / events)
  }
}

warn_of_time_units <- function(trained, observed) {
  ratios <- if (!is.null(trained)) time_scales(observed) / trained
  if (length(ratios) > 0 && isTRUE(all(ratios > 6) || all(ratios < 1 / 6))) {
    warn(c(
      "The outcome's times are about {signif(ratios[2], 2)} times those of the training data.",
      i = "Are they in other units?"
    ), "range")
  }
}

# What is left when the order of the causes and the names of the columns are set aside.
outcome_meaning <- function(observed) {
  causes <- attr(observed, "causes")
  if (!is.null(causes)) observed$status <- c("", causes)[observed$status + 1]
  lapply(observed, as.vector)
}

observed_times <- function(y) {
  if (!survival::is.Surv(y)) abort("The outcome must be a {.cls Surv}, not {.cls {class(y)}}.")
  rows <- nrow(y)
  known <- which(stats::complete.cases(unclass(y)))
  outcome <- survival_outcome(if (length(known) < rows) y[known] else y, "y")
  columns <- Filter(Negate(is.null), outcome[c("start", "time", "upper", "status")])
  timed <- names(columns) != "status"
  merged <- matrix(engine_merge_times(unlist(columns[timed], use.names = FALSE)), ncol = sum(timed))
  columns[timed] <- lapply(seq_len(sum(timed)), function(column) merged[, column])
  if (length(known) < rows) columns <- lapply(columns, `[`, match(seq_len(rows), known))
  structure(columns, causes = outcome$causes)
}

event_outcome <- function(observed, event) {
  happened <- observed$status == event
  if (is.null(observed$start)) {
    survival::Surv(observed$time, happened)
  } else {
    survival::Surv(observed$start, observed$time, happened)
  }
}

observed_values <- function(y, model) {
  if (model$kind == "binary" && (NCOL(y) == 2 || is_share(y, model$levels))) {
    return(observed_shares(as.matrix(y)))
  }
  if (model$kind %in% c("binary", "multiclass")) {
    if (NCOL(y) != 1) abort("The outcome must have one column, not {NCOL(y)}.")
    values <- class_indicators(class_numbers(y, model$levels), seq_along(model$levels))
    colnames(values) <- model$levels
    return(list(values = if (model$kind == "binary") values[, 2, drop = FALSE] else values))
  }
  observed_numbers(as.matrix(y))
}

observed_numbers <- function(values) {
  if (!(is.numeric(values) || is.logical(values)) || any(is.infinite(values))) {
    abort("The outcome must be finite numbers, as it was in the fit.")
  }
  colnames(values) <- colnames(values) %||% paste0("y", if (ncol(values) > 1) seq_len(ncol(values)))
  list(values = values + 0)
}

is_share <- function(y, levels) {
  is.numeric(y) && all(levels %in% 0:1) && all(y >= 0 & y <= 1, na.rm = TRUE) &&
    any(y > 0 & y < 1, na.rm = TRUE)
}

# Binomial counts, as cbind(successes, failures) or as a share of successes.
observed_shares <- function(counts) {
  if (!is.numeric(counts) || any(counts < 0 | counts == Inf, na.rm = TRUE)) {
    abort("The outcome must be counts of successes and failures, as it was in the fit.")
  }
  trials <- if (ncol(counts) == 2) unname(rowSums(counts))
  name <- c(colnames(counts)[nzchar(colnames(counts))], "success")[1]
  values <- matrix(counts[, 1] / (trials %||% 1), dimnames = list(NULL, name))
  list(values = values, trials = trials)
}

class_numbers <- function(y, levels) {
  labels <- as.character(if (is.data.frame(y)) y[[1]] else y)
  numbers <- match_classes(labels, levels)
  unseen <- unique(labels[is.na(numbers) & !is.na(labels)])
  if (length(unseen) > 0) {
    abort("The outcome has {.val {unseen}}, but the fit knows only {.val {levels}}.")
  }
  numbers
}

observed_cause <- function(cause, causes) {
  if (is.null(cause) && length(causes) <= 1) {
    return(1L)
  }
  if (!isTRUE(cause %in% causes)) {
    abort(c(
      "The outcome's types of event are not those of the fit.",
      i = "Its status must be coded as it was in training: a factor for competing risks, else not."
    ))
  }
  match(cause, causes)
}

# Models are compared on the rows that all of them can predict.
complete_rows <- function(by_model, observed) {
  columns <- unname(c(observed, unlist(by_model, recursive = FALSE)))
  incomplete <- columns[have_missing(columns)]
  complete <- if (length(incomplete) > 0) do.call(stats::complete.cases, incomplete) else TRUE
  which(complete & observed$weights > 0)
}

scorable_rows <- function(by_model, observed) {
  rows <- complete_rows(by_model, observed)
  if (length(rows) == 0) abort("No row has an outcome, a prediction and a positive weight.")
  rows
}

narrow_to <- function(columns, rows) {
  if (length(rows) < NROW(columns[[1]]) || is.unsorted(rows)) {
    columns[] <- lapply(columns, take_rows, rows)
  }
  columns
}

with_censoring <- function(observed, scoring) {
  if (!is.null(scoring$times)) {
    observed$censoring <- censoring_curve(observed$time, observed$status, observed$weights)
  }
  observed
}
