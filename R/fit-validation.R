# `validation` as rows of the user's own, whose loss decides when training stops.

check_validation <- function(value, arg) {
  if (is.data.frame(value) || is.list(value) && setequal(names(value), c("x", "y"))) {
    return(value)
  }
  expected <- "a share from 0 to under 1, a data frame, or a list of `x` and `y`"
  numbers_where(value, arg, expected, function(x) x >= 0 & x < 1)
}

# Refits to parts of the data hold out a share of their own instead.
without_validation_rows <- function(options) {
  if (is.list(options[["validation"]])) {
    options$validation <- if (choose_recipe(options) == "plain") 0.2
  }
  options
}

# How the caller of the fitter whose frame is `env` wrote those rows.
validation_code <- function(env) {
  code <- eval(quote(substitute(list(...))), env)[["validation"]]
  without_values(code %||% call("$", substitute(control, env), quote(validation)), "validation")
}

# The rows as the engine takes them, coded as the training `data` is.
read_validation <- function(rows, data, control, options) {
  if (length(data$blueprint[["linear"]]) > 0) {
    abort("A formula with {.fn linear} terms takes only a share as {.arg validation}.", "argument")
  }
  if (is.data.frame(rows) == is.null(data$blueprint$formula)) {
    abort("{.arg validation} must be a data frame for a fit by formula, and
           {.code list(x = , y = )} for a fit to {.arg x} and {.arg y}.", "argument")
  }
  if (is.data.frame(rows)) {
    data$blueprint <- with_new_strata(data$blueprint, rows)
    rows <- list(x = rows)
  }
  new <- read_labelled(data, rows$x, "validation", rows$y, complete = control$recipe == "plain")
  if (head_can(control$head, "survival")) {
    new$y <- outcome_like(data, new)
    check_head(new, control$head)
    labels <- engine_labels(new)
  } else {
    if (head_can(control$head, "counts") && min(new$y$values) < 0) {
      abort("The outcome of {.arg validation} has a negative count.")
    }
    new <- by_outcome(new)
    targets <- choose_loss(new$y, data$family, options, control$activation)$values
    labels <- engine_labels(new, targets)
  }
  c(new[c("x", "n")], list(labels = labels))
}
