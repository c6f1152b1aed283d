# A formula's right-hand side. stats::terms() gives it its meaning, but is quadratic in the number
# of variables, so it is shown one symbol for each run of columns that are only added or removed.
# An input is a variable or a call such as log(x), known by its key.

# `columns` are the data's names, and `dot` those that `.` stands for (NULL without data).
# Returns the `keys` in use, the main effects `mains` as positions among them, and the interactions
# `crosses`, each with its `inputs` and whether a factor among them has a `full` set of columns.
parse_terms <- function(rhs, columns, dot) {
  sum <- open_runs(split_sum(rhs))
  plain <- vapply(sum$parts, is.name, NA)
  # Symbol k stands for the inputs `symbols[[k]]`.
  found <- list2env(list(columns = columns, symbols = list(), calls = list(), linear = FALSE))
  if (!is.null(dot)) found$dot <- without(dot, wrapped_variables(sum$parts[!plain]))
  keys <- as.list(character(length(plain)))
  keys[plain] <- vapply(sum$parts[plain], as.character, "")
  dots <- which(keys == ".")
  named <- unlist(keys[without(which(plain), dots)])
  if (length(dots) > 0) keys[dots] <- list(dot_columns(found))
  sum$parts[!plain] <- lapply(sum$parts[!plain], in_symbols, found, top = TRUE)

  terms <- stats::terms.formula(call("~", fold_runs(sum, keys, found)))
  symbols <- found$symbols[as.integer(substring(all.vars(attr(terms, "variables")), 2))]
  factors <- matrix(attr(terms, "factors"), length(symbols))
  used <- rowSums(factors) > 0
  keys <- as.character(unlist(symbols[used]))
  position <- cumsum(lengths(symbols) * used)
  single <- attr(terms, "order") == 1
  mains <- symbols[(which(factors[, single] > 0) - 1) %% length(symbols) + 1]
  list(
    keys = keys, mains = match(unlist(mains), keys), intercept = attr(terms, "intercept") == 1,
    crosses = lapply(which(!single), function(term) {
      at <- which(factors[, term] > 0)
      list(inputs = position[at], full = factors[at, term] == 2)
    }),
    calls = found$calls[intersect(keys, names(found$calls))], named = c(named, found$named),
    linear = which(keys %in% found$linear_keys), cluster = found$cluster
  )
}

# The sum in symbols. `keys` are the columns that each part names, or "" if it is more than a name.
fold_runs <- function(sum, keys, found) {
  part <- rep(seq_along(keys), lengths(keys))
  keys <- unlist(keys)
  added <- sum$added[part]
  shared <- keys %in% c("", unlist(found$symbols))
  removed <- rev(which(!added))[match(keys, rev(keys[!added]))]
  kept <- which(shared | is.na(removed) | seq_along(keys) > removed)
  kept <- kept[shared[kept] | !duplicated(keys[kept])]
  starts <- which(shared[kept] | c(TRUE, shared[kept])[seq_along(kept)])
  runs <- Map(function(from, to) keys[kept[from:to]], starts, c(starts, length(kept) + 1)[-1] - 1)
  parts <- Map(function(run, part) {
    if (nzchar(run[1])) symbol_for(run, found) else sum$parts[[part]]
  }, runs, part[kept[starts]])
  join_sum(c(1, parts), c(TRUE, added[kept[starts]]))
}

symbol_for <- function(keys, found) {
  at <- if (length(keys) == 1) match(keys, names(found$symbols)) else NA
  if (is.na(at)) {
    at <- length(found$symbols) + 1
    found$symbols[[at]] <- keys
    names(found$symbols)[at] <- keys[1]
  }
  if (found$linear) found$linear_keys <- c(found$linear_keys, keys)
  as.name(paste0("v", at))
}

dot_columns <- function(found) {
  found$dot %||% abort("A formula with {.code .} needs {.arg data}.", "formula")
}

formula_operators <- c("(", "+", "-", ":", "*", "/", "%in%", "^")

# Part of a formula with a symbol for each input.
in_symbols <- function(expr, found, top = FALSE) {
  if (identical(expr, quote(.))) {
    check_memory(16 * length(dot_columns(found))^2, "the terms of the formula")
    return(call("(", join_sum(lapply(found$dot, symbol_for, found))))
  }
  if (is.name(expr)) {
    found$named <- c(found$named, as.character(expr))
    return(symbol_for(as.character(expr), found))
  }
  name <- function_name(expr)
  if (!is.call(expr)) {
    if (mode(expr) %in% c("numeric", "logical", "NULL") && all(expr %in% 0:1)) return(expr)
    abort("The formula's term {.code {brief(expr)}} is not a variable.", "formula")
  } else if (name %in% c("+", "-")) {
    sum <- split_sum(expr)
    join_sum(lapply(sum$parts, in_symbols, found), sum$added)
  } else if (name %in% formula_operators) {
    product_in_symbols(expr, found)
  } else if (name %in% c("linear", if (top) "cluster")) {
    note_wrapper(expr, found)
  } else {
    note_call(expr, found)
  }
}

product_in_symbols <- function(expr, found) {
  power <- if (function_name(expr) == "^") expr[[3]]
  operands <- if (is.null(power)) seq_along(expr)[-1] else 2
  expr[operands] <- lapply(expr[operands], in_symbols, found)
  if (!is.null(power) && (!rlang::is_scalar_integerish(power, finite = TRUE) || power < 1)) {
    abort("The power {.code {brief(power)}} in the formula must be a whole number.", "formula")
  }
  if (isTRUE(power == 1)) {
    return(expr[[2]])
  }
  if (length(expr) == 3) {
    count <- function(part) length(attr(stats::terms.formula(call("~", part)), "order"))
    left <- as.double(count(expr[[2]]))
    if (!is.null(power)) expr[[3]] <- power <- min(power, max(left, 2))
    right <- if (is.null(power)) count(expr[[3]]) else sum(choose(left, 2:power - 1))
    check_products(left * right)
  }
  expr
}

check_products <- function(products) {
  if (products > max_term_products) {
    abort(c(
      "The formula multiplies out to {products} terms; the limit is {max_term_products}.",
      i = "A network with hidden layers finds interactions by itself."
    ), "limit")
  }
}

note_call <- function(expr, found) {
  check_supported(expr)
  if (function_name(expr) %in% c("strata", "offset")) expr[[1]] <- as.name(function_name(expr))
  key <- deparse1(readable_code(expr), collapse = "")
  while (key %in% found$columns) key <- paste0(key, " ") # A column may be named "log(x)".
  found$calls[[key]] <- expr
  symbol_for(key, found)
}

# These evaluate without error, so they would be fitted as ordinary predictors.
check_supported <- function(expr, top = TRUE) {
  name <- function_name(expr)
  advice <- switch(sub("^frailty[.].*", "frailty", name),
    tt = "For effects that change with time, use {.code head = \"piecewise\"}.",
    frailty = "Use {.fn strata}, or give the group as a factor.",
    pspline = "Use {.fn splines::ns}, or let hidden layers find the curve.",
    ridge = "Use the option {.arg penalty}.",
    "|" = if (top) "Random effects are not fitted. For a logical \"or\", wrap it in {.fn I}.",
    "~" = if (top) "A formula has one {.code ~}.",
    cluster = ,
    linear = ,
    offset = if (!top || name == "cluster") "{.fn {name}} must be a term of its own."
  )
  if (!is.null(advice)) {
    abort(c("The term {.code {brief(expr)}} is not supported.", i = advice), "formula")
  }
  for (argument in Filter(is.call, as.list(expr)[-1])) check_supported(argument, top = FALSE)
}

# The `parts` of a sum, and whether each is `added`. A loop, since a sum of thousands of names
# nests too deeply for recursion.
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

# The sum again, with long runs in parentheses. R overflows its stack when it saves, copies or
# prints an expression that is nested many thousands deep.
join_sum <- function(parts, added = rep(TRUE, length(parts)), run = 200) {
  if (length(parts) > run) {
    starts <- c(TRUE, diff(added) != 0) | seq_along(parts) %% run == 0
    parts <- lapply(split(parts, cumsum(starts)), function(group) call("(", join_sum(group)))
    added <- added[starts]
  }
  sum <- if (length(parts) == 0) 1 else if (added[1]) parts[[1]] else call("-", parts[[1]])
  for (i in seq_along(parts)[-1]) sum <- call(if (added[i]) "+" else "-", sum, parts[[i]])
  sum
}

# Undoes those parentheses.
open_runs <- function(sum) {
  parts <- lapply(sum$parts, list)
  for (i in which(vapply(sum$parts, is.call, NA))) {
    run <- if (function_name(sum$parts[[i]]) == "(") split_sum(sum$parts[[i]][[2]])
    if (!is.null(run) && all(run$added)) parts[[i]] <- run$parts
  }
  list(parts = unlist(parts, recursive = FALSE), added = rep(sum$added, lengths(parts)))
}

# The name of the function called, without its package; "" for anything else.
function_name <- function(expr) {
  called <- if (is.call(expr)) expr[[1]]
  if (is.call(called) && rlang::is_call(called, c("::", ":::"))) called <- called[[3]]
  if (is.name(called)) as.character(called) else ""
}

# An expression or value as one short line, for messages.
brief <- function(expr) {
  lines <- deparse(expr, width.cutoff = 70L, nlines = 2L)
  if (length(lines) > 1) paste(lines[1], "...") else lines
}
