# What plot() draws of a fit by the default recipe.

plot_learned <- function(fit, named) {
  learned_of(fit, "A plot of effects")
  variables <- learned_variables(fit)
  chosen <- chosen_variables(variables, named, 12)
  if (length(chosen) == 0) abort("This fit has no predictors, so it has no effects to draw.")
  table <- do.call(rbind, lapply(chosen, function(at) {
    curve <- variable_curve(fit, which(variables$variable == at))
    # The levels of a large factor are ranked, and only some of them drawn.
    shown <- seq_len(nrow(curve$effect))
    if (length(curve$labels) > 20) {
      shown <- order(curve$effect[, 1])[round(seq(1, length(shown), length.out = 20))]
    }
    data.frame(
      variable = variables$names[at], value = curve$values[shown] %||% NA_real_,
      level = (curve$labels %||% as.character(curve$values))[shown],
      estimate = as.vector(curve$effect[shown, ]), lower = NA_real_, upper = NA_real_,
      score = rep(seq_len(fit$model$scores), each = length(shown))
    )
  }))
  if (fit$model$scores > 1) table$series <- in_order(score_names(fit)[table$score])
  ratio <- !is.null(ratio_name(fit))
  if (ratio) table$estimate <- exp(table$estimate)
  title <- sub("atios.*", "atio", ratio_name(fit) %||% "Difference")
  caption <- if (is.null(named) && length(chosen) < length(variables$names)) {
    paste("The", length(chosen), "strongest of", counted(length(variables$names), "variable"))
  }
  release_frame()
  plot_effect_curves(table, ratio, paste(title, "from the average subject")) +
    ggplot2::labs(caption = caption)
}
