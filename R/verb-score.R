#' Score a model on new data
#'
#' Measures discrimination, calibration and overall error, each with a confidence interval, and
#' computes calibration and decision curves. Several models are also compared in pairs.
#'
#' @section Survival metrics:
#' * `harrell`, `uno`: concordance of the `"lp"` prediction, as [survival::concordance()] gives with
#'   `timewt = "n"` and `"n/G2"`. A stratified model is judged within its strata. A model without
#'   such a score, as a forest, ranks by its mean risk at the deciles of the event times.
#' * `auc`: the chance that someone with the event by `time` was given a higher risk than someone
#'   without.
#' * `brier`: the mean squared error of the risk at `time`.
#' * `ibs`: the Brier score averaged from 0 to the last of `times`, in 30 even steps, each value
#'   holding until the next.
#' * `oe_ratio`: the observed risk at `time` over the mean predicted risk. The ideal is 1.
#' * `slope`: the calibration slope; under 1, predictions are too extreme. For Cox models it is the
#'   coefficient of `"lp"` in a Cox regression. If any model is of another kind, it is that of the
#'   predicted risk in a complementary log-log regression at each time.
#' * `ici`, `e50`, `e90`: the mean, median and 90th percentile of the distance between a predicted
#'   risk and the smooth calibration curve. Noise alone keeps them above 0, more so in small data.
#'
#' `auc`, `brier` and `ibs` equal those of `riskRegression::Score()` with a Kaplan-Meier model for
#' censoring, which is estimated from `newdata`. A time past the end of its follow-up gets `NA` and
#' a warning, and `ibs` stops at the time before. What the rows cannot estimate is `NA`.
#'
#' With competing risks, the risk is the cumulative incidence of `cause`, and people with another
#' event count as controls. Concordance and the Cox slope are cause-specific: they censor the other
#' events. But if any model describes only cumulative incidence, as Fine-Gray's does, all are ranked
#' by it, and people with another event stay in the comparison (Wolbers' concordance).
#'
#' Interval-censored rows get `harrell`, over the pairs whose intervals do not overlap.
#' Multi-state models cannot be scored.
#'
#' @section Landmarks and (start, stop] rows:
#' With a `landmark`, those still at risk at that time are scored on their risk of an event between
#' then and each of `times`, predicted from their covariates as they stood then. A subject's rows
#' are found by `id`, and followed to the first event or gap. Each landmark gets its own scores.
#'
#' Without one, (start, stop] rows get `harrell` and the Cox slope. Follow-up from time 0 that was
#' only cut into pieces is joined again by `id`, and gets every metric.
#'
#' @section Classes and means:
#' Classes get `log_loss`, `accuracy`, `auc`, `ici`, `e50` and `e90` (with more than two, the mean
#' of each class against the rest). Two classes also get `brier`, `oe_ratio` and `slope`. A row of
#' binomial counts scores as that many subjects, and is one cluster in the intervals.
#'
#' Means get `rmse` and `r_squared`, and a Poisson model its mean `deviance`. Quantiles get the
#' `pinball` loss; `coverage`, the share of outcomes from the lowest quantile to the highest (at or
#' under it, if there is one); and as calibration the share at or under each. With several responses
#' or quantiles, a loss is the mean over them.
#'
#' @section Curves:
#' Calibration is shown in two ways. Points set observed against mean predicted values in up to ten
#' groups of equal size; for survival, by Kaplan-Meier or Aalen-Johansen. The smooth curve regresses
#' the outcome on a restricted cubic spline of the prediction. For survival that is a Cox or
#' Fine-Gray regression on the complementary log-log of the risk, with three knots and follow-up cut
#' at `time`. For classes it is logistic and for means least squares, with four knots.
#'
#' The decision curve is the net benefit of treating those whose risk reaches a threshold, beside
#' that of treating everyone. Curves are drawn for at most six of `times`.
#'
#' @param fit A model, or a named list of models to compare on the same rows. A model is a fit from
#'   [survnet()], [mlp_fit()], [net_tune()], [survival::coxph()], [survival::survreg()], [glm()] or
#'   [lm()]; one of their kin in rms and mgcv; a ranger forest; a `nnet::multinom()` fit; or any
#'   other with a `riskRegression::predictRisk()` method.
#' @param newdata Rows that the model was not trained on, with their outcome. Rows that lack an
#'   outcome or a prediction are left out and counted.
#' @param times Times at which to judge predicted risks. The default is the quartiles of the event
#'   times.
#' @param cause With competing risks, the name or number of the cause. The default is the first.
#' @param weights Case weights: a column of the data or a vector. Intervals treat them as sampling
#'   weights. Give 1 to score a weighted fit without weights.
#' @param id Which rows belong to one subject: a column of the data or a vector. For
#'   (start, stop] rows, `net_score()` defaults to the column that the model was fitted with.
#' @param y The outcome, for a fit without a formula.
#' @param metrics Names of the metrics and curves (`"calibration"`, `"decision"`) to compute. The
#'   default is all that apply.
#' @param tau Events after this time are left out of `harrell` and `uno`. Set it when few people
#'   remain at the end of follow-up, where `uno` is unstable.
#' @param level The confidence level.
#' @param landmark Times from which to predict. `times` stay on the data's own clock.
#' @param by Subgroups or centres to score apart: a column of the data or a vector.
#' @return A data frame with columns `metric`, `time`, `estimate`, `lower` and `upper`. Before them
#'   come `landmark`, `group` and `model` where there are such, and after them the number of rows
#'   `n` in a landmark or group. The intervals reflect the sampling of `newdata`, with the model
#'   held fixed. These attributes are data frames too:
#'
#'   * `"differences"`: each `model` minus each later one, its `reference`, with a paired interval
#'     and a `p_value`.
#'   * `"calibration"`, `"smooth"` and `"decision"`: the points and the curves.
#'
#'   `plot()` returns a ggplot.
#' @references Austin PC, Harrell FE, van Klaveren D (2020). Graphical calibration curves and the
#'   integrated calibration index (ICI) for survival models. *Statistics in Medicine* 39, 2714-2742.
#' @seealso [net_cv()] when there is no separate data to score on.
#' @examples
#' formula <- Surv(time, status) ~ age + sex + ph.karno
#' train <- lung[1:150, ]
#' fits <- list(network = survnet(formula, train, threads = 1), cox = coxph(formula, train))
#' score <- net_score(fits, lung[-(1:150), ], times = 300)
#' score
#' plot(score, "calibration")
#' net_score(fits$cox, lung[-(1:150), ], times = 300, metrics = "auc", landmark = 100, by = sex)
#' @export
net_score <- function(fit, newdata, times = NULL, cause = NULL, weights = NULL, id = NULL,
                      y = NULL, metrics = NULL, tau = NULL, level = 0.95, landmark = NULL,
                      by = NULL) {
  require_arguments("fit")
  several <- rlang::is_bare_list(fit)
  if (several && (length(fit) == 0 || !rlang::is_dictionaryish(fit))) {
    abort("A list given as {.arg fit} needs a different name for each model.")
  }
  models <- lapply(if (several) fit else list(model = fit), as_scorable, parent.frame())
  newdata <- check_rows(newdata, "newdata")
  weights <- row_weights(rlang::enquo(weights), newdata)
  id <- row_labels(rlang::enquo(id), newdata, "id")
  by <- rlang::enquo(by)
  groups <- row_groups(by, newdata)
  shared <- shared_outcome(models, newdata, y, weights, id)
  if (is.null(id) && !is.null(shared$observed$start)) {
    shared$observed$id <- fitted_id(models, newdata)
  }
  landmark <- check_landmarks(landmark)
  request <- function(observed) {
    score_request(shared$models, observed, metrics, times, cause, tau, level)
  }
  scored <- warning_once(lapply(landmark %||% list(NULL), function(at) {
    score_subjects(shared$models, newdata, shared$observed, groups, at, request)
  }))
  key <- if (!is.null(landmark)) "landmark"
  frames <- stack_results(lapply(scored, `[[`, "frames"), key, landmark)
  if (!several) frames <- lapply(frames, function(frame) frame[names(frame) != "model"])
  frames$differences <- directed(frames$differences)
  by <- column_named(rlang::quo_get_expr(by))
  heading <- score_heading(scored, frames$sizes, by)
  rlang::exec(
    verb_result, frames$scores, "net_score", heading,
    !!!frames[!names(frames) %in% c("scores", "sizes")],
    n = sum(frames$sizes$n), left_out = sum(frames$sizes$left_out), by = by
  )
}

# A difference says which model is better only in a metric with a better direction.
directed <- function(differences) {
  kept <- metric_facts[differences$metric, "better"] != 0
  if (any(kept)) data.frame(differences[kept, ], row.names = NULL)
}

score_subjects <- function(models, data, observed, groups, landmark, request) {
  changing <- predictor_columns(models, data)
  if (!is.null(changing) && !is.null(groups)) changing <- c(changing, list(groups))
  observed <- by_subject(observed, changing, landmark)
  rows <- attr(observed, "scored") %||% seq_len(nrow(data))
  joined <- length(rows) < nrow(data)
  if (joined) data <- take_rows(data, rows)
  observed <- narrow_to(observed, rows)
  scoring <- request(observed)
  by_model <- lapply(models, predict_for_scoring, data, scoring)
  pairs <- if (length(models) > 1) utils::combn(names(models), 2)
  score <- function(by_model, observed) {
    frames <- score_predictions(by_model, observed, scoring, pairs)
    if (!is.null(landmark) || !is.null(groups)) frames$scores$n <- frames$sizes$n
    frames
  }
  frames <- if (is.null(groups)) {
    score(by_model, observed)
  } else {
    score_groups(by_model, observed, groups[rows], score)
  }
  warn_of_follow_up(scoring$times, frames$sizes)
  list(frames = frames, scoring = scoring, subjects = joined && is.null(observed$start))
}

score_groups <- function(by_model, observed, groups, score) {
  usable <- scorable_rows(by_model, observed)
  members <- split(usable, groups[usable], drop = TRUE)
  if (length(members) == 0) abort("{.arg by} is missing in every row that can be scored.")
  frames <- stack_results(lapply(members, function(rows) {
    score(lapply(by_model, narrow_to, rows), narrow_to(observed, rows))
  }), "group")
  frames$sizes$left_out[1] <- length(groups) - sum(frames$sizes$n)
  frames
}

warn_of_follow_up <- function(times, sizes) {
  beyond <- times[times > min(sizes$reach)]
  if (length(beyond) > 0) {
    groups <- sizes$group[sizes$reach < max(times)]
    warn(c(
      "Follow-up in the scored rows ends before {.val {beyond}}, so there are no scores there.",
      i = if (length(groups) > 0) "So in {cli::qty(length(groups))}group{?s} {.val {groups}}."
    ), "follow_up")
  }
}

score_heading <- function(scored, sizes, by) {
  scoring <- scored[[1]]$scoring
  left_out <- sum(sizes$left_out)
  paste0(
    "Scores", for_cause(scoring),
    if (is.null(scoring$landmark)) {
      paste(" on", sum(sizes$n), if (scored[[1]]$subjects) "subjects" else "rows")
    } else {
      " on those at risk at the landmark"
    },
    if (left_out > 0) paste0(" (", left_out, " left out: missing values or no weight)"),
    if (!is.null(by)) paste0(", grouped by ", by),
    ", with ", percent(scoring$level), " intervals", ranking_note(scoring)
  )
}

for_cause <- function(scoring) if (!is.null(scoring$cause)) paste0(" for ", scoring$cause)

ranking_note <- function(scoring) {
  if (scoring$subdistribution && !is.null(scoring$ranking_times)) {
    "; concordance is that of cumulative incidence"
  }
}

#' @export
print.net_score <- function(x, digits = 3, ...) {
  print.net_table(in_decimals(x, digits), digits, ...)
  differences <- shown_differences(x)
  if (NROW(differences) > 0) {
    p <- differences$p_value
    differences$p_value <- ifelse(p < 0.001, "<0.001", sprintf("%.3f", p))
    cat("\n")
    differences <- verb_result(differences, NULL, "Paired differences, model minus reference")
    print(in_decimals(differences, digits), digits, ...)
  }
  invisible(x)
}

# The estimates as text with `digits` decimals. Those in the outcome's units may need more.
in_decimals <- function(table, digits, columns = c("estimate", "lower", "upper")) {
  columns <- intersect(columns, names(table))
  if (length(columns) == 0 || length(table[["metric"]]) == 0) {
    return(table)
  }
  size <- do.call(pmax, c(lapply(unname(as.list(table)[columns]), abs), 0, na.rm = TRUE))
  scaled <- table$metric %in% c("rmse", "pinball", "deviance") & size > 0
  decimals <- as.integer(pmin(digits + pmax(0, ifelse(scaled, -ceiling(log10(size)), 0)), 20))
  for (column in columns) {
    # Adding zero drops the sign of a rounded -0.
    values <- round(table[[column]], decimals) + 0
    table[[column]] <- ifelse(is.na(values), NA, sprintf("%.*f", decimals, values))
  }
  table
}

# Those that belong to the rows of `x`, which may be part of a result.
shown_differences <- function(x) {
  differences <- attr(x, "differences")
  for (key in intersect(c("landmark", "group", "model", "metric", "time"), names(differences))) {
    differences <- differences[differences[[key]] %in% x[[key]], ]
  }
  differences[differences$reference %in% x$model, ]
}
