# What both predict methods start from: the network's outputs for the rows asked about.

# Gives the engine's request so far, with the `design` of new rows, the `unknown` ones that can only
# be NA, and the `unplaced` ones that have a score but no stratum's baseline.
prediction_rows <- function(fit, newdata, strata = NULL, offset = NULL) {
  if (is.null(newdata)) {
    if (!is.null(strata) || !is.null(offset)) {
      abort("{.arg strata} and {.arg offset} are those of {.arg newdata}, so give it too.",
            "argument")
    }
    check_unstripped(fit, "Prediction without `newdata`")
    return(list(outputs = fit$outputs, rows = fit$n, strata = fit$strata, threads = 1))
  }
  request <- new_rows(fit, newdata, strata, offset)
  known <- with_known_offset(request$design)
  request["outputs"] <- list(if (known$n > 0) engine_outputs(fit$model, known, request$threads))
  request
}

# All of that request but the outputs.
new_rows <- function(fit, newdata, strata = NULL, offset = NULL) {
  design <- read_newdata(fit$blueprint, newdata, strata, offset)
  required <- c(design["offset"], required_columns(fit, design))
  unknown <- FALSE
  for (value in required[have_missing(required)]) unknown <- unknown | missing_rows(value)
  strata <- design$strata
  unplaced <- which(is.na(strata))
  if (length(unplaced) > 0) strata[unplaced] <- 0L
  list(
    rows = design$n, strata = strata, threads = if (design$n < 500) 1 else fit_threads(fit),
    unknown = which(unknown), unplaced = unplaced, design = design
  )
}

with_known_offset <- function(design) {
  if (anyNA(design$offset)) design$offset[is.na(design$offset)] <- 0
  design
}

# The blocks of a design in which a missing value leaves a row without a prediction.
required_columns <- function(fit, design) {
  linear <- fit$blueprint[["linear"]]
  if (!handles_missing(fit)) {
    design$x
  } else if (length(linear) > 0) {
    design_columns(design$x, seq_along(fit$blueprint$columns) %in% linear)
  }
}

handles_missing <- function(fit) {
  identical(fit$control$recipe, "auto") || length(networks_of(fit)$encoder$flagged) > 0
}

# Without new data, rows that na.exclude left out come back as NA.
pad_excluded <- function(result, fit, newdata) {
  if (!is.null(newdata)) {
    return(result)
  }
  if (length(dim(result)) < 3) {
    return(stats::napredict(fit$na.action, result))
  }
  result[stats::napredict(fit$na.action, seq_len(nrow(result))), , , drop = FALSE]
}
