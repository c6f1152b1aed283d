#' Plot a fit
#'
#' @param x A fit from [survnet()] or [mlp_fit()].
#' @param type What to draw:
#'   * `"effects"`: what the default recipe learned of each variable. It is that recipe's default.
#'     A curve spans the middle 95% of the training values, and is measured from the average
#'     subject. [net_effects()] gives intervals.
#'   * `"forest"`: the coefficients with their intervals. It is the default for a network with
#'     `linear()` terms.
#'   * `"network"`, the default otherwise: the layers and their weights. A wide layer shows the
#'     units with the strongest weights and counts the rest.
#'   * `"history"`: the loss in each epoch, on the training rows and any held out. A point marks
#'     the epoch that the fit's weights come from.
#'   * `"proportionality"`: how a Cox fit's effects change over time.
#'   * `"survival"`, `"cif"`, `"cumhaz"` or `"hazard"`: a curve for each row of `newdata`. With
#'     `newdata` the default is `"survival"`, or `"cif"` for competing risks.
#'   * `"state"`: the chance of each state, stacked, in a panel for each row of `newdata`. It is the
#'     default for a multi-state fit with `newdata`.
#' @param newdata The rows to draw curves for. Their row names label the curves.
#' @param times The times at which to compute curves. The default covers the fit's follow-up.
#' @param cause The causes or transitions to draw. The default is all of them, each in a panel.
#' @param variables For `"effects"`, the variables to draw; by default the 12 strongest.
#' @param data For `"proportionality"`, the training data, if the fit's call cannot find it.
#' @param member Which member of an ensemble to draw.
#' @param max_units The most units to draw in a layer.
#' @param ... For curves, further arguments to `predict()`, such as `given` and `istate`.
#' @return A ggplot.
#' @examples
#' set.seed(1)
#' fit <- survnet(Surv(time, status) ~ karno + celltype, veteran, threads = 1)
#' plot(fit)
#' plot(fit, "history")
#' patients <- data.frame(karno = c(40, 80), celltype = "large", row.names = c("frail", "fit"))
#' plot(fit, newdata = patients)
#' @importFrom rlang .data
#' @export
plot.net_fit <- function(x, type = NULL, newdata = NULL, times = NULL, cause = NULL, member = 1,
                         max_units = 12, ..., variables = NULL, data = NULL) {
  x <- check_fit(x)
  if (length(dim(type)) == 2 && is.null(newdata)) {
    newdata <- type
    type <- NULL
  }
  survival <- inherits(x, "survnet")
  if (!is.null(newdata) && !survival) {
    abort("{.arg newdata} is for survival curves. For classes, see {.fn plot_decision_boundary}.")
  }
  named <- c(
    newdata = !is.null(newdata), times = !is.null(times), cause = !is.null(cause),
    member = !missing(member), max_units = !missing(max_units), variables = !is.null(variables),
    data = !is.null(data)
  )
  types <- c("network", "history", "effects", "forest",
             if (survival) c("proportionality", curve_types))
  type <- one_of(type %||% default_plot(x, named), types, "type")
  warn_unused_by_plot(type, c(names(which(named)), if (!type %in% curve_types) ...names()))
  switch(type,
    network = plot_network(x, member, whole_number(max_units, "max_units")),
    history = plot_history(x),
    effects = plot_learned(x, variables),
    forest = plot_forest(x),
    proportionality = plot_proportionality(x, data),
    plot_curves(x, type, check_rows(newdata, "newdata"), times, cause, ...)
  )
}

curve_types <- c("survival", "cif", "cumhaz", "hazard", "state")

default_plot <- function(fit, named) {
  if (named[["newdata"]]) {
    if (!is.null(fit$y[["states"]])) "state" else if (is.null(fit$y$causes)) "survival" else "cif"
  } else if (any(named[c("member", "max_units")])) {
    "network"
  } else if (named[["variables"]]) {
    "effects"
  } else if (isTRUE(fit[["inference"]][["partial"]])) {
    "forest"
  } else if (has_learned_effects(fit)) {
    "effects"
  } else {
    "network"
  }
}

warn_unused_by_plot <- function(type, named) {
  takes <- switch(type,
    network = c("member", "max_units"), effects = "variables", proportionality = "data",
    if (type %in% curve_types) c("newdata", "times", "cause")
  )
  unused <- setdiff(named, takes)
  if (length(unused) > 0) {
    warn("{.arg {unused}} {?has/have} no effect on a plot of type {.val {type}}.", "unused")
  }
}

plot_history <- function(fit) {
  history <- fit$history
  if (NROW(history) == 0) abort("This fit took no training steps, so it has no history.")
  panels <- list("Training rows" = history$training, "Held-out rows" = history$validation)
  losses <- stack_frames(lapply(panels, function(loss) {
    data.frame(epoch = history$epoch, loss = loss)[!is.na(loss), ]
  }), "rows")
  losses$rows <- in_order(losses$rows)
  unit <- if (inherits(fit, "survnet")) "event" else "row"
  # A scale for each panel, since a Cox loss grows with the number of rows that it compares at once.
  plain_plot(losses, ggplot2::aes(.data$epoch, .data$loss, colour = .data$rows)) +
    ggplot2::geom_vline(xintercept = fit$epochs, colour = "grey60", linetype = "dashed") +
    (if (nrow(history) > 1) ggplot2::geom_line(linewidth = 0.7)) +
    ggplot2::geom_point(data = losses[losses$epoch == fit$epochs, ], size = 2.5) +
    ggplot2::facet_wrap("rows", ncol = 1, scales = "free_y") +
    ggplot2::scale_colour_manual(values = c("#0072B2", "#D55E00"), guide = "none") +
    ggplot2::scale_x_continuous(breaks = whole_breaks) +
    ggplot2::labs(
      x = "Epoch", y = paste("Loss per", unit, "(lower is better)"),
      subtitle = paste("The fit keeps the weights of epoch", fit$epochs, "of", max(history$epoch)),
      caption = if (nlevels(losses$rows) > 1) "Each panel has its own scale: compare their shapes."
    )
}

whole_breaks <- function(limits) unique(round(pretty(limits)))
