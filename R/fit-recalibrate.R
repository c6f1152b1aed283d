# update(recalibrate =): the head is fitted to a new population, and what was learned stays.

recalibrate_fit <- function(fit, data, ..., what, x, y = NULL, weights = NULL, subset = NULL,
                            id = NULL, istate = NULL, strata = NULL, offset = NULL) {
  what <- one_of(what, c("baseline", "slope"), "recalibrate")
  if (...length() > 0) {
    abort(c(
      "{.arg {rlang::names2(rlang::enexprs(...))}} cannot be given with {.arg recalibrate}, which
       trains nothing.",
      i = "It takes {.arg data}, {.arg weights}, {.arg subset}, {.arg id}, {.arg istate}, and for a
           fit without a formula {.arg y}, {.arg strata} and {.arg offset}."
    ), "argument")
  }
  given <- rlang::enquos(
    data = data, x = x, y = y, weights = weights, subset = subset, id = id, istate = istate,
    strata = strata, offset = offset, .ignore_empty = "all"
  )
  if (missing(data) && !missing(x)) data <- x
  data <- check_rows(data, "data")
  given <- with_own_columns(given, fit$call, data)
  new <- read_population(fit, data, y, given)
  if (what == "slope") check_scores_vary(fit, new)
  training <- if (inherits(fit, "mlp_fit")) by_outcome(new) else new
  targets <- if (inherits(fit, "mlp_fit")) {
    choose_loss(training$y, family_of(fit), fit$options, fit$control$activation)$values
  }
  found <- engine_recalibrate(fit, training[c("x", "n")], engine_labels(training, targets), what)
  if (found$slope <= 0) {
    warn("The calibration slope is {signif(found$slope, 2)}: in these rows the fit does not
          predict, or predicts the opposite.", "calibration")
  }
  if (training$n != new$n) found$outputs <- engine_outputs(found$model, new, 1)
  fit$call <- recalibrated_call(fit, given)
  recalibrated(fit, found, new, what)
}

check_scores_vary <- function(fit, new) {
  scores <- matrix(engine_outputs(fit$model, new[c("x", "n")], 1), ncol = new$n)
  first <- if (is.null(new$strata)) rep(1, new$n) else match(new$strata, new$strata)
  if (all(abs(scores - scores[, first]) <= 1e-6 * max(abs(scores)))) {
    abort(c(
      "The fit gives the same score to all rows of {.arg data} that can be compared, so there is no
       slope to estimate.",
      i = "Use {.code recalibrate = \"baseline\"}."
    ))
  }
}

# As in any update, the call's weights and subjects hold, if the new data has their columns.
with_own_columns <- function(given, call, data) {
  for (name in intersect(c("weights", "id", "istate"), names(call))) {
    columns <- all.vars(call[[name]])
    if (!rlang::quo_is_null(given[[name]])) next
    if (length(columns) > 0 && all(columns %in% names(data))) {
      given[[name]] <- rlang::new_quosure(call[[name]], globalenv())
    } else if (name == "weights") {
      warn(c(
        "The fit is weighted, but {.arg data} lacks {.code {brief(call$weights)}}, so its rows count
         alike.",
        i = "Give {.arg weights}, or {.code weights = 1} if they should."
      ), "unweighted")
    } else if (name == "istate") {
      abort("{.arg data} lacks {.code {brief(call$istate)}}: give its rows' {.arg istate}.")
    }
  }
  given
}

# The usable rows as a reader gives them, with the fit's columns and coding of the outcome.
read_population <- function(fit, data, y, given) {
  if (!is.null(y) && !is.null(fit$blueprint$formula)) {
    abort("{.arg y} cannot be given with a formula, which has its own outcome.")
  }
  y <- y %||% read_response(fit$blueprint, data, "data")
  check_outcome_rows(y, data)
  strata <- row_values(given$strata, data, "strata")
  blueprint <- with_new_strata(fit$blueprint, data, strata)
  new <- read_newdata(blueprint, data, strata, row_values(given$offset, data, "offset"), "data")
  aligned <- Filter(Negate(is.null), list(
    y = response_column(y, "y", new$n), weights = row_weights(given$weights, data),
    id = one_for_each_row(given$id, data, "id"), offset = new$offset, strata = new$strata,
    istate = one_for_each_row(given$istate, data, "istate")
  ))
  chosen <- subset_rows(row_values(given$subset, data, "subset"), new$n, rownames(data))
  kept <- keep_rows(list(values = new$x, fixed = aligned, rows = seq_len(new$n)), chosen)
  if (length(kept$rows) == 0) abort("No rows are left to fit.")
  policy <- if (identical(fit$call[["na.action"]], "na.exclude")) "exclude" else "omit"
  predictors <- if (!handles_missing(fit)) {
    stats::setNames(kept$values, rep_len(blueprint$term_labels, length(kept$values)))
  }
  usable <- usable_rows(c(kept$fixed, predictors), kept$fixed$weights, policy, kept$rows)
  dropped <- c("outside the subset" = new$n - length(unique(kept$rows)), usable$dropped)
  kept <- keep_rows(kept, usable$keep)

  new <- c(kept$fixed, list(
    x = kept$values, n = length(kept$rows), rows = kept$rows, blueprint = blueprint,
    dropped = dropped[dropped > 0], na.action = usable$na.action
  ))
  if (!is.null(new[["id"]])) new[c("id", "id_labels")] <- list(group_codes(new$id), unique(new$id))
  if (!is.null(new$istate)) new$istate <- as_categories(new$istate)
  if (!is.null(new$strata)) {
    # A stratum without rows here has no baseline hazard.
    present <- sort(unique(new$strata))
    new$blueprint$strata_levels <- blueprint$strata_levels[present]
    new$strata <- match(new$strata, present)
  }
  new$y <- if (inherits(fit, "survnet")) population_times(fit, new) else population_values(fit, new)
  new
}

# A new population may have centres of its own. Strata that also have effects in the model cannot.
with_new_strata <- function(blueprint, data, strata = NULL) {
  crossed <- unlist(lapply(blueprint$coded, `[[`, "inputs"))
  if (length(blueprint$strata) == 0 || any(blueprint$strata %in% crossed)) {
    return(blueprint)
  }
  keys <- blueprint$inputs[blueprint$strata]
  variables <- lapply(keys, function(key) all.vars(blueprint$calls[[key]] %||% as.name(key)))
  variables <- intersect(unlist(variables), blueprint$variables)
  columns <- as_table(data, "data", variables)$columns
  if (!is.null(strata)) columns[[keys[1]]] <- strata
  if (!all(variables %in% names(columns))) {
    return(blueprint)
  }
  values <- lapply(keys, function(key) {
    call <- blueprint$calls[[key]]
    scope <- if (!is.null(call)) formula_scope(environment(blueprint$formula))
    value <- if (is.null(call)) columns[[key]] else evaluate_call(call, columns, scope)
    drop_unused(as_categories(model_column(value, key, nrow(data))))
  })
  blueprint$encoders[blueprint$strata] <- Map(learn_encoder, values, list(NULL), "indicators", keys)
  blueprint$strata_levels <- levels(cross_factors(values))
  blueprint$templates[intersect(variables, only_strata(blueprint$formula))] <- NULL
  blueprint
}

population_times <- function(fit, new) {
  y <- state_outcome(new$y, "y")
  if (is.null(fit$y[["states"]])) {
    if (!setequal(y$causes, fit$y$causes)) {
      abort("The outcome of {.arg data} has other causes than that of the fit.")
    }
    if (!is.null(y$causes)) y$status <- c(0L, match(y$causes, fit$y$causes))[y$status + 1L]
    y["causes"] <- list(fit$y$causes)
    y$first_state <- fit$y[["first_state"]]
  }
  # A head that cuts time knows nothing past its last interval.
  if (!is.null(fit[["cuts"]])) y$status[y$time > max(fit$cuts)] <- 0L
  new$y <- y
  new$y <- y <- outcome_like(fit, new)
  check_head(new, fit$head)
  if (!any(y$status == (y[["cause"]] %||% y$status) & y$status > 0)) {
    abort("{.arg data} has no events to recalibrate by.")
  }
  y
}

population_values <- function(fit, new) {
  y <- fit$y
  y$tally <- NULL
  if (y$kind == "binary") {
    seen <- observed_values(new$y, y)
    y$values <- unname(replace(seen$values, is.nan(seen$values), 0))
    y$trials <- seen$trials
  } else {
    y <- recode_values(new$y, y, "data")
  }
  if (head_can(fit$head, "counts") && min(y$values) < 0) {
    abort("The outcome of {.arg data} has a negative count.")
  }
  check_learnable(y, toString(y$names))
  absent <- if (y$kind == "multiclass") y$levels[-(unique(y$values[, 1]) + 1)]
  if (length(absent) > 0) abort("{.arg data} has no row of {.val {absent}} to recalibrate by.")
  y
}

# The call names the rows that the fit now speaks of.
recalibrated_call <- function(fit, given) {
  call <- fit$call
  names(given)[names(given) %in% c("data", "x")] <- if (is.null(call$formula)) "x" else "data"
  for (name in names(given)) {
    call[name] <- list(without_values(rlang::quo_get_expr(given[[name]]), name))
  }
  call[!vapply(call, is.null, NA)]
}

recalibrated <- function(fit, found, new, what) {
  if (inherits(fit, "survnet")) {
    fit$first_time <- if (!is.null(new$y$start)) min(new$y$start)
    fit$last_time <- min(max(new$y$time), if (!is.null(fit[["cuts"]])) max(fit$cuts))
    if (!is.null(fit[["scale"]])) fit$scale <- exp(found$model$head$spread$log_scale)
    if (head_can(fit$head, "proportional")) {
      # A score keeps its zero, so that it changes by the slope alone.
      zero <- function(model) model$head$baseline$centre - model$centre
      fit$score_shift <- zero(found$model) + found$slope * (fit$score_shift - zero(fit$model))
    }
  }
  rows <- c("blueprint", "y", "weights", "strata", "n", "dropped", "na.action")
  fit[rows] <- lapply(rows, function(name) new[[name]])
  fit[c("model", "outputs", "loss")] <- found[c("model", "outputs", "loss")]
  slope <- found$slope * (fit[["recalibration"]]$slope %||% 1)
  fit$recalibration <- list(what = what, slope = slope)
  if (!is.null(fit[["learned"]])) fit$learned <- scaled_effects(fit$learned, found$slope)
  # These describe the rows that it was trained on.
  fit[c("inference", "out_of_fold", "stripped")] <- NULL
  fit
}
