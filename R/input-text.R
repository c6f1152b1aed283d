# Text and categories. Neither the encoding of text nor its Unicode form may change a result.

is_text <- function(value) is.character(value) || is.factor(value)

# Text as composed UTF-8. Unmarked text that is not UTF-8 is taken to be Latin-1.
readable <- function(text) {
  text <- as.character(text)
  wide <- which(beyond_ascii(text))
  if (length(wide) > 0) {
    some <- text[wide]
    Encoding(some) <- ifelse(Encoding(some) == "latin1" | !validUTF8(some), "latin1", "UTF-8")
    text[wide] <- utf8::utf8_normalize(enc2utf8(some))
  }
  text
}

# R never marks ASCII with an encoding.
beyond_ascii <- function(text) Encoding(`Encoding<-`(text, "UTF-8")) == "UTF-8"

# match(), however the text is spelt.
match_text <- function(text, table) {
  at <- match(text, table)
  if (anyNA(at)) at[is.na(at)] <- match(readable(text[is.na(at)]), readable(table))
  at
}

# A text column made readable. read.csv() reads an empty cell as NA among numbers but as "" among
# text, so by default blank text becomes missing.
readable_column <- function(value, blank = NA) {
  seen <- if (is.factor(value)) levels(value) else unique(value)
  spelt <- readable(seen)
  if (is.na(blank)) spelt[grepl("^[ \t\r\n]*$", spelt, perl = TRUE)] <- NA
  if (identical(spelt, as.vector(seen))) {
    return(value)
  }
  if (is.factor(value)) levels(value) <- spelt else value[] <- spelt[match(value, seen)]
  value
}

# The columns that a call sees, in which blank text stays as it is.
readable_columns <- function(columns) {
  lapply(columns, function(value) if (is_text(value)) readable_column(value, blank = "") else value)
}

# The same for the strings in a call, and for the `constants` that it names.
readable_code <- function(expr, constants = list()) {
  value <- if (is.name(expr)) constants[[as.character(expr)]] else expr
  if (is.character(value)) {
    spelt <- readable_column(value, blank = "")
    if (!is.null(names(value))) names(spelt) <- readable(names(value))
    return(if (identical(spelt, value)) expr else spelt)
  }
  if (is.call(expr) && !function_name(expr) %in% c("$", "@", "~")) {
    if (!is.null(names(expr))) names(expr) <- readable(names(expr))
    for (i in which(vapply(expr, typeof, "")[-1] %in% c("language", "character", "symbol")) + 1) {
      if (!rlang::is_missing(expr[[i]])) expr[[i]] <- readable_code(expr[[i]], constants)
    }
  }
  expr
}

# factor(), without first turning every value into text.
as_categories <- function(value) {
  if (is.factor(value)) {
    return(value)
  }
  seen <- unique(value)
  seen <- seen[order(if (is.character(seen)) readable(seen) else seen, na.last = NA)]
  labels <- readable(if (is.numeric(seen)) as.double(seen) else seen)
  levels <- unique(labels)
  new_factor(match(labels, levels)[match(value, seen)], levels)
}

new_factor <- function(codes, levels, ordered = FALSE) {
  attributes(codes) <- list(levels = levels, class = c(if (ordered) "ordered", "factor"))
  codes
}

drop_unused <- function(value) {
  used <- tabulate(value, nlevels(value)) > 0
  if (all(used)) {
    return(value)
  }
  new_factor(cumsum(used)[as.integer(value)], levels(value)[used], is.ordered(value))
}

# `value` as a factor with the training data's `levels`.
match_levels <- function(value, levels, name, ordered = FALSE) {
  if (!is_text(value)) value <- as_categories(value)
  seen <- if (is.factor(value)) levels(value) else unique(value)
  codes <- match_text(seen, levels)[if (is.factor(value)) value else match(value, seen)]
  unseen <- if (anyNA(codes)) unique(as.character(value[is.na(codes) & !is.na(value)]))
  if (length(unseen) > 0) {
    warn(c(
      "{.var {readable(name)}} has {length(unseen)} level{?s} not seen in training, treated as
       missing: {quoted(unseen)}.",
      i = "The known levels are {quoted(levels)}."
    ), "level")
  }
  new_factor(codes, levels, ordered)
}

# Numbers from 1 for the distinct values, in order of appearance.
group_codes <- function(values) match(values, unique(values))

# A 0/1 matrix with a column for each of `classes`.
class_indicators <- function(values, classes) outer(values, classes, `==`) + 0

# Quoted here because cli would fold the very spaces that the message is about.
quoted <- function(values) {
  shown <- encodeString(readable(utils::head(values, 3)), quote = "\"")
  paste(c(gsub("  ", " \u00a0", shown), if (length(values) > 3) "and more"), collapse = ", ")
}
