#' Permutation importance
#'
#' How much worse the model scores when one variable is shuffled across rows. A variable is a
#' column of the data, so a factor's levels, a spline's basis and all interactions move together.
#'
#' Use rows that the model was not trained on: on its own rows, a network also gets credit for the
#' noise it has learnt. Variables that carry the same information share their importance.
#'
#' @section Shapley values:
#' To split each patient's own prediction among the variables, give the fit to the kernelshap
#' package. Further arguments go to `predict()`:
#'
#' ```r
#' kernelshap::kernelshap(fit, patients[variables], bg_X = background[variables],
#'                        type = "cif", times = 365)
#' ```
#'
#' @param fit A fit from [survnet()], [mlp_fit()], [net_tune()], [survival::coxph()], [glm()] or
#'   [lm()].
#' @param data Rows with their outcome.
#' @param variables Names of the variables. The default is all of the model's.
#' @param metric The metric of [net_score()] to use; one that has times is averaged over them. The
#'   default is `"harrell"` for survival (`"brier"` if you give `times`), `"log_loss"` for classes
#'   and `"rmse"` for means.
#' @param repeats How many shuffles to average.
#' @inheritParams net_score
#' @return A data frame, most important first, with columns `variable`, `importance` (the loss in
#'   the metric, so positive means useful), `lower` and `upper`. The intervals reflect the sampling
#'   of `data`, with the model held fixed. `plot()` returns a ggplot.
#' @seealso [net_effects()] for the direction and shape of each effect.
#' @examples
#' set.seed(1)
#' train <- sample(nrow(gbsg), 400)
#' fit <- survnet(Surv(rfstime, status) ~ age + size + nodes + pgr, gbsg[train, ], threads = 1)
#' importance <- net_importance(fit, gbsg[-train, ])
#' importance
#' plot(importance)
#' @export
net_importance <- function(fit, data, variables = NULL, metric = NULL, repeats = 5, times = NULL,
                           cause = NULL, weights = NULL, id = NULL, y = NULL, level = 0.95) {
  require_arguments("fit")
  model <- as_scorable(fit)
  data <- check_rows(data, "data")
  repeats <- whole_number(repeats, "repeats", most = 1e4)
  weights <- row_weights(rlang::enquo(weights), data)
  observed <- observed_rows(model, data, y, weights, row_labels(rlang::enquo(id), data, "id"))
  preferred <- c(if (!is.null(times)) "brier", "harrell", "log_loss", "rmse")
  scoring <- ranking_request(list(model), observed, metric, preferred, times, cause, level = level)
  metric <- scoring$metrics
  predicted <- predict_for_scoring(model, data, scoring)
  positions <- variable_positions(variables, model, data)
  rows <- scorable_rows(list(predicted), observed)
  data <- take_rows(data, rows)
  predicted <- narrow_to(predicted, rows)
  observed <- with_censoring(narrow_to(observed, rows), scoring)

  measure <- function(predicted) {
    mean_measure(metric_functions(scoring$kind)[[metric]](predicted, observed, scoring))
  }
  intact <- measure(predicted)
  if (is.na(intact$estimate)) {
    abort("{.arg data} has too few events or too little follow-up to score by {.val {metric}}.")
  }
  # Every variable gets the same shuffles, so that less of their difference is luck.
  shuffles <- lapply(draw_seeds(repeats), function(seed) with_seed(seed, sample.int(length(rows))))
  bar <- cli::cli_progress_bar("Variables", total = length(positions))
  table <- stack_frames(lapply(positions, function(position) {
    shuffled <- mean_measure(lapply(shuffles, function(shuffle) {
      changed <- with_column(data, position, take_rows(column_of(data, position), shuffle))
      # The intact rows have already raised any warning about these values.
      after <- suppressWarnings(predict_for_scoring(model, changed, scoring))
      after$strata <- predicted$strata
      if (anyNA(after, recursive = TRUE)) list(estimate = NA_real_) else measure(after)
    }))
    loss <- combine_measures(list(intact, shuffled), metric_facts[metric, "better"] * c(1, -1))
    cli::cli_progress_update(id = bar)
    data.frame(importance = loss$estimate, t(measure_limits(loss, observed$id, level)))
  }), "variable")
  verb_result(
    table[order(-table$importance), ], "net_importance",
    paste0(
      "Loss in ", metric, for_cause(scoring), " when a variable is shuffled in ", length(rows),
      " rows, with ", percent(level), " intervals"
    ),
    metric = metric
  )
}
