# What the default recipe learned: its scores as a sum of effects of single variables, and a rest.
# `fit$learned` is the engine's account of that (core/src/train/learned.rs).

has_learned_effects <- function(fit) !is.null(fit[["learned"]])

learned_of <- function(fit, what) {
  if (!has_learned_effects(fit)) {
    abort(c(
      "{what} needs a linear fit, or one by the default recipe.",
      i = "{.fn net_effects} and {.fn net_shap} explain any fit."
    ), "argument")
  }
  fit$learned
}

score_names <- function(fit) {
  if (fit$model$scores == 1) {
    NULL
  } else if (head_can(fit$head, "classes")) {
    fit$y$levels
  } else if (head_can(fit$head, "quantiles")) {
    as.character(fit$tau)
  } else {
    fit$y[["causes"]] %||% fit$y$names
  }
}

# Rows x scores x terms, each with mean zero over the training rows. `term_of` numbers each column's
# term, and is 0 for a column that is not wanted.
effects_by_term <- function(fit, design, term_of) {
  scores <- fit$model$scores
  width <- length(fit$model$centre)
  members <- c(
    list(list(weight = rep(1, width), kind = list(additive = fit$learned$effects))),
    Filter(function(member) !is.null(member$kind[["linear"]]), fit$model$members)
  )
  means <- rowsum(matrix(fit$learned$means, ncol = scores)[term_of > 0, , drop = FALSE],
                  term_of[term_of > 0])
  effects <- engine_terms(members, design[c("x", "n")], term_of, width)
  effects[, seq_len(scores), , drop = FALSE] - rep(t(means), each = design$n)
}

# As predict_terms(). A last column holds what no single term explains.
learned_terms <- function(fit, design) {
  learned <- learned_of(fit, "`type = \"terms\"`")
  labels <- fit$blueprint$term_labels[unique(fit$blueprint$assign)]
  effects <- effects_by_term(fit, design, match(fit$blueprint$assign, unique(fit$blueprint$assign)))
  # The score of accelerated failure time is minus its location.
  if (!is.null(fit$model$head$spread)) effects <- -effects
  scores <- seq_len(fit$model$scores)
  score <- function(outputs, k) {
    rows <- length(outputs) / length(fit$model$centre)
    if (!inherits(fit, "survnet")) {
      outputs <- matrix(outputs, ncol = rows)
      return(outputs[k, ] - if (head_can(fit$head, "classes")) colMeans(outputs) else 0)
    }
    predict_score(fit, list(outputs = outputs, rows = rows, cause = k - 1, threads = 1), "lp")
  }
  outputs <- engine_outputs(fit$model, design[c("x", "n")], 1)
  constant <- vapply(scores, score, 0, outputs = fit$model$centre + learned$levels)
  values <- vapply(scores, function(k) {
    terms <- matrix(effects[, k, ], design$n, length(labels))
    cbind(terms, score(outputs, k) - constant[k] - rowSums(terms))
  }, matrix(0, design$n, length(labels) + 1))
  names <- list(NULL, c(labels, "(interactions)"), score_names(fit))
  kept <- seq_len(2 + (length(scores) > 1))
  shape <- c(design$n, length(labels) + 1, length(scores))
  structure(array(values, shape[kept], names[kept]), constant = constant)
}

# A variable is a factor or a single column. Gives their `names`, each column's `variable`, and as
# variables x scores the `strength`: the standard deviation of the effect over the training rows.
learned_variables <- function(fit) {
  blueprint <- fit$blueprint
  factors <- vapply(factor_terms(blueprint), `[[`, 0, "block")
  whole <- blueprint$assign %in% factors
  first <- !whole | !duplicated(blueprint$assign)
  variances <- matrix(fit$learned$variances, ncol = fit$model$scores)
  list(
    names = ifelse(whole, blueprint$term_labels[blueprint$assign], blueprint$columns)[first],
    variable = cumsum(first), strength = sqrt(rowsum(variances, cumsum(first)))
  )
}

factor_terms <- function(blueprint) {
  has_levels <- function(encoder) length(encoder$levels) > 1
  Filter(function(term) all(vapply(blueprint$encoders[term$inputs], has_levels, NA)),
         blueprint$coded)
}

# The values at which to show the variable in these columns: its `block`, and a factor's `labels` or
# a number's `values` with the places of its `quartiles`.
variable_grid <- function(fit, columns) {
  blueprint <- fit$blueprint
  term <- Find(function(term) term$block == blueprint$assign[columns[1]], factor_terms(blueprint))
  if (length(term$inputs) > 1) {
    block <- level_codes(0:length(columns), length(columns))
    return(list(block = block, labels = c("(other)", blueprint$columns[columns])))
  }
  if (length(term$inputs) == 1) {
    encoder <- blueprint$encoders[[term$inputs]]
    block <- encode(seq_along(encoder$levels), encoder, term$full, "the levels")
    return(list(block = block, labels = encoder$levels))
  }
  at <- matrix(fit$learned$quantiles, 6)[, columns]
  # Most values may be tied, as those of a rare flag are.
  apart <- function(places) Find(function(pair) at[pair[1]] < at[pair[2]], places) %||% c(1, 6)
  ends <- at[apart(list(c(2, 5)))]
  quartiles <- at[apart(list(3:4, c(2, 5)))]
  steps <- if (all(at == round(at)) && diff(ends) < 5) diff(ends) else 60
  values <- sort(unique(c(seq(ends[1], ends[2], length.out = steps + 1), quartiles)))
  list(block = values, values = values, quartiles = match(quartiles, values))
}

# variable_grid(), with the `effect` at each of its values, by score.
variable_curve <- function(fit, columns) {
  grid <- variable_grid(fit, columns)
  n <- NROW(grid$block)
  width <- length(fit$blueprint$columns)
  zeros <- function(count) if (count > 0) list(level_codes(integer(n), count))
  x <- c(zeros(columns[1] - 1), list(grid$block), zeros(width - max(columns)))
  effect <- effects_by_term(fit, list(x = x, n = n), as.integer(seq_len(width) %in% columns))
  c(grid, list(effect = matrix(effect, n)))
}

# The numbers of the variables that are named, or else of the `most` strongest.
chosen_variables <- function(variables, named, most) {
  if (is.null(named)) {
    return(utils::head(order(-rowSums(variables$strength^2)), most))
  }
  if (!is.character(named) || length(named) == 0) abort_value("variables", "names", named)
  plain <- function(names) gsub("`", "", names, fixed = TRUE)
  at <- match_text(plain(named), plain(variables$names))
  if (anyNA(at)) abort_unknown(named[is.na(at)], plain(variables$names), "variable")
  unique(at)
}

# The linear terms of a partially linear fit, whose effects its own member gives.
with_linear_effects <- function(learned, data, exposure, slopes) {
  if (is.null(learned) || ncol(slopes) > 1) {
    return(NULL)
  }
  columns <- data$blueprint$linear
  means <- column_means(exposure, data[["weights"]])
  learned$means[columns] <- means * slopes
  learned$levels[1] <- learned$levels[1] + sum(means * slopes)
  for (own in split(seq_along(columns), data$blueprint$assign[columns])) {
    effect <- exposure[, own, drop = FALSE] %*% slopes[own] - sum(means[own] * slopes[own])
    learned$variances[columns[own[1]]] <- column_means(effect^2, data[["weights"]])
  }
  shares <- c(0, 0.025, 0.25, 0.75, 0.975, 1)
  learned$quantiles[outer(1:6, 6 * (columns - 1), `+`)] <-
    apply(exposure, 2, stats::quantile, shares, na.rm = TRUE, type = 1)
  learned
}

scaled_effects <- function(learned, slope) {
  learned$effects$values <- slope * learned$effects$values
  learned$effects$linear$coefficients <- slope * learned$effects$linear$coefficients
  learned[c("means", "levels")] <- lapply(learned[c("means", "levels")], `*`, slope)
  learned$variances <- slope^2 * learned$variances
  learned$interactions <- abs(slope) * learned$interactions
  learned
}
