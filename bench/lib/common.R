# What the benchmarks share: Python, the command line, tables and some data.
library(survival)

cache_folder <- Sys.getenv("BENCH_CACHE", "bench/cache")

# Arguments for the `env` program that run one of the Python scripts.
python_command <- function(script, ...) {
  python <- Sys.getenv("BENCH_PYTHON", "bench/venv/bin/python")
  if (!nzchar(Sys.which(python))) stop("No Python at ", python, ": run bench/setup.sh first.")
  # R's library path would hand its own BLAS to numpy, and a pinned OpenBLAS kernel slows it.
  unset <- rbind("-u", c("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"))
  c(unset, python, file.path("bench/python", script), ...)
}

# A benchmark's command line is a data folder, if the first word is one, then regular expressions
# for the names to run. `catalogue` turns the folder, or NULL, into the named list to choose from.
chosen_by_arguments <- function(catalogue, words = commandArgs(trailingOnly = TRUE)) {
  has_folder <- length(words) > 0 && file.exists(file.path(words[1], "support.csv"))
  if (!has_folder) message("No data folder given: the DeepSurv paper's sets are left out.")
  items <- catalogue(if (has_folder) words[1])
  patterns <- if (has_folder) words[-1] else words
  chosen <- items[grepl(paste(patterns, collapse = "|"), names(items))]
  if (!length(chosen)) {
    stop(toString(patterns), " is no folder with support.csv, nor any of: ", toString(names(items)))
  }
  chosen
}

print_table <- function(title, table, digits = 4) {
  cat("\n## ", title, "\n\n", sep = "")
  withr::local_options(knitr.kable.NA = "")
  writeLines(knitr::kable(table, "pipe", digits = digits, row.names = FALSE))
}

# One row of a table of targets, such as target("mean C", 0.71, ">=", 0.70).
target <- function(what, value, relation, bound) {
  met <- match.fun(relation)(value, bound)
  verdict <- ifelse(is.na(met), "not run", ifelse(met, "met", "NOT MET"))
  data.frame(what, value, relation, bound, verdict, row.names = NULL)
}

# A set of the DeepSurv paper (Katzman et al. 2018).
read_deepsurv <- function(file) {
  data <- read.csv(file)
  x <- data[startsWith(names(data), "x")]
  list(x = x, y = Surv(data$time, data$status), folds = list(data$fold))
}

censor <- function(event, censoring) Surv(pmin(event, censoring), event <= censoring)

# The Cox tutorial's data: a hazard that rises with the distance from the origin.
tutorial_hazard <- function() {
  withr::local_seed(1)
  data <- data.frame(t(matrix(rnorm(3000), 2)))
  event <- rexp(1500, exp(data$X1^2 + data$X2^2))
  data$y <- censor(event, rexp(1500, 0.25))
  data
}
