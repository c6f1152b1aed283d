# What survnet() and mlp_fit() share: finding their input, training, and building the fit.

# Reads the data from a fitter's arguments, given as quosures. The first two are a formula and
# data, or x and y, by position or by name.
read_arguments <- function(arguments, env, options, na_action, outcome, always_intercept = FALSE) {
  given <- unclass(arguments)[!vapply(arguments, rlang::quo_is_missing, NA)]
  main <- given[intersect(c("formula", "data", "x", "y"), names(given))]
  values <- lapply(names(main), function(name) {
    withCallingHandlers(env[[name]], error = function(error) {
      abort("Cannot compute {.arg {name}}.", parent = error)
    })
  })
  names(values) <- names(main)
  extras <- given[setdiff(names(given), names(main))]
  if (rlang::is_string(values$formula) && grepl("~", values$formula, fixed = TRUE)) {
    values$formula <- text_formula(values$formula, attr(arguments, "caller"))
  }
  coding <- recipe_coding(options)
  if (any(vapply(values[names(values) != "y"], inherits, NA, "formula"))) {
    check_formula_arguments(values, extras)
    data <- read_formula(
      values$formula, values$data, extras, na_action, coding, outcome, always_intercept
    )
  } else {
    if (length(main) != 2) abort("Give a formula and {.arg data}, or {.arg x} and {.arg y}.")
    unnamed <- !names(main) %in% c("x", "y")
    names(values)[unnamed] <- names(main)[unnamed] <- setdiff(c("x", "y"), names(main))
    data <- read_xy(values$x, values$y, extras, na_action, coding, outcome)
  }
  data$arguments <- Map(without_values, lapply(c(main, extras), rlang::quo_get_expr),
                        names(c(main, extras)))
  if (!is.null(data$blueprint$formula)) data$arguments$formula <- data$blueprint$formula
  data$arguments$na.action <- na_action_name(na_action, coding)
  if (is.list(options[["validation"]])) data$arguments$validation <- validation_code(env)
  data
}

text_formula <- function(text, env) {
  tryCatch(stats::as.formula(text, env), error = function(error) {
    abort("Cannot read {.val {text}} as a formula.", "formula", parent = error)
  })
}

check_formula_arguments <- function(values, extras) {
  if (!inherits(values$formula, "formula")) {
    abort("The formula must come first, or be named {.arg formula}.", "formula")
  }
  misplaced <- intersect(c(names(values), names(extras)), c("x", "y", "strata", "offset"))
  if (length(misplaced) > 0) {
    abort(c(
      "{.arg {misplaced}} cannot be given with a formula.",
      i = "A formula holds its own {.fn strata} and {.fn offset} terms."
    ), "argument")
  }
}

na_action_name <- function(na_action, coding) {
  if (!is.null(na_action)) paste0("na.", missing_policy(na_action, coding))
}

# do.call() writes whole data sets into a call. A fit keeps only a name in their place.
without_values <- function(expr, name) {
  is_code <- function(part) {
    if (is.call(part)) {
      return(is.null(attr(part, ".Environment")) && all(vapply(as.list(part), is_code, NA)))
    }
    is.name(part) || is.null(part) || is.atomic(part) && length(part) == 1
  }
  if (is_code(expr)) expr else as.name(name)
}

data_shape <- function(data) {
  kind <- data$y[["kind"]] %||% "survival"
  task <- switch(kind, survival = "survival", regression = "means", binary = "binary", "classes")
  events <- if (task == "survival") sum(data$y$status > 0) else data$n
  list(
    rows = data$n, columns = length(data$blueprint$columns),
    terms = length(unique(data$blueprint$assign)), events = events, task = task
  )
}

# `labels` is the outcome as the engine takes it; `arguments` what the call holds besides the data.
train_fit <- function(class, data, labels, control, options, arguments = list()) {
  control$intercept <- data$blueprint$intercept
  if (!control$intercept && !is_classical(control)) {
    abort("Only a linear model, {.code hidden = 0}, can do without an intercept.", "formula")
  }
  if (is.list(options[["validation"]])) {
    control$validation_rows <- read_validation(options$validation, data, control, options)
  }
  written <- options[setdiff(names(options), intersect("validation", names(data$arguments)))]
  fitted <- train_model(data, labels, control)
  control <- fitted[["control"]] %||% control
  warn_of_stop(fitted$stop, control, options)
  fitter <- call("::", quote(survnet), as.name(class))
  fit <- structure(class = c(class, "net_fit"), list(
    format = format_version, call = as.call(c(fitter, data$arguments, arguments, written)),
    head = control$head, options = without_validation_rows(options),
    control = control[setdiff(names(control), c("start", "validation_rows"))],
    blueprint = data$blueprint, y = data$y, weights = data$weights, strata = data$strata,
    n = data$n, dropped = data$dropped, na.action = data$na.action, loss = fitted$loss,
    history = history_table(fitted), epochs = fitted$epoch, stop_reason = fitted$stop,
    aliased = fitted$aliased + 1L, outputs = fitted$outputs, model = fitted$model
  ))
  fit$inference <- fitted$inference
  fit$learned <- fitted[["learned"]]
  fit$out_of_fold <- covered_outputs(fitted, data$n)
  fit
}

# Each row's outputs from members that did not train on it, or NA if there were none.
covered_outputs <- function(fitted, n) {
  if (length(fitted[["covered"]]) == 0) {
    return(NULL)
  }
  if (length(fitted$covered) == n) {
    return(fitted$out_of_fold)
  }
  outputs <- matrix(fitted$out_of_fold, ncol = n)
  outputs[, -(fitted$covered + 1)] <- NA
  as.vector(outputs)
}

train_model <- function(data, labels, control) {
  if (length(data$blueprint[["linear"]]) > 0 && !is_classical(control)) {
    return(train_partially_linear(data, labels, control))
  }
  fitted <- train_default(data, labels, control)
  if (is_classical(control)) fitted$inference <- linear_inference(fitted, data, labels, control)
  fitted
}

warn_of_stop <- function(stop, control, options) {
  seeks_minimum <- is_classical(control) || control$algorithm %in% neuralnet_algorithms
  if (stop == "diverged") {
    warn(c(
      "Training diverged, so the fit has the last good weights.",
      i = "Try a smaller {.arg learn_rate}."
    ), "diverged")
  } else if (stop == "limit" && seeks_minimum) {
    warn(c(
      "Training did not converge, so the fit has the weights of its last step.",
      i = if (is.null(options[["stepmax"]])) "Raise {.arg epochs}." else "Raise {.arg stepmax}."
    ), "convergence")
  } else if (stop == "unbounded" && is_classical(control)) {
    warn(c(
      "The likelihood keeps rising as a coefficient grows, so some may be infinite.",
      i = "A predictor may separate the outcomes. A {.arg penalty} gives a finite fit."
    ), "convergence")
  }
}

# A long history is thinned to about 2,000 epochs.
history_table <- function(fitted) {
  count <- length(fitted$training)
  epoch <- seq_len(count)
  if (count > 2000) epoch <- sort(unique(c(seq(1, count, count %/% 1000), fitted$epoch, count)))
  list2DF(list(
    epoch = as.integer(epoch), training = fitted$training[epoch],
    validation = as.double(fitted$validation)[epoch]
  ))
}
