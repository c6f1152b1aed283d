# What both predict methods start from: the network's outputs for the rows asked about.

# Gives the engine's request so far, and `unknown`: the rows that can only be NA.
prediction_rows <- function(fit, newdata, strata = NULL, offset = NULL) {
  if (is.null(newdata)) {
    return(list(outputs = fit$outputs, rows = fit$n, strata = fit$strata, threads = 1))
  }
  new <- read_newdata(fit$blueprint, newdata, strata, offset)
  required <- new[c("offset", "strata")]
  if (!handles_missing(fit)) required <- c(required, new$x)
  unknown <- FALSE
  for (value in required[have_missing(required)]) unknown <- unknown | missing_rows(value)
  if (anyNA(new$offset)) new$offset[is.na(new$offset)] <- 0
  if (anyNA(new$strata)) new$strata[is.na(new$strata)] <- 0L
  threads <- if (new$n < 500) 1 else fit$options[["threads"]] %||% default_threads()
  list(
    outputs = if (new$n > 0) engine_outputs(fit$model, new, threads), rows = new$n,
    strata = new$strata, threads = threads, unknown = which(unknown)
  )
}

handles_missing <- function(fit) {
  identical(fit$control$recipe, "auto") || length(networks_of(fit)$encoder$flagged) > 0
}

# Without new data, rows that na.exclude left out come back as NA.
pad_excluded <- function(result, fit, newdata) {
  if (is.null(newdata)) stats::napredict(fit$na.action, result) else result
}
