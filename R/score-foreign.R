# Other packages' regression models in the form of as_scorable(). Each is asked for its own
# predictions.

scorable_glm <- function(fit) {
  family <- if (inherits(fit, "lrm")) stats::binomial() else fit[["family"]] %||% stats::gaussian()
  if (inherits(fit, "rms")) check_no_offset(fit)
  binary <- family$family %in% c("binomial", "quasibinomial")
  levels <- if (binary) binomial_levels(fit)
  c(formula_parts(fit), list(
    kind = if (binary) "binary" else "regression", levels = levels,
    counts = family$family %in% c("poisson", "quasipoisson"),
    weighted = !is.null(fit$call[["weights"]]) && unequal(fit[["prior.weights"]] %||% fit$weights),
    means = function(data) {
      data <- as.data.frame(data)
      means <- foreign_call(fit, data, if (inherits(fit, "rms")) {
        family$linkinv(stats::predict(fit, data, type = "lp"))
      } else {
        stats::predict(fit, data, type = "response")
      })
      if (NCOL(means) > 1 && !inherits(fit, "mlm")) {
        abort("This {.cls {class(fit)[1]}} fit does not predict one mean for each row.")
      }
      matrix(means, nrow(data))
    }
  ))
}

binomial_levels <- function(fit) {
  levels <- if (inherits(fit, "lrm")) {
    names(fit$freq)
  } else {
    levels(stats::model.response(stats::model.frame(fit))) %||% c("0", "1")
  }
  if (length(levels) > 2) {
    abort("A {.cls {class(fit)[1]}} fit can be scored only when its response has two classes.")
  }
  levels
}

scorable_survreg <- function(fit) {
  check_no_offset(fit)
  if (length(fit$scale) > 1 || !is.character(fit$dist)) {
    abort("A {.fn survreg} fit can be scored only with one scale and a distribution given by name.")
  }
  location <- function(data) {
    data <- as.data.frame(data)
    as.vector(foreign_call(fit, data, stats::predict(fit, data, type = "lp")))
  }
  c(formula_parts(fit), list(
    kind = "survival", proportional = FALSE, weighted = unequal(fit[["weights"]]),
    lp = function(data, cause) -location(data), strata = function(data) NULL,
    risk = conditional_risk(NULL, function(data, times, cause) {
      outer(location(data), times, function(mean, time) {
        survival::psurvreg(time, mean, fit$scale, fit$dist, fit$parms)
      })
    })
  ))
}

# mgcv's Cox model has the time as its response, and the status as its weights.
scorable_cox_gam <- function(fit) {
  terms <- stats::terms(fit)
  if (!is.name(terms[[2]])) {
    abort("A {.fn gam} with {.fn cox.ph} can be scored only if its response is a column of times.")
  }
  ask <- function(data, type) as.vector(foreign_call(fit, data, stats::predict(fit, data, type)))
  model <- formula_parts(fit)
  model$response <- function(data) {
    status <- read_own(fit$call[["weights"]] %||% TRUE, terms, data)
    survival::Surv(read_own(terms[[2]], terms, data), rep_len(status != 0, nrow(data)))
  }
  c(model, list(
    kind = "survival", proportional = TRUE, last_time = max(fit$y),
    lp = function(data, cause) ask(as.data.frame(data), "link"), strata = function(data) NULL,
    risk = conditional_risk(NULL, function(data, times, cause) {
      data <- as.data.frame(data)
      lp <- ask(data, "link")
      # Hazards are proportional, so one typical row's curve gives all the others.
      typical <- order(lp)[ceiling(max(1, sum(!is.na(lp))) / 2)]
      rows <- data[rep(typical, length(times)), , drop = FALSE]
      rows[[as.character(terms[[2]])]] <- times
      -expm1(outer(exp(lp - lp[typical]), log(ask(rows, "response"))))
    })
  ))
}

check_no_offset <- function(fit) {
  if (!is.null(attr(stats::terms(fit), "offset"))) {
    abort("A {.cls {class(fit)[1]}} fit with an offset cannot be scored: its predictions omit it.")
  }
}

# Adds `given` to a function(data, times, cause) of cumulative incidence.
conditional_risk <- function(causes, risk) {
  force(risk)
  function(data, times, cause, given = NULL) {
    if (is.null(given) || given == 0) {
      return(risk(data, times, cause))
    }
    if (!is.null(attr(causes, "fitted"))) abort_no_survival()
    own <- risk(data, c(given, times), cause)
    free <- 1 - own[, 1]
    for (other in setdiff(causes, cause)) free <- free - risk(data, given, other)[, 1]
    # Whoever the model had given up for certain keeps that certainty.
    later <- pmin(pmax((own[, -1, drop = FALSE] - own[, 1]) / free, 0), 1)
    later[which(free <= 0), ] <- own[which(free <= 0), 1]
    later
  }
}

abort_no_survival <- function() {
  abort(c(
    "A Fine-Gray model cannot be scored from a {.arg landmark} after 0.",
    i = "It does not say who is still free of the other causes by then."
  ), "argument")
}

formula_parts <- function(fit, terms = stats::terms(fit)) {
  list(
    variables = row_variables(terms[[3]], terms),
    categories = made_categories(list(terms[[3]])),
    response = function(data) {
      y <- read_own(terms[[2]], terms, data)
      if (inherits(y, "Surv")) {
        check_status_coding(read_own(status_argument(terms[[2]], y), terms, data), fit[["y"]])
      }
      y
    }
  )
}

read_own <- function(expression, terms, data) {
  check_own_columns(expression, terms, data)
  tryCatch(eval(expression, as.data.frame(data), environment(terms)), error = function(error) {
    abort("Cannot compute {.code {brief(expression)}} in these rows.", parent = error)
  })
}

# Leaves out settings, such as the `k` of ns(age, k).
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
foreign_call <- function(fit, data, code, terms = stats::terms(fit)) {
  if (!is.null(terms)) check_own_columns(terms[[3]], terms, data)
  tryCatch(code, error = function(error) {
    abort("The {.cls {class(fit)[1]}} fit cannot predict these rows.", parent = error)
  })
}
