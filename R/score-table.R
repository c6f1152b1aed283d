# From predictions to a table of estimates with intervals.

# Each metric's range, and 1 where higher is better, -1 where lower is, 0 where 1 is the ideal.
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
  r_squared = c(-Inf, 1, 1)
)

# One table with a `model` column, and the curves asked for as attributes.
score_predictions <- function(by_model, observed, scoring) {
  rows <- scorable_rows(by_model, observed)
  left_out <- length(observed$weights) - length(rows)
  observed <- with_censoring(narrow_to(observed, rows), scoring)
  by_model <- lapply(by_model, narrow_to, rows)
  beyond <- scoring$times[scoring$times > observed$censoring$reach]
  if (length(beyond) > 0) {
    warn(
      "Follow-up in the scored rows ends before {.val {beyond}}, so there are no scores there.",
      "follow_up"
    )
  }
  stacked <- function(make) stack_frames(lapply(by_model, make), "model")
  table <- stacked(function(predicted) {
    stack_frames(lapply(setdiff(scoring$metrics, curve_names), function(metric) {
      metric_rows(metric, predicted, observed, scoring)
    }))
  })
  table <- table %||% abort("{.arg metrics} must name at least one metric beside the curves.")
  for (curve in intersect(curve_names, scoring$metrics)) {
    attr(table, curve) <- stacked(function(one) score_curve(curve, one, observed, scoring))
  }
  structure(table, n = length(rows), left_out = left_out)
}

metric_rows <- function(metric, predicted, observed, scoring) {
  measures <- metric_functions(scoring$kind)[[metric]](predicted, observed, scoring)
  values <- vapply(measures, function(measure) {
    limits <- measure_limits(
      measure, observed$id, scoring$level, metric_facts[metric, 1:2], metric == "oe_ratio"
    )
    c(time = measure$time %||% NA, estimate = measure$estimate, limits)
  }, numeric(4))
  values[!is.finite(values)] <- NA
  data.frame(metric = metric, t(values))
}

measure_limits <- function(measure, id, level, bounds = c(-Inf, Inf), logged = FALSE) {
  if (!is.finite(measure$estimate)) {
    return(c(lower = NA_real_, upper = NA_real_))
  }
  influence <- measure$influence
  if (!is.null(id) && !is.null(influence)) influence <- rowsum(influence, id, reorder = FALSE)
  error <- measure$error %||% sqrt(sum(influence^2))
  margin <- c(lower = -1, upper = 1) * stats::qnorm((1 + level) / 2) * error
  estimate <- measure$estimate
  limits <- if (logged) estimate * exp(margin / estimate) else estimate + margin
  pmin(pmax(limits, bounds[[1]]), bounds[[2]])
}

# Tuning and importance compare one number: a metric with a better direction, averaged over times.
ranking_request <- function(models, observed, metric, preferred, ...) {
  available <- available_metrics(models[[1]]$kind, observed, FALSE)
  ranking <- intersect(rownames(metric_facts)[metric_facts[, "better"] != 0], available)
  metric <- one_of(metric %||% intersect(preferred, ranking)[1], ranking, "metric")
  score_request(models, observed, metric, ...)
}

# Binds frames by row; with `key`, their names become a first column of that name.
stack_frames <- function(frames, key = NULL) {
  frames <- Filter(Negate(is.null), frames)
  stacked <- do.call(rbind, c(unname(frames), make.row.names = FALSE))
  if (length(frames) == 0 || is.null(key)) {
    return(if (length(frames) > 0) stacked)
  }
  labels <- rep(names(frames), vapply(frames, nrow, integer(1)))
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
  print(table[!empty | names(table) == "estimate"], digits = digits, row.names = FALSE, ...)
  invisible(x)
}

percent <- function(level) paste0(format(100 * level), "%")
