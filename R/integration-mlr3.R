#' Learners for mlr3
#'
#' Once survnet is loaded, mlr3 has the learners `"classif.survnet"` and `"regr.survnet"`, which
#' call [mlp_fit()]. They take weights, missing values and features of any type but `POSIXct`.
#'
#' Their parameters are the options of [net_control()] that shape the network and its training.
#' `threads` starts at 1, as is usual in mlr3; `mlr3::set_threads()` raises it. Regression also has
#' `family`, `"gaussian"` or `"poisson"`. With the predict type `"quantiles"` it fits the learner's
#' `quantiles` instead.
#'
#' @examplesIf requireNamespace("mlr3", quietly = TRUE)
#' learner <- mlr3::lrn("classif.survnet", hidden = 8, predict_type = "prob")
#' learner$train(mlr3::tsk("iris"))
#' learner$predict_newdata(iris[c(1, 51, 101), ])
#' @name survnet-mlr3
#' @aliases mlr_learners_classif.survnet mlr_learners_regr.survnet
NULL

register_mlr3 <- function() {
  mlr3::mlr_learners$add("classif.survnet", mlr3_learner(
    "classif", mlr3::LearnerClassif,
    predict_types = c("response", "prob"), properties = c("twoclass", "multiclass"),
    predict = mlr3_classes
  ))
  regression_types <- names(mlr3::mlr_reflections$learner_predict_types$regr)
  mlr3::mlr_learners$add("regr.survnet", mlr3_learner(
    "regr", mlr3::LearnerRegr,
    predict_types = intersect(c("response", "quantiles"), regression_types),
    properties = character(), predict = mlr3_numbers
  ))
}

# R6 binds these inside every method.
utils::globalVariables(c("self", "private", "super"))

# The classes are made at load time, since their parents belong to a suggested package.
mlr3_learner <- function(task_type, parent, predict_types, properties, predict) {
  id <- paste0(task_type, ".survnet")
  R6::R6Class(
    paste0(parent$classname, "Survnet"),
    inherit = parent,
    public = list(initialize = function() {
      super$initialize(
        id = id, label = "Neural Network", packages = "survnet",
        param_set = mlr3_parameters(task_type),
        predict_types = predict_types, properties = c(properties, "weights", "missings"),
        feature_types = c(
          "logical", "integer", "numeric", "character", "factor", "ordered", "Date"
        ),
        man = paste0("survnet::mlr_learners_", id)
      )
    }),
    private = list(
      .train = function(task) {
        options <- self$param_set$get_values(tags = "train")
        if (task_type == "regr") options <- with_mlr3_family(options, self)
        weights <- private$.get_weights(task)
        rlang::exec(mlp_fit, mlr3_features(task), task$truth(), weights = weights, !!!options)
      },
      .predict = function(task) predict(self, task)
    )
  )
}

with_mlr3_family <- function(options, learner) {
  if (learner$predict_type != "quantiles") {
    return(override(list(family = "gaussian"), options))
  }
  if (!is.null(options[["family"]]) || is.null(learner$quantiles)) {
    abort("The predict type {.val quantiles} needs the learner's {.field quantiles}, and no
           {.arg family}.", "argument")
  }
  c(options, list(family = "quantile", tau = learner$quantiles))
}

# paradox's bounds are closed, so an open one becomes the nearest number inside it.
mlr3_parameters <- function(task_type) {
  real <- function(lower, upper = .Machine$double.xmax) {
    paradox::p_dbl(lower, upper, tolerance = 0, tags = "train")
  }
  share <- function() real(0, 1 - .Machine$double.eps)
  count <- function(lower, upper = 1e9) paradox::p_int(lower, upper, tags = "train")
  choice <- function(levels) paradox::p_fct(levels, tags = "train")
  check_layers <- function(value) {
    tryCatch(is.numeric(check_hidden(value, "hidden")), survnet_error = conditionMessage)
  }
  parameters <- list(
    recipe = choice(c("auto", "plain")),
    hidden = paradox::p_uty(custom_check = check_layers, tags = "train"),
    activation = choice(activations),
    algorithm = choice(algorithms),
    learn_rate = real(.Machine$double.xmin),
    epochs = count(0),
    batch_size = count(1),
    dropout = share(),
    penalty = real(0),
    ensemble = count(1, 10000),
    validation = share(),
    patience = count(1),
    standardize = paradox::p_lgl(tags = "train"),
    precision = choice(c("single", "double")),
    threads = paradox::p_int(1, 1024, init = 1L, tags = c("train", "threads"))
  )
  if (task_type == "regr") parameters$family <- choice(c("gaussian", "poisson"))
  do.call(paradox::ps, parameters)
}

mlr3_features <- function(task) task$data(cols = task$feature_names)

mlr3_classes <- function(learner, task) {
  if (learner$predict_type == "prob") {
    return(list(prob = predict_levels(learner$model, mlr3_features(task), task$class_names)))
  }
  list(response = as.character(stats::predict(learner$model, mlr3_features(task), type = "class")))
}

mlr3_numbers <- function(learner, task) {
  tau <- learner$model[["tau"]]
  if (!identical(tau, if (learner$predict_type == "quantiles") as.double(learner$quantiles))) {
    abort("The learner was trained for another predict type or other quantiles. Train it again.")
  }
  predicted <- stats::predict(learner$model, mlr3_features(task))
  if (is.null(tau)) {
    return(list(response = predicted))
  }
  list(quantiles = structure(
    unname(as.matrix(predicted)), probs = tau, response = learner$quantile_response
  ))
}
