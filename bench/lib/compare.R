# Scores learners on sets beside the peers, whose results are cached.
for (part in c("common", "sets", "metrics", "learners")) source(sprintf("bench/lib/%s.R", part))

score_splits <- function(learner, splits, kind) {
  rows <- Map(function(split, prediction, index) {
    value <- metrics[[kind]](split, prediction)
    rows <- length(union(rownames(split$train), rownames(split$test)))
    data.frame(rows, split = index, metric = names(value), value, row.names = NULL)
  }, splits, learner(splits), seq_along(splits))
  do.call(rbind, rows)
}

# `value` is only evaluated when the cache lacks it. Delete the folder after changing a set or peer.
cached <- function(key, value) {
  file <- file.path(cache_folder, paste0(key, ".rds"))
  if (!file.exists(file)) {
    message("Running ", key)
    force(value)
    dir.create(cache_folder, showWarnings = FALSE, recursive = TRUE)
    saveRDS(value, file)
  }
  readRDS(file)
}

# One row per set, learner, split and metric. `max_splits = 5` leaves out the repeats.
compare <- function(sets, learners, max_splits = Inf, peers = TRUE) {
  by_set <- Map(function(build, name) {
    set <- build()
    splits <- lapply(set$splits, function(s) c(s, list(times = prediction_times(s, set$kind))))
    peers <- if (peers) peers_for(name, set$kind)
    scores <- c(
      lapply(learners, score_splits, head(splits, max_splits), set$kind),
      Map(function(peer, peer_name) {
        cached(paste0(name, "-", peer_name), score_splits(peer, splits, set$kind))
      }, peers, names(peers))
    )
    do.call(rbind, Map(cbind, set = name, learner = names(scores), scores))
  }, sets, names(sets))
  scores <- do.call(rbind, unname(by_set))
  scores[scores$split <= max_splits, ]
}

# A sets x learners matrix of means over the splits, for the sets that have one of these metrics.
mean_scores <- function(scores, metric) {
  scores <- scores[scores$metric %in% metric, ]
  in_order <- lapply(scores[c("set", "learner")], function(x) factor(x, unique(x)))
  tapply(scores$value, unname(in_order), mean)
}

print_scores <- function(scores, metric, title) {
  means <- mean_scores(scores, metric)
  if (!length(means)) {
    return(invisible())
  }
  set <- rownames(means)
  print_table(title, data.frame(set, rows = scores$rows[match(set, scores$set)], means))
}
