# Whether new data resembles the training data enough to predict from. Only coarse summaries are
# kept, and they come from a bounded sample of rows, so that wide and long data cost little.

# `columns` is a list or matrix of the variables `names`. The summary has a row for each: the share
# `missing`, and the `low`, `typical` and `high` size of its values, in quarter powers of two.
learn_ranges <- function(columns, names, rows) {
  sample <- sample_values(columns, rows, 200)
  sizes <- value_sizes(sample)
  typical <- rowMeans(sizes, na.rm = TRUE)
  sizes <- sizes - typical
  spread <- sqrt(rowMeans(sizes^2, na.rm = TRUE))
  sizes[is.na(sizes)] <- 0
  reach <- function(by) by[cbind(seq_along(typical), max.col(by, "first"))]
  # Allows for the extremes that the sample missed, and for chance among many variables.
  extreme <- function(count) sqrt(2 * log(count))
  margin <- spread * (extreme(max(length(rows), length(names), 200)) - extreme(nrow(sample)))
  low <- typical - reach(-sizes) - 3 * margin
  low[colSums(sample <= 0, na.rm = TRUE) > 0] <- -Inf
  typical[which(spread < 1e-9)] <- low[which(spread < 1e-9)] <- NA
  structure(dimnames = list(names, c("missing", "low", "typical", "high")), cbind(
    ceiling(20 * (colSums(is.na(sample)) + 1) / (nrow(sample) + 2)) / 20,
    floor(low), round(typical), ceiling(typical + reach(sizes) + margin)
  ))
}

# A row for each variable. Zero has no size, since it is the same in any unit.
value_sizes <- function(sample) {
  sizes <- log(abs(t(sample))) * (4 / log(2))
  sizes[!is.finite(sizes)] <- NA
  sizes
}

# A matrix of up to `most` of `rows`, evenly spaced. Whatever is not a number gives 0 or NA.
sample_values <- function(columns, rows, most) {
  width <- if (is.list(columns)) length(columns) else ncol(columns)
  count <- min(length(rows), most, max(20, 2000 %/% width))
  rows <- rows[ceiling(seq_len(count) * (length(rows) / count) - 0.5)]
  if (!is.list(columns)) {
    return(columns[rows, , drop = FALSE])
  }
  other <- !are_numbers(columns)
  columns[!other] <- lapply(columns[!other], `[`, rows)
  columns[other] <- lapply(columns[other], function(value) {
    value <- if (is.atomic(value)) take_rows(bare_column(value), rows) else numeric(count)
    if (is.numeric(value) && NCOL(value) == 1) value else c(0, NA)[1 + blank_rows(value)]
  })
  matrix(as.double(unlist(columns, use.names = FALSE)), count)
}

blank_rows <- function(value) {
  if (is.character(value)) value <- readable_column(value)
  if (is.matrix(value)) rowSums(!is.na(value)) == 0 else is.na(value)
}

# One row is never evidence enough.
check_ranges <- function(ranges, columns, names, n) {
  if (n < 2 || is.null(ranges) || isS4(columns)) {
    return(invisible())
  }
  ranges <- ranges[match(names, rownames(ranges)), , drop = FALSE]
  sample <- sample_values(columns, seq_len(n), 50)
  blank <- if (anyNA(sample)) which(colSums(!is.na(sample)) == 0 & ranges[, "missing"]^n < 0.01)
  for (j in blank) {
    column <- if (is.list(columns)) bare_column(columns[[j]]) else columns[, j]
    if (!all(blank_rows(column))) blank <- blank[blank != j]
  }
  if (length(blank) > 0) {
    warn("{.var {readable(names[blank])}} {?is/are} missing in every row of the new data.", "range")
  }
  sizes <- value_sizes(sample)
  if (any(sizes > ranges[, "high"] | sizes < ranges[, "low"], na.rm = TRUE)) {
    check_units(sizes, ranges, names)
  }
}

# A grid may step outside the range, so the values must lie twice as far out on average; or, if
# there are many, a third of them outside and eight times the usual size, or the like.
check_units <- function(sizes, ranges, names) {
  excess <- pmax(sizes - ranges[, "high"], ranges[, "low"] - sizes, 0) / 4
  shift <- (rowMeans(sizes, na.rm = TRUE) - ranges[, "typical"]) / 4
  outside <- rowSums(excess > 0, na.rm = TRUE)
  odd <- which(
    outside >= 2 & rowMeans(excess, na.rm = TRUE) >= 1 |
      outside >= 10 & rowMeans(excess > 0, na.rm = TRUE) * abs(shift) >= 1
  )
  if (length(odd) > 0) {
    warn(c(
      "{.var {readable(names[odd])}} {?lies/lie} far outside the range of the training data.",
      i = "The values of {.var {readable(names[odd[1]])}} are about {signif(2^shift[odd[1]], 2)}
           times what they were. Are they in other units?"
    ), "range")
  }
}
