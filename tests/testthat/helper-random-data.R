# Random data, and ways to fit it that the help pages allow.

pick <- function(...) ...elt(sample.int(...length(), 1))

sometimes <- function(chance, value, otherwise = NULL) if (runif(1) < chance) value else otherwise

without_nulls <- function(arguments) Filter(Negate(is.null), arguments)

random_column <- function(n) {
  levels <- function(k) sample(rep_len(letters[seq_len(k)], n))
  value <- pick(
    rnorm(n), rnorm(n) * 10^pick(-6, 6), rnorm(n) + 1e6, exp(rnorm(n)), rpois(n, 2), runif(n) > 0.5,
    levels(3), factor(levels(2), c("z", "b", "a")), ordered(levels(4)),
    as.Date("2020-01-01") + rpois(n, 400), as.difftime(runif(n), units = "days"),
    sample(c("Malm\u00f6", "{x} %s"), n, replace = TRUE)
  )
  if (runif(1) < 0.2) value[sample(n, 3)] <- NA
  value
}

# Every outcome depends on `v`. The columns are those of wild_frame(), and more.
random_frame <- function(n = sample(70:110, 1)) {
  v <- rnorm(n)
  u <- runif(n, 0.5, 2)
  time <- rexp(n, exp(v / 2))
  time <- pick(time, time * 365, ceiling(10 * time))
  status <- rbinom(n, 1, 0.75)
  trials <- rpois(n, 4) + 1
  data.frame(
    time, status, start = time * runif(n) * rbinom(n, 1, 0.4), u, v,
    cause = factor(status * sample(2, n, replace = TRUE), 0:2, c("none", "ill", "dead")),
    y = (v + rnorm(n)) * pick(1, 1e6), count = rpois(n, u * exp(1 + v / 2)),
    trials, yes = rbinom(n, trials, plogis(v)), group = rep_len(1:2, n), subject = seq_len(n),
    class = c("p", "q", "r")[findInterval(v + 2 * rnorm(n), c(-1, 1)) + 1],
    a = random_column(n), b = random_column(n), "c {d} %s" = random_column(n), check.names = FALSE
  )
}

# Those who fall ill are followed on, in a second row.
with_moves <- function(data) {
  later <- data[data$cause == "ill", ]
  later$start <- later$time
  later$time <- later$time * (1 + rexp(nrow(later)))
  later$cause[] <- sample(c("none", "dead", "dead"), nrow(later), replace = TRUE)
  data$start <- 0
  rbind(data, later, make.row.names = FALSE)
}

# A model's outcome, as text, the terms that only some models take, and its own arguments.
random_survival_model <- function() {
  head <- sometimes(0.3, "cox", sample(heads_that_can("survival"), 1))
  can <- function(...) all(head_table()[[head]][c(...)])
  if (can("states") && runif(1) < 0.2) {
    return(list(outcome = "Surv(start, time, cause)", moves = TRUE,
                arguments = list(id = quote(subject))))
  }
  outcomes <- c(
    if (!can("subdistribution")) {
      c(rep("Surv(time, status)", 3), if (can("entry")) "Surv(start, time, status)")
    },
    if (can("causes")) "Surv(time, cause)",
    if (can("interval")) "Surv(time, ifelse(status > 0, 2 * time, NA), type = 'interval2')"
  )
  list(
    outcome = sample(outcomes, 1),
    terms = c(if (can("strata")) "strata(group)", if (can("offset")) "offset(log(u))"),
    arguments = list(
      head = head, ties = if (can("proportional")) sometimes(0.2, "breslow"),
      cause = if (can("subdistribution")) pick("ill", "dead")
    )
  )
}

random_perceptron_model <- function() {
  model <- function(outcome, ..., terms = "offset(log(u))") {
    list(outcome = outcome, terms = terms, arguments = list(...))
  }
  pick(
    model("y"), model("y + time"), model("count", family = gaussian),
    model("status", family = "binomial"), model("I(y > 0)"), model("status + I(y > 0)"),
    model("class", terms = NULL), model("cause", family = "multinomial", terms = NULL),
    model("cbind(yes, trials - yes)", family = binomial()),
    model("yes / trials", family = binomial, weights = quote(trials)),
    model("count", family = poisson), model("y", family = "quantile"),
    model("y", family = "quantile", tau = runif(sample(3, 1), 0.1, 0.9))
  )
}

random_options <- function() {
  network <- function(...) list(hidden = pick(1, 4, c(3, 2)), epochs = pick(3, 12), ...)
  options <- pick(
    list(hidden = 0), list(hidden = 0), list(hidden = 0, penalty = 0.1),
    network(ensemble = 2),
    network(ensemble = 2, dropout = 0.2, validation = 0.3, patience = 2),
    network(recipe = "plain", algorithm = pick("adam", "sgd"), batch_size = pick(16, Inf),
            activation = sample(activations, 1), precision = pick("single", "double")),
    network(recipe = "plain", algorithm = pick("lbfgs", "rprop+", "rprop-"), penalty = 0.01)
  )
  c(options, threads = pick(1, 2))
}

# The `data`, and the `arguments` that fit it. As in a user's call, they name their columns.
random_problem <- function(survival) {
  model <- if (survival) random_survival_model() else random_perceptron_model()
  data <- if (isTRUE(model$moves)) with_moves(random_frame()) else random_frame()
  arguments <- c(without_nulls(model$arguments), random_options())
  if (runif(1) < 0.15 && !any(c("id", "weights") %in% names(arguments)) &&
        !grepl(" + ", model$outcome, fixed = TRUE)) {
    x <- cbind(v = data$v, code = rbinom(nrow(data), 1, 0.3), u = data$u)
    x <- pick(x, Matrix::Matrix(x, sparse = TRUE), data[c("v", "a")])
    y <- unclass_as_is(eval(str2lang(model$outcome), data))
    return(list(data = x, arguments = c(list(x = x, y = y), arguments)))
  }
  terms <- c(
    pick("v", "v", "poly(v, 2)", "splines::ns(v, 2)", "scale(v)", "v * u", "linear(v)"),
    sample(c("a", "b", "`c {d} %s`"), sample(2, 1)),
    if (length(model$terms) > 0) sometimes(0.3, sample(model$terms, 1)),
    sometimes(0.05, "cluster(subject %/% 2)")
  )
  extras <- without_nulls(list(
    formula = as.formula(paste(model$outcome, "~", paste(terms, collapse = " + ")), globalenv()),
    data = data, weights = sometimes(0.15, quote(u)), subset = sometimes(0.1, quote(subject > 5)),
    id = sometimes(0.1, quote(subject)), na.action = sometimes(0.15, pick(na.omit, na.exclude))
  ))
  list(data = data, arguments = override(extras, arguments))
}

unclass_as_is <- function(value) if (inherits(value, "AsIs")) unclass(value) else value
