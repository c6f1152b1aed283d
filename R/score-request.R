# What is to be scored (metrics, times, cause), and the predictions that this takes.

metric_functions <- function(kind) {
  switch(kind, survival = survival_metrics(), regression = mean_metrics(), class_metrics(kind))
}

curve_names <- c("calibration", "decision")

has_trait <- function(models, trait) vapply(models, function(model) isTRUE(model[[trait]]), NA)

# How these models can be judged together.
shared_traits <- function(models) {
  subdistribution <- has_trait(models, "subdistribution")
  quantiles <- unique(lapply(models, `[[`, "quantiles"))
  if (length(quantiles) > 1) {
    abort("Models of quantiles can be compared only with others of the same {.arg tau}.")
  }
  list(
    kind = models[[1]]$kind, quantiles = quantiles[[1]], counts = any(has_trait(models, "counts")),
    subdistribution = any(subdistribution), new_strata = any(has_trait(models, "new_strata")),
    proportional = all(has_trait(models, "proportional"), subdistribution == subdistribution[1])
  )
}

# Scores at a fixed time need right-censored rows that are all followed from one time.
available_metrics <- function(traits, observed) {
  if (!is.null(observed$upper)) {
    "harrell"
  } else if (!is.null(observed$start)) {
    c("harrell", if (traits$proportional) "slope")
  } else if (traits$new_strata) {
    c("harrell", "uno", if (traits$proportional) "slope")
  } else if (!is.null(traits$quantiles)) {
    c("pinball", "coverage", "calibration")
  } else if (traits$kind == "regression") {
    c("rmse", "r_squared", if (traits$counts) "deviance", "calibration")
  } else {
    c(names(metric_functions(traits$kind)), curve_names)
  }
}

score_request <- function(models, observed, metrics = NULL, times = NULL, cause = NULL,
                          tau = NULL, level = 0.95) {
  scoring <- shared_traits(models)
  available <- available_metrics(scoring, observed)
  if (!is.null(observed$start)) check_timeless(setdiff(metrics, available), scoring)
  scoring$level <- check_level(level)
  scoring$metrics <- some_of(metrics %||% available, available, "metrics")
  if (all(scoring$metrics %in% curve_names)) {
    abort("{.arg metrics} must name at least one metric beside the curves.")
  }
  if (scoring$kind == "survival") {
    return(survival_request(scoring, models, observed, times, cause, tau))
  }
  if (!is.null(c(times, cause, tau))) {
    abort("{.arg times}, {.arg cause} and {.arg tau} are for survival models.")
  }
  scoring
}

check_timeless <- function(unavailable, traits) {
  timed <- intersect(unavailable, c(names(survival_metrics()), curve_names))
  if (length(timed) > 0 || traits$subdistribution) {
    abort(c(
      "With (start, stop] rows, {.val {c(timed, 'cumulative incidence')[1]}} can be scored only
       from a {.arg landmark}.",
      i = "Give the time from which to predict, and {.arg id} if a subject has several rows."
    ), "argument")
  }
}

survival_request <- function(scoring, models, observed, times, cause, tau) {
  scoring$cause <- shared_cause(cause, models)
  scoring$event <- observed_cause(scoring$cause, attr(observed, "causes"))
  scoring$landmark <- attr(observed, "landmark")
  last_time <- min(Inf, unlist(lapply(models, `[[`, "last_time")))
  events <- narrow_to(observed[c("time", "weights")], which(
    observed$status == scoring$event & observed$weights > 0 & observed$time <= last_time &
      observed$time > 0
  ))
  if (!is.null(tau)) scoring$tau <- positive_number(tau, "tau")
  if (any(c("harrell", "uno") %in% scoring$metrics)) {
    scoring$ranking_times <- event_quantiles(events, 1:9 / 10) %||%
      min(last_time, max(0, observed$time, na.rm = TRUE))
  } else if (!is.null(tau)) {
    warn("{.arg tau} has no effect: it is for {.val harrell} and {.val uno}.", "unused")
  }
  if (!is.null(times)) times <- check_horizons(times)
  if (all(scoring$metrics %in% c("harrell", "uno", if (scoring$proportional) "slope"))) {
    if (!is.null(times)) warn_of_unused_times(scoring, observed)
    return(scoring)
  }
  times <- times %||% event_quantiles(events, 1:3 / 4) %||%
    abort("The data has no events to choose times from; give {.arg times}.")
  with_times(scoring, times, observed)
}

# Each of the sorted `times` that is short of a `recorded` one only by rounding becomes that one.
tied_to <- function(times, recorded) {
  below <- findInterval(recorded, times, left.open = TRUE)
  near <- which(recorded <= past_rounding(c(-Inf, times))[below + 1])
  replace(times, below[near], recorded[near])
}

warn_of_unused_times <- function(scoring, observed) {
  warn(c(
    "{.arg times} is not used: {.val {scoring$metrics}} {?is/are} not scored by time.",
    i = if (!is.null(observed$start)) "For scores by time, give a {.arg landmark}.",
    i = if ("harrell" %in% scoring$metrics) "{.arg tau} limits the time that concordance covers."
  ), "unused")
}

# Times of events, of which a weight counts as copies.
event_quantiles <- function(events, shares) {
  if (length(events$time) > 0) {
    order <- order(events$time)
    running <- cumsum(events$weights[order])
    unique(events$time[order[findInterval((shares - 1e-11) * max(running), running) + 1]])
  }
}

with_times <- function(scoring, times, observed) {
  times <- unique(tied_to(times, observed$time))
  origin <- scoring$landmark %||% 0
  scoring$times <- scoring$risk_times <- times[times > origin]
  if (length(scoring$times) == 0) {
    abort(c(
      "{.arg times} must have a time after the landmark, {.val {origin}}.",
      i = "Both are on the data's own clock."
    ), "argument")
  }
  if ("ibs" %in% scoring$metrics) {
    end <- max(scoring$times[1], times[times <= follow_up_reach(observed$time, observed$status)])
    scoring$grid <- c(tied_to(origin + (end - origin) * 1:29 / 30, observed$time), end)
    scoring$risk_times <- unique(c(scoring$times, scoring$grid))
  }
  scoring
}

# The name of the cause, or NULL when there is only one type of event. A Fine-Gray model's causes
# have the one that it describes as the attribute "fitted".
chosen_cause <- function(cause, causes) {
  fitted <- attr(causes, "fitted")
  chosen <- causes[cause_number(causes, cause %||% fitted)]
  if (!is.null(fitted) && chosen != fitted) {
    abort("The fit is a model of {.val {fitted}} alone, so {.arg cause} cannot be {.val {chosen}}.")
  }
  chosen
}

shared_cause <- function(cause, models) {
  causes <- lapply(models, `[[`, "causes")
  cause <- chosen_cause(cause %||% unlist(lapply(causes, attr, "fitted"))[[1]], causes[[1]])
  if (any((lengths(causes) > 0) != !is.null(cause))) {
    abort("Models of competing risks cannot be compared with models of one type of event.")
  }
  lapply(causes, chosen_cause, cause = cause)
  cause
}

# Tuning and importance compare one number: a metric with a better direction, averaged over times.
ranking_request <- function(models, observed, metric, preferred, ...) {
  available <- available_metrics(shared_traits(models), observed)
  ranking <- intersect(rownames(metric_facts)[metric_facts[, "better"] != 0], available)
  best <- intersect(c("deviance", "pinball", preferred), ranking)[1]
  score_request(models, observed, one_of(metric %||% best, ranking, "metric"), ...)
}

# Only the predictions that the scoring's metrics use.
predict_for_scoring <- function(model, data, scoring) {
  if (scoring$kind != "survival") {
    return(list(means = unname(model$means(data))))
  }
  risk <- function(times) unname(model$risk(data, times, scoring$cause, scoring$landmark))
  predicted <- list()
  if (any(c("harrell", "uno", if (scoring$proportional) "slope") %in% scoring$metrics)) {
    if (!is.null(model$lp) && isTRUE(model$subdistribution) == scoring$subdistribution) {
      predicted$lp <- unname(model$lp(data, scoring$cause))
      predicted$strata <- model$strata(data)
    } else {
      predicted$lp <- rowMeans(risk(scoring$ranking_times))
    }
  }
  if (!is.null(scoring$times)) predicted$risk <- risk(scoring$risk_times)
  predicted
}
