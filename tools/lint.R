# Lints all R code in the repository with the settings in .lintr. Any lint is an error.

r_files <- function(folders) {
  list.files(folders, pattern = "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
}

defined_names <- function(file) {
  is_definition <- function(code) rlang::is_call(code, "<-") && is.name(code[[2]])
  vapply(Filter(is_definition, as.list(parse(file))), function(code) as.character(code[[2]]), "")
}

# lintr sees one file at a time, so it is told the names that `shared` files define for the others.
lint_files <- function(files, shared = character()) {
  known <- attach(NULL, name = "shared")
  on.exit(detach("shared"))
  for (name in unlist(lapply(shared, defined_names))) known[[name]] <- function(...) NULL
  sum(vapply(files, function(file) length(print(lintr::lint(file))), 0))
}

library(survnet)
found <- lint_files(r_files(c("R", "tools", "vignettes")))
found <- found + lint_files(r_files("bench"), shared = r_files("bench"))
library(testthat)
found <- found + lint_files(r_files("tests"), shared = Sys.glob("tests/testthat/helper*.R"))

cat("lintr found", found, "problems\n")
quit(status = as.integer(found > 0))
