learned_data <- function(n = 3000) {
  set.seed(1)
  data <- data.frame(
    rising = rnorm(n), bowl = rnorm(n), idle = rnorm(n), a = rnorm(n), b = rnorm(n),
    arm = factor(sample(c("none", "low", "high"), n, TRUE), c("none", "low", "high"))
  )
  data$truth <- 0.8 * data$rising + 0.4 * data$bowl^2 + c(0, -0.3, -0.9)[data$arm] +
    0.6 * data$a * data$b
  data$y <- data$truth + rnorm(n, sd = 0.5)
  data
}

test_that("summary gives each variable's strength, shape and effect, and what interactions add", {
  data <- learned_data()
  fit <- mlp_fit(y ~ . - truth, data, threads = 1)
  found <- summary(fit)
  effects <- split(found$effects, found$effects$variable)
  expect_identical(vapply(effects[c("rising", "bowl", "idle", "arm")], `[[`, "", "shape"),
                   c(rising = "rising", bowl = "U-shaped", idle = "flat", arm = "3 levels"))
  expect_equal(effects$rising$strength, 0.8, tolerance = 0.05)
  expect_equal(effects$rising$effect, 0.8 * IQR(data$rising), tolerance = 0.05)
  expect_identical(effects$arm$contrast, "none vs high")
  expect_equal(effects$arm$effect, 0.9, tolerance = 0.1)
  additive <- lm(predict(fit) ~ poly(rising, 5) + poly(bowl, 5) + poly(a, 5) + poly(b, 5) + arm,
                 data)
  expect_equal(found$interactions, 1 - summary(additive)$r.squared, tolerance = 0.1)
  expect_gt(found$interactions, 0.7 * 0.36 / var(data$truth))
  expect_equal(found$held_out[["RMSE"]], 0.5, tolerance = 0.08)
  expect_output(print(found), "held out in training: RMSE")
})

test_that("the held-out score is not flattered by noise columns", {
  scores <- vapply(1:4, function(seed) {
    set.seed(seed)
    found <- summary(survnet(matrix(rnorm(200 * 40), 200), Surv(rexp(200)), threads = 1))
    c(found$held_out[["concordance"]], found$training[["concordance"]])
  }, c(0, 0))
  expect_lt(mean(scores[1, ]), 0.53)
  expect_gt(mean(scores[2, ]), 0.58)
})

test_that("terms add up to the score, and have mean zero in the training rows", {
  set.seed(1)
  for (head in c("cox", "weibull")) {
    for (formula in list(~ age + sex + factor(ph.ecog), ~ age + linear(sex))) {
      fit <- survnet(update(formula, Surv(time, status) ~ .), lung, head, threads = 1)
      terms <- predict(fit, lung, type = "terms")
      expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit, lung))
      expect_lt(max(abs(colMeans(terms))), 0.01)
      expect_lt(cor(terms[, 2], lung$sex), -0.99)
    }
  }
})

test_that("plot draws the effects that were asked for", {
  data <- learned_data(1000)
  fit <- mlp_fit(y ~ . - truth, data, threads = 1)
  drawn <- plot(fit, variables = "rising")$data
  expect_equal(drawn$estimate, 0.8 * (drawn$value - mean(data$rising)), tolerance = 0.1)
  expect_setequal(levels(plot(fit)$data$variable), names(data)[1:6])
  expect_abort(plot(fit, variables = "risng"), "rising")
  expect_abort(plot(mlp_fit(y ~ rising, data, recipe = "plain", epochs = 1), "effects"), "default")
})
