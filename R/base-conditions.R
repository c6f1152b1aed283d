# Every condition has the classes survnet_<level>_<kind> and survnet_<level>.
# Messages are cli templates, so users' text must enter through {} and never by paste().

abort <- function(message, kind = "input", ..., parent = NULL, .envir = parent.frame()) {
  cli::cli_abort(
    message, ...,
    class = c(paste0("survnet_error_", kind), "survnet_error"),
    parent = parent, call = NULL, .envir = .envir
  )
}

warn <- function(message, kind = "input", ..., .envir = parent.frame()) {
  cli::cli_warn(
    message, ...,
    class = c(paste0("survnet_warning_", kind), "survnet_warning"),
    .envir = .envir
  )
}

# Runs `code`, which may read the same rows several times, and lets each warning through once.
warning_once <- function(code) {
  heard <- character()
  withCallingHandlers(code, survnet_warning = function(warning) {
    if (conditionMessage(warning) %in% heard) invokeRestart("muffleWarning")
    heard <<- c(heard, conditionMessage(warning))
  })
}

`%||%` <- function(value, default) if (is.null(value)) default else value
