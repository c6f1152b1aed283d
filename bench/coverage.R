# How often the 95% intervals of linear(), net_effects() and net_bootstrap() hold the truth.
# Usage, from the repository's root: Rscript bench/coverage.R [runs] [cores] [name filter]...
#
# A name is a method and a scenario, such as "linear: trial", and "." chooses them all. Without a
# filter it runs the `usual` ones, 300 times on every core. Each run has its own seed, so the number
# of cores changes no figure. A run of "prediction" judges 50 patients, and gets a quarter as many.
source("bench/lib/common.R")
library(survnet)
options(cli.progress_show_after = Inf)

words <- commandArgs(trailingOnly = TRUE)
runs <- as.integer(c(words, 300)[1])
cores <- as.integer(c(words[-1], parallelly::availableCores())[1])
rows <- 500
horizon <- 1

# The terms of the true model, each with a coefficient of 1, and the log odds of treatment.
scenario <- function(terms, odds, effect = -0.5, columns = 10, outcome = "survival", least = 0.92) {
  list(terms = terms, odds = odds, effect = effect, columns = columns, outcome = outcome,
       least = least)
}
lines <- expression(0.6 * x1, 0.5 * x2, -0.4 * x3)
by_lines <- quote(0.8 * x1 + 0.6 * x2 - 0.5 * x3)
curves <- expression(0.5 * (x1^2 - 1), 0.5 * x2)
by_curve <- quote(0.8 * (x1^2 - 1) + 0.4 * x2)

scenarios <- list(
  "trial, 100 noise columns" = scenario(lines, 0, columns = 103),
  "trial, curves, large effect" = scenario(curves, 0, effect = -1, columns = 30),
  "trial, 60 weak columns, large effect" = scenario(
    as.expression(lapply(paste0("0.13 * x", 1:60), str2lang)), 0, effect = -1, columns = 60
  ),
  "linear confounding" = scenario(lines, by_lines),
  "linear confounding, null effect" = scenario(lines, by_lines, effect = 0, columns = 30),
  "U-shaped confounding" = scenario(curves, by_curve, least = 0.88),
  "wave and step confounding, null effect" = scenario(
    expression(0.8 * sin(2 * x1), 0.8 * (x2 > 0.5)), quote(sin(2 * x1) + 1.2 * (x2 > 0.5) - 0.4),
    effect = 0, least = 0.88
  ),
  "interaction confounding" = scenario(
    expression(0.6 * x1 * x2, 0.4 * x3), quote(x1 * x2 + 0.4 * x3), columns = 5, least = 0.88
  ),
  "binary outcome, U-shaped confounding" = scenario(
    curves, by_curve, effect = -0.8, outcome = "binary", least = 0.88
  ),
  "numeric outcome, linear confounding" = scenario(lines, by_lines, outcome = "numeric")
)

draw_subjects <- function(scenario, n) {
  x <- matrix(rnorm(n * scenario$columns), n)
  data <- stats::setNames(data.frame(x), paste0("x", seq_len(ncol(x))))
  data$treated <- rbinom(n, 1, plogis(eval(scenario$odds, data)))
  data
}

true_terms <- function(scenario, data) vapply(scenario$terms, eval, numeric(nrow(data)), data)

true_score <- function(scenario, data, treated = data$treated) {
  rowSums(true_terms(scenario, data)) + scenario$effect * treated
}

# Times are exponential, and about a third are censored.
draw_data <- function(scenario, n = rows) {
  data <- draw_subjects(scenario, n)
  score <- true_score(scenario, data)
  data$y <- switch(scenario$outcome,
    survival = censor(rexp(n, exp(score)), rexp(n, 0.4)),
    binary = rbinom(n, 1, plogis(score)), numeric = rnorm(n, score)
  )
  data
}

true_mean <- function(scenario, score, scale = "risk") {
  switch(scenario$outcome, binary = plogis(score), numeric = score, survival = switch(scale,
    risk = -expm1(-horizon * exp(score)), rmst = -expm1(-horizon * exp(score)) / exp(score)
  ))
}

true_difference <- function(scenario, scale) {
  scenario$columns <- min(scenario$columns, 60)
  everyone <- withr::with_seed(1, draw_subjects(scenario, 1e5))
  at <- function(treated) true_mean(scenario, true_score(scenario, everyone, treated), scale)
  mean(at(1) - at(0))
}

true_width <- function(scenario, data) {
  formula <- y ~ treated + true_terms(scenario, data)
  fit <- switch(scenario$outcome,
    survival = coxph(formula, data), binary = glm(formula, binomial, data),
    numeric = lm(formula, data)
  )
  2 * qnorm(0.975) * sqrt(vcov(fit)["treated", "treated"])
}

default_fit <- function(scenario, formula, data, ...) {
  fitter <- if (scenario$outcome == "survival") survnet else mlp_fit
  fitter(formula, data, threads = 1, verbose = FALSE, ...)
}

judge <- function(estimate, lower, upper, truth, width = NA) {
  c(
    coverage = mean((lower <= truth & truth <= upper) %in% TRUE), bias = mean(estimate - truth),
    width = mean(upper - lower), true_width = width
  )
}

contrast <- function(scenario, data, ...) {
  # The effect is estimated again by the default model, so the fit's own training is not needed.
  fit <- default_fit(scenario, y ~ ., data, epochs = 1, ensemble = 1)
  net_effects(fit, data, "treated", "contrast", resamples = 20, ...)
}

difference <- function(scale) {
  function(scenario, data) {
    found <- if (scenario$outcome == "survival") {
      contrast(scenario, data, times = horizon, scale = scale)
    } else {
      contrast(scenario, data)
    }
    judge(found$estimate, found$lower, found$upper, scenario[[scale]])
  }
}

methods <- list(
  linear = function(scenario, data) {
    fit <- default_fit(scenario, y ~ linear(treated) + ., data)
    limits <- confint(fit)
    judge(coef(fit)[[1]], limits[1], limits[2], scenario$effect, true_width(scenario, data))
  },
  ratio = function(scenario, data) {
    found <- log(contrast(scenario, data)[c("estimate", "lower", "upper")])
    judge(found$estimate, found$lower, found$upper, scenario$effect, true_width(scenario, data))
  },
  difference = difference("risk"),
  rmst = difference("rmst"),
  prediction = function(scenario, data) {
    patients <- draw_subjects(scenario, 50)
    fit <- default_fit(scenario, y ~ ., data)
    survival <- scenario$outcome == "survival"
    found <- net_bootstrap(
      fit, data, patients, if (survival) "cif", if (survival) horizon, resamples = 10
    )
    truth <- true_mean(scenario, true_score(scenario, patients))
    judge(found$estimate, found$lower, found$upper, truth)
  }
)

jobs <- expand.grid(scenario = names(scenarios), method = names(methods), stringsAsFactors = FALSE)
outcomes <- vapply(scenarios[jobs$scenario], `[[`, "", "outcome")
jobs <- jobs[outcomes == "survival" | !jobs$method %in% c("ratio", "rmst"), ]
jobs$name <- paste0(jobs$method, ": ", jobs$scenario)
usual <- c(
  "^(linear|difference|prediction): (trial, 100|linear confounding|U-shaped)",
  "^(linear|prediction): interaction", "^prediction: trial, 60", "^(ratio|rmst): U-shaped"
)
filters <- if (length(words) > 2) words[-(1:2)] else usual
jobs <- jobs[grepl(paste(filters, collapse = "|"), jobs$name), ]
if (nrow(jobs) == 0) stop("No name matches ", toString(filters))

results <- do.call(rbind, Map(function(method, name, label) {
  scenario <- scenarios[[name]]
  scale <- c(difference = "risk", rmst = "rmst")[method]
  if (!is.na(scale)) scenario[[scale]] <- true_difference(scenario, scale)
  if (method == "prediction") runs <- ceiling(runs / 4)
  started <- Sys.time()
  found <- simplify2array(parallel::mclapply(seq_len(runs), mc.cores = cores, function(run) {
    set.seed(run)
    methods[[method]](scenario, draw_data(scenario))
  }))
  means <- rowMeans(found, na.rm = TRUE)
  seconds <- as.numeric(Sys.time() - started, units = "secs")
  message(sprintf("%s: %.3f, in %.1f s", label, means[["coverage"]], seconds))
  data.frame(
    name = label, runs, coverage = means[["coverage"]],
    se = sd(found["coverage", ]) / sqrt(runs), bias = means[["bias"]], width = means[["width"]],
    against_true_model = means[["width"]] / means[["true_width"]],
    least = if (method == "prediction") 0.92 else scenario$least
  )
}, jobs$method, jobs$scenario, jobs$name))

print_table(paste("Coverage on", rows, "rows"), results[names(results) != "least"], 3)
trials <- results[grepl("trial", results$name) & !is.na(results$against_true_model), ]
print_table("Targets", digits = 3, rbind(
  target(results$name, results$coverage, ">=", results$least),
  if (nrow(trials) > 0) target(paste(trials$name, "(width)"), trials$against_true_model, "<=", 1.15)
))
