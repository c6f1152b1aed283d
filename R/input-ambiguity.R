# Columns that can be fitted as they are, but probably do not mean what the user thinks.

missing_markers <- c("n/a", "#n/a", "n.a.", "na", "nan", "null", "?", ".", "#value!", "#div/0!")

# Fewer distinct whole numbers than this may well be the codes of categories.
many_values <- 10

# `levels` are the distinct values. A factor may be deliberate, so it only ever draws a warning.
check_text <- function(levels, name, is_factor) {
  levels <- readable(levels)
  if (check_numbers_as_text(levels, name, is_factor)) {
    return(invisible())
  }
  folded <- tolower(gsub("[\\h\\v]", "", levels, perl = TRUE))
  check_lookalikes(levels, folded, name)
  markers <- levels[folded %in% missing_markers]
  if (length(markers) > 0) {
    warn(c(
      "{.var {readable(name)}} has the level {quoted(markers)}, which is fitted as a category.",
      i = "If it means missing, name it in {.arg na.strings} when reading the file."
    ), "ambiguous")
  }
}

check_lookalikes <- function(levels, folded, name) {
  difference <- "case or spaces"
  if (!anyDuplicated(folded)) {
    difference <- "accents, the form of a letter or a full stop"
    folded <- gsub("[\u0300-\u036f]|[.]$", "", folded, perl = TRUE)
    # What iconv() makes of an accent depends on the locale, so the usual ones are not left to it.
    folded <- chartr(intToUtf8(0xe0:0xff), "aaaaaaaceeeeiiiidnooooo/ouuuuyty", folded)
    ascii <- iconv(folded, "UTF-8", "ASCII//TRANSLIT")
    folded <- ifelse(is.na(ascii) | grepl("?", ascii, fixed = TRUE), folded, ascii)
  }
  if (anyDuplicated(folded)) {
    warn(c(
      paste0("{.var {readable(name)}} has levels that differ only in ", difference, ": ",
             "{quoted(levels[folded == folded[anyDuplicated(folded)]])}."),
      i = "They are fitted as different categories. If they are one, spell them alike."
    ), "ambiguous")
  }
}

# Returns whether it warned.
check_numbers_as_text <- function(levels, name, is_factor = FALSE) {
  problem <- misread_numbers(trimws(readable(levels), whitespace = "[\\h\\v]"), is_factor)
  if (is.null(problem)) {
    return(FALSE)
  }
  message <- c(
    "{.var {readable(name)}} holds {problem$what} read as text, such as {quoted(problem$values)}.",
    i = problem$advice
  )
  if (!is_factor) {
    abort(c(message, i = "If they are categories, make the column a factor."), "ambiguous")
  }
  warn(c(message, "!" = "Each value is fitted as a category."), "ambiguous")
  TRUE
}

misread_numbers <- function(levels, is_factor) {
  if (!any(grepl("[0-9]", levels))) {
    return(NULL)
  }
  problem <- function(values, advice, what = "numbers") {
    list(values = values, advice = advice, what = what)
  }
  dates <- grepl("^[0-9]{1,4}([-/. ])([0-9]{1,2}|[A-Za-z]{3,9})\\1[0-9]{1,4}([ T].*)?$", levels)
  if (sum(dates) >= max(many_values, length(levels) / 2)) {
    return(problem(levels[dates], "Convert the column with {.fn as.Date}.", "dates"))
  }
  text <- sort_number_text(levels)
  if (!are_measurements(text)) {
    NULL
  } else if (any(grepl(",", text$dressed))) {
    problem(grep(",", text$dressed, value = TRUE),
            "For decimal commas, read the file with {.code dec = \",\"}; else remove the commas.")
  } else if (length(text$dressed) > 0) {
    problem(text$dressed, "Remove the signs, units and separators.")
  } else if (length(text$stray) > 0) {
    problem(c(text$stray[1], text$parsed),
            "If {quoted(problem$values[1])} means missing, name it in {.arg na.strings}.")
  } else if (!is_factor) {
    problem(levels, "Convert the column with {.fn as.numeric}.")
  }
}

# Sorts text into numbers that R can parse, numbers dressed in separators, signs or one common
# unit, and the stray rest.
sort_number_text <- function(levels) {
  parsed <- !is.na(suppressWarnings(as.numeric(levels)))
  number <- "^[-+(\u2212']*\\p{Sc}?\\h?-?[.,]?[0-9][0-9.,'\u2019\\h]*([eE][-+]?[0-9]+)?"
  dressed <- grepl(paste0(number, "[%)\\p{Sc}-]?$"), levels, perl = TRUE)
  with_unit <- grepl(paste0(number, "[\\p{L}/]{1,6}$"), levels, perl = TRUE)
  units <- unique(sub(number, "", levels[with_unit], perl = TRUE))
  # A few doses, such as "2.5 mg" and "5 mg", are categories.
  if (length(units) == 1 && sum(with_unit) >= many_values) dressed <- dressed | with_unit
  list(
    parsed = levels[parsed], dressed = levels[dressed & !parsed], stray = levels[!dressed & !parsed]
  )
}

are_measurements <- function(text) {
  numbers <- c(text$parsed, text$dressed)
  markers <- tolower(text$stray) %in% c(missing_markers, "-", "--")
  if (any(markers) && all(markers)) {
    return(length(numbers) > 0)
  }
  length(numbers) > length(text$stray) &&
    (length(numbers) >= many_values || any(grepl("[.,][0-9]", numbers)))
}

# Quoted here because cli would fold the very spaces that the message is about.
quoted <- function(values) {
  shown <- encodeString(readable(utils::head(values, 3)), quote = "\"")
  paste(c(gsub("  ", " \u00a0", shown), if (length(values) > 3) "and more"), collapse = ", ")
}

# Looks at columns that the user did not name one by one. Returns the names of those to leave out.
screen_swept <- function(columns, y) {
  n <- NROW(y)
  if (n < many_values || length(columns) == 0) {
    return(character())
  }
  names <- readable(names(columns))
  subject <- "^(p?id|(patient|subject|subj|usubj|record|case|mrn)[._ ]?(id|no|number)?)$"
  subject <- grepl(subject, names, ignore.case = TRUE, perl = TRUE)
  named_id <- subject | grepl("(^|[._ ])(?i:p?id)($|[._ ])|[a-z]I[Dd]$", names, perl = TRUE)
  numbers <- are_numbers(columns) & lengths(columns, FALSE) == n
  check_swept_numbers(columns[numbers], named_id[numbers], y)
  useless <- vapply(which(!numbers), function(j) {
    value <- columns[[j]]
    # A factor such as `clinic_id`, with many rows to a level, is meant as a predictor.
    grouping <- !subject[j] && is.factor(value) && n >= many_values * nlevels(value)
    is_text(value) && is_text_identifier(value, names[j], named_id[j] && !grouping)
  }, NA)
  names(columns)[!numbers][useless]
}

check_swept_numbers <- function(columns, named_id, y) {
  n <- NROW(y)
  # The ends of a column rule out nearly all of them, at no cost in rows.
  first <- as.double(vapply(columns, `[`, 0, 1L, USE.NAMES = FALSE))
  last <- as.double(vapply(columns, `[`, 0, n, USE.NAMES = FALSE))
  for (j in which(named_id | last - first == n - 1)) {
    if (is_number_identifier(as.double(columns[[j]]), named_id[j])) {
      warn_identifier(names(columns)[j], "is fitted as a predictor")
    }
  }
  # The stop time of a Surv, or else the first response.
  skip <- if (identical(attr(y, "type"), "counting")) n else 0
  suspects <- if (is.numeric(y)) first == .subset(y, skip + 1) & last == .subset(y, skip + n)
  for (j in which(as.logical(suspects))) {
    if (isTRUE(all(columns[[j]] == .subset(y, skip + seq_len(n))))) {
      warn("The predictor {.var {readable(names(columns)[j])}} is a copy of the outcome.",
              "ambiguous")
    }
  }
}

is_number_identifier <- function(value, named_id) {
  if (!named_id) {
    return(isTRUE(all(diff(value) == 1)))
  }
  all(value == round(value), na.rm = TRUE) && length(unique(value)) >= many_values
}

is_text_identifier <- function(value, name, named_id) {
  present <- value[!is.na(value)]
  seen <- as.character(unique(present))
  if (length(seen) < many_values) {
    return(FALSE)
  }
  distinct <- length(seen) > 0.9 * length(present)
  if (distinct && !named_id && !is.factor(value)) check_numbers_as_text(seen, name)
  if (distinct) {
    warn_identifier(name, "is left out, since nearly every row has its own level")
  } else if (named_id) {
    warn_identifier(name, "is fitted as a predictor")
  }
  distinct
}

warn_identifier <- function(name, fate) {
  warn(c(
    "{.var {readable(name)}} looks like an identifier, and {fate}.",
    i = "Remove it, as in {.code ~ . - {readable(name)}}, or name it in the formula to keep it."
  ), "ambiguous")
}
