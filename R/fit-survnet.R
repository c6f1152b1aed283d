#' Fit a neural network to survival data
#'
#' With no options, fits an early-stopped ensemble that needs no tuning ([survnet-recipe]). With
#' `hidden = 0` it fits the head's classical model exactly. `set.seed()` fixes the result.
#'
#' @section Heads:
#' | `head` | model | with `hidden = 0` |
#' |---|---|---|
#' | `"cox"` | proportional hazards | `coxph` |
#' | `"finegray"` | proportional subdistribution hazards of one `cause` | `coxph` on `finegray()` |
#' | `"piecewise"` | a constant hazard in each interval | Poisson `glm` |
#' | `"logistic_hazard"` | the chance of an event in each interval | binomial `glm` |
#' | `"deephit"` | probability over intervals and causes | |
#' | `"weibull"`, `"lognormal"`, `"loglogistic"` | accelerated failure time | `survreg` |
#'
#' | data | heads that fit it |
#' |---|---|
#' | case weights | all |
#' | an offset | all but deephit |
#' | strata | cox, finegray |
#' | (start, stop] rows: delayed entry, time-varying covariates | all but logistic_hazard, deephit |
#' | competing risks: a factor status whose first level means censored | the first five |
#' | moves between states | cox |
#' | events at time 0 | the first five |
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
#' Times may be coarse, such as whole years, so that a typical event takes over 3% of its risk set
#' with it. The piecewise and accelerated failure time heads then take an event to have happened
#' at some point since the event time before. With `hidden = 0` only piecewise does so, and from
#' 15%: it is then a `glm` with the complementary log-log link. Under delayed entry, the first
#' interval begins at the first entry.
#'
#' The deephit loss is the negative log-likelihood plus a ranking term: over each event `i` and
#' each row `j` known to outlive its interval, the sum of `w[i] * w[j] * exp(2 * (F[j] - F[i]))`,
#' times `0.2 / sum(w)`. `F` is the incidence of that cause at the end of that interval. In
#' the likelihood, a censored row keeps the unseen share of its last interval's probability.
#'
#' @section Multi-state models:
#' Give `Surv(start, stop, state)` and `id`, as for [survival::coxph()]. `state` is a factor that
#' names the state entered at `stop`, and its first level means that none was. `istate` names the
#' state that each row is in. Without it, each subject's first row is in the state `"(s0)"`.
#'
#' One network gives a score for each transition that occurs, and each has its own baseline hazard
#' on the data's clock. A subject may return to a state. Transitions are named as
#' `"ill -> dead"`, and take the place of causes in `coef()` and `predict()`. If all rows are in
#' one state, the model is that of competing risks.
#'
#' A subject's rows must not overlap or leave a gap, and each must be in the state that the one
#' before ended in. Rows left out by `subset` or `na.action` count as absent, so give `istate` if a
#' subject's first rows may be among them.
#'
#' @section Fine-Gray:
#' `head = "finegray"` models the cumulative incidence of one `cause` directly. Rows that had
#' another cause stay at risk, weighted by the Kaplan-Meier chance of still being under observation
#' in their stratum. That chance counts whole-number `weights` as copies of a row, and leaves other
#' weights out, as [survival::finegray()] does. Time and memory are those of the Cox head.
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
#' @param ties For the cox and finegray heads, `"efron"` or `"breslow"`. As in `coxph`, the default
#'   for a multi-state model is `"breslow"`.
#' @param weights,subset Case weights, and the rows to use. Looked up in `data` first.
#' @param na.action What to do with missing values. By default the `"auto"` recipe keeps rows with
#'   missing predictors, and the `"plain"` one follows `getOption("na.action")`.
#' @param id The subject of each row. A subject's rows are held out together.
#' @param istate For a multi-state model, the state that each row is in. Looked up in `data` first.
#' @param cause For the finegray head, the name or number of the cause to fit. By default the first.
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
#'
#' outcomes <- transform(pbc, status = factor(status, 0:2, c("censored", "transplant", "death")))
#' survnet(Surv(time, status) ~ age + log(bili), outcomes, "finegray", cause = "death", hidden = 0)
#' @export
survnet <- function(formula, data, head = "cox", ties = "efron", weights, subset, na.action, id,
                    ..., istate, cause = NULL, x, y, strata, offset, control = NULL) {
  model <- list(
    head = one_of(head, heads_that_can("survival"), "head"),
    ties = check_ties(ties)
  )
  options <- gather_options(list(...), control)
  arguments <- rlang::enquos(
    formula = formula, data = data, x = x, y = y, weights = weights, subset = subset, id = id,
    istate = istate, strata = strata, offset = offset, .ignore_empty = "none"
  )
  attr(arguments, "caller") <- parent.frame()
  data <- read_arguments(
    arguments, environment(), options, if (!missing(na.action)) na.action, state_outcome,
    always_intercept = head_can(model$head, "baseline")
  )
  warn_of_pooled_moves(data)
  data <- with_states(data)
  if (missing(ties) && !is.null(data$y[["states"]])) model$ties <- "breslow"
  check_head(data, model$head)
  data$y <- with_fitted_cause(data$y, cause, model$head)
  named <- c(model[c(!missing(head), !missing(ties))], if (!is.null(cause)) list(cause = cause))
  warn_unused_by_head(c(named, options), model$head, data$y)
  fit <- train_survnet(data, model, options, named)
  fit$cause <- if (!is.null(data$y[["cause"]])) data$y$causes[data$y[["cause"]]]
  fit$ties <- model$ties
  fit$cuts <- fit$model$head$grid$cuts
  fit$first_time <- if (!is.null(data$y$start)) min(data$y$start)
  fit$last_time <- max(data$y$time)
  fit$score_shift <- score_shift(fit, data)
  if (is_classical(fit$control) && !is.null(fit$model$head$spread)) {
    fit$scale <- exp(fit$model$head$spread$log_scale)
  }
  fit
}

train_survnet <- function(data, model, options, named) {
  resolve <- function(data) {
    control <- resolve_options(options, data_shape(data))
    control[names(model)] <- model
    control
  }
  train <- function(data, control) {
    train_fit("survnet", data, engine_labels(data), control, options, named)
  }
  control <- resolve(data)
  warn_of_idle_options(options, control)
  if (head_can(control$head, "proportional") && control$batch_size == 1) {
    abort(c(
      "The Cox head cannot train with {.code batch_size = 1}.",
      i = "Its loss compares the rows of a batch with each other."
    ), "argument")
  }
  spell <- if (!is_classical(control)) spells(data)
  if (is.null(spell)) {
    return(train(data, control))
  }
  joined <- join_spells(data, spell)
  fit <- train(joined, resolve(joined))
  for (name in intersect(c("outputs", "out_of_fold"), names(fit))) {
    fit[[name]] <- as.vector(matrix(fit[[name]], ncol = joined$n)[, spell])
  }
  for (name in c("y", "weights", "strata", "n")) fit[name] <- list(data[[name]])
  fit
}

# Notes which cause a subdistribution head fits.
with_fitted_cause <- function(y, cause, head) {
  if (!head_can(head, "subdistribution")) {
    return(y)
  }
  number <- cause_number(y$causes, cause)
  if (!any(y$status == number)) {
    abort("The cause {.val {y$causes[number]}} has no events, so there is nothing to learn from.")
  }
  y$cause <- if (!is.null(y$causes)) as.integer(number)
  y
}

check_head <- function(data, head) {
  y <- data$y
  moves <- !is.null(y[["states"]])
  needs <- c(
    states = moves, strata = !is.null(data$strata), offset = !is.null(data$offset),
    entry = !is.null(y$start), causes = !is.null(y$causes) && !moves,
    interval = y$type == "interval",
    zero = min(y$time) == 0 && any((y$upper %||% y$time) == 0 & y$status > 0)
  )
  needs <- names(needs)[needs]
  lacking <- needs[!head_table()[[head]][needs]]
  if (length(lacking) > 0) abort_head(head, lacking, needs)
}

need_words <- c(
  states = "moves between states (a multi-state model)",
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
  if (!head_can(fit$head, "proportional") || !is_classical(fit$control)) {
    return(numeric(max(1, length(fit$y$causes))))
  }
  reference <- fit$inference[["centre"]] %||% column_centre(fit, data)
  # The model reads a missing reference as that column's mean.
  origin <- list(x = list(reference), n = 1)
  fit$model$head$baseline$centre - engine_outputs(fit$model, origin, 1)
}
