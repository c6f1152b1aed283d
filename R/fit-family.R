# A perceptron's task, decided once from its response and `family`. Whatever fits again passes on
# `fit$family` and `fit$tau`, and so gets the same task from any rows.

# The link of each family that stats also has.
family_links <- c(gaussian = "identity", binomial = "logit", poisson = "log")
families <- c("gaussian", "binomial", "multinomial", "multilabel", "poisson", "quantile")

# The family's name, or NULL if the response is to decide.
check_family <- function(value, arg = "family") {
  if (is.null(value)) {
    return(NULL)
  }
  if (identical(value, stats::quantile)) value <- "quantile"
  if (is.function(value)) value <- tryCatch(value(), error = function(error) value)
  if (!inherits(value, "family") || !is.list(value)) {
    return(one_of(value, families, arg))
  }
  name <- one_of(value[["family"]], names(family_links), arg)
  if (!identical(value[["link"]], family_links[[name]])) {
    abort("The {name} {.arg {arg}} has only the {.val {family_links[[name]]}} link here, not
           {shown(value[['link']])}.", "argument")
  }
  name
}

check_tau <- function(value, arg = "tau") {
  expected <- "at most 1,000 numbers above 0 and below 1"
  sort(unique(numbers_where(value, arg, expected, function(x) x > 0 & x < 1, size = 1:1000)))
}

family_tau <- function(family, tau) {
  if (identical(family, "quantile")) {
    return(check_tau(tau %||% 0.5))
  }
  if (!is.null(tau)) {
    warn("{.arg tau} has no effect without {.code family = \"quantile\"}.", "unused")
  }
  NULL
}

# Fits in format 1 did not record it.
family_of <- function(fit) {
  fit[["family"]] %||% switch(fit$y$kind,
    regression = "gaussian", binary = "binomial", multiclass = "multinomial", "multilabel"
  )
}

# The response as it was given, for a reader's `outcome`: classes if it is text or logical, and
# otherwise numbers. with_family() then says what they mean.
plain_response <- function(y, name) {
  if (inherits(y, "Surv")) {
    abort(c("The outcome {.code {name}} is a survival time.", i = "Use {.fn survnet}."))
  }
  y <- response_column(y, name, NROW(y))
  if (is_text(y) || is.logical(y) && !is.matrix(y)) {
    return(c(class_response(y, name), list(is_factor = is_text(y), label = name)))
  }
  values <- as_numbers(y)
  check_finite(values, name)
  list(
    kind = "regression", values = matrix(values, NROW(y)), levels = NULL,
    names = if (is.matrix(y)) repair_names(colnames(y), ncol(y), "y") else name,
    is_factor = FALSE, label = name
  )
}

class_response <- function(y, name) {
  classes <- drop_unused(as_categories(y))
  if (is_text(y)) check_text(levels(classes), name, is.factor(y))
  list(
    kind = if (nlevels(classes) > 2) "multiclass" else "binary",
    values = matrix(as.integer(classes) - 1), levels = levels(classes), names = name
  )
}

class_columns <- function(y) class_indicators(y$values[, 1], seq_along(y$levels) - 1)

# `data` is a reader's result, whose `y` came from plain_response(). Adds its `family`, and gives
# `y` the kind, values and trials that go with it. `named` are the fitter's options.
with_family <- function(data, family = NULL, named = list()) {
  y <- data$y
  cues <- response_cues(data, named)
  data$family <- family %||% guess_family(y, cues)
  y <- switch(data$family,
    binomial = binomial_response(y, cues),
    multinomial = multinomial_response(y),
    multilabel = multilabel_response(y),
    numeric_response(y, data$family)
  )
  y$label <- NULL
  data$y <- y
  # Two classes are one model by either name, and `a + b` is never successes and failures.
  if (y$kind == "binary") data$family <- "binomial"
  if (y$kind == "multilabel") data$family <- "multilabel"
  data
}

abort_family <- function(y, family, needs, ...) {
  abort(c(
    "{.code family = \"{family}\"} needs {needs}, which the outcome {.code {y$label}} is not.", ...
  ), "family")
}

numeric_response <- function(y, family) {
  if (y$is_factor) abort_family(y, family, "numbers", x = "It is text or a factor.")
  y[c("kind", "levels")] <- list("regression", NULL)
  if (family == "quantile" && ncol(y$values) > 1) abort_family(y, family, "one column")
  if (family == "poisson" && min(y$values) < 0) {
    abort_family(y, family, "counts of 0 or more", x = "It holds {min(y$values)}.")
  }
  if (family == "poisson" && !are_whole(y$values)) {
    warn(c(
      "The outcome {.code {y$label}} is not whole numbers, so the Poisson likelihood and standard
       errors may not hold.",
      i = "For rates, fit the counts with {.code offset(log(exposure))}."
    ), "family")
  }
  y
}

multinomial_response <- function(y) {
  if (ncol(y$values) > 1) abort_family(y, "multinomial", "one column of classes")
  if (is.null(y$levels)) y[c("kind", "values", "levels", "names")] <- numbers_as_classes(y)
  y
}

numbers_as_classes <- function(y) {
  values <- y$values[, 1]
  if (!are_whole(values) && !has_two_values(values)) {
    abort_family(y, "multinomial", "classes", i = "If its numbers are classes, use {.fn factor}.")
  }
  class_response(values, y$names)
}

multilabel_response <- function(y) {
  if (ncol(y$values) == 1 || !are_zero_one(y$values)) {
    abort_family(y, "multilabel", "several columns of 0 and 1")
  }
  y$kind <- "multilabel"
  y
}

binomial_response <- function(y, cues) {
  needs <- "two classes, shares from 0 to 1, or two columns of successes and failures"
  if (y$kind == "multiclass") {
    abort_family(y, "binomial", needs, i = "For its {length(y$levels)} classes, use
                                            {.code family = \"multinomial\"}.")
  }
  if (y$kind == "binary") {
    return(y)
  }
  read <- if (ncol(y$values) == 1) one_binomial_column(y, cues) else binomial_columns(y, cues)
  read %||% abort_family(y, "binomial", needs)
}

one_binomial_column <- function(y, cues) {
  if (are_shares(y$values)) {
    shares_response(y, cues$weights)
  } else if (has_two_values(y$values[, 1])) {
    multinomial_response(y)
  }
}

binomial_columns <- function(y, cues) {
  if (ncol(y$values) == 2 && !cues$summed && min(y$values) >= 0) {
    counts_response(y)
  } else if (are_zero_one(y$values)) {
    multilabel_response(y)
  }
}

shares_response <- function(y, weights) {
  if (!are_zero_one(y$values) && !are_successes(y$values, weights)) warn_of_fractions(y)
  y[c("kind", "levels")] <- list("binary", c("0", "1"))
  y
}

counts_response <- function(y) {
  if (!are_whole(y$values)) warn_of_fractions(y)
  if (min(colSums(y$values)) == 0) {
    abort("The outcome {.code {y$label}} has only successes or only failures, so there is nothing
           to learn from.")
  }
  trials <- rowSums(y$values)
  shares <- ifelse(trials > 0, y$values[, 1] / trials, 0)
  y[c("kind", "values", "levels", "names", "trials")] <-
    list("binary", matrix(shares), c("0", "1"), y$label, trials)
  y
}

warn_of_fractions <- function(y) {
  warn(c(
    "The outcome {.code {y$label}} does not give whole numbers of successes, so the binomial
     likelihood and standard errors may not hold.",
    i = "With shares, give the numbers of trials as {.arg weights}."
  ), "family")
}
