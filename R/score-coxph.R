# A coxph fit in the form of as_scorable().

scorable_coxph <- function(fit) {
  if (is.null(fit$y)) abort("Refit the {.fn coxph} model with {.code y = TRUE}.")
  specials <- attr(stats::terms(fit), "specials")
  if (!is.null(specials$tt) || !is.null(fit$frail)) {
    abort("A {.fn coxph} fit with {.fn tt} or {.fn frailty} cannot predict new rows.")
  }
  competing <- inherits(fit, "coxphms")
  if (competing && (!is.null(specials$strata) || attr(fit$y, "type") != "mright")) {
    abort("A competing-risks {.fn coxph} fit can be scored only without strata or start times.")
  }
  scores <- function(data, cause = NULL) coxph_scores(fit, coxph_frame(fit, data), cause)
  # Built at the first use, and only once.
  delayedAssign("baseline", coxph_baseline(fit))
  c(formula_parts(fit), list(
    kind = "survival", causes = attr(fit$y, "states"), proportional = TRUE,
    last_time = max(fit$y[, ncol(fit$y) - 1]), only_strata = only_strata(stats::formula(fit)),
    lp = function(data, cause) scores(data, cause)$lp,
    strata = function(data) if (!is.null(specials$strata)) scores(data)$stratum,
    risk = function(data, times, cause) {
      if (competing) {
        multistate_risk(fit, data, times, cause)
      } else {
        stats::predict(baseline, scores(data), type = "cif", times = times)
      }
    }
  ))
}

# Surv() guesses the coding from the rows that it sees, and coxph() keeps no record of it.
check_status_coding <- function(status, trained) {
  all_ones <- is.numeric(status) && all(status == 1, na.rm = TRUE)
  if (all_ones && any(trained[, ncol(trained)] == 0)) {
    abort(c(
      "Every status in these rows is 1: an event in 0/1 coding, but censored in 1/2 coding.",
      i = "Fit the {.fn coxph} model with a logical status, such as {.code status == 2}."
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

# predict.coxph() has no scores for competing risks, and often needs the training data.
coxph_scores <- function(fit, frame, cause = NULL) {
  coefficients <- c(numeric(), stats::coef(fit))
  coefficients[is.na(coefficients)] <- 0
  if (!is.null(cause)) {
    coefficients <- c(0, coefficients)[fit$cmap[, paste0("1:", match(cause, fit$states))] + 1]
  }
  lp <- numeric(nrow(frame)) + (stats::model.offset(frame) %||% 0)
  if (length(coefficients) > 0) lp <- lp + stats::model.matrix(fit, data = frame) %*% coefficients
  scores <- data.frame(lp = as.vector(lp))
  strata <- survival::untangle.specials(stats::terms(fit), "strata")$vars
  if (length(strata) > 0) scores$stratum <- interaction(frame[strata], drop = TRUE)
  scores
}

# A network with no predictors and the fit's scores as offset has the curves of survfit.coxph(),
# and gives them without a matrix of rows by event times.
coxph_baseline <- function(fit) {
  terms <- stats::terms(fit)
  scores <- if (is.null(attr(terms, "specials")$strata) && is.null(attr(terms, "offset"))) {
    data.frame(lp = fit$linear.predictors + sum(stats::coef(fit) * fit$means, na.rm = TRUE))
  } else {
    coxph_scores(fit, tryCatch(stats::model.frame(fit), error = function(error) {
      abort("Refit the {.fn coxph} model with {.code model = TRUE}.", parent = error)
    }))
  }
  formula <- if (is.null(scores$stratum)) y ~ offset(lp) else y ~ offset(lp) + strata(stratum)
  scores$y <- fit$y
  ties <- if (fit$method == "efron") "efron" else "breslow"
  survnet(formula, scores, weights = fit$weights, ties = ties, hidden = 0, verbose = FALSE)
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
