#' Permutation importance
#'
#' How much worse the model scores when one variable is shuffled across rows. A variable is a
#' column of the data, so a factor's levels, a spline's basis and all interactions move together.
#'
#' Use rows that the model was not trained on: on its own rows, a network also gets credit for the
#' noise it has learnt. Variables that carry the same information share their importance.
#'
#' Subjects are shuffled, not rows. With `id`, all of a subject's rows take their values from one
#' other subject: for (start, stop] rows, the value that it had when the row starts. With weights,
#' a subject gives its values to others in proportion to its weight.
#'
#' @param fit A fit from [survnet()], [mlp_fit()] or [net_tune()], or another package's model that
#'   [net_score()] takes.
#' @param data Rows with their outcome.
#' @param variables Names of the variables. The default is all of the model's.
#' @param metric The metric of [net_score()] to use; one that has times is averaged over them. The
#'   default is `"harrell"` for survival (`"brier"` if you give `times`), `"log_loss"` for classes
#'   and `"rmse"` for means.
#' @param repeats How many shuffles to average. By default 5, and fewer for over 6,250 subjects,
#'   down to one for 25,000: by then a shuffle adds little to the sampling error.
#' @inheritParams net_score
#' @return A data frame, most important first, with columns `variable`, `importance` (the loss in
#'   the metric, so positive means useful), `lower` and `upper`. The intervals reflect the sampling
#'   of `data`, with the model held fixed. `plot()` returns a ggplot.
#' @seealso [net_effects()] for the direction and shape of each effect, and [net_shap()] to split
#'   one row's prediction among the variables.
#' @examples
#' set.seed(1)
#' train <- sample(nrow(gbsg), 400)
#' fit <- survnet(Surv(rfstime, status) ~ age + size + nodes + pgr, gbsg[train, ], threads = 1)
#' importance <- net_importance(fit, gbsg[-train, ])
#' importance
#' plot(importance)
#' @export
net_importance <- function(fit, data, variables = NULL, metric = NULL, repeats = NULL, times = NULL,
                           cause = NULL, weights = NULL, id = NULL, y = NULL, level = 0.95) {
  require_arguments("fit")
  model <- as_scorable(fit, parent.frame())
  data <- check_rows(data, "data")
  if (!is.null(repeats)) whole_number(repeats, "repeats", most = 1e4)
  seed <- draw_seeds(1)
  weights <- row_weights(rlang::enquo(weights), data)
  shared <- shared_outcome(list(model = model), data, y, weights,
                           row_labels(rlang::enquo(id), data, "id"))
  model <- shared$models[[1]]
  shared$observed$id <- shared$observed$id %||% fitted_id(shared$models, data)
  observed <- by_subject(shared$observed, predictor_columns(list(model), data))
  preferred <- c(if (!is.null(times)) "brier", "harrell", "log_loss", "rmse")
  scoring <- ranking_request(list(model), observed, metric, preferred, times, cause, level = level)
  metric <- scoring$metrics
  predicted <- predict_for_scoring(model, data, scoring)
  positions <- variable_positions(variables, model, data)
  rows <- in_standard_order(scorable_rows(list(predicted), observed), observed, predicted)
  predicted <- narrow_to(predicted, rows)
  observed <- with_censoring(narrow_to(observed, rows), scoring)

  threads <- if (inherits(best_fit(fit), "net_fit")) fit_threads(best_fit(fit)) else 1
  measure <- shuffle_measurer(predicted, observed, scoring, threads)
  intact <- measure(list(predicted))[[1]]
  if (is.na(intact$estimate)) {
    abort("{.arg data} has too few events or too little follow-up to score by {.val {metric}}.")
  }
  # Every variable gets the same shuffles, so that less of their difference is luck.
  from <- with_seed(seed, draw_donors(observed, repeats))
  shuffler <- new_shuffler(best_fit(fit), model, take_rows(data, rows), positions, from, scoring)
  table <- shuffle_losses(names(positions), shuffler, measure, intact, observed$id, scoring)
  verb_result(
    table[order(-table$importance), ], "net_importance",
    paste0(
      "Loss in ", metric, for_cause(scoring), " when a variable is shuffled in ", length(rows),
      " rows, with ", percent(level), " intervals"
    ),
    metric = metric
  )
}

# An order that does not depend on the data's, so that a seed gives the same subjects the same
# shuffles. Survival metrics are also quicker on sorted times.
in_standard_order <- function(rows, observed, predicted) {
  outcome <- observed[intersect(c("time", "start", "upper", "status", "values"), names(observed))]
  keys <- c(outcome, predicted[names(predicted) != "strata"], list(observed$weights))
  keys <- lapply(keys, function(key) if (is.matrix(key)) key[rows, 1] else key[rows])
  rows[do.call(order, unname(keys))]
}

# A function that gives the one measure of each of a list of predictions.
shuffle_measurer <- function(predicted, observed, scoring, threads) {
  score <- metric_functions(scoring$kind)[[scoring$metrics]]
  function(shuffles) {
    # A shuffle changes whose baseline a row gets, but not whom it is compared with.
    shuffles <- lapply(shuffles, `[[<-`, "strata", predicted$strata)
    if (scoring$metrics %in% c("harrell", "uno")) {
      return(concordance_measures(shuffles, observed, scoring, scoring$metrics == "uno", threads))
    }
    lapply(shuffles, function(after) {
      measures <- score(after, observed, scoring)
      if (length(measures) == 1) measures[[1]] else mean_measure(measures)
    })
  }
}

shuffle_losses <- function(variables, shuffler, measure, intact, id, scoring) {
  better <- metric_facts[scoring$metrics, "better"]
  loss_of <- function(measures) {
    estimate <- influence <- count <- 0
    for (found in measures) {
      if (!isTRUE(is.finite(found$estimate))) next
      estimate <- estimate + found$estimate
      influence <- influence + found$influence
      count <- count + 1
    }
    loss <- list(
      estimate = if (count > 0) better * (intact$estimate - estimate / count) else NA_real_,
      influence = intact$influence - influence / count
    )
    c(importance = loss$estimate, measure_limits(loss, id, scoring$level))
  }
  bar <- cli::cli_progress_bar("Variables", total = length(variables))
  losses <- lapply(in_chunks(length(variables), shuffler$batch), function(batch) {
    shuffles <- shuffler$predict(variables[batch])
    whole <- !vapply(shuffles, anyNA, NA, recursive = TRUE)
    measures <- matrix(list(), length(shuffles) / length(batch), length(batch))
    if (any(whole)) measures[whole] <- measure(shuffles[whole])
    losses <- apply(measures, 2, loss_of)
    cli::cli_progress_update(length(batch), id = bar)
    t(losses)
  })
  data.frame(variable = variables, do.call(rbind, losses), row.names = NULL)
}
