# The default's fit and prediction beside boosting, and on sparse columns and a large factor.
# Usage, from the repository's root: Rscript bench/default.R [case name filter]...
for (part in c("common", "timing", "boosting")) source(sprintf("bench/lib/%s.R", part))

# Each side's best time over three seeds, and its mean loss on 50,000 new rows.
boosting_case <- function(rows) {
  function() {
    cases <- expand.grid(table = names(boosting_tables), task = c("survival", "classes"))
    do.call(rbind, .mapply(function(table, task) {
      data <- withr::with_seed(1, boosting_data(as.character(table), rows, task))
      found <- lapply(boosting_learners, function(learner) {
        runs <- vapply(if (rows > 1e5) 1 else 1:3, function(seed) {
          set.seed(seed)
          time <- system.time((model <- learner(data$train, 2))(data$new))[["elapsed"]]
          c(time, boosting_loss(data$test$y, model(data$test)))
        }, c(0, 0))
        c(seconds = min(runs[1, ]), loss = mean(runs[2, ]))
      })
      ratio <- found$boosting[["seconds"]] / found$survnet[["seconds"]]
      data.frame(rows = as.integer(rows), table, task, ratio, t(unlist(found)))
    }, cases, NULL))
  }
}

# A fit in a process of its own: its time, its memory above the data, and its score on new rows.
measured <- function(label, data, call, score) {
  found <- callr::r(function(data, call, score) {
    for (part in c("common", "timing")) source(sprintf("bench/lib/%s.R", part))
    for (package in intersect(all.names(call), .packages(TRUE))) loadNamespace(package)
    set.seed(1)
    data <- list2env(eval(data))
    timing <- measure(call("<-", quote(fit), call), data, repeats = FALSE)
    cbind(timing, score = eval(score, data))
  }, list(data, call, score))
  cbind(label, found)
}

sparse_case <- function() {
  data <- quote({
    effects <- rnorm(20000, sd = 0.5) * (runif(20000) < 0.1)
    draw <- function(n) {
      codes <- sample(20000, 40 * n, TRUE, 1 / (1:20000 + 50))
      x <- 1 * Matrix::sparseMatrix(rep(seq_len(n), 40), codes, dims = c(n, 20000))
      list(x = x, y = censor(rexp(n, exp(as.vector(x %*% effects))), rexp(n, 1)))
    }
    c(draw(1e5), list(new = draw(2e4)))
  })
  score <- quote(concordance(new$y ~ as.vector(predict(fit, new$x)), reverse = TRUE)$concordance)
  rbind(
    measured("survnet", data, quote(survnet::survnet(x, y)), score),
    measured("cv.glmnet, five folds", data, quote(
      glmnet::cv.glmnet(x, y, family = "cox", nfolds = 5, nlambda = 30, lambda.min.ratio = 0.02,
                        cox.ties = "efron")
    ), rlang::expr({
      fit$lambda.1se <- fit$lambda.min
      !!score
    }))
  )
}

factor_case <- function() {
  data <- quote({
    effects <- rnorm(50000, sd = 0.5)
    draw <- function(n) {
      x <- data.frame(matrix(rnorm(n * 10), n), site = factor(sample(50000, n, TRUE), 1:50000))
      cbind(x, y = runif(n) < plogis(0.5 * x$X1 + 0.4 * x$X2 * x$X3 + effects[x$site]))
    }
    list(train = draw(1e6), new = draw(1e5))
  })
  loss <- function(p) rlang::expr(-mean(dbinom(new$y, 1, !!p, log = TRUE)))
  ours <- loss(quote(predict(fit, new, "prob")[, 2]))
  rbind(
    measured("survnet", data, quote(survnet::mlp_fit(y ~ ., train)), ours),
    measured("without the factor", data, quote(survnet::mlp_fit(y ~ . - site, train)), ours),
    measured("LightGBM", data, quote({
      part <- function(rows) {
        lightgbm::lgb.Dataset(data.matrix(train[rows, 1:11]), label = train$y[rows],
                              categorical_feature = 11)
      }
      lightgbm::lgb.train(list(objective = "binary"), part(1:8e5), 2000,
                          list(held = part(-(1:8e5))), early_stopping_rounds = 20, verbose = -1)
    }), loss(quote(predict(fit, data.matrix(new[1:11])))))
  )
}

cases <- list(
  boosting_small = boosting_case(4e3), boosting_medium = boosting_case(4e4),
  boosting_large = boosting_case(4e5), sparse = sparse_case, factor = factor_case
)
for (name in grep(paste(commandArgs(TRUE), collapse = "|"), names(cases), value = TRUE)) {
  print_table(name, cases[[name]]())
}
