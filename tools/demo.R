# Fits the default Cox network to the Rotterdam breast cancer cohort and predicts for new patients.

library(survnet)
set.seed(1)

fit <- survnet(Surv(rtime, recur) ~ age + size + grade + nodes + pgr, rotterdam)
print(fit)

patients <- data.frame(
  age = c(45, 60, 70),
  size = c("<=20", "20-50", ">50"),
  grade = c(2, 3, 3),
  nodes = c(0, 2, 10),
  pgr = c(300, 50, 0)
)
years <- c(1, 2, 5, 10)
curves <- predict(fit, patients, type = "survival", times = 365.25 * years)
colnames(curves) <- paste("year", years)

cat("\nChance of staying free of recurrence, for three new patients:\n\n")
print(cbind(patients, round(curves, 2)), row.names = FALSE)
