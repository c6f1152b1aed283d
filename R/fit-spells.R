# Follow-up that was split where nothing changed is joined again for training. The likelihood is the
# same either way, but batches, scaling and the starting model count rows.

# Each row's spell, numbered in order of appearance, or NULL if no row continues another.
spells <- function(data) {
  y <- data$y
  if (is.null(y$start)) {
    return(NULL)
  }
  order <- if (is.null(data[["id"]])) seq_len(data$n) else order(data$id, y$start)
  before <- order[-data$n]
  after <- order[-1]
  same <- which(y$status[before] == 0 & y$start[after] == y$time[before])
  for (values in c(data[per_row_fields], y["from"], data$x)) {
    if (is.null(values) || length(same) == 0) next
    same <- same[equal_rows(values, before[same], after[same])]
  }
  if (length(same) == 0) {
    return(NULL)
  }
  spell <- integer(data$n)
  spell[order] <- cumsum(!seq_len(data$n) %in% (same + 1))
  match(spell, unique(spell))
}

per_row_fields <- c("id", "cluster", "strata", "weights", "offset")

equal_rows <- function(values, a, b) {
  if (is_sparse(values)) {
    change <- values[a, , drop = FALSE] - values[b, , drop = FALSE]
    return(tabulate(change@i[change@x != 0] + 1L, length(a)) == 0)
  }
  same <- TRUE
  for (first in (seq_len(NCOL(values)) - 1) * NROW(values)) {
    left <- values[first + a]
    right <- values[first + b]
    same <- same & (is.na(left) & is.na(right) | !is.na(left) & !is.na(right) & left == right)
  }
  same
}

# A reader's result with one row for each spell.
join_spells <- function(data, spell) {
  order <- order(spell, data$y$start)
  first <- order[!duplicated(spell[order])]
  last <- order[!duplicated(spell[order], fromLast = TRUE)]
  data$x <- block_rows(data$x, last)
  for (name in c(per_row_fields, "istate", "rows")) data[name] <- list(data[[name]][last])
  for (name in c("time", "status", "from")) data$y[[name]] <- data$y[[name]][last]
  data$y$start <- data$y$start[first]
  if (all(data$y$start == 0)) data$y[c("type", "start")] <- list("right", NULL)
  data$n <- length(last)
  data
}
