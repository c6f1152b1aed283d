# Containers of columns: data frames of any kind, lists, and dense or sparse matrices.

# Returns the columns as a plain named list, without copying those of a data frame.
as_table <- function(data, arg) {
  if (is_matrix(data)) {
    data <- dense_matrix(data, arg)
    columns <- lapply(seq_len(ncol(data)), function(j) unname(data[, j]))
    names(columns) <- matrix_names(data)
    return(list(columns = columns, n = nrow(data), row_names = rownames(data)))
  }
  if (!is.list(data) || is.object(data) && !is.data.frame(data)) {
    abort("{.arg {arg}} must be a data frame or a matrix, not {.cls {class(data)}}.")
  }
  columns <- .subset(data, seq_along(data))
  names(columns) <- repair_names(names(columns), length(columns))
  if (!is.data.frame(data)) {
    return(list(columns = columns))
  }
  row_names <- .row_names_info(data, 0L)
  list(
    columns = columns, n = .row_names_info(data, 2L),
    row_names = if (!anyNA(row_names)) row_names
  )
}

is_matrix <- function(data) is.matrix(data) || isS4(data) && inherits(data, "Matrix")

dense_matrix <- function(data, arg) {
  if (!isS4(data)) {
    return(unclass(data))
  }
  check_memory(8 * prod(dim(data)), paste0("a dense copy of `", arg, "`"))
  suppressWarnings(as.matrix(data)) # Matrix warns of the size that was just checked.
}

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

# Text that is safe to match and print, even if a file was read in the wrong encoding.
readable <- function(text) iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")
