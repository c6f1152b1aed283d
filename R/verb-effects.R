#' Effect curves and averaged contrasts
#'
#' A network has no coefficients, but it can answer the question that a hazard ratio answers. One
#' variable is set to the same value for everyone, the others are left as they are, and the
#' predictions are averaged. Each value is then compared with a reference value.
#'
#' | model | `average` | `estimate` |
#' |---|---|---|
#' | Cox, without `times` | mean log relative hazard | hazard ratio |
#' | survival, with `times` | mean risk by `time` | risk difference |
#' | classes | mean probability | difference in probability |
#' | means | mean prediction | difference in means |
#'
#' The hazard ratio is the geometric mean of the rows' own ratios, which for a linear Cox model is
#' the usual one. Other heads have no single hazard ratio, so their `times` default to the fit's
#' median event time. A variable that only defines strata has none either, and is left out unless
#' you give `times`.
#'
#' These describe the model, not what an intervention would do. Where variables are strongly
#' related, the averages include combinations that do not occur in the data.
#'
#' @param data The rows to average over; with `resamples`, the data that `fit` was trained on.
#' @param type `"curve"` compares up to 21 values, from the 2.5th to the 97.5th percentile, with
#'   the median. `"contrast"` compares the upper quartile with the lower. For a factor, the `x` of
#'   `factor(x)`, or a number with at most five values, both compare each value with the first.
#' @param at A named list of values to use instead, such as `list(age = c(50, 70))`. The first is
#'   the reference. Its names count among `variables`.
#' @param times Times at which to compare risks.
#' @param resamples The number of bootstrap fits for intervals, as in [net_bootstrap()]. The default
#'   gives no intervals.
#' @param weights Case weights for the average: a column of the data or a vector. Bootstrap fits use
#'   them too if `fit` was weighted.
#' @inheritParams net_importance
#' @return A data frame with columns `variable`, `level` (the value as text), `value` (as a number,
#'   if it is one), `reference`, `time` or `outcome` where they apply, `average`, `estimate`,
#'   `lower` and `upper`. `plot()` returns a ggplot.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ karno + celltype + age, veteran, threads = 1)
#' net_effects(fit, veteran, type = "contrast")
#' net_effects(fit, veteran, at = list(karno = c(40, 80)), times = 90)
#' plot(net_effects(fit, veteran))
#' @export
net_effects <- function(fit, data, variables = NULL, type = "curve", at = NULL, times = NULL,
                        cause = NULL, resamples = 0, weights = NULL, id = NULL, y = NULL,
                        level = 0.95) {
  require_arguments("fit")
  model <- as_scorable(fit)
  data <- check_rows(data, "data")
  one_of(type, c("curve", "contrast"), "type")
  check_level(level)
  if (!is.null(at) && !(is.list(at) && rlang::is_dictionaryish(at))) {
    abort("{.arg at} must be a named list, such as {.code list(age = c(50, 70))}.")
  }
  if (length(at) > 0) some_of(names(at), model$variables, "at")
  scale <- effect_scale(model, times, cause)
  variables <- effect_variables(model, c(variables, names(at)), scale)
  extras <- rlang::enquos(weights = weights, id = id)
  # Predicting the data as it is reports its faults once, and not for every value tried.
  columns <- colnames(effect_predictions(model, data, scale))
  positions <- variable_positions(variables, model, data)
  grids <- Map(function(name, position) {
    effect_grid(column_of(data, position), name, at[[name]], type, name %in% model$categories)
  }, names(positions), positions)
  question <- list(
    data = data, weights = row_weights(extras$weights, data), scale = scale,
    positions = positions, grids = grids
  )

  effects <- average_effects(model, question)
  table <- effect_labels(grids, scale, columns, nrow(effects))
  limits <- data.frame(lower = NA_real_, upper = NA_real_)
  if (whole_number(resamples, "resamples", 0, 1e5) > 0) {
    if (is.null(best_fit(fit)$weights)) extras$weights <- NULL
    learner <- bootstrap_learner(fit, data, y, extras, parent.frame())
    limits <- bootstrap_limits(
      learner, refitted_effects, list(question = question), resamples, level, nrow(effects)
    )
  }
  table <- data.frame(table, effects, limits)
  table <- table[order(match(table$variable, names(grids))), ]
  if (type == "contrast") table <- table[table$level != table$reference, ]
  verb_result(
    table, "net_effects",
    paste0(
      "Estimate: ", scale$name, for_cause(scale), " against the reference, averaged over ",
      nrow(data), " rows", if (resamples > 0) paste(", with", attr(limits, "description"))
    ),
    scale = scale$name, type = type, failures = attr(limits, "failures")
  )
}

effect_scale <- function(model, times, cause) {
  if (model$kind != "survival") {
    if (!is.null(c(times, cause))) abort("{.arg times} and {.arg cause} are for survival models.")
    quantity <- if (model$kind == "regression") "means" else "probability"
    return(list(name = paste("difference in", quantity)))
  }
  cause <- chosen_cause(cause, model$causes)
  if (is.null(times) && model$proportional) {
    return(list(name = "hazard ratio", cause = cause))
  }
  times <- check_horizons(times %||% model$typical_time)
  list(name = "risk difference", cause = cause, times = times)
}

effect_variables <- function(model, named, scale) {
  without_ratio <- if (scale$name == "hazard ratio") model$only_strata
  strata <- Filter(function(name) is.character(named) && name %in% named, without_ratio)
  if (length(strata) > 0) {
    abort(c(
      "{.var {strata[1]}} only defines strata, so it has no hazard ratio.",
      i = "Give {.arg times} to compare its risks."
    ), "argument")
  }
  named %||% setdiff(model$variables, without_ratio)
}

effect_predictions <- function(model, data, scale) {
  switch(scale$name,
    "hazard ratio" = as.matrix(model$lp(data, scale$cause)),
    "risk difference" = model$risk(data, scale$times, scale$cause),
    model$means(data)
  )
}

# The values to try, in the column's own type, and which of them is the reference.
effect_grid <- function(column, name, given, type, is_category) {
  if (!is.null(dim(column))) abort("{.val {name}} is a matrix, so it cannot be set to one value.")
  known <- sort(column, method = "radix")
  continuous <- is.numeric(unclass(column)) && !is.factor(column) && !is_category
  if (!is.null(given)) {
    return(list(values = given_values(given, known, name, continuous), reference = 1))
  }
  if (length(known) == 0) abort("{.val {name}} is missing in every row.")
  if (!continuous || length(unique(known)) <= 5) {
    return(list(values = unique(known), reference = 1))
  }
  quantiles <- function(shares) unique(known[ceiling(shares * length(known))])
  if (type == "contrast") {
    values <- quantiles(c(0.25, 0.75))
    return(list(values = if (length(values) == 2) values else range(known), reference = 1))
  }
  values <- quantiles(c(0.025, 1:19 / 20, 0.975))
  list(values = values, reference = match(quantiles(0.5), values))
}

given_values <- function(given, known, name, continuous) {
  values <- if (continuous) given else known[match(as.character(given), as.character(known))]
  usable <- is.atomic(values) && !anyNA(values) && length(unique(values)) >= 2
  if (usable && continuous) {
    usable <- is.numeric(values) == is.numeric(known) && all(is.finite(values))
  }
  if (!usable) {
    abort("{.arg at} needs two or more values that {.val {name}} can take, not {shown(given)}.")
  }
  unique(values)
}

# One row for each value of each variable, repeated for each column of the prediction.
average_effects <- function(model, question) {
  data <- question$data
  parts <- Map(function(position, grid) {
    do.call(rbind, lapply(seq_along(grid$values), function(index) {
      changed <- with_column(data, position, rep(grid$values[index], nrow(data)))
      predictions <- suppressWarnings(effect_predictions(model, changed, question$scale))
      weights <- (question$weights %||% 1) * stats::complete.cases(predictions)
      colSums(predictions * weights, na.rm = TRUE) / sum(weights, na.rm = TRUE)
    }))
  }, question$positions, question$grids)
  differences <- Map(function(averages, grid) {
    sweep(averages, 2, averages[grid$reference, ])
  }, parts, question$grids)
  estimate <- as.vector(do.call(rbind, differences))
  data.frame(
    average = as.vector(do.call(rbind, parts)),
    estimate = if (question$scale$name == "hazard ratio") exp(estimate) else estimate
  )
}

refitted_effects <- function(fit, question) average_effects(as_scorable(fit), question)$estimate

effect_labels <- function(grids, scale, columns, size) {
  table <- stack_frames(lapply(grids, function(grid) {
    values <- grid$values
    number <- is.numeric(values)
    level <- if (number) as.character(signif(unclass(values), 7)) else as.character(values)
    data.frame(
      level = level, value = if (number) as.double(unclass(values)) else NA_real_,
      reference = level[grid$reference]
    )
  }), "variable")
  count <- size / nrow(table)
  column <- rep(seq_len(count), each = nrow(table))
  table <- table[rep(seq_len(nrow(table)), count), ]
  table$time <- scale$times[column]
  if (is.null(scale$times) && count > 1) table$outcome <- (columns %||% seq_len(count))[column]
  table
}
