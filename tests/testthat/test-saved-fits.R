saved <- do.call(c, lapply(Sys.glob(test_path("fixtures", "format-*.rds")), readRDS))

predict_saved <- function(case, fit = case$fit) do.call(predict, c(list(fit), case$arguments))

test_that("a saved fit of every kind still gives its predictions", {
  expect_setequal(vapply(saved, function(case) case$fit$head, ""), names(head_table()))
  for (name in names(saved)) {
    expect_equal(predict_saved(saved[[name]]), saved[[name]]$expected, tolerance = 1e-5,
                 label = name)
    expect_output(print(saved[[name]]$fit))
  }
})

test_that("a fit of format 1 prints, scores and shows its weights as it did", {
  record <- readRDS(test_path("fixtures", "results-of-format-1.rds"))
  for (name in names(record$results)) {
    fit <- saved[[name]]$fit
    was <- record$results[[name]]
    expect_identical(capture.output(print(fit)), was$printed)
    score <- do.call(net_score, c(list(fit, record$data), was$scored))
    expect_equal(score$estimate, was$scores, tolerance = 1e-5, label = name)
    expect_equal(
      list(coef = coef(fit), fitted = fitted(fit), residuals = residuals(fit)),
      was[c("coef", "fitted", "residuals")], label = name
    )
  }
})

test_that("a newer or damaged fit is refused", {
  for (case in saved[c("linear", "binary")]) {
    changed <- function(...) predict_saved(case, modifyList(case$fit, list(...)))
    expect_abort(changed(format = format_version + 1), "newer")
    for (part in c("format", "model", "blueprint", "head")) {
      expect_abort(do.call(changed, setNames(list(NULL), part)), "damaged")
      expect_abort(do.call(changed, setNames(list("x"), part)), "damaged")
    }
    for (part in c("columns", "inputs", "encoders", "first", "coded", "variables", "formula")) {
      expect_abort(changed(blueprint = setNames(list(NULL), part)), "damaged")
    }
  }
})

test_that("no edit of the weights, or of anything else that the engine reads, can crash R", {
  leaves <- function(node, path = integer()) {
    if (!is.list(node)) {
      return(list(path))
    }
    do.call(c, lapply(seq_along(node), function(i) leaves(node[[i]], c(path, i))))
  }
  edits <- list(
    function(x) NULL, function(x) x[-1], function(x) c(x, x), function(x) "text",
    function(x) replace(x, 1, NA), function(x) replace(x, 1, -1), function(x) replace(x, 1, 2^40)
  )
  kinds <- if (nzchar(Sys.getenv("SURVNET_RANDOM_CASES"))) names(saved) else "cox"
  for (case in saved[kinds]) {
    case$fit <- check_fit(case$fit)
    faults <- character()
    for (path in leaves(case$fit$model)) {
      for (edit in edits) {
        fit <- case$fit
        fit$model[[path]] <- edit(fit$model[[path]])
        result <- attempt(predict_saved(case, fit))
        faults <- c(faults, faults_in(result, list(valid = FALSE)))
      }
    }
    expect_identical(unique(faults), character())
  }
})

test_that("a fit holds no predictor values and nothing of its caller's frame", {
  marker <- 12345.6789
  fits <- local({
    data <- patients()
    data$dose[5] <- marker
    bystander <- rep(marker, 10)
    double <- function(x) 2 * x
    formula <- Surv(time, status) ~ double(age) + dose + arm
    options <- list(hidden = 2, ensemble = 1, epochs = 2, threads = 1)
    y <- Surv(data$time, data$status)
    list(
      survnet(formula, data, control = options),
      survnet(Surv(time, status) ~ data$dose, data, control = options),
      do.call(survnet, c(list(formula, data, subset = data$dose > 0, id = data$dose), options)),
      do.call(survnet, c(list(data[3:5], y), options)),
      do.call("mlp_fit", c(list(x = as.matrix(data[3:4]), y = data$arm), options)),
      do.call(mlp_fit, c(list(age ~ ., data, na.action = na.omit), options))
    )
  })
  for (fit in fits) {
    expect_length(grepRaw(writeBin(marker, raw(), endian = "big"), serialize(fit, NULL),
                          fixed = TRUE), 0)
  }
})

test_that("a new process gives identical predictions, with the caller's functions and constants", {
  data <- patients()
  fit_in_function <- function() {
    power <- 2
    knots <- c(55, 65)
    ns <- splines::ns
    raise <- function(x, times = power) if (times == 0) 1 else x * raise(x, times - 1)
    score <- function(x) raise(x) / 10
    quick_survnet(Surv(time, status) ~ score(dose) + ns(age, knots = knots) + strata(arm), data)
  }
  fits <- list(fit_in_function(), linear_cox(data))
  file <- withr::local_tempfile()
  saveRDS(fits, file)
  found <- in_new_process(function(file, data) {
    loadNamespace("survnet")
    list2env(list(power = 7, knots = 1, raise = sqrt, age = data$dose), globalenv())
    lapply(readRDS(file), predict, data, "survival", times = c(10, 50))
  }, file, data)
  expect_identical(found, lapply(fits, predict, data, "survival", times = c(10, 50)))
})
