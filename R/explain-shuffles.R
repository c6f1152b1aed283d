# Shuffles of subjects, and a model's predictions under them.

# For each shuffle, a column that says which row each row takes its value from.
draw_donors <- function(observed, repeats) {
  count <- length(observed$weights)
  subject <- if (is.null(observed$id)) seq_len(count) else match(observed$id, unique(observed$id))
  sizes <- tabulate(subject)
  weights <- observed$weights
  if (length(sizes) < count) weights <- as.vector(rowsum(weights, subject)) / sizes
  repeats <- repeats %||% min(5, ceiling(25000 / length(sizes)))
  check_memory(12 * count * repeats, "these shuffles")
  matrix(nrow = count, replicate(repeats, {
    donor <- shuffled_subjects(weights)[subject]
    if (length(sizes) == count) donor else donor_rows(donor, subject, observed$start)
  }))
}

# A permutation, or with unequal weights a systematic sample in proportion to them.
shuffled_subjects <- function(weights) {
  count <- length(weights)
  order <- sample.int(count)
  if (!unequal(weights)) {
    return(order)
  }
  ends <- cumsum(weights[order])
  points <- (sample.int(count) - stats::runif(1)) / count * ends[count]
  order[findInterval(points, ends, left.open = TRUE) + 1L]
}

# For each row, one row of its `donor` subject: the last to start no later than it does, or else
# the first. Rows without a start take any.
donor_rows <- function(donor, subject, start) {
  sizes <- tabulate(subject)
  first <- (cumsum(sizes) - sizes + 1)[donor]
  if (is.null(start)) {
    return(order(subject)[first + floor(stats::runif(length(donor)) * sizes[donor])])
  }
  step <- match(start, sort(unique(start)))
  key <- function(who) who * (max(step) + 1) + step
  rows <- order(subject, step)
  rows[pmax(first, findInterval(key(donor), key(subject)[rows]))]
}

# `predict` takes up to `batch` names of variables. It gives a list, by variable and then by
# shuffle, of what predict_for_scoring() does.
new_shuffler <- function(fit, model, data, positions, from, scoring) {
  # The intact rows have already raised any warning about these values.
  predict <- function(model, data) suppressWarnings(predict_for_scoring(model, data, scoring))
  if (!inherits(fit, "net_fit")) {
    return(list(batch = 1, predict = function(variable) {
      at <- positions[[variable]]
      lapply(seq_len(ncol(from)), function(shuffle) {
        predict(model, with_column(data, at, take_rows(column_of(data, at), from[, shuffle])))
      })
    }))
  }
  fit <- check_fit(fit)
  changer <- suppressWarnings(new_changer(fit, data))
  width <- length(fit$model$centre) + length(scoring$risk_times)
  list(batch = 2e6 / length(from) / width, predict = function(variables) {
    request <- changed_rows(changer, variables, from)
    stacked <- predict(scorable_request(fit, request), NULL)
    lost <- c(request$unknown, if (!is.null(stacked$risk)) request$unplaced)
    if (length(lost) > 0) stacked[[1]][lost] <- NA
    starts <- seq(0L, by = nrow(from), length.out = request$rows / nrow(from))
    lapply(starts, function(start) block_rows(stacked, (start + 1L):(start + nrow(from))))
  })
}

# Without new data a fit predicts from the outputs that it holds, so it is given the request's.
scorable_request <- function(fit, request) {
  fit[c("outputs", "n", "strata", "na.action", "stripped")] <-
    list(request$outputs, request$rows, request$strata, NULL, FALSE)
  model <- as_scorable(fit)
  if (!is.null(model$strata)) model$strata <- function(data) NULL
  model
}
