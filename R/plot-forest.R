# Coefficients with their 95% intervals, as ratios where the head gives ratios.
plot_forest <- function(fit) {
  inference <- inference_of(fit)
  found <- coefficient_table(inference)
  shown <- is_slope(inference) & !is.na(found$estimate)
  if (!any(shown)) abort("This fit has no coefficient to draw.")
  title <- ratio_name(fit)
  ratio <- !is.null(title)
  table <- stats::setNames(found[c("estimate", "conf.low", "conf.high")],
                           c("estimate", "lower", "upper"))
  if (ratio) table <- exp(table)
  table$line <- inference$column
  table$series <- inference[["outcome"]]
  plot_estimates(table[shown, ], ratio, paste(title %||% "Coefficients", "with 95% intervals"))
}
