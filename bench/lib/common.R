# What every benchmark needs: its Python, its folders and its tables.
library(survival)

cache_folder <- Sys.getenv("BENCH_CACHE", "bench/cache")

run_python <- function(script, ...) {
  python <- Sys.getenv("BENCH_PYTHON", "bench/venv/bin/python")
  if (!nzchar(Sys.which(python))) stop("No Python at ", python, ": run bench/setup.sh first.")
  # R's library path would hand its own BLAS to numpy, and a pinned OpenBLAS kernel slows it.
  unset <- paste("-u", c("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"))
  command <- shQuote(c(python, file.path("bench/python", script), ...))
  output <- system2("env", c(unset, command), stdout = TRUE)
  if (!is.null(attr(output, "status"))) stop(script, " failed.")
  output
}

# Keeps the items whose name matches any of the regular expressions; all, if there are none.
select_named <- function(items, patterns) {
  chosen <- items[grepl(paste(patterns, collapse = "|"), names(items))]
  if (!length(chosen)) {
    stop("Nothing matches ", toString(patterns), ". The names are: ", toString(names(items)))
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
