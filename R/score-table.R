# From predictions to a table of estimates with intervals.

# Each metric's range, and 1 where higher is better, -1 where lower is, 0 where neither is.
metric_facts <- rbind(
  harrell = c(least = 0, most = 1, better = 1),
  uno = c(0, 1, 1),
  auc = c(0, 1, 1),
  brier = c(0, 1, -1),
  ibs = c(0, 1, -1),
  oe_ratio = c(0, Inf, 0),
  slope = c(-Inf, Inf, 0),
  log_loss = c(0, Inf, -1),
  accuracy = c(0, 1, 1),
  rmse = c(0, Inf, -1),
  r_squared = c(-Inf, 1, 1),
  deviance = c(0, Inf, -1),
  pinball = c(0, Inf, -1),
  coverage = c(0, 1, 0),
  ici = c(0, 1, -1),
  e50 = c(0, 1, -1),
  e90 = c(0, 1, -1)
)

# A list of data frames: `scores`, the curves asked for, the `differences` between the `pairs` of
# models (a column of two names for each), and `sizes`. All but the last have a column `model`.
score_predictions <- function(by_model, observed, scoring, pairs = NULL) {
  rows <- scorable_rows(by_model, observed)
  sizes <- data.frame(n = length(rows), left_out = length(observed$weights) - length(rows))
  # Each survival metric sorts by time, which is quick when it has been done once.
  if (scoring$kind == "survival") rows <- rows[order(observed$time[rows])]
  observed <- with_censoring(narrow_to(observed, rows), scoring)
  sizes$reach <- observed$censoring$reach %||% Inf
  metrics <- metric_functions(scoring$kind)[setdiff(scoring$metrics, curve_names)]
  results <- lapply(by_model, function(predicted) {
    predicted <- narrow_to(predicted, rows)
    if (any(c(calibration_errors, "calibration") %in% scoring$metrics)) {
      predicted$smooth <- smooth_fits(predicted, observed, scoring)
    }
    measures <- lapply(metrics, function(metric) metric(predicted, observed, scoring))
    scores <- stack_frames(Map(metric_rows, measures, names(measures), list(observed$id),
                               scoring$level), "metric")
    list(measures = measures, frames = c(
      list(scores = scores), score_curves(predicted, observed, scoring)
    ))
  })
  if (length(metrics) == 0) pairs <- NULL
  differences <- stack_frames(lapply(seq_len(length(pairs) / 2), function(column) {
    pair <- pairs[, column]
    rows <- Map(difference_rows, results[[pair[1]]]$measures, results[[pair[2]]]$measures,
                list(observed$id), scoring$level)
    data.frame(model = pair[1], reference = pair[2], stack_frames(rows, "metric"))
  }))
  frames <- stack_results(lapply(results, `[[`, "frames"), "model")
  c(frames, list(differences = differences, sizes = sizes))
}

metric_rows <- function(measures, metric, id, level) {
  measure_rows(measures, function(measure) {
    measure_limits(measure, id, level, metric_facts[metric, 1:2], metric == "oe_ratio")
  })
}

# Both models are scored on the same rows, so their influences are subtracted row by row.
difference_rows <- function(measures, references, id, level) {
  differences <- Map(function(measure, reference) {
    c(combine_measures(list(measure, reference), c(1, -1)), list(time = measure$time))
  }, measures, references)
  measure_rows(differences, function(difference) {
    limits <- measure_limits(difference, id, level)
    error <- diff(limits)[[1]] / (2 * stats::qnorm((1 + level) / 2))
    c(limits, p_value = 2 * stats::pnorm(-abs(difference$estimate) / error))
  })
}

measure_rows <- function(measures, describe) {
  values <- do.call(rbind, lapply(measures, function(measure) {
    c(time = measure$time %||% NA, estimate = measure$estimate, describe(measure))
  }))
  values[!is.finite(values)] <- NA
  as.data.frame(values)
}

# A subject's rows move an estimate together.
by_id <- function(influence, id) {
  if (is.null(id) || !anyDuplicated(id)) influence else rowsum(influence, id, reorder = FALSE)
}

measure_limits <- function(measure, id, level, bounds = c(-Inf, Inf), logged = FALSE) {
  if (!is.finite(measure$estimate)) {
    return(c(lower = NA_real_, upper = NA_real_))
  }
  error <- measure$error %||% sqrt(sum(by_id(measure$influence, id)^2))
  margin <- c(lower = -1, upper = 1) * stats::qnorm((1 + level) / 2) * error
  estimate <- measure$estimate
  limits <- if (logged) estimate * exp(margin / estimate) else estimate + margin
  pmin(pmax(limits, bounds[[1]]), bounds[[2]])
}

# Stacks like-named frames of several results, with `labels` in a first column `key`.
stack_results <- function(results, key, labels = names(results)) {
  parts <- unique(unlist(lapply(results, names)))
  lapply(stats::setNames(nm = parts), function(part) {
    stack_frames(lapply(results, `[[`, part), key, labels)
  })
}

# Binds frames by row; with `key`, their `labels` become a first column of that name.
stack_frames <- function(frames, key = NULL, labels = names(frames)) {
  present <- !vapply(frames, is.null, logical(1))
  if (!any(present)) {
    return(NULL)
  }
  stacked <- do.call(rbind, c(unname(frames[present]), make.row.names = FALSE))
  if (is.null(key)) {
    return(stacked)
  }
  labels <- rep(labels[present], vapply(frames[present], nrow, integer(1)))
  cbind(stats::setNames(data.frame(labels), key), stacked)
}

# The verbs' results are data frames with a class for print() and plot(), and a heading.
verb_result <- function(table, class, heading, ...) {
  rownames(table) <- NULL
  structure(table, heading = heading, ..., class = c(class, "net_table", "data.frame"))
}

#' @export
print.net_table <- function(x, digits = 3, ...) {
  writeLines(strwrap(attr(x, "heading")))
  table <- as.data.frame(x)
  # A column such as `time` is empty for some kinds of model.
  empty <- vapply(table, function(column) length(column) > 0 && all(is.na(column)), logical(1))
  print(table[!empty | names(table) == "estimate"], digits = digits, row.names = FALSE,
        na.print = "NA", ...)
  invisible(x)
}

percent <- function(level) paste0(format(100 * level), "%")
