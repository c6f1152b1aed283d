# For each public function, a maker of random arguments that are mostly valid.

random_fit_arguments <- function(survival, data = random_frame()) {
  formula <- random_formula(survival)
  input <- sometimes(0.8, list(formula = formula, data = data), list(
    x = pick(data[c("a", "b")], as.matrix(data[c("u", "v")]), data$a),
    y = if (survival) Surv(data$time, data$status) else pick(data$y, data$class)
  ))
  extras <- list(
    head = if (survival) sometimes(0.6, sample(heads_that_can("survival"), 1)),
    ties = if (survival) sometimes(0.1, "breslow"),
    weights = sometimes(0.15, pick(data$u, data$group - 1, data$u * 1e12)),
    subset = sometimes(0.1, pick(data$u > 0.2, sample(nrow(data), replace = TRUE))),
    id = sometimes(0.1, pick(data$group, data$class)),
    na.action = sometimes(0.15, pick(na.omit, na.exclude, na.pass, na.fail)),
    rep = if (!survival) sometimes(0.03, 2), linear.output = if (!survival) sometimes(0.05, FALSE)
  )
  Filter(Negate(is.null), c(input, extras, random_options()))
}

# A fit, and data to use it on. Faults in making the fit belong to the fitters' own cases.
random_fit <- function(survival = pick(TRUE, FALSE), options = list()) {
  repeat {
    data <- random_frame()
    arguments <- random_fit_arguments(survival, data)
    arguments[names(options)] <- options
    fit <- attempt(do.call(if (survival) survnet else mlp_fit, arguments))
    if (inherits(fit, "net_fit")) break
  }
  rows <- sometimes(0.75, seq_len(nrow(data)), pick(1, integer(), sample(nrow(data), 5, TRUE)))
  list(
    fit = fit, data = sometimes(0.9, data[rows, ], random_frame()),
    y = if (!is.null(arguments[["y"]])) take_rows(arguments[["y"]], rows),
    times = if (survival) sometimes(0.8, max(data$time) * pick(0.3, c(0.5, 0, 0.1), 2))
  )
}

on_fit <- function(make) function() Filter(Negate(is.null), make(random_fit()))

on_fit_alone <- on_fit(function(case) list(case$fit))

predict_arguments <- function(case) {
  arguments <- list(object = case$fit, newdata = sometimes(0.9, case$data))
  if (inherits(case$fit, "mlp_fit")) {
    return(c(arguments, type = pick("response", "prob", "class")))
  }
  type <- pick("lp", "risk", "survival", "cumhaz", "cif", "rmst", "quantile")
  c(arguments, type = type, cause = sometimes(0.1, 2), if (!type %in% c("lp", "risk")) {
    list(times = case$times, given = sometimes(0.2, case$times[1]), id = sometimes(0.05, "group"))
  })
}

# The arguments of the tutorial's function `name`, taken from one consistent small problem.
tutorial_arguments <- function(name) {
  function() {
    n <- sample(1:8, 1)
    x <- matrix(rnorm(2 * n), 2) * pick(1, 1, 100)
    weights <- weightinit(c(3, 1), 2, seed = NULL)
    problem <- list(
      X = x, delta = rbinom(n, 1, 0.7), time = rpois(n, 3), w = matrix(rnorm(2), 1), p = x[1, ],
      expp = exp(x[1, ]), i = sample(n, 1), batch = sample(n, 1), alpha = pick(0.1, 1e6),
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
  survnet = function() random_fit_arguments(TRUE),
  mlp_fit = function() random_fit_arguments(FALSE),
  predict = on_fit(predict_arguments),
  net_control = function() random_options(),
  cox_loglik = function() {
    data <- random_frame()
    list(
      y = pick(Surv(data$time, data$status), Surv(data$start - 0, data$time + 1, data$status)),
      score = data$v * pick(1, 1e3), weights = sometimes(0.3, data$group - 1),
      strata = sometimes(0.3, data$a), ties = pick("efron", "breslow")
    )
  },
  print = on_fit_alone, summary = on_fit_alone, coef = on_fit_alone, fitted = on_fit_alone,
  residuals = on_fit_alone, logLik = on_fit_alone, plot = on_fit_alone, tidy = on_fit_alone,
  glance = on_fit_alone,
  as_neuralnet = function() {
    case <- random_fit(FALSE, list(recipe = "plain", activation = "logistic", ensemble = 1))
    list(fit = case$fit, data = case$data)
  },
  update = on_fit(function(case) list(case$fit, data = case$data, epochs = 2)),
  augment = on_fit(function(case) list(case$fit, newdata = case$data)),
  net_score = on_fit(function(case) {
    list(fit = case$fit, newdata = case$data, times = case$times, y = case$y)
  }),
  net_importance = on_fit(function(case) c(case[c("fit", "data", "y")], repeats = 1)),
  net_effects = on_fit(function(case) {
    c(case[c("fit", "data", "times")], type = pick("curve", "contrast"))
  }),
  net_bootstrap = on_fit(function(case) {
    c(case[c("fit", "data", "y")], list(newdata = head(case$data, 1), resamples = 3))
  }),
  net_cv = on_fit(function(case) list(object = case$fit, data = case$data, y = case$y, folds = 2)),
  net_tune = on_fit(function(case) {
    list(object = case$fit, data = case$data, y = case$y, folds = 2, grid = list(hidden = 1:2))
  }),
  plot_decision_boundary = function() {
    data <- data.frame(X1 = rnorm(12), X2 = rnorm(12), y = 0:1)
    model <- mlp_fit(y ~ ., data, hidden = 2, epochs = 2, ensemble = 1, threads = 1)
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

# Case number `seed`, which anyone can make again.
random_case <- function(seed) {
  set.seed(seed)
  often <- rep(c("survnet", "mlp_fit", "predict"), c(10, 6, 10))
  names <- c(names(argument_makers), often)
  name <- names[seed %% length(names) + 1]
  arguments <- suppressWarnings(argument_makers[[name]]())
  list(name = name, arguments = sometimes(0.45, spoil(arguments, name), arguments))
}

run_case <- function(case) {
  attempt({
    result <- do.call(case$name, case$arguments)
    if (inherits(result, "ggplot")) ggplot2::ggplot_build(result)$plot$data else result
  })
}
