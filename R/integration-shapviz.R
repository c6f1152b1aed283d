# Registered when shapviz is loaded. Its method for a matrix does the rest.

#' @exportS3Method shapviz::shapviz
shapviz.net_shap <- function(object, X = NULL, ...) { # nolint: object_name_linter.
  known <- !is.na(object[, 1])
  values <- X %||% plotted_variables(object, colnames(object))
  generic <- getExportedValue("shapviz", "shapviz")
  generic(
    object[known, , drop = FALSE], X = values[known, , drop = FALSE],
    baseline = attr(object, "baseline"), ...
  )
}
