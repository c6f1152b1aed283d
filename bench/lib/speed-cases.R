# The speed cases. Each is a function that returns result rows (see timing.R).

# Below 1 it shrinks the data, to try the benchmark out. Such figures say nothing of the targets.
size_scale <- as.numeric(Sys.getenv("BENCH_SCALE", "1"))
scaled <- function(rows) max(300, round(rows * size_scale))

workload <- function(rows, columns, hidden, batch_size, epochs) {
  network <- list(hidden = hidden, batch_size = min(batch_size, scaled(rows)), epochs = epochs)
  list(rows = scaled(rows), columns = columns, network = network)
}
clinical <- workload(1e4, 20, c(32, 32), 256, 20)

adam_options <- function(work, head = "cox") {
  options <- list(head = head, recipe = "plain", algorithm = "adam", activation = "relu")
  c(options, work$network, if (head != "cox") list(cuts = 20))
}

python_arguments <- function(work, head) {
  work$network$hidden <- I(work$network$hidden)
  c(work[c("rows", "columns")], head = head, work$network)
}

time_survnet <- function(rows, columns, options = list(), by = c("matrix", "formula")) {
  calls <- list(
    matrix = quote(survnet::survnet(x, y)),
    formula = quote(survnet::survnet(Surv(time, status) ~ ., data))
  )
  do.call(rbind, lapply(by, function(form) {
    data <- call("survival_data", rows, columns, form == "formula")
    time_r(form, data, rlang::call_modify(calls[[form]], !!!options))
  }))
}

# The time that a fit's matrix products would take at the best rate of a large sgemm.
sgemm_floor <- function(work, size = 3072) {
  widths <- c(work$columns, work$network$hidden, 1)
  products <- head(widths, -1) * widths[-1]
  # Forward, weight gradient and input gradient; the first layer needs no input gradient.
  flops <- 2 * work$rows * work$network$epochs * (3 * sum(products) - products[1])
  rate <- 2 * size^3 / min(time_python("sgemm", list(size = size))$seconds)
  data.frame(label = sprintf("sgemm, %.0f GFLOP/s", rate / 1e9), seconds = flops / rate, mb = NA)
}

training_case <- function(work, bounds, head = "cox", peers = c("PyTorch", "pycox"),
                          by = c("matrix", "formula"), sgemm_share = NULL) {
  function() {
    ours <- time_survnet(work$rows, work$columns, adam_options(work, head), by)
    theirs <- time_python("training", c(python_arguments(work, head), list(peers = I(peers))))
    rbind(versus(ours, theirs, bounds), if (!is.null(sgemm_share)) {
      limit <- sgemm_floor(work)
      result(ours, "share of the rate", limit$seconds / ours$seconds, ">=", sgemm_share, limit)
    })
  }
}

odd_case <- function(...) training_case(workload(...), NA, peers = "PyTorch", by = "matrix")

head_case <- function(head) training_case(clinical, c(pycox = 5), head, "pycox", "matrix")

curves_case <- function(head, rows) {
  function() {
    work <- workload(rows, 20, c(32, 32), 256, 1)
    options <- adam_options(work, head)
    fitter <- rlang::expr(function(d) survnet::survnet(Surv(time, status) ~ ., d, !!!options))
    ours <- time_r(
      "100 times", call("fitted_data", fitter, 1e4, work$rows, 100),
      quote(predict(fit, new, type = "survival", times = times))
    )
    versus(ours, time_python("curves", python_arguments(work, head)), c(pycox = 4))
  }
}

linear_case <- function() {
  rows <- scaled(1e6)
  peers <- rbind(
    time_r(
      "coxph", call("survival_data", rows, 20, TRUE), quote(coxph(Surv(time, status) ~ ., data))
    ),
    time_r("coxph.fit", call("survival_data", rows, 20), quote(
      coxph.fit(x, y, NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE)
    ))
  )
  ours <- time_survnet(rows, 20, list(hidden = 0))
  rbind(
    versus(ours[2, ], peers[1, ], c(coxph = 30)), versus(ours[1, ], peers[2, ], c(coxph.fit = 3))
  )
}

# A case of one call on each side, on the same data.
pair_case <- function(data, label, ours, peer, theirs, bound, blas = FALSE) {
  function() {
    versus(time_r(label, data, ours), time_r(peer, data, theirs, blas), setNames(bound, peer))
  }
}

# survnet gets the fewest iterations, on a ladder, that reach nnet's training loss after 200.
lbfgs_case <- function() {
  data <- call("regression_data", scaled(5000))
  inputs <- withr::with_seed(1, eval(data))
  loss <- function(call) {
    fit <- withr::with_seed(1, suppressWarnings(eval(call, inputs)))
    mean((inputs$data$y - predict(fit, inputs$data))^2)
  }
  theirs <- quote(nnet::nnet(y ~ ., data, size = 16, linout = TRUE, maxit = 200, trace = FALSE))
  ours <- function(epochs) {
    bquote(survnet::mlp_fit(
      y ~ ., data,
      recipe = "plain", algorithm = "lbfgs", epochs = .(epochs),
      hidden = 16, activation = "logistic"
    ))
  }
  goal <- loss(theirs)
  epochs <- Find(function(epochs) loss(ours(epochs)) <= goal, round(20 * 1.2^(0:25)))
  if (is.null(epochs)) stop("L-BFGS never reached nnet's loss of ", signif(goal, 4))
  pair_case(data, paste(epochs, "iterations"), ours(epochs), "nnet", theirs, 10)()
}

threads_case <- function() {
  on_threads <- function(n) {
    timing <- time_survnet(scaled(1e4), 20, list(threads = n), "formula")
    replace(timing, "label", paste("threads =", n))
  }
  versus(on_threads(2), on_threads(1), c("threads = 1" = 1.7))
}

support_case <- function(file) {
  function() {
    data <- call("read_deepsurv", file)
    ours <- time_r("data frame", data, quote(survnet::survnet(x, y)))
    versus(ours, time_python("early_stopped", list(file = file)), c(pycox = 3))
  }
}

# Ten times the rows should cost about ten times as much: 13 leaves room for sorting and caches.
growth_case <- function(options, most_seconds = NA) {
  function() {
    small <- time_survnet(scaled(1e5), 50, options, "formula")
    small$label <- "a tenth of the rows"
    large <- time_survnet(scaled(1e6), 50, options, "formula")
    rbind(
      if (!is.na(most_seconds)) result(large, "seconds", large$seconds, "<=", most_seconds),
      result(large, "growth in time", large$seconds / small$seconds, "<=", 13, small),
      result(large, "growth in memory", large$mb / small$mb, "<=", 13, small)
    )
  }
}

one_epoch <- adam_options(workload(1e6, 50, c(32, 32), 1024, 1))

memory_case <- function() {
  ours <- time_survnet(scaled(5e6), 50, one_epoch)
  result(ours, "memory over input size", ours$mb / (scaled(5e6) * 52 * 8 / 2^20), "<=", 1)
}

speed_cases <- function(folder = NULL) {
  heads <- c("piecewise", "logistic_hazard", "deephit")
  cox_fitter <- quote(function(d) coxph(Surv(time, status) ~ ., d, x = TRUE))
  default_fitter <- quote(function(d) survnet::survnet(Surv(time, status) ~ ., d))
  c(
    train_tutorial = training_case(workload(1000, 2, c(10, 5), Inf, 250), c(PyTorch = 20)),
    train_clinical = training_case(clinical, c(PyTorch = 15, pycox = 5)),
    train_registry = training_case(workload(2e5, 50, c(128, 64), 1024, 3), c(PyTorch = 4)),
    train_omics = training_case(workload(1000, 5000, c(128, 32), 128, 20), c(PyTorch = 2)),
    train_wide = training_case(
      workload(5e4, 100, c(512, 512), 1024, 2), c(PyTorch = 1.3),
      sgemm_share = 0.8
    ),
    odd_small = odd_case(3001, 7, c(13, 9, 5), 97, 15),
    odd_medium = odd_case(70001, 33, c(100, 50), 777, 2),
    odd_shallow = odd_case(1777, 1234, 77, 333, 15),
    setNames(lapply(heads, head_case), paste0("head_", heads)),
    setNames(lapply(c("cox", heads), curves_case, 1e4), paste0("curves_", c("cox", heads))),
    curves_large = curves_case("cox", 1e5),
    linear_cox = linear_case,
    linear_strata = pair_case(
      call("registry_data", scaled(1e6), 20),
      "formula", quote(survnet::survnet(formula, data, weights = weight, hidden = 0)),
      # Fractional weights would otherwise make coxph work out a robust variance too.
      "coxph", quote(coxph(formula, data, weights = weight, robust = FALSE)), 10
    ),
    rprop = pair_case(
      call("regression_data", scaled(5000)),
      "500 steps", quote(survnet::mlp_fit(
        y ~ ., data,
        hidden = 16, algorithm = "rprop+", stepmax = 500, threshold = 1e-10
      )),
      "neuralnet", quote(neuralnet::neuralnet(y ~ ., data, 16, stepmax = 500, threshold = 1e-10)),
      10,
      blas = TRUE
    ),
    lbfgs = lbfgs_case,
    predict_one_row = function() {
      one_row <- function(label, fitter) {
        data <- call("fitted_data", fitter, 1000, 1, 1)
        time_r(label, data, quote(for (i in 1:200) predict(fit, new)))
      }
      peer <- one_row("predict.coxph", cox_fitter)
      versus(one_row("200 calls", default_fitter), peer, c(predict.coxph = 1))
    },
    survnetfit = pair_case(
      quote(tutorial_data()),
      "250 steps", quote(survnet::survnetfit(
        c(10, 5, 1), x, delta, time, 0.1, 250,
        verbose = FALSE, ll = 0.5, leaky = 0.1
      )),
      "base R", quote(
        base_r_survnetfit(survnet::weightinit(c(10, 5, 1), 2, 0.5), x, delta, time, 0.1, 250, 0.1)
      ),
      10,
      blas = TRUE
    ),
    net_score = pair_case(
      call("fitted_data", cox_fitter, 2000, scaled(1e5), 3),
      "3 times", quote(survnet::net_score(fit, new, times, metrics = c("auc", "brier"))),
      "Score", quote(riskRegression::Score(
        list(fit), Surv(time, status) ~ 1, new,
        times = times, metrics = c("auc", "brier"), null.model = FALSE
      )),
      2
    ),
    default_threads = threads_case,
    default_support = if (!is.null(folder)) support_case(file.path(folder, "support.csv")),
    default_million = growth_case(list(), most_seconds = 60),
    plain_million = growth_case(one_epoch),
    plain_memory = memory_case
  )
}
