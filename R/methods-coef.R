# A fit's weights as matrices.

# The member that is an ensemble of networks.
networks_of <- function(fit) {
  for (member in fit$model$members) {
    if (!is.null(member$kind[["networks"]])) {
      return(member$kind$networks)
    }
  }
}

network_count <- function(fit) length(networks_of(fit)$weights)

# One (1 + inputs) x units matrix for each layer, bias first. Plain layers are in the data's units,
# and others on the scale that the network sees.
net_layers <- function(fit, member = 1) {
  found <- engine_layers(fit$model, member)
  name <- function(columns) fit$blueprint$columns[columns + 1]
  inputs <- c(
    name(found$columns), sprintf("%s (missing)", name(found$flagged)),
    sprintf("%s (bin %d)", name(found$binned), sequence(rle(found$binned)$lengths))
  )
  rownames(found$layers[[1]]) <- c("(Intercept)", inputs)
  if (!is.null(found$linear_path)) rownames(found$linear_path) <- inputs
  structure(found$layers, linear_path = found$linear_path)
}

# Whether the model is only layers on the columns, shifted and scaled.
has_plain_layers <- function(fit) engine_layers(fit$model, 1)$plain

# The coefficients of a fit without hidden layers, shaped as its classical model has them.
linear_coefficients <- function(fit) {
  members <- seq_len(network_count(fit))
  beta <- Reduce(`+`, lapply(members, function(member) net_layers(fit, member)[[1]]))
  beta <- beta / length(members)
  beta[fit$aliased + 1, ] <- NA
  if (head_can(fit$head, "baseline") || !fit$blueprint$intercept) beta <- beta[-1, , drop = FALSE]
  if (ncol(beta) == 1) {
    return(stats::setNames(beta[, 1], rownames(beta)))
  }
  outcomes <- fit[["tau"]] %||% fit$y$causes %||% fit$y$levels %||% fit$y[["names"]]
  if (length(outcomes) == ncol(beta)) colnames(beta) <- outcomes
  if (head_can(fit$head, "classes")) t(beta[, -1, drop = FALSE] - beta[, 1]) else beta
}

is_linear <- function(fit) {
  length(networks_of(fit)$architecture$hidden) == 0 && has_plain_layers(fit)
}

# As linear_coefficients(), without any that the information showed to be aliased.
estimable_coefficients <- function(fit) {
  beta <- linear_coefficients(fit)
  if (is.null(fit[["inference"]])) {
    return(beta)
  }
  values <- fit$inference$coefficients[seq_along(beta)]
  by_row <- is.matrix(beta) && head_can(fit$head, "classes")
  beta[] <- if (by_row) matrix(values, nrow(beta), byrow = TRUE) else values
  beta
}
