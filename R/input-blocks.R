# A design is a list of blocks, whose columns lie side by side. A block is a double vector or
# matrix, a dgCMatrix, or level codes: integers that stand for "width" indicator columns, with 0
# for a row of zeros.

level_codes <- function(codes, width) `attr<-`(codes, "width", as.integer(width))

is_codes <- function(value) is.integer(value) && !is.null(attr(value, "width", exact = TRUE))

is_sparse <- function(value) isS4(value) && inherits(value, "sparseMatrix")

# One matrix of n rows.
dense_design <- function(x, n) {
  width <- sum(vapply(x, function(v) if (is_codes(v)) attr(v, "width") else NCOL(v), 0))
  check_memory(16 * n * width, paste0("a dense design of ", n, " x ", width))
  matrix(as.double(unlist(lapply(x, dense_block), use.names = FALSE)), n, width)
}

dense_block <- function(block) {
  if (!is_codes(block)) {
    return(if (isS4(block)) dense_matrix(block, "a sparse matrix") else block)
  }
  dense <- matrix(0, length(block), attr(block, "width"))
  rows <- which(block > 0)
  dense[cbind(rows, block[rows])] <- 1
  dense[is.na(block), ] <- NA
  dense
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
  for (j in which(is.na(found))) {
    value <- stored(values[[j]])
    found[j] <- if (is.data.frame(value)) any(have_missing(value)) else anyNA(unclass(value))
  }
  found
}

missing_rows <- function(value) {
  if (is.data.frame(value)) {
    return(Reduce(`|`, lapply(value, missing_rows), logical(nrow(value))))
  }
  if (is_sparse(value)) {
    value <- as_sparse(value)
    return(tabulate(value@i[is.na(value@x)] + 1L, nrow(value)) > 0)
  }
  if (is.matrix(value)) rowSums(is.na(unclass(value))) > 0 else is.na(value)
}

# The values as doubles without a class, uncopied where they already are, and none infinite.
finite_numbers <- function(values) {
  other <- which(!vapply(values, function(v) is.double(v) && !is.object(v), NA, USE.NAMES = FALSE))
  if (length(other) > 0) {
    sparse <- other[vapply(values[other], isS4, NA)]
    for (j in sparse) check_finite(values[[j]], names(values)[j])
    other <- without(other, sparse)
    check_memory(8 * sum(lengths(values[other])), "a copy of the data as double-precision numbers")
    values[other] <- lapply(values[other], as_numbers)
  }
  for (j in which(engine_survey(values)$infinite)) check_finite(values[[j]], names(values)[j])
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
