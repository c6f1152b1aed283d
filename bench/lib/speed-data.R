# The inputs of the timed calls, and the one peer that is written here.

# `x` and `y`, or with `frame` the same as a data frame. Times are whole days, so they tie.
survival_data <- function(rows, columns, frame = FALSE) {
  x <- runif(rows * columns, -2, 2)
  dim(x) <- c(rows, columns)
  event <- rexp(rows, exp(0.5 * x[, 1] - 0.3 * x[, 2]^2))
  y <- censor(ceiling(365 * event), ceiling(365 * rexp(rows, 0.25)))
  if (!frame) {
    return(list(x = x, y = y))
  }
  list(data = cbind(as.data.frame(x), time = y[, "time"], status = y[, "status"]))
}

# Delayed entry, 100 centres and case weights.
registry_data <- function(rows, columns) {
  data <- survival_data(rows, columns, frame = TRUE)$data
  predictors <- names(data)[seq_len(columns)]
  data$start <- floor(data$time * runif(rows, 0, 0.5))
  data$centre <- sample(100, rows, replace = TRUE)
  data$weight <- runif(rows, 0.5, 2)
  terms <- c(predictors, "strata(centre)")
  list(data = data, formula = reformulate(terms, quote(Surv(start, time, status))))
}

regression_data <- function(rows) {
  data <- data.frame(matrix(rnorm(rows * 10), rows))
  data$y <- sin(2 * data$X1) + data$X2 * data$X3 + abs(data$X4) + rnorm(rows, sd = 0.3)
  list(data = data)
}

# A model fitted on `rows` by the function `fitter`, with `new_rows` to predict at `n_times` times.
fitted_data <- function(fitter, rows, new_rows, n_times) {
  data <- survival_data(rows, 20, frame = TRUE)$data
  list(
    fit = fitter(data), new = survival_data(new_rows, 20, frame = TRUE)$data,
    times = seq_len(n_times) * 1000 / n_times
  )
}

tutorial_data <- function() {
  data <- tutorial_hazard()[1:1000, ]
  list(x = t(data[c("X1", "X2")]), delta = data$y[, "status"], time = data$y[, "time"])
}

# survnetfit in vectorised base R, for untied times: sorted once, with cumulative sums as risk sets.
base_r_survnetfit <- function(weights, x, delta, time, alpha, niter, leaky) {
  by_time <- order(time)
  delta <- delta[by_time]
  w <- weights[c(TRUE, FALSE)]
  b <- lapply(weights[c(FALSE, TRUE)], as.vector)
  depth <- length(w)
  input <- list(x[, by_time])
  slope <- list()
  for (step in seq_len(niter)) {
    for (l in seq_len(depth - 1)) {
      z <- w[[l]] %*% input[[l]] + b[[l]]
      slope[[l]] <- leaky + (1 - leaky) * (z > 0)
      input[[l + 1]] <- z * slope[[l]]
    }
    risk <- exp(w[[depth]] %*% input[[depth]])
    dz <- (risk * cumsum(delta / rev(cumsum(rev(risk)))) - delta) / sum(delta)
    for (l in depth:1) {
      dw <- tcrossprod(dz, input[[l]])
      b[[l]] <- b[[l]] - alpha * rowSums(dz)
      if (l > 1) dz <- crossprod(w[[l]], dz) * slope[[l - 1]]
      w[[l]] <- w[[l]] - alpha * dw
    }
  }
  w
}
