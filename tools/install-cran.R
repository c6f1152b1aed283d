# Installs the packages named as arguments into the user's own library.

user_library <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
dir.create(user_library, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(user_library, .libPaths()))

repos <- getOption("repos")
repos[repos == "@CRAN@"] <- "https://cloud.r-project.org"
install.packages(unique(commandArgs(trailingOnly = TRUE)), lib = user_library, repos = repos)
