#' The default recipe
#'
#' @name survnet-recipe
NULL

auto_recipe <- function(shape, options) {
  batch_size <- options[["batch_size"]] %||% min(1024, max(64, 2^round(log2(shape$rows / 32))))
  steps <- ceiling(shape$rows * 5 / 6 / batch_size)
  by_task <- switch(shape$task,
    survival = list(hidden = c(32, 32), dropout = 0.3, start_spread = 0.3, bins = 4, patience = 75),
    classes = list(hidden = c(64, 64), dropout = 0.1, start_spread = 1, bins = 4, patience = 150),
    means = list(hidden = c(64, 64), dropout = 0.1, start_spread = 1, bins = 10, patience = 150)
  )
  if (shape$columns > shape$rows) by_task$bins <- 0
  by_task$patience <- max(2, ceiling(by_task$patience / steps))
  c(by_task, list(
    learn_rate = 0.003, batch_size = batch_size, penalty = 0.1,
    epochs = max(10, min(500, ceiling(10000 / steps))),
    ensemble = 6, validation = 1 / 6, scaling = "robust", linear_path = TRUE,
    averaging = 4, gate_penalty = 1e-3, screening = TRUE, slack = 1
  ))
}
