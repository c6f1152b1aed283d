#' Learners for mlr3
#'
#' Once survnet is loaded, mlr3 has the learners `"classif.survnet"` and `"regr.survnet"`, which
#' call [mlp_fit()]. They take weights, missing values and features of any type but `POSIXct`.
#'
#' Their parameters are the options of [net_control()] that shape the network and its training.
#' `threads` starts at 1, as is usual in mlr3; `mlr3::set_threads()` raises it.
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
  mlr3::mlr_learners$add("regr.survnet", mlr3_learner(
    "regr", mlr3::LearnerRegr,
    predict_types = "response", properties = character(), predict = mlr3_means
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
        id = id, label = "Neural Network", packages = "survnet", param_set = mlr3_parameters(),
        predict_types = predict_types, properties = c(properties, "weights", "missings"),
        feature_types = c(
          "logical", "integer", "numeric", "character", "factor", "ordered", "Date"
        ),
        man = paste0("survnet::mlr_learners_", id)
      )
    }),
    private = list(
      .train = function(task) {
        control <- do.call(net_control, self$param_set$get_values(tags = "train"))
        weights <- private$.get_weights(task)
        mlp_fit(
          mlr3_features(task), task$truth(), weights = !!weights, control = control,
          family = if (task_type == "regr") "gaussian"
        )
      },
      .predict = function(task) predict(self, task)
    )
  )
}

mlr3_parameters <- function() {
  real <- function(lower, upper = Inf) paradox::p_dbl(lower, upper, tags = "train")
  count <- function(lower) paradox::p_int(lower, tags = "train")
  choice <- function(levels) paradox::p_fct(levels, tags = "train")
  paradox::ps(
    recipe = choice(c("auto", "plain")),
    hidden = paradox::p_uty(tags = "train"),
    activation = choice(activations),
    algorithm = choice(algorithms),
    learn_rate = real(0),
    epochs = count(1L),
    batch_size = count(1L),
    dropout = real(0, 1),
    penalty = real(0),
    ensemble = count(1L),
    validation = real(0, 1),
    patience = count(1L),
    standardize = paradox::p_lgl(tags = "train"),
    precision = choice(c("single", "double")),
    threads = paradox::p_int(1L, init = 1L, tags = c("train", "threads"))
  )
}

mlr3_features <- function(task) task$data(cols = task$feature_names)

mlr3_classes <- function(learner, task) {
  if (learner$predict_type == "prob") {
    return(list(prob = predict_levels(learner$model, mlr3_features(task), task$class_names)))
  }
  list(response = as.character(stats::predict(learner$model, mlr3_features(task), type = "class")))
}

mlr3_means <- function(learner, task) {
  list(response = stats::predict(learner$model, mlr3_features(task)))
}
