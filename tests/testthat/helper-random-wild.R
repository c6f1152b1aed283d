# Degenerate data, options that clash and malformed values. A call on these may well be refused.

wild_column <- function(n) {
  levels <- function(k) sample(letters[seq_len(k)], n, replace = TRUE)
  value <- sometimes(0.5, rnorm(n), pick(
    rnorm(n) * 10^sample(c(-300, -9, 9, 150, 300), 1), rnorm(n) + 1e9, exp(8 * rnorm(n)),
    rpois(n, 2), runif(n) > 0.5, levels(3), levels(1), factor(levels(2), c("z", "b", "a")),
    ordered(levels(4)), rep(1, n), rep(NA, n), as.Date("2020-01-01") + rpois(n, 400),
    as.difftime(runif(n), units = "days"), I(matrix(rnorm(2 * n), n)), paste0("id", seq_len(n)),
    sample(c("a", "A ", "", "n/a", "\xe9"), n, replace = TRUE)
  ))
  if (runif(1) < 0.15) value[sample(n, n %/% 5)] <- NA
  sometimes(0.98, value, pick(
    replace(rnorm(n), 1, Inf), I(as.list(seq_len(n))), complex(n), raw(n), paste0(seq_len(n), ",5")
  ))
}

wild_frame <- function() {
  n <- sometimes(0.9, sample(12:40, 1), sample(1:5, 1))
  time <- pick(rexp(n), rexp(n), rpois(n, 3) + 1, rpois(n, 1), rexp(n) * 1e9, rexp(n) * 1e-9)
  status <- sometimes(0.9, rbinom(n, 1, 0.7), pick(numeric(n), rep(1, n), seq_len(n) == 1))
  structure(class = "data.frame", row.names = seq_len(n), list(
    time = time, status = status, start = time * runif(n), u = runif(n), v = rnorm(n),
    cause = factor(status * sample(2, n, replace = TRUE), 0:2), y = rnorm(n) * pick(1, 1, 1e9),
    class = sample(c("p", "q", "r"), n, replace = TRUE), group = rep_len(1:4, n),
    a = wild_column(n), b = wild_column(n), "c {d} %s" = wild_column(n)
  ))
}

wild_formula <- function(survival) {
  lhs <- if (survival) {
    sometimes(0.6, "Surv(time, status)", pick(
      "Surv(start, time, status)", "Surv(time, cause)", "Surv(start, time, cause)", "Surv(time)",
      "Surv(start, ifelse(status > 0, time, NA), type = 'interval2')", "Surv(time, a)"
    ))
  } else {
    pick("y", "y", "status", "class", "cause", "y + u", "status + I(y > 0)", "a", "u",
         "cbind(status, group)", "cbind(time, start)")
  }
  terms <- c(
    "a", "b", "v", "`c {d} %s`", "a:b", "v * a", "log(u)", "poly(v, 2)", "splines::ns(v, 2)",
    "scale(a)", "factor(b)", "strata(group)", "strata(a, b)", "offset(u)", "offset(a)", "1", "0",
    "absent", ". - y - start - cause", "linear(v)", "linear(a)", "cluster(group)"
  )
  chosen <- sample(terms, sample(3, 1), prob = rep(c(8, 2, 1), c(4, 5, 13)))
  as.formula(paste(lhs, "~", paste(chosen, collapse = " + ")), globalenv())
}

wild_options <- function() {
  options <- list(
    recipe = pick("auto", "plain"), activation = sample(activations, 1),
    algorithm = pick("adam", "sgd", "lbfgs", sample(neuralnet_algorithms, 1)),
    learn_rate = 10^sample(-4:6, 1), batch_size = sample(c(1, 2, 7, 1000), 1),
    dropout = pick(0, 0.5, 0.99), penalty = pick(0, 0.01, 1e6), validation = pick(0, 0.2, 0.95),
    patience = pick(1, 5), standardize = pick(TRUE, FALSE), precision = pick("single", "double")
  )
  hidden <- pick(0, 0, 1, 4, c(3, 2))
  c(options[runif(length(options)) < 0.12], list(
    hidden = hidden, epochs = pick(1, 3, 12), threads = pick(1, 2),
    ensemble = if (hidden[1] > 0) pick(1, 2)
  ))
}

malformed_value <- function() {
  pick(
    NULL, NA, NA_real_, NA_character_, NaN, Inf, -Inf, -1, 0, 0.5, 2.5, 1e300, "", "text", "\xff",
    "%s%n {stop()}", TRUE, character(), numeric(), c(1, NA), c(2, 1), c("a", "b"), list(), list(1),
    list(a = NULL), matrix(1:4, 2), matrix(0, 0, 0), array(1, c(1, 1, 1)), factor("a"), 1i, raw(1),
    data.frame(), data.frame(a = 1), sum, ~a, Sys.Date(), emptyenv(), Surv(1:2),
    structure(list(), class = c("survnet", "net_fit"))
  )
}

wild_fit_arguments <- function(survival, data = wild_frame()) {
  formula <- wild_formula(survival)
  input <- sometimes(0.8, list(formula = formula, data = data), list(
    x = pick(data[c("a", "b")], as.matrix(data[c("u", "v")]), data$a),
    y = if (survival) Surv(data$time, data$status) else pick(data$y, data$class)
  ))
  extras <- list(
    head = if (survival) sometimes(0.6, sample(heads_that_can("survival"), 1)),
    family = if (!survival) sometimes(0.3, sample(families, 1)),
    tau = if (!survival) sometimes(0.1, runif(2)),
    ties = if (survival) sometimes(0.1, "breslow"),
    weights = sometimes(0.15, pick(data$u, data$group - 1, data$u * 1e12)),
    subset = sometimes(0.1, pick(data$u > 0.2, sample(nrow(data), replace = TRUE))),
    id = sometimes(0.1, pick(data$group, data$class)),
    na.action = sometimes(0.15, pick(na.omit, na.exclude, na.pass, na.fail)),
    rep = if (!survival) sometimes(0.03, 2), linear.output = if (!survival) sometimes(0.05, FALSE)
  )
  Filter(Negate(is.null), c(input, extras, wild_options()))
}

wild_problem <- function(survival) {
  data <- wild_frame()
  arguments <- wild_fit_arguments(survival, data)
  list(data = arguments[["x"]] %||% data, arguments = arguments)
}

# Few of a fit's rows or none, or another table, at times that may lie outside its follow-up.
wild_rows <- function(case) {
  n <- NROW(case$data)
  rows <- pick(seq_len(n), seq_len(n), 1, integer(), sample(n, 5, replace = TRUE))
  case$data <- sometimes(0.9, take_rows(case$data, rows), wild_frame())
  case["y"] <- list(if (!is.null(case[["y"]])) take_rows(case[["y"]], rows))
  case["times"] <- list(if (!is.null(case[["times"]])) case$times * pick(1, 0, 10))
  case
}
