# The blueprints of earlier formats, brought up to date.

migrate_blueprint_1 <- function(blueprint) {
  parts <- c("inputs", "columns", "first", "encoders", "coded")
  types <- c("character", "character", "integer", "list", "list")
  if (!is.list(blueprint) || !identical(unname(vapply(blueprint[parts], typeof, "")), types)) {
    abort("The fit is damaged: check its {.code blueprint}.", "damaged")
  }
  blueprint$encoders <- lapply(blueprint$encoders, with_indicator_columns)
  # Text in new data is made readable before a call sees it.
  if (length(blueprint$calls) > 0) {
    constants <- environment(blueprint$formula)
    constants <- if (is.environment(constants) && !identical(constants, globalenv())) constants
    blueprint$calls <- lapply(blueprint$calls, readable_code, as.list(constants))
  }
  if (!is.null(blueprint$response)) {
    blueprint$response$parts <- lapply(blueprint$response$parts, readable_code)
  }

  keys <- blueprint$inputs
  labels <- if (is.null(blueprint$formula)) readable(keys) else input_labels(keys, blueprint$calls)
  term_labels <- labels[blueprint$first]
  widths <- pmax(1L, lengths(lapply(blueprint$encoders[blueprint$first], `[[`, "suffixes")))
  for (term in blueprint$coded) {
    term_labels[term$block] <- paste(labels[term$inputs], collapse = ":")
    suffixes <- Map(encoder_suffixes, blueprint$encoders[term$inputs], term$full)
    widths[term$block] <- prod(lengths(suffixes))
  }
  blueprint[c("uses", "built_width", "widest")] <- NULL
  c(blueprint, list(
    term_labels = term_labels, assign = rep(seq_along(widths), widths), linear = integer()
  ))
}

# In format 1, a factor without a contrast matrix had indicators of its last levels.
with_indicator_columns <- function(encoder) {
  if (!is.null(encoder$levels) && is.null(encoder$contrast)) {
    count <- length(encoder$levels)
    encoder$column <- seq_len(count) - (count - length(encoder$suffixes))
  }
  encoder
}
