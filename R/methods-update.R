#' Fit again, or recalibrate
#'
#' `update()` fits again with changed arguments. With `recalibrate`, it instead adapts the fit to a
#' new population, and keeps the effects that it has learned.
#'
#' @section Recalibration:
#' `update(fit, data = new, recalibrate = "baseline")` estimates from `new` only the baseline hazard
#' (of each cause, transition and stratum, new strata too), or the intercepts and any scale.
#' `"slope"` also estimates one factor on all effects, which is `fit$recalibration$slope`. This
#' equals a regression with the fit's score as an offset, or as its only predictor.
#'
#' The other arguments are `weights`, `id` and `istate` (by default those of the call, if `new` has
#' their columns) and `subset`; and for a fit without a formula `y`, `strata` and `offset`. A head
#' that cuts time keeps its intervals, and censors follow-up after the last.
#'
#' The result's fitted values, residuals and likelihood are those of `new`. It has no standard
#' errors and cannot be resampled, since it rests on two sets of rows. Judge it on a third.
#'
#' @param object A fit from [survnet()] or [mlp_fit()].
#' @param formula Changes to the formula, such as `. ~ . - age`.
#' @param ... Arguments to change, such as `data`.
#' @param recalibrate `"baseline"` or `"slope"`, to adapt the fit to `data` without training again.
#' @param evaluate Whether to fit, or only return the call.
#' @return A fit.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung[1:120, ], hidden = 0)
#' update(fit, . ~ . - age)
#' moved <- update(fit, data = lung[-(1:120), ], recalibrate = "slope")
#' moved$recalibration$slope
#' @importFrom stats update
#' @export
update.net_fit <- function(object, formula, ..., recalibrate = NULL, evaluate = TRUE) {
  object <- check_fit(object)
  evaluate <- true_or_false(evaluate, "evaluate")
  if (!is.null(recalibrate)) {
    if (!missing(formula) || !evaluate) {
      abort(c(
        "{.arg formula} and {.arg evaluate} cannot be given with {.arg recalibrate}.",
        i = "Give the new rows by name, as {.arg data}."
      ), "argument")
    }
    return(recalibrate_fit(object, ..., what = recalibrate))
  }
  call <- object$call
  if (!missing(formula)) {
    call$formula <- changed_formula(stats::formula(object), formula, parent.frame())
  }
  changes <- rlang::enexprs(...)
  if (!all(nzchar(rlang::names2(changes)))) abort_unknown("", NULL)
  for (name in names(changes)) call[name] <- changes[name]
  call <- call[!vapply(call, is.null, NA)]
  if (evaluate) eval(call, parent.frame()) else call
}

# update.formula() cannot start from a formula that itself has a `.`.
changed_formula <- function(old, new, env) {
  if (!inherits(new, "formula")) abort_value("formula", "a formula", new)
  fill <- function(side, dot) do.call(substitute, list(side, list(. = dot)))
  lhs <- if (length(new) == 3) fill(new[[2]], old[[2]]) else old[[2]]
  scope <- environment(old)
  scope <- if (identical(scope, globalenv())) env else list2env(as.list(scope), parent = env)
  stats::as.formula(call("~", lhs, fill(new[[length(new)]], old[[3]])), scope)
}
