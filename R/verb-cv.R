#' Cross-validate a network against the linear model
#'
#' Repeats the whole procedure in each fold, from scaling and early stopping to any tuning, and
#' scores it on the rows held out. The linear model is fitted on the same folds, and the paired
#' difference says whether the network is worth having.
#'
#' The linear model has the same formula and `hidden = 0`: Cox regression (Weibull or the network's
#' own distribution for interval censoring), logistic, multinomial or least-squares regression. When
#' the network keeps rows with missing predictors, the linear model gets them too, filled in with
#' the training fold's median or commonest value. Both are always scored on the same rows.
#'
#' Each fold is scored on its own, so it should hold a few dozen rows at least.
#' Folds share training rows, so their scores are not independent. The intervals allow for that with
#' the corrected resampled t statistic of Nadeau and Bengio (2003). They are approximate, and
#' `repeats` narrows them. A fold whose follow-up ends before a time adds nothing at that time.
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
#' @param ... Options for the fit: `head`, `ties`, `na.action` and those of [net_control()].
#' @param folds The number of folds, or a fold label for each row. Events or classes are spread
#'   evenly over the folds.
#' @param repeats How many times to draw the folds.
#' @param group Rows to hold out together, such as a centre: a column of the data or a vector. The
#'   default is `id`. With fewer groups than folds, each group is a fold.
#' @param tune A `grid` for [net_tune()], to search by its default metric in each training fold.
#' @param weights Case weights, for both fitting and scoring: a column of the data or a vector.
#' @param subset The rows to use.
#' @param metrics Names of the metrics of [net_score()] to compute. The default is all that apply.
#' @inheritParams net_score
#' @return A data frame with columns `model` (`"network"`, `"linear"`, or `"difference"` for
#'   network minus linear), `metric`, `time`, `estimate` (the mean over folds), `lower`, `upper` and
#'   `folds` (how many could be scored). The attribute `"scores"` has every fold's scores, and
#'   `"assignment"` each row's fold, with a column for each repeat. `plot()` shows the differences.
#' @references Nadeau C, Bengio Y (2003). Inference for the generalization error. *Machine
#'   Learning* 52, 239-281.
#' @examples
#' set.seed(1)
#' cv <- net_cv(Surv(time, status) ~ karno + celltype + age, veteran,
#'              folds = 3, times = 90, threads = 1)
#' cv
#' plot(cv)
#' @export
net_cv <- function(object, data, y = NULL, ..., folds = 5, repeats = 1, group = NULL, tune = NULL,
                   times = NULL, cause = NULL, metrics = NULL, weights = NULL, id = NULL,
                   subset = NULL, level = 0.95) {
  extras <- rlang::enquos(weights = weights, id = id, subset = subset, group = group)
  learner <- as_learner(object, data, y, extras, list(...), parent.frame())
  observed <- learner_observed(learner)
  if (!is.null(tune)) {
    learner$search <- list(candidates = grid_candidates(tune), folds = 5, cause = cause)
  }
  scoring <- cv_request(learner, observed, metrics, times, cause, level)
  assignment <- cv_assignment(learner, observed, folds, repeats)
  tasks <- fold_tasks(assignment)

  shared <- list(learner = learner, scoring = scoring)
  networks <- run_tasks(tasks, predict_fold, shared, "Folds")
  fitted <- !vapply(networks, is.null, logical(1))
  shared$learner <- linear_learner(learner, observed)
  shared$impute <- any(vapply(networks[fitted], `[[`, logical(1), "keeps_missing"))
  linear_tasks <- stats::setNames(tasks, paste("the linear model of", names(tasks)))
  linears <- run_tasks(linear_tasks, predict_fold, shared, "Linear folds", essential = FALSE)

  scores <- stack_frames(Map(function(task, network, linear) {
    by_model <- list(network = network$predicted, linear = linear$predicted)
    score_fold(Filter(Negate(is.null), by_model), observed, task$held_out, scoring)[1:4]
  }, tasks[fitted], networks[fitted], linears[fitted]), "fold")
  verb_result(
    summarise_folds(scores, max(assignment), scoring), "net_cv",
    paste0(
      max(assignment), "-fold cross-validation", for_cause(scoring),
      if (ncol(assignment) > 1) paste0(", repeated ", ncol(assignment), " times,"),
      " on ", nrow(assignment), " rows, with ", percent(level), " intervals"
    ),
    scores = scores, assignment = assignment,
    failures = rbind(attr(networks, "failures"), attr(linears, "failures"))
  )
}

cv_request <- function(learner, observed, metrics, times, cause, level) {
  heads <- lapply(learner$search$candidates %||% list(NULL), function(candidate) {
    candidate[["head"]] %||% learner$options[["head"]]
  })
  model <- c(learner$model, proportional = all(unlist(heads) == "cox"))
  available <- setdiff(available_metrics(model$kind, observed, model$proportional), curve_names)
  metrics <- some_of(metrics %||% available, available, "metrics")
  score_request(list(model), observed, metrics, times, cause, level = level)
}

cv_assignment <- function(learner, observed, folds, repeats) {
  repeats <- whole_number(repeats, "repeats", most = 1e4)
  if (length(folds) > 1 && repeats > 1) {
    abort("{.arg repeats} needs {.arg folds} to be a number: given labels cannot be drawn again.")
  }
  vapply(seq_len(repeats), function(...) {
    check_whole_subjects(id = learner$id, if (length(folds) > 1) {
      given_folds(folds, learner)
    } else {
      assign_folds(learner, observed, whole_number(folds, "folds", 2))
    })
  }, integer(nrow(learner$data)))
}

fold_tasks <- function(assignment) {
  plan <- expand.grid(fold = seq_len(max(assignment)), draw = seq_len(ncol(assignment)))
  tasks <- Map(
    function(fold, draw) list(held_out = which(assignment[, draw] == fold)), plan$fold, plan$draw
  )
  draws <- if (ncol(assignment) > 1) paste(" of repeat", plan$draw)
  stats::setNames(tasks, paste0("fold ", plan$fold, draws))
}

linear_learner <- function(learner, observed) {
  kept <- learner$options[intersect(c("ties", "threads"), names(learner$options))]
  if (!is.null(observed$upper)) kept$head <- learner$options[["head"]] %||% "weibull"
  learner$options <- c(kept, hidden = 0)
  learner["search"] <- list(NULL)
  learner
}

summarise_folds <- function(scores, folds, scoring) {
  # A fold whose follow-up is short has integrated over less time, so its score is another quantity.
  cut_short <- scores$metric == "ibs" & scores$time < max(0, scores$time[scores$metric == "ibs"])
  scores <- scores[!cut_short, ]
  line <- paste(scores$metric, scores$time)
  in_order <- unique(line[order(match(scores$metric, scoring$metrics), scores$time)])
  table <- stack_frames(lapply(split(scores, factor(line, in_order)), function(part) {
    network <- part[part$model == "network", ]
    linear <- part[part$model == "linear", ]
    paired <- match(network$fold, linear$fold)
    values <- list(network = network$estimate, linear = linear$estimate[paired])
    values$difference <- values$network - values$linear
    stack_frames(Map(function(model, value) {
      bounds <- if (model == "difference") c(-Inf, Inf) else metric_facts[part$metric[1], 1:2]
      data.frame(part[1, c("metric", "time")], resampled_mean(value, folds, scoring$level, bounds))
    }, names(values), values), "model")
  }))
  unscored <- unique(table$metric[table$model == "network" & table$folds == 0])
  if (length(unscored) > 0) {
    warn(
      "Some {.val {unscored}} scores are missing: no fold has the rows, events or follow-up.",
      "follow_up"
    )
  }
  table
}

resampled_mean <- function(values, folds, level, bounds) {
  values <- values[!is.na(values)]
  count <- length(values)
  estimate <- if (count > 0) mean(values) else NA_real_
  margin <- NA_real_
  if (count > 1) {
    error <- stats::sd(values) * sqrt(1 / count + 1 / (folds - 1))
    margin <- stats::qt((1 + level) / 2, count - 1) * error
  }
  data.frame(
    estimate = estimate, lower = max(estimate - margin, bounds[1]),
    upper = min(estimate + margin, bounds[2]), folds = count
  )
}

#' @export
print.net_cv <- function(x, digits = 3, ...) {
  models <- c("network", "linear", "difference")
  if (ncol(x) != 7 || nrow(x) == 0 || !identical(x$model, rep(models, nrow(x) / 3))) {
    return(NextMethod())
  }
  part <- split(as.data.frame(x), x$model)
  wide <- data.frame(
    part$network[c("metric", "time")], lapply(part[models], `[[`, "estimate"),
    part$difference[c("lower", "upper", "folds")]
  )
  wide[3:7] <- round(wide[3:7], digits)
  print(verb_result(wide, NULL, paste(attr(x, "heading"), "for the difference")), digits = 7, ...)
  invisible(x)
}
