check_unstripped <- function(fit, what) {
  if (isTRUE(fit[["stripped"]])) {
    abort(c(
      "{what} needs the training rows, which {.fn net_strip} removed.",
      i = "Use the fit as it was before stripping."
    ), "stripped")
  }
}
