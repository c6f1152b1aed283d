#' Effect curves, contrasts and standardised survival
#'
#' A network has no coefficients, but it can answer the question that a hazard ratio answers. One
#' variable is set to the same value for everyone, the others are left as they are, and the
#' predictions are averaged. Each value is then compared with a reference value.
#'
#' | model | `scale` | `average` | `estimate` |
#' |---|---|---|---|
#' | Cox, without `times` | `"ratio"` | mean log relative hazard | hazard ratio |
#' | survival | `"risk"` | mean risk by `time` | risk difference |
#' | survival | `"survival"` | mean survival at `time` | survival difference |
#' | survival | `"rmst"` | mean time free of events up to `time` | its difference |
#' | classes | | mean probability | difference in probability |
#' | means | | mean prediction | difference in means |
#'
#' The hazard ratio is the geometric mean of the subjects' own ratios, which for a linear Cox model
#' is the usual one. Other heads have no single hazard ratio, so their `times` default to the fit's
#' median event time. A variable that only defines strata has none either, and is left out unless
#' you give `times`.
#'
#' These describe the model, not what an intervention would do. Where variables are strongly
#' related, the averages include combinations that do not occur in the data.
#'
#' @section Whom it averages over:
#' Subjects, not rows. With `id`, a subject's (start, stop] rows count as its first row, and its
#' other rows share one subject's weight. A large cohort is thinned to subjects that are evenly
#' spaced in the order of their predictions, so no random number is drawn: to 2,000 for a variable
#' with up to 5 values, 1,000 for up to 50 and otherwise 200, if it has over five times as many. The
#' printed heading says how many. A risk, or a difference of two, can then be off by about 0.005,
#' and intervals allow for it.
#'
#' @section Intervals:
#' A fit without shrinkage (`hidden = 0` and no `penalty`) is bootstrapped, and its intervals assume
#' that its formula is right.
#'
#' Any other fit draws each effect towards none, so no interval around its own effect would cover.
#' With `resamples`, each variable's effect is therefore estimated again without shrinkage, as for a
#' [linear()] term, and `average` and `estimate` are those of that model. The variable enters by its
#' categories, or as a restricted cubic spline. The default model adjusts for the other variables,
#' which takes about three fits for each variable. Hazard ratios get Wald intervals, whatever the
#' number of `resamples`. For other scales the last, unshrunken step is bootstrapped.
#'
#' Besides what [linear()] assumes, the effect must be about the same for everyone on the head's own
#' scale, such as log hazard or log odds. Heads that cut time assume no proportional hazards, so
#' each category gets its own baseline hazard. Intervals hold for each value and time on its own.
#'
#' A variable has `NA` limits, with a warning that says why, if it has over 20 categories or one
#' with under 5 events, if the others almost determine it, if it is continuous and the head cuts
#' time, or if the model is of quantiles.
#'
#' @param data The rows to average over; with `resamples`, the data that `fit` was trained on.
#' @param type `"curve"` compares up to 21 values, from the 2.5th to the 97.5th percentile, with
#'   the median. `"contrast"` compares the upper quartile with the lower. For a factor, the `x` of
#'   `factor(x)`, or a number with at most five values, both compare each value with the first.
#'   `"standardised"` gives the survival curve, or with competing risks the cumulative incidence,
#'   that the whole cohort would have at each of the values of `"contrast"`.
#' @param at A named list of values to use instead, such as `list(age = c(50, 70))`. The first is
#'   the reference. Its names count among `variables`.
#' @param times Times at which to compare. Standardised curves default to 50 over the follow-up.
#' @param resamples The number of bootstrap fits for intervals. The default gives no intervals.
#' @param weights,id Case weights, and labels of subjects: columns of the data or vectors. They
#'   default to the fit's own, where those are columns of `data`.
#' @param scale For survival, what to compare: see the table.
#' @inheritParams net_importance
#' @return A data frame with columns `variable`, `level` (the value as text), `value` (as a number,
#'   if it is one), `reference`, `time` or `outcome` where they apply, `average`, `estimate`, and
#'   the estimate's `lower` and `upper` limits. Standardised curves also have `average_lower` and
#'   `average_upper`. `plot()` returns a ggplot.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ karno + celltype + age + trt, veteran, threads = 1)
#' plot(net_effects(fit, veteran))
#' net_effects(fit, veteran, at = list(karno = c(40, 80)), type = "contrast", times = 90)
#' net_effects(fit, veteran, "trt", "contrast", times = 180, scale = "rmst", resamples = 50)
#' plot(net_effects(fit, veteran, "celltype", "standardised"))
#' @export
net_effects <- function(fit, data, variables = NULL, type = "curve", at = NULL, times = NULL,
                        cause = NULL, resamples = 0, weights = NULL, id = NULL, y = NULL,
                        level = 0.95, scale = NULL) {
  require_arguments("fit")
  model <- as_scorable(fit, parent.frame())
  trained <- best_fit(fit)
  if (inherits(trained, "net_fit")) trained <- check_fit(trained)
  data <- check_rows(data, "data")
  one_of(type, c("curve", "contrast", "standardised"), "type")
  check_level(level)
  if (whole_number(resamples, "resamples", 0, 1e5) == 1) whole_number(resamples, "resamples", 2)
  if (!is.null(at) && !(is.list(at) && rlang::is_dictionaryish(at))) {
    abort("{.arg at} must be a named list, such as {.code list(age = c(50, 70))}.")
  }
  if (length(at) > 0) some_of(names(at), model$variables, "at")
  scale <- effect_scale(model, trained, scale, type, times, cause)
  variables <- effect_variables(model, c(variables, names(at)), scale)
  extras <- rlang::enquos(weights = weights, id = id)
  # Predicting the data as it is reports its faults once, and not for every value tried.
  predictions <- effect_predictions(trained, data, scale, model)
  subjects <- averaged_subjects(trained, model, data, y, extras, predictions)
  positions <- variable_positions(variables, model, data)
  questions <- Map(function(name, position) {
    grid <- effect_grid(
      column_of(data, position), subjects, name, at[[name]], type, name %in% model$categories
    )
    c(grid, list(
      name = name, position = position, scale = scale,
      sample = sample_subjects(subjects, length(grid$values))
    ))
  }, names(positions), positions)

  effects <- if (resamples == 0) {
    model_effects(trained, data, questions, model)
  } else {
    if (is.null(trained[["weights"]])) extras$weights <- NULL
    learner <- bootstrap_learner(fit, data, y, extras, parent.frame())
    effects_with_errors(trained, learner, data, questions, resamples)
  }
  table <- stack_frames(
    Map(effect_table, effects, questions, list(colnames(predictions)), level), "variable"
  )
  if (type == "contrast") table <- table[!table$is_reference, ]
  table[c("is_reference", if (type != "standardised") c("average_lower", "average_upper"))] <- NULL
  verb_result(
    table, "net_effects", effects_heading(scale, questions, subjects, effects, level),
    scale = scale$name, type = type, failures = attr(effects, "failures")
  )
}

survival_scales <- c(
  ratio = "hazard ratio", risk = "risk difference", survival = "survival difference",
  rmst = "difference in restricted mean survival"
)

# What is compared: its `kind` and `name`, and any `cause` and `times`.
effect_scale <- function(model, fit, kind, type, times, cause) {
  if (is.null(model$kind) || is.null(model$variables)) {
    abort("A {.cls {class(fit)[1]}} fit does not say what it predicts, or from which variables.")
  }
  if (model$kind != "survival") {
    if (!is.null(c(times, cause, kind)) || type == "standardised") {
      abort("{.arg times}, {.arg cause}, {.arg scale} and standardised curves are for survival
             models.", "argument")
    }
    quantity <- if (model$kind == "regression") "means" else "probability"
    if (!is.null(model$quantiles)) quantity <- "quantiles"
    return(list(kind = "mean", name = paste("difference in", quantity)))
  }
  survival_effect_scale(model, survival_scale(model, kind, type, times), type, times, cause)
}

survival_effect_scale <- function(model, kind, type, times, cause) {
  if (kind %in% c("survival", "rmst") && !is.null(model$causes)) {
    check_all_causes(model, kind, cause)
  } else {
    cause <- chosen_cause(cause, model$causes)
  }
  if (kind != "ratio") {
    y <- model[["outcome"]]
    typical <- stats::median((y$upper %||% y$time)[y$status > 0])
    default <- if (type == "standardised") model$last_time * 1:50 / 50 else typical
    if (length(times %||% default) == 0) abort("{.arg times} is needed for this fit.", "argument")
    times <- check_horizons(times %||% default)
  }
  ratio_of <- if (kind == "ratio" && isTRUE(model$subdistribution)) "subdistribution "
  list(kind = kind, name = paste0(ratio_of, survival_scales[[kind]]), cause = cause, times = times)
}

survival_scale <- function(model, kind, type, times) {
  has_ratio <- isTRUE(model$proportional) && is.null(times) && type != "standardised"
  if (is.null(kind)) {
    curves <- type == "standardised" && is.null(model$causes)
    return(if (has_ratio) "ratio" else if (curves) "survival" else "risk")
  }
  if (one_of(kind, names(survival_scales), "scale") == "ratio" && !has_ratio) {
    abort("{.code scale = \"ratio\"} needs a Cox model, and has no {.arg times} or standardised
           curves.", "argument")
  }
  kind
}

check_all_causes <- function(model, kind, cause) {
  if (!is.null(cause) || isTRUE(model$subdistribution)) {
    abort(c(
      "{.code scale = \"{kind}\"} is about being free of every cause, not of one {.arg cause}.",
      i = "Use {.code scale = \"risk\"}."
    ), "argument")
  }
}

effect_variables <- function(model, named, scale) {
  without_ratio <- if (scale$kind == "ratio") model$only_strata
  strata <- Filter(function(name) is.character(named) && name %in% named, without_ratio)
  if (length(strata) > 0) {
    abort(c(
      "{.var {strata[1]}} only defines strata, so it has no hazard ratio.",
      i = "Give {.arg times} to compare its risks."
    ), "argument")
  }
  named %||% setdiff(model$variables, without_ratio)
}

# `effects` holds matrices of values by columns of the prediction: the `average` and `estimate`,
# and for intervals each one's variance, with its degrees of freedom `df`.
effect_table <- function(effects, question, columns, level) {
  values <- question$values
  scale <- question$scale
  number <- is.numeric(values)
  text <- if (number) as.character(signif(unclass(values), 7)) else readable(values)
  row <- as.vector(row(effects$average))
  column <- as.vector(col(effects$average))
  table <- list(
    level = text[row], value = if (number) as.double(unclass(values))[row] else NA_real_,
    reference = text[question$reference], is_reference = row == question$reference
  )
  table$time <- scale$times[column]
  if (is.null(scale$times) && max(column) > 1) {
    table$outcome <- (columns %||% unique(column))[column]
  }

  margin <- function(variance) {
    stats::qt((1 + level) / 2, effects$df %||% Inf) * sqrt(as.vector(variance %||% NA_real_))
  }
  estimate <- as.vector(effects$estimate)
  limits <- list(
    estimate = estimate, lower = estimate - margin(effects$estimate_variance),
    upper = estimate + margin(effects$estimate_variance)
  )
  if (scale$kind == "ratio") limits <- lapply(limits, exp)
  average <- as.vector(effects$average)
  most <- if (scale$kind == "rmst") table$time else 1
  list2DF(lapply(c(
    table, list(average = average), limits,
    bounded_limits(average, margin(effects$average_variance), most)
  ), rep_len, length(row)))
}

# Limits from 0 to `most`, by the delta method on the log odds.
bounded_limits <- function(average, margin, most) {
  share <- pmin(pmax(average / most, 1e-12), 1 - 1e-12)
  step <- margin / most / (share * (1 - share))
  limit <- function(sign) {
    ifelse(margin < 1e-12, average, most * stats::plogis(stats::qlogis(share) + sign * step)) + 0
  }
  list(average_lower = limit(-1), average_upper = limit(1))
}

effects_heading <- function(scale, questions, subjects, effects, level) {
  sizes <- unique(range(vapply(questions, function(question) length(question$sample$rows), 0)))
  paste0(
    "Estimate: ", scale$name, for_cause(scale), " against the reference, averaged over ",
    if (min(sizes) < length(subjects$rows)) paste(paste(sizes, collapse = " to "), "of "),
    subjects$count, " subjects",
    if (!is.null(attr(effects, "method"))) {
      paste0(", with ", percent(level), " intervals ", attr(effects, "method"))
    }
  )
}
