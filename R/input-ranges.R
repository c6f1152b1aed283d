# Whether new data resembles the training data enough to predict from. Only coarse summaries are
# kept, and they come from a bounded sample of rows, so that wide and long data cost little.
# A value's size is its binary logarithm, so that other units shift all sizes alike.

# `columns` is a list or matrix of the variables `names`. The summary has a row for each: the share
# `missing`, and the `low`, `typical` and `high` size of its values, to the nearest quarter.
learn_ranges <- function(columns, names, rows) {
  sample <- sample_values(columns, rows, 200)
  sizes <- value_sizes(sample)
  count <- rowSums(!is.na(sizes))
  typical <- rowMeans(sizes, na.rm = TRUE)
  sizes <- sizes - typical
  spread <- sqrt(rowMeans(sizes^2, na.rm = TRUE))
  typical[count < 8 | spread < 1e-9] <- NA
  # Allows for the extremes that the sample missed, and for chance among many variables.
  extreme <- function(count) sqrt(2 * log(pmax(count, 1)))
  margin <- spread * (extreme(max(length(rows), length(names), 200)) - extreme(count))
  low <- typical - row_maxima(-sizes) - 3 * margin
  low[rowSums(sample <= 0, na.rm = TRUE) > 0] <- -Inf
  `rownames<-`(value = names, cbind(
    missing = ceiling(20 * (rowSums(is.na(sample)) + 1) / (ncol(sample) + 2)) / 20,
    low = floor(4 * low) / 4, typical = round(4 * typical) / 4,
    high = ceiling(4 * (typical + row_maxima(sizes) + margin)) / 4
  ))
}

# Zero has no size, since it is the same in any unit.
value_sizes <- function(sample) {
  sizes <- log2(abs(sample))
  sizes[is.infinite(sizes)] <- NA
  sizes
}

row_maxima <- function(values) {
  values[is.na(values)] <- -Inf
  values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
}

# Variables by up to `most` of `rows`, evenly spaced. Whatever is not a number gives 0 or NA.
sample_values <- function(columns, rows, most) {
  width <- if (is.list(columns)) length(columns) else ncol(columns)
  count <- min(length(rows), most, max(20, 2000 %/% width))
  rows <- rows[ceiling(seq_len(count) * (length(rows) / count) - 0.5)]
  if (!is.list(columns)) {
    return(t(columns[rows, , drop = FALSE]))
  }
  other <- !are_numbers(columns)
  columns[!other] <- lapply(columns[!other], .subset, rows)
  columns[other] <- lapply(columns[other], function(value) {
    value <- if (is.atomic(value)) take_rows(bare_column(value), rows) else numeric(count)
    if (is.numeric(value) && NCOL(value) == 1) value else c(0, NA)[1 + blank_rows(value)]
  })
  matrix(as.double(unlist(columns, use.names = FALSE)), width, count, byrow = TRUE)
}

blank_rows <- function(value) {
  if (is_text(value)) value <- readable_column(value)
  if (is.matrix(value)) rowSums(!is.na(value)) == 0 else is.na(value)
}

check_ranges <- function(ranges, columns, names, n) {
  if (n == 0 || is.null(ranges) || isS4(columns)) {
    return(invisible())
  }
  ranges <- ranges[match(names, rownames(ranges)), , drop = FALSE]
  sample <- sample_values(columns, seq_len(n), 50)
  # A missing value in one row is ordinary, as are several where training had many.
  if (n > 1 && anyNA(sample)) {
    blank <- Filter(function(j) {
      all(blank_rows(if (is.list(columns)) bare_column(columns[[j]]) else columns[, j]))
    }, which(rowSums(!is.na(sample)) == 0 & ranges[, "missing"]^n < 0.01))
    if (length(blank) > 0) {
      warn("{.var {readable(names[blank])}} {?is/are} missing in every row of the new data.",
           "range")
    }
  }
  check_units(value_sizes(sample), ranges, names)
}

check_units <- function(sizes, ranges, names) {
  shift <- rowMeans(sizes, na.rm = TRUE) - ranges[, "typical"]
  # A few values that are all in range show nothing, and most single rows end here.
  outside <- rowSums(sizes > ranges[, "high"] | sizes < ranges[, "low"], na.rm = TRUE)
  moved <- which(abs(shift) >= 1 & (ncol(sizes) >= 10 | outside > 0))
  odd <- if (length(moved) > 0) {
    moved[in_other_units(sizes[moved, , drop = FALSE], ranges[moved, , drop = FALSE], shift[moved])]
  }
  if (length(odd) > 0) {
    warn(c(
      "{.var {readable(names[odd])}} {?lies/lie} far outside the range of the training data.",
      i = "The values of {.var {readable(names[odd[1]])}} are about {signif(2^shift[odd[1]], 2)}
           times what they were. Are they in other units?"
    ), "range")
  }
}

# A grid or a subgroup may step outside the range, so the fewer the values, the further they must.
in_other_units <- function(sizes, ranges, shift) {
  count <- rowSums(!is.na(sizes))
  # Unless a variable keeps well clear of zero, a few of its values may be tiny by chance.
  low <- ifelse(count >= 10 | ranges[, "typical"] - ranges[, "low"] <= 2.5, ranges[, "low"], -Inf)
  excess <- pmax(sizes - ranges[, "high"], low - sizes, 0)
  outside <- rowSums(excess > 0, na.rm = TRUE)
  far <- rowMeans(excess, na.rm = TRUE)
  # A variable that reaches zero has no lower limit, but many unequal values cannot all be tiny.
  largest <- row_maxima(sizes)
  shrunk <- count >= 10 & largest + row_maxima(-sizes) > 1 &
    ranges[, "typical"] - largest >= pmax(4, ranges[, "high"] - ranges[, "typical"])
  which(
    far >= pmax(2, abs(shift) / 2) | outside >= 2 & far >= 1 |
      outside >= 10 & outside / count * abs(shift) >= 1 | shrunk
  )
}
