# Draws the README's chart from the results of speed.R.
# Usage, from the repository's root: Rscript bench/chart.R [results CSV] [PNG to write]
library(ggplot2)

files <- c("bench/results/speed.csv", "man/figures/speed.png")
arguments <- commandArgs(trailingOnly = TRUE)
files[seq_along(arguments)] <- arguments

headlines <- c(
  train_tutorial = "Cox network, 1,000 x 2",
  train_clinical = "Cox network, 10,000 x 20",
  train_registry = "Cox network, 200,000 x 50",
  train_omics = "Cox network, 1,000 x 5,000",
  train_wide = "Wide Cox network, 50,000 x 100",
  curves_large = "Survival curves, 100,000 rows",
  linear_cox = "Linear Cox model, 1,000,000 x 20",
  rprop = "Perceptron by rprop+, 5,000 x 10",
  lbfgs = "Perceptron by L-BFGS, 5,000 x 10"
)

# A case's first row is the one against its main peer.
results <- read.csv(files[1])
shown <- results[results$case %in% names(headlines) & !duplicated(results$case), ]
shown$work <- factor(headlines[shown$case], rev(headlines))

chart <- ggplot(shown, aes(value, work)) +
  geom_col(fill = "#2b6a99", width = 0.65) +
  geom_text(
    aes(pmax(value, 1), label = paste0("  ", signif(value, 2), "\u00d7 ", peer)),
    hjust = 0, size = 3.5
  ) +
  scale_x_log10(breaks = c(1, 3, 10, 30, 100), expand = expansion(c(0, 0.2))) +
  labs(
    title = "Speed of survnet against the usual tool", y = NULL,
    x = "Times as fast, for the whole call (log scale)"
  ) +
  theme_minimal() +
  theme(
    panel.grid.major.y = element_blank(), panel.grid.minor = element_blank(),
    plot.title.position = "plot", axis.text.y = element_text(size = 10, colour = "black")
  )

dir.create(dirname(files[2]), showWarnings = FALSE, recursive = TRUE)
ggsave(files[2], chart, width = 7.5, height = 3.8, dpi = 130, bg = "white")
