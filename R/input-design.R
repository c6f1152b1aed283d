# From inputs to blocks of design columns, the same way in training and prediction. The columns are
# those of model.matrix(), which would copy every one, and doubles the time of a small prediction.

# How one input becomes columns: NULL for a number, which stands for itself. Otherwise the
# `suffixes` of its column names; for categories their `levels`, with each one's indicator `column`
# or else a `contrast` matrix; for numbers, the columns that were `empty`.
learn_encoder <- function(value, empty, coding, name) {
  if (is_matrix(value)) {
    return(list(suffixes = colnames(value) %||% seq_len(ncol(value)), empty = empty))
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
    list(suffixes = "", column = integer(length(levels)))
  } else if (coding == "contrasts") {
    contrast_encoder(value, name)
  } else if (is.ordered(value)) {
    list(suffixes = "", contrast = matrix(as.double(seq_along(levels))))
  } else if (length(levels) == 2) {
    list(suffixes = levels[2], column = 0:1)
  } else {
    list(suffixes = levels, column = seq_along(levels))
  }
  c(coded, list(levels = levels))
}

contrast_encoder <- function(value, name) {
  chosen <- attr(value, "contrasts") %||% getOption("contrasts")[[1 + is.ordered(value)]]
  if (identical(chosen, "contr.treatment")) {
    return(list(suffixes = levels(value)[-1], column = seq_len(nlevels(value)) - 1L))
  }
  check_memory(8 * nlevels(value)^2, paste0("the contrasts of `", readable(name), "`"))
  contrast <- tryCatch(as.matrix(stats::contrasts(value)), error = function(error) {
    abort("Cannot make contrasts for {.var {readable(name)}}.", parent = error)
  })
  suffixes <- colnames(contrast) %||% seq_len(ncol(contrast))
  if (all(contrast %in% 0:1) && all(rowSums(contrast) <= 1)) {
    return(list(suffixes = suffixes, column = as.integer(contrast %*% seq_along(suffixes))))
  }
  list(suffixes = suffixes, contrast = as_numbers(unname(contrast)))
}

# One block for each term. `first` is its first input, which for most terms is the block itself;
# `coded` describes the others.
plan_design <- function(layout, encoders) {
  mains <- without(layout$mains, c(layout$strata, layout$offsets))
  wide <- which(lengths(encoders)[mains] > 0)
  terms <- c(lapply(mains[wide], function(j) list(inputs = j, full = FALSE)), layout$crosses)
  if (!layout$intercept) terms <- with_full_factor(terms, encoders)
  at <- c(wide, length(mains) + seq_along(layout$crosses))
  first <- c(mains, vapply(layout$crosses, function(term) term$inputs[1], 0L))
  names <- as.list(labels <- layout$labels[first])
  labels[at] <- vapply(terms, function(term) paste(layout$labels[term$inputs], collapse = ":"), "")

  suffixes <- lapply(terms, function(term) Map(encoder_suffixes, encoders[term$inputs], term$full))
  widths <- vapply(suffixes, function(parts) prod(lengths(parts)), 0)
  check_column_count(widths, labels[at])
  names[at] <- Map(function(term, parts) {
    Reduce(function(a, b) as.vector(outer(a, b, paste, sep = ":")),
           Map(paste0, layout$labels[term$inputs], lapply(parts, readable)))
  }, terms, suffixes)
  assign <- rep(seq_along(first), lengths(names))
  linear <- first %in% layout$linear
  linear[at] <- vapply(terms, function(term) any(term$inputs %in% layout$linear), NA)
  # A numeric matrix on its own is passed on as it is.
  built <- at > length(mains) | vapply(encoders[first[at]], function(e) !is.null(e$levels), NA)
  list(
    columns = as.character(unlist(names)), term_labels = labels, assign = assign,
    linear = which(linear[assign]), first = first,
    coded = Map(function(block, term) c(block = block, term), at[built], terms[built])
  )
}

encoder_suffixes <- function(encoder, full) {
  if (full && length(encoder$levels) > 1) encoder$levels else encoder$suffixes %||% ""
}

# Without an intercept, the first factor has a column for every level.
with_full_factor <- function(terms, encoders) {
  for (i in seq_along(terms)) {
    factors <- which(lengths(lapply(encoders[terms[[i]]$inputs], `[[`, "levels")) > 1)
    if (length(factors) > 0) {
      terms[[i]]$full[factors[1]] <- TRUE
      break
    }
  }
  terms
}

# Categories in `values` are logicals, or factors with their encoder's levels.
build_design <- function(blueprint, values, n) {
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
    label <- blueprint$term_labels[term$block]
    at <- term$inputs
    parts <- .mapply(encode, list(values[at], encoders[at], term$full, label), NULL)
    x[[term$block]] <- Reduce(function(left, right) multiply_blocks(left, right, label), parts)
  }
  x
}

encode <- function(value, encoder, full, label) {
  if (is.null(encoder$levels)) {
    return(value)
  }
  codes <- as.integer(value) + is.logical(value)
  if (full && length(encoder$levels) > 1) {
    level_codes(codes, length(encoder$levels))
  } else if (is.null(encoder$column)) {
    check_dense(length(codes), ncol(encoder$contrast), label)
    encoder$contrast[codes, , drop = FALSE]
  } else if (length(encoder$suffixes) == 1) {
    as.double(encoder$column)[codes]
  } else {
    level_codes(encoder$column[codes], length(encoder$suffixes))
  }
}
