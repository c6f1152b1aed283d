# A design is a list of blocks, whose columns lie side by side. A block is a double vector or
# matrix, a dgCMatrix, or level codes: integers that stand for "width" indicator columns, with 0
# for a row of zeros.

level_codes <- function(codes, width) `attr<-`(codes, "width", as.integer(width))

is_codes <- function(value) is.integer(value) && !is.null(attr(value, "width", exact = TRUE))

is_sparse <- function(value) isS4(value) && inherits(value, "sparseMatrix")

block_width <- function(block) if (is_codes(block)) attr(block, "width") else NCOL(block)

# One matrix of n rows.
dense_design <- function(x, n) {
  width <- sum(vapply(x, block_width, 0))
  check_dense(n, width, "the predictors")
  matrix(as.double(unlist(lapply(x, dense_block), use.names = FALSE)), n, width)
}

dense_block <- function(block, name = "the predictors") {
  if (!is_codes(block) && !isS4(block)) {
    return(block)
  }
  check_dense(NROW(block), block_width(block), name)
  if (isS4(block)) {
    return(suppressWarnings(as.matrix(block))) # Matrix warns of the size that was just checked.
  }
  dense <- matrix(0, length(block), block_width(block))
  rows <- which(block > 0)
  dense[cbind(rows, block[rows])] <- 1
  dense[is.na(block), ] <- NA
  dense
}

# R needs room for a result and for a copy on the way to it.
check_dense <- function(n, width, name) {
  check_memory(16 * n * width, paste0(
    "a dense copy of ", name, " (", with_commas(n), " x ", with_commas(width), ")"
  ))
}

# Every product of a column of `left`, which varies fastest, and one of `right`.
multiply_blocks <- function(left, right, name) {
  widths <- c(block_width(left), block_width(right))
  if (is_codes(left) && is_codes(right)) {
    codes <- (left + widths[1] * (right - 1L)) * (left > 0 & right > 0)
    return(level_codes(codes, prod(widths)))
  }
  thin <- any(is_codes(left), is_codes(right), isS4(left), isS4(right))
  product <- if (thin && prod(widths) > 64 && requireNamespace("Matrix", quietly = TRUE)) {
    sparse_product(left, right, name)
  } else {
    check_dense(NROW(left), prod(widths), name)
    right <- matrix(dense_block(right), ncol = widths[2])
    as.vector(dense_block(left)) * right[, rep(seq_len(widths[2]), each = widths[1]), drop = FALSE]
  }
  check_finite(stored(product)[is.infinite(stored(product))], name)
  product
}

sparse_product <- function(left, right, name) {
  n <- NROW(left)
  width <- block_width(left) * block_width(right)
  a <- block_entries(left)
  b <- block_entries(right)
  missing <- missing_rows(left) | missing_rows(right)
  counts <- tabulate(b$row, n)
  partners <- counts[a$row] * !missing[a$row]
  check_memory(60 * (sum(as.double(partners)) + sum(missing) * as.double(width)), name)
  i <- rep(seq_along(a$row), partners)
  j <- order(b$row)[sequence(partners, (cumsum(counts) - counts + 1L)[a$row])]
  Matrix::sparseMatrix(
    c(a$row[i], rep(which(missing), width)),
    c(a$column[i] + block_width(left) * (b$column[j] - 1L), rep(1:width, each = sum(missing))),
    x = c(a$value[i] * b$value[j], rep(NA, sum(missing) * width)), dims = c(n, width)
  )
}

# The row, column and value of what is not zero.
block_entries <- function(block) {
  if (isS4(block)) {
    return(list(row = block@i + 1L, column = rep(seq_len(ncol(block)), diff(block@p)),
                value = block@x))
  }
  at <- which(block != 0)
  if (is_codes(block)) {
    return(list(row = at, column = block[at], value = rep(1, length(at))))
  }
  list(row = (at - 1) %% NROW(block) + 1, column = (at - 1) %/% NROW(block) + 1, value = block[at])
}

block_rows <- function(x, rows) lapply(x, take_rows, rows)

take_rows <- function(value, rows) {
  if (length(dim(value)) == 2) {
    return(value[rows, , drop = FALSE])
  }
  if (is_codes(value)) level_codes(value[rows], attr(value, "width")) else value[rows]
}

# The numbers that a column or block holds in memory.
stored <- function(value) if (is_sparse(value)) as_sparse(value)@x else value

# Which of a list's columns or blocks have a missing value.
have_missing <- function(values) {
  found <- engine_survey(values)$missing
  other <- which(is.na(found))
  found[other] <- vapply(values[other], function(value) anyNA(stored(value), TRUE), NA)
  found
}

# Of a column or block, or of a list of them. Just FALSE for a list with nothing missing.
missing_rows <- function(value) {
  if (is.list(value)) {
    return(Reduce(`|`, lapply(value[have_missing(value)], missing_rows), FALSE))
  }
  if (is_sparse(value)) {
    value <- as_sparse(value)
    return(tabulate(value@i[is.na(value@x)] + 1L, nrow(value)) > 0)
  }
  if (is.matrix(value)) rowSums(is.na(unclass(value))) > 0 else is.na(value)
}

# The values as doubles without a class, uncopied where they already are, and none infinite.
finite_numbers <- function(values) {
  found <- engine_survey(values)$infinite
  other <- which(is.na(found) | vapply(values, is.object, NA, USE.NAMES = FALSE))
  if (length(other) > 0) {
    other <- other[!vapply(values[other], isS4, NA)]
    check_memory(8 * sum(lengths(values[other])), "a copy of the data as double-precision numbers")
    values[other] <- lapply(values[other], as_numbers)
  }
  for (j in which(found)) check_finite(values[[j]], names(values)[j])
  values
}

as_numbers <- function(value) {
  if (is.object(value)) value <- unclass(value)
  if (!is.double(value)) storage.mode(value) <- "double"
  value
}

# `value` holds doubles. A sparse matrix has no room to mark missing values.
check_finite <- function(value, name) {
  numbers <- stored(value)
  sparse <- is_sparse(value)
  found <- engine_survey(list(numbers))
  if (!found$infinite && !(sparse && found$missing)) {
    return(invisible())
  }
  at <- which(if (sparse) !is.finite(numbers) else is.infinite(numbers))[1]
  if (is_matrix(value)) {
    column <- if (sparse) findInterval(at - 1, value@p) else (at - 1) %/% nrow(value) + 1
    column <- matrix_names(value)[column]
    name <- if (nzchar(name)) paste0(name, "[, ", column, "]") else column
  }
  abort(c(
    "{.var {readable(name)}} has the {if (is.na(numbers[at])) 'missing' else 'infinite'} value
     {.val {numbers[at]}}.",
    i = if (sparse) "A sparse matrix must hold finite numbers. Replace it, or leave out the row.",
    i = if (!sparse) "Replace it with a finite number or with {.code NA}."
  ))
}
