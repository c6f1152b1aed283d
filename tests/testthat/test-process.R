seeded_scores <- function(seed, data) {
  set.seed(seed)
  fit <- survnet::survnet(Surv(rtime, recur) ~ age + size + nodes, data, hidden = 16, ensemble = 2,
                          epochs = 3, threads = 2)
  predict(fit, data)
}
environment(seeded_scores) <- globalenv()

test_that("fits work in forked children after a threaded fit", {
  skip_on_os("windows")
  found <- in_new_process(function(scores, data) {
    list(
      parent = lapply(1:2, scores, data),
      children = parallel::mclapply(1:2, scores, data, mc.cores = 2)
    )
  }, seeded_scores, rotterdam, timeout = 60)
  expect_identical(found$children, found$parent)
})

test_that("fits work on future workers", {
  skip_if_not_installed("future")
  withr::local_preserve_seed()
  before <- future::plan(future::cluster, workers = "localhost")
  withr::defer(future::plan(before))
  data <- rotterdam
  remote <- future::future(seeded_scores(1, data), seed = NULL)
  expect_identical(future::value(remote), seeded_scores(1, data))
})

test_that("an interrupt stops training within a second, and leaks no memory or threads", {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("callr")
  # By default glibc keeps freed blocks in each thread's arena, which would look like a leak.
  withr::local_envvar(MALLOC_MMAP_THRESHOLD_ = 65536)
  session <- callr::r_session$new()
  withr::defer(session$close())
  session$run(function() {
    x <- matrix(rnorm(2e4), ncol = 20)
    y <- survival::Surv(rexp(nrow(x)))
    train <- function(epochs) {
      survnet::survnet(x, y, recipe = "plain", hidden = c(1024, 1024), epochs = epochs,
                       threads = 2, verbose = FALSE)
    }
    assign("train", train, globalenv())
    train(1)$epochs
  })
  interrupted <- function() {
    session$call(function() tryCatch(get("train")(1e6), interrupt = function(signal) Sys.time()))
    Sys.sleep(0.6)
    sent <- Sys.time()
    session$interrupt()
    expect_identical(session$poll_process(20000), "ready")
    delay <- as.numeric(session$read()$result - sent, units = "secs")
    session$run(gc)
    handle <- session$as_ps_handle()
    c(delay = delay, bytes = ps::ps_memory_info(handle)[["rss"]],
      threads = ps::ps_num_threads(handle))
  }
  rounds <- replicate(8, interrupted())
  expect_lt(max(rounds["delay", ]), 1)
  # A run holds over 16 megabytes of weights and their moments, and four runs lie between these.
  expect_lt(min(rounds["bytes", 7:8]) - max(rounds["bytes", 1:3]), 3e7)
  expect_lte(rounds["threads", 8], rounds["threads", 1])
})

test_that("a thousand fits, and failures among them, leave memory flat", {
  skip_on_cran()
  skip_if_not_installed("ps")
  usage <- in_new_process(function() {
    x <- matrix(rnorm(6000), ncol = 20)
    y <- survival::Surv(rexp(nrow(x)))
    measure_after <- function(fits) {
      for (i in seq_len(fits)) {
        fit <- survnet::survnet(x, y, hidden = 8, ensemble = 2, epochs = 1, threads = 2)
        if (i %% 25 == 0) {
          fit$model$members[[1]]$weight <- NULL
          try(predict(fit, x), silent = TRUE)
          gc()
        }
      }
      c(bytes = ps::ps_memory_info()[["rss"]], threads = ps::ps_num_threads())
    }
    cbind(measure_after(100), measure_after(1000))
  })
  # To leak the engine's copy of x would cost 24 megabytes.
  expect_lt(diff(usage["bytes", ]), 5e6)
  expect_lte(diff(usage["threads", ]), 2)
})

test_that("inputs are never modified", {
  skip_if_not_installed("data.table")
  data <- patients()
  data$dose[3] <- NA
  inputs <- list(
    table = data.table::as.data.table(data), x = cbind(data$age, 1 / data$age),
    y = Surv(data$time, data$status), weights = data$age / 60, options = net_control(epochs = 50)
  )
  inputs$fit <- quick_survnet(Surv(time, status) ~ ., inputs$table, weights = inputs$weights)
  before <- serialize(inputs, NULL)
  with(inputs, {
    predict(fit, table, "survival", times = 10)
    predict(survnet(x, y, weights = weights, hidden = 0, control = options), x)
    predict(mlp_fit(x, weights, precision = "double", ensemble = 1, control = options), x)
    cox_loglik(y, weights, weights)
  })
  expect_identical(serialize(inputs, NULL), before)
})
