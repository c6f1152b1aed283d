# The models compared. A learner maps a list of splits to their predictions (see metrics.R).

each_split <- function(fit_predict) {
  function(splits) {
    lapply(seq_along(splits), function(i) withr::with_seed(i, fit_predict(splits[[i]])))
  }
}

# survnet and mlp_fit get the raw data frame, and no argument but those in `...`.
survnet_learner <- function(...) {
  options <- list(...)
  each_split(function(split) {
    kind <- outcome_kind(split$train$y)
    fitter <- if (kind == "survival") survnet::survnet else survnet::mlp_fit
    fit <- rlang::inject(fitter(y ~ ., split$train, !!!options))
    switch(kind,
      survival = list(
        risk = predict(fit, split$test),
        survival = suppressWarnings(
          predict(fit, split$test, type = "survival", times = split$times),
          classes = "survnet_warning_extrapolation"
        )
      ),
      classes = predict(fit, split$test, type = "prob"),
      means = predict(fit, split$test)
    )
  })
}

# Peers get matrices: dummy columns, the training median or mode for what is missing, and no
# constant column. `first_level` keeps a dummy for every level, as trees and networks prefer.
encode <- function(split, impute = TRUE, first_level = TRUE) {
  train <- seq_len(nrow(split$train))
  predictors <- setdiff(names(split$train), "y")
  columns <- Map(function(seen, new) {
    values <- c(seen, new)
    if (is.numeric(values)) {
      return(if (impute) replace(values, is.na(values), median(seen, na.rm = TRUE)) else values)
    }
    levels <- names(sort(table(as.character(seen)), decreasing = TRUE))
    if (impute) values[is.na(values)] <- levels[1]
    if (!first_level || length(levels) == 2) levels <- levels[-1]
    outer(as.character(values), levels, "==") + 0
  }, split$train[predictors], split$test[predictors])
  x <- do.call(cbind, columns)
  x <- x[, which(apply(x[train, ], 2, var, na.rm = TRUE) > 0)]
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  list(train = x[train, ], test = x[-train, ])
}

# Curves for a proportional-hazards score, from the baseline hazard of the training rows.
hazard_prediction <- function(split, train_score, test_score) {
  centre <- mean(train_score)
  train <- data.frame(y = split$train$y, score = as.vector(train_score) - centre)
  fit <- coxph(y ~ offset(score), train, model = TRUE)
  baseline <- survfit(fit, data.frame(score = 0), se.fit = FALSE)
  hazard <- c(0, baseline$cumhaz)[findInterval(split$times, baseline$time) + 1]
  risk <- as.vector(test_score) - centre
  list(risk = risk, survival = exp(-outer(exp(risk), hazard)))
}

# coxph, multinom (which is logistic regression for two classes) or lm.
linear_learner <- each_split(function(split) {
  x <- encode(split, first_level = FALSE)
  y <- split$train$y
  score <- function(fit, x) x %*% replace(coef(fit), is.na(coef(fit)), 0)
  switch(outcome_kind(y),
    survival = {
      fit <- suppressWarnings(coxph(y ~ x$train))
      hazard_prediction(split, score(fit, x$train), score(fit, x$test))
    },
    classes = {
      fit <- nnet::multinom(y ~ ., data.frame(x$train, y), maxit = 1000, trace = FALSE)
      p <- predict(fit, data.frame(x$test), type = "probs")
      if (is.matrix(p)) p else cbind(1 - p, p)
    },
    means = score(lm(y ~ x$train), cbind(1, x$test))
  )
})

ridge_learner <- each_split(function(split) {
  x <- encode(split)
  # glmnet refuses a time of zero.
  y <- Surv(split$train$y[, "time"] + 1e-6, split$train$y[, "status"])
  fit <- glmnet::cv.glmnet(x$train, y, family = "cox", alpha = 0, cox.ties = "efron")
  score <- function(x) predict(fit, x, s = "lambda.min")
  hazard_prediction(split, score(x$train), score(x$test))
})

# Random cut points and nodes of this size scored better than ranger's defaults on metabric and
# gbsg. With the grid of times they also keep the forest affordable.
survival_forest <- function(split, x) {
  y <- split$train$y
  event_times <- quantile(y[y[, "status"] == 1, "time"], (1:30) / 30, names = FALSE)
  fit <- ranger::ranger(
    x = x$train, y = y, splitrule = "extratrees", num.random.splits = 5, min.node.size = 30,
    time.interest = sort(unique(c(split$times, event_times, max(y[, "time"])))),
    oob.error = FALSE, verbose = FALSE
  )
  forest <- predict(fit, x$test)
  hazard <- function(times) forest$chf[, match(times, forest$unique.death.times)]
  list(risk = log(rowMeans(hazard(event_times)) + 1e-6), survival = exp(-hazard(split$times)))
}

ranger_learner <- each_split(function(split) {
  x <- encode(split)
  y <- split$train$y
  if (is.Surv(y)) {
    return(survival_forest(split, x))
  }
  fit <- ranger::ranger(x = x$train, y = y, probability = is.factor(y), verbose = FALSE)
  predict(fit, x$test)$predictions
})

# The number of trees comes from an inner five-fold split. xgboost handles missing values itself.
xgboost_learner <- each_split(function(split) {
  x <- encode(split, impute = FALSE)
  y <- split$train$y
  kind <- outcome_kind(y)
  label <- switch(kind,
    survival = (y[, "time"] + 1e-6) * (2 * y[, "status"] - 1),
    classes = as.integer(y) - 1,
    means = y
  )
  objective <- switch(kind,
    survival = list(objective = "survival:cox"),
    classes = if (nlevels(y) == 2) {
      list(objective = "binary:logistic")
    } else {
      list(objective = "multi:softprob", num_class = nlevels(y))
    },
    means = list(objective = "reg:squarederror")
  )
  params <- c(objective, eta = 0.05, max_depth = 4, subsample = 0.8, colsample_bytree = 0.8)
  params$nthread <- 1
  data <- xgboost::xgb.DMatrix(x$train, label = label, nthread = 1)
  folds <- base::split(seq_along(label), draw_folds(y, seq_along(label)))
  cv <- xgboost::xgb.cv(params, data, 2000, folds = folds, early_stopping_rounds = 30, verbose = 0)
  fit <- xgboost::xgb.train(params, data, cv$early_stop$best_iteration)
  score <- function(x) predict(fit, x, outputmargin = kind == "survival")
  p <- score(x$test)
  switch(kind,
    survival = hazard_prediction(split, score(x$train), p),
    classes = if (is.matrix(p)) p else cbind(1 - p, p),
    means = p
  )
})

# All the splits of a set go to one Python process, since torch takes seconds to load.
pycox_learner <- function(model) {
  function(splits) {
    root <- withr::local_tempdir()
    folders <- file.path(root, seq_along(splits))
    Map(function(split, folder) {
      dir.create(folder)
      tables <- c(encode(split), list(y = as.matrix(split$train$y), times = split$times))
      for (name in names(tables)) {
        write.table(tables[[name]], file.path(folder, name), row.names = FALSE, col.names = FALSE)
      }
    }, splits, folders)
    processx::run("env", python_command("predict.py", model, folders))
    lapply(file.path(folders, "survival"), function(file) {
      survival <- unname(as.matrix(read.table(file)))
      risk_file <- file.path(dirname(file), "risk")
      list(risk = if (file.exists(risk_file)) scan(risk_file, quiet = TRUE), survival = survival)
    })
  }
}

peers_for <- function(name, kind) {
  trees <- list(ranger = ranger_learner, xgboost = xgboost_learner)
  if (name == "sparse") {
    return(list(ridge = ridge_learner))
  }
  if (name %in% unlist(survset_names)) {
    cox <- if (name %in% survset_names$small) list(coxph = linear_learner)
    return(c(cox, ridge = ridge_learner, trees["ranger"]))
  }
  switch(kind,
    survival = c(coxph = linear_learner, trees, deepsurv = pycox_learner("cox")),
    curves = list(cox_time = pycox_learner("cox_time"), pycox_deephit = pycox_learner("deephit")),
    c(linear = linear_learner, trees)
  )
}
