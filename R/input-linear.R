#' Mark the linear terms of a formula
#'
#' In a formula, `linear(x)` gives `x` a straight, unpenalised effect, while the network adjusts
#' for the other terms.
#'
#' Factors get R's contrasts whatever the recipe, and the columns are named as [survival::coxph()]
#' would name them without the wrapper. Rows in which a linear term is missing are left out. Its
#' variables are left out of `.`. An interaction is linear if all of its parts are, as in
#' `linear(a * b)`, and cannot mix linear parts with others.
#'
#' @param ... Terms of a formula.
#' @return Anywhere else, its one argument unchanged.
#' @examples
#' survnet(Surv(time, status) ~ linear(sex) + age + ph.ecog, lung, hidden = 0)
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
