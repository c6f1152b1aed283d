# What all plots share.

prediction_titles <- c(
  survival = "Survival probability", cif = "Cumulative incidence", cumhaz = "Cumulative hazard",
  hazard = "Hazard", state = "Probability of each state", rmst = "Restricted mean time",
  quantile = "Time", lp = "Risk score", response = "Prediction", prob = "Probability"
)

# Its caller's frame is released on exit, so `mapping` may name only `.data` and short vectors.
plain_plot <- function(data, mapping) {
  release_frame(parent.frame())
  ggplot2::ggplot(data, mapping) +
    ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(), panel.spacing.x = ggplot2::unit(1, "lines")
    )
}

# A ggplot holds on to every frame that made a part of it, and would be saved with the fit, the
# data and, through any unused argument, the user's own frame. So when such a frame exits, it loses
# all but its functions, its short vectors and what the plot's scales look up when it is drawn.
release_frame <- function(frame = parent.frame()) {
  if (identical(frame, topenv(frame))) {
    return(invisible())
  }
  release <- as.call(list(empty_frame, frame, quote(returnValue())))
  do.call(on.exit, list(release, add = TRUE), envir = frame)
}

empty_frame <- function(frame, plot) {
  needed <- if (inherits(plot, "ggplot")) unlist(lapply(plot$scales$scales, names_looked_up))
  names <- names(frame)
  known <- names[names != "..." & (!rlang::env_binding_are_lazy(frame, names) | names %in% needed)]
  is_small <- function(value) is.function(value) || is.atomic(value) && length(value) <= 100
  values <- mget(known, frame)
  rm(list = names, envir = frame)
  list2env(values[known %in% needed | vapply(values, is_small, NA)], frame)
}

names_looked_up <- function(scale) {
  parts <- as.list(scale)[c("breaks", "labels", "limits")]
  lapply(Filter(is.function, parts), function(f) all.vars(body(f)))
}

# Okabe and Ito's, which readers with any colour vision can tell apart.
distinct_colours <- function(count, title = NULL) {
  colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
  if (count %in% seq_along(colours)) {
    ggplot2::scale_colour_manual(title, values = colours, aesthetics = c("colour", "fill"))
  } else {
    ggplot2::labs(colour = title)
  }
}

# A factor that keeps the order of the values in legends and panels.
in_order <- function(values) factor(values, unique(values))
