# Multi-state outcomes. Each transition becomes a cause, which only the rows in its first state are
# at risk of.

# What survival calls the state that subjects begin in.
unnamed_state <- "(s0)"

# As survival_outcome(), but a lone state keeps its name.
state_outcome <- function(y, name) {
  outcome <- survival_outcome(y, name)
  if (length(attr(y, "states")) == 1) outcome$event <- readable(attr(y, "states"))
  outcome
}

# If a reader's rows are in more than one state, its `y` gains the `states`, the `transitions`, each
# row's state as `from` and the `initial` share in each; and `causes` and `status` are transitions.
with_states <- function(data) {
  y <- data$y
  path <- state_paths(data)
  if (is.null(path) || all(path$from == path$from[1]) && !any(path$to == path$from[1])) {
    data$y$first_state <- if (!is.null(data[["istate"]])) path$states[path$from[1]]
    return(data)
  }
  count <- length(path$states)
  pairs <- sort(unique(((path$to - 1) * count + path$from - 1)[path$to > 0]))
  moves <- data.frame(from = as.integer(pairs %% count + 1), to = as.integer(pairs %/% count + 1))
  y$causes <- paste(path$states[moves$from], "->", path$states[moves$to])
  y[c("states", "transitions", "initial")] <- list(path$states, moves, initial_shares(data, path))
  data$y <- code_moves(y, path$from, path$to)
  data
}

# `y` with each row's state and transition, given the number of the state that it ends in, or zero.
code_moves <- function(y, from, to) {
  count <- as.double(length(y$states))
  status <- match(to * count + from, y$transitions$to * count + y$transitions$from, nomatch = 0L)
  unseen <- which(to > 0 & status == 0)[1]
  if (!is.na(unseen)) {
    abort("The fit has no transition from {.val {y$states[from[unseen]]}} to
            {.val {y$states[to[unseen]]}}.", "multistate")
  }
  y[c("from", "status")] <- list(from, status)
  y
}

# The outcome of other rows, from a reader, with the transitions or the cause of the fit.
outcome_like <- function(fit, data) {
  y <- data$y
  y$cause <- fit$y[["cause"]]
  if (is.null(fit$y[["states"]])) {
    if (!is.null(with_states(data)$y[["states"]])) {
      abort("These rows move between states, but the fit is not multi-state.", "multistate")
    }
    return(y)
  }
  data$y$event <- if (is.null(y$causes)) fit$y[["event"]]
  path <- state_paths(data)
  if (is.null(path)) abort("A multi-state fit needs {.arg id} or {.arg istate}.", "multistate")
  known <- match_text(path$states, fit$y$states)
  unseen <- intersect(c(path$from, path$to), which(is.na(known)))
  if (length(unseen) > 0) abort("The fit has no state {.val {path$states[unseen]}}.", "multistate")
  shared <- c("causes", "states", "transitions", "initial")
  y[shared] <- fit$y[shared]
  code_moves(y, known[path$from], c(0L, known)[path$to + 1])
}

# The `states`, in survival's order, and by row the one that it is in (`from`), the one that it
# enters (`to`, or zero) and whether it is a subject's `first`. NULL without paths to follow.
state_paths <- function(data) {
  y <- data$y
  entered <- y$causes %||% y[["event"]]
  istate <- data[["istate"]]
  if (is.null(istate) && (is.null(entered) || is.null(data[["id"]]) || is.null(y$start))) {
    return(NULL)
  }
  if (is.null(entered)) {
    abort(c(
      "{.arg istate} needs a status that names the states entered.",
      i = "Make the status a factor whose first level means censored."
    ), "multistate")
  }
  given <- if (is.null(istate)) unnamed_state else readable(levels(istate <- drop_unused(istate)))
  states <- c(given[is.na(match_text(given, entered))], entered)
  path <- list(
    states = states, from = if (!is.null(istate)) match_text(given, states)[as.integer(istate)],
    to = c(0L, length(states) - length(entered) + seq_along(entered))[y$status + 1]
  )
  follow_subjects(path, data)
}

follow_subjects <- function(path, data) {
  id <- data[["id"]] %||% seq_len(data$n)
  start <- data$y$start %||% numeric(data$n)
  order <- order(id, start, data$y$time)
  rows <- list(
    id = id[order], start = start[order], stop = data$y$time[order], to = path$to[order],
    first = !duplicated(id[order])
  )
  # A row is in the state that was last entered, or else in that of its subject's first row.
  entering <- c(0L, rows$to)[seq_along(order)]
  entering[rows$first] <- path$from[order][rows$first] %||% 1L
  rows$reached <- entering[cummax(seq_along(order) * (entering > 0))]
  rows$from <- path$from[order] %||% rows$reached
  check_paths(rows, path$states, data[["id_labels"]], sum(data[["dropped"]]) > 0)
  path$from[order] <- rows$from
  path$first[order] <- rows$first
  path
}

# Where the curves start, as in survfit().
initial_shares <- function(data, path) {
  y <- data$y
  rows <- path$first
  if (length(unique(path$from[rows])) > 1) {
    time <- min(y$time[y$status > 0])
    rows <- (y$start %||% -1) < time & y$time >= time
  }
  weights <- (data$weights %||% rep(1, data$n))[rows]
  totals <- vapply(split(weights, factor(path$from[rows], seq_along(path$states))), sum, 0)
  unname(totals / sum(totals))
}
