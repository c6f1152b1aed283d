# Warnings for options that a fit was given and does not read.

# `option` lets a refit tell what its caller has already heard: see refit().
warn_unused <- function(option, message, .envir = parent.frame()) {
  warn(message, "unused", option = option, .envir = .envir)
}

# `given` holds the options that the caller named, under our names or neuralnet's.
warn_of_idle_options <- function(given, control) {
  reasons <- idle_reasons(given, control)
  for (name in intersect(names(reasons), names(given))) {
    warn_unused(name, c("{.arg {name}} has no effect {reasons[[name]][1]}.",
                        i = reasons[[name]][2][lengths(reasons[name]) > 1]))
  }
}

# By option that this fit would not read: why not, and perhaps what to do.
idle_reasons <- function(given, control) {
  needs <- function(algorithms) {
    if (!control$algorithm %in% algorithms) {
      c(
        paste0("with the algorithm \"", control$algorithm, "\""),
        paste0("It is for ", toString(dQuote(algorithms, FALSE)), ".")
      )
    }
  }
  rate <- needs(c("adam", "sgd", "backprop"))
  steps <- needs(setdiff(neuralnet_algorithms, "backprop"))
  no_units <- if (identical(control$hidden, 0)) "without hidden layers"
  dropout <- if (isTRUE(given[["dropout"]] > 0)) no_units
  activation <- if (control$output == "identity") no_units
  holds_out <- control$validation > 0
  copies <- if (is_classical(control) && !holds_out && control$ensemble > 1) {
    "on a linear fit: every member finds the same coefficients"
  }
  squashes <- head_can(control$head, "binary") || head_can(control$head, "classes")
  Filter(Negate(is.null), list(
    learn_rate = rate, learningrate = rate, learningrate.limit = steps, learningrate.factor = steps,
    threshold = needs(c(neuralnet_algorithms, "lbfgs")), lifesign.step = "on a progress bar",
    activation = activation, act.fct = activation, dropout = dropout,
    patience = if (!holds_out) c("without held-out rows", "Give {.arg validation} too."),
    ensemble = copies, rep = copies,
    linear.output = if (!head_can(control$head, "means")) {
      if (identical(given[["linear.output"]], squashes)) "unless the loss is squared error"
    }
  ))
}

warn_unused_by_head <- function(given, head, y) {
  needs <- c(ties = "proportional", cuts = "cuts", cause = "subdistribution")
  for (name in intersect(names(needs), names(given))) {
    if (!head_can(head, needs[[name]])) {
      warn_unused(name, c(
        "{.arg {name}} has no effect on the {.val {head}} head.",
        i = "It is for {.val {heads_that_can(needs[[name]])}}."
      ))
    }
  }
  cuts <- if (head_can(head, "cuts")) given[["cuts"]]
  if (length(cuts) > 1 && !any(cuts > min(y$start %||% 0) & cuts <= max(y$time))) {
    warn_unused("cuts", "{.arg cuts} has no effect: none lies within the follow-up, which ends at
                         {.val {max(y$time)}}.")
  }
}
