# What a subject is, for everything that splits or resamples rows. `data` is a reader's result.

# `unit`: each row's subject, from 1. Copies of one row are one subject, as are the rows of an `id`.
# `counts`: whether the weights are numbers of separate subjects, as in a table.
# `weight_scale`: the weights times this add up to the number of subjects that they are worth.
sampling_units <- function(data, labels = engine_labels(data)) {
  if (isTRUE(data[["counts"]]) && is.null(data[["id"]])) {
    return(list(unit = seq_len(data$n), counts = TRUE, weight_scale = 1))
  }
  units <- engine_units(data[c("x", "n")], labels)
  units$unit <- group_codes(units$unit)
  units
}

# A table's lines as rows that can be parted: one for each subject, or about `most` rows in all
# that share their line's weight. Gives each new row's line, in `rows`, and its `weights`.
expand_counts <- function(weights, most = 20000) {
  pieces <- pmax(1, pmin(weights, pmax(10, ceiling(weights * most / sum(weights)))))
  list(rows = rep(seq_along(weights), pieces), weights = rep(weights / pieces, pieces))
}
