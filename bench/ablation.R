# What each part of the default recipe is worth: the change in accuracy when it is taken away.
# Usage, from the repository's root: Rscript bench/ablation.R [DATA folder] [set name filter]...
source("bench/lib/compare.R")

removals <- list(
  nothing = list(),
  "additive model" = list(additive = FALSE),
  "bins" = list(bins = 0),
  "gates and screening" = list(gate_penalty = NULL),
  "screening" = list(screening = FALSE),
  "dropout" = list(dropout = 0),
  "weight averaging" = list(averaging = 0),
  "late stop" = list(tolerance = 0),
  "ensemble" = list(ensemble = 1)
)

# These parts have no public option, so the recipe itself is swapped.
recipe <- getFromNamespace("auto_recipe", "survnet")
without <- function(removal, ...) {
  learner <- survnet_learner(...)
  function(splits) {
    assignInNamespace("auto_recipe", function(...) modifyList(recipe(...), removal), "survnet")
    learner(splits)
  }
}

sets <- chosen_by_arguments(accuracy_sets)
scores <- compare(sets, lapply(removals, without), max_splits = 5, peers = FALSE)
change <- function(rows, metric, scale = identity) {
  means <- colMeans(scale(mean_scores(scores[rows, ], metric)))
  if (length(means)) means[-1] - means[1] else NA
}
crossing <- compare(curve_sets(), lapply(removals, without, head = "piecewise"), peers = FALSE)
error <- mean_scores(crossing, "error")[, names(removals)]
real <- !scores$set %in% names(simulated_sets)
print_table("Change on taking a part away", data.frame(
  part = names(removals)[-1], harrell = change(real, "harrell"), brier = change(real, "brier"),
  log_of_loss = change(real, c("log_loss", "rmse"), log),
  harrell_sparse = change(scores$set == "sparse", "harrell"), crossing_error = error[-1] - error[1]
))
