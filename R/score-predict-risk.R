# Any model with a riskRegression::predictRisk() method, in the form of as_scorable().

scorable_by_risk <- function(fit, caller) {
  own_means <- own_means(fit)
  if (is.null(own_means)) check_predicts_risk(fit)
  formula <- foreign_formula(fit, caller)
  model <- list(response = function(data) NULL)
  if (!is.null(formula)) model <- formula_parts(fit, formula)
  if (inherits(fit, "ranger")) model$variables <- fit$forest$independent.variable.names
  if ("." %in% model$variables) model$variables <- NULL
  checked <- if (!is.null(model$variables)) predictor_formula(model$variables)
  ask <- function(data, predict) {
    data <- as.data.frame(data)
    foreign_call(fit, data, on_complete_rows(data, model$variables, predict), checked)
  }
  model$weighted <- is.list(fit) && any(c("weights", "case.weights") %in% names(fit[["call"]]))
  if (!is.null(own_means)) {
    return(c(model, own_means$outcome, means = function(data) ask(data, own_means$predict)))
  }
  model$means <- function(data) {
    risks <- ask(data, function(rows) riskRegression::predictRisk(fit, newdata = rows))
    check_risks(risks, 1, fit)
  }
  model$incidence <- function(data, times, cause) {
    sorted <- sort(unique(times))
    risks <- ask(data, function(rows) {
      if (is.null(cause)) {
        riskRegression::predictRisk(fit, newdata = rows, times = sorted)
      } else {
        riskRegression::predictRisk(fit, newdata = rows, times = sorted, cause = cause)
      }
    })
    check_risks(risks, length(sorted), fit)[, match(times, sorted), drop = FALSE]
  }
  with_known_outcome(model, fit, formula)
}

check_predicts_risk <- function(fit) {
  has_method <- function(class) {
    !is.null(utils::getS3method("predictRisk", class, TRUE, asNamespace("riskRegression")))
  }
  is_model <- is.object(fit) && !is.atomic(fit) && !is.language(fit)
  installed <- is_model && requireNamespace("riskRegression", quietly = TRUE)
  if (!installed || !any(vapply(.class2(fit), has_method, NA))) {
    abort(c(
      "{.arg fit} must come from {.fn survnet}, {.fn mlp_fit}, {.fn coxph}, {.fn survreg}, {.fn glm}
       or {.fn lm}, or have a {.fn predictRisk} method, not be {.cls {class(fit)}}.",
      i = if (is_model && !installed) "{.fn predictRisk} needs the riskRegression package."
    ))
  }
}

# predictRisk() has no means or several classes, and does not say which class it gives.
own_means <- function(fit) {
  if (inherits(fit, "multinom")) {
    class_means(fit$lev, function(rows) matrix(stats::predict(fit, rows, "probs"), nrow(rows)))
  } else if (inherits(fit, "ranger") && fit$treetype != "Survival") {
    requireNamespace("ranger", quietly = TRUE)
    predict <- function(rows) stats::predict(fit, rows)$predictions
    switch(fit$treetype,
      Regression = list(outcome = list(kind = "regression"), predict = predict),
      Classification = abort("Refit the {.fn ranger} forest with {.code probability = TRUE}."),
      ranger_classes(fit, predict)
    )
  }
}

# Without a factor, ranger's columns are the classes in the order in which it met them.
ranger_classes <- function(fit, predict) {
  codes <- fit$forest$class.values
  levels <- fit$forest$levels[sort(codes)] %||% as.character(sort(codes))
  class_means(levels, function(rows) {
    chances <- predict(rows)
    chances[, if (is.null(fit$forest$levels)) order(codes) else levels, drop = FALSE]
  })
}

class_means <- function(levels, predict) {
  binary <- length(levels) == 2
  list(
    outcome = list(kind = if (binary) "binary" else "multiclass", levels = levels),
    predict = function(rows) {
      chances <- predict(rows)
      if (binary) chances[, ncol(chances)] else chances
    }
  )
}

# The formula in the fit's call, found as update() would find it; else the one that it keeps.
foreign_formula <- function(fit, caller) {
  attempt <- function(code) {
    formula <- tryCatch(code, error = function(error) NULL)
    if (rlang::is_formula(formula, lhs = TRUE)) formula
  }
  written <- function() {
    arguments <- as.list(stats::getCall(fit))[-1]
    expression <- arguments[["formula"]] %||% arguments[!nzchar(rlang::names2(arguments))][[1]]
    formula <- eval(expression, caller)
    stats::as.formula(if (is.list(formula)) formula[[1]] else formula, caller)
  }
  # These two keep pieces of formulas, which formula() would mistake for the whole.
  kept <- if (!inherits(fit, c("CauseSpecificCox", "FGR", "ranger"))) attempt(stats::formula(fit))
  kept %||% attempt(written())
}

predictor_formula <- function(variables) {
  call <- call("~", NULL, as.call(c(quote(list), lapply(variables, as.name))))
  structure(call, .Environment = emptyenv())
}

# Other packages drop or refuse rows with missing predictors. Here they get NA.
on_complete_rows <- function(data, variables, predict) {
  rows <- seq_len(nrow(data))
  if (length(variables) > 0) rows <- which(stats::complete.cases(data[variables]))
  values <- as.matrix(predict(data[rows, , drop = FALSE]))
  if (nrow(values) != length(rows)) stop("It gave ", nrow(values), " rows for ", length(rows), ".")
  values[match(seq_len(nrow(data)), rows), , drop = FALSE]
}

check_risks <- function(risks, columns, fit) {
  # Cause-specific models can add up to a little over 1.
  if (!is.numeric(risks) || ncol(risks) != columns || any(abs(risks - 0.5) > 0.55, na.rm = TRUE)) {
    abort("{.fn predictRisk} did not give the {.cls {class(fit)[1]}} fit's risks, from 0 to 1.")
  }
  if (any(!rowSums(is.na(risks)) %in% c(0, columns))) {
    abort(c(
      "The {.cls {class(fit)[1]}} fit has no risks at the later times.",
      i = "Give {.arg times} within the follow-up of its training data, in every stratum."
    ))
  }
  pmin(pmax(risks, 0), 1)
}

# What riskRegression's own fits and ranger's say of their outcome.
with_known_outcome <- function(model, fit, formula) {
  history <- if (is.list(fit) && inherits(fit[["response"]], "Hist")) fit[["response"]]
  causes <- if (length(attr(history, "states")) > 1) attr(history, "states")
  if (inherits(fit, "FGR")) attr(causes, "fitted") <- as.character(fit$cause)
  if (!is.null(history)) model$last_time <- max(history[history[, "status"] > 0, "time"])
  if (rlang::is_call(formula[[2]], "Hist")) {
    model$response <- function(data) read_history(formula, data, causes)
  }
  if (inherits(fit, "CauseSpecificCox") && fit$surv.type == "hazard") {
    scores <- function(data, cause) coxph_scores(fit$models[[match(cause, causes)]], data)
    model$lp <- function(data, cause) scores(data, cause)$lp
    strata <- unique(lapply(fit$models, function(one) only_strata(stats::formula(one))))
    model$strata <- function(data) if (length(strata) == 1) scores(data, causes[1])$stratum
    model$proportional <- length(strata) == 1
    if (!model$proportional) model$lp <- NULL
  }
  timed <- !is.null(history) || inherits(fit, "ranger")
  if (timed) as_survival_model(model, causes) else model
}

as_survival_model <- function(model, causes) {
  model[c("kind", "causes")] <- list("survival", causes)
  model$subdistribution <- !is.null(causes) && is.null(model$lp)
  model$risk <- conditional_risk(causes, model$incidence)
  model
}

# A model that does not say what it predicts is taken to predict the outcome `y`, in the terms of a
# `sibling` model that does.
with_outcome_kind <- function(model, y, sibling = NULL) {
  if (!is.null(model$kind)) {
    return(model)
  }
  if (survival::is.Surv(y)) {
    return(as_survival_model(model, if (length(attr(y, "states")) > 1) attr(y, "states")))
  }
  levels <- sibling$levels %||% if (is.logical(y)) c("FALSE", "TRUE") else levels(as.factor(y))
  if (length(levels) != 2) {
    abort("{.fn predictRisk} is for survival times or two classes, not {length(levels)} values.")
  }
  c(model, list(kind = "binary", levels = levels))
}

# prodlim's Hist(time, event) as a Surv, with the fit's causes even if these rows lack some.
read_history <- function(formula, data, causes) {
  arguments <- lapply(as.list(match.call(prodlim::Hist, formula[[2]]))[-1], read_own, formula, data)
  codes <- as.character(if (is.logical(arguments$event)) +arguments$event else arguments$event)
  censored <- as.character(arguments$cens.code %||% 0)
  levels <- c(censored, causes %||% setdiff(sort(codes), censored))
  status <- class_numbers(codes, levels)
  status <- if (length(levels) > 2) factor(status, seq_along(levels), levels) else status > 1
  if (is.null(arguments$entry)) {
    survival::Surv(arguments$time, status)
  } else {
    survival::Surv(arguments$entry, arguments$time, status)
  }
}
