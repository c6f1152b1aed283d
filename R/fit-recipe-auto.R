#' The default recipe
#'
#' What [survnet()] and [mlp_fit()] do when no option is named. It is the same for every head, and
#' any option of [net_control()] overrides its part.
#'
#' @section Inputs:
#' * A numeric column is centred on its median, divided by its interquartile range, and softened to
#'   `z / sqrt(1 + (z / 3)^2)`, so that outliers cannot dominate.
#' * It also gets ramps: inputs that each rise linearly between two of its quantiles.
#' * A factor becomes one indicator for each level, and an ordered factor its rank.
#' * A missing value becomes the column's centre. If training saw missing values there, a flag says
#'   so too.
#' * Each column has a learned gate with an L1 penalty, which multiplies all of its weights.
#' * With more than one column for every two events, columns are also screened: each is multiplied
#'   by the chance that it is real, given its score test on that member's training rows.
#'
#' @section Network and training:
#' Each member has two ReLU layers with dropout, and a linear path from inputs to outputs. It starts
#' as the null model. Adam trains it at rate 0.003 with weight decay 0.1, and its weights are
#' averaged over about the last fifth of the steps.
#'
#' Each member holds out a different share of the subjects, balanced on the outcome, so every row
#' trains most members. Strata of under 20 rows on average, such as matched sets, are held out
#' whole. The members stop together, on their pooled held-out loss. The last epoch whose summed loss
#' is within 2 of the lowest is kept, as it ranks better on small data. The members' outputs are
#' averaged and, if the held-out rows show that they exaggerate, shrunk towards the null model.
#'
#' @section What follows the data:
#' Without censoring, every row counts as an event.
#'
#' * `hidden` is 64 + 64, `dropout` 0.1 and the gates' penalty 0.003. For survival with under 3,000
#'   events they are 32 + 32, 0.3 and 0.001.
#' * Starting weights are He's, and for survival 0.3 times as large.
#' * A column has 4 ramps, or 10 for regression. It has none with under 100 events or more columns
#'   than rows, and as few as 2 when there are over 20 million values.
#' * `ensemble` is 10 under 5,000 rows, 6 under 200,000, and then 4.
#' * `validation` is one over `ensemble`, kept from a tenth to a fifth. It is a fifth with under 300
#'   events, and never more than 50,000 rows.
#' * `batch_size` is the power of two nearest a 32nd of the rows, from 64 to 1,024.
#' * `epochs` is 8,000 steps' worth, from 5 to 500. `patience` is 150 steps' worth, or 75 for
#'   survival, and at least 2.
#'
#' @name survnet-recipe
NULL

auto_recipe <- function(shape, options) {
  rows <- shape$rows
  members <- options[["ensemble"]] %||% c(10, 6, 4, 2)[findInterval(rows, c(2000, 3500, 20000)) + 1]
  # A held-out share must be large enough to hold risk sets.
  folds <- if (shape$events < 300 || members %in% 3:5) 5 else 10
  validation <- min(1 / folds, 50000 / rows)
  batch_size <- options[["batch_size"]] %||% within_bounds(2^round(log2(rows / 32)), 64, 512)
  steps <- ceiling(rows * (1 - validation) / min(batch_size, rows))
  # Given the predictors, a survival time is still mostly chance.
  noisy <- shape$task == "survival"
  network <- if (rows >= 3500) {
    hidden <- if (shape$task %in% c("survival", "binary")) c(32, 32) else c(64, 64)
    list(hidden = hidden, dropout = 0.1 * (rows < 20000), gate_penalty = 3e-4, learn_rate = 0.01)
  } else if (noisy) {
    list(hidden = c(32, 32), dropout = 0.3, gate_penalty = 0.001, learn_rate = 0.003)
  } else {
    list(hidden = c(64, 64), dropout = 0.1, gate_penalty = 0.003, learn_rate = 0.006)
  }
  c(network, list(
    additive = TRUE, scaling = "robust", bins = auto_bins(shape), screening = TRUE,
    init_scale = if (noisy) 0.3 else 1, averaging = 4,
    ensemble = members, validation = validation, batch_size = batch_size, tolerance = 2,
    least_gain = 5e-4, epochs = within_bounds(ceiling(8000 / steps), 5, 500),
    patience = max(1, round((if (noisy) 75 else 150) / steps))
  ))
}

auto_bins <- function(shape) {
  if (shape$columns > shape$rows || shape$events < 100) {
    return(0)
  }
  most <- if (shape$task == "means") 10 else 4
  if (shape$rows < 3500) {
    return(most)
  }
  # The additive member finds the curves. Here bins are worth only the inputs that come cheap.
  affordable <- min(most, (12 * most) %/% max(1, shape$terms))
  if (affordable < 3) 0 else affordable
}

within_bounds <- function(value, least, most) min(most, max(least, value))
