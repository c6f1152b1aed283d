# The data of the two tutorials, drawn in their order.

censored_times <- function(X, score, censoring) {
  event <- rexp(ncol(X), exp(score))
  censored <- rexp(ncol(X), censoring)
  list(X = X, time = pmin(event, censored), delta = as.numeric(event <= censored), score = score)
}

small_cox_data <- function() {
  withr::local_seed(1)
  X <- matrix(rnorm(40), 2)
  censored_times(X, X[1, ] - X[2, ], 0.1)
}

simulated_hazard <- function() {
  withr::local_seed(1)
  X <- matrix(rnorm(3000), 2)
  all <- censored_times(X, colSums(X^2), 0.25)
  part <- function(rows) c(list(X = X[, rows]), lapply(all[-1], `[`, rows))
  list(train = part(1:1000), test = part(1001:1500))
}

xor_points <- function() {
  X <- withr::with_seed(0, matrix(rnorm(60), 30))
  data.frame(X, y = as.numeric(X[, 1] * X[, 2] >= 0))
}
