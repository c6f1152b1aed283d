#' @export
plot.net_effects <- function(x, ...) {
  if (...length() > 0) abort_unknown(...names(), "x")
  table <- bare_table(x)
  scale <- attr(x, "scale") %||% "estimate"
  type <- attr(x, "type")
  if (identical(type, "standardised")) {
    return(plot_standardised(table, standardised_titles[[scale]]))
  }
  table$series <- if (any(c("time", "outcome") %in% names(table))) panel_labels(table)
  ratio <- endsWith(scale, "ratio")
  title <- sub("^(.)", "\\U\\1", scale, perl = TRUE)
  if (identical(type, "curve")) {
    return(plot_effect_curves(table, ratio, title))
  }
  table$line <- paste0(table$variable, ": ", table$level, " vs ", table$reference)
  plot_estimates(table, ratio, title)
}

# A forest of `estimate`, `lower` and `upper`, by `line` and any `series`.
plot_estimates <- function(table, ratio, title) {
  table$line <- from_top(table$line)
  plain_plot(table, ggplot2::aes(.data$estimate, .data$line)) +
    colour_by(table, "series") +
    series_colours(table$series) +
    ggplot2::geom_vline(xintercept = as.double(ratio), colour = "grey60") +
    (if (all(is.na(table$lower))) interval_points()[2] else interval_points()) +
    (if (ratio) ggplot2::scale_x_log10()) +
    ggplot2::labs(x = title, y = NULL)
}

# Colours that can be told apart, or shades of one where there are too many for that.
series_colours <- function(series) {
  count <- length(unique(series))
  if (count > 0) {
    model_colours(list(model = series)) %||% ggplot2::scale_colour_manual(
      NULL, values = grDevices::hcl(245, 60, seq(80, 20, length.out = count)),
      aesthetics = c("colour", "fill")
    )
  }
}

standardised_titles <- c(
  "survival difference" = "Standardised survival", "risk difference" = "Standardised risk",
  "difference in restricted mean survival" = "Standardised restricted mean survival"
)

plot_standardised <- function(table, title) {
  several <- length(unique(table$variable)) > 1
  table$series <- in_order(paste(table$variable, "=", table$level))
  table$variable <- in_order(table$variable)
  table[c("lower", "upper")] <- table[c("average_lower", "average_upper")]
  banded <- table[!is.na(table$lower), ]
  one_time <- length(unique(table$time)) == 1
  plain_plot(table, ggplot2::aes(.data$time, .data$average, colour = .data$series)) +
    series_colours(table$series) +
    (if (nrow(banded) > 0) interval_band(ggplot2::aes(fill = .data$series), banded)) +
    (if (one_time) ggplot2::geom_point(na.rm = TRUE) else ggplot2::geom_line(na.rm = TRUE)) +
    (if (several) ggplot2::facet_wrap("variable")) +
    ggplot2::expand_limits(x = 0, y = c(0, if (title == standardised_titles[[1]]) 1)) +
    ggplot2::labs(x = "Time", y = title)
}

plot_effect_curves <- function(table, ratio, title) {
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
  marked <- function(limits) {
    inside <- places$x[places$x > limits[1] & places$x < limits[2]]
    inside[unique(round(seq(1, length(inside), length.out = 25)))]
  }
  banded <- table[smooth & !is.na(table$lower), ]
  fill <- if (!is.null(table$series)) ggplot2::aes(fill = .data$series)
  dodge <- ggplot2::position_dodge(0.4)
  plain_plot(table, ggplot2::aes(.data$x, .data$estimate)) +
    colour_by(table, "series") +
    series_colours(table$series) +
    ggplot2::geom_hline(yintercept = as.double(ratio), colour = "grey60") +
    (if (nrow(banded) > 0) interval_band(fill, banded)) +
    ggplot2::geom_line(data = table[smooth, ]) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper), steps[!is.na(steps$lower), ],
      position = dodge
    ) +
    ggplot2::geom_point(data = steps, position = dodge) +
    ggplot2::geom_blank(ggplot2::aes(xmin = .data$x - 0.5, xmax = .data$x + 0.5), steps) +
    ggplot2::scale_x_continuous(
      breaks = function(limits) if (limits[2] > beyond) marked(limits) else pretty(limits, 4),
      labels = function(breaks) {
        ifelse(breaks > beyond, places$level[match(breaks, places$x)], as.character(breaks))
      },
      guide = ggplot2::guide_axis(check.overlap = TRUE, angle = if (crowded) 30 else 0)
    ) +
    (if (ratio) ggplot2::scale_y_log10()) +
    ggplot2::facet_wrap("variable", scales = "free_x") +
    ggplot2::labs(x = NULL, y = title)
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
        series_colours(table[["outcome"]]) +
        interval_points() +
        ggplot2::labs(x = title, y = "Row", colour = NULL)
    )
  }
  table$row <- in_order(paste("Row", table$row))
  plain_plot(table, ggplot2::aes(.data$time, .data$estimate, colour = .data$row)) +
    interval_band(ggplot2::aes(fill = .data$row)) +
    ggplot2::geom_line(na.rm = TRUE) +
    series_colours(table$row) +
    ggplot2::labs(x = "Time", y = title)
}
