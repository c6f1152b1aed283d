#' @rdname net_fit-methods
#' @export
summary.net_fit <- function(object, conf.int = 0.95, ...) {
  fit <- check_fit(object)
  control <- fit$control
  unused <- c("threads", "verbose", "cuts", if (control$validation == 0) "patience")
  structure(class = "summary.net_fit", c(
    list(
      fit = fit,
      options = control[intersect(setdiff(names(option_checks), unused), names(control))],
      training = if (!isTRUE(fit[["stripped"]])) training_measures(fit)
    ),
    if (has_learned_effects(fit)) learned_summary(fit),
    if (!is.null(fit[["inference"]])) summarise_inference(fit, check_level(conf.int, "conf.int"))
  ))
}

#' @export
print.summary.net_fit <- function(x, ...) {
  if (is.null(x[["coefficients"]])) {
    print(x$fit)
  } else {
    writeLines(describe_fit(x$fit))
    print_inference(x)
  }
  if (!is.null(x[["effects"]])) print_learned(x)
  values <- vapply(x$options, function(value) toString(format(value, digits = 3, trim = TRUE)), "")
  cat("\nOptions:\n")
  cat(paste0("  ", format(names(values)), "  ", values), sep = "\n")
  if (length(x$training) > 0) {
    cat("\nOn the training rows, which flatter the model (see net_cv()):\n")
    print(x$training, digits = 4)
  }
  invisible(x)
}

# The parts have the names and shapes that they have in the classical model's summary.
summarise_inference <- function(fit, level) {
  inference <- fit$inference
  table <- coefficient_table(inference, level)
  result <- list(coefficients = coefficient_matrix(fit))
  limits <- paste(c("lower", "upper"), sub("^0", "", format(level, nsmall = 2)))
  result$conf.int <- if (is.null(ratio_name(fit))) {
    cbind(table$estimate, table$conf.low, table$conf.high)
  } else {
    exp(cbind(table$estimate, -table$estimate, table$conf.low, table$conf.high))
  }
  first <- if (is.null(ratio_name(fit))) "Estimate" else c("exp(coef)", "exp(-coef)")
  dimnames(result$conf.int) <- list(names(inference$coefficients), c(first, limits))
  if (!is.null(fit$model$head$spread)) result$table <- result$coefficients
  wald <- wald_test(inference, is_slope(inference))
  test <- function(statistic) {
    c(test = statistic, df = wald[["df"]], pvalue = chisq_tail(statistic, wald[["df"]]))
  }
  if (!is.null(inference[["null_loglik"]])) {
    result$loglik <- c(inference$null_loglik, -fit$loss)
    if (!inference$robust) result$logtest <- test(2 * diff(result$loglik))
  }
  if (is.infinite(inference$df)) result$waldtest <- test(wald[["statistic"]])
  one_mean <- head_can(fit$head, "dispersion") && length(fit$model$centre) == 1
  if (one_mean && is.null(ratio_obstacle(fit))) {
    result <- c(result, explained_variance(fit, wald[["statistic"]], wald[["df"]]))
  }
  result
}

# Least squares makes Wald's statistic the explained sum of squares over the residual variance.
explained_variance <- function(fit, statistic, size) {
  df <- fit$inference$df
  if (size == 0) statistic <- 0
  share <- statistic / (statistic + df)
  list(
    sigma = if (!isTRUE(fit[["stripped"]])) sqrt(deviance(fit) / df), r.squared = share,
    adj.r.squared = 1 - (1 - share) * (df + size) / df,
    fstatistic = if (size > 0) c(value = statistic / size, numdf = size, dendf = df)
  )
}

# What exp(coefficient) is, or NULL if it means nothing.
ratio_name <- function(fit) {
  can <- function(what) head_can(fit$head, what)
  if (can("subdistribution")) {
    "Subdistribution hazard ratios"
  } else if (can("proportional")) {
    "Hazard ratios"
  } else if (can("cuts")) {
    "Ratios of the hazard in an interval (for logistic_hazard, of its odds)"
  } else if (can("survival")) {
    "Time ratios"
  } else if (can("counts")) {
    "Rate ratios"
  } else if (can("binary") || can("classes")) {
    "Odds ratios"
  }
}

coefficient_matrix <- function(fit) {
  inference <- fit$inference
  table <- coefficient_table(inference)
  letter <- if (is.finite(inference$df)) "t" else "z"
  p <- sprintf("Pr(>|%s|)", letter)
  if (head_can(fit$head, "proportional")) {
    naive <- if (!is.null(inference[["naive"]])) standard_errors(inference$naive)
    values <- c(list(table$estimate, exp(table$estimate)), if (!is.null(naive)) list(naive),
                table[2:4])
    errors <- c(if (!is.null(naive) || !inference$robust) "se(coef)",
                if (inference$robust) "robust se")
    names <- c("coef", "exp(coef)", errors, letter, p)
  } else {
    values <- table[1:4]
    names <- c("Estimate", "Std. Error", paste(letter, "value"), p)
  }
  matrix(unlist(values), nrow(table), length(names),
         dimnames = list(names(inference$coefficients), names))
}

print_coefficients <- function(coefficients, fit) {
  title <- if (is_partial(fit)) "Linear terms, adjusted for the rest" else "Coefficients"
  cat("\n", title, ":\n", sep = "")
  stats::printCoefmat(coefficients, digits = 4, signif.legend = FALSE, signif.stars = FALSE,
                      cs.ind = which(!colnames(coefficients) %in% "exp(coef)")[1:2])
  clusters <- fit$inference[["clusters"]]
  if (fit$inference$robust) {
    source <- if (!is.null(clusters)) paste(", from", counted(clusters, "cluster"))
    cat("Standard errors are robust", source, ".\n", sep = "")
  }
}

print_inference <- function(x) {
  if (nrow(x$coefficients) == 0) {
    return()
  }
  print_coefficients(x$coefficients, x$fit)
  slopes <- is_slope(x$fit$inference)
  if (any(slopes)) {
    cat("\n", ratio_name(x$fit) %||% "Intervals", ":\n", sep = "")
    print(x$conf.int[slopes, colnames(x$conf.int) != "exp(-coef)", drop = FALSE], digits = 4)
    cat("\n")
  }
  number <- function(value) format(value, digits = 4)
  tests <- list("Likelihood ratio test" = x[["logtest"]], "Wald test" = x[["waldtest"]])
  for (name in names(Filter(function(test) isTRUE(test["df"] > 0), tests))) {
    test <- tests[[name]]
    cat(name, ": ", number(test[["test"]]), " on ", test[["df"]], " df, p = ",
        format(test[["pvalue"]], digits = 2), "\n", sep = "")
  }
  if (!is.null(x$fit[["scale"]])) cat("Scale:", number(x$fit$scale), "\n")
  if (!is.null(x[["sigma"]])) {
    cat("Residual standard error: ", number(x$sigma), " on ", x$fit$inference$df,
        " df. R-squared: ", number(x$r.squared), "\n", sep = "")
  }
}

training_measures <- function(fit) {
  fit$na.action <- NULL
  weights <- fit$weights %||% rep(1, fit$n)
  loglik <- if (head_can(fit$head, "likelihood")) c("log-likelihood" = as.numeric(logLik(fit)))
  if (inherits(fit, "survnet")) {
    return(c(loglik, concordance = training_concordance(fit)))
  }
  c(loglik, response_measures(fit, weights))
}

training_concordance <- function(fit) {
  if (fit$y$type == "interval") {
    return(NULL)
  }
  rows <- ranked_rows(fit, NULL, NULL)
  if (length(rows$x) < 2 || !any(rows$y[, "status"] == 1)) {
    return(NULL)
  }
  # The standard error is not wanted, but survival 3.8 corrupts memory with `std.err = FALSE`.
  concordance <- rank_agreement(rows)$concordance
  if (!is.nan(concordance)) concordance # There may be no comparable pair.
}
