#' Cross-validate a network against the linear model
#'
#' Repeats the whole procedure in each fold, from scaling and early stopping to any tuning, and
#' scores it on the rows held out. The linear model is fitted on the same folds, and the paired
#' difference says whether the network is worth having.
#'
#' The linear model has the same formula and `hidden = 0`: Cox regression (Fine-Gray for that head;
#' Weibull or the network's own distribution for interval censoring), or that of the `family`. When
#' the network keeps rows with missing predictors, the linear model gets them too, filled in with
#' the training fold's median or commonest value. Both are always scored on the same rows. With as
#' many columns as events, the linear model gets an untuned ridge `penalty` of columns over events.
#'
#' Calibration (`oe_ratio`, `slope`, `ici`, `e50`, `e90` and the curves) is judged on the held-out
#' predictions of all folds together, with the intervals of [net_score()], averaged over `repeats`.
#'
#' For the other metrics each fold is scored on its own, so it should hold a few dozen rows.
#' Folds share training rows, so their scores are not independent. The intervals allow for that with
#' the corrected resampled t statistic of Nadeau and Bengio (2003). They are approximate, and
#' `repeats` narrows them. A fold whose follow-up ends before a time adds nothing at that time.
#'
#' @section Subjects:
#' Folds hold out subjects, not rows. The rows of one `id` or `cluster()` stay together, as do
#' copies of a row and small strata such as matched sets. A table of counts, whether in `weights` or
#' as `cbind(successes, failures)`, is first written out as its subjects (in about 20,000 rows at
#' most), unless you give `group` or the folds' labels. Survey weights add no subjects. The family
#' is decided once, on all rows.
#'
#' A stratum that is held out whole has no baseline hazard, so then only concordance and the slope
#' are scored.
#'
#' @section Parallel runs:
#' Folds, candidates and bootstrap fits run on the workers of a [future::plan()] if you set one,
#' such as `plan(multisession)` or a plan for Slurm from future.batchtools. The workers need this
#' package. Each fit gets a seed drawn from your random stream, so `set.seed()` gives the same
#' result under every plan. Workers of `multisession`, `multicore` and `cluster` plans use one
#' thread each. A fit that fails is left out with a warning, and listed in the result's attribute
#' `"failures"`. A run of more than two seconds shows a progress bar, unless the fit's options have
#' `verbose = FALSE`.
#'
#' @param object What to fit: a formula; predictors, with `y`; a fit from [survnet()] or
#'   [mlp_fit()], whose options, `weights`, `id` and `subset` are used again; or a result of
#'   [net_tune()], whose search is repeated.
#' @param data The data, or the predictors of a fit made from `x` and `y`.
#' @param ... Options for the fit: `head`, `ties`, `family`, `tau`, `na.action` and those of
#'   [net_control()].
#' @param folds The number of folds, or a fold label for each row. Events or classes are spread
#'   evenly over the folds.
#' @param repeats How many times to draw the folds.
#' @param group Rows to hold out together, such as a centre: a column of the data or a vector. The
#'   default is `id`. With fewer groups than folds, each group is a fold.
#' @param tune A `grid` for [net_tune()], to search by its default metric in each training fold.
#' @param weights Case weights, for both fitting and scoring: a column of the data or a vector.
#' @param subset The rows to use.
#' @param metrics Names of the metrics of [net_score()] to compute. The default is all that apply.
#' @param compare Your own models to run on the same folds: a named list of functions that take the
#'   training rows and return any model that [net_score()] accepts. A function with an argument `y`
#'   or `weights` gets those of the training rows too. They run in this session under every plan.
#'   One that never reads its rows is refused.
#' @param landmark One time from which to predict, as in [net_score()].
#' @inheritParams net_score
#' @return A data frame with columns `model`, `metric`, `time`, `estimate`, `lower`, `upper` and
#'   `folds` (how many could be scored). `model` is `"network"`, `"linear"`, `"difference"` for
#'   network minus linear, and for each of `compare` its name and `"network - name"`. Attributes:
#'
#'   * `"scores"`: every fold's scores.
#'   * `"assignment"`: each row's fold (each subject's, in a table of counts), with a column for
#'     each repeat.
#'   * `"predictions"`: each `model`'s held-out predictions for each `row` of the data, in each
#'     `repetition`: the score `lp` and the `risk` at each `time`, as far as the metrics use them,
#'     or the `prediction` of each `outcome`; and the row's `weight`, if there are weights.
#'   * `"calibration"`, `"smooth"` and `"decision"`: the curves of the first repeat.
#'
#'   `plot()` shows the differences, and takes the `type` of [plot.net_score()] for the curves.
#' @references Nadeau C, Bengio Y (2003). Inference for the generalization error. *Machine
#'   Learning* 52, 239-281.
#' @examples
#' set.seed(1)
#' cv <- net_cv(Surv(time, status) ~ karno + celltype + age, veteran,
#'              folds = 3, times = 90, metrics = c("harrell", "brier", "ici"), threads = 1,
#'              compare = list(karno = function(data) coxph(Surv(time, status) ~ karno, data)))
#' cv
#' plot(cv)
#' @export
net_cv <- function(object, data, y = NULL, ..., folds = 5, repeats = 1, group = NULL, tune = NULL,
                   times = NULL, cause = NULL, metrics = NULL, weights = NULL, id = NULL,
                   subset = NULL, level = 0.95, compare = NULL, landmark = NULL) {
  extras <- rlang::enquos(weights = weights, id = id, subset = subset, group = group)
  check_compare(compare)
  learner <- as_learner(object, data, y, extras, list(...), parent.frame(), length(compare) > 0)
  if (!is.null(tune)) {
    search <- list(candidates = grid_candidates(tune), folds = 5, cause = cause)
    learner <- with_search(learner, search)
  }
  learner <- with_units(with_cause(learner, cause), expand = length(folds) == 1)
  assignment <- cv_assignment(learner, folds, repeats)
  tasks <- fold_tasks(assignment)
  rivals <- Map(first_rival, compare, names(compare), list(learner), list(tasks))
  observed <- learner_subjects(learner, check_landmarks(landmark, 1), rivals)
  models <- c(list(learner_model(learner, assignment[, 1])), rivals)
  cause <- learner$options[["cause"]] %||% cause
  scoring <- score_request(models, observed, metrics, times, cause, level = level)
  if (scoring$proportional && "slope" %in% scoring$metrics) {
    # A log hazard ratio has no origin of its own, so every fold's is centred on the same subjects.
    rows <- scorable_rows(list(), observed)
    scoring$anchor <- list(rows = rows, weights = observed$weights[rows])
  }

  runs <- run_folds(learner, scoring, tasks, compare)
  by_fold <- lapply(stats::setNames(nm = names(tasks)), function(task) {
    Filter(Negate(is.null), lapply(runs, function(run) run[[task]]$predicted))
  })
  results <- summarise_cv(by_fold, names(runs), assignment, observed, scoring)
  results$predictions$weight <- learner$weights[results$predictions$row]
  results$predictions$row <- learner$rows[results$predictions$row]
  rlang::exec(
    verb_result, results$table, "net_cv", cv_heading(assignment, scoring, learner),
    !!!results[names(results) != "table"], assignment = assignment,
    failures = stack_frames(lapply(runs, attr, "failures"))
  )
}

cv_heading <- function(assignment, scoring, learner) {
  paste0(
    max(assignment), "-fold cross-validation", for_cause(scoring),
    if (!is.null(scoring$landmark)) paste(" from time", scoring$landmark),
    if (ncol(assignment) > 1) paste0(", repeated ", ncol(assignment), " times,"),
    " on ", length(unique(learner$rows)), " rows",
    if (max(learner$unit) < nrow(assignment)) paste(" of", max(learner$unit), "subjects"),
    if (max(learner$unit) > length(unique(learner$rows))) " of counts, split by subject",
    ", with ", percent(scoring$level), " intervals", ranking_note(scoring),
    if (learner$columns_per_event >= 1) "; the linear model has a ridge penalty"
  )
}

# For each model, the results of predict_fold().
run_folds <- function(learner, scoring, tasks, compare) {
  shared <- list(learner = learner, scoring = scoring)
  networks <- run_tasks(tasks, predict_fold, shared, "Folds")
  beside <- function(name, changes, here = FALSE) {
    named <- stats::setNames(tasks, paste("the", name, "model of", names(tasks)))
    results <- run_tasks(named, predict_fold, override(shared, changes), paste("Folds of", name),
                         essential = FALSE, here = here)
    stats::setNames(results, names(tasks))
  }
  impute <- any(unlist(lapply(networks, `[[`, "keeps_missing")))
  linear <- linear_learner(learner)
  c(
    list(network = networks, linear = suppressWarnings(
      beside("linear", list(learner = linear, impute = impute)),
      classes = "survnet_warning_convergence"["epochs" %in% names(linear$options)]
    )),
    Map(function(name, make) beside(name, list(make = make), TRUE), names(compare), compare)
  )
}

cv_assignment <- function(learner, folds, repeats) {
  repeats <- whole_number(repeats, "repeats", most = 1e4)
  if (length(folds) > 1 && repeats > 1) {
    abort("{.arg repeats} needs {.arg folds} to be a number: given labels cannot be drawn again.")
  }
  assignment <- vapply(seq_len(repeats), function(...) {
    if (length(folds) > 1) {
      given_folds(folds, learner)
    } else {
      assign_folds(learner, whole_number(folds, "folds", 2))
    }
  }, integer(nrow(learner$data)))
  if (repeats > 1 && isTRUE(max(learner$group, 0) == max(assignment))) {
    warn("{.arg repeats} has no effect: each {.arg group} is a fold of its own.", "unused")
    assignment <- assignment[, 1, drop = FALSE]
  }
  assignment
}

fold_tasks <- function(assignment) {
  plan <- expand.grid(fold = seq_len(max(assignment)), draw = seq_len(ncol(assignment)))
  tasks <- Map(
    function(fold, draw) list(held_out = which(assignment[, draw] == fold)), plan$fold, plan$draw
  )
  draws <- if (ncol(assignment) > 1) paste(" of repeat", plan$draw)
  stats::setNames(tasks, paste0("fold ", plan$fold, draws))
}

linear_learner <- function(learner) {
  task <- c("ties", "threads", "family", "tau", "cause")
  kept <- learner$options[intersect(task, names(learner$options))]
  if (!is.null(learner_observed(learner)$upper)) {
    kept$head <- learner$options[["head"]] %||% "weibull"
  } else if (any(learner_heads(learner) %in% heads_that_can("subdistribution"))) {
    kept$head <- heads_that_can("subdistribution")[1]
  }
  # Such wide data has no finite fit. This penalty is a prior variance of 1 for the whole score.
  if (learner$columns_per_event >= 1) kept$penalty <- learner$columns_per_event
  # Its quantiles settle long before L-BFGS has found every corner of their loss.
  if (all(c("penalty", "tau") %in% names(kept))) kept$epochs <- 1000
  learner$options <- c(kept, hidden = 0)
  learner[c("search", "untried")] <- list(NULL)
  learner
}

#' @export
print.net_cv <- function(x, digits = 3, ...) {
  rivals <- rivals_in(x)
  part <- split(as.data.frame(x), x$model)
  whole <- ncol(x) == 7 && length(rivals) > 0 && length(part) == 1 + 2 * length(rivals) &&
    length(unique(lapply(part, function(rows) list(rows$metric, rows$time)))) == 1
  if (!whole) {
    return(NextMethod())
  }
  writeLines(strwrap(sub("intervals", "intervals for the difference", attr(x, "heading"))))
  for (rival in rivals) {
    difference <- part[[difference_name(rival)]]
    estimates <- list(part$network$estimate, part[[rival]]$estimate, difference$estimate)
    names(estimates) <- c("network", rival, "difference")
    wide <- data.frame(
      difference[c("metric", "time")], estimates, difference[c("lower", "upper", "folds")],
      check.names = FALSE
    )
    if (rival != rivals[1]) cat("\n")
    print(verb_result(in_decimals(wide, digits, names(wide)[3:7]), NULL, NULL), digits, ...)
  }
  invisible(x)
}

rivals_in <- function(table) {
  models <- unique(table$model)
  models[difference_name(models) %in% models]
}

difference_name <- function(rivals) {
  ifelse(rivals == "linear", "difference", paste("network -", rivals))
}
