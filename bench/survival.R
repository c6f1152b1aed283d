# Fine-Gray beside cmprsk, and how the cost of Cox curves grows with the data.
# Usage, from the repository's root: Rscript bench/survival.R [name filter]...
for (part in c("common", "timing")) source(sprintf("bench/lib/%s.R", part))

# An expression for `rows` rows with untied times, and with `fitted` a linear Cox fit to them.
competing_data <- function(rows, causes, fitted = FALSE) {
  bquote(local({
    x <- matrix(rnorm(.(rows) * 5), .(rows))
    waits <- matrix(rexp(.(rows) * (.(causes) + 1)), .(rows))
    waits[, -1] <- waits[, -1] * exp(x[, seq_len(.(causes))] / 2)
    status <- max.col(-waits, "first") - 1
    time <- waits[cbind(seq_along(status), status + 1)]
    data <- data.frame(x, time, cause = factor(status))
    fit <- if (.(fitted)) survnet::survnet(Surv(time, cause) ~ ., data, hidden = 0)
    list(x = x, status = status, data = data, fit = fit)
  }))
}

# Only survnet also gives robust errors: with them crr takes over a quarter of an hour.
finegray_case <- function() {
  data <- competing_data(20000, 2)
  ours <- time_r("Fine-Gray, 20,000 rows", data, quote(
    survnet::survnet(Surv(time, cause) ~ ., data, "finegray", hidden = 0)
  ))
  theirs <- time_r("crr", data, quote(cmprsk::crr(data$time, status, x, variance = FALSE)))
  versus(ours, theirs, c(crr = 100))
}

# Ten times the rows bring ten times the events, so taking each step for each row would cost 100.
growth_case <- function(label, causes, call) {
  function() {
    timings <- lapply(c(1e4, 1e5), function(rows) {
      name <- paste0(label, ", ", format(rows, big.mark = ",", scientific = FALSE), " rows")
      time_r(name, competing_data(rows, causes, fitted = TRUE), call)
    })
    growth <- timings[[2]]$seconds / timings[[1]]$seconds
    result(timings[[2]], "growth", growth, "<=", 20, timings[[1]])
  }
}

cases <- list(
  finegray = finegray_case,
  rmst = growth_case("rmst", 1, quote(predict(fit, data, "rmst", times = 1:3 / 2))),
  cif = growth_case("cif", 2, quote(predict(fit, data, "cif", times = 1:3 / 2))),
  quantile = growth_case("quantile", 2, quote(predict(fit, data, "quantile", p = 0.2)))
)
chosen <- grepl(paste(commandArgs(trailingOnly = TRUE), collapse = "|"), names(cases))
print_table("Survival models", do.call(rbind, lapply(cases[chosen], function(case) case())))
