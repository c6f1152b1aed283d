#' Curves as a `survfit` object
#'
#' Gives the curves of [predict.survnet()] at the times of the training data, in the form that
#' [survival::survfit()] gives those of `coxph`. So `plot()`, `summary()`, `quantile()` and other
#' tools for such objects work on them.
#'
#' A linear fit (`hidden = 0`) has standard errors and confidence limits. For the Cox head they are
#' those of `coxph`, and need the data of the fit. A network has none: see [net_bootstrap()].
#'
#' Competing risks and multi-state fits give the chance of each state, without limits, as `coxph`
#' does. For a Fine-Gray fit, `surv` is one less the cumulative incidence.
#'
#' @param formula A fit from [survnet()].
#' @param newdata The rows to give curves for, whose names label the curves. If it lacks the strata,
#'   each row gets a curve in every stratum. A linear fit can do without it, and then gives the
#'   curve at the centre of its columns, as `coxph` does.
#' @param se.fit Whether to give standard errors and limits. By default, if the fit has them.
#' @param conf.int,conf.type The level of the limits, and the scale on which they are symmetric:
#'   `"log"`, `"log-log"`, `"plain"`, `"logit"`, `"arcsin"` or `"none"`.
#' @param censor Whether to keep the times at which there was no event.
#' @param p0 For a multi-state fit, the chance of each state at the start. By default, the shares
#'   in the training data.
#' @param data The data of the fit. By default it is found from the fit's call.
#' @param ... Not used: it catches misspelt arguments.
#' @return An object of class `survfit`, and for several states also `survfitms`.
#' @examples
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' curves <- survfit(fit, data.frame(age = 60, sex = 1:2))
#' curves
#' summary(curves, times = c(180, 365))
#' plot(curves, col = 1:2, conf.int = TRUE)
#' @importFrom survival survfit
#' @export
survfit.survnet <- function(formula, newdata = NULL, se.fit = NULL, conf.int = 0.95,
                            conf.type = "log", censor = TRUE, p0 = NULL, data = NULL, ...) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  fit <- check_fit(formula)
  check_unstripped(fit, "survfit()")
  conf.int <- check_level(conf.int, "conf.int")
  conf.type <- one_of(conf.type, c(names(limit_scales), "none"), "conf.type")
  true_or_false(censor, "censor")
  if (!is.null(p0) && is.null(fit$y[["states"]])) {
    abort("{.arg p0} is for a multi-state fit.", "argument")
  }
  design <- curve_design(fit, newdata)
  if (!is.null(fit$y$causes) && is.null(fit[["cause"]])) {
    if (isTRUE(se.fit)) abort("The chances of several states have no standard errors.", "inference")
    curves <- state_curves(fit, design, censor, p0)
  } else {
    se.fit <- true_or_false(se.fit %||% has_joint_errors(fit), "se.fit")
    errors <- if (se.fit) cumhaz_error_finder(fit, data, parent.frame())
    curves <- survival_curves(fit, design, censor, errors)
    if (se.fit) curves <- with_limits(curves, conf.int, conf.type)
  }
  curves$call <- as.call(
    c(quote(survfit), Map(without_values, as.list(match.call())[-1], names(match.call())[-1]))
  )
  curves
}

# The design of the new rows, with their `labels`. Its `strata` are NULL if they name none.
curve_design <- function(fit, newdata) {
  blueprint <- fit$blueprint
  if (is.null(newdata)) {
    centre <- if (length(blueprint$columns) == 0) numeric() else fit$inference[["centre"]]
    if (is.null(centre) || length(blueprint$offsets) > 0) {
      abort("{.fn survfit} needs {.arg newdata} for this fit.", "argument")
    }
    return(list(x = list(matrix(centre, 1)), n = 1, offset = NULL, labels = "1"))
  }
  wanted <- unlist(lapply(blueprint$inputs[blueprint$strata], function(key) {
    intersect(all.vars(blueprint$calls[[key]] %||% as.name(key)), blueprint$variables)
  }))
  labels <- rownames(newdata)
  absent <- wanted[is.na(
    match_text(wanted, colnames(newdata) %||% names(newdata) %||% character())
  )]
  if (length(absent) == 0) {
    design <- read_newdata(blueprint, newdata)
  } else {
    # Strata that are wholly missing are meant so here, and draw no warning.
    blueprint$ranges <- NULL
    if (!is.list(newdata)) newdata <- as.data.frame(newdata)
    newdata[absent] <- NA
    design <- read_newdata(blueprint, newdata)
    design["strata"] <- list(NULL)
  }
  required <- c(design[c("offset", "strata")], required_columns(fit, design))
  lacking <- which(Reduce(`|`, lapply(required[have_missing(required)], missing_rows), FALSE))
  if (design$n == 0) abort("{.arg newdata} has no rows.")
  if (length(lacking) > 0) {
    abort("Row {lacking[1]} of {.arg newdata} lacks a value that its curve needs.")
  }
  c(design, list(labels = labels %||% as.character(seq_len(design$n))))
}

# Each panel has a `stratum`'s times, for some `rows` of the design. survfit stacks them as strata.
survfit_panels <- function(fit, design) {
  levels <- fit$blueprint$strata_levels
  if (is.null(fit$strata)) {
    return(list(list(stratum = NULL, rows = seq_len(design$n))))
  }
  if (is.null(design$strata)) {
    panels <- lapply(seq_along(levels), function(k) list(stratum = k, rows = seq_len(design$n)))
    return(stats::setNames(panels, levels))
  }
  panels <- lapply(seq_len(design$n), function(i) list(stratum = design$strata[i], rows = i))
  stats::setNames(panels, design$labels)
}

panel_design <- function(design, panel) {
  rows <- panel$rows
  list(x = block_rows(design$x, rows), n = length(rows), offset = design$offset[rows],
       strata = rep(panel$stratum, length(rows)))
}

# Times x rows.
panel_curves <- function(fit, design, type, times, cause = 1) {
  request <- list(outputs = design_outputs(fit, design), rows = design$n, strata = design$strata,
                  threads = 1, cause = cause - 1)
  t(unname(predict_curves(fit, request, type, times)))
}

# The training rows' outcome, with times that differ only by rounding made equal.
tied_outcome <- function(y) {
  time <- if (y$type == "interval") ifelse(is.finite(y$upper), y$upper, y$time) else y$time
  outcome <- if (is.null(y$start)) {
    survival::Surv(time, y$status > 0)
  } else {
    survival::Surv(y$start, time, y$status > 0)
  }
  if (any(unclass(outcome) %% 1 != 0)) {
    outcome <- tryCatch(survival::aeqSurv(outcome), error = function(error) outcome)
  }
  outcome <- unclass(outcome)
  list(start = if (!is.null(y$start)) outcome[, 1], time = outcome[, ncol(outcome) - 1])
}

# The weight of the `chosen` rows that leave at each of `times`, or are at risk then.
weight_leaving <- function(y, weights, chosen, times) {
  chosen <- which(chosen)
  sums <- rowsum(
    c(numeric(length(times)), weights[chosen]), c(seq_along(times), match(y$time[chosen], times))
  )
  as.vector(sums)
}

weight_at_risk <- function(y, weights, chosen, times) {
  from_then <- function(ends) {
    order <- order(ends[chosen])
    later <- rev(cumsum(rev(c(weights[chosen][order], 0))))
    later[findInterval(times, ends[chosen][order], left.open = TRUE) + 1]
  }
  from_then(y$time) - if (is.null(y$start)) 0 else from_then(y$start)
}

# What `count(mine, times)` gives for the rows and times of each stratum that `panels` use.
risk_tables <- function(fit, y, panels, event, censor, count) {
  strata <- vapply(panels, function(panel) panel$stratum %||% 0L, 0L, USE.NAMES = FALSE)
  tables <- lapply(unique(strata), function(stratum) {
    mine <- (fit$strata %||% integer(fit$n)) == stratum
    times <- sort(unique(y$time[mine]))
    kept <- which(censor | times %in% y$time[mine & event])
    c(list(n = sum(mine)), lapply(c(list(time = times), count(mine, times)), take_rows, kept))
  })
  tables[match(strata, unique(strata))]
}

# The panels' `parts`, one below the other.
stack_panels <- function(parts, panels) {
  stacked <- lapply(stats::setNames(nm = names(parts[[1]])), function(name) {
    do.call(if (is.matrix(parts[[1]][[name]])) rbind else c, lapply(parts, `[[`, name))
  })
  if (!is.null(names(panels))) {
    stacked$strata <- stats::setNames(lengths(lapply(parts, `[[`, "time")), names(panels))
  }
  stacked
}

survival_curves <- function(fit, design, censor, errors) {
  y <- tied_outcome(fit$y)
  weights <- fit$weights %||% rep(1, fit$n)
  event <- engine_labels(fit)$status > 0
  panels <- survfit_panels(fit, design)
  tables <- risk_tables(fit, y, panels, event, censor, function(mine, times) {
    list(n.risk = weight_at_risk(y, weights, mine, times),
         n.event = weight_leaving(y, weights, mine & event, times),
         n.censor = weight_leaving(y, weights, mine & !event, times))
  })
  parts <- Map(f = function(table, panel) {
    own <- panel_design(design, panel)
    shape <- function(x) if (own$n == 1) as.vector(x) else `colnames<-`(x, design$labels)
    cumhaz <- shape(panel_curves(fit, own, "cumhaz", table$time))
    c(table, list(surv = exp(-cumhaz), cumhaz = cumhaz),
      if (!is.null(errors)) list(std.err = shape(t(errors(own, table$time)))))
  }, tables, panels)
  structure(stack_panels(parts, panels), class = c("survfitcox", "survfit"))
}

# A function of a design and times, which gives the errors of their cumulative hazards.
cumhaz_error_finder <- function(fit, data, env) {
  inference <- linear_inference_of(fit)
  cox <- head_can(fit$head, "proportional")
  sets <- if (cox) risk_sets_of(fit, training_data(fit, data, env, "`se.fit = TRUE`"), 1)
  function(design, times) {
    x <- output_derivatives(fit, design)
    errors <- if (cox) {
      cumhaz_errors(fit, sets, design, times, 1)
    } else {
      matrix(
        delta_errors(fit, design, x, joint_covariance(inference), "cumhaz", times, 1), design$n
      )
    }
    errors[unbounded_rows(x, inference, coefficient_places(fit)), ] <- NA
    errors
  }
}

# Each gives a limit of survival `s`, where `reach` is the signed distance to it on the log scale.
limit_scales <- list(
  log = function(s, reach) s * exp(reach),
  "log-log" = function(s, reach) ifelse(s < 1, s^exp(reach / log(s)), NA),
  plain = function(s, reach) s * (1 + reach),
  logit = function(s, reach) stats::plogis(stats::qlogis(s) + reach / (1 - s)),
  arcsin = function(s, reach) {
    sin(pmin(pmax(asin(sqrt(s)) + reach * sqrt(s / (1 - s)) / 2, 0), pi / 2))^2
  }
)

with_limits <- function(curves, level, type) {
  curves[c("logse", "std.chaz", "conf.type")] <- list(TRUE, curves$std.err, type)
  if (type != "none") {
    reach <- stats::qnorm((1 + level) / 2) * curves$std.err
    limit <- function(reach) pmin(pmax(limit_scales[[type]](curves$surv, reach), 0), 1)
    curves[c("lower", "upper", "conf.int")] <- list(limit(-reach), limit(reach), level)
  }
  curves
}

state_curves <- function(fit, design, censor, p0) {
  states <- state_names(fit)
  causes <- seq_along(fit$y$causes)
  moves <- fit$y[["transitions"]] %||% list(from = rep(1L, length(causes)), to = causes + 1L)
  from <- fit$y[["from"]] %||% rep(1L, fit$n)
  to <- c(0L, moves$to)[fit$y$status + 1]
  p0 <- numbers_where(
    p0 %||% fit$y[["initial"]] %||% as.double(seq_along(states) == 1), "p0",
    paste("a chance for each of", length(states), "states, which sum to 1"),
    function(x) x >= 0 & abs(sum(x) - 1) < 1e-8, size = length(states)
  )
  y <- tied_outcome(fit$y)
  weights <- fit$weights %||% rep(1, fit$n)
  panels <- survfit_panels(fit, design)
  tables <- risk_tables(fit, y, panels, to > 0, censor, function(mine, times) {
    by_value <- function(weigh, values, count) {
      do.call(
        cbind, lapply(seq_len(count), function(k) weigh(y, weights, mine & values == k, times))
      )
    }
    list(n.risk = by_value(weight_at_risk, from, length(states)),
         n.event = by_value(weight_leaving, to, length(states)),
         n.censor = by_value(weight_leaving, from * (to == 0), length(states)),
         n.transition = by_value(weight_leaving, fit$y$status, length(causes)))
  })
  parts <- Map(f = function(table, panel) {
    own <- panel_design(design, panel)
    request <- list(
      outputs = design_outputs(fit, own), rows = own$n, strata = own$strata, threads = 1
    )
    pstate <- Reduce(`+`, lapply(which(p0 > 0), function(state) {
      start <- if (!is.null(fit$y[["states"]])) list(from = rep(state - 1L, own$n))
      p0[state] * predict_states(fit, c(request, start), table$time, NULL)
    }))
    cumhaz <- lapply(causes, function(cause) panel_curves(fit, own, "cumhaz", table$time, cause))
    c(table, list(pstate = matrix(aperm(pstate, c(2, 1, 3)), length(table$time)),
                  cumhaz = do.call(cbind, cumhaz)))
  }, tables, panels)
  curves <- stack_panels(parts, panels)
  size <- c(length(curves$time), length(panels[[1]]$rows))
  dim(curves$pstate) <- c(size, length(states))
  curves$cumhaz <- array(curves$cumhaz, c(size, length(causes)),
                         list(NULL, NULL, paste(moves$from, moves$to, sep = ":")))
  names(p0) <- states
  start <- min(y$start %||% 0)
  structure(class = c("survfitcoxms", "survfitms", "survfit"), c(curves, list(
    p0 = if (length(panels) > 1) t(replicate(length(panels), p0)) else p0, states = states,
    type = if (is.null(y$start)) "mright" else "mcounting", start.time = start, t0 = start,
    newdata = data.frame(row = design$labels[panels[[1]]$rows])
  )))
}
