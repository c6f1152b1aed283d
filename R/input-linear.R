#' Mark the linear terms of a formula
#'
#' In a formula, `linear(x)` gives `x` a straight effect without shrinkage, with a standard error,
#' while the default model adjusts for the other terms. `summary()`, [confint()][vcov.net_fit],
#' [anova()][anova.net_fit], [tidy()][tidy.net_fit] and `plot(fit, "forest")` report it.
#' `vignette("inference")` has an example.
#'
#' Factors get R's contrasts whatever the recipe, and the columns are named as [survival::coxph()]
#' would name them without the wrapper. Rows in which a linear term is missing are left out. Its
#' variables are left out of `.`. An interaction is linear if all of its parts are, as in
#' `linear(a * b)`, and cannot mix linear parts with others.
#'
#' @section Method:
#' This is double machine learning. The default model learns a risk score from the other columns,
#' and also the expectation of each linear column. The coefficient is that of a classical model of
#' the linear columns beside those two. Hazard and odds ratios are then scaled up, by at most a
#' quarter, for what the score is estimated to miss. A call takes three or four fits, and one more
#' for each further linear term. Options such as `hidden` shape the predictions, not the
#' coefficient. With `hidden = 0` every term is linear, and the fit is the classical one.
#'
#' @section What the intervals assume:
#' * The effect is the same for everyone on the head's own scale: log hazard, log time, log odds,
#'   log rate or mean. For hazards it is also constant over time, which [cox.zph()] checks.
#' * The data is large enough to learn how the other columns act. Strong confounding through a shape
#'   that it cannot reveal leaves some bias.
#' * The other columns do not almost determine a linear one. If they do, there is a warning.
#' * Subjects are independent, unless `id` or `cluster()` says which rows belong together.
#' * To read it as a cause, every confounder is in the formula. Missing values of the other columns
#'   are flagged and not imputed, so they adjust only in part: impute and use `mice::pool()`.
#'
#' `bench/coverage.R` in the package's repository measures their coverage.
#'
#' @param ... Terms of a formula.
#' @return Anywhere else, its one argument unchanged.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ linear(sex) + age + ph.ecog, lung, threads = 1)
#' exp(cbind(ratio = coef(fit), confint(fit)))
#' @export
linear <- function(...) {
  if (...length() != 1) {
    abort("Outside this package's formulas, {.fn linear} takes one term.", "argument")
  }
  ..1
}

# The variables inside linear() and cluster(), which `.` leaves out.
wrapped_variables <- function(parts) {
  unlist(lapply(parts, function(part) {
    name <- function_name(part)
    if (name %in% c("linear", "cluster")) {
      all.vars(part)
    } else if (name %in% formula_operators) {
      wrapped_variables(c(split_sum(part[[2]])$parts, as.list(part)[-(1:2)]))
    }
  }))
}

# What stands for linear() or cluster() among the formula's symbols.
note_wrapper <- function(expr, found) {
  if (function_name(expr) == "cluster") {
    if (length(expr) != 2 || !is.null(found$cluster)) {
      abort("A formula may have one {.fn cluster} term, of one variable.", "formula")
    }
    found$cluster <- expr[[2]]
    return(NULL)
  }
  if (length(expr) == 1 || !is.null(names(expr))) {
    abort("{.code {brief(expr)}} must hold one or more terms, and no named argument.", "formula")
  }
  outside <- found$linear
  found$linear <- TRUE
  on.exit(found$linear <- outside)
  call("(", join_sum(lapply(as.list(expr)[-1], in_symbols, found)))
}

check_linear_terms <- function(layout) {
  for (term in if (length(layout$linear) > 0) layout$crosses) {
    if (length(unique(without(term$inputs, layout$strata) %in% layout$linear)) > 1) {
      abort(c(
        "Only part of {.code {paste(layout$labels[term$inputs], collapse = ':')}} is linear.",
        i = "Put the whole interaction inside {.fn linear}."
      ), "formula")
    }
  }
}
