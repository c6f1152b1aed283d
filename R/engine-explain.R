# The calls into Rust that explain a fit: see core/src/explain. Indexes here count from 1.

# `parts` gives the part of each of the `columns`, of the `offset` and of the `strata`.
from_zero <- function(parts) lapply(parts, function(index) index - 1L)

# The outputs with each of the first `replaced` parts in turn taken from the rows `from` of
# `donors`, or else of `design` itself. `from` has a column for each change.
engine_replaced <- function(model, design, parts, replaced, from, donors, threads) {
  check_memory(16 * length(model$centre) * replaced * length(from), "the changed predictions")
  watcher <- new_watcher()
  request <- list(
    parts = from_zero(parts), replaced = replaced, from = as.integer(from) - 1L,
    donors = donors[c("x", "n")], threads = threads
  )
  design <- design[c("x", "n", "offset")]
  engine_value(.Call(wrap__replaced_outputs, model, design, request, watcher), watcher)
}

# Rows x variables. `designs` are the rows, the background, and then their blends.
engine_shapley <- function(model, designs, request) {
  lists <- c("parts", "variables", "blend_of")
  request[lists] <- lapply(request[lists], from_zero)
  request[c("column", "cause")] <- from_zero(request[c("column", "cause")])
  watcher <- new_watcher()
  values <- engine_value(.Call(wrap__shapley_values, model, designs, request, watcher), watcher)
  matrix(values, ncol = request$width, byrow = TRUE)
}
