# Effects with their variances. A shrunken fit's own effects are biased, so each is estimated again
# by a working model: see working_learner().

# For each question, what average_effects() gives, with the variances that effect_table() reads.
effects_with_errors <- function(fit, learner, data, questions, resamples) {
  learner <- with_subjects(learner)
  if (is_unshrunken(fit)) {
    effects <- bootstrapped_effects(fit, learner, data, questions, resamples)
    return(structure(effects, method = paste("from", effects[[1]]$fits, "bootstrap fits")))
  }
  effects <- lapply(questions, function(question) {
    tryCatch(
      linear_term_effects(fit, data, question) %||%
        debiased_effects(fit, learner, data, question, resamples),
      survnet_error_unsupported = function(error) {
        c(average_effects(fit, data, question), list(reason = error$reason))
      }
    )
  })
  reasons <- unlist(lapply(effects, `[[`, "reason"))
  for (reason in unique(reasons)) {
    warn(c(
      "{.var {names(reasons)[reasons == reason]}} {?has/have} no intervals, and the fit's own,
       shrunken estimates.",
      x = "{reason}"
    ), "no_interval")
  }
  structure(
    effects, failures = stack_frames(lapply(effects, attr, "failures")),
    method = if (length(reasons) < length(effects)) "around effects estimated without shrinkage"
  )
}

no_interval <- function(reason) abort("{reason}", "unsupported", reason = reason)

bootstrapped_effects <- function(fit, learner, data, questions, resamples) {
  draws <- bootstrap_draws(learner, effect_values, list(data, questions), resamples)
  variances <- apply(draws, 1, stats::var, na.rm = TRUE)
  effects <- lapply(questions, average_effects, fit = fit, data = data)
  sizes <- vapply(effects, function(own) 2 * length(own$average), 0)
  effects <- Map(function(own, variances) {
    variances <- matrix(variances, ncol = 2)
    c(own, list(
      average_variance = own$sampling$average + variances[, 1],
      estimate_variance = own$sampling$estimate + variances[, 2],
      df = attr(draws, "df"), fits = ncol(draws)
    ))
  }, effects, split(variances, rep(seq_along(sizes), sizes)))
  structure(effects, failures = attr(draws, "failures"))
}

effect_values <- function(fit, data, questions) {
  unlist(use.names = FALSE, lapply(questions, function(question) {
    average_effects(fit, data, question)[c("average", "estimate")]
  }))
}

# The hazard ratios of a variable that is in linear() terms alone are the fit's own. Else NULL.
linear_term_effects <- function(fit, data, question) {
  blueprint <- fit$blueprint
  if (question$scale$kind != "ratio" || !is_partial(fit)) {
    return(NULL)
  }
  designs <- lapply(seq_along(question$values), function(at) {
    new <- suppressWarnings(read_newdata(blueprint, with_values(data, question, at)))
    parts <- split_linear(new, blueprint)
    list(means = colSums(parts$exposure * question$sample$shares), rest = parts$rest$x)
  })
  if (!all(vapply(designs, function(design) identical(design$rest, designs[[1]]$rest), NA))) {
    return(NULL)
  }
  means <- do.call(rbind, lapply(designs, `[[`, "means"))
  with_wald_variance(average_effects(fit, data, question), fit, means, question)
}

# `columns` holds, for each value, the means of the columns that have the fit's first coefficients.
with_wald_variance <- function(effects, fit, columns, question) {
  contrasts <- sweep(columns, 2, columns[question$reference, ])
  inference <- fit$inference
  at <- seq_len(ncol(columns))
  if (!is.null(inference[["outcome"]])) at <- which(inference$outcome == question$scale$cause)[at]
  covariance <- inference$vcov[at, at, drop = FALSE]
  unknown <- is.na(inference$coefficients[at])
  covariance[unknown, ] <- covariance[, unknown] <- 0
  variance <- rowSums((contrasts %*% covariance) * contrasts)
  effects$estimate[rowSums(contrasts[, unknown, drop = FALSE] != 0) > 0] <- NA
  c(effects, list(estimate_variance = variance + effects$sampling$estimate, df = inference$df))
}

debiased_effects <- function(fit, learner, data, question, resamples) {
  working <- working_learner(fit, learner, question)
  fitted <- withCallingHandlers(
    refit_quietly(working$learner),
    survnet_warning_convergence = function(warning) {
      no_interval("Some values separate the outcomes, so an unshrunken effect is infinite.")
    }
  )
  data <- working$learner$data
  question <- working$question
  effects <- average_effects(fitted, data, question)
  if (question$scale$kind != "ratio") {
    effects <- bootstrapped_effects(fitted, working$learner, data, list(question), resamples)
    return(structure(effects[[1]], failures = attr(effects, "failures")))
  }
  basis <- effect_basis(question$values, question$coding)
  effects <- with_wald_variance(effects, fitted, basis, question)
  effects$average <- effects$average + (working$inflation - 1) * effects$estimate
  effects$estimate <- working$inflation * effects$estimate
  effects$estimate_variance <- working$inflation^2 * effects$estimate_variance
  effects
}
