# What is too large, and how it is refused. ?survnet-data states these limits for users.

max_rows <- 2^30 - 1
max_term_products <- 250000
max_design_columns <- 1e6

# Asking the system costs more than a small job does.
unchecked_bytes <- 2^24

check_row_count <- function(n, arg) {
  if (n == 0) abort("{.arg {arg}} has no rows.")
  if (n > max_rows) {
    abort("{.arg {arg}} has {with_commas(n)} rows; the limit is {with_commas(max_rows)}.", "limit")
  }
}

check_column_count <- function(widths, names) {
  if (sum(widths) > max_design_columns) {
    abort("{.var {names[which.max(widths)]}} makes {with_commas(max(widths))} of
           {with_commas(sum(widths))} columns; the limit is {with_commas(max_design_columns)}.",
          "limit")
  }
}

# Call before allocating: the system may kill a process that overcommits, and Rust aborts it.
check_memory <- function(bytes, what) {
  limit <- getOption("survnet.max_memory")
  if (is.null(limit)) {
    if (bytes <= unchecked_bytes) {
      return(invisible())
    }
    limit <- available_memory()
    if (bytes > limit && bytes < limit + process_size("VmSize")) {
      gc() # Garbage may be all that stands in the way.
      limit <- available_memory()
    }
  } else if (!is.numeric(limit) || !isTRUE(limit > 0)) {
    abort("The option {.code survnet.max_memory} must be one positive number of bytes.")
  }
  if (bytes > limit) {
    abort(c(
      "Not enough memory for {what}.",
      x = "It needs about {format_bytes(bytes)}, and {format_bytes(limit)} is available."
    ), "memory")
  }
  invisible()
}

# Runs `code`, and gives R's own allocation failures the class of check_memory()'s refusal.
within_memory <- function(code, what) {
  withCallingHandlers(code, error = function(error) {
    if (is_allocation_failure(error)) {
      abort("Not enough memory for {what}.", "memory", parent = error)
    }
  })
}

is_allocation_failure <- function(error) {
  translated <- sub("%.*", "", gettext("cannot allocate vector of size %0.1f Gb", domain = "R"))
  openings <- c(translated, "cannot allocate", "vector memory", "cons memory", "memory exhausted")
  !inherits(error, "survnet_error") && any(startsWith(conditionMessage(error)[1], openings))
}

# The tightest limit that the system reports. Only Linux has the files; elsewhere R's own
# limit and a ceiling of one tebibyte remain.
available_memory <- function() {
  free <- function(field) 1024 * system_number("/proc/meminfo", field)
  max(0, min(
    2^40,
    mem.maxVSize() * 2^20,
    free("MemAvailable") + free("SwapFree"),
    system_number("/proc/self/limits", "Max address space") - process_size("VmSize"),
    system_number("/proc/self/limits", "Max data size") - process_size("VmData"),
    system_number("/sys/fs/cgroup/memory.max") - process_size("VmRSS"),
    system_number("/sys/fs/cgroup/memory/memory.limit_in_bytes") - process_size("VmRSS"),
    na.rm = TRUE
  ))
}

process_size <- function(field) {
  max(0, 1024 * system_number("/proc/self/status", field), na.rm = TRUE)
}

# The number that follows `field` in a file; NA without one, as for "unlimited".
system_number <- function(path, field = "") {
  lines <- if (file.access(path, 4) == 0) readLines(path, warn = FALSE) else character()
  found <- regmatches(lines, regexpr(paste0("^", field, ":?\\s*\\K[0-9]+"), lines, perl = TRUE))
  as.numeric(found[1])
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}

with_commas <- function(count) format(count, big.mark = ",", scientific = FALSE)
