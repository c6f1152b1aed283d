# Checks of single arguments. Each returns the value in the type that the package uses.

shown <- function(value) {
  if (is.atomic(value) && length(value) %in% 1:5 && !is.object(value)) {
    return(paste(deparse(as.vector(value)), collapse = ""))
  }
  paste0("<", class(value)[1], "> of length ", length(value))
}

abort_value <- function(arg, expected, value, hint = NULL) {
  abort(c(
    "{.arg {arg}} must be {expected}, not {shown(value)}.",
    i = if (!is.null(hint)) "Did you mean {.val {hint}}?"
  ), "argument")
}

# The choice that `name` is probably a misspelling of, or NULL.
nearest <- function(name, choices) {
  if (!rlang::is_string(name) || !validEnc(name)) {
    return(NULL)
  }
  distance <- utils::adist(name, choices, ignore.case = TRUE)[1, ]
  distance[nzchar(name) & (startsWith(choices, name) | startsWith(name, choices))] <- 1
  if (min(distance) <= max(2, nchar(name) / 2)) choices[which.min(distance)]
}

one_of <- function(value, choices, arg) {
  if (is.factor(value)) value <- as.character(value)
  if (!rlang::is_string(value) || !value %in% choices) {
    listed <- paste(encodeString(choices, quote = "\""), collapse = ", ")
    abort_value(arg, paste("one of", listed), value, nearest(value, choices))
  }
  as.vector(value)
}

# Numbers that all pass `holds`. `size` is the lengths allowed, or NULL for any but zero.
numbers_where <- function(value, arg, expected, holds, size = 1) {
  sized <- if (is.null(size)) length(value) > 0 else length(value) %in% size
  if (!is.numeric(value) || !sized || !isTRUE(all(holds(as.double(value))))) {
    abort_value(arg, expected, value)
  }
  as.double(value)
}

whole_number <- function(value, arg, least = 1, most = 1e9) {
  # Written as an argument, the message is only built if it is needed.
  numbers_where(
    value, arg,
    paste("a whole number from", least, "to", format(most, big.mark = ",", scientific = 9)),
    function(x) x >= least & x <= most & x == round(x)
  )
}

positive_number <- function(value, arg) {
  numbers_where(value, arg, "a number above 0", function(x) x > 0 & x < Inf)
}

size_number <- function(value, arg) {
  numbers_where(value, arg, "a number of 0 or more", function(x) x >= 0 & x < Inf)
}

check_ties <- function(value, arg = "ties") one_of(value, c("efron", "breslow"), arg)

true_or_false <- function(value, arg) {
  if (!rlang::is_bool(value)) abort_value(arg, "TRUE or FALSE", value)
  as.vector(value)
}

# Refuses whatever a function's `...` caught, naming the nearest of `known`.
abort_unknown <- function(names, known, what = "argument") {
  name <- c(names, "")[1]
  if (!nzchar(name)) abort("Every {what} after the first few must be given by name.", "argument")
  hint <- nearest(name, setdiff(known, "..."))
  abort(c(
    "There is no {what} {.arg {name}}.",
    i = if (!is.null(hint)) "Did you mean {.arg {hint}}?"
  ), "argument")
}

# Call first: R's own error for an absent argument would surface deep inside a check.
require_arguments <- function(..., env = parent.frame()) {
  for (name in c(...)) {
    if (eval(call("missing", as.name(name)), env)) abort("{.arg {name}} is missing.", "argument")
  }
}
