# Reading data alone, without training: small, wide, sparse and with a large factor.
# Usage, from the repository's root: Rscript bench/input.R [case name filter]...
for (part in c("common", "timing")) source(sprintf("bench/lib/%s.R", part))

outcome <- quote(data.frame(time = rexp(n), status = rbinom(n, 1, 0.7)))
numbers <- function(n, p) {
  bquote(with(list(n = .(n)), list(data = cbind(.(outcome), matrix(rnorm(n * .(p)), n)))))
}
with_column <- function(n, value) {
  bquote(with(list(n = .(n)), list(data = `$<-`(cbind(.(outcome), x = rnorm(n)), "z", .(value)))))
}
sites <- quote(paste0("K", 1:50000)[sample(50000, n, TRUE)])

cases <- list(
  "200 x 10" = numbers(200, 10),
  "200 x 3,000" = numbers(200, 3000),
  "200 x 20,000" = numbers(200, 20000),
  "100,000 x 20,000, 40 codes a row" = with_column(1e5, quote(
    Matrix::sparseMatrix(rep(1:n, 40), sample(20000, 40 * n, TRUE), dims = c(n, 20000))
  )),
  "1,000,000 rows, a factor of 50,000 levels" = with_column(1e6, call("factor", sites)),
  "1,000,000 rows, text of 50,000 levels" = with_column(1e6, sites)
)
cases <- cases[grepl(paste(commandArgs(TRUE), collapse = "|"), names(cases))]

read <- quote(survnet:::read_formula(
  Surv(time, status) ~ ., data, list(), NULL, "indicators", survnet:::survival_outcome
))
timings <- do.call(rbind, Map(time_r, names(cases), cases, list(read)))
print_table("Reading `Surv(time, status) ~ .`", timings)
print_table("Targets", target(paste0(timings$label, ": MB"), timings$mb, "<", 250))
