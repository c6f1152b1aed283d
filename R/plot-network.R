# The diagram of a network. Columns of nodes are numbered from the inputs; `layers[[k]]` joins
# column k to column k + 1, and has the biases in its first row.

# More lines than this between two columns cannot be told apart.
most_edges <- 48

plot_network <- function(fit, member, max_units) {
  release_frame()
  members <- network_count(fit)
  if (members == 0) abort("This fit has no network to draw.")
  member <- whole_number(member, "member", most = members)
  layers <- net_layers(fit, member)
  weights <- lapply(layers, function(layer) layer[-1, , drop = FALSE])
  if (nrow(weights[[1]]) == 0) abort("This fit has no predictors, so there is no network to draw.")
  sizes <- c(nrow(weights[[1]]), vapply(weights, ncol, integer(1)))
  last <- length(sizes)
  drawn <- strongest_units(weights, max_units)
  nodes <- network_nodes(drawn, rownames(weights[[1]]), output_names(fit, sizes[last]))
  edges <- network_edges(weights, drawn, nodes)
  titles <- paste0(
    c("Inputs", rep("Hidden", last - 2), "Outputs"), "\n",
    ifelse(lengths(drawn) < sizes, paste(lengths(drawn), "of", sizes), sizes)
  )
  notes <- c(
    if (members > 1) paste0("Member ", member, " of ", members, "."),
    "Stronger lines are larger weights within their layer.",
    if (any(lengths(drawn)[-1] * lengths(drawn)[-last] > most_edges)) {
      paste("Only the", most_edges, "largest of a layer are drawn.")
    },
    if (!is.null(attr(layers, "linear_path"))) "The linear path to the outputs is not drawn.",
    if (length(fit$model$members) > 1) "The model also has an additive part, which is not drawn."
  )
  label <- function(column, side) {
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label), nodes[nodes$x == column, ],
      hjust = (1 - side) / 2, nudge_x = side * 0.025 * last, size = 3.2
    )
  }
  margin <- function(column) 0.06 + 0.022 * max(nchar(nodes$label[nodes$x == column]))
  ggplot2::ggplot(nodes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$x + 1, yend = .data$to, colour = .data$sign, alpha = .data$size),
      edges
    ) +
    ggplot2::geom_point(shape = 21, size = 4, fill = "white") +
    label(1, -1) +
    label(last, 1) +
    ggplot2::scale_colour_manual(NULL, values = c(negative = "#0072B2", positive = "#D55E00")) +
    ggplot2::scale_alpha(range = c(0.15, 1), limits = c(0, 1), guide = "none") +
    ggplot2::scale_x_continuous(
      breaks = seq_len(last), labels = titles, position = "top",
      expand = ggplot2::expansion(mult = c(margin(1), margin(last)))
    ) +
    ggplot2::labs(caption = paste(strwrap(paste(notes, collapse = " "), 80), collapse = "\n")) +
    ggplot2::theme_void() +
    ggplot2::theme(
      axis.text.x.top = ggplot2::element_text(size = 9), legend.position = "bottom",
      plot.margin = ggplot2::margin(6, 6, 6, 6)
    )
}

# A unit is as strong as the product of the norms of its weights in and out.
strongest_units <- function(weights, max_units) {
  outgoing <- c(lapply(weights, function(layer) rowSums(layer^2)), 1)
  incoming <- c(1, lapply(weights, function(layer) colSums(layer^2)))
  Map(function(into, out) sort(utils::head(order(-into * out), max_units)), incoming, outgoing)
}

output_names <- function(fit, count) {
  known <- Filter(
    function(names) length(names) == count,
    list(sprintf("tau = %g", fit[["tau"]]), fit$y$causes, fit$y$levels,
         fit$y$levels[-1], fit$y[["names"]])
  )
  if (length(known) > 0) known[[1]] else if (count == 1) "score" else as.character(seq_len(count))
}

network_nodes <- function(drawn, inputs, outputs) {
  labels <- c(list(inputs), vector("list", length(drawn) - 2), list(outputs))
  stack_frames(Map(function(column, units, names) {
    count <- length(units)
    data.frame(
      x = column, y = ((count + 1) / 2 - seq_len(count)) / (count + 1),
      label = if (is.null(names)) "" else cli::ansi_strip(cli::ansi_strtrim(names[units], 24))
    )
  }, seq_along(drawn), drawn, labels))
}

network_edges <- function(weights, drawn, nodes) {
  edges <- stack_frames(lapply(seq_along(weights), function(column) {
    layer <- weights[[column]][drawn[[column]], drawn[[column + 1]], drop = FALSE]
    edges <- data.frame(
      x = column, y = nodes$y[nodes$x == column][row(layer)],
      to = nodes$y[nodes$x == column + 1][col(layer)], weight = as.vector(layer),
      size = as.vector(layer^2) / max(layer^2, .Machine$double.xmin)
    )
    utils::tail(edges[order(edges$size), ], most_edges)
  }))
  edges$sign <- ifelse(edges$weight < 0, "negative", "positive")
  edges
}
