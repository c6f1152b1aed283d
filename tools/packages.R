# Prints R packages, one to a line. An argument is a package or a field of DESCRIPTION;
# with --missing, only the packages that are not installed are printed.

arguments <- commandArgs(trailingOnly = TRUE)
description <- read.dcf("DESCRIPTION")[1, ]
fields <- intersect(arguments, names(description))
declared <- trimws(sub("[(].*", "", unlist(strsplit(description[fields], ","))))

part_of_r <- c("R", rownames(installed.packages(.Library, priority = "base")))
packages <- setdiff(c(arguments, declared), c(fields, "--missing", part_of_r))
if ("--missing" %in% arguments) {
  packages <- Filter(function(package) system.file(package = package) == "", packages)
}
writeLines(as.character(packages))
