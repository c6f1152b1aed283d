# From (start, stop] rows to subjects, so that it makes no difference how follow-up was cut.

# Gives each subject's outcome to the row that it is predicted from, and a missing time to its other
# rows. The attribute "scored" holds the numbers of the rows that still count. With a `landmark`,
# these are the rows in force at that time. Without, rows are joined where nothing in `changing` (a
# list of columns, or NULL if they are not known) differs between them.
by_subject <- function(observed, changing, landmark = NULL) {
  if (moves_on(observed)) abort_multistate()
  if (!is.null(landmark)) {
    return(at_landmark(observed, landmark))
  }
  if (is.null(observed$start)) {
    return(observed)
  }
  if (!is.null(changing)) {
    spell <- joined_rows(observed, c(changing, list(observed$weights)))
    observed <- spell_outcomes(observed, spell$last, spell$first)
  }
  if (all(observed$start[!is.na(observed$time)] == 0)) observed$start <- NULL
  observed
}

# Whether a subject is followed further after one of several kinds of event.
moves_on <- function(observed) {
  if (is.null(attr(observed, "causes")) || is.null(observed$start) || is.null(observed$id)) {
    return(FALSE)
  }
  events <- which(observed$status > 0)
  events <- events[order(observed$time[events])]
  first_event <- observed$time[events][match(observed$id, observed$id[events])]
  any(observed$start >= first_event, na.rm = TRUE)
}

# The subjects of (start, stop] rows, from the column that named them in a model's own call.
fitted_id <- function(models, data) {
  named <- unlist(lapply(models, function(model) column_named(model[["id"]])))
  column <- if (is.data.frame(data)) intersect(named, names(data))
  if (length(column) == 1) row_labels(rlang::new_quosure(as.name(column), emptyenv()), data, "id")
}

at_landmark <- function(observed, landmark) {
  if (is.null(observed$time) || !is.null(observed$upper)) {
    abort("{.arg landmark} is for right-censored or (start, stop] survival times.", "argument")
  }
  # A time that differs from the landmark only by rounding is the landmark.
  edge <- past_rounding(landmark)
  in_force <- (observed$start %||% 0) <= edge & observed$time > edge
  if (!any(in_force, na.rm = TRUE)) {
    abort("Nobody is at risk at the {.arg landmark} {.val {landmark}}.", "argument")
  }
  last <- seq_along(in_force)
  if (!is.null(observed$start)) {
    check_subjects_known(observed, which(in_force))
    last <- joined_rows(observed, list())$last
  }
  observed <- spell_outcomes(observed, last, in_force | is.na(in_force))
  observed$start <- NULL
  structure(observed, landmark = landmark)
}

check_subjects_known <- function(observed, in_force) {
  twice <- anyDuplicated(observed$id[in_force])
  if (twice > 0) {
    abort("Row {in_force[twice]} overlaps another row of the same {.arg id} at the landmark.")
  }
  later <- observed$start[which(observed$start > min(observed$start, na.rm = TRUE))]
  censored <- observed$time[which(observed$status == 0)]
  if (is.null(observed$id) && length(later) > 0 && mean(later %in% censored) > 0.9) {
    warn(c(
      "Rows start where others stop, but each is taken to be a subject of its own.",
      i = "Give {.arg id}. If they are separate subjects, give each its own."
    ))
  }
}

# A spell is a run of one subject's rows without a gap, an event or a change in `changing`. Gives
# whether each row is the `first` of its spell, and the number of the spell's `last` row.
joined_rows <- function(observed, changing) {
  count <- length(observed$time)
  id <- observed$id %||% seq_len(count)
  order <- order(id, observed$start)
  earlier <- order[-count]
  later <- order[-1]
  joins <- which(
    id[later] == id[earlier] & observed$start[later] == observed$time[earlier] &
      observed$status[earlier] == 0
  )
  for (column in changing) joins <- joins[rows_agree(column, earlier[joins], later[joins])]
  opens <- rep(TRUE, count)
  opens[joins + 1] <- FALSE
  first <- logical(count)
  last <- integer(count)
  first[order] <- opens
  last[order] <- order[c(which(opens)[-1] - 1, count)][cumsum(opens)]
  list(first = first, last = last)
}

rows_agree <- function(column, rows, others) {
  one <- take_rows(column, rows)
  other <- take_rows(column, others)
  differs <- one != other
  unknown <- is.na(differs)
  if (any(unknown)) differs[unknown] <- (is.na(one) != is.na(other))[unknown]
  # A product counts across the columns of a sparse matrix too, and keeps it sparse.
  if (length(dim(differs)) == 2) as.vector(differs %*% rep(1, ncol(differs))) == 0 else !differs
}

spell_outcomes <- function(observed, last, scored) {
  observed$time <- replace(observed$time[last], !scored, NA)
  observed$status <- observed$status[last]
  structure(observed, scored = which(scored))
}

# The columns that the models predict from, or NULL if one of them does not say.
predictor_columns <- function(models, data) {
  if (!is.data.frame(data)) {
    return(list(data))
  }
  variables <- lapply(models, `[[`, "variables")
  if (any(vapply(variables, is.null, NA))) {
    return(NULL)
  }
  variables <- unique(unlist(variables))
  as.list(if (all(variables %in% names(data))) data[variables] else data)
}
