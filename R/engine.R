# The only calls into Rust. The engine returns its failures as values, which are raised here.

engine_value <- function(result) {
  if (!is.null(result$message)) abort("{result$message}", result$kind)
  result$value
}

# For each head, the words for what it can fit.
head_table <- function() {
  remembered$heads <- remembered$heads %||% lapply(.Call(wrap__head_table), function(fits) {
    strsplit(fits, " ", fixed = TRUE)[[1]]
  })
  remembered$heads
}

head_fits <- function(head, what) what %in% head_table()[[head]]

heads_that_fit <- function(what) names(Filter(function(fits) all(what %in% fits), head_table()))

# Trains in short slices, between which R sees interrupts and draws the progress bar.
# `data` holds the blocks `x` and their number of rows `n`.
engine_train <- function(data, labels, spec) {
  spec$memory <- memory_for(data, spec)
  session <- engine_value(.Call(wrap__train_start, data, labels, spec))
  on.exit(.Call(wrap__train_close, session))
  bar <- NULL
  repeat {
    progress <- engine_value(.Call(wrap__train_advance, session, data, 0.1))
    if (progress$done) break
    Sys.sleep(0)
    if (spec$verbose) {
      bar <- bar %||% cli::cli_progress_bar("Training", total = spec$epochs)
      status <- sprintf("epoch %d, loss %.4g", as.integer(progress$epochs), progress$loss)
      cli::cli_progress_update(set = progress$epochs, status = status, id = bar)
    }
  }
  fitted <- engine_value(.Call(wrap__train_finish, session, data))
  fitted$model <- c(spec[c("head", "activation", "precision")], fitted$model)
  fitted
}

# Asking the system takes longer than a small fit.
memory_for <- function(data, spec) {
  units <- sum(as.double(spec$hidden)) + spec$intervals + length(spec$cuts)
  size <- (data$n + units) * (sum(as.double(lengths(data$x))) / data$n + units) * spec$ensemble
  getOption("survnet.max_memory") %||% if (size > 2e7) available_memory() else Inf
}

# The network's outputs, row by row.
engine_outputs <- function(model, data, threads) {
  engine_value(.Call(wrap__model_outputs, model, data, threads))
}

# A matrix of `request$columns` columns, with a row for each subject. The engine also sets its
# `request$dimnames`, since R would copy it to do so.
engine_predict <- function(model, request) {
  subjects <- if (is.null(request$bounds)) request$rows else length(request$bounds) - 1
  if (subjects == 0) {
    return(matrix(0, 0, request$columns, dimnames = request$dimnames))
  }
  check_memory(8 * subjects * request$columns, "these predictions")
  request$cause <- request$cause %||% 0
  engine_value(.Call(wrap__head_predict, model, request))
}

# The Cox log partial likelihood `value` and its `gradient`. `labels` holds time, status (0 or 1),
# and any of start, weights and strata.
engine_cox <- function(labels, scores, ties) {
  labels$levels <- 1
  engine_value(.Call(wrap__cox_log_likelihood, labels, as.double(scores), ties))
}

# For each of a list's double vectors, whether any value is `missing` and any `infinite`; NA for
# other types. R's own ways are several times slower.
engine_survey <- function(values) engine_value(.Call(wrap__survey_numbers, values))

engine_reference <- function(data) engine_value(.Call(wrap__reference_point, data))

# One leaky ReLU layer on `input` (inputs x rows), with `weights` as cbind(bias, units x inputs).
# Gives its `sums` and `values`. With `grad_output`, the gradient in its sums, it gives instead the
# `gradient` in its weights and, from `sums_below`, the `grad_input`. All are plain vectors.
engine_layer <- function(weights, input, leak, grad_output = NULL, sums_below = NULL) {
  engine_value(.Call(wrap__layer_step, list(
    weights = as.double(weights), input = as.double(input), grad_output = as.double(grad_output),
    sums_below = as.double(sums_below), inputs = nrow(input), units = nrow(weights),
    rows = ncol(input), leak = leak
  )))
}

# availableCores() starts a process, so its answer is kept until something that it reads changes.
default_threads <- function() {
  key <- list(Sys.getpid(), getOption("mc.cores"), Sys.getenv("_R_CHECK_LIMIT_CORES_"))
  if (!identical(key, remembered$cores_key)) {
    remembered$cores <- unname(parallelly::availableCores())
    remembered$cores_key <- key
  }
  remembered$cores
}
