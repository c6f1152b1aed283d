# plot() for the tables that the verbs return.

#' @rdname net_score
#' @param x A result of `net_score()`.
#' @param type What to draw: `"metrics"`, `"calibration"` or `"decision"`.
#' @param ... Not used.
#' @export
plot.net_score <- function(x, type = "metrics", ...) {
  if (one_of(type, c("metrics", curve_names), "type") == "metrics") {
    return(plot_metrics(x, ideal = 1, c("oe_ratio", "slope")) + ggplot2::labs(x = "Estimate"))
  }
  curves <- attr(x, type)
  if (is.null(curves)) abort("These scores have no {type} curve. See {.help net_score}.")
  curves$panel <- panel_labels(curves)
  plot <- if (type == "calibration") plot_calibration(curves) else plot_decision(curves)
  plot + ggplot2::facet_wrap("panel") + ggplot2::labs(colour = NULL)
}

panel_labels <- function(table) {
  in_order(table[["outcome"]] %||% paste("Time", signif(table$time, 4)))
}

# Colours by a column, if the table has it.
colour_by <- function(table, column) {
  if (!is.null(table[[column]])) ggplot2::aes(colour = in_order(.data[[column]]))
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

plot_metrics <- function(table, ideal, marked) {
  table <- as.data.frame(table)
  table$metric <- in_order(table$metric)
  table$line <- from_top(ifelse(is.na(table$time), "overall", paste("time", signif(table$time, 4))))
  marks <- unique(table[table$metric %in% marked, "metric", drop = FALSE])
  marks$ideal <- rep(ideal, nrow(marks))
  plain_plot(table, ggplot2::aes(.data$estimate, .data$line)) +
    colour_by(table, "model") +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$ideal), marks, colour = "grey60") +
    interval_points() +
    ggplot2::facet_wrap("metric", scales = "free", ncol = 2) +
    ggplot2::labs(y = NULL, colour = NULL)
}

plot_calibration <- function(curves) {
  plain_plot(curves, ggplot2::aes(.data$predicted, .data$observed)) +
    colour_by(curves, "model") +
    ggplot2::geom_abline(colour = "grey60", linetype = "dashed") +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), alpha = 0.5) +
    ggplot2::geom_point() +
    ggplot2::expand_limits(x = c(curves$lower, curves$upper), y = curves$predicted) +
    ggplot2::coord_equal() +
    ggplot2::labs(x = "Predicted", y = "Observed")
}

plot_decision <- function(curves) {
  everyone <- unique(curves[c("panel", "threshold", "treat_all")])
  best <- max(curves$net_benefit, curves$treat_all, 0.01)
  useful <- max(0.1, curves$threshold[curves$net_benefit > 0])
  plain_plot(curves, ggplot2::aes(.data$threshold)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    ggplot2::geom_line(
      ggplot2::aes(y = .data$treat_all, linetype = "treat all"), everyone, colour = "grey40"
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$net_benefit, !!!colour_by(curves, "model"))) +
    ggplot2::scale_linetype_manual(NULL, values = "dashed") +
    ggplot2::coord_cartesian(xlim = c(0, min(1, useful + 0.05)), ylim = c(-0.1, 1) * best) +
    ggplot2::labs(x = "Risk threshold", y = "Net benefit")
}

#' @export
plot.net_cv <- function(x, ...) {
  differences <- x[x$model == "difference", names(x) != "model"]
  plot_metrics(differences, ideal = 0, x$metric) + ggplot2::labs(x = "Network minus linear model")
}

#' @export
plot.net_tune <- function(x, ...) {
  scores <- attr(x, "scores")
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
      x = paste(attr(x, "metric"), "minus the winner's"), y = NULL,
      caption = "Open points are folds, and solid points their mean."
    )
}

#' @export
plot.net_importance <- function(x, ...) {
  table <- utils::head(as.data.frame(x), 30)
  plain_plot(table, ggplot2::aes(.data$importance, from_top(.data$variable))) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    interval_points() +
    ggplot2::labs(
      x = paste("Loss in", attr(x, "metric"), "when shuffled"), y = NULL,
      caption = if (nrow(x) > 30) paste("The first 30 of", nrow(x), "variables.")
    )
}

interval_band <- function(mapping = NULL, data = NULL) {
  ggplot2::geom_ribbon(
    ggplot2::aes(ymin = .data$lower, ymax = .data$upper, !!!mapping), data,
    alpha = 0.2, colour = NA, show.legend = FALSE
  )
}

#' @export
plot.net_bootstrap <- function(x, ...) {
  table <- as.data.frame(x)
  title <- prediction_titles[[attr(x, "type") %||% "response"]]
  if (length(unique(table$time)) < 2) {
    return(
      plain_plot(table, ggplot2::aes(.data$estimate, from_top(.data$row))) +
        colour_by(table, "outcome") +
        interval_points() +
        ggplot2::labs(x = title, y = "Row", colour = NULL)
    )
  }
  table$row <- in_order(table$row)
  plain_plot(table, ggplot2::aes(.data$time, .data$estimate, colour = .data$row)) +
    interval_band(ggplot2::aes(fill = .data$row)) +
    ggplot2::geom_line(na.rm = TRUE) +
    ggplot2::labs(x = "Time", y = title, colour = "Row")
}
