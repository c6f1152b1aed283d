# Simulated tables, and the default beside one boosting run that stops early on a fifth of the rows.

# Each has 36 columns once its factors are spelt out, and gives them with the true score `eta`.
boosting_tables <- list(
  smooth = function(rows) {
    x <- as.data.frame(matrix(rnorm(rows * 36), rows))
    eta <- 0.5 * x$V1 - 0.4 * x$V2 + 0.3 * x$V3^2 + sin(1.5 * x$V4) + 0.5 * x$V5 * x$V6 +
      0.4 * abs(x$V7) + 0.1 * rowSums(x[8:15])
    list(x = x, eta = eta)
  },
  mixed = function(rows) {
    common <- rnorm(rows)
    x <- data.frame(
      n = matrix(rnorm(rows * 12), rows) + 0.6 * common, l = matrix(rlnorm(rows * 4), rows),
      c = matrix(rpois(rows * 4, exp(common)), rows), b = matrix(rbinom(rows * 6, 1, 0.2), rows),
      g = factor(sample(10, rows, TRUE, 10:1))
    )
    level <- sin(as.integer(x$g))
    eta <- 0.4 * x$n.1 + 0.6 * (x$n.2 > 0.5) + 0.4 * log(x$l.1) + 0.3 * sqrt(x$c.1) +
      0.5 * level + 0.7 * x$b.1 * x$n.3 + 0.4 * level * x$n.4 - 0.5 * x$b.2 +
      0.8 * (x$n.5 > 0) * (x$l.2 > 1) - 0.3 * pmax(x$n.6, x$n.7)
    list(x = x, eta = eta)
  }
)

boosting_data <- function(table, rows, task) {
  draw <- function(rows) {
    drawn <- boosting_tables[[table]](rows)
    eta <- drawn$eta - mean(drawn$eta)
    y <- if (task == "survival") {
      censor(rexp(rows, exp(eta)), rexp(rows, 0.5))
    } else {
      factor(rbinom(rows, 1, plogis(eta)))
    }
    list(frame = cbind(drawn$x, y = y), x = model.matrix(~ . - 1, drawn$x), y = y)
  }
  list(train = draw(rows), new = draw(rows / 4), test = draw(50000))
}

# Each fits and gives a function from rows to their scores.
boosting_learners <- list(
  survnet = function(train, threads) {
    fitter <- if (is.Surv(train$y)) survnet::survnet else survnet::mlp_fit
    fit <- fitter(y ~ ., train$frame, threads = threads)
    function(new) {
      if (is.Surv(new$y)) predict(fit, new$frame) else qlogis(predict(fit, new$frame, "prob")[, 2])
    }
  },
  boosting = function(train, threads) {
    held <- seq_along(train$y) %% 5 == 0
    if (is.Surv(train$y)) {
      label <- train$y[, "time"] * (2 * train$y[, "status"] - 1)
      part <- function(rows) {
        xgboost::xgb.DMatrix(train$x[rows, ], label = label[rows], nthread = threads)
      }
      fit <- xgboost::xgb.train(
        list(objective = "survival:cox", max_depth = 5, eta = 0.1, nthread = threads),
        part(!held), 2000, list(held = part(held)), early_stopping_rounds = 20, verbose = 0
      )
      return(function(new) predict(fit, new$x, outputmargin = TRUE))
    }
    part <- function(rows) lightgbm::lgb.Dataset(train$x[rows, ], label = train$y[rows] == "1")
    fit <- lightgbm::lgb.train(
      list(objective = "binary", num_threads = threads), part(!held), 2000,
      list(held = part(held)), early_stopping_rounds = 20, verbose = -1
    )
    function(new) predict(fit, new$x, type = "raw")
  }
)

# The log-likelihood that is lost for each event or row.
boosting_loss <- function(y, score) {
  if (is.Surv(y)) {
    return(-survnet::cox_loglik(y, score)[[1]] / sum(y[, "status"]))
  }
  -mean(plogis(ifelse(y == "1", score, -score), log.p = TRUE))
}
