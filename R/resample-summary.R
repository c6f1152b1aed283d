# From the folds' predictions to the result of net_cv().

# A fold is too small to show calibration, so these are judged on all held-out rows together.
pooled_metrics <- function() c("oe_ratio", "slope", "coverage", calibration_errors, curve_names)

# `by_fold` holds, for each fold of each repeat, the predictions of those of `models` that could be
# fitted. Gives the `table`, each fold's `scores`, the `predictions` and the curves.
summarise_cv <- function(by_fold, models, assignment, observed, scoring) {
  folds <- max(assignment)
  fitted <- vapply(by_fold, function(by_model) "network" %in% names(by_model), NA)
  by_fold[!fitted] <- list(list())
  asking <- function(metrics) override(scoring, list(metrics = metrics))
  apart <- setdiff(scoring$metrics, pooled_metrics())
  scores <- if (length(apart) > 0) {
    stack_frames(Map(function(by_model, task) {
      score_fold(by_model, observed, task$held_out, asking(apart))[1:4]
    }, by_fold[fitted], fold_tasks(assignment)[fitted]), "fold")
  }
  held_out <- lapply(seq_len(ncol(assignment)), function(draw) {
    held_out_predictions(by_fold[(draw - 1) * folds + seq_len(folds)], assignment[, draw], models)
  })
  together <- intersect(scoring$metrics, pooled_metrics())
  pooled <- if (length(together) > 0) {
    lapply(which(lengths(held_out) > 0), function(draw) {
      score_pooled(held_out[[draw]], assignment[, draw], observed, asking(together), models)
    })
  }
  table <- rbind(mean_over_folds(scores, models, folds, scoring), mean_over_repeats(pooled))
  if (is.null(table)) abort("No row has an outcome, a prediction and a positive weight.")
  table <- table[order(match(table$metric, scoring$metrics), table$time), ]
  warn_of_unscored(table)
  predictions <- stack_frames(lapply(seq_along(held_out), function(draw) {
    stack_frames(lapply(held_out[[draw]], prediction_table, assignment[, draw], observed, scoring),
                 "model")
  }), "repetition", seq_along(held_out))
  curves <- pooled[[1]][intersect(c(curve_names, "smooth"), names(pooled[[1]]))]
  c(list(table = table, scores = scores, predictions = predictions), curves)
}

# For each model with any fit, its predictions in the order of the data, NA where a fit failed.
held_out_predictions <- function(by_fold, fold, models) {
  rows <- split(seq_along(fold), factor(fold, seq_along(by_fold)))
  by_model <- lapply(stats::setNames(nm = models), function(model) {
    parts <- lapply(unname(by_fold), `[[`, model)
    fitted <- lengths(parts) > 0
    position <- match(seq_along(fold), unlist(rows[fitted], use.names = FALSE))
    lapply(stats::setNames(nm = unique(unlist(lapply(parts, names)))), function(name) {
      pieces <- lapply(parts[fitted], `[[`, name)
      take_rows(do.call(if (is.matrix(pieces[[1]])) rbind else c, pieces), position)
    })
  })
  by_model[lengths(by_model) > 0]
}

# The result of score_predictions(), with `lines` of net_cv()'s table for each of `models`.
score_pooled <- function(by_model, fold, observed, scoring, models) {
  rows <- complete_rows(by_model, observed)
  if (length(rows) == 0) {
    return(NULL)
  }
  pairs <- if (length(by_model) > 1) rbind("network", names(by_model)[-1])
  frames <- score_predictions(by_model, observed, scoring, pairs)
  network <- frames$scores[frames$scores$model == "network", ]
  if (is.null(network)) {
    return(frames)
  }
  values <- c("estimate", "lower", "upper")
  found <- frames$scores
  if (!is.null(pairs)) {
    frames$differences$model <- difference_name(frames$differences$reference)
    found <- rbind(found, frames$differences[names(found)])
  }
  lines <- stack_frames(lapply(stats::setNames(nm = table_models(models)), function(model) {
    own <- found[found$model == model, values]
    data.frame(network[c("metric", "time")], own[seq_len(nrow(network)), ], row.names = NULL)
  }), "model")
  lines$folds <- length(unique(fold[rows])) * !is.na(lines$estimate)
  c(frames, list(lines = lines))
}

table_models <- function(models) c(models[1], rbind(models[-1], difference_name(models[-1])))

mean_over_repeats <- function(pooled) {
  lines <- Filter(Negate(is.null), lapply(pooled, `[[`, "lines"))
  if (length(lines) == 0) {
    return(NULL)
  }
  table <- lines[[1]]
  across <- function(column) do.call(cbind, lapply(lines, `[[`, column))
  for (column in c("estimate", "lower", "upper")) {
    means <- rowMeans(across(column), na.rm = TRUE)
    table[[column]] <- replace(means, is.nan(means), NA)
  }
  table$folds <- as.integer(rowSums(across("folds")))
  table
}

mean_over_folds <- function(scores, models, folds, scoring) {
  if (is.null(scores)) {
    return(NULL)
  }
  stack_frames(lapply(split(scores, paste(scores$metric, scores$time)), function(part) {
    scored <- part$fold[part$model == "network"]
    values <- lapply(stats::setNames(nm = models), function(model) {
      own <- part[part$model == model, ]
      own$estimate[match(scored, own$fold)]
    })
    values[difference_name(models[-1])] <- lapply(values[-1], function(own) values$network - own)
    stack_frames(lapply(stats::setNames(nm = table_models(models)), function(model) {
      bounds <- if (model %in% models) metric_facts[part$metric[1], 1:2] else c(-Inf, Inf)
      summary <- resampled_mean(values[[model]], folds, scoring$level, bounds)
      data.frame(part[1, c("metric", "time")], summary)
    }), "model")
  }))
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

warn_of_unscored <- function(table) {
  unscored <- unique(table$metric[table$model == "network" & table$folds == 0])
  if (length(unscored) > 0) {
    warn(
      "Some {.val {unscored}} scores are missing: the folds lack the rows, events or follow-up.",
      "follow_up"
    )
  }
}

# One line for each row and each time or outcome.
prediction_table <- function(predicted, fold, observed, scoring) {
  rows <- attr(observed, "scored") %||% seq_along(fold)
  table <- list(fold = fold[rows], row = rows, lp = predicted$lp[rows])
  if (!is.null(predicted$risk)) {
    table$time <- rep(scoring$times, each = length(rows))
    table$risk <- as.vector(predicted$risk[rows, seq_along(scoring$times)])
  } else if (!is.null(predicted$means)) {
    outcomes <- as.character(scoring$quantiles %||% colnames(observed$values))
    table$outcome <- rep(outcomes, each = length(rows))
    table$prediction <- as.vector(predicted$means[rows, ])
  }
  as.data.frame(Filter(Negate(is.null), table))
}
