#' @rdname net_fit-methods
#' @export
print.net_fit <- function(x, ...) {
  fit <- check_fit(x)
  writeLines(describe_fit(fit))
  if (is_partial(fit)) {
    print_coefficients(coefficient_matrix(fit), fit)
  } else if (is_linear(fit) && length(fit$blueprint$columns) %in% 1:50) {
    cat("\nCoefficients:\n")
    print(coef(fit), digits = 4)
    if (!is.null(x[["scale"]])) cat("Scale:", format(x$scale, digits = 4), "\n")
  }
  invisible(x)
}

counted <- function(n, thing) {
  paste0(format(n, big.mark = ",", scientific = FALSE), " ", thing, if (n != 1) "s")
}

describe_fit <- function(fit) {
  formula <- fit$blueprint$formula
  dropped <- sprintf("%s (%s)", vapply(fit$dropped, counted, "", "row"), names(fit$dropped))
  lines <- c(
    Formula = if (!is.null(formula)) strtrim(deparse(formula, 500, nlines = 1), 200),
    Data = describe_data(fit),
    Dropped = if (length(dropped) > 0) toString(dropped),
    Network = describe_network(fit),
    Training = describe_training(fit),
    Recalibrated = describe_recalibration(fit[["recalibration"]]),
    Stripped = if (isTRUE(fit[["stripped"]])) "nothing is kept of single training rows"
  )
  c(describe_head(fit), paste0(format(paste0(names(lines), ":")), " ", lines))
}

describe_head <- function(fit) {
  if (inherits(fit, "mlp_fit")) {
    return(describe_family(fit))
  }
  paste0(
    if (is.null(fit$y[["states"]])) "Survival" else "Multi-state", " network with the ", fit$head,
    " head", if (!is.null(fit[["cause"]])) paste(" for", fit$cause),
    if (head_can(fit$head, "proportional")) paste0(", ", tools::toTitleCase(fit$ties), " ties"),
    if (!is.null(fit$cuts)) paste0(", ", counted(length(fit$cuts), "interval"))
  )
}

describe_data <- function(fit) {
  y <- fit$y
  tally <- outcome_tally(fit)$events
  unit <- if (is.null(y[["states"]])) "event" else "move"
  events <- if (!is.null(tally)) counted(sum(tally), unit)
  if (!is.null(y$causes)) {
    each <- paste(tally, y$causes)
    fits <- cumsum(nchar(each) + 2) <= 122 | seq_along(each) == 1
    events <- paste0(events, " (", toString(c(each[fits], if (!all(fits)) "...")), ")")
  }
  strata <- length(fit$blueprint$strata_levels)
  toString(c(
    counted(fit$n, "row"), counted(length(fit$blueprint$columns), "column"), events,
    if (!is.null(y$levels)) paste0(length(y$levels), " classes (", toString(y$levels, 60), ")"),
    if (length(y[["names"]]) > 1) counted(length(y$names), "response"),
    if (!is.null(y[["states"]])) counted(length(y$states), "state"),
    if (strata > 0) paste(strata, if (strata == 1) "stratum" else "strata")
  ))
}

describe_network <- function(fit) {
  model <- networks_of(fit)$architecture
  kinds <- unlist(lapply(fit$model$members, function(member) names(member$kind)))
  layers <- if (length(model$hidden) == 0) {
    "no hidden layer"
  } else {
    units <- if (sum(model$hidden) == 1) "unit" else "units"
    paste(paste(model$hidden, collapse = " + "), fit$control$activation, units)
  }
  paste0(
    if (network_count(fit) > 1) paste(network_count(fit), "members, each with "), layers,
    if (isTRUE(model$linear_path)) " and a linear path",
    if (any(kinds == "additive")) ", beside an additive model", " (", fit$control$recipe, " recipe)"
  )
}

describe_training <- function(fit) {
  epochs <- counted(fit$epochs, if (fit$control$batch_size < fit$n) "epoch" else "step")
  paste0(
    fit$control$algorithm, ", ",
    switch(fit$stop_reason,
      early = paste("best on held-out rows after", epochs),
      converged = paste("converged after", epochs),
      unbounded = paste("levelled off after", epochs),
      diverged = paste("diverged after", epochs),
      epochs
    ),
    if (fit$control$keep_best) paste(", best of", counted(fit$control$ensemble, "start"))
  )
}

describe_recalibration <- function(recalibration) {
  if (identical(recalibration$what, "slope")) {
    paste("baseline and slope, which is", format(recalibration$slope, digits = 3))
  } else {
    recalibration$what
  }
}
