#' The default recipe
#'
#' @name survnet-recipe
NULL

auto_recipe <- function(shape, options) {
  batch_size <- options[["batch_size"]] %||% min(1024, max(64, 2^round(log2(shape$rows / 32))))
  steps <- ceiling(shape$rows * 5 / 6 / batch_size)
  list(
    hidden = c(64, 64), learn_rate = 0.003, batch_size = batch_size, dropout = 0.1, penalty = 0.1,
    epochs = max(10, min(500, ceiling(10000 / steps))), patience = max(2, ceiling(150 / steps)),
    ensemble = 6, validation = 1 / 6, scaling = "robust", bins = 4, linear_path = TRUE,
    averaging = 4, gate_penalty = 1e-3
  )
}
