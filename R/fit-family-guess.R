# The family that a response suggests when none is named, with a warning where it could be another.

# What else in the call bears on the response's meaning.
response_cues <- function(data, named) {
  blueprint <- data$blueprint
  offsets <- c(blueprint$calls[blueprint$inputs[blueprint$offsets]], data$arguments[["offset"]])
  list(
    weights = data$weights, offset = data$offset,
    log_offset = any(vapply(offsets, takes_log, NA)),
    summed = length(blueprint$response$parts) > 1, loss = named[["err.fct"]]
  )
}

takes_log <- function(expr) {
  is.call(expr) && (function_name(expr) == "log" || any(vapply(as.list(expr), takes_log, NA)))
}

are_whole <- function(x) all(abs(x - round(x)) <= 1e-7)
are_counts <- function(x) min(x) >= 0 && are_whole(x)
are_shares <- function(x) min(x) >= 0 && max(x) <= 1
are_zero_one <- function(x) all(x == 0 | x == 1)
has_two_values <- function(x) length(unique(utils::head(x, 100))) <= 2 && length(unique(x)) == 2

guess_family <- function(y, cues) {
  if (!is.null(y$levels)) {
    return(if (y$kind == "binary") "binomial" else "multinomial")
  }
  guess <- if (!is.null(cues$loss)) {
    guess_for_loss(y$values, cues$loss)
  } else if (ncol(y$values) > 1) {
    guess_for_columns(y$values, cues)
  } else {
    guess_for_vector(y$values[, 1], cues)
  }
  if (!is.null(guess$doubt)) {
    warn(c(
      "The outcome {.code {y$label}} {guess$doubt}, and is fitted as {family_words[guess$family]}.",
      i = "For {guess$other}, use {.code family = \"{guess$other_family}\"}.",
      i = "To keep this fit without the warning, use {.code family = \"{guess$family}\"}."
    ), "family")
  }
  guess$family
}

doubtful <- function(family, doubt, other_family, other) {
  list(family = family, doubt = doubt, other_family = other_family, other = other)
}

# neuralnet's losses take numbers as they are, even if there are only two, such as -1 and 1.
guess_for_loss <- function(values, loss) {
  several <- ncol(values) > 1
  classes <- are_zero_one(values) || loss == "ce" && !several && has_two_values(values[, 1]) &&
    are_whole(values)
  list(family = if (!classes) "gaussian" else if (several) "multilabel" else "binomial")
}

guess_for_columns <- function(values, cues) {
  counts <- are_counts(values)
  binary <- are_zero_one(values)
  family <- if (binary) "multilabel" else if (counts && cues$log_offset) "poisson" else "gaussian"
  paired <- ncol(values) == 2 && !cues$summed && counts && (!binary || all(rowSums(values) <= 1))
  if (paired) {
    return(doubtful(family, "is two columns of counts", "binomial", "successes and failures"))
  }
  list(family = family)
}

guess_for_vector <- function(values, cues) {
  counts <- are_counts(values)
  binary <- are_zero_one(values)
  if (counts && cues$log_offset) {
    if (binary) {
      return(doubtful("poisson", "is 0 or 1 with a log offset", "binomial", "two classes"))
    }
    return(list(family = "poisson"))
  }
  if (binary) {
    list(family = "binomial")
  } else if (are_successes(values, cues$weights)) {
    doubtful("gaussian", "could be shares of the weights", "binomial", "successes among trials")
  } else if (has_two_values(values)) {
    guess_for_pair(range(values))
  } else if (counts && acts_as_exposure(cues$offset, values)) {
    doubtful("poisson", "rises with its offset as with a log exposure", "gaussian", "a plain sum")
  } else {
    list(family = "gaussian")
  }
}

# Whether one rate times exp(offset) makes the counts likelier than one mean does.
acts_as_exposure <- function(offset, counts) {
  if (is.null(offset)) {
    return(FALSE)
  }
  offset <- offset - max(offset)
  isTRUE(stats::weighted.mean(offset, counts) > log(mean(exp(offset))))
}

# Codes of classes are whole numbers.
guess_for_pair <- function(pair) {
  doubt <- paste("has only the values", format(pair[1]), "and", format(pair[2]))
  if (are_whole(pair)) {
    return(doubtful("binomial", doubt, "gaussian", "its mean"))
  }
  doubtful("gaussian", doubt, "multinomial", "two classes")
}

# Whether `shares` times `trials` are whole numbers of successes.
are_successes <- function(shares, trials) {
  !is.null(trials) && are_shares(shares) && are_whole(trials) &&
    all(abs(shares * trials - round(shares * trials)) <= 1e-3)
}

family_words <- c(
  gaussian = "numbers, by squared error", binomial = "two classes", poisson = "counts",
  multilabel = "separate yes-or-no responses"
)
