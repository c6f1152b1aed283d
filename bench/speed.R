# Whole calls beside their peers, with peak memory. Run it on a quiet machine.
# Usage, from the repository's root: Rscript bench/speed.R [DATA folder] [case name filter]...
for (part in c("common", "timing", "speed-data", "speed-cases")) {
  source(sprintf("bench/lib/%s.R", part))
}

# One case's failure should not cost the minutes that the others took.
run_case <- function(case, name) {
  message(format(Sys.time(), "%T "), name)
  tryCatch(cbind(case = name, case()), error = function(error) {
    message(conditionMessage(error))
    NULL
  })
}

machine <- function() {
  cpu <- if (file.exists("/proc/cpuinfo")) readLines("/proc/cpuinfo")
  model <- c(sub(".*: ", "", grep("^model name", cpu, value = TRUE)), Sys.info()[["machine"]])[1]
  avx512 <- if (any(grepl("avx512f", cpu))) " with AVX-512"
  paste0(parallelly::availableCores(), " cores of ", model, avx512, ", R ", getRversion())
}

print_results <- function(results) {
  for (column in names(Filter(is.numeric, results))) {
    value <- results[[column]]
    results[[column]] <- ifelse(is.na(value), NA, as.character(signif(value, 3)))
  }
  print_table(paste("Speed on", machine()), results)
}

cases <- chosen_by_arguments(speed_cases)
by_case <- Map(run_case, cases, names(cases))
results <- do.call(rbind, unname(by_case))

if (!is.null(results)) {
  print_results(results)
  # A partial run replaces only its own cases. A scaled one stays away from the real figures.
  folder <- if (size_scale == 1) "bench/results" else cache_folder
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  file <- file.path(folder, "speed.csv")
  earlier <- if (file.exists(file)) read.csv(file)
  results <- rbind(earlier[!earlier$case %in% names(cases), ], results)
  results <- results[order(match(results$case, names(speed_cases(".")))), ]
  write.csv(results, file, row.names = FALSE)
  capture.output(print_results(results), file = file.path(folder, "speed.md"))
}

failed <- names(Filter(is.null, by_case))
if (length(failed)) stop("These cases failed: ", toString(failed))
