# A fit from coxph() or rms::cph() in the form of as_scorable().

scorable_coxph <- function(fit) {
  if (is.null(fit[["y"]])) abort("Refit the {.cls {class(fit)[1]}} model with {.code y = TRUE}.")
  specials <- attr(stats::terms(fit), "specials")
  if (!is.null(specials$tt) || !is.null(fit$frail)) {
    abort("A {.fn coxph} fit with {.fn tt} or {.fn frailty} cannot predict new rows.")
  }
  if (inherits(fit, "rms")) check_no_offset(fit)
  shared <- c(formula_parts(fit), list(
    kind = "survival", causes = attr(fit$y, "states"), proportional = TRUE,
    last_time = max(fit$y[, ncol(fit$y) - 1]), only_strata = only_strata(stats::formula(fit)),
    weighted = unequal(fit[["weights"]]), id = fit$call[["id"]]
  ))
  if (inherits(fit, "coxphms")) {
    return(c(shared, competing_coxph(fit, specials)))
  }
  # Built at the first use, and only once.
  delayedAssign("baseline", coxph_baseline(fit))
  c(shared, list(
    lp = function(data, cause) coxph_scores(fit, data)$lp,
    strata = function(data) {
      if (length(c(specials$strata, specials[["strat"]])) > 0) coxph_scores(fit, data)$stratum
    },
    risk = function(data, times, cause, given = NULL) {
      stats::predict(baseline, coxph_scores(fit, data), type = "cif", times = times, given = given)
    }
  ))
}

# Surv() guesses the coding from the rows that it sees, and coxph() keeps no record of it.
check_status_coding <- function(status, trained) {
  all_ones <- is.numeric(status) && all(status == 1, na.rm = TRUE)
  if (all_ones && (!survival::is.Surv(trained) || any(trained[, ncol(trained)] == 0))) {
    abort(c(
      "Every status in these rows is 1: an event in 0/1 coding, but censored in 1/2 coding.",
      i = "Fit the model with a logical status, such as {.code status == 2}."
    ))
  }
  if (isTRUE(levels(status)[1] %in% attr(trained, "states"))) {
    abort(c(
      "The first level of the status, {.val {levels(status)[1]}}, is a cause in the fit, but would
       be read as censored.",
      i = "Give the status all of its levels."
    ))
  }
}

coxph_frame <- function(fit, data) {
  foreign_call(fit, data, {
    terms <- stats::delete.response(stats::terms(fit))
    frame <- stats::model.frame(terms, as.data.frame(data), na.action = NULL, xlev = fit$xlevels)
    stats::.checkMFClasses(attr(terms, "dataClasses"), frame)
    frame
  })
}

coxph_scores <- function(fit, data) {
  data <- as.data.frame(data)
  if (inherits(fit, "rms")) {
    lp <- foreign_call(fit, data, stats::predict(fit, data, type = "lp"))
    return(score_frame(lp, attr(lp, "strata")))
  }
  frame <- coxph_frame(fit, data)
  lp <- if (length(stats::coef(fit)) == 0) {
    numeric(nrow(frame)) + (stats::model.offset(frame) %||% 0)
  } else {
    # Any other reference needs the training data.
    foreign_call(fit, data, stats::predict(fit, data, type = "lp", reference = "sample"))
  }
  score_frame(lp, coxph_strata(fit, frame))
}

score_frame <- function(lp, strata) {
  scores <- data.frame(lp = as.vector(lp))
  if (!is.null(strata)) scores$stratum <- as.character(strata)
  scores
}

coxph_strata <- function(fit, frame) {
  strata <- survival::untangle.specials(stats::terms(fit), "strata")$vars
  if (length(strata) > 0) interaction(frame[strata], drop = TRUE)
}

training_scores <- function(fit) {
  terms <- stats::terms(fit)
  lp <- fit$linear.predictors
  if (inherits(fit, "rms") || is.null(c(attr(terms, "specials")$strata, attr(terms, "offset")))) {
    return(score_frame(lp, fit[["strata"]] %||% fit[["Strata"]]))
  }
  frame <- tryCatch(stats::model.frame(fit), error = function(error) NULL)
  if (NROW(frame) != length(lp)) abort("Refit the {.fn coxph} model with {.code model = TRUE}.")
  if (!is.null(attr(terms, "offset"))) {
    # Versions of survival differ in whether the stored scores have the offset's mean.
    fit$na.action <- NULL
    parts <- if (length(stats::coef(fit)) > 0) rowSums(stats::predict(fit, type = "terms"))
    lp <- stats::model.offset(frame) + (parts %||% 0)
  }
  score_frame(lp, coxph_strata(fit, frame))
}

# A network with no predictors and the fit's scores as offset has the curves of survfit.coxph(),
# and gives them without a matrix of rows by event times.
coxph_baseline <- function(fit) {
  scores <- training_scores(fit)
  if (!is.null(scores$stratum)) scores$stratum <- factor(scores$stratum)
  formula <- if (is.null(scores$stratum)) y ~ offset(lp) else y ~ offset(lp) + strata(stratum)
  scores$y <- fit$y
  ties <- if (fit$method == "efron") "efron" else "breslow"
  survnet(formula, scores, weights = fit[["weights"]], ties = ties, hidden = 0, verbose = FALSE)
}

competing_coxph <- function(fit, specials) {
  if (!is.null(specials$strata) || attr(fit$y, "type") != "mright") {
    abort("A competing-risks {.fn coxph} fit can be scored only without strata or start times.")
  }
  list(
    # survival has no predict() method for the scores of such a fit.
    lp = function(data, cause) {
      frame <- coxph_frame(fit, data)
      coefficients <- c(0, stats::coef(fit))[fit$cmap[, paste0("1:", match(cause, fit$states))] + 1]
      coefficients[is.na(coefficients)] <- 0
      as.vector(stats::model.matrix(fit, data = frame) %*% coefficients) +
        (stats::model.offset(frame) %||% 0)
    },
    strata = function(data) NULL,
    risk = conditional_risk(attr(fit$y, "states"), function(...) multistate_risk(fit, ...))
  )
}

multistate_risk <- function(fit, data, times, cause) {
  risk <- matrix(NA_real_, nrow(data), length(times))
  complete <- which(stats::complete.cases(coxph_frame(fit, data)))
  # survfit() holds every event time for every row, so it gets a few rows at a time.
  for (rows in split(complete, seq_along(complete) %/% ceiling(1e6 / fit$n))) {
    curves <- foreign_call(fit, data, survival::survfit(fit, take_rows(data, rows), se.fit = FALSE))
    states <- array(curves$pstate, c(length(curves$time), length(rows), length(curves$states)))
    incidence <- rbind(0, matrix(states[, , match(cause, curves$states)], ncol = length(rows)))
    risk[rows, ] <- t(incidence[findInterval(times, curves$time) + 1, , drop = FALSE])
  }
  risk
}
