# plot() for scores, cross-validations and searches. A ggplot keeps the frame that built it, and a
# method's frame knows its caller's. So each plot is built by a function that gets only its data.

#' @rdname net_score
#' @param x A result of `net_score()`.
#' @param type What to draw: `"metrics"`, `"differences"`, `"calibration"` or `"decision"`.
#' @param ... Not used.
#' @export
plot.net_score <- function(x, type = "metrics", ...) {
  if (...length() > 0) abort_unknown(...names(), "type")
  type <- one_of(type, c("metrics", "differences", curve_names), "type")
  if (type == "metrics") {
    return(plot_metrics(named_groups(bare_table(x), x), 1, c("oe_ratio", "slope"), "Estimate"))
  }
  if (type %in% curve_names) {
    return(plot_score_curves(x, type))
  }
  table <- named_groups(shown_differences(x), x)
  if (NROW(table) == 0) abort("Differences need the scores of several models.")
  table$model <- paste(table$model, "-", table$reference)
  plot_metrics(table, 0, table$metric, "Paired difference")
}

bare_table <- function(table) list2DF(lapply(table, identity))

# A group such as "0" says nothing without its column.
named_groups <- function(table, score) {
  by <- attr(score, "by")
  if (length(table[["group"]]) > 0 && !is.null(by)) table$group <- paste(by, "=", table$group)
  table
}

plot_score_curves <- function(x, type) {
  curves <- named_groups(attr(x, type), x)
  if (is.null(curves)) abort("These scores have no {type} curve. See {.help net_score}.")
  curves$panel <- panel_labels(curves)
  if (type == "decision") {
    return(plot_decision(curves))
  }
  smooth <- named_groups(attr(x, "smooth"), x)
  if (!is.null(smooth)) smooth$panel <- factor(panel_labels(smooth), levels(curves$panel))
  plot_calibration(curves, smooth)
}

# Such as "Time 5 from 1, women".
panel_labels <- function(table) {
  from <- if (!is.null(table[["landmark"]])) paste(" from", signif(table$landmark, 4))
  group <- if (!is.null(table[["group"]])) paste0(", ", table$group)
  outcome <- if (!is.null(table[["outcome"]])) sub("^([0-9.]+|TRUE)$", "Class \\1", table$outcome)
  in_order(paste0(outcome %||% paste("Time", signif(table$time, 4)), from, group))
}

model_colours <- function(table) distinct_colours(length(unique(table[["model"]])))

# Colours by a column, if the table has it.
colour_by <- function(table, column) {
  if (!is.null(table[[column]])) ggplot2::aes(colour = in_order(.data[[!!column]]))
}

interval_points <- function() {
  dodge <- ggplot2::position_dodge(0.6)
  list(
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper), position = dodge, na.rm = TRUE,
      orientation = "y"
    ),
    ggplot2::geom_point(position = dodge, na.rm = TRUE)
  )
}

# Listed downwards on the y axis.
from_top <- function(values) factor(values, rev(unique(values)))

metric_titles <- c(
  harrell = "Harrell's C", uno = "Uno's C", auc = "AUC", brier = "Brier score",
  ibs = "Integrated Brier score", oe_ratio = "Observed / expected", slope = "Calibration slope",
  ici = "ICI", e50 = "E50", e90 = "E90", log_loss = "Log loss", accuracy = "Accuracy",
  rmse = "RMSE", r_squared = "R squared", deviance = "Poisson deviance", pinball = "Pinball loss",
  coverage = "Coverage"
)

plot_metrics <- function(table, ideal, marked, title) {
  marks <- data.frame(metric = intersect(table$metric, marked))
  marks$ideal <- rep(ideal, nrow(marks))
  lines <- paste0(
    if (!is.null(table[["group"]])) paste0(table$group, ", "),
    ifelse(is.na(table$time), "overall", paste(
      ifelse(table$metric %in% c("harrell", "uno", "ibs"), "up to", "time"), signif(table$time, 4)
    )),
    if (!is.null(table[["landmark"]])) paste(" from", signif(table$landmark, 4))
  )
  table$line <- from_top(lines)
  # Dodging counts upwards, and the legend downwards.
  table$place <- from_top(table[["model"]] %||% lines)
  table$metric <- in_order(unname(metric_titles[table$metric]))
  marks$metric <- factor(metric_titles[marks$metric], levels(table$metric))
  plain_plot(table, ggplot2::aes(.data$estimate, .data$line, group = .data$place)) +
    colour_by(table, "model") +
    model_colours(table) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$ideal), marks, colour = "grey60") +
    interval_points() +
    ggplot2::facet_wrap("metric", scales = "free", ncol = 2) +
    ggplot2::labs(x = title, y = NULL, colour = NULL)
}

plot_calibration <- function(points, smooth) {
  several <- length(unique(points[["model"]])) > 1
  by_model <- colour_by(points, "model")
  curve <- if (!is.null(smooth)) {
    list(
      interval_band(if (!is.null(by_model)) ggplot2::aes(fill = in_order(.data$model)), smooth),
      ggplot2::geom_line(data = smooth)
    )
  }
  # Bars would hide the bands of several models.
  bars <- if (!several || is.null(smooth)) {
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), alpha = 0.4)
  }
  limits <- range(unlist(lapply(list(points, smooth), `[`, c("predicted", "lower", "upper"))),
                  na.rm = TRUE)
  quantity <- if (!is.null(points[["time"]])) " risk"
  plain_plot(points, ggplot2::aes(.data$predicted, .data$observed)) +
    by_model +
    model_colours(points) +
    ggplot2::geom_abline(colour = "grey50", linetype = "dashed") +
    curve +
    bars +
    ggplot2::geom_point(size = 1.2) +
    ggplot2::coord_equal(xlim = limits, ylim = limits) +
    ggplot2::facet_wrap("panel") +
    ggplot2::labs(x = paste0("Predicted", quantity), y = paste0("Observed", quantity))
}

plot_decision <- function(curves) {
  everyone <- unique(curves[c("panel", "threshold", "treat_all")])
  policies <- rbind(
    data.frame(everyone[1:2], policy = "treat all", net_benefit = everyone$treat_all),
    data.frame(everyone[1:2], policy = "treat none", net_benefit = 0)
  )
  best <- max(curves$net_benefit, curves$treat_all, 0.01)
  useful <- max(0.1, curves$threshold[curves$net_benefit > 0])
  plain_plot(curves, ggplot2::aes(.data$threshold, .data$net_benefit)) +
    ggplot2::geom_line(ggplot2::aes(linetype = .data$policy), policies, colour = "grey40") +
    ggplot2::geom_line(colour_by(curves, "model")) +
    model_colours(curves) +
    ggplot2::scale_linetype_manual(NULL, values = c("dashed", "dotted")) +
    ggplot2::coord_cartesian(xlim = c(0, min(1, useful + 0.05)), ylim = c(-0.1, 1) * best) +
    ggplot2::facet_wrap("panel") +
    ggplot2::labs(x = "Risk threshold", y = "Net benefit", colour = NULL)
}

#' @export
plot.net_cv <- function(x, type = "differences", ...) {
  if (...length() > 0) abort_unknown(...names(), "type")
  type <- one_of(type, c("differences", "metrics", curve_names), "type")
  if (type %in% curve_names) {
    return(plot_score_curves(x, type))
  }
  table <- bare_table(x)
  differences <- table$model == "difference" | startsWith(table$model, "network - ")
  if (type == "metrics") {
    return(plot_metrics(table[!differences, ], 1, c("oe_ratio", "slope"), "Estimate"))
  }
  table <- table[differences, ]
  if (all(table$model == "difference")) {
    table$model <- NULL
    return(plot_metrics(table, 0, table$metric, "Network minus linear model"))
  }
  table$model[table$model == "difference"] <- "network - linear"
  plot_metrics(table, 0, table$metric, "Paired difference")
}

#' @export
plot.net_tune <- function(x, ...) {
  if (...length() > 0) abort_unknown(...names(), "x")
  plot_search(attr(x, "scores"), attr(x, "metric"))
}

plot_search <- function(scores, metric) {
  # Folds differ more than candidates do, so each is shown against the winner on the same fold.
  gaps <- sweep(scores, 2, scores[1, ])
  table <- data.frame(
    candidate = from_top(rownames(scores))[row(scores)], gap = as.vector(gaps)
  )
  means <- data.frame(candidate = from_top(rownames(scores)), gap = rowMeans(gaps, na.rm = TRUE))
  plain_plot(table, ggplot2::aes(.data$gap, .data$candidate)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_point(shape = 1, colour = "grey40", na.rm = TRUE) +
    ggplot2::geom_point(data = means, size = 2.5, na.rm = TRUE) +
    ggplot2::labs(
      x = paste(metric_titles[[metric]], "minus the winner's"), y = NULL,
      caption = "Open points are folds, and solid points their mean."
    )
}

interval_band <- function(mapping = NULL, data = NULL) {
  ggplot2::geom_ribbon(
    ggplot2::aes(ymin = .data$lower, ymax = .data$upper, !!!mapping), data,
    alpha = 0.2, colour = NA, show.legend = FALSE
  )
}
