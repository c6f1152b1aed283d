# Stops, saying what to install, unless the R packages that the benchmarks use are new enough.
oldest <- c(
  callr = "3.7", glmnet = "4.1", jsonlite = "1.7", knitr = "1.30", MASS = "7.3", mlbench = "2.1",
  modeldata = "1.0", neuralnet = "1.44", nnet = "7.3", ranger = "0.16", riskRegression = "2022.3",
  survival = "3.5", withr = "2.5", xgboost = "3.0"
)
usable <- mapply(function(package, version) {
  nzchar(system.file(package = package)) && packageVersion(package) >= version
}, names(oldest), oldest)

if (!all(usable)) {
  lacking <- names(oldest)[!usable]
  message(
    "These R packages are missing or too old: ", toString(lacking), ". Get them with either of\n",
    "  Rscript -e 'install.packages(", deparse1(lacking), ")'\n",
    "  micromamba install -c conda-forge ", paste0("r-", tolower(lacking), collapse = " ")
  )
  quit(status = 1)
}
