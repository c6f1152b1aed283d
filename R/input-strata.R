# strata() in a formula. The labels of survival::strata() are padded to the widest one present,
# so those of new data need not match those of the fit; these always do.

strata_term <- function(..., na.group = FALSE, shortlabel = NULL, sep = ", ", # nolint
                        .written = as.list(substitute(list(...)))[-1]) {
  values <- list(...)
  names <- vapply(.written, brief, "")
  named <- nzchar(rlang::names2(values))
  names[named] <- names(values)[named]
  if (length(values) == 1 && is.data.frame(values[[1]])) {
    values <- as.list(values[[1]])
    names <- names(values)
  }
  shortlabel <- shortlabel %||% (!any(named) && all(vapply(values, is_text, NA)))
  factors <- Map(function(value, name) {
    value <- as_categories(model_column(value, name, NROW(values[[1]])))
    if (na.group) value <- addNA(value, ifany = TRUE)
    labels <- paste0(if (shortlabel) "" else paste0(name, "="), levels(value), recycle0 = TRUE)
    new_factor(as.integer(value), labels)
  }, values, names)
  cross_factors(factors, sep)
}

# The labels show the arguments as they were written, whatever has been frozen in them since.
freeze_strata <- function(frozen, written) {
  if (!identical(frozen, written)) {
    frozen$.written <- as.expression(as.list(match.call(strata_term, written, FALSE)$...))
  }
  frozen
}

# One level for each combination that occurs, the first factor varying slowest.
cross_factors <- function(factors, sep = ", ") {
  Reduce(function(left, right) {
    width <- as.double(nlevels(right))
    pair <- (as.integer(left) - 1) * width + as.integer(right) - 1
    seen <- sort(unique(pair))
    labels <- paste(levels(left)[seen %/% width + 1], levels(right)[seen %% width + 1], sep = sep)
    new_factor(match(pair, seen), labels)
  }, factors)
}
