# Whole curves from every head, beside pycox's Cox-Time and DeepHit, on the same folds.
# Usage, from the repository's root: Rscript bench/heads.R [DATA folder] [set name filter]...
source("bench/lib/compare.R")

heads <- c("cox", "piecewise", "logistic_hazard", "deephit", "weibull", "lognormal", "loglogistic")
learners <- sapply(heads, function(head) survnet_learner(head = head))
scores <- compare(chosen_by_arguments(curve_sets), learners)

print_scores(scores, "error", "Mean absolute error against the true curves")
print_scores(scores, "brier", "Integrated Brier score")
print_scores(scores, "antolini", "Antolini's concordance")

error <- mean_scores(scores, "error")
brier <- mean_scores(scores, "brier")
by_set <- lapply(rownames(brier), function(set) {
  if (set %in% rownames(error)) {
    judged <- c("piecewise", "logistic_hazard")
    return(target(paste0(set, ": error of ", judged), error[set, judged], "<=", 0.025))
  }
  best <- names(which.min(brier[set, setdiff(heads, "cox")]))
  rivals <- c("cox", "cox_time", "pycox_deephit")
  what <- paste0(set, ": Brier score of ", best, ", against ", rivals)
  target(what, brier[set, best], "<", brier[set, rivals])
})
print_table("Targets", do.call(rbind, by_set))
