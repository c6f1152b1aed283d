# A learner is all that is needed to make a model again on other rows:
#   formula (NULL for x and y), options, search (a tuning to repeat, or NULL)
#   data, y, weights, id, group    aligned by row, after `subset`
#   table                          `data` with all the columns given, if `whole_table`
#   model                          the outcome's kind, levels and causes, as in as_scorable()
#   rows, given_rows               which of the rows given those are, and how many were given
#   written                        the user's expressions for weights, id and subset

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
  c(aligned, read[c("formula", "model")], list(
    options = options, search = search, rows = rows, given_rows = nrow(data),
    written = lapply(extras[names(extras) != "group"], rlang::quo_get_expr)
  ))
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

warn_of_overridden <- function(options, candidates) {
  both <- intersect(names(options), names(candidates[[1]]))
  if (length(both) > 0) {
    warn("{.arg {both}} {?has/have} no effect: the grid gives {?its/their} values.", "unused")
  }
}

override <- function(values, changes) c(values[setdiff(names(values), names(changes))], changes)

flat_options <- function(options) {
  gather_options(options[rlang::names2(options) != "control"], options[["control"]], refit_checks())
}

# Everything that a fitter takes besides its data.
refit_checks <- function() {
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
  options <- fit$options
  if (inherits(fit, "survnet")) options$head <- fit$head
  if (identical(fit[["ties"]], "breslow")) options$ties <- fit$ties
  options$na.action <- fit$call[["na.action"]]
  options
}

# The formula, the columns that it uses, the raw outcome and its kind.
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
  outcome <- if (is.null(blueprint)) any_outcome(y, "y") else object$y
  model <- list(kind = outcome$kind %||% "survival", variables = blueprint$variables %||% names(data))
  model[c("levels", "causes")] <- list(outcome$levels, outcome$causes)
  list(formula = formula, data = data, y = y, model = model)
}

# The column that an argument is, as in `w`, `"w"` or `data$w`; NULL if it is computed.
column_named <- function(expression) {
  if (rlang::is_call(expression, c("$", "[["))) expression <- expression[[3]]
  if (is.name(expression) || rlang::is_string(expression)) as.character(expression)
}

any_outcome <- function(y, name) {
  if (survival::is.Surv(y)) survival_outcome(y, name) else mlp_outcome(stats::na.omit(y), name)
}

formula_columns <- function(blueprint, data) {
  # A vector in the workspace would keep its order while the rows around it are resampled.
  absent <- setdiff(c(blueprint$variables, blueprint$response$variables), names(data))
  if (length(absent) > 0) abort_absent(absent, data, "data")
  data[intersect(names(data), c(blueprint$variables, all.vars(blueprint$formula)))]
}

learner_rows <- function(learner, rows) {
  aligned <- intersect(c("data", "table", "y", "weights", "id", "group", "rows"), names(learner))
  learner[aligned] <- lapply(learner[aligned], take_rows, rows)
  learner
}

# What is known before fitting of the model that the learner, or any of `candidates`, will give.
learner_model <- function(learner, candidates = learner$search$candidates) {
  model <- learner$model
  if (model$kind == "survival") {
    heads <- vapply(candidates %||% list(NULL), function(candidate) {
      candidate[["head"]] %||% learner$options[["head"]] %||% formals(survnet)$head
    }, "")
    model$proportional <- all(heads == "cox")
  }
  model
}

learner_observed <- function(learner) {
  observed_rows(learner$model, learner$data, learner$y, learner$weights, learner$id)
}

# As they are scored: see by_subject().
learner_subjects <- function(learner, landmark = NULL, rivals = list()) {
  changing <- predictor_columns(c(list(learner$model), rivals), learner$table %||% learner$data)
  by_subject(learner_observed(learner), changing, landmark)
}

# Repeats the whole learner, tuning included, on its rows.
refit <- function(learner, changes = list(verbose = FALSE)) {
  if (!is.null(learner$search)) {
    learner <- tuned_learner(learner, run_search(learner))
  }
  fitter <- if (learner$model$kind == "survival") survnet else mlp_fit
  options <- override(learner$options, changes)
  if (!is.null(options[["threads"]])) options$threads <- min(options$threads, default_threads())
  inputs <- if (is.null(learner$formula)) {
    list(learner$data, learner$y)
  } else {
    list(learner$formula, data = learner$data)
  }
  extras <- Filter(Negate(is.null), learner[c("weights", "id")])
  do.call(fitter, c(inputs, extras, options))
}

# A resampled fit's follow-up may end a little before a time of interest; that is no news.
without_extrapolation_warning <- function(code) {
  suppressWarnings(code, classes = "survnet_warning_extrapolation")
}
