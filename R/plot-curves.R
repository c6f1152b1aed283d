# Predicted curves over time.

plot_curves <- function(fit, type, newdata, times, cause, given = NULL, ...) {
  if (!is.null(given)) numbers_where(given, "given", "times of 0 or more", is_time, size = NULL)
  ends <- Inf
  if (is.null(times)) {
    # Each curve stops with the follow-up of its stratum.
    ends <- follow_up_ends(fit, suppressWarnings(plotted_strata(fit, newdata, ...)))
    times <- curve_times(fit, max(0, given), max(ends), type)
  }
  causes <- list(cause)
  if (takes_cause(type) && !is.null(fit$y$causes)) {
    causes <- cause %||% fit[["cause"]] %||% fit$y$causes
    causes <- lapply(causes, function(cause) fit$y$causes[cause_number(fit$y$causes, cause)])
  }
  quietly <- if (all(ends == Inf)) identity else without_extrapolation_warning
  curves <- stack_frames(lapply(causes, function(cause) {
    values <- quietly(stats::predict(fit, newdata, type, times, cause, given = given, ...))
    if (nrow(values) == length(ends)) values[outer(ends, times, "<")] <- NA
    curve_table(values, times, rownames(newdata), if (takes_cause(type)) cause)
  }))
  if (type == "state") {
    return(draw_states(curves, head_can(fit$head, "proportional")))
  }
  title <- prediction_titles[[type]]
  if (!is.null(fit[["cause"]])) title <- sub("([Hh]azard)", "\\1 of the subdistribution", title)
  draw_curves(curves, type, title, head_can(fit$head, "proportional") && type != "hazard")
}

plotted_strata <- function(fit, newdata, ..., strata = NULL, offset = NULL) {
  if (!is.null(fit$blueprint$strata_levels)) prediction_rows(fit, newdata, strata, offset)$strata
}

curve_table <- function(values, times, row_names, cause) {
  # With `id`, several rows make one subject's curve.
  labels <- rownames(values) %||% if (nrow(values) == length(row_names)) row_names
  labels <- make.unique(as.character(labels %||% seq_len(nrow(values))))
  along <- function(dimension) as.vector(slice.index(values, dimension))
  data.frame(
    row = in_order(labels[along(1)]), time = times[along(2)], value = as.vector(values),
    cause = in_order(if (is.matrix(values)) cause %||% "" else dimnames(values)[[3]][along(3)])
  )
}

draw_curves <- function(curves, type, title, stepped) {
  few <- nlevels(curves$row) <= 10
  draw <- if (stepped) ggplot2::geom_step else ggplot2::geom_line
  plain_plot(curves, ggplot2::aes(.data$time, .data$value, group = .data$row)) +
    draw(if (few) ggplot2::aes(colour = .data$row), alpha = if (few) 1 else 0.25, na.rm = TRUE) +
    (if (any(curves$cause != "")) ggplot2::facet_wrap("cause")) +
    ggplot2::expand_limits(y = c(0, if (type == "survival") 1)) +
    (if (few) distinct_colours(nlevels(curves$row), "Row")) +
    ggplot2::labs(x = "Time", y = title)
}

draw_states <- function(curves, stepped) {
  if (nlevels(curves$row) > 36) {
    abort("A plot of states has a panel for each row of {.arg newdata}, and room for 36, not
            {nlevels(curves$row)}.", "argument")
  }
  levels(curves$row) <- sub("^([0-9]+)$", "Row \\1", levels(curves$row))
  plain_plot(state_bands(curves, stepped), ggplot2::aes(.data$time, fill = .data$state)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$low, ymax = .data$high)) +
    (if (nlevels(curves$row) > 1) ggplot2::facet_wrap("row")) +
    ggplot2::scale_fill_viridis_d(begin = 0.1, end = 0.95, direction = -1) +
    ggplot2::coord_cartesian(ylim = c(0, 1), expand = FALSE) +
    ggplot2::labs(x = "Time", y = prediction_titles[["state"]], fill = NULL)
}

# Stacks the states with the first on top, so that its lower edge is the chance of having left it.
state_bands <- function(curves, stepped) {
  curves <- curves[!is.na(curves$value), ]
  curves <- curves[order(curves$row, curves$time, -as.integer(curves$cause)), ]
  moment <- (seq_len(nrow(curves)) - 1) %/% nlevels(curves$cause)
  high <- stats::ave(curves$value, moment, FUN = cumsum)
  bands <- data.frame(curves[c("row", "time")], state = curves$cause, low = high - curves$value,
                      high = high)
  if (!stepped) {
    return(bands)
  }
  # Each value holds until the next time.
  held <- bands
  held$time <- stats::ave(bands$time, bands$row, bands$state, FUN = function(t) c(t[-1], max(t)))
  rbind(held, bands)
}

# A Cox curve steps at the event times; more than a few hundred steps cannot be seen.
curve_times <- function(fit, from, to, type) {
  if (!head_can(fit$head, "baseline")) from <- max(from, first_entry(fit))
  steps <- unique(fit$model$head$baseline$time)
  steps <- steps[steps > from & steps < to]
  if (head_can(fit$head, "proportional") && type != "hazard" && length(steps) <= 300) {
    sort(unique(c(from, steps, to)))
  } else {
    seq(from, to, length.out = 301)
  }
}
