# Outcomes in the form that the engine takes. `name` is what messages call `y`.

# For interval data the event lies in (time, upper].
survival_outcome <- function(y, name) {
  if (!inherits(y, "Surv")) {
    abort(c(
      "The outcome {.code {name}} must be made by {.fn Surv}.",
      i = "For classes or means, use {.fn mlp_fit}."
    ))
  }
  size <- attr(y, "dim")
  column <- function(j) as.double(.subset(y, seq_len(size[1]), j))
  type <- sub("^m", "", attr(y, "type"))
  status <- as.integer(column(size[2]))
  outcome <- switch(type,
    right = list(type = type, start = NULL, time = column(1), upper = NULL, status = status),
    counting = list(
      type = type, start = column(1), time = column(2), upper = NULL, status = status
    ),
    left = interval_outcome(column(1), column(1), 2L - status),
    interval = interval_outcome(column(1), column(2), status),
    abort("The outcome {.code {name}} has the unknown type {.val {type}}.")
  )
  check_times(outcome$start, name)
  check_times(outcome$time, name)
  check_times(outcome$upper[is.finite(outcome$upper)], name)
  causes <- attr(y, "states")
  if (!is.null(causes)) check_censoring_level(y, causes, name)
  c(outcome, list(causes = if (length(causes) > 1) readable(causes)))
}

# Surv() codes 0 for right censored, 1 for exact, 2 for left censored and 3 for an interval.
interval_outcome <- function(first, second, code) {
  upper <- ifelse(code == 0L, Inf, ifelse(code == 3L, second, first))
  list(
    type = "interval", start = NULL, time = ifelse(code == 2L, 0, first), upper = upper,
    status = as.integer(upper < Inf)
  )
}

check_times <- function(times, name) {
  earliest <- min(times, 0, na.rm = TRUE)
  if (earliest < 0) {
    abort("The outcome {.code {name}} has a negative time, {.val {earliest}}.")
  }
  if (max(times, 0, na.rm = TRUE) == Inf) {
    abort(c(
      "The outcome {.code {name}} has an infinite time.",
      i = "Censor such a row at the last time that it was observed."
    ))
  }
}

# factor() sorts its levels, so "censored" does not always come first.
check_censoring_level <- function(y, causes, name) {
  among <- function(levels, pattern) {
    grep(paste0("^(", pattern, ")$"), readable(levels), ignore.case = TRUE, value = TRUE)
  }
  first <- utils::head(attr(y, "inputAttributes")$event$levels, 1)
  words <- "cens(or|ored|oring)?"
  # Once censoring has its own level, "alive" may be a state that subjects return to.
  if (length(among(first, words)) == 0) {
    words <- paste0(words, "|alive|living|survived|no|none|no.event|false|0")
  }
  censored <- among(causes, words)
  event <- among(first, "dead|death|died|deceased|event|failed|failure|relapsed?|recurrence")
  if (length(c(censored, event)) > 0) {
    abort(c(
      "The first level of the status in {.code {name}} must be the one that means censored.",
      x = if (length(censored) > 0) "{.val {censored}} would be a kind of event.",
      x = if (length(event) > 0) "{.val {event}} would be censoring.",
      i = "Put the right level first with {.fn relevel}."
    ))
  }
}

# Apart from the readers above, because a test fold without events can still be scored.
check_learnable <- function(y, name) {
  if (!is.null(y$status)) {
    if (max(y$status) == 0) {
      abort("The outcome {.code {name}} has no events, so there is nothing to learn from.")
    }
  } else if (min(y$values) == max(y$values)) {
    abort("The outcome {.code {name}} has only one value, so there is nothing to learn from.")
  }
}
