# The speed of net_shap() against kernelshap, with the error of each, and of net_importance() and
# net_effects() against the fit.
# Usage, from the repository's root: Rscript bench/explain.R [name filter]...
source("bench/lib/common.R")
library(survnet)

seconds <- function(code) system.time(code)[["elapsed"]]

cohort <- function(rows, columns) {
  x <- data.frame(matrix(rnorm(rows * columns), rows))
  score <- 0.7 * x$X1 + 0.5 * x$X2^2 + 0.5 * x$X3 * x$X4 + 0.3 * (x$X5 > 0) * x$X6
  list(x = x, y = censor(rexp(rows, exp(score)), rexp(rows, 0.5)))
}

# Errors are root mean squares, as a share of that of the true values. Above 12 variables those
# come from 100 times as many orders. net_shap() gets the fewest orders that match the peer's error.
shap_case <- function(columns, type, times = NULL, rows = 10) {
  data <- cohort(3000, columns)
  fit <- survnet(data$x, data$y)
  background <- data$x[2901:3000, ]
  ours <- function(rows, permutations) {
    net_shap(fit, data$x[seq_len(rows), ], background, type, times, permutations = permutations)
  }
  truth <- ours(rows, if (columns <= 12) Inf else 20000)
  error <- function(values) sqrt(mean((values - truth)^2) / mean(truth^2))
  peer_seconds <- seconds(peer <- kernelshap::kernelshap(
    fit, data$x[seq_len(rows), ], background, type = type, times = times, verbose = FALSE
  ))
  for (permutations in 100 * 2^(0:6)) {
    own_error <- error(ours(rows, permutations))
    if (own_error <= error(peer$S)) break
  }
  many <- max(rows, 5e4 %/% permutations)
  ms <- 1000 * c(seconds(ours(many, permutations)) / many, peer_seconds / rows)
  data.frame(
    target(paste(columns, "variables,", type), ms[2] / ms[1], ">=", 50), permutations,
    ms_a_row = ms[1], error = own_error, peer_ms_a_row = ms[2], peer_error = error(peer$S)
  )
}

verb_case <- function(rows, columns, bound, verbs) {
  data <- cohort(rows, columns)
  x <- as.matrix(data$x)
  best <- function(call) min(replicate(3, withr::with_seed(1, seconds(call()))))
  fit <- withr::with_seed(1, survnet(x, data$y))
  fit_seconds <- best(function() survnet(x, data$y))
  own <- vapply(verbs, function(verb) best(function() match.fun(verb)(fit, x, y = data$y)), 0)
  what <- paste0(verbs, ", ", rows, " x ", columns)
  data.frame(target(what, own / fit_seconds, "<=", bound), seconds = own, fit_seconds)
}

# Ten times the levels, on ten times the rows, should take about ten times as long.
levels_case <- function() {
  own <- vapply(c(500, 5000), function(levels) {
    data <- cohort(10 * levels, 6)
    data$x$centre <- factor(sample(levels, 10 * levels, replace = TRUE))
    fit <- survnet(data$x, data$y)
    seconds(net_effects(fit, data$x, "centre"))
  }, 0)
  data.frame(target("5,000 against 500 levels", own[2] / own[1], "<=", 15), seconds = own[2])
}

cases <- chosen_by_arguments(function(folder) {
  list(
    shap = function() {
      print_table("net_shap: times kernelshap's speed at its error", rbind(
        shap_case(10, "lp"), shap_case(10, "cif", 0.5), shap_case(20, "lp"),
        shap_case(20, "cif", 0.5), shap_case(50, "cif", 0.5, rows = 4)
      ), digits = 5)
    },
    verbs = function() {
      print_table("A verb's time over the fit's", rbind(
        verb_case(50000, 10, 1, c("net_effects", "net_importance")),
        verb_case(300, 3000, 10, "net_importance")
      ))
    },
    levels = function() print_table("net_effects over many levels", levels_case())
  )
})
for (case in cases) {
  set.seed(1)
  case()
}
