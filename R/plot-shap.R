#' Plot Shapley values
#'
#' The beeswarm has a point for each row and variable, coloured by the rank of the variable's
#' value; categories without an order, and missing values, are grey. The dependence plot shows each
#' variable's Shapley values against its own. Where they scatter, it interacts with others.
#'
#' @param x A result of [net_shap()].
#' @param type `"beeswarm"` or `"dependence"`.
#' @param variables The variables to draw. By default those with the largest mean absolute value:
#'   15 in a beeswarm, and 6 in a dependence plot.
#' @param colour In a dependence plot, the name of a variable to colour by.
#' @param ... Not used: it catches misspelt arguments.
#' @return A ggplot.
#' @examples
#' fit <- mlp_fit(mpg ~ wt * hp + factor(cyl), mtcars, hidden = 0)
#' shap <- net_shap(fit, mtcars)
#' plot(shap)
#' plot(shap, "dependence", "wt", colour = "hp")
#' @export
plot.net_shap <- function(x, type = "beeswarm", variables = NULL, colour = NULL, ...) {
  if (...length() > 0) abort_unknown(...names(), names(formals()))
  swarmed <- one_of(type, c("beeswarm", "dependence"), "type") == "beeswarm"
  if (!is.null(colour)) {
    if (swarmed) abort("{.arg colour} is for {.code type = \"dependence\"}.", "argument")
    colour <- some_of(colour, colnames(x), "colour")
    if (length(colour) > 1) abort_value("colour", "the name of one variable", colour)
  }
  known <- !is.na(x[, 1])
  if (!any(known)) abort("There is nothing to draw: no row could be predicted.")
  ranked <- colnames(x)[order(-colMeans(abs(x), na.rm = TRUE))]
  shown <- some_of(variables %||% utils::head(ranked, if (swarmed) 15 else 6), ranked, "variables")
  values <- plotted_variables(x, c(shown, colour))[known, , drop = FALSE]
  shap <- x[known, shown, drop = FALSE]
  title <- paste("Shapley value:", attr(x, "scale"))
  caption <- if (is.null(variables) && length(shown) < ncol(x)) {
    paste("The first", length(shown), "of", ncol(x), "variables.")
  }
  plot <- if (swarmed) {
    plot_beeswarm(swarm_table(shap, values), title)
  } else {
    points <- dependence_table(shap, values, colour)
    plot_dependence(points, category_axis(attr(points, "ticks")), title, colour)
  }
  plot + ggplot2::labs(caption = caption)
}

# A data frame of vectors. A matrix column has no one value to show.
plotted_variables <- function(shap, names) {
  values <- attr(shap, "X")
  list2DF(lapply(stats::setNames(nm = unique(names)), function(name) {
    value <- bare_column(column_of(values, name))
    if (NCOL(value) > 1) rep(NA_real_, nrow(shap)) else if (is_matrix(value)) value[, 1] else value
  }))
}

swarm_table <- function(shap, values) {
  table <- stack_frames(lapply(stats::setNames(nm = colnames(shap)), function(name) {
    data.frame(shap = shap[, name], rank = value_ranks(values[[name]]), at = swarm(shap[, name]))
  }), "variable")
  table$variable <- from_top(table$variable)
  table
}

# From 0 to 1, with tied values at the middle of their ranks.
value_ranks <- function(value) {
  if (is_text(value)) value <- drop_unused(as_categories(value))
  if (is.factor(value) && !is.ordered(value) && nlevels(value) > 2) {
    return(rep(NA_real_, length(value)))
  }
  ranks <- rank(as.double(value), "keep")
  ranks <- ranks - min(ranks, Inf, na.rm = TRUE)
  if (any(ranks > 0, na.rm = TRUE)) ranks / max(ranks, na.rm = TRUE) else ranks + 0.5
}

# Offsets within 0.4 that fill the outline of the values' density evenly, without random numbers.
swarm <- function(values) {
  if (diff(range(values)) == 0) {
    return(0.8 * evenly_scattered(seq_along(values)))
  }
  density <- stats::density(values, bw = diff(range(values)) / 30)
  width <- stats::approx(density$x, density$y, values)$y
  0.8 * evenly_scattered(rank(values, ties.method = "first")) * width / max(width)
}

evenly_scattered <- function(index) (index * (sqrt(5) - 1) / 2) %% 1 - 0.5

plot_beeswarm <- function(table, title) {
  names <- levels(table$variable)
  plain_plot(table, ggplot2::aes(.data$shap, as.integer(.data$variable) + .data$at)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_point(ggplot2::aes(colour = .data$rank), size = 1, alpha = 0.8) +
    ggplot2::scale_y_continuous(breaks = seq_along(names), labels = readable(names)) +
    ggplot2::scale_colour_viridis_c(
      "Value", limits = 0:1, breaks = 0:1, labels = c("low", "high"), option = "plasma", end = 0.85,
      na.value = "grey60"
    ) +
    ggplot2::labs(x = title, y = NULL)
}

# Panels share one kind of scale, so categories stand at whole numbers beyond every other value.
# The attribute "ticks" names those numbers.
dependence_table <- function(shap, values, colour) {
  columns <- lapply(values[colnames(shap)], axis_values)
  numbers <- unlist(Filter(is.numeric, columns), use.names = FALSE)
  free <- ceiling(2 * max(abs(numbers), 1, na.rm = TRUE))
  ticks <- numeric()
  for (at in which(vapply(columns, is.factor, NA))) {
    levels <- levels(columns[[at]])
    ticks <- c(ticks, stats::setNames(free + seq_along(levels), levels))
    jitter <- 0.5 * evenly_scattered(seq_len(nrow(shap)))
    columns[[at]] <- free + as.integer(columns[[at]]) + jitter
    free <- free + length(levels) + 10
  }
  table <- data.frame(
    variable = in_order(rep(readable(colnames(shap)), each = nrow(shap))),
    value = unlist(columns, use.names = FALSE), shap = as.vector(shap)
  )
  if (!is.null(colour)) table$colour <- rep(axis_values(values[[colour]]), ncol(shap))
  structure(table, ticks = ticks)
}

# Numbers, with dates in years, or a factor of at most 12 levels.
axis_values <- function(value) {
  if (inherits(value, c("Date", "POSIXct"))) {
    return(1970 + as.double(as.POSIXct(value)) / (365.2425 * 86400))
  }
  if (!is_text(value) && !is.logical(value)) {
    return(as.double(value))
  }
  value <- drop_unused(as_categories(if (is.logical(value)) as.character(value) else value))
  rare <- rank(-tabulate(value, nlevels(value)), ties.method = "first") > 11
  if (sum(rare) > 1) levels(value)[rare] <- "(others)"
  value
}

category_axis <- function(ticks) {
  force(ticks)
  ggplot2::scale_x_continuous(
    breaks = function(limits) {
      own <- unname(ticks[ticks > limits[1] & ticks < limits[2]])
      if (length(own) > 0) own else pretty(limits, 4)
    },
    labels = function(breaks) {
      at <- match(breaks, ticks)
      if (all(is.na(at))) format(breaks, trim = TRUE) else names(ticks)[at]
    },
    guide = ggplot2::guide_axis(angle = if (length(ticks) > 2) 40 else 0)
  )
}

plot_dependence <- function(table, axis, title, colour) {
  coloured <- if (!is.null(colour)) ggplot2::aes(colour = .data$colour)
  plain_plot(table, ggplot2::aes(.data$value, .data$shap)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    ggplot2::geom_point(coloured, size = 1, alpha = 0.8, na.rm = TRUE) +
    (if (is.numeric(table$colour)) ggplot2::scale_colour_viridis_c(option = "plasma", end = 0.85)) +
    axis +
    ggplot2::facet_wrap("variable", scales = "free_x") +
    ggplot2::labs(x = NULL, y = title, colour = colour)
}
