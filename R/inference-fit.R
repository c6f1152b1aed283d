# The standard errors of a classical fit. They are computed with the fit, which keeps no predictors.

# The covariance has the square of this many numbers. ?vcov.net_fit states the limit.
max_coefficients <- 2000

# NULL if the fit has no valid errors, which no_errors_reason() explains. Otherwise:
# `coefficients`, with the `term`, `column` and any `outcome` of each, and their `vcov`;
# `df` for t tests; whether `vcov` is `robust`, and then the `naive` one and the `clusters`;
# the `centre` of the columns; the `levels` of a head that cuts time; and Cox's `null_loglik`.
linear_inference <- function(fitted, data, labels, control) {
  fit <- list(
    model = fitted$model, blueprint = data$blueprint, aliased = fitted$aliased + 1L,
    head = control$head, y = data$y, control = control, stop_reason = fitted$stop,
    tau = control[["tau"]]
  )
  given <- control[["start"]][["by_unit"]]
  holds_weights <- length(given$free) * control$ensemble < length(given$weights)
  if (holds_weights || !is.null(no_errors_reason(fit))) {
    return(NULL)
  }
  beta <- by_outcome_columns(linear_coefficients(fit), fit)
  intercept <- has_intercept(fit)
  columns <- setdiff(seq_along(fit$blueprint$columns), fit$aliased)
  clusters <- independent_groups(data, labels, control$head)
  request <- inference_request(control, columns, column_centre(fit, data), intercept, clusters)
  rows <- c(data[c("x", "n")], fitted["outputs"])
  find <- if (head_can(fit$head, "quantiles")) quantile_covariance else likelihood_covariance
  found <- tryCatch(find(rows, labels, fit, request), survnet_error_memory = function(error) NULL)
  if (is.null(found)) {
    return(NULL)
  }
  result <- c(label_coefficients(beta, fit), list(
    df = found$df %||% Inf, robust = !is.null(clusters), centre = found$centre
  ))
  result$clusters <- if (result$robust) max(clusters)
  result$null_loglik <- if (!is.null(found$null_loss)) -found$null_loss
  if (intercept) found <- uncentre(found, found$centre[columns], ncol(beta))
  place_covariance(result, found, fit)
}

# Why a fit can have no standard errors, as a cli template, or NULL.
no_errors_reason <- function(fit) {
  control <- fit$control
  if (any(control$hidden > 0) || control$recipe == "auto") {
    "A network's weights have no standard errors."
  } else if (control$penalty > 0 || control$validation > 0) {
    "A penalty or early stopping shrinks the coefficients, so they have no valid standard errors."
  } else if (!is_classical(control) || fit$stop_reason == "diverged") {
    "Standard errors need the exact fit that {.code algorithm = \"lbfgs\"} converges to."
  } else if (!has_classical_loss(fit)) {
    "This fit's loss is no classical likelihood, so it has no standard errors."
  } else if (length(fit$blueprint$columns) * length(fit$model$centre) > max_coefficients) {
    "Standard errors are computed for at most {max_coefficients} coefficients."
  } else if (!is_linear(fit)) {
    "A fit that fills in missing predictors has no standard errors. Leave them out, or impute."
  }
}

has_classical_loss <- function(fit) {
  known <- head_can(fit$head, "likelihood") || head_can(fit$head, "quantiles")
  known && fit$control$output == "identity"
}

has_intercept <- function(fit) fit$blueprint$intercept && !head_can(fit$head, "baseline")

# The result of linear_coefficients() as a matrix with a column for each outcome.
by_outcome_columns <- function(beta, fit) {
  if (is.matrix(beta) && head_can(fit$head, "classes")) t(beta) else as.matrix(beta)
}

# Each row's cluster, if the errors are to be robust. Without cluster(), the rules are coxph's.
independent_groups <- function(data, labels, head) {
  if (!is.null(data[["cluster"]]) || !head_can(head, "proportional")) {
    return(data[["cluster"]])
  }
  id <- data[["id"]]
  robust <- head_can(head, "subdistribution") ||
    any(data$weights != floor(data$weights %||% 0)) ||
    !is.null(id) && (!is.null(data$y$causes) || anyDuplicated(id[labels$status > 0]) > 0)
  if (robust) id %||% seq_len(data$n)
}

# NULL stands for the means. A Cox score is measured from coxph's reference.
column_centre <- function(fit, data) {
  if (head_can(fit$head, "proportional")) {
    # Its means are weighted only without delayed entry.
    engine_reference(data[c("x", "n", if (is.null(data$y$start)) "weights")])
  } else if (!fit$blueprint$intercept) {
    numeric(length(fit$blueprint$columns))
  }
}

likelihood_covariance <- function(rows, labels, fit, request) {
  found <- engine_covariance(rows, labels, fit$model$head, request)
  if (is.null(found) || !head_can(fit$head, "dispersion")) {
    return(found)
  }
  # Every response has the same information, which their residual covariance multiplies.
  errors <- matrix(labels$targets, rows$n) - matrix(rows$outputs, rows$n, byrow = TRUE)
  own <- seq_len(nrow(found$naive) / ncol(errors))
  df <- rows$n - length(setdiff(own, found$singular))
  spread <- crossprod(errors * sqrt(labels$weights %||% 1)) / if (df > 0) df else NaN
  found$naive <- kronecker(spread, found$naive[own, own, drop = FALSE])
  if (is.null(found$robust)) found$df <- df
  found
}

# The engine's intercepts are the outputs at `centre`, and these at zero.
uncentre <- function(found, centre, outcomes) {
  firsts <- nrow(found$naive) - (length(centre) + 1) * (outcomes:1) + 1
  shift_rows <- function(x) {
    for (at in firsts) x[at, ] <- x[at, ] - centre %*% x[at + seq_along(centre), , drop = FALSE]
    x
  }
  for (name in c("naive", if (!is.null(found$robust)) "robust")) {
    shifted <- shift_rows(t(shift_rows(found[[name]])))
    found[[name]] <- (shifted + t(shifted)) / 2
  }
  found$null_space <- shift_rows(found$null_space)
  found
}

label_coefficients <- function(beta, fit) {
  blueprint <- fit$blueprint
  column <- rep(as.character(rownames(beta)), ncol(beta))
  term <- rep(c(if (has_intercept(fit)) "(Intercept)", blueprint$term_labels[blueprint$assign]),
              ncol(beta))
  outcome <- if (ncol(beta) > 1) (colnames(beta) %||% seq_len(ncol(beta)))[col(beta)]
  log_scale <- fit$model$head$spread$log_scale
  scale_name <- if (!is.null(log_scale)) "Log(scale)"
  names <- c(if (is.null(outcome)) column else sprintf("%s:%s", outcome, column), scale_name)
  list(
    coefficients = stats::setNames(c(beta, log_scale), names), term = c(term, scale_name),
    column = c(column, scale_name), outcome = if (!is.null(outcome)) as.character(outcome)
  )
}

# Moves the engine's matrices, which start with the head's shared parameters and skip the aliased
# columns, to the order of the coefficients.
place_covariance <- function(result, found, fit) {
  beta <- result$coefficients
  levels <- seq_along(fit$model$head$grid$levels)
  known <- which(!is.na(beta))
  if (!is.null(fit$model$head$spread)) known <- c(length(beta), known[-length(known)])
  at <- rep(NA_integer_, length(beta))
  at[known] <- length(levels) + seq_along(known)
  deviation <- sqrt(abs(diag(found$naive)))[at]
  for (j in which(at %in% found$singular)) {
    moved <- found$null_space[at, match(at[j], found$singular)] * beta[j]
    if (fit$stop_reason == "unbounded") {
      # Whatever goes to infinity with this coefficient has no error either.
      deviation[which(abs(moved) > 0.01 * deviation)] <- NA
    } else {
      # It is aliased given the outcome, as a column that is constant within each risk set is.
      beta <- beta - replace(moved, is.na(moved), 0)
      beta[j] <- NA
    }
    deviation[j] <- NA
  }
  at[is.na(deviation) & !is.nan(deviation)] <- NA
  arrange <- function(x) `dimnames<-`(x[at, at, drop = FALSE], list(names(beta), names(beta)))
  used <- found$robust %||% found$naive
  result$coefficients <- beta
  result$vcov <- arrange(used)
  result$naive <- if (result$robust) arrange(found$naive)
  result$levels <- if (length(levels) > 0) used[levels, c(at, levels), drop = FALSE]
  result
}
