# Standard errors of predictions by the delta method, and each term's part of a linear predictor.
# `design` is what read_newdata() gives.

# The coefficients and then the levels of any intervals. Those without an error count as known.
joint_covariance <- function(inference) {
  vcov <- inference$vcov
  levels <- inference[["levels"]]
  if (!is.null(levels)) {
    vcov <- rbind(cbind(vcov, t(levels[, seq_len(nrow(vcov)), drop = FALSE])), levels)
  }
  replace(vcov, is.na(vcov), 0)
}

# Coefficients x outcomes: their positions in the covariance. A head's own parameters come after.
coefficient_places <- function(fit) {
  outcomes <- length(fit$model$centre) - head_can(fit$head, "classes")
  size <- length(fit$blueprint$columns) + has_intercept(fit)
  matrix(seq_len(size * outcomes), size, outcomes)
}

# The derivatives of an output in its coefficients. A baseline hazard belongs to the centre.
output_derivatives <- function(fit, design) {
  x <- dense_design(design$x, design$n)
  if (head_can(fit$head, "baseline")) x <- x - rep(fit$inference$centre, each = design$n)
  if (has_intercept(fit)) cbind(rep(1, design$n), x) else x
}

row_forms <- function(x, vcov, y = x) rowSums((x %*% vcov) * y)

# The rows of `x` that use a coefficient which has run to infinity.
unbounded_rows <- function(x, inference, places) {
  lost <- (is.na(diag(inference$vcov)) & !is.na(inference$coefficients))[places]
  which(rowSums(x[, rowSums(matrix(lost, ncol(x))) > 0, drop = FALSE] != 0) > 0)
}

linear_inference_of <- function(fit) {
  if (is_partial(fit) || !is_linear(fit) && is.null(fit[["inference"]])) {
    abort(c(
      "Only a linear fit, {.code hidden = 0}, has standard errors for its predictions.",
      i = "{.fn net_bootstrap} gives a network's intervals, and {.fn linear} those of an effect."
    ), "inference")
  }
  inference_of(fit)
}

# predict() for the training rows, when it needs their predictors.
predict_from_call <- function(fit, arguments, env) {
  rows <- training_data(fit, NULL, env, "Without `newdata`, this prediction")
  result <- do.call(stats::predict, c(list(fit, rows$table), arguments, rows$vectors), envir = env)
  pad <- function(x) structure(pad_excluded(x, fit, NULL), constant = attr(x, "constant"))
  if (is.list(result)) lapply(result, pad) else pad(result)
}

# `times` are the columns of a curve, and `cause` the number of an output. `env` holds the data.
with_standard_errors <- function(fit, design, prediction, type, times, cause,
                                 env = parent.frame(2)) {
  force(env)
  inference <- linear_inference_of(fit)
  x <- output_derivatives(fit, design)
  places <- coefficient_places(fit)
  vcov <- joint_covariance(inference)
  error <- prediction
  if (type %in% c("lp", "risk")) {
    own <- places[, cause]
    error[] <- sqrt(pmax(row_forms(x, vcov[own, own]), 0)) * if (type == "risk") prediction else 1
  } else if (design$n > 0 && head_can(fit$head, "proportional")) {
    error[] <- cox_curve_errors(fit, design, prediction, type, times, cause, env)
  } else if (design$n > 0) {
    error[] <- delta_errors(fit, design, x, vcov, type, times, cause)
  }
  lost <- seq_len(design$n) %in% unbounded_rows(x, inference, places)
  error[is.na(prediction) | lost] <- NA
  list(fit = prediction, se.fit = error)
}

cox_curve_errors <- function(fit, design, prediction, type, times, cause, env) {
  if (type != "cumhaz" && (!type %in% c("survival", "cif") || length(fit$model$centre) > 1)) {
    abort(c(
      "This Cox fit has no standard errors for {.code type = \"{type}\"}.",
      i = "{.fn net_bootstrap} gives intervals for any prediction."
    ), "inference")
  }
  sets <- risk_sets_of(fit, training_data(fit, NULL, env, "The error of a Cox curve"), cause)
  errors <- cumhaz_errors(fit, sets, design, times, cause)
  errors * switch(type, cumhaz = 1, survival = prediction, cif = 1 - prediction)
}

# The engine's table of risk sets, with hazards at the baseline's own score.
risk_sets_of <- function(fit, data, cause, emphasis = NULL) {
  data$outputs <- data$outputs - fit$model$head$baseline$centre
  columns <- seq_along(fit$blueprint$columns)
  centre <- fit[["inference"]][["centre"]] %||% numeric(length(columns))
  request <- inference_request(fit$control, columns, centre)
  c(engine_risk_sets(data, engine_labels(data), request, cause, emphasis), list(centre = centre))
}

# Rows x times. The variance has a part from the baseline's jumps and one from the coefficients.
cumhaz_errors <- function(fit, sets, design, times, cause) {
  x <- output_derivatives(fit, design)
  own <- coefficient_places(fit)[, cause]
  vcov <- joint_covariance(fit$inference)[own, own, drop = FALSE]
  strata <- design$strata %||% rep(0L, design$n)
  variance <- matrix(NA_real_, design$n, length(times))
  for (stratum in unique(strata[!is.na(strata)])) {
    jumps <- which(sets$stratum == stratum)
    passed <- findInterval(times, sets$time[jumps]) + 1
    so_far <- function(values) c(0, cumsum(values[jumps]))[passed]
    drift <- matrix(
      vapply(seq_along(own), function(j) so_far(sets$drift[, j]), times), length(times)
    )
    hazard <- so_far(sets$hazard)
    rows <- which(strata == stratum)
    part <- x[rows, , drop = FALSE]
    variance[rows, ] <- outer(row_forms(part, vcov), hazard^2) -
      2 * part %*% vcov %*% t(drift * hazard) +
      rep(so_far(sets$variance) + row_forms(drift, vcov), each = length(rows))
  }
  scores <- matrix(design_outputs(fit, design), ncol = design$n)[cause, ]
  exp(scores - fit$model$head$baseline$centre[cause]) * sqrt(pmax(variance, 0))
}

design_outputs <- function(fit, design) {
  design <- with_known_offset(design)
  engine_outputs(fit$model, design[c("x", "n", "offset")], 1)
}

# For heads whose every parameter is in `vcov`. The derivatives of their predictions, in each output
# and each shared parameter, are central differences.
delta_errors <- function(fit, design, x, vcov, type, times, cause) {
  places <- coefficient_places(fit)
  shared <- setdiff(seq_len(nrow(vcov)), places)
  outputs <- matrix(design_outputs(fit, design), ncol = design$n)
  free <- seq_len(ncol(places)) + head_can(fit$head, "classes")
  request <- list(rows = design$n, threads = 1, cause = (cause %||% 1) - 1, at = times)
  request[c("type", "columns")] <-
    if (is.null(times)) list("score", nrow(outputs)) else list(type, length(times))
  check_memory(8 * design$n * request$columns * (length(free) + 3 * length(shared)), "these errors")
  values <- function(model, outputs) c(engine_predict(model, c(request, list(outputs = outputs))))
  form <- function(k, l) row_forms(x, vcov[places[, k], places[, l]])
  by_output <- lapply(seq_along(free), function(k) {
    straight <- head_can(fit$head, "means") || head_can(fit$head, "quantiles")
    step <- if (straight) 1e-3 * sqrt(pmax(form(k, k), 0)) else 1e-5 * (fit[["scale"]] %||% 1)
    above <- below <- outputs
    above[free[k], ] <- outputs[free[k], ] + replace(step, is.na(step), 0)
    below[free[k], ] <- outputs[free[k], ] - replace(step, is.na(step), 0)
    distance <- pmax(above[free[k], ] - below[free[k], ], .Machine$double.xmin)
    (values(fit$model, above) - values(fit$model, below)) / distance
  })
  by_shared <- matrix(vapply(seq_along(shared), function(at) {
    moved <- function(step) {
      values(shift_shared(fit$model, step * (seq_along(shared) == at)), outputs)
    }
    (moved(1e-5) - moved(-1e-5)) / 2e-5
  }, by_output[[1]]), length(by_output[[1]]))
  variance <- row_forms(by_shared, vcov[shared, shared, drop = FALSE])
  for (k in seq_along(free)) {
    cross <- x %*% vcov[places[, k], shared, drop = FALSE]
    cross <- cross[rep(seq_len(design$n), request$columns), ]
    variance <- variance + 2 * by_output[[k]] * rowSums(by_shared * cross)
    for (l in seq_along(free)) variance <- variance + by_output[[k]] * by_output[[l]] * form(k, l)
  }
  sqrt(pmax(variance, 0))
}

# Adds to the log scale, or to the levels of the intervals.
shift_shared <- function(model, change) {
  head <- model$head
  if (!is.null(head$spread)) model$head$spread$log_scale <- head$spread$log_scale + change
  if (!is.null(head$grid)) model$head$grid$levels <- head$grid$levels + change
  model
}

# Rows x terms, and by outcome if there are several. Like those of coxph and lm, the terms are zero
# at the centre of the training data.
predict_terms <- function(fit, design, se.fit) {
  if (se.fit) linear_inference_of(fit)
  if (is_partial(fit) || !is_linear(fit)) {
    return(learned_terms(fit, design))
  }
  linear_fit_terms(fit, design, se.fit)
}

linear_fit_terms <- function(fit, design, se.fit) {
  blueprint <- fit$blueprint
  centre <- fit$inference[["centre"]] %||% term_centre(fit)
  x <- dense_design(design$x, design$n) - rep(centre, each = design$n)
  places <- coefficient_places(fit)
  slopes <- seq_along(blueprint$columns) + has_intercept(fit)
  beta <- by_outcome_columns(coef(fit), fit)
  beta[is.na(beta)] <- 0
  # The score of accelerated failure time is minus its location.
  if (!is.null(fit$model$head$spread)) beta <- -beta
  terms <- split(seq_along(slopes), blueprint$assign)
  by_term <- function(value) {
    result <- array(0, c(design$n, length(terms), ncol(beta)),
                    list(NULL, blueprint$term_labels[as.integer(names(terms))], colnames(beta)))
    for (k in seq_len(ncol(beta))) {
      for (j in seq_along(terms)) {
        result[, j, k] <- value(x[, terms[[j]], drop = FALSE], slopes[terms[[j]]], k)
      }
    }
    if (ncol(beta) > 1) result else array(result, dim(result)[1:2], dimnames(result)[1:2])
  }
  values <- by_term(function(x, own, k) x %*% beta[own, k])
  attr(values, "constant") <- drop(c(if (has_intercept(fit)) 1, centre) %*% beta)
  if (!se.fit) {
    return(values)
  }
  vcov <- fit$inference$vcov
  aliased <- is.na(fit$inference$coefficients)
  vcov[aliased, ] <- vcov[, aliased] <- 0
  errors <- by_term(
    function(x, own, k) sqrt(pmax(row_forms(x, vcov[places[own, k], places[own, k]]), 0))
  )
  list(fit = values, se.fit = errors)
}

# A fit without errors, such as a penalised one, keeps only the centre that its inputs were given.
term_centre <- function(fit) {
  encoder <- networks_of(fit)$encoder
  replace(numeric(length(fit$blueprint$columns)), encoder$dense + 1, encoder$centre)
}
