#' Fit again, or recalibrate
#'
#' `update()` fits again with changed arguments.
#'
#' @param object A fit from [survnet()] or [mlp_fit()].
#' @param formula Changes to the formula, such as `. ~ . - age`.
#' @param ... Arguments to change.
#' @param recalibrate `"baseline"` or `"slope"`, to adapt the fit to `data` without training again.
#' @param evaluate Whether to fit, or only return the call.
#' @return A fit.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' update(fit, . ~ . - age)
#' @importFrom stats update
#' @export
update.net_fit <- function(object, formula, ..., recalibrate = NULL, evaluate = TRUE) {
  if (!is.null(recalibrate)) {
    return(recalibrate_fit(check_fit(object), ..., what = recalibrate))
  }
  call <- check_fit(object)$call
  if (!missing(formula)) {
    call$formula <- changed_formula(stats::formula(object), formula, parent.frame())
  }
  changes <- rlang::enexprs(...)
  if (!all(nzchar(rlang::names2(changes)))) abort_unknown("", NULL)
  for (name in names(changes)) call[name] <- changes[name]
  call <- call[!vapply(call, is.null, NA)]
  if (true_or_false(evaluate, "evaluate")) eval(call, parent.frame()) else call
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
