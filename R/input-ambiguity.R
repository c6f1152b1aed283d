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
  markers <- levels[folded %in% missing_markers]
  folded <- sub("[.]$", "", folded, perl = TRUE)
  wide <- which(beyond_ascii(folded))
  if (length(wide) > 0) folded[wide] <- without_accents(folded[wide])
  if (anyDuplicated(folded)) {
    warn(c(
      "{.var {readable(name)}} has levels that differ only in case or spaces, accents or a full
       stop: {quoted(levels[folded == folded[anyDuplicated(folded)]])}.",
      i = "They are fitted as different categories. If they are one, spell them alike."
    ), "ambiguous")
  }
  if (length(markers) > 0) {
    warn(c(
      "{.var {readable(name)}} has the level {quoted(markers)}, which is fitted as a category.",
      i = "If it means missing, name it in {.arg na.strings} when reading the file."
    ), "ambiguous")
  }
}

# What iconv() makes of an accent depends on the locale, so the usual ones are not left to it.
without_accents <- function(text) {
  text <- gsub("[\u0300-\u036f]", "", text, perl = TRUE)
  text <- chartr(intToUtf8(0xe0:0xff), "aaaaaaaceeeeiiiidnooooo/ouuuuyty", text)
  ascii <- iconv(text, "UTF-8", "ASCII//TRANSLIT")
  ifelse(is.na(ascii) | grepl("?", ascii, fixed = TRUE), text, ascii)
}

# Returns whether it warned.
check_numbers_as_text <- function(levels, name, is_factor = FALSE) {
  found <- if (any(grepl("[0-9]", levels, useBytes = TRUE))) misread(readable(levels), is_factor)
  if (is.null(found)) {
    return(FALSE)
  }
  message <- c(
    "{.var {readable(name)}} holds {found$what %||% 'numbers'} read as text, such as
     {quoted(found[[1]])}.",
    i = found[[2]]
  )
  if (!is_factor) {
    abort(c(message, i = "If they are categories, make the column a factor."), "ambiguous")
  }
  warn(c(message, "!" = "Each value is fitted as a category."), "ambiguous")
  TRUE
}

# Examples and advice, if the text is dates or measurements. Besides the numbers that R can parse,
# it may hold some dressed in separators, signs or one common unit, and a stray rest.
misread <- function(levels, is_factor) {
  parsed <- !is.na(suppressWarnings(as.numeric(levels)))
  rest <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", levels[!parsed], perl = TRUE)
  matches <- function(...) grepl(paste0(...), rest, perl = TRUE)
  dates <- matches("^[0-9]{1,4}([-/. ])([0-9]{1,2}|[A-Za-z]{3,9})\\1[0-9]{1,4}([ T].*)?$")
  if (sum(dates) >= max(many_values, length(levels) / 2)) {
    return(list(rest[dates], "Convert the column with {.fn as.Date}.", what = "dates"))
  }
  number <- "^[-+(\u2212']*\\p{Sc}?\\h?-?[.,]?[0-9][0-9.,'\u2019\\h]*([eE][-+]?[0-9]+)?"
  dressed <- matches(number, "[%)\\p{Sc}-]?$")
  # A few doses, such as "2.5 mg" and "5 mg", are categories.
  units <- matches(number, "[\\p{L}/]{1,6}$")
  if (sum(units) >= many_values && length(unique(sub(number, "", rest[units], perl = TRUE))) == 1) {
    dressed <- dressed | units
  }
  if (!are_measurements(c(levels[parsed], rest[dressed]), rest[!dressed])) {
    NULL
  } else if (any(grepl(",", rest[dressed]))) {
    list(grep(",", rest[dressed], value = TRUE),
         "For decimal commas, read the file with {.code dec = \",\"}; else remove the commas.")
  } else if (any(dressed)) {
    list(rest[dressed], "Remove the signs, units and separators.")
  } else if (length(rest) > 0) {
    list(c(rest[1], levels[parsed]),
         "If {quoted(found[[1]][1])} means missing, name it in {.arg na.strings}.")
  } else if (!is_factor) {
    list(levels, "Convert the column with {.fn as.numeric}.")
  }
}

are_measurements <- function(numbers, stray) {
  if (length(stray) > 0 && all(tolower(stray) %in% c(missing_markers, "-", "--"))) {
    return(length(numbers) > 0)
  }
  length(numbers) > length(stray) &&
    (length(numbers) >= many_values || any(grepl("[.,][0-9]", numbers)))
}

# Looks at columns that the user did not name one by one. Returns the names of those to leave out.
screen_swept <- function(columns, y) {
  n <- NROW(y)
  if (n < many_values || length(columns) == 0) {
    return(character())
  }
  names <- readable(names(columns))
  subject <- "^(?i)(p?id|(patient|subject|subj|usubj|record|case|mrn)[._ ]?(id|no|number)?)$"
  subject <- grepl(subject, names, perl = TRUE)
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
  ends <- vapply(columns, .subset, c(0, 0), c(1L, n), USE.NAMES = FALSE)
  for (j in which(named_id | ends[2, ] - ends[1, ] == n - 1)) {
    value <- as.double(columns[[j]])
    named <- named_id[j] && all(value == round(value), na.rm = TRUE)
    if (named && length(unique(value)) >= many_values || isTRUE(all(diff(value) == 1))) {
      warn_identifier(names(columns)[j], "is fitted as a predictor")
    }
  }
  warn_of_outcome_copies(columns, ends, y)
}

warn_of_outcome_copies <- function(columns, ends, y) {
  n <- NROW(y)
  # The stop time of a Surv, or else the first response.
  first <- if (is.numeric(y)) .subset(y, seq_len(n) + n * identical(attr(y, "type"), "counting"))
  for (j in which(ends[1, ] == first[1] & ends[2, ] == first[n])) {
    if (isTRUE(all(columns[[j]] == first))) {
      warn("The predictor {.var {readable(names(columns)[j])}} is a copy of the outcome.",
           "ambiguous")
    }
  }
}

is_text_identifier <- function(value, name, named_id) {
  seen <- if (is.factor(value)) levels(drop_unused(value)) else unique(value[!is.na(value)])
  distinct <- length(seen) >= many_values && length(seen) > 0.9 * sum(!is.na(value))
  if (distinct) {
    if (!named_id && !is.factor(value)) check_numbers_as_text(seen, name)
    warn_identifier(name, "is left out, since nearly every row has its own level")
  } else if (named_id && length(seen) >= many_values) {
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
