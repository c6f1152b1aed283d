# Linear fits with their standard errors, beside the classical fitters, and how well they agree.
# Usage, from the repository's root: Rscript bench/inference.R [rows]
source("bench/lib/common.R")
source("bench/lib/speed-data.R")
library(survnet)

rows <- as.numeric(c(commandArgs(trailingOnly = TRUE), 1e6)[1])
set.seed(1)
days <- survival_data(rows, 20, frame = TRUE)$data

# Our time is the best of three whole calls. A peer is slow enough to be timed once.
beside <- function(case, data, ours, theirs, bound = NA) {
  timed <- function(call) {
    seconds <- system.time(errors <- sqrt(diag(vcov(eval(call, list(data = data))))))[["elapsed"]]
    list(seconds = seconds, errors = errors)
  }
  runs <- replicate(3, timed(ours), simplify = FALSE)
  seconds <- min(vapply(runs, `[[`, 0, "seconds"))
  peer <- timed(theirs)
  data.frame(
    case, rows = nrow(data), seconds, peer = deparse(theirs[[1]]), peer_seconds = peer$seconds,
    speed_up = peer$seconds / seconds, bound,
    disagreement = format(max(abs(runs[[1]]$errors / peer$errors - 1)), digits = 2)
  )
}

tenth <- days[seq_len(rows / 10), ]
cox <- quote(survnet(Surv(time, status) ~ ., data, hidden = 0))
results <- rbind(
  beside("Cox, whole days", days, cox, quote(coxph(Surv(time, status) ~ ., data)), 10),
  beside("Cox, no ties", transform(days, time = rank(time, ties.method = "random")), cox,
         quote(coxph(Surv(time, status) ~ ., data, timefix = FALSE)), 10),
  beside("Cox, clusters", transform(tenth, family = seq_along(time) %/% 4),
         quote(survnet(Surv(time, status) ~ . + cluster(family), data, hidden = 0)),
         quote(coxph(Surv(time, status) ~ . - family, data, cluster = family))),
  beside("Weibull", tenth, quote(survnet(Surv(time, status) ~ ., data, "weibull", hidden = 0)),
         quote(survreg(Surv(time, status) ~ ., data))),
  beside("logistic", tenth, quote(mlp_fit(status ~ . - time, data, hidden = 0)),
         quote(glm(status ~ . - time, binomial, data)))
)
print_table("Fits with standard errors, on 20 columns", results, digits = 2)
judged <- results[!is.na(results$bound), ]
print_table("Targets", target(paste(judged$case, "speed-up"), judged$speed_up, ">=", judged$bound))
