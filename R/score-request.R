# What is to be scored: the observed rows, the scoring (metrics, times, cause) and the by_model.

# The outcome as a list of columns, NA where it is missing. `model` gives the kind and the classes.
observed_rows <- function(model, data, y, weights = NULL, id = NULL) {
  y <- y %||% model$response(data)
  if (is.null(y)) abort("This fit was made from {.arg x} and {.arg y}, so it needs {.arg y} here.")
  check_outcome_rows(y, data)
  observed <- if (model$kind == "survival") observed_times(y) else observed_values(y, model)
  observed$weights <- weights %||% rep(1, nrow(data))
  observed$id <- id
  observed
}

observed_times <- function(y) {
  if (!survival::is.Surv(y)) abort("The outcome must be a {.cls Surv}, not {.cls {class(y)}}.")
  known <- which(!is.na(y))
  outcome <- survival_outcome(y[known], "y")
  columns <- Filter(Negate(is.null), outcome[c("start", "time", "upper", "status")])
  structure(lapply(columns, take_rows, match(seq_len(nrow(y)), known)), causes = outcome$causes)
}

observed_values <- function(y, model) {
  if (model$kind %in% c("binary", "multiclass")) {
    if (NCOL(y) != 1) abort("The outcome must have one column, not {NCOL(y)}.")
    values <- class_indicators(class_numbers(y, model$levels), seq_along(model$levels))
    colnames(values) <- model$levels
    return(list(values = if (model$kind == "binary") values[, 2, drop = FALSE] else values))
  }
  values <- as.matrix(y)
  if (!(is.numeric(values) || is.logical(values)) || any(is.infinite(values))) {
    abort("The outcome must be finite numbers, as it was in the fit.")
  }
  colnames(values) <- colnames(values) %||% paste0("y", if (ncol(values) > 1) seq_len(ncol(values)))
  list(values = values + 0)
}

class_numbers <- function(y, levels) {
  labels <- as.character(if (is.data.frame(y)) y[[1]] else y)
  # TRUE and 1 name the same class.
  plain <- function(text) ifelse(text %in% c("FALSE", "TRUE"), as.integer(text == "TRUE"), text)
  numbers <- match(plain(labels), plain(levels))
  unseen <- unique(labels[is.na(numbers) & !is.na(labels)])
  if (length(unseen) > 0) {
    abort("The outcome has {.val {unseen}}, but the fit knows only {.val {levels}}.")
  }
  numbers
}

metric_functions <- function(kind) {
  switch(kind, survival = survival_metrics(), regression = mean_metrics(), class_metrics(kind))
}

curve_names <- c("calibration", "decision")

# Scores at a fixed time need right-censored rows that are all followed from time 0.
available_metrics <- function(kind, observed, proportional) {
  if (!is.null(observed$upper)) {
    "harrell"
  } else if (!is.null(observed$start)) {
    c("harrell", if (proportional) "slope")
  } else {
    c(names(metric_functions(kind)), if (kind == "regression") "calibration" else curve_names)
  }
}

score_request <- function(models, observed, metrics = NULL, times = NULL, cause = NULL,
                          tau = NULL, level = 0.95) {
  kind <- models[[1]]$kind
  proportional <- all(vapply(models, function(model) isTRUE(model$proportional), logical(1)))
  available <- available_metrics(kind, observed, proportional)
  scoring <- list(
    kind = kind, proportional = proportional, level = check_level(level),
    metrics = some_of(metrics %||% available, available, "metrics")
  )
  if (kind != "survival") {
    if (!is.null(c(times, cause, tau))) {
      abort("{.arg times}, {.arg cause} and {.arg tau} are for survival models.")
    }
    return(scoring)
  }
  scoring$cause <- chosen_cause(cause, models[[1]]$causes)
  scoring$event <- observed_cause(scoring$cause, attr(observed, "causes"))
  if (!is.null(tau)) scoring$tau <- positive_number(tau, "tau")
  if (!is.null(times)) times <- check_horizons(times)
  if (!"brier" %in% available) {
    if (!is.null(times)) {
      warn("{.arg times} is not used: (start, stop] and interval rows have no scores by time.")
    }
    return(scoring)
  }
  if (all(scoring$metrics %in% c("harrell", "uno", if (proportional) "slope"))) {
    return(scoring)
  }
  last_time <- min(Inf, unlist(lapply(models, `[[`, "last_time")))
  scoring$times <- times %||% event_quartiles(observed, scoring$event, last_time)
  scoring$grid <- if (length(times) > 1) times else max(scoring$times) * 1:30 / 30
  scoring$risk_times <- unique(c(scoring$times, if ("ibs" %in% scoring$metrics) scoring$grid))
  scoring
}

# The name of the cause, or NULL when there is only one type of event.
chosen_cause <- function(cause, causes) {
  number <- cause_number(causes, cause)
  causes[number]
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

event_quartiles <- function(observed, event, last_time) {
  times <- observed$time[observed$status %in% event]
  times <- times[times > 0 & times <= last_time]
  if (length(times) == 0) abort("The data has no events to choose times from; give {.arg times}.")
  unique(stats::quantile(times, 1:3 / 4, names = FALSE, type = 1))
}

# Only the predictions that the scoring's metrics use.
predict_for_scoring <- function(model, data, scoring) {
  if (scoring$kind != "survival") {
    return(list(means = unname(model$means(data))))
  }
  predicted <- list()
  if (any(c("harrell", "uno", "slope") %in% scoring$metrics)) {
    predicted$lp <- unname(model$lp(data, scoring$cause))
    predicted$strata <- model$strata(data)
  }
  if (!is.null(scoring$times)) {
    predicted$risk <- unname(model$risk(data, scoring$risk_times, scoring$cause))
  }
  predicted
}

# Models are compared on the rows that all of them can predict.
scorable_rows <- function(by_model, observed) {
  columns <- unname(c(observed, unlist(by_model, recursive = FALSE)))
  rows <- which(do.call(stats::complete.cases, columns) & observed$weights > 0)
  if (length(rows) == 0) abort("No row has an outcome, a prediction and a positive weight.")
  rows
}

narrow_to <- function(columns, rows) {
  if (length(rows) < NROW(columns[[1]])) columns[] <- lapply(columns, take_rows, rows)
  columns
}

with_censoring <- function(observed, scoring) {
  if (!is.null(scoring$times)) {
    observed$censoring <- censoring_curve(observed$time, observed$status, observed$weights)
  }
  observed
}
