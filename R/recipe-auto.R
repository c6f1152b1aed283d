#' The default recipe
#'
#' @name survnet-recipe
NULL

auto_recipe <- function(shape, options) {
  rows <- shape$rows
  tier <- findInterval(rows, c(5000, 20000, 200000)) + 1
  members <- options[["ensemble"]] %||% c(10, 6, 6, 4)[tier]
  # A held-out share must be large enough to hold risk sets.
  folds <- if (shape$events < 300) 5 else max(5, min(members, 10))
  validation <- min(1 / folds, 50000 / rows)
  batch_size <- options[["batch_size"]] %||% min(1024, max(64, 2^round(log2(rows / 32))))
  steps <- ceiling(rows * (1 - validation) / min(batch_size, rows))
  # Given the predictors, a survival time is still mostly chance.
  noisy <- shape$task == "survival" && tier <= 2
  list(
    hidden = if (noisy) c(32, 32) else c(64, 64),
    dropout = if (noisy) 0.3 else 0.1,
    start_spread = if (noisy) 0.3 else 1,
    patience = max(2, ceiling((if (noisy) 75 else 150) / steps)),
    epochs = min(500, max(5, ceiling(8000 / steps))),
    bins = auto_bins(shape), ensemble = members, validation = validation, batch_size = batch_size,
    learn_rate = 0.003, penalty = 0.1, scaling = "robust", linear_path = TRUE, averaging = 4,
    gate_penalty = if (noisy) 0.001 else 0.003, screening = TRUE, slack = 1
  )
}

auto_bins <- function(shape) {
  affordable <- max(2, floor(2e8 / shape$rows / max(1, shape$columns)))
  if (shape$columns > shape$rows || shape$events < 100) {
    return(0)
  }
  min(affordable, if (shape$task == "means") 10 else 4)
}
