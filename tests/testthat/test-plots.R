cohort <- simulated_cohort(150, causes = 2)

test_that("curves are the fit's predictions, with a panel for each cause", {
  fit <- survnet(Surv(time, event) ~ x + site, cohort, hidden = 0)
  plot <- plot(fit, newdata = cohort[1:2, ], times = c(0, 0.5, 1))
  expect_draws(plot)
  expect_equal(
    plot$data$value[plot$data$cause == "death"],
    as.vector(predict(fit, cohort[1:2, ], type = "cif", times = c(0, 0.5, 1), cause = "death"))
  )
  expect_draws(plot(fit, "survival", cohort[1:20, ], given = 0.5))
  varying <- survnet(Surv(start, stop, event) ~ transplant, heart, hidden = 0)
  expect_equal(levels(plot(varying, newdata = heart[3:6, ], id = id)$data$row), c("3", "4"))
  expect_error(plot(fit, "survival"), "newdata", class = "survnet_error")
  expect_error(plot(fit, "roc"), "roc", class = "survnet_error")
})

test_that("the history shows both losses", {
  fit <- mlp_fit(x ~ time, cohort, control = quick)
  plot <- plot(fit, "history")
  expect_draws(plot)
  expect_equal(plot$data$loss, c(fit$history$training, fit$history$validation))
})

test_that("the diagram draws a small network whole and the strongest units of a wide one", {
  small <- mlp_fit(site ~ x + z, cohort, recipe = "plain", hidden = 2, epochs = 5)
  plot <- plot(small)
  expect_draws(plot)
  expect_equal(plot$data$label, c("x", "z", "", "", "a", "b", "c"))
  weights <- unlist(lapply(net_layers(small), function(layer) layer[-1, ]))
  expect_equal(sort(plot$layers[[1]]$data$weight), sort(unname(weights)))

  withr::local_seed(1)
  x <- matrix(rnorm(6000), 200, dimnames = list(NULL, paste0("gene ", 1:30)))
  fit <- mlp_fit(x, 3 * x[, 25], hidden = c(100, 50), ensemble = 2, threads = 1)
  wide <- plot(fit, max_units = 5)
  expect_draws(wide)
  expect_equal(as.vector(table(wide$data$x)), c(5, 5, 5, 1))
  expect_true("gene 25" %in% wide$data$label)
})

test_that("every verb's result prints and draws", {
  withr::local_seed(1)
  formula <- Surv(time, status == 1) ~ x + z + site
  fit <- survnet(formula, cohort, hidden = 0)
  classes <- mlp_fit(site ~ x + z, cohort, hidden = 0)
  scores <- list(
    net_score(list(network = fit, cox = coxph(formula, cohort)), cohort), net_score(classes, cohort)
  )
  results <- c(scores, list(
    net_cv(fit, cohort, folds = 2),
    net_tune(fit, cohort, list(head = c("cox", "weibull")), folds = 2),
    net_importance(fit, cohort),
    net_effects(fit, cohort),
    net_effects(fit, cohort, "x", times = c(0.5, 1), resamples = 3),
    net_effects(classes, cohort, type = "contrast"),
    net_bootstrap(fit, cohort, cohort[1:2, ], times = c(0.5, 1), resamples = 3),
    net_bootstrap(classes, cohort, cohort[1:2, ], resamples = 3)
  ))
  for (result in results) {
    expect_s3_class(result, "data.frame")
    expect_output(print(result), substr(attr(result, "heading"), 1, 20), fixed = TRUE)
    expect_draws(plot(result))
  }
  for (score in scores) for (curve in c("calibration", "decision")) expect_draws(plot(score, curve))
})

test_that("a group is labelled with its column", {
  data <- simulated_cohort(200)
  score <- net_score(linear_cox(data, Surv(time, status) ~ x), data, times = 1, by = z)
  expect_identical(levels(plot(score, "calibration")$data$panel), paste("Time 1, z =", 0:1))
  expect_true("z = 0, overall" %in% plot(score)$data$line)
})
