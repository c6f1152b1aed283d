# A blueprint as R's own terms and model frame. These are made on request, since terms take memory
# that is quadratic in the number of variables. A fit to x and y has no response in either.

blueprint_terms <- function(blueprint) {
  blueprint <- check_blueprint(blueprint)
  keys <- blueprint$inputs
  check_memory(16 * length(keys) * length(blueprint$first), "the terms of this fit")
  called <- keys %in% names(blueprint$calls)
  variables <- predvars <- lapply(keys, as.name)
  variables[called] <- lapply(keys[called], str2lang)
  predvars[called] <- blueprint$calls[keys[called]]
  for (j in blueprint$strata) if (!called[j]) variables[[j]] <- call("strata", variables[[j]])
  for (j in blueprint$offsets) if (!called[j]) variables[[j]] <- call("offset", variables[[j]])
  parts <- variables[c(blueprint$first, blueprint$strata, blueprint$offsets)]
  for (term in blueprint$coded) {
    parts[[term$block]] <- Reduce(function(a, b) call(":", a, b), variables[term$inputs])
  }
  rhs <- join_sum(c(parts, if (!blueprint$intercept) 0))
  responses <- blueprint$response$parts
  lhs <- if (length(responses) > 1) as.call(c(quote(cbind), responses)) else blueprint$formula[[2]]
  # Naming the variables first fixes their order within interactions.
  all <- call("(", join_sum(variables))
  formula <- as.call(c(quote(`~`), lhs, call("+", call("-", all, all), call("(", rhs))))
  terms <- stats::terms.formula(formula, specials = "strata", keep.order = TRUE)
  terms[[length(terms)]] <- rhs
  frozen <- if (length(responses) == 1) responses else lhs
  structure(
    terms, predvars = as.call(c(quote(list), frozen, predvars)),
    intercept = as.integer(blueprint$intercept),
    .Environment = formula_scope(attr(blueprint$formula, ".Environment") %||% globalenv())
  )
}

# One row for each row of `data`, with missing values kept and the training data's levels.
blueprint_frame <- function(blueprint, data) {
  blueprint <- check_blueprint(blueprint)
  terms <- blueprint_terms(blueprint)
  if (is.null(blueprint$formula)) data <- name_predictors(blueprint, data)
  table <- as_table(data, "data")
  values <- new_inputs(blueprint, conform_columns(blueprint, table), table$n)
  for (j in which(vapply(values, is.factor, NA))) {
    encoder <- blueprint$encoders[[j]]
    if (is.null(encoder$contrast)) next
    attr(values[[j]], "contrasts") <- `colnames<-`(encoder$contrast, encoder$suffixes)
  }
  if (!is.null(blueprint$formula)) values <- c(list(read_response(blueprint, data)), values)
  # model.frame() names the columns and records their classes; the values are those of predict().
  given <- structure(terms, predvars = as.call(c(quote(list), lapply(unname(values), dense_block))))
  frame <- stats::model.frame(given, na.action = NULL)
  attr(frame, "terms") <- structure(terms, dataClasses = attr(attr(frame, "terms"), "dataClasses"))
  if (!is.null(table$row_names)) row.names(frame) <- make.unique(as.character(table$row_names))
  frame
}
