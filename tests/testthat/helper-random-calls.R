# For each public function, a maker of random arguments. They are valid unless it is called `wild`.

fit_arguments <- function(survival, wild) {
  if (wild) wild_fit_arguments(survival) else random_problem(survival)$arguments
}

# A fit that `suits` the caller, and data to use it on. Faults in making the fit belong to the
# fitters' own cases.
random_fit <- function(wild, suits = function(fit) TRUE, perceptron = FALSE, options = list()) {
  for (try in 1:500) {
    survival <- !perceptron && pick(TRUE, FALSE)
    problem <- if (wild) wild_problem(survival) else random_problem(survival)
    arguments <- override(problem$arguments, options)
    fit <- attempt(do.call(if (survival) survnet else mlp_fit, arguments))
    if (inherits(fit, "net_fit") && (wild || suits(fit))) break
  }
  fitted_case(fit, problem$data, arguments[["y"]], survival, wild)
}

fitted_case <- function(fit, data, y, survival, wild) {
  case <- list(fit = fit, data = data, y = y, times = NULL)
  if (survival) case$times <- unname(quantile(fit$y$time, pick(0.4, c(0.6, 0.2))))
  if (wild) wild_rows(case) else case
}

on_fit <- function(make, ...) function(wild) without_nulls(make(random_fit(wild, ...)))

on_fit_alone <- function(...) on_fit(function(case) list(case$fit), ...)

has_errors <- function(fit) !is.null(fit[["inference"]][["vcov"]])
has_formula <- function(fit) !is.null(fit$blueprint$formula)
has_one_state <- function(fit) is.null(fit$y[["states"]])
is_exact <- function(fit) has_one_state(fit) && !identical(fit$y[["type"]], "interval")

prediction_types <- function(fit) {
  if (inherits(fit, "mlp_fit")) {
    return(c("response", if (fit$y$kind != "regression") c("prob", "class")))
  }
  c("lp", "risk", "cumhaz", "hazard", if (!has_one_state(fit)) "state" else c(
    "cif", "quantile", if (!head_can(fit$head, "subdistribution")) c("survival", "rmst")
  ))
}

timed_types <- c("survival", "cumhaz", "hazard", "cif", "rmst", "state")

predict_arguments <- function(case) {
  fit <- case$fit
  has_terms <- has_errors(fit) && (!is_partial(fit) || !is.null(fit[["learned"]]))
  type <- sample(c(prediction_types(fit), if (has_terms) "terms"), 1)
  list(
    object = fit, newdata = case$data, type = type, times = if (type %in% timed_types) case$times,
    given = if (type == "survival") sometimes(0.3, min(case$times) / 2),
    p = if (type == "quantile") c(0.1, 0.3),
    cause = if (type == "cumhaz" && !head_can(fit$head, "subdistribution")) {
      sometimes(0.5, tail(fit$y$causes, 1))
    },
    se.fit = if (has_prediction_errors(fit, type)) sometimes(0.5, TRUE)
  )
}

has_prediction_errors <- function(fit, type) {
  is_classical(fit$control) && has_errors(fit) && NCOL(coef(fit)) == 1 &&
    type %in% c("lp", "response", "terms")
}

plot_arguments <- function(case) {
  curves <- if (inherits(case$fit, "survnet")) list(newdata = take_rows(case$data, complete(case)))
  c(list(case$fit), pick(NULL, curves, list(type = "network"), list(type = "history")))
}

# Two rows that the fit can predict.
complete <- function(case) {
  predicted <- attempt(predict(case$fit, case$data))
  if (is.numeric(predicted)) head(which(!is.na(as.matrix(predicted)[, 1])), 2) else 1
}

# The arguments of the tutorial's function `name`, taken from one consistent small problem.
tutorial_arguments <- function(name) {
  function(wild) {
    n <- sample(if (wild) 1:8 else 5:12, 1)
    x <- matrix(rnorm(2 * n), 2) * if (wild) 100 else 1
    weights <- weightinit(c(3, 1), 2, seed = NULL)
    problem <- list(
      X = x, delta = c(!wild, rbinom(n - 1, 1, 0.7)), time = rpois(n, 3), w = matrix(rnorm(2), 1),
      p = x[1, ], expp = exp(x[1, ]), i = 1, batch = sample(n, 1), alpha = if (wild) 1e6 else 0.1,
      bsize = sample(3, 1), niter = 3, layer.dims = c(3, 1), nx = 2, weights = weights,
      snetweights = weights, cache = forwardprop(weights, x), verbose = FALSE
    )
    problem$dcache <- attempt(backprop(weights, problem$cache, x, problem$delta, problem$time))
    problem[intersect(names(formals(name)), names(problem))]
  }
}

tutorial_functions <- c(
  "coxloss", "totalcoxloss", "gradcoxoutput", "gradcoxbatch", "sgdcoxbatch", "weightinit",
  "forwardprop", "fproploss", "gradcoxnnet", "backprop", "updateweights", "survnetfit",
  "survnetpred"
)

argument_makers <- c(lapply(setNames(nm = tutorial_functions), tutorial_arguments), list(
  survnet = function(wild) fit_arguments(TRUE, wild),
  mlp_fit = function(wild) fit_arguments(FALSE, wild),
  predict = on_fit(predict_arguments),
  net_control = function(wild) if (wild) wild_options() else random_options(),
  cox_loglik = function(wild) {
    data <- if (wild) wild_frame() else random_frame()
    list(
      y = pick(Surv(data$time, data$status), Surv(data$start, data$time + 1, data$status)),
      score = data$v * pick(1, 1e3), weights = sometimes(0.3, data$group - 1),
      strata = sometimes(0.3, if (wild) data$a else data$class), ties = pick("efron", "breslow")
    )
  },
  print = on_fit_alone(), summary = on_fit_alone(), coef = on_fit_alone(), fitted = on_fit_alone(),
  glance = on_fit_alone(), tidy = on_fit_alone(has_errors), vcov = on_fit_alone(has_errors),
  confint = on_fit_alone(has_errors), residuals = on_fit_alone(is_exact),
  logLik = on_fit_alone(function(fit) head_can(fit$head, "likelihood")),
  anova = on_fit(function(case) list(case$fit, test = "Wald"), has_errors),
  cox.zph = on_fit(function(case) case[c("fit", "data")], function(fit) {
    identical(fit$head, "cox") && has_formula(fit) && is.null(fit$y$causes)
  }),
  plot = on_fit(plot_arguments),
  as_neuralnet = on_fit(
    function(case) case[c("fit", "data")], perceptron = TRUE,
    options = list(recipe = "plain", hidden = 2, activation = "logistic", ensemble = 1),
    function(fit) {
      fit$head %in% c("gaussian", "bernoulli") && length(fit$blueprint$offsets) == 0 &&
        length(fit$blueprint$linear) == 0 && !is_grouped(fit)
    }
  ),
  update = on_fit(function(case) {
    adaptable <- is_exact(case$fit) && !head_can(case$fit$head, "quantiles")
    list(case$fit, data = case$data,
         recalibrate = if (adaptable) sometimes(0.6, pick("baseline", "slope")))
  }, has_formula),
  augment = on_fit(function(case) list(case$fit, newdata = case$data), has_formula),
  net_score = on_fit(function(case) {
    list(fit = case$fit, newdata = case$data, times = case$times, y = case$y)
  }, is_exact),
  net_importance = on_fit(function(case) c(case[c("fit", "data", "y")], repeats = 1), is_exact),
  net_effects = on_fit(function(case) {
    list(fit = case$fit, data = case$data, times = case$times, type = pick("curve", "contrast"))
  }, has_one_state),
  net_shap = on_fit(function(case) {
    list(fit = case$fit, newdata = take_rows(case$data, complete(case)),
         background = head(case$data, 6), times = sometimes(0.5, case$times[1]))
  }, has_one_state),
  net_strip = on_fit(function(case) case["fit"]),
  net_bootstrap = on_fit(function(case) {
    c(case[c("fit", "data", "y")], resamples = 3,
      list(newdata = take_rows(case$data, complete(case))))
  }, has_one_state),
  net_cv = on_fit(function(case) {
    list(object = case$fit, data = case$data, y = case$y, folds = 2)
  }, is_exact),
  net_tune = on_fit(function(case) {
    list(object = case$fit, data = case$data, y = case$y, folds = 2, grid = list(penalty = 1:2 / 9))
  }, is_exact),
  plot_decision_boundary = function(wild) {
    data <- data.frame(X1 = rnorm(12), X2 = rnorm(12), y = 0:1)
    model <- mlp_fit(y ~ ., data, hidden = 2, epochs = 2, recipe = "plain", threads = 1)
    list(X = pick(data[1:2], unname(as.matrix(data[1:2]))), y = data$y, model = model)
  }
))

# The function that really receives the arguments: a method, for a generic.
receiver <- function(name, arguments) {
  methods <- paste0(name, ".", class(arguments[[1]]))
  Find(is.function, mget(c(methods, name), asNamespace("survnet"), "function", list(NULL), TRUE))
}

# Spoils or adds one argument. A generic keeps its fit, or the call would not reach the package;
# and R itself refuses an unknown argument where there is no `...`.
spoil <- function(arguments, name) {
  known <- names(formals(receiver(name, arguments)))
  targets <- c(sub("...", "unheard_of", known, fixed = TRUE), names(arguments))
  if (!exists(name, asNamespace("survnet"), inherits = FALSE)) targets <- setdiff(targets, known[1])
  arguments[sample(setdiff(targets, ""), 1)] <- list(malformed_value())
  arguments
}

# Case number `seed`, which anyone can make again. One in four has wild data or a spoilt argument.
random_case <- function(seed) {
  set.seed(seed)
  names <- c(names(argument_makers), rep(c("survnet", "mlp_fit", "predict"), c(8, 8, 6)))
  name <- names[seed %% length(names) + 1]
  kind <- sample(c("valid", "wild", "spoilt"), 1, prob = c(6, 1, 1))
  arguments <- suppressWarnings(argument_makers[[name]](kind == "wild"))
  if (kind == "spoilt") arguments <- spoil(arguments, name)
  list(name = name, arguments = arguments, valid = kind == "valid")
}

run_case <- function(case) {
  attempt({
    result <- do.call(case$name, case$arguments)
    if (inherits(result, "ggplot")) ggplot2::ggplot_build(result)$plot$data else result
  })
}
