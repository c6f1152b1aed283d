# How many threads a job takes when `threads` is not given.

fit_threads <- function(fit) fit$options[["threads"]] %||% default_threads()

# availableCores() starts a process, so its answer is kept until something that it reads changes.
default_threads <- function() {
  key <- list(Sys.getpid(), getOption("mc.cores"), Sys.getenv("_R_CHECK_LIMIT_CORES_"))
  if (!identical(key, remembered$cores_key)) {
    remembered$cores <- if (is_worker()) 1L else unname(parallelly::availableCores())
    remembered$cores_key <- key
  }
  remembered$cores
}

# Whether this process is one of several that share the cores: a fork, or a worker of a socket
# cluster or of mirai. foreach, future, tune and mlr3 all run on those.
is_worker <- function() {
  started_as_worker <- grepl("(work|slave)RSOCK|mirai::daemon", commandArgs(), useBytes = TRUE)
  any(started_as_worker) || parallelly::isForkedChild()
}
