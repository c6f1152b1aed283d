# The untuned default beside Cox, forests, boosting and DeepSurv, on the same folds.
# Usage, from the repository's root: Rscript bench/accuracy.R [DATA folder] [set name filter]...
source("bench/lib/compare.R")

survival_targets <- function(scores) {
  harrell <- mean_scores(scores, "harrell")
  brier <- colMeans(mean_scores(scores, "brier"))
  ours <- setNames(harrell[, "survnet"], rownames(harrell))
  best_peer <- apply(harrell[, colnames(harrell) != "survnet", drop = FALSE], 1, max)
  over_cox <- ours - harrell[, "coxph"]
  fixed <- c(metabric = 0.650, gbsg = 0.680, support = 0.621, gaussian = 0.660)
  large <- scores[scores$rows > 1000 & scores$learner == "survnet", ]
  slope <- mean_scores(large, "slope")
  rbind(
    target(paste("C on", names(fixed)), ours[names(fixed)], ">=", fixed),
    target("mean C, against the best peer of each set", mean(ours), ">=", mean(best_peer)),
    target(
      paste0("C minus coxph's on the worst set (", names(which.min(over_cox)), ")"),
      min(over_cox), ">=", -0.005
    ),
    target(
      paste("mean integrated Brier score, against", c("coxph", "ranger")),
      brier[["survnet"]], "<", brier[c("coxph", "ranger")]
    ),
    if (length(slope)) {
      target("calibration slope's distance from 1, worst set over 1,000 rows",
             max(abs(slope - 1)), "<=", 0.15)
    }
  )
}

survset_targets <- function(scores) {
  means <- function(group) mean_scores(scores[scores$set %in% survset_names[[group]], ], "harrell")
  small <- means("small")
  genes <- colMeans(means("genes"))
  rbind(
    if (length(small)) {
      target(c("mean C on small clinical sets, against ridge", "C minus coxph's on the worst"),
             c(mean(small[, "survnet"]), min(small[, "survnet"] - small[, "coxph"])), ">",
             c(mean(small[, "ridge"]), -0.02))
    },
    if (length(genes)) {
      target("mean C on gene expression", genes[["survnet"]], ">=", max(genes[-1]) + 0.015)
    }
  )
}

tabular_targets <- function(scores) {
  loss <- exp(colMeans(log(mean_scores(scores, c("log_loss", "rmse")))))
  target("geometric mean loss, against xgboost", loss[["survnet"]], "<=", loss[["xgboost"]])
}

simulated_targets <- function(scores) {
  value <- function(set, metric, learner = "survnet") {
    mean(scores$value[scores$set == set & scores$metric == metric & scores$learner == learner])
  }
  rbind(
    target("C on the tutorial's hazard", value("tutorial", "harrell"), ">=", 0.788),
    target("C on 300 x 5,000, against ridge", value("sparse", "harrell"), ">=",
           value("sparse", "harrell", "ridge")),
    target("training accuracy on XOR", value("xor", "accuracy"), ">=", 0.95)
  )
}

scores <- compare(chosen_by_arguments(accuracy_sets), list(survnet = survnet_learner()))

print_scores(scores, "harrell", "Harrell's C")
print_scores(scores, "brier", "Integrated Brier score")
print_scores(scores, "slope", "Held-out calibration slope")
print_scores(scores, "log_loss", "Log loss")
print_scores(scores, "accuracy", "Accuracy")
print_scores(scores, "rmse", "Root mean squared error")

tabular <- scores$set %in% names(tabular_sets)
censored <- !tabular & !scores$set %in% c(names(simulated_sets), unlist(survset_names))
print_table("Targets, over the sets that were run", rbind(
  if (any(censored)) survival_targets(scores[censored, ]),
  survset_targets(scores),
  if (any(tabular)) tabular_targets(scores[tabular, ]),
  simulated_targets(scores)
))
