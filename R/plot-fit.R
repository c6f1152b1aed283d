#' Plot a fit
#'
#' @param x A fit from [survnet()] or [mlp_fit()].
#' @param type What to draw:
#'   * `"network"`, the default: the layers and their weights. A wide layer shows the units with
#'     the strongest weights and counts the rest.
#'   * `"history"`: the loss in each epoch, on the training rows and any held out. A dashed line
#'     marks the epoch that the fit's weights come from.
#'   * `"survival"`, `"cif"` or `"cumhaz"`: a curve for each row of `newdata`. With `newdata` the
#'     default is `"survival"`, or `"cif"` for competing risks.
#' @param newdata The rows to draw curves for. Their row names label the curves.
#' @param times The times at which to compute curves. The default covers the fit's follow-up.
#' @param cause The causes to draw. The default is all of them, each in a panel.
#' @param member Which member of an ensemble to draw.
#' @param max_units The most units to draw in a layer.
#' @param ... For curves, further arguments to `predict()`, such as `given`.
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
                         max_units = 12, ...) {
  x <- check_fit(x)
  if (length(dim(type)) == 2 && is.null(newdata)) {
    return(plot.net_fit(x, NULL, type, times, cause, ...))
  }
  curves <- if (inherits(x, "survnet")) c("survival", "cif", "cumhaz")
  if (!is.null(newdata) && is.null(curves)) {
    abort("{.arg newdata} is for survival curves. For classes, see {.fn plot_decision_boundary}.")
  }
  type <- type %||% if (is.null(newdata)) "network" else curves[1 + !is.null(x$y$causes)]
  switch(one_of(type, c("network", "history", curves), "type"),
    network = plot_network(x, member, whole_number(max_units, "max_units")),
    history = plot_history(x),
    plot_curves(x, type, check_rows(newdata, "newdata"), times, cause, ...)
  )
}

prediction_titles <- c(
  survival = "Survival probability", cif = "Cumulative incidence", cumhaz = "Cumulative hazard",
  rmst = "Restricted mean time", quantile = "Time", lp = "Risk score", response = "Prediction",
  prob = "Probability"
)

plain_plot <- function(data, mapping) {
  ggplot2::ggplot(data, mapping) +
    ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(), panel.spacing.x = ggplot2::unit(1, "lines")
    )
}

# A factor that keeps the order of the values in legends and panels.
in_order <- function(values) factor(values, unique(values))

plot_history <- function(fit) {
  history <- fit$history
  if (NROW(history) == 0) abort("This fit took no training steps, so it has no history.")
  losses <- stack_frames(lapply(history[c("training", "validation")], function(loss) {
    data.frame(epoch = history$epoch, loss = loss)[!is.na(loss), ]
  }), "rows")
  # Separate scales, since a Cox loss grows with the number of rows that it compares at once.
  plain_plot(losses, ggplot2::aes(.data$epoch, .data$loss)) +
    ggplot2::geom_vline(xintercept = fit$epochs, colour = "grey60", linetype = "dashed") +
    (if (nrow(history) > 1) ggplot2::geom_line() else ggplot2::geom_point()) +
    ggplot2::facet_wrap("rows", scales = "free_y") +
    ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits)))) +
    ggplot2::labs(x = "Epoch", y = "Loss")
}

plot_curves <- function(fit, type, newdata, times, cause, given = NULL, ...) {
  if (!is.null(given)) numbers_where(given, "given", "times of 0 or more", is_time, size = NULL)
  times <- times %||% curve_times(fit, max(0, given))
  causes <- list(NULL)
  if (type != "survival" && !is.null(fit$y$causes)) {
    causes <- lapply(cause %||% fit$y$causes, chosen_cause, fit$y$causes)
  }
  curves <- stack_frames(lapply(causes, function(cause) {
    values <- stats::predict(fit, newdata, type, times, cause, given = given, ...)
    # With `id`, several rows make one subject's curve.
    labels <- rownames(values) %||% if (nrow(values) == nrow(newdata)) rownames(newdata)
    labels <- make.unique(as.character(labels %||% seq_len(nrow(values))))
    data.frame(
      row = in_order(labels[row(values)]), time = times[col(values)], value = as.vector(values),
      cause = in_order(cause %||% "")
    )
  }))
  few <- nlevels(curves$row) <= 10
  draw <- if (head_can(fit$head, "proportional")) ggplot2::geom_step else ggplot2::geom_line
  plain_plot(curves, ggplot2::aes(.data$time, .data$value, group = .data$row)) +
    draw(if (few) ggplot2::aes(colour = .data$row), alpha = if (few) 1 else 0.25, na.rm = TRUE) +
    (if (!is.null(causes[[1]])) ggplot2::facet_wrap("cause")) +
    ggplot2::expand_limits(y = c(0, if (type == "survival") 1)) +
    ggplot2::labs(x = "Time", y = prediction_titles[[type]], colour = NULL)
}

# A Cox curve steps at the event times; more than a few hundred steps cannot be seen.
curve_times <- function(fit, from) {
  steps <- unique(fit$y$time[fit$y$status > 0 & fit$y$time > from])
  if (head_can(fit$head, "proportional") && length(steps) <= 300) {
    sort(unique(c(from, steps, fit$last_time)))
  } else {
    seq(from, fit$last_time, length.out = 301)
  }
}
