# Whether rows can be the paths of subjects through states.

# `rows` are in order of subject and time, as follow_subjects() has them.
check_paths <- function(rows, states, labels, dropped) {
  later <- which(!rows$first)
  wait <- rows$start[later] - rows$stop[later - 1]
  slack <- if (all(wait == round(wait))) 0 else 1e-8 * max(rows$stop)
  # A gap in one state is only time not at risk. With more, it may hide a move.
  moving <- any(rows$from != rows$from[1])
  faults <- list(
    overlap = later[wait < -slack], gap = if (moving) later[wait > slack],
    jump = which(rows$from != rows$reached)
  )
  kind <- names(which(lengths(faults) > 0))[1]
  if (is.na(kind)) {
    return(invisible())
  }
  row <- faults[[kind]][1] # nolint: object_usage_linter. The messages use it.
  subjects <- readable(as.character(labels[unique(rows$id[faults[[kind]]])]))
  abort(c(
    switch(kind,
      overlap = "The rows of subject {.val {subjects[1]}} overlap: one stops at
                 {.val {rows$stop[row - 1]}} and the next starts at {.val {rows$start[row]}}.",
      gap = "The rows of subject {.val {subjects[1]}} leave a gap, from {.val {rows$stop[row - 1]}}
             to {.val {rows$start[row]}}.",
      jump = "Subject {.val {subjects[1]}} makes an impossible move at {.val {rows$start[row]}}: it
              was in {.val {states[rows$reached[row]]}}, but {.arg istate} says
              {.val {states[rows$from[row]]}}."
    ),
    x = if (length(subjects) > 1) "The same holds for {quoted(subjects[-1])}.",
    i = if (dropped && kind == "gap") "Rows left out, as for missing values, may be the reason.",
    i = "A multi-state model needs each subject's whole path: see {.fn survival::survcheck}."
  ), "multistate")
}

# Rows that cannot be followed are taken as competing risks. That pools any moves among them.
warn_of_pooled_moves <- function(data) {
  y <- data$y
  if (is.null(y$causes) || !is.null(data[["istate"]])) {
    return(invisible())
  }
  events <- which(y$status > 0)
  if (is.null(y$start)) {
    id <- data[["id"]][events]
    suspect <- any(y$time[events] != y$time[events][match(id, id)])
  } else {
    # A subject's next row starts as its event ends the last. Tied times do that by chance too.
    times <- unique(y$time[events])
    chance <- tabulate(match(y$start, times), length(times))[match(y$time[events], times)] / data$n
    resumed <- sum(y$start[events + 1] == y$time[events], na.rm = TRUE)
    suspect <- is.null(data[["id"]]) && resumed > 3 + 4 * sum(chance)
  }
  if (suspect) {
    warn(c(
      "Some subjects seem to go on after an event, but the rows are fitted as competing risks.",
      i = "A multi-state model needs {.code Surv(start, stop, state)} and {.arg id}."
    ), "multistate")
  }
}
