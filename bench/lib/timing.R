# Times whole calls, each in a process of its own. A timing is a data frame of `label`, `seconds`
# and `mb`: the peak of resident memory above what the process held, data included, before the call.

megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) {
    return(NA_real_)
  }
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

# Short calls are repeated and the best time kept. Memory is that of the first call.
measure <- function(call, data, repeats = TRUE) {
  force(data)
  seconds <- function() {
    set.seed(1)
    start <- Sys.time()
    # The value is dropped at once, as in Python: the handler's frame would keep it from R's quick
    # collections.
    suppressWarnings(is.null(eval(call, data, globalenv())))
    as.numeric(Sys.time() - start, units = "secs")
  }
  # R lets garbage pile up to a limit that building the data raised. Each collection lowers it.
  limit <- Inf
  while ((lowered <- gc()["Vcells", "gc trigger"]) < limit) limit <- lowered
  before <- megabytes("VmRSS")
  if (!is.na(before)) cat("5", file = "/proc/self/clear_refs") # resets the peak
  times <- seconds()
  mb <- megabytes("VmHWM") - before
  # As long as a Python peer gets over its thread counts, so that one busy moment decides nothing.
  budget <- function() if (length(times) < 5) 8 else 2
  while (repeats && sum(times) < budget()) times <- c(times, seconds())
  data.frame(seconds = min(times), mb)
}

# `data` is an expression for a list, in which `call` is evaluated. A call that spends its time in
# the BLAS is also tried on one thread.
time_r <- function(label, data, call, blas = FALSE) {
  run <- function(env) {
    callr::r(function(data, call) {
      for (part in c("common", "timing", "speed-data")) source(sprintf("bench/lib/%s.R", part))
      for (package in intersect(all.names(call), .packages(TRUE))) loadNamespace(package)
      set.seed(1)
      measure(call, eval(data, globalenv()))
    }, list(data, call), env = env)
  }
  runs <- rbind(run(character()), if (blas) run(c(OPENBLAS_NUM_THREADS = "1")))
  cbind(label, runs[which.min(runs$seconds), ])
}

# Loading torch takes seconds, so one Python, started when first needed, serves every request.
python_timer <- local({
  process <- NULL
  function() {
    if (is.null(process)) {
      command <- python_command("speed.py")
      process <<- processx::process$new("env", command, stdin = "|", stdout = "|", stderr = "")
    }
    process
  }
})

time_python <- function(work, arguments) {
  timer <- python_timer()
  timer$write_input(paste0(jsonlite::toJSON(list(work, arguments), auto_unbox = TRUE), "\n"))
  lines <- character()
  while (!any(lines %in% c("done", "failed")) && timer$is_incomplete_output()) {
    timer$poll_io(-1)
    lines <- c(lines, timer$read_output_lines())
  }
  if (!"done" %in% lines) stop("The Python peer failed.")
  read.csv(text = head(lines, -1), header = FALSE, col.names = c("label", "seconds", "mb"))
}

# Result rows: a figure worked out from our timings, and from a peer's if there is one.
result <- function(ours, figure, value, relation, bound, peer = NULL) {
  if (is.null(peer)) peer <- list(label = NA, seconds = NA, mb = NA)
  verdict <- if (is.na(bound)) NA else target(figure, value, relation, bound)$verdict
  data.frame(
    call = ours$label, seconds = ours$seconds, mb = ours$mb,
    peer = peer$label, peer_seconds = peer$seconds, peer_mb = peer$mb,
    figure, value, target = ifelse(is.na(bound), NA, paste(relation, bound)), verdict
  )
}

# Each of our calls against each peer. `bounds` holds the least speed-up by peer, where one is set.
versus <- function(ours, peers, bounds) {
  do.call(rbind, lapply(seq_len(nrow(peers)), function(i) {
    peer <- peers[i, ]
    result(ours, "speed-up", peer$seconds / ours$seconds, ">=", unname(bounds[peer$label]), peer)
  }))
}
