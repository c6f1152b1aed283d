# The working model of one variable's effect: a classical model of that variable, by its categories
# or as a spline, and of the few columns that adjust for all the others.

most_categories <- 20
fewest_events <- 5

# Gives its `learner`, the `question` as it applies to that learner's rows, and the `inflation` of
# adjusting_columns().
working_learner <- function(fit, learner, question) {
  head <- working_head(fit, question)
  design <- learner_design(learner)
  learner <- learner_rows(learner, design$rows)
  name <- if (is.null(learner$formula)) ".value" else question$name
  position <- if (is.null(learner$formula)) question$position else match(name, names(learner$data))
  values <- column_of(learner$data, position)
  if (is_text(values)) values <- readable_column(values)
  design$y$cause <- fit$y[["cause"]]
  design$weights <- response_weights(design)
  design[c("unit", "counts")] <- list(group_codes(learner$unit), learner$counted)
  coding <- effect_coding(values, question, design)
  coding$stratified <- head != fit$head
  basis <- effect_basis(values, coding)

  # With one value for everybody, the design and the strata say nothing of the variable.
  constant <- with_column(learner$data, position, rep(coding$points[1], design$n))
  others <- suppressWarnings(read_newdata(design$blueprint, constant))
  design$x <- others$x
  control <- override(fit$control, list(head = head, output = "identity"))
  adjusted <- adjusting_columns(design, basis, rep(1, ncol(basis)), control, others$strata)
  if (any(adjusted$determined)) no_interval("The other variables almost determine its value.")

  kept <- design$blueprint$inputs[c(design$blueprint$strata, design$blueprint$offsets)]
  kept <- unname(design$blueprint$calls[intersect(kept, names(design$blueprint$calls))])
  data <- data.frame(.unit = learner$unit)
  for (column in intersect(unlist(lapply(kept, all.vars)), names(learner$data))) {
    data[[column]] <- learner$data[[column]]
  }
  data[[name]] <- values
  data$.y <- learner$y
  data$.adjust <- unname(adjusted$columns)
  coding$modified <- if (!question$continuous) which(adjusted$predicted) else integer()
  modifiers <- adjusted$expected[, coding$modified, drop = FALSE]
  data$.modifier <- sweep(modifiers, 2, column_means(modifiers, design$weights))
  data <- with_effect_columns(data, values, coding)

  robust <- !learner$counted && (anyDuplicated(learner$unit) > 0 || !is.null(learner$weights))
  terms <- c(
    lapply(c(".effect", ".adjust")[c(ncol(data$.effect), ncol(data$.adjust)) > 0], as.name), kept,
    if (coding$stratified) quote(strata(.level)), if (robust) quote(cluster(.unit))
  )
  scope <- if (is.null(learner$formula)) globalenv() else environment(learner$formula)
  learner$formula <- rlang::new_formula(
    quote(.y), Reduce(function(a, b) call("+", a, b), terms), scope
  )
  learner$options <- learner$options[intersect(names(learner$options), model_options)]
  learner$options[c("cuts", "na.action")] <- NULL
  learner$options$hidden <- 0
  if (head_can(head, "survival")) learner$options$head <- head
  learner[c("data", "search")] <- list(data, NULL)
  question[c("position", "coding")] <- list(match(name, names(data)), coding)
  question$sample <- within_rows(question$sample, learner$rows)
  list(learner = learner, question = question, inflation = adjusted$inflation)
}

# A head that cuts time lets effects change with it, and so does a Cox model with a stratum for each
# category.
working_head <- function(fit, question) {
  if (head_can(fit$head, "cuts")) {
    if (question$continuous) {
      no_interval("Under a head that cuts time, only categories have intervals. Use the Cox head.")
    }
    return("cox")
  }
  if (!head_can(fit$head, "likelihood")) no_interval("Only a model with a likelihood has them.")
  fit$head
}

# The `sample`, numbered among `rows`, without those that are not there.
within_rows <- function(sample, rows) {
  at <- match(sample$rows, rows)
  if (all(is.na(at))) no_interval("None of the subjects averaged over is in the fit.")
  shares <- sample$shares[!is.na(at)]
  override(sample, list(rows = at[!is.na(at)], shares = shares / sum(shares)))
}

# How values become columns: the `points` are categories, or the knots of a `spline`.
effect_coding <- function(values, question, design) {
  weights <- design$weights %||% rep(1, design$n)
  status <- engine_labels(design)$status
  events <- if (is.null(status)) 1 else status > 0
  cause <- match(question$scale$cause, design$y[["causes"]], nomatch = 0)
  if (any(cause > 0)) events <- design$y$status == cause
  # Survey weights may be small, and a table's weights are its subjects.
  events <- pmax(weights, 1) * events
  points <- sort(unique(values), method = "radix")
  coding <- list(points = points, spline = question$continuous, missing = anyNA(values))
  if (length(points) < 2) no_interval("It has one value in the rows of the fit.")
  if (question$continuous) {
    # Harrell's (2015) choice of knots.
    shares <- if (sum(events) < 100) c(0.1, 0.5, 0.9) else c(0.05, 0.35, 0.65, 0.95)
    if (sum(events) >= 300) shares <- c(0.05, 0.275, 0.5, 0.725, 0.95)
    knots <- unique(engine_quantiles(values, weights, shares))
    if (length(knots) < 3 && length(points) > 2) {
      knots <- unique(points[ceiling(shares * length(points))])
    }
    coding$points <- if (length(knots) < 3) range(points) else knots
  } else if (length(points) > most_categories) {
    no_interval(paste("There are more than", most_categories, "categories."))
  } else {
    counts <- rowsum(events[!is.na(values)], match(values[!is.na(values)], points))
    if (min(counts) < fewest_events || !all(question$values %in% points)) {
      no_interval(paste("A category has fewer than", fewest_events, "events."))
    }
  }
  coding
}

# Indicators of all categories but the first, or a restricted cubic spline. A missing value has a
# column to itself.
effect_basis <- function(values, coding) {
  basis <- if (coding$spline) {
    restricted_cubic(as.double(values), as.double(coding$points))
  } else {
    class_indicators(match(values, coding$points), seq_along(coding$points)[-1])
  }
  basis[is.na(values), ] <- 0
  cbind(basis, if (coding$missing) is.na(values))
}

restricted_cubic <- function(x, knots) {
  last <- length(knots)
  x <- (x - knots[1]) / (knots[last] - knots[1])
  knots <- (knots - knots[1]) / (knots[last] - knots[1])
  cube <- function(knot) pmax(x - knot, 0)^3
  bends <- lapply(knots[seq_len(last - 2)], function(knot) {
    share <- (1 - knot) / (1 - knots[last - 1])
    cube(knot) - share * cube(knots[last - 1]) + (share - 1) * cube(1)
  })
  matrix(c(x, unlist(bends)), length(x))
}

# A category's effect may vary with the chance of being in it. Without that, subjects who could be
# in either category would count for more than their share of the average.
with_effect_columns <- function(data, values, coding) {
  basis <- effect_basis(values, coding)
  modified <- basis[, coding$modified, drop = FALSE] * data$.modifier
  data$.effect <- unname(cbind(if (!coding$stratified) basis, modified))
  if (coding$stratified) data$.level <- match(values, coding$points, nomatch = 0)
  data
}
