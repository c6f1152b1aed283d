#' Test the terms of a fit, or compare fits
#'
#' With one linear fit, adds its terms in order and tests each against those before it, as `anova()`
#' does for `coxph`, `survreg`, `glm` and `lm`. With several, tests each against the one before it.
#' They must be nested, and fitted to the same rows. The tests are of the likelihood ratio, or F
#' tests for means.
#'
#' Wald's test of each term, given all the others, takes their place when the likelihood ratio is
#' not valid or cannot be found: for robust errors, [linear()] terms beside a network, quantiles,
#' several means, or a fit whose data is gone or has changed. The heading says so.
#'
#' @param object,... Fits from [survnet()] or [mlp_fit()].
#' @param test `"Wald"` asks for Wald's tests. `"Chisq"`, `"LRT"` and `"F"` all mean the default.
#' @param data The data of the fit. By default it is found from the fit's call.
#' @return A table of class `anova`, with the columns that the classical model's has.
#' @examples
#' fit <- survnet(Surv(time, status) ~ karno + celltype + trt, veteran, hidden = 0)
#' anova(fit)
#' anova(update(fit, . ~ . - celltype), fit)
#' anova(fit, test = "Wald")
#' @importFrom stats anova
#' @export
anova.net_fit <- function(object, ..., test = "LRT", data = NULL) {
  test <- one_of(test, c("LRT", "Chisq", "F", "Wald"), "test")
  fit <- check_fit(object)
  if (...length() > 0) {
    others <- list(...)
    strays <- which(!vapply(others, inherits, NA, "net_fit"))
    if (length(strays) > 0 && nzchar(rlang::names2(others)[strays[1]])) {
      abort_unknown(names(others)[strays], c("test", "data"))
    }
    if (length(strays) > 0) abort("{.fn anova} compares only fits from this package.", "argument")
    if (test == "Wald") abort("Wald's tests are for the terms of one fit.", "argument")
    return(compare_fits(c(list(fit), lapply(others, check_fit))))
  }
  obstacle <- ratio_obstacle(fit)
  if (test == "Wald" || !is.null(obstacle)) {
    return(wald_anova(fit, obstacle))
  }
  env <- parent.frame()
  lost <- function(error) if (is.null(data)) NULL else stop(error)
  rows <- tryCatch(training_data(fit, data, env, "This table"),
                   survnet_error_data = lost, survnet_error_stripped = lost)
  if (is.null(rows)) {
    return(wald_anova(fit, "a fit whose data is gone or has changed (give it as `data`)"))
  }
  sequential_anova(fit, rows)
}

# What rules out a likelihood ratio test, or NULL.
ratio_obstacle <- function(fit) {
  inference <- inference_of(fit)
  if (is_partial(fit)) {
    "linear() terms beside a network"
  } else if (inference$robust) {
    "robust errors"
  } else if (head_can(fit$head, "quantiles")) {
    "quantiles"
  } else if (head_can(fit$head, "dispersion") && length(fit$model$centre) > 1) {
    "several means"
  }
}

anova_table <- function(columns, rows, ...) {
  structure(data.frame(columns, row.names = make.unique(rows), check.names = FALSE),
            heading = paste0(c(...), c(rep("", length(c(...)) - 1), "\n")),
            class = c("anova", "data.frame"))
}

wald_anova <- function(fit, obstacle) {
  inference <- fit$inference
  terms <- unique(inference$term[is_slope(inference)])
  tests <- vapply(terms, function(term) wald_test(inference, inference$term == term), c(0, 0))
  statistic <- unname(tests[1, ])
  df <- unname(tests[2, ])
  columns <- if (is.finite(inference$df)) {
    list(Df = df, F = statistic / df,
         "Pr(>F)" = stats::pf(statistic / df, df, inference$df, lower.tail = FALSE))
  } else {
    list(Chisq = statistic, Df = df, "Pr(>|Chi|)" = chisq_tail(statistic, df))
  }
  anova_table(columns, as.character(terms), "Wald tests of each term, given all the others",
              sprintf("There is no likelihood ratio test for %s.", obstacle %||% character()))
}

# Refits with ever more terms. Their columns are those of the whole model, as in glm's table.
sequential_anova <- function(fit, data) {
  assign <- fit$blueprint$assign
  terms <- sort(unique(assign))
  if (inherits(fit, "mlp_fit")) data <- by_outcome(data)
  control <- fit$control
  control[c("seed", "verbose", "ensemble", "keep_best")] <- list(1, FALSE, 1, FALSE)
  labels <- engine_labels(data)
  losses <- vapply(c(0, terms), function(last) {
    columns <- list(x = design_columns(data$x, assign <= last), n = data$n)
    fitted <- engine_train(columns, labels, control)
    if (!head_can(fit$head, "dispersion")) {
      return(2 * fitted$loss)
    }
    sum((labels$weights %||% 1) * (labels$targets - fitted$outputs)^2)
  }, 0)
  inference <- fit$inference
  names <- fit$blueprint$term_labels[terms]
  added <- tabulate(match(inference$term[!is.na(inference$coefficients)], names), length(names))
  steps <- list(
    deviance = deviance(fit) + losses - losses[length(losses)],
    size = parameter_count(fit) - sum(added) + cumsum(c(0, added))
  )
  heading <- c("Analysis of Deviance Table", "Terms added sequentially (first to last)")
  if (head_can(fit$head, "dispersion")) {
    return(variance_table(steps, fit, names, heading[2]))
  }
  columns <- ratio_columns(steps, fit)
  order <- if (head_can(fit$head, "proportional")) 1:4 else c(3, 4, 1, 2, 5)
  anova_table(columns[order], c("NULL", names), heading)
}

variance_table <- function(steps, fit, names, heading) {
  df <- c(diff(steps$size), fit$inference$df)
  squares <- c(pmax(-diff(steps$deviance), 0), deviance(fit))
  means <- squares / df
  ratio <- c(utils::head(means, -1) / means[length(means)], NA)
  columns <- list(Df = df, "Sum Sq" = squares, "Mean Sq" = means, "F value" = ratio,
                  "Pr(>F)" = stats::pf(ratio, df, fit$inference$df, lower.tail = FALSE))
  shown <- df > 0 | seq_along(df) == length(df)
  anova_table(lapply(columns, `[`, shown), c(names, "Residuals")[shown],
              "Analysis of Variance Table", heading)
}

# `steps` holds each model's `deviance` and `size`. The names are those of coxph, survreg and glm.
ratio_columns <- function(steps, fit) {
  df <- c(NA, diff(steps$size))
  gain <- c(NA, -diff(steps$deviance))
  p <- chisq_tail(gain * sign(df), abs(df))
  if (head_can(fit$head, "proportional")) {
    return(list(loglik = -steps$deviance / 2, Chisq = abs(gain), Df = abs(df), "Pr(>|Chi|)" = p))
  }
  columns <- list(observation_count(fit) - steps$size, steps$deviance, df, gain, p)
  left <- if (inherits(fit, "survnet")) "-2*LL" else "Resid. Dev"
  stats::setNames(columns, c("Resid. Df", left, "Df", "Deviance", "Pr(>Chi)"))
}

compare_fits <- function(fits) {
  check_comparable(fits)
  fit <- fits[[1]]
  steps <- list(deviance = vapply(fits, deviance, 0), size = vapply(fits, parameter_count, 0))
  columns <- ratio_columns(steps, fit)
  larger_is_worse <- diff(steps$deviance) * diff(steps$size) > 1e-6 * steps$deviance[-1]
  if (any(columns$Df[-1] == 0 | larger_is_worse)) {
    warn("The fits are not nested, so these tests do not hold. Compare them by {.fn AIC}.", "anova")
  }
  title <- "Analysis of Deviance Table"
  if (head_can(fit$head, "dispersion")) {
    largest <- which.max(steps$size)
    df <- columns[[1]][largest]
    ratio <- columns$Deviance / columns$Df / (steps$deviance[largest] / df)
    ratio[columns$Df %in% 0] <- NA
    columns[5:6] <- list(ratio, stats::pf(ratio, abs(columns$Df), df, lower.tail = FALSE))
    names(columns) <- c("Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)")
    title <- "Analysis of Variance Table"
  }
  models <- vapply(fits, function(fit) toString(fit$blueprint$term_labels, 200), "")
  anova_table(columns, as.character(seq_along(fits)), title,
              sprintf("Model %d: %s", seq_along(fits), ifelse(nzchar(models), models, "no terms")))
}

check_comparable <- function(fits) {
  for (fit in fits) {
    check_unstripped(fit, "A comparison of fits")
    obstacle <- ratio_obstacle(fit)
    if (!is.null(obstacle)) {
      abort(c(
        "There is no likelihood ratio test for {obstacle}.",
        i = "{.fn anova} of the larger fit alone gives Wald's test of each term."
      ), "inference")
    }
  }
  facts <- lapply(fits, function(fit) {
    list(
      head = fit$head, "number of rows" = fit$n, weights = fit$weights,
      outcome = lapply(fit$y[c("start", "time", "upper", "status", "values")], as.vector),
      strata = match(fit$strata, fit$strata), ties = fit$ties, cuts = fit$cuts
    )
  })
  for (name in names(facts[[1]])) {
    if (length(unique(lapply(facts, `[[`, name))) > 1) {
      abort(c(
        "The fits differ in their {name}, so their likelihoods cannot be compared.",
        i = if (name == "number of rows") "Missing values may have cost one of them some rows."
      ), "inference")
    }
  }
}
