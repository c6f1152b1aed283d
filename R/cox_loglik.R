#' The Cox log partial likelihood
#'
#' The likelihood that the Cox head trains on, at any scores. It takes O(n log n) time and O(n)
#' memory, and is exact in any row order and at any spread of scores.
#'
#' @param y A [survival::Surv()] object of right-censored or (start, stop] rows.
#' @param score The log relative hazard of each row.
#' @param weights Case weights, or `NULL`. Under Efron's method a weight of 2 is not the same as two
#'   copies of a row.
#' @param strata The stratum of each row, or `NULL`.
#' @param ties `"efron"` or `"breslow"`.
#' @return A number, with its gradient in the scores as the attribute `"gradient"`.
#' @examples
#' cox_loglik(Surv(c(1, 1, 2), c(1, 1, 1)), score = c(0, 1, 2))
#' @export
cox_loglik <- function(y, score, weights = NULL, strata = NULL, ties = "efron") {
  require_arguments("y", "score")
  ties <- check_ties(ties)
  y <- survival_outcome(y, "y")
  if (y$type == "interval" || !is.null(y$causes)) {
    abort("{.arg y} must be right-censored or (start, stop] data with one kind of event.")
  }
  n <- length(y$time)
  expected <- paste(n, "finite numbers, one for each row of `y`")
  score <- numbers_where(score, "score", expected, is.finite, size = n)
  labels <- y[c("start", "time", "status")]
  if (!is.null(weights)) check_weights(labels$weights <- read_weights(weights, n))
  if (!is.null(strata)) {
    strata <- model_column(strata, "strata", n)
    if (is.matrix(strata)) abort("{.arg strata} must be a vector, not a matrix.")
    labels$strata <- match(strata, unique(strata[!is.na(strata)]))
  }
  incomplete <- names(Filter(anyNA, labels))
  if (length(incomplete) > 0) {
    abort("{.arg {sub('start|time|status', 'y', incomplete[1])}} has missing values.")
  }
  result <- engine_cox(labels, score, ties)
  structure(result$value, gradient = result$gradient)
}
