# The limits that net_bootstrap() sets around a prediction.

prediction_limits <- function(fit, learner, request, estimate, resamples, level) {
  arguments <- list(request = request)
  if (request$type == "lp" && head_can(fit$head, "proportional")) {
    arguments$anchor <- list(data = learner$data, mean = mean_lp(fit, learner$data, request))
  }
  centre <- estimate <- as.vector(estimate)
  shrunken <- !is_unshrunken(fit)
  if (shrunken && !is_default(learner$options, learner$search)) {
    learner$options <- learner$options[intersect(names(learner$options), model_options)]
    learner$search <- NULL
    centre <- as.vector(suppressWarnings(
      do.call(bootstrap_prediction, c(list(refit(learner)), arguments))
    ))
  }
  draws <- bootstrap_draws(learner, bootstrap_prediction, arguments, resamples)
  link <- prediction_link(fit, request, length(estimate))
  unseen <- if (shrunken) unseen_variance(fit, learner, request, link)
  limits <- linked_limits(link$to(centre), link$to(draws), attr(draws, "df"), unseen, level)
  limits <- link$from(limits)
  if (request$type == "quantile") limits <- with_unreached(limits, estimate, draws, level, fit)
  structure(
    data.frame(
      lower = pmin(limits[, 1], estimate, na.rm = request$type == "quantile"),
      upper = pmax(limits[, 2], estimate)
    ),
    description = paste0(
      percent(level), " intervals from ", ncol(draws), " bootstrap fits",
      if (shrunken) " of the default model, widened for its bias"
    ),
    failures = attr(draws, "failures")
  )
}

# A resample is worth half the subjects, so its mean lies from a shrunken estimate in the direction
# of the bias. `unseen` is NULL without shrinkage.
linked_limits <- function(centre, draws, df, unseen, level) {
  mean <- rowMeans(draws, na.rm = TRUE)
  variance <- rowSums((draws - mean)^2, na.rm = TRUE) / (rowSums(!is.na(draws)) - 1)
  critical <- stats::qt((1 + level) / 2, c(df, Inf))
  margin <- sqrt(critical[1]^2 * variance + critical[2]^2 * (unseen %||% 0))
  corrected <- if (is.null(unseen)) centre else centre + (centre - mean)
  cbind(pmin(centre, corrected) - margin, pmax(centre, corrected) + margin)
}

# Each prediction's variance on the `link` from effects too weak for the data to show. It is found
# by moving one score at a time by their size.
unseen_variance <- function(fit, learner, request, link) {
  sizes <- rep_len(unseen_sizes(fit, learner), fit$model$scores)
  moves <- diag(sizes, length(sizes))
  # Quantiles move together, as they cannot cross.
  if (head_can(fit$head, "quantiles")) moves <- matrix(sizes)
  moved <- function(move) {
    fit$model$centre[seq_along(move)] <- fit$model$centre[seq_along(move)] + move
    link$to(as.vector(suppressWarnings(bootstrap_prediction(fit, request))))
  }
  Reduce(`+`, lapply(asplit(moves, 2), function(move) ((moved(move) - moved(-move)) / 2)^2))
}

# The size of those effects in each score's own units. `noise` is the variance of one event.
unseen_sizes <- function(fit, learner) {
  learner$weights <- learner$weights %||% rep(1, nrow(learner$data))
  observed <- learner_observed(learner)
  values <- observed[["values"]] %||% cbind(observed$status > 0)
  known <- stats::complete.cases(values) & observed$weights > 0
  weights <- observed$weights[known]
  values <- values[known, , drop = FALSE]
  unit <- learner$unit[known]
  events <- if (learner$counted) sum(weights) else length(unique(unit))
  share <- column_means(values, weights)
  noise <- 1
  if (head_can(fit$head, "survival")) {
    events <- if (learner$counted) sum(weights * values) else length(unique(unit[values]))
    noise <- exp(2 * (fit$model$head$spread$log_scale %||% 0))
  } else if (head_can(fit$head, "counts")) {
    events <- events * pmin(share, 1)
    noise <- 1 / pmax(share, 1)
  } else if (fit$y$kind == "regression") {
    fitted <- as.matrix(suppressWarnings(stats::predict(fit, learner$data)))[known, , drop = FALSE]
    errors <- as.vector(values) - fitted
    noise <- colSums(weights * errors^2, na.rm = TRUE) / colSums(weights * !is.na(errors))
  } else {
    events <- events * mean(pmin(share, 1 - share))
  }
  sqrt(1.5 * noise / sqrt(pmax(events, 1)))
}

# Functions `to` and `from` a scale on which the predictions are nearer normal. Each value is kept
# a little inside its range, and a limit that reaches so far is the end of the range.
prediction_link <- function(fit, request, size) {
  type <- request$type
  shares <- type %in% c("survival", "cif", "rmst") ||
    inherits(fit, "mlp_fit") && fit$y$kind != "regression"
  if (shares) {
    most <- if (type == "rmst") rep(request$times, each = size / length(request$times)) else 1
    edge <- stats::qlogis(1e-4)
    return(list(
      to = function(values) {
        pmin(pmax(stats::qlogis(pmin(values / pmax(most, 1e-300), 1)), edge), -edge)
      },
      from = function(values) {
        most * ifelse(abs(values) >= -edge, values > 0, stats::plogis(values))
      }
    ))
  }
  if (type == "quantile") {
    last <- fit$last_time
    return(list(to = function(times) log(pmax(replace(times, is.na(times), last), 1e-6 * last)),
                from = exp))
  }
  if (type == "cumhaz" || head_can(fit$head, "counts")) {
    return(list(to = function(values) log(pmax(values, 1e-8)),
                from = function(values) exp(values) * (values > log(1e-8))))
  }
  list(to = identity, from = identity)
}

# A quantile that a curve never reaches lies after the follow-up, by an unknown amount. It was
# taken to be the last time, which hides spread, so the lower limit is at most the percentile.
with_unreached <- function(limits, estimate, draws, level, fit) {
  for (row in which(is.na(estimate) | rowSums(is.na(draws)) > 0)) {
    times <- replace(draws[row, ], is.na(draws[row, ]), Inf)
    low <- stats::quantile(times, (1 - level) / 2, names = FALSE, type = 1)
    limits[row, 1] <- if (all(is.na(draws[row, ]))) NA else min(limits[row, 1], low)
  }
  if (head_can(fit$head, "baseline")) limits[which(limits[, 2] >= fit$last_time), 2] <- NA
  limits
}
