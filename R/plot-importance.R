#' @export
plot.net_importance <- function(x, ...) {
  if (...length() > 0) abort_unknown(...names(), "x")
  plot_importance(utils::head(bare_table(x), 30), attr(x, "metric"), nrow(x))
}

plot_importance <- function(table, metric, count) {
  plain_plot(table, ggplot2::aes(.data$importance, from_top(.data$variable))) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    interval_points() +
    ggplot2::labs(
      x = paste("Loss in", metric_titles[metric], "when shuffled"), y = NULL,
      caption = if (count > 30) paste("The first 30 of", count, "variables.")
    )
}
