# A fit may come from a file. Whatever reads one starts with `fit <- check_fit(fit)`, which brings
# it to the current format. The engine checks `model`.

format_version <- 2L

# The k-th turns format k into format k + 1.
migrations <- function() list(migrate_format_1)

check_fit <- function(fit) {
  version <- if (is.list(fit)) fit[["format"]]
  if (!rlang::is_scalar_integerish(version, finite = TRUE) || version < 1) {
    abort("The fit is damaged: it has no format version.", "damaged")
  }
  if (version > format_version) {
    abort(c(
      "This fit was saved by a newer survnet, in format {version}.",
      i = "This one reads up to format {format_version}. Update the package to open it."
    ), "format")
  }
  sound <- c(
    vapply(c("model", "blueprint", "control", "y"), function(part) is.list(fit[[part]]), NA),
    head = rlang::is_string(fit[["head"]], names(head_table())),
    n = rlang::is_scalar_integerish(fit[["n"]], finite = TRUE)
  )
  if (!all(sound)) {
    abort("The fit is damaged: check its {.code {names(which(!sound))}}.", "damaged")
  }
  while (fit$format < format_version) {
    fit <- tryCatch(migrations()[[fit$format]](fit), error = function(error) {
      abort("The fit is damaged: it is not in format {fit$format}.", "damaged", parent = error)
    })
    fit$format <- fit$format + 1L
  }
  invisible(fit)
}
