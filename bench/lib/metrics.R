# How a prediction for a split's test rows is scored, by kind of set. A survival prediction is a
# `risk` on the log-hazard scale and a `survival` matrix with a column for each of `split$times`.

# Curves are judged at even steps up to the time by which 95% of the training events are in.
time_grid <- function(split) {
  y <- split$train$y
  quantile(y[y[, "status"] == 1, "time"], 0.95, names = FALSE) * (1:50) / 50
}

# Antolini's concordance also reads every curve at every event time.
prediction_times <- function(split, kind) {
  y <- split$test$y
  switch(kind,
    survival = time_grid(split),
    curves = sort(unique(c(time_grid(split), y[y[, "status"] == 1, "time"])))
  )
}

# Graf's score, weighted by the inverse Kaplan-Meier probability of being uncensored.
integrated_brier <- function(y, survival, times) {
  time <- y[, "time"]
  km <- survfit(y ~ 1)
  # At a tied time events come first, so they are not at risk of that censoring.
  uncensored <- c(1, cumprod(1 - km$n.censor / pmax(km$n.risk - km$n.event, 1)))
  at_event <- uncensored[findInterval(time, km$time, left.open = TRUE) + 1]
  at_times <- uncensored[findInterval(times, km$time) + 1]
  alive <- outer(time, times, ">")
  weight <- ifelse(alive, rep(1 / at_times, each = length(time)), y[, "status"] / at_event)
  mean(weight * (alive - survival)^2)
}

# The share of comparable pairs in which the earlier event has the lower curve at its own time.
antolini <- function(y, survival, times) {
  time <- y[, "time"]
  event <- y[, "status"] == 1
  pairs <- vapply(which(event), function(i) {
    at_event <- survival[, match(time[i], times)]
    later <- at_event[time > time[i] | (time == time[i] & !event)]
    c(sum(later > at_event[i]) + sum(later == at_event[i]) / 2, length(later))
  }, numeric(2))
  sum(pairs[1, ]) / sum(pairs[2, ])
}

metrics <- list(
  survival = function(split, prediction) {
    y <- split$test$y
    risk <- prediction$risk
    c(
      harrell = concordance(y ~ risk, reverse = TRUE)$concordance,
      brier = integrated_brier(y, prediction$survival, split$times),
      # A constant score has no slope. A small fold can be ranked perfectly, which coxph warns of.
      slope = if (sd(risk) > 1e-8) unname(coef(suppressWarnings(coxph(y ~ risk)))) else NA
    )
  },
  curves = function(split, prediction) {
    grid <- time_grid(split)
    on_grid <- prediction$survival[, match(grid, split$times)]
    c(
      brier = integrated_brier(split$test$y, on_grid, grid),
      antolini = antolini(split$test$y, prediction$survival, split$times),
      error = if (!is.null(split$truth)) mean(abs(on_grid - split$truth(split$test, grid)))
    )
  },
  classes = function(split, prediction) {
    class <- as.integer(split$test$y)
    c(
      log_loss = -mean(log(pmax(prediction[cbind(seq_along(class), class)], 1e-15))),
      accuracy = mean(max.col(prediction, "first") == class)
    )
  },
  means = function(split, prediction) c(rmse = sqrt(mean((split$test$y - prediction)^2)))
)
