# How often net_bootstrap()'s 95% intervals hold the true survival probability.
#
#   Rscript bench/coverage.R [data sets] [resamples]
#
# Each data set has 300 rows from a Cox model with a curved effect, an interaction and a variable
# of pure noise, and about a third censored. The default fit predicts survival at time 0.5
# for 50 new patients.

library(survnet)

arguments <- as.integer(commandArgs(trailingOnly = TRUE))
data_sets <- if (length(arguments) >= 1) arguments[1] else 20
resamples <- if (length(arguments) >= 2) arguments[2] else 40
horizon <- 0.5

draw_patients <- function(n) {
  data.frame(a = rnorm(n), b = rnorm(n), c = rbinom(n, 1, 0.5), d = rnorm(n))
}

true_rate <- function(patients) {
  exp(0.7 * patients$a + 0.3 * (patients$b^2 - 1) + patients$c * (0.5 + 0.3 * patients$a))
}

one_data_set <- function(seed) {
  set.seed(seed)
  data <- draw_patients(300)
  event <- rexp(300, true_rate(data))
  censoring <- rexp(300, 0.55)
  data$time <- pmin(event, censoring)
  data$status <- event <= censoring
  patients <- draw_patients(50)
  truth <- exp(-horizon * true_rate(patients))
  fit <- survnet(Surv(time, status) ~ ., data, threads = 1, verbose = FALSE)
  intervals <- net_bootstrap(fit, data, patients, times = horizon, resamples = resamples)
  covered <- intervals$lower <= truth & truth <= intervals$upper
  extreme <- rank(truth) %in% c(1:5, 46:50)
  c(
    coverage = mean(covered), middle_80_percent = mean(covered[!extreme]),
    outer_20_percent = mean(covered[extreme]), width = mean(intervals$upper - intervals$lower)
  )
}

results <- vapply(seq_len(data_sets), one_data_set, numeric(4))
cat(data_sets, "data sets,", resamples, "resamples each\n")
print(round(cbind(mean = rowMeans(results), se = apply(results, 1, sd) / sqrt(data_sets)), 3))
