#' @export
plot.net_effects <- function(x, ...) {
  table <- as.data.frame(x)
  table$series <- if (any(c("time", "outcome") %in% names(table))) panel_labels(table)
  scale <- attr(x, "scale") %||% "estimate"
  ratio <- scale == "hazard ratio"
  title <- sub("^(.)", "\\U\\1", scale, perl = TRUE)
  if (identical(attr(x, "type"), "curve")) {
    return(
      plot_effect_curves(table, as.double(ratio)) +
        (if (ratio) ggplot2::scale_y_log10()) +
        ggplot2::labs(x = NULL, y = title, colour = NULL)
    )
  }
  table$line <- from_top(paste0(table$variable, ": ", table$level, " vs ", table$reference))
  plain_plot(table, ggplot2::aes(.data$estimate, .data$line)) +
    colour_by(table, "series") +
    ggplot2::geom_vline(xintercept = as.double(ratio), colour = "grey60") +
    (if (all(is.na(table$lower))) interval_points()[2] else interval_points()) +
    (if (ratio) ggplot2::scale_x_log10()) +
    ggplot2::labs(x = title, y = NULL, colour = NULL)
}

plot_effect_curves <- function(table, no_effect) {
  table$variable <- in_order(table$variable)
  counts <- tapply(table$level, table$variable, function(levels) length(unique(levels)))
  smooth <- !is.na(table$value) & as.vector(counts[table$variable]) > 5
  # Panels must share one kind of axis, so levels get numeric places beyond every real value.
  beyond <- ceiling(2 * max(0, abs(table$value[smooth]))) + 10
  table$x <- table$value
  table$x[!smooth] <- beyond + as.integer(in_order(paste(table$variable, table$level)[!smooth]))
  steps <- table[!smooth, ]
  places <- unique(steps[c("x", "level", "variable")])
  crowded <- any(tapply(nchar(places$level) + 2, places$variable, sum) > 24, na.rm = TRUE)
  intervals <- !all(is.na(table$lower))
  fill <- if (!is.null(table$series)) ggplot2::aes(fill = .data$series)
  dodge <- ggplot2::position_dodge(0.4)
  plain_plot(table, ggplot2::aes(.data$x, .data$estimate)) +
    colour_by(table, "series") +
    ggplot2::geom_hline(yintercept = no_effect, colour = "grey60") +
    (if (intervals) interval_band(fill, table[smooth, ])) +
    ggplot2::geom_line(data = table[smooth, ]) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper), steps[!is.na(steps$lower), ],
      position = dodge
    ) +
    ggplot2::geom_point(data = steps, position = dodge) +
    ggplot2::geom_blank(ggplot2::aes(xmin = .data$x - 0.5, xmax = .data$x + 0.5), steps) +
    ggplot2::scale_x_continuous(
      breaks = function(limits) if (limits[2] > beyond) places$x else pretty(limits, 4),
      labels = function(breaks) {
        ifelse(breaks > beyond, places$level[match(breaks, places$x)], as.character(breaks))
      },
      guide = ggplot2::guide_axis(check.overlap = TRUE, angle = if (crowded) 30 else 0)
    ) +
    ggplot2::facet_wrap("variable", scales = "free_x")
}

#' @export
plot.net_bootstrap <- function(x, ...) {
  if (...length() > 0) abort_unknown(...names(), "x")
  plot_intervals(bare_table(x), prediction_titles[[attr(x, "type") %||% "response"]])
}

plot_intervals <- function(table, title) {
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
