# What summary() says of a fit by the default recipe.

learned_summary <- function(fit) {
  variables <- learned_variables(fit)
  rows <- lapply(chosen_variables(variables, NULL, 50), function(at) {
    curve <- variable_curve(fit, which(variables$variable == at))
    described <- lapply(seq_len(fit$model$scores), describe_effect, curve = curve)
    cbind(
      score = seq_along(described), variable = variables$names[at],
      strength = variables$strength[at, ], do.call(rbind, described)
    )
  })
  if (length(rows) == 0) {
    return(NULL)
  }
  effects <- do.call(rbind, rows)
  effects <- effects[order(effects$score, -effects$strength), ]
  rest <- fit$learned$interactions^2
  total <- pmax(colSums(variables$strength^2) + rest, .Machine$double.xmin)
  effects$shape[effects$strength^2 <= 1e-3 * total[effects$score]] <- "flat"
  if (!is.null(ratio_name(fit))) effects$effect <- exp(effects$effect)
  effects <- cbind(list2DF(Filter(length, list(outcome = score_names(fit)[effects$score])),
                           nrow(effects)), effects[-1])
  rownames(effects) <- NULL
  list(
    effects = effects, variables = length(variables$names),
    interactions = stats::setNames(rest / total, score_names(fit)),
    held_out = held_out_measures(fit)
  )
}

# Its shape, and one contrast: between the quartiles if it only rises or falls, and otherwise
# between its highest and lowest points.
describe_effect <- function(score, curve) {
  effect <- curve$effect[, score]
  pair <- c(which.min(effect), which.max(effect))
  if (!is.null(curve$labels)) {
    shape <- counted(length(effect), "level")
    if (length(effect) == 2) pair <- 1:2
  } else {
    shape <- curve_shape(effect)
    if (shape %in% c("rising", "falling")) pair <- curve$quartiles
  }
  labels <- curve$labels[pair] %||% vapply(curve$values[pair], format, "", digits = 3)
  data.frame(shape, contrast = paste(labels[2], "vs", labels[1]), effect = diff(effect[pair]))
}

curve_shape <- function(effect) {
  # A turn counts if it undoes a sixth of the whole range.
  rises <- function(part) max(cummax(part) - part) <= diff(range(effect)) / 6
  turns_up_at <- function(effect, at) rises(effect[at:1]) && rises(effect[at:length(effect)])
  if (rises(effect)) {
    "rising"
  } else if (rises(-effect)) {
    "falling"
  } else if (turns_up_at(effect, which.min(effect))) {
    "U-shaped"
  } else if (turns_up_at(-effect, which.max(effect))) {
    "humped"
  } else {
    "wavy"
  }
}

held_out_measures <- function(fit) {
  outputs <- fit[["out_of_fold"]]
  if (is.null(outputs)) {
    return(NULL)
  }
  covered <- !is.na(matrix(outputs, ncol = fit$n)[1, ])
  fit$outputs <- ifelse(is.na(outputs), fit$outputs, outputs)
  fit$weights <- (fit$weights %||% 1) * covered
  fit$na.action <- NULL
  if (inherits(fit, "survnet")) {
    return(c(concordance = training_concordance(fit)))
  }
  response_measures(fit, fit$weights)
}

print_learned <- function(x) {
  ratio <- ratio_name(x$fit)
  classes <- if (head_can(x$fit$head, "classes")) " against the average class"
  cat("\n", ratio %||% "Differences", classes, ", as learned (net_effects() gives intervals):\n",
      sep = "")
  effects <- x$effects
  most <- max(3, 15 %/% length(x$interactions))
  outcome <- effects[["outcome"]] %||% character(nrow(effects))
  shown <- effects[stats::ave(effects$strength, outcome, FUN = seq_along) <= most, ]
  for (name in c("strength", "effect")) {
    rounded <- signif(shown[[name]], 2 + (name == "effect"))
    shown[[name]] <- vapply(rounded, format, "", scientific = 3)
  }
  shown$contrast <- strtrim(shown$contrast, 40)
  print(shown, row.names = FALSE, right = FALSE)
  if (x$variables > most) writeLines(paste(" and", counted(x$variables - most, "weaker variable")))
  cat("Strength is the standard deviation of a variable's ", if (!is.null(ratio)) "log ",
      "effect over the training rows.\n", sep = "")
  shares <- sprintf("%.0f%%", 100 * x$interactions)
  if (length(shares) > 1) shares <- paste0(shares, " (", names(x$interactions), ")")
  cat("Interactions' share of what was learned: ", toString(shares, 200), ".\n", sep = "")
  if (length(x$held_out) > 0) {
    scores <- paste(names(x$held_out), format(x$held_out, digits = 3))
    cat("On rows that were held out in training: ", toString(scores), ".\n", sep = "")
  }
}
