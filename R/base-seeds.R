# Seeded draws that leave the caller's random numbers as they were.

keeping_random_stream <- function(code) {
  stream <- get0(".Random.seed", globalenv(), inherits = FALSE)
  on.exit(
    if (is.null(stream)) {
      suppressWarnings(rm(".Random.seed", envir = globalenv()))
    } else {
      assign(".Random.seed", stream, globalenv()) # nolint: object_name_linter.
    }
  )
  code
}

# `...` goes to set.seed().
with_seed <- function(seed, code, ...) {
  force(seed)
  keeping_random_stream({
    set.seed(seed, ...)
    code
  })
}

draw_seeds <- function(count) sample.int(.Machine$integer.max, count)
