# A spread of seeded plain fits, whose predictions are on record in fixtures/recorded.rds. A
# change that is meant to move no result must leave them where they are.

recorded_fits <- function() {
  data <- cohort(240, seed = 3)
  data$x[c(4, 90)] <- NA
  new <- data[1:12, ]
  fits <- list()
  small <- list(recipe = "plain", hidden = c(6, 4), epochs = 6, precision = "double", threads = 1)
  record <- function(name, fitter, formula, ..., ask = list()) {
    options <- utils::modifyList(small, list(...))
    fit <- withr::with_seed(1, unconverged(do.call(fitter, c(list(formula, data), options))))
    fits[[paste("plain", name)]] <<- do.call(predict, c(list(fit, new), ask))
  }
  curves <- list(type = "cif", times = c(5, 20))
  for (head in survival_heads) {
    record(head, survnet, Surv(time, status) ~ x + z + group, head = head, ask = curves)
  }
  record("causes", survnet, Surv(time, cause) ~ x * site, ask = curves)
  record(
    "counting", survnet, Surv(start, time, status) ~ x + log(z) + strata(site) + offset(shift),
    weights = data$w, batch_size = 64, ties = "breslow", ask = curves
  )
  record("means", mlp_fit, z ~ x + group, dropout = 0.2, penalty = 0.01, batch_size = 32)
  record("binary", mlp_fit, site ~ x + z, ensemble = 3, validation = 0.2, activation = "silu")
  record("classes", mlp_fit, group ~ poly(z, 2) + site, precision = "single")
  record("responses", mlp_fit, z + shift ~ x + group, standardize = FALSE)
  for (algorithm in c("sgd", "lbfgs", "rprop+", "sag", "backprop")) {
    record(algorithm, mlp_fit, status ~ z + group, algorithm = algorithm)
  }
  fits
}
