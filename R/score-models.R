# One view of every model that the verbs accept:
#   kind        "survival", or the kind of an mlp_fit's outcome
#   variables   the predictors' names; `categories` are those that the formula makes factors of
#   response    function(data): the raw outcome, or NULL for a fit by x and y
#   means       function(data): a matrix of means or probabilities; with `levels` for classes
#   lp, strata, risk    functions that predict survival, with `causes` and `last_time`
#   proportional        TRUE when `lp` is a log hazard ratio; if not, there is a `typical_time`
#   only_strata         the variables that define strata and nothing else

as_scorable <- function(fit) {
  fit <- best_fit(fit)
  if (inherits(fit, "net_fit")) {
    scorable_network(fit)
  } else if (inherits(fit, "coxph")) {
    scorable_coxph(fit)
  } else if (inherits(fit, "lm")) {
    scorable_glm(fit)
  } else {
    abort(
      "{.arg fit} must come from {.fn survnet}, {.fn mlp_fit}, {.fn coxph}, {.fn glm} or {.fn lm},
       not be {.cls {class(fit)}}."
    )
  }
}

scorable_network <- function(fit) {
  check_fit(fit)
  blueprint <- fit$blueprint
  shared <- list(
    variables = blueprint$variables, categories = made_categories(blueprint$calls),
    response = function(data) if (!is.null(blueprint$formula)) read_response(blueprint, data)
  )
  if (inherits(fit, "mlp_fit")) {
    means <- function(data) as.matrix(stats::predict(fit, data, type = "response"))
    return(c(shared, list(kind = fit$y$kind, levels = fit$y$levels, means = means)))
  }
  c(shared, list(
    kind = "survival", causes = fit$y$causes, last_time = fit$last_time,
    proportional = fit$head == "cox", only_strata = only_strata(blueprint$formula),
    typical_time = stats::median((fit$y$upper %||% fit$y$time)[fit$y$status > 0]),
    lp = function(data, cause) stats::predict(fit, data, type = "lp", cause = cause),
    strata = function(data) {
      if (!is.null(blueprint$strata_levels)) read_newdata(blueprint, data)$strata
    },
    risk = function(data, times, cause) {
      stats::predict(fit, data, type = "cif", times = times, cause = cause)
    }
  ))
}

scorable_glm <- function(fit) {
  binary <- stats::family(fit)$family %in% c("binomial", "quasibinomial")
  trained <- stats::model.response(stats::model.frame(fit))
  if (binary && (is.matrix(trained) || nlevels(trained) > 2)) {
    abort("A binomial {.fn glm} can be scored only when its response has two classes.")
  }
  c(formula_parts(fit), list(
    kind = if (binary) "binary" else "regression",
    levels = if (binary) levels(trained) %||% c("0", "1"),
    means = function(data) {
      data <- as.data.frame(data)
      as.matrix(foreign_call(fit, data, stats::predict(fit, data, type = "response")))
    }
  ))
}

only_strata <- function(formula) {
  outside_strata <- function(part) {
    if (rlang::is_call(part, "strata")) {
      NULL
    } else if (is.call(part) && "strata" %in% all.names(part)) {
      unlist(lapply(as.list(part)[-1], outside_strata))
    } else {
      all.vars(part)
    }
  }
  setdiff(all.vars(formula[[3]]), outside_strata(formula[[3]]))
}

# The `x` of every factor(x) or strata(x) in a list of expressions, at any depth.
made_categories <- function(expressions) {
  unlist(lapply(Filter(is.call, expressions), function(call) {
    arguments <- as.list(call)[-1]
    coded <- switch(function_name(call), factor = , as.factor = , ordered = arguments[1],
                    strata = arguments)
    c(as.character(Filter(is.name, coded)), made_categories(arguments))
  }))
}

formula_parts <- function(fit) {
  terms <- stats::terms(fit)
  list(
    variables = row_variables(terms[[3]], terms),
    categories = made_categories(as.list(attr(terms, "variables"))),
    response = function(data) {
      check_own_columns(terms[[2]], terms, data)
      read <- function(part) eval(part, as.data.frame(data), environment(terms))
      y <- read(terms[[2]])
      if (inherits(y, "Surv")) check_status_coding(read(status_argument(terms[[2]], y)), fit$y)
      y
    }
  )
}

# Leaves out spec, such as the `k` of ns(age, k).
row_variables <- function(expression, terms) {
  Filter(function(name) {
    value <- get0(name, environment(terms))
    name %in% names(attr(terms, "dataClasses")) || !(is.atomic(value) && length(value) %in% 1:10)
  }, all.vars(expression))
}

# predict.coxph() and predict.lm() would take an absent column from the workspace.
check_own_columns <- function(expression, terms, data) {
  absent <- setdiff(row_variables(expression, terms), colnames(data))
  if (length(absent) > 0) abort_absent(absent, stats::setNames(nm = colnames(data)), "newdata")
}

# Runs another package's code on the predictors, and makes its errors ours.
foreign_call <- function(fit, data, code) {
  terms <- stats::terms(fit)
  check_own_columns(terms[[3]], terms, data)
  tryCatch(code, error = function(error) {
    abort("The {.cls {class(fit)[1]}} fit cannot predict these rows.", parent = error)
  })
}
