#' The Cox loss and a linear model, step by step
#'
#' The pieces from which a Cox model is trained by gradient descent, for teaching. They run on the
#' same engine as [survnet()], in double precision and without standardising. [weightinit()] goes on
#' to networks, and `vignette("cox-network")` uses them all.
#'
#' The loss is the negative log partial likelihood. Ties follow Breslow: subject `j` is at risk for
#' subject `i` when `time[j] >= time[i]`. Subjects may come in any order.
#'
#' @param p The scores: one log relative hazard for each subject.
#' @param expp `exp(p)`.
#' @param i The number of a subject.
#' @param delta The event flags: 1 for an event, 0 for censoring.
#' @param time The times of event or censoring.
#' @param w The coefficients, a 1 x features matrix. The scores are `w %*% X`.
#' @param X A **features x observations** matrix: the transpose of the usual layout.
#' @param batch The numbers of some subjects.
#' @param alpha The step size.
#' @param bsize The number of subjects in a batch. An epoch's last batch holds those left over.
#' @param niter The number of epochs. Each shuffles the subjects with R's random numbers.
#' @return
#' * `coxloss()`: subject `i`'s term of the loss, which is 0 for a censored subject.
#' * `totalcoxloss()`: the sum of those terms over the number of events.
#' * `gradcoxoutput()`: the derivative of the summed loss in score `i`.
#' * `gradcoxbatch()`: a 1 x features matrix, the mean over `batch` of that derivative times the
#'   subject's features. The risk sets hold all subjects, in the batch or not.
#' * `sgdcoxbatch()`: `w` after training.
#' @inheritSection survnetfit Differences from the tutorial's code
#' @examples
#' set.seed(1)
#' X <- matrix(rnorm(40), 2)
#' time <- rexp(20, exp(X[1, ] - X[2, ]))
#' delta <- rep(1, 20)
#' w <- matrix(0, 1, 2)
#'
#' coxloss(w %*% X, 3, delta, time)
#' gradcoxoutput(exp(w %*% X), 3, delta, time)
#' gradcoxbatch(w, X, delta, time, batch = 1:10)
#' totalcoxloss(w, X, delta, time)
#'
#' w <- sgdcoxbatch(w, X, delta, time, alpha = 0.1, bsize = 5, niter = 100)
#' totalcoxloss(w, X, delta, time)
#' rbind(w, coef(coxph(Surv(time, delta) ~ t(X))))
#' @export
coxloss <- function(p, i, delta, time) {
  require_arguments("p", "i", "delta", "time")
  labels <- event_labels(delta, time)
  labels$status[-subject_numbers(i, "i", labels, size = 1)] <- 0L
  breslow_loss(finite_values(p, "p", length(time)), labels)$value
}

#' @rdname coxloss
#' @export
totalcoxloss <- function(w, X, delta, time) {
  require_arguments("w", "X", "delta", "time")
  model <- linear_cox(w, X, delta, time)
  breslow_loss(linear_scores(model), model$labels)$value / event_count(model$labels)
}

#' @rdname coxloss
#' @export
gradcoxoutput <- function(expp, i, delta, time) {
  require_arguments("expp", "i", "delta", "time")
  labels <- event_labels(delta, time)
  expp <- numbers_where(
    expp, "expp", paste(length(time), "finite numbers above 0"), function(x) x > 0 & x < Inf,
    size = length(time)
  )
  breslow_loss(log(expp), labels)$gradient[subject_numbers(i, "i", labels, size = 1)]
}

#' @rdname coxloss
#' @export
gradcoxbatch <- function(w, X, delta, time, batch) {
  require_arguments("w", "X", "delta", "time", "batch")
  model <- linear_cox(w, X, delta, time)
  batch_gradient(model, subject_numbers(batch, "batch", model$labels))
}

#' @rdname coxloss
#' @export
sgdcoxbatch <- function(w, X, delta, time, alpha, bsize, niter) {
  require_arguments("w", "X", "delta", "time", "alpha", "bsize", "niter")
  model <- linear_cox(w, X, delta, time)
  event_count(model$labels)
  alpha <- positive_number(alpha, "alpha")
  batch_of <- as.factor((seq_along(time) - 1) %/% whole_number(bsize, "bsize"))
  for (epoch in seq_len(whole_number(niter, "niter", least = 0))) {
    for (batch in split(sample.int(length(time)), batch_of)) {
      model$w <- model$w - alpha * batch_gradient(model, batch)
    }
  }
  abort_overflow(model$w)
}

# The summed loss, and its gradient in the scores.
breslow_loss <- function(scores, labels) lapply(engine_cox(labels, scores, "breslow"), `-`)

linear_cox <- function(w, X, delta, time) {
  labels <- event_labels(delta, time)
  w <- matrix(finite_values(w, "w"), 1)
  list(w = w, X = feature_matrix(X, length(w), length(time)), labels = labels)
}

linear_scores <- function(model) {
  abort_overflow(engine_layer(cbind(0, model$w), model$X, leak = 1)$sums)
}

batch_gradient <- function(model, batch) {
  grad_output <- breslow_loss(linear_scores(model), model$labels)$gradient[batch] / length(batch)
  step <- engine_layer(cbind(0, model$w), model$X[, batch, drop = FALSE], leak = 1, grad_output)
  matrix(abort_overflow(step$gradient[-1]), 1)
}

abort_overflow <- function(values) {
  if (!all(is.finite(values))) {
    abort("The numbers overflowed: the weights, {.arg alpha} or {.arg X} are too large.")
  }
  values
}
