# Draws the README's picture: the demo's three patients. Run it from the package's root.

source("tools/demo.R")

rownames(patients) <- with(patients, sprintf(
  "Age %d, %s mm, grade %d, %d nodes", age, size, grade, nodes
))
figure <- plot(fit, newdata = patients, times = 365.25 * seq(0, 10, 0.02)) +
  ggplot2::scale_x_continuous(breaks = 365.25 * seq(0, 10, 2), labels = seq(0, 10, 2)) +
  ggplot2::labs(x = "Years since surgery", y = "Chance of no recurrence")
ggplot2::ggsave("man/figures/curves.png", figure, width = 7, height = 3, dpi = 120)
