# Predictions along a subject's (start, stop] rows.

# Puts the request's rows in order by subject and time, and says where each subject begins.
follow_paths <- function(request, fit, newdata, id) {
  if (is.null(newdata) || fit$y$type != "counting" || is.null(fit$blueprint$formula)) {
    abort("{.arg id} needs {.arg newdata}, and a fit whose formula has
            {.code Surv(start, stop, status)}.", "argument")
  }
  columns <- as_table(newdata, "newdata")$columns
  id <- as.character(model_column(column_argument(id, columns, "id"), "id", request$rows))
  span <- row_spans(fit$blueprint, newdata, columns)
  if (length(id) != request$rows || anyNA(id) || !isTRUE(all(span$start < span$stop))) {
    abort("Each row of a path needs an {.arg id}, a start, and a later stop.")
  }
  subjects <- unique(id)
  subject <- match(id, subjects)
  order <- order(subject, span$start)
  check_joined(id[order], span$start[order], span$stop[order])

  if (request$rows > 0) request$outputs <- matrix(request$outputs, ncol = request$rows)[, order]
  request$strata <- request$strata[order]
  request$from <- request$from[order][!duplicated(subject[order])]
  request$unknown <- unique(subject[request$unknown])
  request$unplaced <- unique(subject[request$unplaced])
  c(request, list(
    subjects = subjects, start = span$start[order],
    bounds = c(0L, cumsum(tabulate(subject, length(subjects))))
  ))
}

# New rows need no status, so the times are read on their own where the formula shows them.
row_spans <- function(blueprint, newdata, columns) {
  outcome <- blueprint$formula[[2]]
  if (function_name(outcome) != "Surv") {
    y <- survival_outcome(read_response(blueprint, newdata), brief(outcome))
    return(list(start = y$start %||% NA, stop = y$time))
  }
  scope <- formula_scope(environment(blueprint$formula))
  ends <- as.list(match.call(survival::Surv, outcome))[c("time", "time2")]
  stats::setNames(nm = c("start", "stop"), object = lapply(ends, function(end) {
    absent <- setdiff(intersect(all.vars(end), blueprint$response$variables), names(columns))
    if (length(absent) > 0) abort_absent(absent, columns, "newdata")
    value <- try_call(end, columns, scope)
    if (inherits(value, "difftime")) value <- as.double(value)
    numbers_where(value, brief(end), "a time of 0 or more in each row", is_time, NROW(columns[[1]]))
  }))
}

check_joined <- function(id, start, stop) {
  later <- seq_along(id)[-1]
  apart <- id[later] == id[later - 1] & abs(start[later] - stop[later - 1]) > 1e-8 * start[later]
  row <- later[apart][1]
  if (!is.na(row)) {
    abort("The rows of subject {.val {id[row]}} do not join: one stops at {.val {stop[row - 1]}}
            and the next starts at {.val {start[row]}}.")
  }
}
