# Random data, options and malformed values, and the judge of what a call made of them.

pick <- function(...) ...elt(sample.int(...length(), 1))

sometimes <- function(chance, value, otherwise = NULL) if (runif(1) < chance) value else otherwise

random_column <- function(n) {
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

random_frame <- function() {
  n <- sometimes(0.9, sample(12:40, 1), sample(1:5, 1))
  time <- pick(rexp(n), rexp(n), rpois(n, 3) + 1, rpois(n, 1), rexp(n) * 1e9, rexp(n) * 1e-9)
  status <- sometimes(0.9, rbinom(n, 1, 0.7), pick(numeric(n), rep(1, n), seq_len(n) == 1))
  structure(class = "data.frame", row.names = seq_len(n), list(
    time = time, status = status, start = time * runif(n), u = runif(n), v = rnorm(n),
    cause = factor(status * sample(2, n, replace = TRUE), 0:2), y = rnorm(n) * pick(1, 1, 1e9),
    class = sample(c("p", "q", "r"), n, replace = TRUE), group = rep_len(1:4, n),
    a = random_column(n), b = random_column(n), "c {d} %s" = random_column(n)
  ))
}

random_formula <- function(survival) {
  lhs <- if (survival) {
    sometimes(0.6, "Surv(time, status)", pick(
      "Surv(start, time, status)", "Surv(time, cause)", "Surv(start, time, cause)", "Surv(time)",
      "Surv(start, ifelse(status > 0, time, NA), type = 'interval2')", "Surv(time, a)"
    ))
  } else {
    pick("y", "y", "status", "class", "cause", "y + u", "status + I(y > 0)", "a")
  }
  terms <- c(
    "a", "b", "v", "`c {d} %s`", "a:b", "v * a", "log(u)", "poly(v, 2)", "splines::ns(v, 2)",
    "scale(a)", "factor(b)", "strata(group)", "strata(a, b)", "offset(u)", "offset(a)", "1", "0",
    "absent", ". - y - start - cause"
  )
  chosen <- sample(terms, sample(3, 1), prob = rep(c(8, 2, 1), c(4, 5, 10)))
  as.formula(paste(lhs, "~", paste(chosen, collapse = " + ")), globalenv())
}

random_options <- function() {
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

# The value of `code` or its error. Warnings and output are not what these tests judge.
attempt <- function(code) {
  withr::local_options(rlang_trace_top_env = environment())
  withr::local_output_sink(nullfile())
  tryCatch(suppressMessages(suppressWarnings(code)), error = identity)
}

# What is wrong with a result, or NULL. NA may stand for what is missing or undefined.
fault_in <- function(result) {
  if (inherits(result, "error")) {
    ours <- inherits(result, c("survnet_error", "rlib_error_package_not_found")) &&
      !inherits(result, "survnet_error_internal")
    return(if (!ours) conditionMessage(result))
  }
  if (inherits(result, "summary.net_fit")) result <- result$training
  if (inherits(result, "net_fit")) {
    result$na.action <- NULL
    scores <- attempt(predict(result))
    if (!is.numeric(scores) || anyNA(scores)) {
      return("The fit cannot predict its own rows.")
    }
    result <- list(result$model$members, scores)
  }
  numbers <- rapply(list(result), as.double, c("numeric", "matrix"), how = "unlist")
  if (any(is.nan(numbers) | is.infinite(numbers))) "The result is not finite."
}
