# One view of every model that the verbs accept:
#   kind        "survival", or the kind of an mlp_fit's outcome; NULL if only the outcome can say
#   variables   the predictors' names; `categories` are those that the formula makes factors of
#   response    function(data): the raw outcome, or NULL for a fit without a formula
#   weighted    whether it was fitted with case weights
#   means       function(data): a matrix of means or probabilities; with `levels` for classes,
#               `counts` TRUE for a Poisson model, and the `quantiles` of a model of quantiles
#   risk        function(data, times, cause, given): cumulative incidence, with `causes` and
#               `last_time`, of someone who is free of events at the time `given`
#   rmst        function(data, times): restricted means; may be absent
#   lp, strata  functions for a risk score and the labels within which it compares; may be absent
#   proportional        TRUE when `lp` is a log hazard ratio
#   subdistribution     TRUE when it ranks by cumulative incidence and not by a cause's hazard
#   id                  the expression that named the subjects in its call
#   new_strata          TRUE when the rows to score are all in strata that it has not seen
#   outcome             the training outcome, if known
#   only_strata         the variables that define strata and nothing else

# `caller` is where another package's fit, if it keeps only a name for its formula, looks for it.
as_scorable <- function(fit, caller = globalenv()) {
  fit <- best_fit(fit)
  if (inherits(fit, "net_fit")) {
    scorable_network(fit)
  } else if (inherits(fit, "coxph")) {
    scorable_coxph(fit)
  } else if (inherits(fit, "survreg")) {
    scorable_survreg(fit)
  } else if (inherits(fit, "gam") && identical(fit$family$family, "Cox PH")) {
    scorable_cox_gam(fit)
  } else if (inherits(fit, c("lm", "glm"))) {
    scorable_glm(fit)
  } else {
    scorable_by_risk(fit, caller)
  }
}

scorable_network <- function(fit) {
  fit <- check_fit(fit)
  check_one_state(fit)
  blueprint <- fit$blueprint
  shared <- list(
    variables = blueprint$variables, categories = made_categories(blueprint$calls),
    response = function(data) if (!is.null(blueprint$formula)) read_response(blueprint, data),
    weighted = unequal(fit$weights) || isTRUE(fit[["stripped"]]) && "weights" %in% names(fit$call)
  )
  if (inherits(fit, "mlp_fit")) {
    return(c(shared, list(
      kind = fit$y$kind, levels = fit$y$levels, counts = head_can(fit$head, "counts"),
      quantiles = fit[["tau"]],
      means = function(data) as.matrix(stats::predict(fit, data, type = "response"))
    )))
  }
  subdistribution <- head_can(fit$head, "subdistribution")
  causes <- fit$y$causes
  if (subdistribution && !is.null(causes)) attr(causes, "fitted") <- fit$cause
  c(shared, list(
    kind = "survival", causes = causes, last_time = fit$last_time, id = fit$call[["id"]],
    proportional = head_can(fit$head, "proportional"), subdistribution = subdistribution,
    only_strata = only_strata(blueprint$formula), outcome = fit$y,
    lp = function(data, cause) stats::predict(fit, data, type = "lp", cause = cause),
    rmst = function(data, times) stats::predict(fit, data, type = "rmst", times = times),
    strata = function(data) {
      if (!is.null(blueprint$strata_levels)) {
        # A score compares within any stratum, known or not. Predictions give the warnings.
        own <- with_new_strata(blueprint, data)
        own$strata_levels[suppressWarnings(read_newdata(own, data))$strata]
      }
    },
    risk = function(data, times, cause, given = NULL) {
      if (isTRUE(given == 0)) given <- NULL
      if (subdistribution && !is.null(given)) abort_no_survival()
      stats::predict(fit, data, type = "cif", times = times, cause = cause, given = given)
    }
  ))
}

check_one_state <- function(fit) if (!is.null(fit$y[["transitions"]])) abort_multistate()

abort_multistate <- function() {
  abort(c(
    "A multi-state model cannot be used here, where each subject has one risk of a first event.",
    i = "Fit the moves out of one state as competing risks, or use {.fn predict} with
         {.code type = \"state\"}."
  ), "multistate")
}

unequal <- function(weights) any(weights != weights[1], na.rm = TRUE)

only_strata <- function(formula) {
  outside_strata <- function(part) {
    if (rlang::is_call(part, "strata")) {
      NULL
    } else if (is.call(part) && "strata" %in% all.names(part)) {
      unlist(lapply(as.list(part)[-1], outside_strata))
    } else {
      all.vars(part)
    }
  }
  setdiff(all.vars(formula[[3]]), outside_strata(formula[[3]]))
}

# The `x` of every factor(x) or strata(x) in a list of expressions, at any depth.
made_categories <- function(expressions) {
  unlist(lapply(Filter(is.call, expressions), function(call) {
    arguments <- as.list(call)[-1]
    coded <- switch(function_name(call), factor = , as.factor = , ordered = arguments[1],
                    strata = arguments)
    c(as.character(Filter(is.name, coded)), made_categories(arguments))
  }))
}
