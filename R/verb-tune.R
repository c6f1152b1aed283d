#' Search over options and heads
#'
#' Races candidates through the folds of a cross-validation. All run on the first two folds; after
#' that, each fold is given only to the better half so far, and at least two go to the end. The
#' winner is then fitted on all rows.
#'
#' The winner's score flatters it, because it was picked for that score. For an honest figure pass
#' the result to [net_cv()], which repeats the search inside each of its folds.
#'
#' @inheritSection net_cv Parallel runs
#' @param grid The candidates: a named list of values to cross, such as
#'   `list(hidden = list(16, c(64, 64)), head = c("cox", "piecewise"))`, or a data frame with one
#'   candidate in each row. Names are `head`, `ties` or options of [net_control()].
#' @param ... Options that all candidates share.
#' @param folds The number of folds.
#' @param metric The metric of [net_score()] to rank by; one that has times is averaged over them.
#'   The default is `"ibs"` for survival (`"harrell"` where there is no `"ibs"`), `"log_loss"` for
#'   classes, `"rmse"` for means, `"deviance"` for counts and `"pinball"` for quantiles.
#' @inheritParams net_cv
#' @return A data frame with a row for each candidate, best first: its options, `folds` (how many
#'   it completed) and `estimate` (its mean score on those). The attribute `"fit"` is the winning
#'   fit, which `predict()` and the other verbs use when given the result. `plot()` shows the race.
#' @examples
#' set.seed(1)
#' tuned <- net_tune(Surv(time, status) ~ karno + celltype, veteran,
#'                   grid = list(hidden = c(0, 4, 16)), folds = 3, threads = 1)
#' tuned
#' predict(tuned, veteran[1:2, ], type = "survival", times = 90)
#' @export
net_tune <- function(object, data,
                     grid = list(hidden = list(16, c(64, 64), c(128, 128)), dropout = c(0, 0.2)),
                     ..., y = NULL, folds = 5, group = NULL, metric = NULL, times = NULL,
                     cause = NULL, weights = NULL, id = NULL, subset = NULL) {
  extras <- rlang::enquos(weights = weights, id = id, subset = subset, group = group)
  learner <- as_learner(object, data, y, extras, list(...), parent.frame())
  search <- list(
    candidates = grid_candidates(grid), folds = whole_number(folds, "folds", 2),
    metric = metric, times = times, cause = cause
  )
  learner <- with_cause(with_search(learner, search), cause)
  searched <- run_search(learner)
  fit <- with_seed(draw_seeds(1), refit(tuned_learner(learner, searched), list()))
  # The call should read as if the user had made this fit, so that it can be evaluated again.
  written <- c(if (!is.null(learner$formula)) list(data = substitute(data)), learner$written)
  for (name in names(written)) if (is.language(written[[name]])) fit$call[[name]] <- written[[name]]

  ranked <- searched$ranking
  scores <- searched$scores[ranked, , drop = FALSE]
  table <- data.frame(
    candidate_table(search$candidates)[ranked, , drop = FALSE],
    folds = searched$completed[ranked], estimate = rowMeans(scores, na.rm = TRUE)
  )
  table$estimate[is.nan(table$estimate)] <- NA
  rownames(scores) <- names(search$candidates)[ranked]
  verb_result(
    table, "net_tune",
    paste0("Search over ", nrow(table), " candidates by ", searched$metric, ", best first"),
    fit = fit, search = search, scores = scores, metric = searched$metric,
    failures = searched$failures
  )
}

#' @export
predict.net_tune <- function(object, ...) stats::predict(best_fit(object), ...)

best_fit <- function(object) {
  if (!inherits(object, "net_tune")) {
    return(object)
  }
  attr(object, "fit") %||% abort("This is only part of a {.fn net_tune} result, without its fit.")
}

# A list of option lists, each named by its own description.
grid_candidates <- function(grid) {
  if (!is.list(grid) || !rlang::is_dictionaryish(grid) || min(lengths(grid), length(grid)) == 0) {
    abort("The grid must be a named list of values, such as {.code list(hidden = c(8, 32))}.")
  }
  picks <- lapply(grid, seq_along)
  if (!is.data.frame(grid)) picks <- expand.grid(picks)
  grid <- lapply(grid, function(values) if (is.factor(values)) as.character(values) else values)
  candidates <- lapply(seq_along(picks[[1]]), function(row) {
    Map(function(values, pick) values[[pick[row]]], grid, picks)
  })
  lapply(candidates, check_options, tuning_checks())
  names(candidates) <- vapply(candidates, function(candidate) {
    paste(names(candidate), "=", vapply(candidate, toString, character(1)), collapse = "; ")
  }, character(1))
  candidates[!duplicated(names(candidates))]
}

candidate_table <- function(candidates) {
  options <- stats::setNames(nm = names(candidates[[1]]))
  as.data.frame(lapply(options, function(option) {
    values <- unname(lapply(candidates, `[[`, option))
    single <- all(vapply(values, rlang::is_scalar_atomic, logical(1)))
    if (single) unlist(values) else vapply(values, toString, character(1))
  }))
}

tuned_learner <- function(learner, searched) {
  learner$options <- override(learner$options, learner$search$candidates[[searched$ranking[1]]])
  learner[c("search", "untried")] <- list(NULL)
  learner
}

run_search <- function(learner) {
  search <- learner$search
  if (is.null(learner[["unit"]])) learner <- with_units(learner)
  folds <- assign_folds(learner, search$folds)
  model <- learner_model(learner, folds)
  learner["search"] <- list(NULL)
  observed <- learner_subjects(learner)
  scoring <- ranking_request(
    list(model), observed, search$metric, c("ibs", "harrell", "log_loss", "rmse"), search$times,
    learner$options[["cause"]] %||% search$cause
  )
  held_out <- split(seq_along(folds), folds)
  # Candidates share each fold's seed, so that less of their difference is luck.
  seeds <- draw_seeds(length(held_out))
  scores <- matrix(NA_real_, length(search$candidates), length(held_out))
  completed <- integer(nrow(scores))
  alive <- seq_len(nrow(scores))
  failures <- NULL
  for (round in c(list(1:2), as.list(seq_along(held_out))[-(1:2)])) {
    first <- round[1] == 1
    if (!first) alive <- utils::head(alive, max(2, ceiling(length(alive) / 2)))
    runs <- expand.grid(candidate = alive, fold = round)
    tasks <- Map(function(candidate, fold) {
      list(held_out = held_out[[fold]], options = search$candidates[[candidate]])
    }, runs$candidate, runs$fold)
    names(tasks) <- paste0("fold ", runs$fold, " of ", names(search$candidates)[runs$candidate])
    shared <- list(learner = learner, scoring = scoring)
    results <- run_tasks(tasks, predict_fold, shared, "Candidates", seeds[runs$fold], first)
    learner$untried <- NULL
    failures <- rbind(failures, attr(results, "failures"))
    for (fold in round) {
      by_model <- lapply(results[runs$fold == fold], `[[`, "predicted")
      fitted <- !vapply(by_model, is.null, logical(1))
      if (!any(fitted)) next
      done <- alive[fitted]
      scores[done, fold] <- fold_estimates(by_model[fitted], observed, held_out[[fold]], scoring)
      completed[done] <- completed[done] + 1L
    }
    loss <- -metric_facts[scoring$metrics, "better"] * rowMeans(scores, na.rm = TRUE)
    ranking <- order(-completed, loss)
    alive <- ranking[completed[ranking] == max(completed)]
  }
  if (is.na(loss[ranking[1]])) abort("No fold could be scored by {.val {scoring$metrics}}.")
  list(
    ranking = ranking, scores = scores, completed = completed, metric = scoring$metrics,
    failures = failures
  )
}

fold_estimates <- function(by_model, observed, held_out, scoring) {
  table <- score_fold(by_model, observed, held_out, scoring)
  if (is.null(table)) {
    return(NA)
  }
  tapply(table$estimate, factor(table$model, names(by_model)), mean, na.rm = TRUE)
}
