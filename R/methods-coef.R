# A fit's flat weights as matrices.

input_names <- function(fit) {
  columns <- fit$blueprint$columns
  encoder <- fit$model$encoder
  ramped <- encoder$ramp_column + 1
  c(
    columns, sprintf("%s (missing)", columns[encoder$flagged + 1]),
    sprintf("%s (bin %d)", columns[ramped], sequence(rle(ramped)$lengths))
  )
}

# One (1 + inputs) x units matrix for each layer, bias first, on the scale that the network sees.
net_layers <- function(fit, member = 1) {
  check_fit(fit)
  names <- input_names(fit)
  # Running the model once has the engine check that its parts fit together.
  engine_outputs(fit$model, list(x = list(numeric(length(fit$blueprint$columns))), n = 1), 1)
  weights <- fit$model$weights[[member]]
  widths <- c(length(names), fit$model$hidden, length(fit$model$centre))
  rows <- c(utils::head(widths, -1) + 1, if (fit$model$linear_path) widths[1])
  units <- c(widths[-1], if (fit$model$linear_path) widths[length(widths)])
  layers <- Map(function(end, rows, units) {
    matrix(weights[end - rows * units + seq_len(rows * units)], rows, units, byrow = TRUE)
  }, cumsum(rows * units), rows, units)
  rownames(layers[[1]]) <- c("(Intercept)", names)
  if (!fit$model$linear_path) {
    return(layers)
  }
  path <- layers[[length(layers)]]
  rownames(path) <- names
  structure(utils::head(layers, -1), linear_path = path)
}

# Whether the inputs are only the columns, shifted and scaled, and there is no linear path.
has_plain_layers <- function(fit) {
  model <- fit$model
  !model$encoder$soften && !model$linear_path &&
    length(c(model$encoder$flagged, model$encoder$ramp_column)) == 0
}

# The same network with the scaling of inputs and outputs folded into its weights.
layers_in_data_units <- function(fit, member = 1) {
  layers <- net_layers(fit, member)
  model <- fit$model
  weights <- layers[[1]][-1, , drop = FALSE] * model$encoder$factor
  layers[[1]][] <- rbind(layers[[1]][1, ] - colSums(weights * model$encoder$centre), weights)
  last <- length(layers)
  layers[[last]] <- sweep(layers[[last]], 2, model$scale, "*")
  layers[[last]][1, ] <- layers[[last]][1, ] + model$centre
  layers
}

# The coefficients of a fit without hidden layers, shaped as its classical model has them.
linear_coefficients <- function(fit) {
  members <- seq_along(fit$model$weights)
  beta <- Reduce(`+`, lapply(members, function(m) layers_in_data_units(fit, m)[[1]]))
  beta <- beta / length(members)
  beta[fit$aliased + 1, ] <- NA
  has_baseline <- inherits(fit, "survnet") && !head_fits(fit$head, "beyond")
  if (has_baseline || !fit$blueprint$intercept) beta <- beta[-1, , drop = FALSE]
  if (ncol(beta) == 1) {
    return(stats::setNames(beta[, 1], rownames(beta)))
  }
  outcomes <- fit$y$causes %||% fit$y$levels %||% fit$y[["names"]]
  if (length(outcomes) == ncol(beta)) colnames(beta) <- outcomes
  if (fit$head == "softmax") t(beta[, -1, drop = FALSE] - beta[, 1]) else beta
}

is_linear <- function(fit) length(fit$model$hidden) == 0 && has_plain_layers(fit)
