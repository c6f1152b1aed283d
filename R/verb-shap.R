#' Shapley values
#'
#' Splits each row's prediction among the variables. A row's values and the baseline, which is the
#' mean prediction for `background`, add up to what `predict()` gives. A variable is a column of
#' the data, so a factor, a spline's basis and a matrix column each count as one. The two
#' variables of an interaction share it.
#'
#' A variable that is left out of a coalition takes its value from each background row in turn.
#' These are the marginal, or interventional, values, as in the kernelshap package. They describe
#' the model, and not what would happen to a patient whose variable was changed.
#'
#' With up to 8 variables the values are exact. With more, variables join in random orders, each
#' played forwards and backwards, and each background row has its own orders. That is exact for
#' effects of one or two variables on the scale explained, and the rest of the error falls with the
#' square root of `permutations`. Two calls with different seeds show its size. Time grows with
#' rows x background rows x variables, where variables in which two rows agree, such as the zeros
#' of a sparse matrix, cost nothing.
#'
#' @param fit A fit from [survnet()], [mlp_fit()] or [net_tune()].
#' @param newdata The rows to explain. One that the fit cannot predict gets `NA`.
#' @param background The rows to compare with, such as 100 of the training rows. By default
#'   `newdata`, or a sample of 100 of its rows if it has more.
#' @param type The prediction to explain. For survival, `"lp"` (the score; the default without
#'   `times`), `"cif"` (the risk; the default with `times`), `"survival"`, `"cumhaz"` or `"rmst"`.
#'   Otherwise `"response"` (a probability or mean; the default) or `"link"` (the output behind it,
#'   such as the log odds).
#' @param times One time.
#' @param cause With competing risks, the name or number of a cause. By default the first.
#' @param outcome With several classes, responses or quantiles, the name or number of one. By
#'   default the first, or of two classes the second.
#' @param permutations The least number of pairs of orders for each row. Every background row gets
#'   the same number, and at least one. `Inf` gives exact values, for up to 20 variables.
#' @return A matrix of rows x variables, with the attributes `baseline` and `X`, the variables'
#'   values. `plot()` draws it, and `shapviz::shapviz()` takes it as it is.
#' @seealso [net_importance()] for what each variable adds to accuracy, and [net_effects()] for
#'   average effects.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(rfstime, status) ~ age + size + nodes + pgr + hormon, gbsg, threads = 1)
#' shap <- net_shap(fit, gbsg[1:150, ], gbsg[sample(686, 50), ], times = 1825)
#' shap
#' rowSums(shap[1:3, ]) + attr(shap, "baseline")
#' predict(fit, gbsg[1:3, ], type = "cif", times = 1825)
#'
#' plot(shap)
#' plot(shap, "dependence", c("nodes", "age"))
#' @export
net_shap <- function(fit, newdata, background = NULL, type = NULL, times = NULL, cause = NULL,
                     outcome = NULL, permutations = 200) {
  require_arguments("fit")
  fit <- own_fit(fit)
  newdata <- check_rows(newdata, "newdata")
  variables <- fit$blueprint$variables
  if (length(variables) == 0) abort("The fit has no variables to explain it by.")
  check_permutations(permutations, length(variables))
  check_memory(24 * nrow(newdata) * length(variables), "a value for each row and variable")
  scale <- shap_scale(fit, type, times, cause, outcome)
  rows <- predictable_rows(fit, newdata, scale)
  background <- background_rows(fit, background, rows, scale)

  shift <- engine_shift(fit, background, scale)
  values <- matrix(NA_real_, nrow(newdata), length(variables), dimnames = list(NULL, variables))
  if (length(rows$kept) > 0) {
    shifted <- lapply(list(rows, background), function(own) {
      list(data = own$data, predicted = scale$sign * (own$predicted - shift))
    })
    sampling <- plan_sampling(permutations, length(variables), length(background$kept))
    values[rows$kept, ] <- scale$sign * play_game(fit, shifted[[1]], shifted[[2]], scale, sampling)
  }
  structure(
    values, baseline = mean(background$predicted), X = shown_variables(fit$blueprint, newdata),
    scale = scale$name, class = c("net_shap", "matrix", "array")
  )
}

own_fit <- function(fit) {
  fit <- best_fit(fit)
  if (!inherits(fit, "net_fit")) {
    abort("{.arg fit} must come from {.fn survnet} or {.fn mlp_fit}, not be {.cls {class(fit)}}.")
  }
  check_fit(fit)
}

always_exact <- 8
most_exact <- 20

check_permutations <- function(permutations, width) {
  if (!identical(permutations, Inf)) {
    whole_number(permutations, "permutations", most = 1e6)
  } else if (width > most_exact) {
    abort("{.arg permutations} can be {.code Inf} for up to {most_exact} variables, and the fit has
           {width}.", "argument")
  }
}

plan_sampling <- function(permutations, width, background) {
  if (width <= always_exact || permutations == Inf) {
    return(list(exact = width, orders = 1, seed = 0))
  }
  list(exact = 0, orders = ceiling(permutations / background), seed = draw_seeds(1))
}

predictable_rows <- function(fit, data, scale) {
  predicted <- scale$predict(fit, data)
  kept <- which(!is.na(predicted))
  if (length(kept) < nrow(data)) data <- take_rows(data, kept)
  list(data = data, predicted = predicted[kept], kept = kept)
}

background_rows <- function(fit, background, rows, scale) {
  if (is.null(background)) {
    count <- length(rows$kept)
    if (count < 2) abort("{.arg background} is needed: {.arg newdata} has too few rows to be it.")
    kept <- if (count > 100) sample.int(count, 100) else seq_len(count)
    return(list(data = take_rows(rows$data, kept), predicted = rows$predicted[kept], kept = kept))
  }
  background <- check_rows(background, "background")
  rows <- withCallingHandlers(
    predictable_rows(fit, background, scale),
    survnet_error = function(error) {
      abort("The fit cannot predict {.arg background}.", "column", parent = error)
    },
    survnet_warning_extrapolation = function(warning) invokeRestart("muffleWarning")
  )
  lost <- nrow(background) - length(rows$kept)
  if (length(rows$kept) == 0) abort("The fit can predict no row of {.arg background}.")
  if (lost > 0) warn("Left out {lost} row{?s} of {.arg background} that the fit cannot predict.")
  rows
}

shown_variables <- function(blueprint, data) {
  shown <- data[, variable_positions(NULL, blueprint, data), drop = FALSE]
  colnames(shown) <- blueprint$variables
  shown
}

#' @export
print.net_shap <- function(x, digits = 3, ...) {
  cat(sep = "", "Shapley values of the ", attr(x, "scale"), ", from a baseline of ",
      format(attr(x, "baseline"), digits = digits), "\n")
  shown <- x[seq_len(min(nrow(x), 10)), seq_len(min(ncol(x), 20)), drop = FALSE]
  print(shown, digits = digits, ...)
  if (length(shown) < length(x)) cat("... of", nrow(x), "rows and", ncol(x), "variables\n")
  invisible(x)
}
