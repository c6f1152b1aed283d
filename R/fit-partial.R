# Partially linear fits: linear() terms get a coefficient and a standard error, and a flexible model
# of the other columns is trained beside them.

# Gives what engine_train() does, and the `inference` of the linear terms.
train_partially_linear <- function(data, labels, control) {
  check_partial(control)
  found <- partial_inference(data, control)
  fitted <- train_beside(split_linear(data, data$blueprint), found$slopes, control)
  rest <- list(model = fitted$model, control = control)
  whole <- engine_recalibrate(rest, data[c("x", "n")], labels, "baseline")
  fitted[c("model", "outputs", "loss")] <- whole[c("model", "outputs", "loss")]
  fitted$aliased <- integer()
  fitted$inference <- found$inference
  fitted
}

# The `inference` of a classical model of the linear columns and those that adjust for the rest, and
# its `slopes` as columns by scores.
partial_inference <- function(data, control) {
  blueprint <- data$blueprint
  terms <- blueprint$assign[blueprint$linear]
  parts <- split_linear(as_subjects(data), blueprint)
  rest <- parts$rest
  adjusted <- list(inflation = 1)
  if (length(terms) < length(blueprint$columns)) {
    adjusted <- adjusting_columns(rest, parts$exposure, terms, control)
  }
  if (any(adjusted$determined)) {
    warn(c(
      "The other columns almost determine {.code {colnames(parts$exposure)[adjusted$determined]}},
       so the intervals may not cover.",
      i = "Leave out what repeats a {.fn linear} term, or put it inside {.fn linear} too."
    ), "overlap")
  }
  inference <- working_inference(cbind(parts$exposure, adjusted$columns), rest, control, data$n)
  own <- which(inference$column %in% seq_along(terms))
  column <- as.integer(inference$column[own])
  outcome <- inference$outcome[own]
  names <- paste0(if (!is.null(outcome)) paste0(outcome, ":"), colnames(parts$exposure)[column])
  coefficients <- stats::setNames(adjusted$inflation * inference$coefficients[own], names)
  vcov <- adjusted$inflation^2 * inference$vcov[own, own, drop = FALSE]
  dimnames(vcov) <- list(names, names)
  list(
    slopes = matrix(replace(coefficients, is.na(coefficients), 0), length(terms)),
    inference = Filter(Negate(is.null), list(
      coefficients = coefficients, vcov = vcov, df = inference$df, robust = inference$robust,
      clusters = inference[["clusters"]], term = blueprint$term_labels[terms[column]],
      column = colnames(parts$exposure)[column], outcome = outcome, partial = TRUE
    ))
  )
}

# Adds each row's `unit`, and whether the weights are `counts`. A table becomes rows of subjects, so
# that a line can be in more than one fold.
as_subjects <- function(data) {
  linked <- data[["cluster"]] %||% data[["id"]]
  units <- if (is.null(linked)) sampling_units(data) else list(unit = linked, counts = FALSE)
  if (units$counts && !is.null(data[["weights"]])) {
    pieces <- expand_counts(data$weights)
    for (name in intersect(c("offset", "strata"), names(data))) {
      data[name] <- list(data[[name]][pieces$rows])
    }
    by_row <- intersect(c("start", "time", "upper", "status", "values", "from"), names(data$y))
    data$y[by_row] <- block_rows(data$y[by_row], pieces$rows)
    data[c("x", "n")] <- list(block_rows(data$x, pieces$rows), length(pieces$rows))
    whole <- all(data$weights == round(data$weights))
    data$weights <- if (whole) diff(c(0, round(cumsum(pieces$weights)))) else pieces$weights
    units$unit <- seq_len(data$n)
  }
  data[c("unit", "counts")] <- units[c("unit", "counts")]
  data
}

# linear_inference() of `columns`, which it calls by their numbers. `data` came from `lines` rows.
working_inference <- function(columns, data, control, lines) {
  numbers <- seq_len(ncol(columns))
  data$x <- list(columns)
  data$blueprint <- list(
    columns = as.character(numbers), term_labels = as.character(numbers), assign = numbers,
    intercept = TRUE
  )
  fitted <- working_fit(columns, data, control)
  control <- fitted$control
  warn_of_stop(fitted$stop, control, list())
  find <- function(data) linear_inference(fitted, data, engine_labels(data), control)
  inference <- find(data)
  if (is.null(inference)) {
    abort("The {.fn linear} terms have too many columns, or values too extreme, for their standard
           errors to be computed.", "inference")
  }
  # What the adjustment misses adds spread that the likelihood may not allow for.
  single_rows <- !data$counts || max(data$weights, 1) <= 1
  if (!inference$robust && !head_can(control$head, "baseline") && single_rows) {
    data$cluster <- data[["id"]] %||% seq_len(data$n)
    widening <- sqrt(pmax(1, diag(find(data)$vcov) / diag(inference$vcov), na.rm = TRUE))
    inference$vcov <- inference$vcov * outer(widening, widening)
  }
  # As in lm(), a line of a table is one observation of a mean.
  if (is.finite(inference$df) && lines < data$n) {
    df <- max(0, inference$df - data$n + lines)
    inference[c("vcov", "df")] <- list(inference$vcov * inference$df / df, df)
  }
  inference
}

check_partial <- function(control) {
  head <- control$head
  if (!head_can(head, "likelihood") || !head_can(head, "offset")) {
    survival <- head_can(head, "survival")
    abort(c(
      "A {.val {head}} model cannot have {.fn linear} terms beside a network.",
      i = if (survival) "{.val {heads_that_can(c('survival', 'likelihood', 'offset'))}} can.",
      i = if (!survival) "The gaussian, binomial and poisson families can, or {.code hidden = 0}."
    ), "head")
  }
  if (control$output != "identity" || !control$standardize || !is.null(control[["start"]])) {
    abort("{.fn linear} terms cannot be used with {.code standardize = FALSE}, with neuralnet's
           algorithms and weights, or with {.code linear.output = FALSE}.", "argument")
  }
}

# The linear columns as the matrix `exposure`, and the `rest`: `data` with zeros in their place.
split_linear <- function(data, blueprint) {
  blocks <- unique(blueprint$assign[blueprint$linear])
  exposure <- dense_design(data$x[blocks], data$n)
  colnames(exposure) <- blueprint$columns[blueprint$linear]
  data$x[blocks] <- lapply(data$x[blocks], function(block) {
    if (is_codes(block)) {
      return(level_codes(integer(data$n), block_width(block)))
    }
    matrix(0, data$n, block_width(block))
  })
  list(exposure = exposure, rest = data)
}

# A model of the rest, trained with the linear terms as an offset, and then given them as a member.
# All scores share one offset, so a head with several is trained once for each.
train_beside <- function(parts, slopes, control) {
  rest <- parts$rest
  exposure <- parts$exposure
  rest$id <- rest[["cluster"]] %||% rest[["id"]]
  scores <- ncol(slopes)
  fits <- lapply(seq_len(scores), function(score) {
    shifted <- with_effect_offset(rest, exposure, slopes[, score])
    train_default(shifted, engine_labels(shifted), control)
  })
  fitted <- fits[[1]]
  model <- fitted$model
  owner <- (seq_along(model$centre) - 1) %% scores + 1
  model$members <- unlist(recursive = FALSE, lapply(seq_len(scores), function(score) {
    lapply(fits[[score]]$model$members, function(member) {
      member$weight <- member$weight * (owner == score)
      member
    })
  }))
  for (score in seq_len(scores)) {
    model$centre[owner == score] <- fits[[score]]$model$centre[owner == score]
    model$centre[score] <- model$centre[score] -
      sum(column_means(exposure, rest[["weights"]]) * slopes[, score])
  }
  line <- list(columns = rest$blueprint$linear - 1L, coefficients = as.vector(t(slopes)))
  model$members <- c(model$members, list(list(
    weight = rep(1, length(owner)), kind = list(linear = line)
  )))
  fitted$model <- model
  fitted$learned <- with_linear_effects(fitted[["learned"]], rest, exposure, slopes)
  fitted$covered <- NULL
  fitted
}
