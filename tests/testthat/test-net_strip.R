# 137 rows, of which 3 lack a predictor, so that neither count can turn up by chance.
strip_cases <- function() {
  data <- explained_cohort(137)
  rownames(data) <- paste0("patient", 1:137)
  data$b[1:3] <- NA
  data$entry <- data$time / 3
  data$wins <- rbinom(137, 5, 0.4)
  quick <- net_control(epochs = 3, ensemble = 2, threads = 1)
  fits <- list(
    survnet(Surv(time, status) ~ a + site + b, data, weights = data$dose, control = quick),
    survnet(Surv(time, status) ~ a + b + strata(site), data, hidden = 0, na.action = na.exclude),
    survnet(Surv(entry, time, event) ~ a + b, data, hidden = 0),
    survnet(Surv(time, status) ~ a + b, data, head = "piecewise", hidden = 3, threads = 1),
    survnet(Surv(entry, time, type = "interval2") ~ a + b, data, head = "weibull", hidden = 0),
    survnet(Surv(time, event) ~ a + b, data, head = "finegray", cause = "other", hidden = 0),
    survnet(Surv(time, status) ~ linear(flag) + a + b, data, control = quick),
    mlp_fit(time ~ a + b, data, weights = data$dose, hidden = 0),
    mlp_fit(cbind(wins, 5 - wins) ~ a + b, data, hidden = 0, family = "binomial"),
    mlp_fit(site ~ a + b, data, control = quick)
  )
  list(data = data, fits = fits)
}

# Every vector in an object, with its attributes and the contents of calls and environments.
leaves <- function(object) {
  inner <- if (is.environment(object)) {
    if (!nzchar(environmentName(object))) c(as.list(object, all.names = TRUE), parent.env(object))
  } else if (is.function(object)) {
    list(environment(object))
  } else if (is.recursive(object)) {
    Filter(Negate(is.name), as.list(unclass(object)))
  }
  below <- lapply(unname(c(inner, attributes(object))), leaves)
  c(if (is.atomic(object)) list(object), do.call(c, below))
}

test_that("a stripped fit holds nothing for each row, and predicts the same", {
  withr::local_seed(1)
  cases <- strip_cases()
  data <- cases$data
  per_row <- function(fit) sum(lengths(leaves(fit)) %in% outer(c(134, 137), 1:3))
  occurs <- function(x, bytes) {
    length(grepRaw(writeBin(x, raw(), endian = "big"), bytes, fixed = TRUE)) > 0
  }
  for (fit in cases$fits) {
    stripped <- unserialize(serialize(net_strip(fit), NULL))
    expect_gt(per_row(fit), 0)
    expect_equal(per_row(stripped), 0)
    bytes <- serialize(stripped, NULL)
    private <- c(data$a[4:20], data$dose[4:20], utils::head(fit$outputs[fit$outputs != 0], 20),
                 setdiff(data$time[data$status == 0], fit$last_time))
    # As the help says, each column's range and four quantiles remain.
    expect_lte(length(stripped$learned$quantiles), 6 * length(fit$blueprint$columns))
    private <- setdiff(private, stripped$learned$quantiles)
    # A median or a cut is the value of one row.
    expect_lte(sum(vapply(private, occurs, NA, bytes)), 1)
    expect_length(grepRaw("patient", bytes), 0)
    expect_identical(predict(stripped, data), predict(fit, data))
    if (inherits(fit, "survnet")) {
      risk <- function(fit) predict(fit, data, type = "cif", times = c(0.2, 0.6))
      expect_identical(risk(stripped), risk(fit))
    }
    expect_identical(net_strip(stripped), stripped)
  }
})

test_that("only the baseline of a stripped fit grows with the rows", {
  withr::local_seed(1)
  size <- function(rows, ...) {
    data <- transform(explained_cohort(rows), time = pmin(ceiling(5 * time), 5))
    fit <- survnet(Surv(time, status) ~ a + site, data, hidden = 0, ...)
    length(serialize(net_strip(fit), NULL))
  }
  for (head in c("cox", "weibull")) expect_lt(size(5000, head = head), size(200, head = head) + 200)
})

test_that("every method and verb answers a stripped fit as before, or says what is gone", {
  withr::local_seed(1)
  cases <- strip_cases()
  data <- cases$data[-(1:3), ]
  registered <- getNamespaceInfo("survnet", "S3methods")
  own <- registered[registered[, 2] %in% c("net_fit", "survnet", "mlp_fit"), , drop = FALSE]
  answer <- function(call, fit) {
    text <- utils::capture.output(value <- withr::with_seed(1, suppressWarnings(call(fit))))
    text <- text[!startsWith(text, "Stripped:")]
    if (inherits(value, "ggplot")) value$data else if (inherits(value, "net_fit")) text else value
  }
  verbs <- list(
    net_score = function(fit) net_score(fit, data),
    net_effects = function(fit) {
      net_effects(fit, data, "a", "contrast", times = if (inherits(fit, "survnet")) 0.5)
    },
    net_importance = function(fit) net_importance(fit, data, repeats = 1),
    net_shap = function(fit) net_shap(fit, data[1:5, ])
  )
  # These give what they can.
  partial <- c("summary", "glance", "update", "axe_data", "axe_fitted")
  for (fit in cases$fits) {
    stripped <- net_strip(fit)
    served <- own[own[, 2] %in% class(fit), , drop = FALSE]
    methods <- lapply(paste(served[, 1], served[, 2], sep = "."), get, asNamespace("survnet"))
    calls <- c(stats::setNames(methods, served[, 1]), verbs)
    for (name in names(calls)) {
      before <- tryCatch(answer(calls[[name]], fit), error = function(error) NULL)
      if (is.null(before)) next
      after <- tryCatch(answer(calls[[name]], stripped), survnet_error_stripped = function(error) {
        if (name %in% c(names(verbs), "print", "coef", "vcov", "nobs")) stop(error)
        before
      })
      if (!name %in% partial) expect_equal(after, before, label = paste(name, "of", fit$head))
    }
  }
})

test_that("butcher strips a fit", {
  skip_if_not_installed("butcher")
  fit <- survnet(Surv(time, status) ~ age, lung, hidden = 0)
  expect_equal(butcher::butcher(fit), net_strip(fit), ignore_attr = TRUE)
  expect_error(net_strip(lm(mpg ~ wt, mtcars)), "must come from")
})
