# Containers of columns: data frames of any kind, lists, and dense or sparse matrices.

# Returns the columns as a plain named list, without copying those of a data frame. Of a matrix,
# it copies `only` the columns with these names, if any are given.
as_table <- function(data, arg, only = NULL) {
  if (is_matrix(data)) {
    table <- list(arg = arg, n = nrow(data), row_names = rownames(data))
    if (identical(only, character())) {
      return(c(table, list(columns = list())))
    }
    names <- matrix_names(data)
    at <- if (is.null(only)) seq_along(names) else which(readable(names) %in% readable(only))
    check_dense(nrow(data), length(at), paste0("`", arg, "`"))
    data <- unclass(dense_block(if (length(at) < ncol(data)) data[, at, drop = FALSE] else data))
    columns <- stats::setNames(lapply(seq_along(at), function(j) unname(data[, j])), names[at])
    return(c(table, list(columns = columns, names = stats::setNames(nm = names))))
  }
  if (!is.list(data) || is.object(data) && !is.data.frame(data)) {
    abort("{.arg {arg}} must be a data frame or a matrix, not {.cls {class(data)}}.")
  }
  columns <- .subset(data, seq_along(data))
  names(columns) <- repair_names(names(columns), length(columns))
  if (!is.data.frame(data)) {
    return(list(arg = arg, columns = columns))
  }
  row_names <- .row_names_info(data, 0L)
  list(
    arg = arg, columns = columns, n = .row_names_info(data, 2L),
    row_names = if (!anyNA(row_names)) row_names
  )
}

is_matrix <- function(data) is.matrix(data) || isS4(data) && inherits(data, "Matrix")

is_number_matrix <- function(data) is.matrix(data) && is.numeric(data) || is_sparse(data)

# A base matrix or a dgCMatrix.
bare_matrix <- function(data) if (is_sparse(data)) as_sparse(data) else unclass(dense_block(data))

as_sparse <- function(data) {
  if (identical(class(data)[1], "dgCMatrix")) {
    return(data)
  }
  Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), data)
}

# setdiff() for values that are already distinct, at a fifth of its cost.
without <- function(values, others) values[!values %in% others]

repair_names <- function(names, count, prefix = "V") {
  if (is.null(names)) {
    return(paste0(prefix, seq_len(count), recycle0 = TRUE))
  }
  blank <- which(is.na(names) | !nzchar(names))
  if (length(blank) > 0) {
    repaired <- make.unique(c(names[-blank], paste0(prefix, blank)))
    names[blank] <- utils::tail(repaired, length(blank))
  }
  names
}

# Repeated names are usual in a matrix, as with several probes of one gene.
matrix_names <- function(data) make.unique(repair_names(colnames(data), ncol(data)))

# The columns of a matrix that are `wanted`, in order. It is copied only if they are not already.
pick_columns <- function(data, wanted, arg) {
  data <- bare_matrix(data)
  if (identical(colnames(data), wanted)) {
    return(data)
  }
  names <- matrix_names(data)
  at <- match_text(wanted, names)
  if (anyNA(at)) abort_absent(wanted[is.na(at)], stats::setNames(nm = names), arg)
  repeated <- which(colnames(data) %in% colnames(data)[at] & !seq_along(names) %in% at)
  for (name in unique(colnames(data)[repeated])) {
    same <- lapply(which(colnames(data) == name), function(j) data[, j])
    check_unambiguous(list(columns = stats::setNames(same, rep(name, length(same)))), name)
  }
  if (identical(at, seq_along(names))) data else data[, at, drop = FALSE]
}

check_unambiguous <- function(table, used) {
  names <- names(table$columns)
  if (!anyDuplicated(names)) {
    return(invisible())
  }
  for (name in intersect(names[duplicated(names)], used)) {
    if (length(unique(table$columns[names == name])) > 1) {
      abort(c(
        "Several different columns are named {.var {readable(name)}}.",
        i = "Rename them, for example with {.fn make.unique}."
      ))
    }
  }
}

abort_absent <- function(absent, columns, arg) {
  shown <- readable(utils::head(absent, 5))
  present <- readable(names(columns))
  distance <- utils::adist(shown[1], present, ignore.case = TRUE)
  nearest <- present[distance <= min(distance, 2, nchar(shown[1]) %/% 2)]
  abort(c(
    "{.arg {arg}} has no column {.var {shown}}.",
    x = if (length(absent) > 5) "In all, {length(absent)} columns are absent.",
    i = if (length(nearest) > 0) "Did you mean {.var {nearest[1]}}?",
    i = if (length(nearest) == 0 && length(present) > 0) "Its columns are {quoted(present)}.",
    i = if (length(present) == 1 && grepl(shown[1], present, fixed = TRUE)) {
      "Was the file read with the right separator?"
    }
  ), "column")
}
