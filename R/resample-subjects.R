# Which of a learner's rows are one subject, by the rule that fitting follows: see sampling_units().

# Adds each row's `unit`, from 1, and its `stratum`. With `expand`, a table of counts first becomes
# rows of subjects, so that a line can be on both sides of a split.
with_units <- function(learner, expand = TRUE) {
  design <- suppressWarnings(learner_design(learner))
  linked <- !is.null(c(learner$id, learner$group, design$cluster))
  subjects <- if (expand && !linked) counted_subjects(learner, design)
  if (!is.null(subjects)) {
    return(subjects)
  }
  at <- match(seq_len(nrow(learner$data)), design$rows)
  unit <- (design$cluster %||% sampling_units(design)$unit)[at]
  # A row that no fit would use still goes with its subject.
  owner <- learner$id %||% seq_along(at)
  unit[is.na(at)] <- unit[design$rows][match(owner[is.na(at)], owner[design$rows])]
  learner$unit <- group_codes(ifelse(is.na(unit), -owner, unit))
  learner$stratum <- design$strata[at]
  learner
}

# NULL unless the rows are a table of counts.
counted_subjects <- function(learner, design) {
  grouped <- !is.null(design$family) && is_grouped(design)
  lines <- if (grouped) by_outcome(design) else design
  # A few rows whose outcomes all differ are no table, and a part of one would give the rest away.
  if (is.null(lines$weights) || !anyDuplicated(lines$y[["time"]] %||% lines$y$values[, 1]) ||
        !sampling_units(lines)$counts) {
    return(NULL)
  }
  pieces <- expand_counts(lines$weights)
  counts <- diff(c(0, round(cumsum(pieces$weights))))
  learner <- learner_rows(learner, lines$rows[pieces$rows])
  learner$unit <- seq_along(counts)
  learner$stratum <- lines$strata[pieces$rows]
  if (!grouped) {
    return(with_weights(learner, counts))
  }
  success <- lines$y$values[pieces$rows, 1]
  if (is.null(design$y[["trials"]])) {
    with_outcome(with_weights(learner, counts), success, counts)
  } else {
    with_outcome(with_weights(learner, 1), counts * cbind(success, 1 - success), counts)
  }
}

# The user's own models read the weights from their column.
with_weights <- function(learner, weights) {
  written <- learner$written$weights
  if (is.null(written) && identical(weights, 1)) {
    return(learner)
  }
  learner$weights <- rep_len(weights, nrow(learner$data))
  column <- intersect(column_named(written), names(learner$table))
  if (length(column) == 0 && any(all.vars(written) %in% names(learner$table))) {
    abort("To split a table of counts for {.arg compare}, {.arg weights} must be one of its columns,
           not {.code {brief(written)}}.", "argument")
  }
  if (length(column) == 1) learner$table[[column]] <- learner$weights
  learner
}

# Makes the outcome `y`, in which each row has only successes or only failures. A formula's columns
# get the values that give it: 0 and either 1 or the row's count, as in `cbind(dead, n - dead)`.
# NULL if there are none.
with_outcome <- function(learner, y, counts) {
  learner$y[] <- y
  if (is.null(learner$formula)) {
    return(learner)
  }
  names <- intersect(all.vars(learner$formula[[2]]), names(learner$data))
  if (length(names) > 2 || any(names %in% learner$model$variables)) {
    return(NULL)
  }
  response <- function(columns) {
    value <- tryCatch(eval(learner$formula[[2]], columns, baseenv()), error = function(error) NA)
    matrix(as.double(value), NROW(value))
  }
  grid <- expand.grid(stats::setNames(rep(list(0:1), length(names)), names))
  code <- function(values) values[, 1] / if (ncol(values) == 2) rowSums(values) else 1
  chosen <- grid[match(code(cbind(y)), code(response(grid))), , drop = FALSE]
  columns <- Find(function(columns) identical(as.vector(response(columns)), as.double(y)),
                  list(chosen * counts, chosen))
  if (is.null(columns)) {
    return(NULL)
  }
  learner$data[names] <- columns
  if (!is.null(learner$table)) learner$table[names] <- columns
  learner
}
