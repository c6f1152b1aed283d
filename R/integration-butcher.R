# Registered when butcher is loaded. A fit has no environment to remove, and needs its call.

#' @exportS3Method butcher::axe_data
axe_data.net_fit <- function(x, verbose = FALSE, ...) { # nolint: object_name_linter.
  net_strip(x)
}

#' @exportS3Method butcher::axe_fitted
axe_fitted.net_fit <- axe_data.net_fit # nolint: object_name_linter.

#' @exportS3Method butcher::axe_data
axe_data.net_tune <- axe_data.net_fit # nolint: object_name_linter.
