# net_score() beside riskRegression::Score(): the same scores, with their standard errors.
# Usage, from the repository's root: Rscript bench/validation.R [rows]
source("bench/lib/common.R")
library(survnet)

rows <- as.numeric(c(commandArgs(trailingOnly = TRUE), 1e5)[1])
times <- c(180, 365, 730)

cohort <- function(rows) {
  data <- data.frame(matrix(rnorm(rows * 10), rows))
  clocks <- cbind(rexp(rows, 0.3), rexp(rows, exp(data$X1 - data$X2 / 2)), rexp(rows, 0.3))
  data$time <- 365 * do.call(pmin, as.data.frame(clocks))
  data$cause <- max.col(-clocks) - 1
  data$status <- as.integer(data$cause > 0)
  data
}

# The best of a few runs, with the value of the last.
timed <- function(work) {
  seconds <- numeric()
  while (sum(seconds) < 3 && length(seconds) < 5) {
    seconds <- c(seconds, system.time(value <- work())[["elapsed"]])
  }
  list(seconds = min(seconds), value = value)
}

beside_score <- function(case, fits, outcome, ...) {
  ours <- timed(function() net_score(fits, new, times, metrics = c("auc", "brier")))
  everything <- timed(function() net_score(fits, new, times))
  peer <- timed(function() {
    data <- data.table::copy(new)
    riskRegression::Score(fits, outcome, data, times = times, null.model = FALSE, ...)
  })
  scores <- split(ours$value$estimate, ours$value$metric)
  gaps <- c(scores$auc - peer$value$AUC$score$AUC, scores$brier - peer$value$Brier$score$Brier)
  data.frame(
    case, net_score = ours$seconds, Score = peer$seconds, speed_up = peer$seconds / ours$seconds,
    largest_gap = format(max(abs(gaps)), digits = 1), all_metrics_and_curves = everything$seconds
  )
}

set.seed(1)
Hist <- prodlim::Hist # nolint: object_name_linter.
train <- cohort(2000)
new <- cohort(rows)
predictors <- paste0("X", 1:10)
formula <- reformulate(predictors, quote(Surv(time, status)))
fits <- list(network = survnet(formula, train), cox = coxph(formula, train, x = TRUE))
competing <- survnet(reformulate(predictors, quote(Surv(time, factor(cause)))), train)

results <- rbind(
  beside_score("a network", fits["network"], Surv(time, status) ~ 1),
  beside_score("a network and coxph, paired", fits, Surv(time, status) ~ 1),
  beside_score("competing risks", list(network = competing), Hist(time, cause) ~ 1, cause = 1)
)
print_table(sprintf("Seconds for AUC and Brier score at 3 times, on %.0f rows", rows), results, 2)
print_table("Targets", target(paste("speed-up:", results$case), results$speed_up, ">=", 5), 1)
