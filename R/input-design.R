# From inputs to blocks of design columns, the same way in training and prediction.
# model.matrix() would copy every column, and cost more than a small fit does.

# How one input becomes columns: NULL for a number, which stands for itself. Otherwise the
# `suffixes` of its column names; for categories their `levels`, and a `contrast` matrix unless the
# columns are indicators of the last levels; for numbers, the columns that were `empty`.
learn_encoder <- function(value, empty, coding, name) {
  if (is.matrix(value)) {
    # The nameless matrix is `x` itself, which read_xy() describes.
    described <- nzchar(name) || length(empty) > 0
    return(if (described) list(suffixes = colnames(value) %||% seq_len(ncol(value)), empty = empty))
  }
  if (length(empty) > 0) {
    return(list(suffixes = "", empty = empty))
  }
  if (is.logical(value)) value <- new_factor(integer(), c("FALSE", "TRUE"))
  if (!is.factor(value)) {
    return(NULL)
  }
  levels <- levels(value)
  coded <- if (length(levels) < 2) {
    list(suffixes = "", contrast = matrix(numeric(length(levels))))
  } else if (coding == "contrasts") {
    contrast_encoder(value, name)
  } else if (is.ordered(value)) {
    list(suffixes = "", contrast = matrix(as.double(seq_along(levels))))
  } else {
    list(suffixes = if (length(levels) == 2) levels[2] else levels)
  }
  c(coded, list(levels = levels))
}

contrast_encoder <- function(value, name) {
  chosen <- attr(value, "contrasts") %||% getOption("contrasts")[[1 + is.ordered(value)]]
  if (identical(chosen, "contr.treatment")) {
    return(list(suffixes = levels(value)[-1]))
  }
  check_memory(8 * nlevels(value)^2, paste0("the contrasts of `", readable(name), "`"))
  contrast <- tryCatch(stats::contrasts(value), error = function(error) {
    abort("Cannot make contrasts for {.var {readable(name)}}.", parent = error)
  })
  list(
    suffixes = colnames(contrast) %||% seq_len(ncol(contrast)),
    contrast = as_numbers(unname(as.matrix(contrast)))
  )
}

# One block for each term. `first` is its first input, which for most terms is the block itself;
# `coded` describes the others.
plan_design <- function(layout, encoders) {
  terms <- layout$terms
  first <- vapply(terms, `[`, 0L, 1L)
  single <- lengths(terms) == 1
  fitted <- !(single & first %in% c(layout$strata, layout$offsets))
  at <- which(fitted & (!single | lengths(encoders)[first] > 0))
  if (length(at) == 0) {
    first <- first[fitted]
    return(list(columns = layout$labels[first], first = first, coded = list(), built_width = 0))
  }
  full <- full_codings(terms, at, encoders, layout$intercept)
  suffixes <- Map(function(inputs, full) Map(encoder_suffixes, encoders[inputs], full),
                  terms[at], full)

  widths <- vapply(suffixes, function(parts) prod(lengths(parts)), 0)
  labels <- vapply(terms[at], function(inputs) paste(layout$labels[inputs], collapse = ":"), "")
  if (sum(widths) > max_design_columns) {
    abort("{.var {labels[which.max(widths)]}} makes {max(widths)} of {sum(widths)} columns;
            the limit is {max_design_columns}.", "limit")
  }
  names <- as.list(layout$labels[first])
  names[at] <- Map(function(inputs, parts) {
    Reduce(function(a, b) as.vector(outer(a, b, paste, sep = ":")),
           Map(paste0, layout$labels[inputs], lapply(parts, readable)))
  }, terms[at], suffixes)
  coded <- Map(list, block = cumsum(fitted)[at], inputs = terms[at], full = full)
  # A numeric matrix on its own is passed on as it is.
  built <- !single[at] | vapply(encoders[first[at]], function(e) !is.null(e$levels), NA)
  list(
    columns = as.character(unlist(names[fitted])), first = first[fitted], coded = coded[built],
    built_width = sum(widths[built]), widest = labels[built][which.max(widths[built])]
  )
}

encoder_suffixes <- function(encoder, full) if (full) encoder$levels else encoder$suffixes %||% ""

# R's rule: a factor has a column for every level when the rest of its term is in no earlier term.
# Without an intercept, so has the first factor that would have had contrasts.
full_codings <- function(terms, at, encoders, intercept) {
  inputs <- unlist(terms)
  owner <- rep(seq_along(terms), lengths(terms))
  full <- lapply(terms[at], function(term) logical(length(term)))
  for (i in seq_along(at)) {
    term <- terms[[at[i]]]
    for (k in which(vapply(encoders[term], function(e) length(e$levels) > 1, NA))) {
      rest <- term[-k]
      full[[i]][k] <- length(rest) > 0 &&
        !any(tabulate(owner[inputs %in% rest], at[i] - 1) == length(rest))
      if (!intercept) {
        full[[i]][k] <- TRUE
        intercept <- TRUE
      }
    }
  }
  full
}

# Categories in `values` are logicals, or factors with their encoder's levels.
build_design <- function(blueprint, values, n) {
  check_memory(
    8 * n * blueprint$built_width,
    paste0("the ", n, " x ", blueprint$built_width, " columns made from `", blueprint$widest,
           "` and other terms")
  )
  encoders <- blueprint$encoders
  numeric <- rep(TRUE, length(values))
  for (j in which(lengths(encoders) > 0)) {
    encoder <- encoders[[j]]
    numeric[j] <- is.null(encoder$levels)
    if (length(encoder$empty) > 0) values[[j]] <- fill_empty(values[[j]], encoder$empty, n)
  }
  values[numeric] <- finite_numbers(values[numeric])

  x <- unname(values[blueprint$first])
  for (term in blueprint$coded) {
    inputs <- term$inputs
    block <- encode(values[[inputs[1]]], encoders[[inputs[1]]], term$full[1])
    for (k in seq_along(inputs)[-1]) {
      block <- multiply_blocks(block, encode(values[[inputs[k]]], encoders[[inputs[k]]],
                                             term$full[k]))
      check_finite(as.vector(block), paste(blueprint$inputs[inputs], collapse = ":"))
    }
    x[[term$block]] <- block
  }
  offset <- if (length(blueprint$offsets) > 0) Reduce(`+`, values[blueprint$offsets])
  list(x = x, n = n, offset = offset)
}

finite_numbers <- function(values) {
  ready <- vapply(values, function(v) is.double(v) && !is.object(v), NA, USE.NAMES = FALSE)
  if (!all(ready)) {
    check_memory(8 * sum(lengths(values[!ready])), "a copy of the data as double-precision numbers")
    values[!ready] <- lapply(values[!ready], as_numbers)
  }
  for (j in which(engine_survey(values)$infinite)) check_finite(values[[j]], names(values)[j])
  values
}

encode <- function(value, encoder, full) {
  if (is.null(encoder$levels)) {
    return(value)
  }
  codes <- as.integer(value) + is.logical(value)
  if (!full && !is.null(encoder$contrast)) {
    return(encoder$contrast[codes, , drop = FALSE])
  }
  width <- length(encoder_suffixes(encoder, full))
  column <- codes - (length(encoder$levels) - width)
  block <- matrix(0, length(codes), width)
  rows <- which(column > 0)
  block[rows + (column[rows] - 1) * length(codes)] <- 1
  if (anyNA(codes)) block[is.na(codes), ] <- NA
  block
}

# Every product of a column of `left` and one of `right`, with `left` varying fastest.
multiply_blocks <- function(left, right) {
  if (NCOL(right) == 1) {
    return(left * as.vector(right))
  }
  as.vector(left) * right[, rep(seq_len(ncol(right)), each = NCOL(left)), drop = FALSE]
}
