small <- small_cox_data()

slow_term <- function(p, i, delta, time) delta[i] * (log(sum(exp(p[time >= time[i]]))) - p[i])

slow_loss <- function(p, delta, time) sum(vapply(seq_along(p), slow_term, 0, p = p, delta, time))

slopes_of <- function(f, at) {
  vapply(seq_along(at), function(j) {
    (f(replace(at, j, at[j] + 1e-6)) - f(replace(at, j, at[j] - 1e-6))) / 2e-6
  }, 0)
}

test_that("the small data gives the tutorial's figures", {
  quarter <- matrix(1 / 4, 1, 2)
  with(small, {
    expect_equal(coxloss(4:1, 3, c(0, 1, 1, 1), 1:4), 0.313261688, tolerance = 1e-8)
    expect_equal(totalcoxloss(quarter, X, delta, time), 2.172647214, tolerance = 1e-9)
    expect_equal(totalcoxloss(cbind(1, -1), X, delta, time), 1.778358672, tolerance = 1e-9)
    expect_equal(gradcoxbatch(quarter, X, delta, time, 1:10), cbind(-0.135917947, 0.850516183),
                 tolerance = 1e-8)
    cache <- forwardprop(weightinit(c(3, 2, 1), 2), X)
    expect_equal(fproploss(cache, delta, time), 2.156075734, tolerance = 1e-9)
  })
})

test_that("gradient descent reaches coxph, with shuffles from the caller's stream", {
  cox <- unname(coef(coxph(Surv(time, delta) ~ t(X), small)))
  expect_equal(cox, c(1.078368940, -0.941324174), tolerance = 1e-8)
  descend <- function(seed, ...) {
    withr::with_seed(seed, sgdcoxbatch(cbind(0, 0), small$X, small$delta, small$time, ...))
  }
  expect_lt(max(abs(descend(1, alpha = 0.1, bsize = 5, niter = 100) - cox)), 0.1)
  expect_equal(descend(1, alpha = 1, bsize = 99, niter = 200), matrix(cox, 1), tolerance = 1e-7)
  expect_identical(descend(1, 0.1, 7, 2), descend(1, 0.1, 7, 2))
  expect_false(identical(descend(1, 0.1, 7, 2), descend(2, 0.1, 7, 2)))
  expect_identical(descend(1, 0.1, 7, 0), cbind(0, 0))
})

test_that("the simulated hazard gives the tutorial's concordances", {
  data <- simulated_hazard()
  test_c <- function(score) {
    concordance(Surv(data$test$time, data$test$delta) ~ score, reverse = TRUE)$concordance
  }
  fit <- function(...) {
    with(data$train, survnetfit(c(10, 5, 1), X, delta, time, 0.1, ll = 1 / 2, verbose = FALSE, ...))
  }
  cox <- coef(coxph(Surv(time, delta) ~ t(X), data$train))
  as_coded <- fit(bias = FALSE, leaky = 0.01, niter = 251)
  expect_warning(other_slope <- survnetpred(as_coded, data$test$X, leaky = 0.25),
                 class = "survnet_warning_leaky")
  scores <- list(
    drop(cox %*% data$test$X), survnetpred(fit(niter = 250, leaky = 0.1), data$test$X),
    other_slope, data$test$score
  )
  expect_equal(round(vapply(scores, test_c, 0), 6), c(0.493486, 0.784859, 0.787503, 0.790767))
  expect_true(all(unlist(as_coded[c("b1", "b2", "b3")]) == 0))
})

test_that("terms and gradients follow the definition, in any order and with ties", {
  withr::local_seed(1)
  for (n in c(1, 2, 7, 25)) {
    time <- sample(0:5, n, replace = TRUE)
    delta <- rbinom(n, 1, 0.7)
    p <- rnorm(n)
    each <- function(f, p) vapply(seq_len(n), function(i) f(p, i, delta, time), 0)
    expect_equal(each(coxloss, p), each(slow_term, p))
    slopes <- slopes_of(function(p) slow_loss(p, delta, time), p)
    expect_equal(each(gradcoxoutput, exp(p)), slopes, tolerance = 1e-6)
    expect_equal(gradcoxnnet(rbind(p + 1000), delta == 1, time), t(slopes), tolerance = 1e-6)
  }
})

test_that("weightinit() fills layers by column, and only uses the caller's stream when asked", {
  withr::local_seed(5)
  before <- .Random.seed
  weights <- weightinit(c(3, 1), 2, ll = 2, seed = 7)
  with(small, survnetfit(c(3, 1), X, delta, time, 0.1, niter = 2, verbose = FALSE))
  expect_identical(.Random.seed, before)
  draws <- withr::with_seed(7, runif(9, -2, 2))
  expect_identical(weights, list(
    W1 = matrix(draws[1:6], 3), b1 = numeric(3), W2 = matrix(draws[7:9], 1), b2 = 0
  ))
  expect_identical(withr::with_seed(7, weightinit(c(3, 1), 2, ll = 2, seed = NULL)), weights)
})

test_that("forwardprop() and backprop() follow the definition and finite differences", {
  weights <- weightinit(c(3, 2, 1), 2)
  weights[c("b1", "b2", "b3")] <- list(c(0.1, -0.2, 0.3), cbind(c(0.4, -0.1)), 2)
  tied <- round(small$time, 1)
  cache <- forwardprop(weights, small$X, leaky = 0.2)
  expect_named(cache, c("Z1", "A1", "Z2", "A2", "Z3", "A3"))
  expect_equal(cache$Z1, weights$W1 %*% small$X + weights$b1)
  expect_equal(cache$A2, pmax(cache$Z2, 0.2 * cache$Z2))
  expect_equal(cache$A3, weights$W3 %*% cache$A2 + 2)

  dcache <- backprop(weights, cache, small$X, small$delta, tied, leaky = 0.2)
  expect_named(dcache, paste0(c("dZ", "dW", "db"), rep(3:1, each = 3)))
  expect_equal(dcache$dZ3, gradcoxnnet(cache$A3, small$delta, tied))
  expect_equal(dcache$dW1, dcache$dZ1 %*% t(small$X) / sum(small$delta))
  for (name in names(weights)) {
    loss <- function(part) {
      scores <- forwardprop(replace(weights, name, list(part)), small$X, leaky = 0.2)$A3
      slow_loss(scores, small$delta, tied) / sum(small$delta)
    }
    expect_equal(as.vector(dcache[[paste0("d", name)]]), slopes_of(loss, weights[[name]]),
                 tolerance = 1e-6)
  }
})

test_that("survnetfit() takes exactly the steps of the pieces", {
  X <- rbind(small$X, 1, 0)
  tied <- round(small$time, 1)
  for (dims in list(1, c(1, 1), c(4, 3, 1))) {
    weights <- weightinit(dims, 4)
    for (niter in 0:3) {
      fit <- survnetfit(dims, X, small$delta, tied, 0.3, niter, verbose = FALSE, leaky = 0.2)
      expect_equal(fit, structure(weights, leaky = 0.2), tolerance = 1e-12)
      cache <- forwardprop(weights, X, 0.2)
      expect_equal(survnetpred(fit, X), drop(cache[[length(cache)]]))
      weights <- updateweights(weights, backprop(weights, cache, X, small$delta, tied, 0.2), 0.3)
    }
  }
  expect_equal(survnetpred(fit, X[, 2]), survnetpred(fit, X)[2])
})

test_that("survnetfit() reports the loss every 25 steps, and warns when it diverges", {
  fit <- function(...) with(small, survnetfit(c(3, 2, 1), X, delta, time, ...))
  loss <- function(weights) with(small, fproploss(forwardprop(weights, X), delta, time))
  losses <- vapply(c(0, 25, 50), function(niter) loss(fit(0.1, niter, verbose = FALSE)), 0)
  expect_message(fit(0.1, 50), fixed = TRUE,
                 paste(sprintf("Step %2d: loss %.6f", c(0, 25, 50), losses), collapse = "\n"))
  expect_silent(fit(0.1, verbose = FALSE))
  expect_warning(last_good <- fit(1e6, verbose = FALSE), class = "survnet_warning_diverged")
  expect_lte(loss(last_good), losses[1])
})

test_that("bad arguments are refused by name", {
  weights <- weightinit(c(3, 1), 2)
  cache <- forwardprop(weights, small$X)
  good <- c(small, list(
    p = small$score, expp = exp(small$score), i = 1, w = cbind(0, 0), batch = 1:2, alpha = 0.1,
    bsize = 5, niter = 1, layer.dims = c(3, 1), nx = 2, weights = weights, snetweights = weights,
    cache = cache, dcache = with(small, backprop(weights, cache, X, delta, time)), verbose = FALSE
  ))
  functions <- c(
    coxloss, totalcoxloss, gradcoxoutput, gradcoxbatch, sgdcoxbatch, weightinit, forwardprop,
    fproploss, gradcoxnnet, backprop, updateweights, survnetfit, survnetpred
  )
  for (f in functions) {
    given <- good[intersect(names(formals(f)), names(good))]
    expect_error(f(), "is missing", class = "survnet_error")
    for (name in names(formals(f))) {
      expect_error(do.call(f, replace(given, name, list("a"))), name, class = "survnet_error")
      expect_error(do.call(f, replace(given, name, list(NA))), name, class = "survnet_error")
    }
  }
  with(small, {
    refused <- function(code, words) expect_error(code, words, class = "survnet_error")
    refused(totalcoxloss(cbind(0, 0), t(X), delta, time), "2 x 20, not 20 x 2")
    refused(totalcoxloss(cbind(0, 0), X, 0 * delta, time), "no events")
    refused(totalcoxloss(cbind(1e308, 1e308), 10 * X, delta, time), "overflowed")
    refused(coxloss(score, 21, delta, time), "from 1 to 20")
    refused(coxloss(score, 1, delta + 1, time), "0 or 1")
    refused(survnetfit(c(3, 2), X, delta, time, 0.1), "one output unit")
    refused(forwardprop(replace(weights, "W2", list(cbind(1, 1))), X), "W2 needs a column")
    refused(updateweights(weightinit(c(4, 1), 2), good$dcache, 0.1), "another shape")
    refused(weightinit(c(1e6, 1e6, 1), 2), "memory")
  })
})

test_that("backprop() differentiates the forward pass that made its cache", {
  withr::local_seed(1)
  X <- matrix(rnorm(40), 2)
  time <- rexp(20)
  delta <- rep(1, 20)
  weights <- weightinit(c(3, 2, 1), 2)
  for (leaky in c(0, 0.3, 1)) {
    loss <- function(first) {
      fproploss(forwardprop(replace(weights, "W1", list(first)), X, leaky), delta, time)
    }
    cache <- forwardprop(weights, X, leaky)
    expect_silent(found <- backprop(weights, cache, X, delta, time))
    expect_close(found$dW1, slopes_of(loss, weights$W1))
    expect_warn(other <- backprop(weights, cache, X, delta, time, leaky = 0.5), "made with")
    expect_identical(other, found)
  }
})
