# The algebra of a formula's right-hand side, with the meaning and order that stats::terms() gives.
# terms() itself is quadratic in the number of variables and overflows its stack on wide data.
# An input is a variable or a call such as log(x), known by its key. A term is a vector of keys.

# `columns` are the data's names, and `dot` those that `.` stands for (NULL without data).
parse_terms <- function(rhs, columns, dot) {
  found <- list2env(list(
    columns = columns, dot = dot, keys = list(), named = list(), calls = list(),
    intercept = TRUE, adding = TRUE
  ))
  terms <- expand_sum(rhs, found)
  list(
    terms = terms[order(lengths(terms))],
    keys = unique(as.character(unlist(found$keys))),
    named = as.character(unlist(found$named)),
    calls = found$calls,
    intercept = found$intercept
  )
}

# A loop, since a sum of thousands of names nests too deeply for recursion.
split_sum <- function(expr) {
  parts <- list()
  added <- logical()
  while (is.call(expr) && (identical(expr[[1]], quote(`+`)) || identical(expr[[1]], quote(`-`)))) {
    parts[length(parts) + 1] <- list(expr[[length(expr)]])
    added[length(added) + 1] <- identical(expr[[1]], quote(`+`))
    if (length(expr) == 2) {
      return(list(parts = rev(parts), added = rev(added)))
    }
    expr <- expr[[2]]
  }
  list(parts = c(list(expr), rev(parts)), added = c(TRUE, rev(added)))
}

# The same sum with long runs in parentheses. R overflows its stack when it saves, copies or
# prints an expression that is nested many thousands deep.
shallow_sum <- function(expr, run = 200) {
  sum <- split_sum(expr)
  if (length(sum$parts) <= run) {
    return(expr)
  }
  starts <- c(TRUE, diff(sum$added) != 0) | seq_along(sum$parts) %% run == 0
  signs <- ifelse(sum$added[starts], "+", "-")
  groups <- lapply(split(sum$parts, cumsum(starts)), function(parts) {
    call("(", Reduce(function(left, right) call("+", left, right), parts))
  })
  result <- if (signs[1] == "+") groups[[1]] else call("-", groups[[1]])
  for (i in seq_along(groups)[-1]) result <- call(signs[i], result, groups[[i]])
  result
}

expand_sum <- function(expr, found) {
  sum <- split_sum(expr)
  terms <- vector("list", length(sum$parts))
  names <- vapply(sum$parts, function(part) if (is.name(part)) as.character(part) else ".", "")
  plain <- names != "."
  terms[plain] <- lapply(names[plain], list)
  found$named <- c(found$named, list(names[plain]))
  noted <- 0
  adding <- found$adding
  for (i in which(!plain)) {
    note_keys(found, names[seq_len(i - 1 - noted) + noted])
    noted <- i
    found$adding <- adding == sum$added[i]
    terms[[i]] <- expand_part(sum$parts[[i]], found)
    found$adding <- adding
  }
  note_keys(found, names[seq_along(names) > noted])

  added <- rep(sum$added, lengths(terms))
  terms <- c(list(), unlist(terms, recursive = FALSE))
  identity <- term_identities(terms)
  last_removal <- rev(which(!added))[match(identity, rev(identity[!added]))]
  kept <- added & (is.na(last_removal) | seq_along(terms) > last_removal)
  terms[kept][!duplicated(identity[kept])]
}

# The order in which inputs first appear is their order within every interaction.
note_keys <- function(found, keys) {
  found$keys <- c(found$keys, list(keys))
  as.list(keys)
}

expand_part <- function(expr, found) {
  if (is.name(expr)) {
    if (is.null(found$dot)) abort("A formula with {.code .} needs {.arg data}.", "formula")
    return(note_keys(found, found$dot))
  }
  if (!is.call(expr)) {
    if (!(is.numeric(expr) || is.logical(expr)) || !isTRUE(expr %in% 0:1)) {
      abort("The formula's term {.code {brief(expr)}} is not a variable.", "formula")
    }
    found$intercept <- (expr == 1) == found$adding
    return(list())
  }
  operator <- if (is.name(expr[[1]])) as.character(expr[[1]]) else ""
  switch(operator,
    "(" = expand_sum(expr[[2]], found),
    "+" = ,
    "-" = expand_sum(expr, found),
    "^" = expand_power(expand_sum(expr[[2]], found), expr[[3]]),
    ":" = ,
    "*" = ,
    "/" = ,
    "%in%" = expand_product(operator, expand_sum(expr[[2]], found), expand_sum(expr[[3]], found)),
    note_call(expr, found)
  )
}

expand_product <- function(operator, left, right) {
  force(left)
  merged <- function(terms) list(unique(unlist(terms)))
  switch(operator,
    ":" = cross_terms(left, right),
    "*" = c(left, right, cross_terms(left, right)),
    "/" = c(left, cross_terms(merged(left), right)),
    "%in%" = cross_terms(left, merged(right))
  )
}

expand_power <- function(terms, power) {
  if (!rlang::is_scalar_integerish(power, finite = TRUE) || power < 1) {
    abort("The power {.code {brief(power)}} in the formula must be a whole number.", "formula")
  }
  result <- terms
  for (i in seq_len(max(0, min(power, length(terms)) - 1))) result <- cross_terms(terms, result)
  result
}

cross_terms <- function(left, right) {
  products <- as.double(length(left)) * length(right)
  if (products > max_term_products) {
    abort(c(
      "The formula multiplies out to {products} terms; the limit is {max_term_products}.",
      i = "A network with hidden layers finds interactions by itself."
    ), "limit")
  }
  terms <- .mapply(
    function(a, b) unique(c(a, b)),
    list(rep(left, each = length(right)), rep(right, length(left))), NULL
  )
  terms[!duplicated(term_identities(terms))]
}

# Equal for terms that hold the same inputs in any order.
term_identities <- function(terms) {
  keys <- unlist(terms)
  codes <- match(keys, keys)
  if (length(codes) == length(terms)) {
    return(codes)
  }
  vapply(sort_within(codes, lengths(terms)), paste, "", collapse = " ")
}

# Cuts `codes` into runs of the given sizes, each sorted.
sort_within <- function(codes, sizes) {
  if (all(sizes == 1)) {
    return(as.list(codes))
  }
  run <- rep(seq_along(sizes), sizes)
  unname(split(codes[order(run, codes)], run))
}

note_call <- function(expr, found) {
  check_supported(expr)
  if (function_name(expr) %in% c("strata", "offset")) expr[[1]] <- as.name(function_name(expr))
  key <- deparse1(expr, collapse = "")
  while (key %in% found$columns) key <- paste0(key, " ") # A column may be named "log(x)".
  found$calls[[key]] <- expr
  note_keys(found, key)
}

# The name of the function called, without its package; "" for anything else.
function_name <- function(expr) {
  called <- if (is.call(expr)) expr[[1]]
  if (rlang::is_call(called, c("::", ":::"))) called <- called[[3]]
  if (is.name(called)) as.character(called) else ""
}

# These evaluate without error, so they would be fitted as ordinary predictors.
check_supported <- function(expr, top = TRUE) {
  name <- function_name(expr)
  advice <- switch(sub("^frailty[.].*", "frailty", name),
    cluster = "Give the subject or cluster as {.arg id}.",
    tt = "For effects that change with time, use {.code head = \"piecewise\"}.",
    frailty = "Use {.fn strata}, or give the group as a factor.",
    pspline = "Use {.fn splines::ns}, or let hidden layers find the curve.",
    ridge = "Use the option {.arg penalty}.",
    "|" = if (top) "Random effects are not fitted. For a logical \"or\", wrap it in {.fn I}.",
    "~" = if (top) "A formula has one {.code ~}.",
    offset = if (!top) "{.fn offset} must be a term of its own."
  )
  if (!is.null(advice)) {
    abort(c("The term {.code {brief(expr)}} is not supported.", i = advice), "formula")
  }
  for (argument in Filter(is.call, as.list(expr)[-1])) check_supported(argument, top = FALSE)
}

# An expression or value as one short line, for messages.
brief <- function(expr) {
  lines <- deparse(expr, width.cutoff = 70L, nlines = 2L)
  if (length(lines) > 1) paste(lines[1], "...") else lines
}
