# From format 1, whose model was one flat list for an ensemble of networks.

migrate_format_1 <- function(fit) {
  old <- fit$model
  encoder <- old$encoder
  networks <- list(
    encoder = list(
      dense = seq_along(encoder$centre) - 1L, centre = encoder$centre, factor = encoder$factor,
      imputed = encoder$filler, smooth_clip = encoder$soften, flagged = encoder$flagged,
      bins = list(input = encoder$ramp_column, low = encoder$ramp_low, high = encoder$ramp_high)
    ),
    architecture = list(
      hidden = old$hidden, activation = activation_spec(old$activation),
      linear_path = old$linear_path
    ),
    precision = old$precision, weights = old$weights
  )
  fit$model <- list(
    head = c(list(name = old$head), head_of_format_1(old$parts)),
    columns = length(encoder$centre), centre = old$centre, scores = old$scores,
    members = list(list(weight = old$scale, kind = list(networks = networks)))
  )
  fit$blueprint <- migrate_blueprint_1(fit$blueprint)
  fit
}

head_of_format_1 <- function(parts) {
  if (!is.null(parts$log_hazard)) {
    list(baseline = parts)
  } else if (!is.null(parts$cuts)) {
    list(grid = parts)
  } else if (!is.null(parts$log_scale)) {
    list(spread = parts)
  } else if (length(parts) > 0) {
    # The Gaussian head's only part was named after its activation.
    list(output = activation_spec(names(parts)))
  }
}
