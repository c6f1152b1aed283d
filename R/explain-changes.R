# Predictions for rows in which one variable is changed, without reading the rows again.

# The variables, as positions, that each of the `terms` is made from, and the offset and the strata.
variable_sources <- function(blueprint) {
  inputs <- as.list(match(blueprint$inputs, blueprint$variables))
  called <- match(names(blueprint$calls), blueprint$inputs)
  inputs[called] <- lapply(blueprint$calls, function(call) {
    which(blueprint$variables %in% all.vars(call))
  })
  together <- function(at) sort(unique(as.integer(unlist(inputs[at]))))
  terms <- inputs[blueprint$first]
  for (term in blueprint$coded) terms[[term$block]] <- together(term$inputs)
  list(terms = terms, offset = together(blueprint$offsets), strata = together(blueprint$strata))
}

# Reads `data` once, for any number of calls to changed_rows().
new_changer <- function(fit, data) {
  blueprint <- fit$blueprint
  sources <- variable_sources(blueprint)
  single <- lengths(sources$terms) == 1
  owner <- rep(NA_integer_, length(single))
  owner[single] <- unlist(sources$terms[single])
  shared <- c(unlist(sources$terms[!single]), sources$offset, sources$strata)
  intact <- new_rows(fit, data)
  list(
    fit = fit, data = data, design = with_known_offset(intact$design), intact = intact,
    owner = blueprint$variables[owner[blueprint$assign]], shared = blueprint$variables[shared],
    positions = variable_positions(NULL, blueprint, data)
  )
}

# What prediction_rows() gives for copies of the rows, stacked: for each of `variables`, one copy
# for each column of `from`. In it, row i has that variable's value in row from[i]; or, given a list
# of equally many `values` for each variable, the value numbered from[i]. The fit must know them.
changed_rows <- function(changer, variables, from, values = NULL) {
  from <- matrix(from, changer$design$n)
  shared <- variables %in% changer$shared
  runs <- split(variables, cumsum(shared | c(TRUE, shared[-length(shared)])))
  pieces <- lapply(runs, function(run) {
    if (!run[1] %in% changer$shared) {
      return(list(replaced_rows(changer, run, from, values[run])))
    }
    # Its columns depend on each row's other variables too.
    at <- changer$positions[[run]]
    values <- values[[run]] %||% column_of(changer$data, at)
    lapply(seq_len(ncol(from)), function(change) {
      changed <- with_column(changer$data, at, take_rows(values, from[, change]))
      suppressWarnings(prediction_rows(changer$fit, changed))
    })
  })
  stack_requests(unlist(unname(pieces), recursive = FALSE))
}

replaced_rows <- function(changer, variables, from, values) {
  fit <- changer$fit
  donors <- if (!is.null(values)) {
    rows <- take_rows(changer$data, rep(1, NROW(values[[1]])))
    for (name in variables) rows <- with_column(rows, changer$positions[[name]], values[[name]])
    suppressWarnings(read_newdata(fit$blueprint, rows))
  }
  rest <- length(variables) + 1L
  parts <- list(columns = match(changer$owner, variables, rest), offset = rest, strata = rest)
  copies <- length(variables) * ncol(from)
  starts <- (seq_len(copies) - 1) * nrow(from)
  list(
    outputs = engine_replaced(
      fit$model, changer$design, parts, length(variables), from, donors, fit_threads(fit)
    ),
    rows = copies * nrow(from), strata = rep(changer$intact$strata, copies),
    threads = changer$intact$threads,
    unknown = shifted_rows(changer$intact$unknown, starts),
    unplaced = shifted_rows(changer$intact$unplaced, starts)
  )
}

shifted_rows <- function(positions, starts) as.vector(outer(as.integer(positions), starts, `+`))

stack_requests <- function(requests) {
  if (length(requests) == 1) {
    return(requests[[1]])
  }
  each <- function(name) lapply(requests, `[[`, name)
  rows <- unlist(each("rows"))
  positions <- function(name) unlist(Map(shifted_rows, each(name), cumsum(rows) - rows))
  list(
    outputs = unlist(each("outputs")), rows = sum(rows), strata = unlist(each("strata")),
    threads = requests[[1]]$threads, unknown = positions("unknown"),
    unplaced = positions("unplaced")
  )
}
