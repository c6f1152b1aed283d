# The game that the engine plays for Shapley values. Its players are variables, and its parts are
# the columns that are made from the same variables. A part of several variables, such as an
# interaction, is read again for blends: rows that take some of them from the background.

most_joined_variables <- 10

plan_game <- function(blueprint, with_strata) {
  sources <- variable_sources(blueprint)
  sets <- c(sources$terms, list(sources$offset, if (with_strata) sources$strata else integer()))
  variables <- unique(sets)
  widest <- blueprint$variables[variables[[which.max(lengths(variables))]]]
  if (length(widest) > most_joined_variables) {
    abort(c(
      "One term joins {length(widest)} variables, {quoted(widest)}; the limit for Shapley values is
       {most_joined_variables}.",
      i = "Make that term a column of the data."
    ), "limit")
  }
  part <- match(sets, variables)
  last <- length(sources$terms)
  parts <- list(columns = part[blueprint$assign], offset = part[last + 1], strata = part[last + 2])
  c(plan_blends(variables), list(variables = variables, parts = parts))
}

# Each of the `blends` says which variables are the explained row's (TRUE) and which the
# background's (FALSE). One blend serves every part that it suits.
plan_blends <- function(variables) {
  blends <- list()
  blend_of <- rep(list(integer()), length(variables))
  for (part in which(lengths(variables) > 1)) {
    own <- variables[[part]]
    for (mask in seq_len(2^length(own) - 2)) {
      wanted <- as.logical(intToBits(mask))[seq_along(own)]
      suits <- function(blend) all(blend[own] == wanted, na.rm = TRUE)
      at <- Position(suits, blends, nomatch = length(blends) + 1L)
      blend <- if (at > length(blends)) logical() else blends[[at]]
      blend[own] <- wanted
      blends[[at]] <- blend
      blend_of[[part]][mask] <- at
    }
  }
  list(blends = lapply(blends, which), blend_of = blend_of)
}

# The design of every pair of rows, with the variables `own` from `rows`.
read_blend <- function(own, blueprint, rows, background) {
  columns <- function(data) {
    table <- as_table(data, "newdata", blueprint$variables)$columns
    table[match_text(blueprint$variables, names(table))]
  }
  blend <- block_rows(columns(background), rep(seq_len(nrow(background)), nrow(rows)))
  blend[own] <- block_rows(columns(rows)[own], rep(seq_len(nrow(rows)), each = nrow(background)))
  tryCatch(suppressWarnings(read_newdata(blueprint, blend)), survnet_error = function(error) {
    abort_blend(blueprint, own, error)
  })
}

abort_blend <- function(blueprint, own, parent = NULL) {
  abort(c(
    "The fit cannot predict a row that has its own {.var {readable(blueprint$variables[own])}} and
     the other variables of a background row.",
    i = "Shapley values need such rows. Make the term that joins them a column of the data."
  ), parent = parent)
}

# Rows x variables. Both `rows` and `background` hold `data` and their `predicted` values.
play_game <- function(fit, rows, background, scale, sampling) {
  blueprint <- fit$blueprint
  game <- plan_game(blueprint, !is.null(scale$at))
  width <- length(blueprint$variables)
  needed <- c("x", "n", "offset", if (!is.null(scale$at)) "strata")
  read <- function(data) suppressWarnings(read_newdata(blueprint, data))[needed]
  request <- c(
    game[c("parts", "variables", "blend_of")], scale[c("type", "at", "cause", "column", "columns")],
    sampling, list(reference = background$predicted, width = width, threads = fit_threads(fit))
  )
  reference <- read(background$data)
  blend <- function(own, data) {
    design <- read_blend(own, blueprint, data, background$data)[needed]
    required <- c(design[c("offset", "strata")], required_columns(fit, design))
    if (any(have_missing(required))) abort_blend(blueprint, own)
    design
  }
  count <- nrow(rows$data)
  per_row <- width + 10 * length(game$blends) * reference$n * length(blueprint$first)
  values <- matrix(0, count, width)
  for (chunk in in_chunks(count, 1e7 / per_row)) {
    data <- if (length(chunk) < count) take_rows(rows$data, chunk) else rows$data
    designs <- c(list(read(data), reference), lapply(game$blends, blend, data))
    request$predicted <- rows$predicted[chunk]
    values[chunk, ] <- engine_shapley(fit$model, designs, request)
  }
  values
}

in_chunks <- function(count, size) {
  size <- max(1, floor(size))
  lapply(seq(1, count, size), function(first) first:min(count, first + size - 1))
}
