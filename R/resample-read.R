# From the arguments of a verb to a learner: see resample-learner.R.

# `extras` holds quosures of weights, id, subset and group. `caller` is where a fit's own
# expressions for them are looked up after the data.
as_learner <- function(object, data, y, extras, options, caller, whole_table = FALSE) {
  if (missing(object)) {
    abort("Give the formula, predictors or fit first, unnamed or as {.arg object}.", "argument")
  }
  search <- if (inherits(object, "net_tune")) attr(object, "search")
  object <- best_fit(object)
  if (inherits(object, "net_fit")) object <- check_fit(object)
  if (rlang::is_string(object)) object <- text_formula(object, caller)
  if (length(dim(object)) == 2) {
    y <- y %||% if (!missing(data)) data
    data <- object
  } else if (!inherits(object, c("net_fit", "formula"))) {
    abort_value("object", "a formula, predictors, or a fit from survnet() or mlp_fit()", object)
  }
  data <- check_rows(data, "data")
  options <- flat_options(options)
  untried <- names(options)
  extras <- Filter(Negate(rlang::quo_is_null), extras)
  if (inherits(object, "net_fit")) {
    options <- override(fit_options(object), options)
    inherited <- as.list(object$call)[intersect(c("weights", "id", "subset"), names(object$call))]
    inherited <- lapply(inherited[setdiff(names(inherited), names(extras))], function(expression) {
      inherited_argument(expression, data, caller)
    })
    extras <- c(inherited, extras)
  }
  extra <- function(name) extras[[name]] %||% rlang::quo(NULL)
  aligned <- list(
    weights = row_weights(extra("weights"), data), id = row_labels(extra("id"), data, "id"),
    group = row_labels(extra("group"), data, "group")
  )
  read <- read_learner(object, data, y, extras[names(extras) != "subset"])
  check_outcome_rows(read$y, data)
  subset <- row_values(extra("subset"), data, "subset")
  rows <- subset_rows(subset, nrow(data), rownames(data)) %||% seq_len(nrow(data))
  aligned <- c(read[c("data", "y")], aligned, if (whole_table) list(table = data))
  if (!is.null(subset)) aligned <- lapply(aligned, take_rows, rows)
  with_task(c(aligned, read[c("formula", "model")], list(
    options = options, untried = untried, search = search, rows = rows, given_rows = nrow(data),
    written = lapply(extras[names(extras) != "group"], rlang::quo_get_expr)
  )))
}

# The task is decided here, on all rows, and every fit is told it.
with_task <- function(learner) {
  design <- learner_design(learner)
  learner$model[c("kind", "levels", "causes")] <-
    list(design$y[["kind"]] %||% "survival", design$y[["levels"]], design$y[["causes"]])
  shape <- data_shape(design)
  learner$columns_per_event <- shape$columns / shape$events
  if (!is.null(design$family)) {
    learner$options$family <- design$family
    learner$options$tau <- family_tau(design$family, learner$options[["tau"]])
    learner$model$counts <- design$family == "poisson"
    learner$model$quantiles <- learner$options[["tau"]]
  }
  learner
}

# The learner's rows as a fitter would read them, with those that lack predictors.
learner_design <- function(learner) {
  extras <- lapply(learner[c("weights", "id")], rlang::new_quosure, emptyenv())
  # Each fit gives the reader's warnings again.
  design <- suppressWarnings(if (is.null(learner$formula)) {
    read_xy(learner$data, learner$y, extras, NULL, "indicators", any_outcome)
  } else {
    read_formula(learner$formula, learner$data, extras, NULL, "indicators", any_outcome)
  })
  if (survival::is.Surv(learner$y)) {
    return(design)
  }
  with_family(design, learner$options[["family"]], learner$options)
}

# The `cause` to score is also the one that a Fine-Gray model is fitted to.
with_cause <- function(learner, cause) {
  cause <- cause %||% learner$search$cause %||% learner$options[["cause"]]
  if (!is.null(learner$model$causes)) {
    learner$options$cause <- chosen_cause(cause, learner$model$causes)
  }
  learner
}

inherited_argument <- function(expression, data, caller) {
  quosure <- rlang::new_quosure(expression, caller)
  found <- tryCatch(is.atomic(row_values(quosure, data, "it")), error = function(error) FALSE)
  if (!found) {
    abort(c(
      "The fit's call uses {.code {brief(expression)}}, which cannot be found from here.",
      i = "Make it a column of the data, or give {.arg weights}, {.arg id} or {.arg subset} again."
    ))
  }
  quosure
}

with_search <- function(learner, search) {
  both <- intersect(learner$untried, names(search$candidates[[1]]))
  if (length(both) > 0) {
    warn("{.arg {both}} {?has/have} no effect: the grid gives {?its/their} values.", "unused")
  }
  learner$untried <- union(learner$untried, names(search$candidates[[1]]))
  learner$search <- search
  learner
}

override <- function(values, changes) c(values[setdiff(names(values), names(changes))], changes)

flat_options <- function(options) {
  gather_options(options[rlang::names2(options) != "control"], options[["control"]], refit_checks())
}

# Everything that a fitter takes besides its data.
refit_checks <- function() c(tuning_checks(), list(family = check_family, tau = check_tau))

# Those that leave the task as it is.
tuning_checks <- function() {
  c(option_checks, neuralnet_checks, list(
    head = function(value, arg) one_of(value, heads_that_can("survival"), arg),
    ties = check_ties, na.action = function(value, arg) value
  ))
}

fit_options <- function(fit) {
  fit <- check_fit(fit)
  if (any(c("strata", "offset") %in% names(fit$call))) {
    abort("To be fitted again, a model with {.arg strata} or {.arg offset} needs a formula.")
  }
  check_one_state(fit)
  if (!is.null(fit[["recalibration"]])) {
    abort(c(
      "A recalibrated fit cannot be made again from one set of rows.",
      i = "Resample the fit that it came from, or score it on other rows with {.fn net_score}."
    ))
  }
  options <- fit$options
  if (inherits(fit, "survnet")) options$head <- fit$head else options$family <- family_of(fit)
  options$tau <- fit[["tau"]]
  options$cause <- fit[["cause"]]
  if (identical(fit[["ties"]], "breslow")) options$ties <- fit$ties
  options$na.action <- fit$call[["na.action"]]
  options
}

# The formula, the columns that it uses, the raw outcome and the predictors' names.
read_learner <- function(object, data, y, extras) {
  if (inherits(object, "formula")) {
    # `.` must not sweep in the columns that hold weights, subjects or centres.
    named <- unlist(lapply(extras, function(quosure) column_named(rlang::quo_get_expr(quosure))))
    data <- data[, !colnames(data) %in% setdiff(named, all.vars(object)), drop = FALSE]
    object <- suppressWarnings(read_formula(object, data, list(), NULL, "indicators", any_outcome))
  }
  blueprint <- if (rlang::is_bare_list(object) || inherits(object, "net_fit")) object$blueprint
  formula <- blueprint$formula
  if (!is.null(formula)) {
    if (!is.null(y)) abort("{.arg y} cannot be given with a formula, which has its own outcome.")
    data <- formula_columns(blueprint, as.data.frame(data))
    y <- read_response(blueprint, data)
  } else if (is.null(y)) {
    abort("A model made from {.arg x} and {.arg y} needs {.arg y} here too.")
  }
  model <- list(variables = blueprint$variables %||% names(data))
  list(formula = formula, data = data, y = y, model = model)
}

# The column that an argument is, as in `w`, `"w"` or `data$w`; NULL if it is computed.
column_named <- function(expression) {
  if (rlang::is_call(expression, c("$", "[["))) expression <- expression[[3]]
  if (is.name(expression) || rlang::is_string(expression)) as.character(expression)
}

any_outcome <- function(y, name) {
  if (survival::is.Surv(y)) survival_outcome(y, name) else plain_response(y, name)
}

formula_columns <- function(blueprint, data) {
  # A vector in the workspace would keep its order while the rows around it are resampled.
  absent <- setdiff(c(blueprint$variables, blueprint$response$variables), names(data))
  if (length(absent) > 0) abort_absent(absent, data, "data")
  data[intersect(names(data), c(blueprint$variables, all.vars(blueprint$formula)))]
}
