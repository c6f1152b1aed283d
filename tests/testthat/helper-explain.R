explained_cohort <- function(n) {
  data <- data.frame(
    a = rnorm(n), b = rnorm(n), dose = runif(n, 1, 2), site = sample(c("x", "y", "z"), n, TRUE),
    gappy = replace(rnorm(n), seq(2, n, 7), NA)
  )
  data$flag <- data$a + rnorm(n) > 0
  data$time <- rexp(n, exp(data$a + data$a * data$b + (data$site == "y")))
  data$status <- rbinom(n, 1, 0.8)
  data$event <- factor(data$status * sample(2, n, TRUE), 0:2, c("censored", "main", "other"))
  data
}
