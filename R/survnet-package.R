#' @keywords internal
#' @aliases survnet-package NULL
#' @useDynLib survnet, .registration = TRUE
#' @importFrom survival Surv
"_PACKAGE"

# What is costly to ask for and does not change within a process.
remembered <- new.env(parent = emptyenv())
