#' The "survnet" engine for tidymodels
#'
#' Once survnet is loaded, `parsnip::mlp()` has the engine `"survnet"`, which calls [mlp_fit()] for
#' classification and regression and [survnet()] for censored regression. It takes case weights,
#' factors and missing predictors as they are, and can be tuned with `tune::tune_grid()`.
#'
#' `hidden_units` sets `hidden`; `penalty`, `dropout`, `epochs`, `activation` and `learn_rate` keep
#' their names, and `penalty` may be used with `dropout`. Give `head`, `family` and the other
#' options of [net_control()] to `parsnip::set_engine()`. Regression is Gaussian unless it is given
#' `family = "poisson"`. parsnip passes a sparse matrix on as ordinary columns, so give a large one
#' straight to [mlp_fit()] or [survnet()].
#'
#' | mode | prediction types |
#' |---|---|
#' | `"classification"` | `"class"`, `"prob"` |
#' | `"regression"` | `"numeric"` |
#' | `"quantile regression"` | `"quantile"` |
#' | `"censored regression"` | `"survival"`, `"time"`, `"linear_pred"` |
#'
#' `"time"` is the mean survival time, restricted to the last time in the training data. As is usual
#' in tidymodels, `"linear_pred"` rises with survival time unless `increasing = FALSE`, so its sign
#' is the opposite of our `type = "lp"`.
#'
#' For censored regression, a workflow takes the outcome as a `Surv` column of the data. parsnip
#' needs the prodlim package to fit it, and the censored package for metrics that depend on time,
#' such as the Brier score that `tune_grid()` uses by default.
#'
#' @examplesIf rlang::is_installed(c("parsnip", "prodlim"))
#' model <- parsnip::mlp(mode = "censored regression", hidden_units = 8) |>
#'   parsnip::set_engine("survnet", threads = 1) |>
#'   parsnip::fit(Surv(time, status) ~ karno + celltype, veteran)
#' predict(model, veteran[1:3, ], type = "time")
#' @name survnet-parsnip
NULL

register_parsnip <- function() {
  # parsnip refuses a second, different registration, as would follow a reload of this package.
  if ("survnet" %in% parsnip::get_from_env("mlp")$engine) {
    return(invisible())
  }
  register_parsnip_mode(
    "regression", "mlp_fit", list(numeric = parsnip_numeric), family = "gaussian"
  )
  register_parsnip_mode(
    "classification", "mlp_fit", list(class = parsnip_class, prob = parsnip_prob)
  )
  register_parsnip_mode("censored regression", "survnet", list(
    survival = parsnip_survival, time = parsnip_time, linear_pred = parsnip_linear_pred
  ))
  # Workers then load it for the metrics that depend on time. parsnip would not fit at all if a
  # declared package were absent.
  if (nzchar(system.file(package = "censored"))) {
    parsnip::set_dependency("mlp", "survnet", "censored", "censored regression")
  }
  if ("matrix_to_quantile_pred" %in% getNamespaceExports("parsnip")) {
    register_parsnip_mode(
      "quantile regression", "mlp_fit", list(quantile = parsnip_quantile),
      family = "quantile", tau = quote(quantile_levels)
    )
  }

  # dials' own ranges reach values at which no network trains, such as a dropout of 1.
  search_spaces <- list(
    hidden_units = list(range = c(4L, 128L)),
    penalty = list(range = c(-6, -1)),
    dropout = list(range = c(0, 0.5)),
    epochs = list(range = c(20L, 500L)),
    activation = list(values = activations),
    learn_rate = list(range = c(-3, -1.5))
  )
  for (name in names(search_spaces)) {
    parsnip::set_model_arg(
      "mlp", "survnet",
      parsnip = name, original = sub("_units$", "", name),
      func = c(list(pkg = "dials", fun = name), search_spaces[[name]]), has_submodel = FALSE
    )
  }
  allow_penalty_with_dropout()
}

# For every engine, parsnip refuses `penalty` with `dropout` when it fits. It offers no way round,
# so for this engine alone the penalty passes that check under another name.
allow_penalty_with_dropout <- function() {
  parsnip::set_model_arg(
    "mlp", "survnet", parsnip = "weight_decay", original = "penalty",
    func = list(pkg = "dials", fun = "penalty"), has_submodel = FALSE
  )
  renaming <- function(fitter) {
    force(fitter)
    function(object, ...) {
      if (!identical(object$engine, "survnet")) {
        return(NextMethod())
      }
      given <- object$args
      names(object$args)[names(given) == "penalty"] <- "weight_decay"
      fit <- fitter(object, ...)
      fit$spec$args <- given
      fit
    }
  }
  methods <- list(fit = parsnip::fit.model_spec, fit_xy = parsnip::fit_xy.model_spec)
  for (generic in names(methods)) {
    if (is.null(utils::getS3method(generic, "mlp", TRUE, asNamespace("parsnip")))) {
      registerS3method(generic, "mlp", renaming(methods[[generic]]), asNamespace("parsnip"))
    }
  }
}

# `...` are the fitter's defaults in this mode.
register_parsnip_mode <- function(mode, fitter, predictors, ...) {
  parsnip::set_model_mode("mlp", mode)
  parsnip::set_model_engine("mlp", mode, "survnet")
  parsnip::set_dependency("mlp", "survnet", "survnet", mode)
  # exec() passes values. Given `weights = weights`, a fitter would take a column of that name.
  parsnip::set_fit("mlp", mode, "survnet", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "rlang", fun = "exec"),
    defaults = list(..., .fn = call("::", quote(survnet), as.name(fitter)))
  ))
  parsnip::set_encoding("mlp", mode, "survnet", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = TRUE
  ))
  for (type in names(predictors)) {
    parsnip::set_pred("mlp", mode, "survnet", type, parsnip_prediction(predictors[[type]]))
  }
}

# parsnip can call only exported functions by name. So the call merely collects the arguments that
# `predictor` asks for from parsnip's own frame, and `post` does the work.
parsnip_prediction <- function(predictor) {
  list(
    pre = NULL, func = c(fun = "list"), args = rlang::syms(names(formals(predictor))),
    post = function(arguments, object) do.call(predictor, arguments)
  )
}

parsnip_numeric <- function(object, new_data) {
  stats::predict(object$fit, new_data)
}

parsnip_quantile <- function(object, new_data) {
  parsnip::matrix_to_quantile_pred(as.matrix(stats::predict(object$fit, new_data)), object)
}

parsnip_class <- function(object, new_data) {
  stats::predict(object$fit, new_data, type = "class")
}

parsnip_prob <- function(object, new_data) {
  tibble::as_tibble(predict_levels(object$fit, new_data, object$lvl))
}

parsnip_survival <- function(object, new_data, eval_time) {
  curves <- unname(stats::predict(object$fit, new_data, type = "survival", times = eval_time))
  one_curve <- function(row) {
    tibble::new_tibble(list(.eval_time = eval_time, .pred_survival = curves[row, ]))
  }
  tibble::tibble(.pred = lapply(seq_len(nrow(curves)), one_curve))
}

parsnip_time <- function(object, new_data) {
  as.vector(stats::predict(object$fit, new_data, type = "rmst", times = object$fit$last_time))
}

parsnip_linear_pred <- function(object, new_data, ...) {
  score <- stats::predict(object$fit, new_data, type = "lp")
  if (list(...)$increasing %||% TRUE) -score else score
}
