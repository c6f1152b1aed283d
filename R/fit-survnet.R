#' Fit a neural network to survival data
#'
#' With no options, fits an early-stopped ensemble that needs no tuning ([survnet-recipe]). With
#' `hidden = 0` it fits the head's classical model exactly. `set.seed()` fixes the result.
#'
#' @section Heads:
#' | `head` | model | with `hidden = 0` |
#' |---|---|---|
#' | `"cox"` | proportional hazards | `coxph` |
#' | `"piecewise"` | a constant hazard in each interval | Poisson `glm` |
#' | `"logistic_hazard"` | the chance of an event in each interval | binomial `glm` |
#' | `"deephit"` | probability over intervals and causes | |
#' | `"weibull"`, `"lognormal"`, `"loglogistic"` | accelerated failure time | `survreg` |
#'
#' | data | heads that fit it |
#' |---|---|
#' | case weights | all |
#' | an offset | all but deephit |
#' | strata | cox |
#' | (start, stop] rows: delayed entry, time-varying covariates | cox, piecewise, the last three |
#' | competing risks: a factor status whose first level means censored | the first four |
#' | events at time 0 | the first four |
#' | left and interval censoring | the last three |
#'
#' The three heads that cut time (see `cuts` in [net_control()]) give each interval a level of its
#' own. A network adds a function of the predictors that changes smoothly over the intervals, from
#' a constant, log time and six cosines. With `hidden = 0`, piecewise and logistic_hazard have one
#' coefficient for each column: they are the `glm` of `event ~ interval + x` on
#' [survival::survSplit()] rows at `fit$cuts`. With hidden layers, logistic_hazard counts a censored
#' row for only the share of its last interval that was seen, and the accelerated failure time heads
#' let the scale depend on the predictors too.
#'
#' The deephit loss is the negative log-likelihood plus a ranking term: over each event `i` and
#' each row `j` known to outlive its interval, the sum of `w[i] * w[j] * exp(2 * (F[j] - F[i]))`,
#' times `0.2 / sum(w)`. `F` is the incidence of that cause at the end of that interval. In
#' the likelihood, a censored row keeps the unseen share of its last interval's probability.
#'
#' @section Risk sets in a mini-batch:
#' A Cox step takes the exact partial likelihood of its batch: the risk set of an event is the rows
#' of that batch, in its stratum, that are at risk then. As in a nested case-control study, this
#' estimates the same hazard ratios. So that those sets are not empty, a batch is drawn from one
#' stratum or from several small ones taken whole, and under delayed entry from rows that entered
#' at about the same time. The reported likelihood and the baseline hazard use all rows.
#'
#' Times that differ only by rounding are tied, as in `coxph`. Different whole numbers never are.
#'
#' @param formula A formula with a [survival::Surv()] outcome. It may hold factors, interactions,
#'   transformations, splines, `strata()`, `offset()` and `.`. See [survnet-data].
#' @param data A data frame.
#' @param head The kind of model: see below.
#' @param ties For the Cox head, `"efron"` or `"breslow"`.
#' @param weights,subset Case weights, and the rows to use. Looked up in `data` first.
#' @param na.action What to do with missing values. By default the `"auto"` recipe keeps rows with
#'   missing predictors, and the `"plain"` one follows `getOption("na.action")`.
#' @param id The subject of each row. A subject's rows are held out together.
#' @param ... Options of [net_control()].
#' @param x,y In place of `formula` and `data`, also by position: a matrix or data frame of
#'   predictors, and the outcome.
#' @param strata,offset Vectors, for use with `x` and `y`.
#' @param control Options from [net_control()]. Those in `...` override them.
#' @return A fit of class `survnet`: a plain list that `saveRDS()` can keep. It holds each training
#'   row's outcome and fitted values, but no predictors. See [predict.survnet()] and
#'   [net_fit-methods].
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ age + sex + ph.ecog, lung)
#' fit
#' predict(fit, lung[1:3, ], type = "survival", times = c(180, 365))
#'
#' coef(survnet(Surv(time, status) ~ age + sex + ph.ecog, lung, hidden = 0))
#' @export
survnet <- function(formula, data, head = "cox", ties = "efron", weights, subset, na.action, id,
                    ..., x, y, strata, offset, control = NULL) {
  model <- list(
    head = one_of(head, heads_that_can("survival"), "head"),
    ties = check_ties(ties)
  )
  options <- gather_options(list(...), control)
  arguments <- rlang::enquos(
    formula = formula, data = data, x = x, y = y, weights = weights, subset = subset, id = id,
    strata = strata, offset = offset, .ignore_empty = "none"
  )
  attr(arguments, "caller") <- parent.frame()
  data <- read_arguments(
    arguments, environment(), options, if (!missing(na.action)) na.action, survival_outcome,
    always_intercept = head_can(model$head, "baseline")
  )
  control <- resolve_options(options, data_shape(data))
  control[names(model)] <- model
  check_head(data, control)

  named <- model[c(!missing(head), !missing(ties))]
  fit <- train_fit("survnet", data, engine_labels(data), control, options, named)
  fit$ties <- model$ties
  fit$cuts <- fit$model$head$grid$cuts
  fit$last_time <- max(data$y$time)
  fit$score_shift <- score_shift(fit, data)
  if (is_classical(control) && !is.null(fit$model$head$spread)) {
    fit$scale <- exp(fit$model$head$spread$log_scale)
  }
  fit
}

check_head <- function(data, control) {
  y <- data$y
  needs <- c(
    strata = !is.null(data$strata), offset = !is.null(data$offset), entry = !is.null(y$start),
    causes = !is.null(y$causes), interval = y$type == "interval",
    zero = min(y$time) == 0 && any((y$upper %||% y$time) == 0 & y$status > 0)
  )
  needs <- names(needs)[needs]
  lacking <- needs[!head_table()[[control$head]][needs]]
  if (length(lacking) > 0) abort_head(control$head, lacking, needs)
  if (head_can(control$head, "proportional") && control$batch_size == 1) {
    abort(c(
      "The Cox head cannot train with {.code batch_size = 1}.",
      i = "Its loss compares the rows of a batch with each other."
    ), "argument")
  }
}

need_words <- c(
  strata = "strata", offset = "an offset", entry = "(start, stop] rows",
  causes = "competing risks", interval = "left or interval censoring", zero = "events at time 0"
)

abort_head <- function(head, lacking, needs) {
  able <- heads_that_can(c("survival", needs))
  abort(c(
    "The {.val {head}} head cannot fit {need_words[lacking]}.",
    i = if (length(able) > 0) "{.val {able}} can." else "No head fits {need_words[needs]} together."
  ), "head")
}

# The engine centres a Cox score on the training rows. coxph() has another zero, which a linear
# fit follows.
score_shift <- function(fit, data) {
  causes <- max(1, length(fit$y$causes))
  if (!head_can(fit$head, "proportional") || !is_classical(fit$control)) {
    return(numeric(causes))
  }
  # Its means are weighted only without delayed entry.
  reference <- engine_reference(data[c("x", "n", if (is.null(data$y$start)) "weights")])
  # The model reads a missing reference as that column's mean.
  origin <- list(x = list(reference), n = 1)
  fit$model$head$baseline$centre - engine_outputs(fit$model, origin, 1)
}
