# A fit may come from a file, so it is checked before use. The engine checks `model`.

check_fit <- function(fit) {
  version <- if (is.list(fit)) fit[["format"]]
  if (!is.numeric(version) || length(version) != 1 || !isTRUE(version >= 1)) {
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
  invisible(fit)
}
