#' The default recipe
#'
#' What [survnet()] and [mlp_fit()] do when no option is named. It is the same for every head, and
#' any option of [net_control()] overrides its part.
#'
#' The model joins two members. An additive model finds each variable's own effect, even among
#' thousands. An ensemble of networks finds interactions, and effects that change over time.
#'
#' @section The additive model:
#' A number gets a straight line and a curve, a factor an effect for each level, and a variable with
#' missing values an effect for being missing. A skewed number also gets a line in its raw values,
#' so that its tail keeps its slope.
#'
#' Every term has a penalty of its own, which is learned from the data (empirical Bayes). Terms of
#' one kind share a prior under which most are small and a few may be large. So a clear effect is
#' hardly shrunk, and noise almost wholly. Among more columns than events, the few coarse ones, such
#' as a stage or a treatment among genes, are a kind of their own.
#'
#' @section The networks:
#' * A number is centred on its median, divided by its interquartile range, and softened to
#'   `z / sqrt(1 + (z / 3)^2)`. It may also get a piecewise-linear encoding: bins that each rise
#'   between two of its quantiles. A missing value becomes the centre and sets a flag.
#' * A factor becomes one indicator for each level, and an ordered factor its rank. The networks
#'   take the additive effects of large factors and sparse columns as an offset, and read only the
#'   commonest of those columns.
#' * Each column has a learned gate with an L1 penalty. With more than one column for every two
#'   events, each is also multiplied by the chance that it is real, given its score test.
#' * Each network has two ReLU layers. Adam trains it, and its weights are averaged over about the
#'   last fifth of the steps.
#' * Each holds out a different share of the subjects. All stop together, when their pooled held-out
#'   loss stops falling. The last epoch whose summed loss is within 2 of the lowest is kept.
#'
#' @section How they are joined:
#' The members are weighed by the loss on rows that they did not train on. With few events the
#' weights stay near a half. Whatever the networks change in an effect that the additive model has
#' measured well is taken back. `summary()` and `plot()` show the effects of the whole model.
#'
#' @section What counts as a subject:
#' A subject is never split between training and held-out rows. The rows of an `id` are one subject.
#' Without `id`, identical rows are separate subjects if chance explains them, as it does with a few
#' coarse columns, and otherwise copies of one. Whole-number weights count subjects if the data is a
#' table with one line to a cell. Other weights are sampling weights, and their units do not matter.
#' Strata of under 20 rows on average, such as matched sets, are held out whole.
#'
#' @section Beyond the training range:
#' No effect is extrapolated. The additive model is constant beyond a column's smallest and largest
#' training values, and the networks' softened inputs level off. Use [linear()] for a line that goes
#' on. A few values far from all others may be mistyped: each gets an effect between that of its
#' neighbour and that of the line through the rest, and does not bend that line.
#'
#' @section What follows the data:
#' | | survival, under 3,500 rows | others, under 3,500 rows | from 3,500 rows |
#' |---|---|---|---|
#' | `hidden` | 32, 32 | 64, 64 | 64, 64; 32, 32 for two classes or survival under 3,000 events |
#' | `dropout` | 0.3 | 0.1 | 0.1; but 0 for means, and from 20,000 rows |
#' | `learn_rate` | 0.003 | 0.006 | 0.01 |
#' | the gates' penalty | 0.001 | 0.003 | 0.0003 |
#' | bins | 4 | 4, or 10 for means | as many with few variables; for survival from 10,000 events |
#'
#' * There are no bins with under 100 events or more columns than rows. Without censoring, every row
#'   counts as an event.
#' * Starting weights are He's, and for survival 0.3 times as large.
#' * `ensemble` is 10 under 2,000 rows, 6 under 3,500, 4 under 20,000, and then 2.
#' * `validation` is a tenth, or a fifth with under 300 events or three to five networks. It is
#'   never more than 50,000 rows.
#' * `batch_size` is the power of two nearest a 32nd of the rows, from 64 to 512.
#' * `epochs` is 8,000 steps' worth, from 5 to 500. `patience` is 150 steps' worth, or 75 for
#'   survival and for two classes in 3,500 to 20,000 rows. A gain in log-likelihood for each event
#'   renews it only if it is over 0.0005, or over 20 divided by the rows.
#'
#' @name survnet-recipe
NULL

# From this many rows on, fewer networks that learn faster lose little.
many_rows <- 3500

has_fewer_events <- function(shape, count) shape$task == "survival" && shape$events < count

auto_recipe <- function(shape, options) {
  rows <- shape$rows
  members <- options[["ensemble"]] %||%
    c(10, 6, 4, 2)[findInterval(rows, c(2000, many_rows, 20000)) + 1]
  # A held-out share must be large enough to hold risk sets.
  folds <- if (shape$events < 300 || members %in% 3:5) 5 else 10
  validation <- min(1 / folds, 50000 / rows)
  batch_size <- options[["batch_size"]] %||% within_bounds(2^round(log2(rows / 32)), 64, 512)
  steps <- ceiling(rows * (1 - validation) / min(batch_size, rows))
  # Given the predictors, a survival time is still mostly chance.
  noisy <- shape$task == "survival"
  network <- if (rows >= many_rows) {
    narrow <- shape$task == "binary" || has_fewer_events(shape, 3000)
    hidden <- if (narrow) c(32, 32) else c(64, 64)
    # A mean may be known so closely that dropout's noise would be most of its error.
    dropout <- 0.1 * (rows < 20000) * (shape$task != "means")
    list(hidden = hidden, dropout = dropout, gate_penalty = 3e-4, learn_rate = 0.01)
  } else if (noisy) {
    list(hidden = c(32, 32), dropout = 0.3, gate_penalty = 0.001, learn_rate = 0.003)
  } else {
    list(hidden = c(64, 64), dropout = 0.1, gate_penalty = 0.003, learn_rate = 0.006)
  }
  c(network, list(
    additive = TRUE, scaling = "robust", bins = auto_bins(shape), screening = TRUE,
    init_scale = if (noisy) 0.3 else 1, averaging = 4,
    ensemble = members, validation = validation, batch_size = batch_size, tolerance = 2,
    least_gain = min(5e-4, 20 / rows), epochs = within_bounds(ceiling(8000 / steps), 5, 500),
    patience = max(1, round(patient_steps(shape) / steps))
  ))
}

# The steps to wait for a gain. Where the outcome is mostly chance, one seldom comes late.
patient_steps <- function(shape) {
  brief <- shape$task == "binary" && shape$rows >= many_rows && shape$rows < 20000
  if (brief || shape$task == "survival") 75 else 150
}

auto_bins <- function(shape) {
  if (shape$columns > shape$rows || shape$events < 100) {
    return(0)
  }
  most <- if (shape$task == "means") 10 else 4
  if (shape$rows < many_rows) {
    return(most)
  }
  # The additive member finds the curves. Here bins are worth only the inputs that come cheap.
  affordable <- min(most, (12 * most) %/% max(1, shape$terms))
  if (affordable < 3 || has_fewer_events(shape, 10000)) 0 else affordable
}

within_bounds <- function(value, least, most) min(most, max(least, value))
