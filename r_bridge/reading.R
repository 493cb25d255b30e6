# Turn a file's cells into numbers, categories and labels. `missing_marks` and `decimal_mark` are set above.

as_text <- function(x) {
  text <- trimws(as.character(if (is.factor(x)) x else as.vector(unclass(x))), whitespace = "[\\h\\v]")
  replace(text, text %in% missing_marks, NA)
}

as_number <- function(x) {
  if (is.numeric(unclass(x)) && !is.factor(x)) {
    x <- as.numeric(unclass(x))
  } else {
    text <- gsub("\u2212", "-", gsub(if (decimal_mark == ",") "[.'\\h]" else "[,'\\h]", "", as_text(x), perl = TRUE))
    logical <- match(toupper(text), c("FALSE", "TRUE")) - 1
    x <- ifelse(is.na(logical), suppressWarnings(as.numeric(sub(",", ".", text, fixed = TRUE))), logical)
  }
  replace(x, x %in% suppressWarnings(as.numeric(missing_marks)), NA)
}

as_label <- function(x) if (is.numeric(unclass(x)) && !is.factor(x)) as_number(x) else as_text(x)

# `levels` are the report's categories, in its order. A cell is matched by value label, by text, or by value.
as_category <- function(x, levels) {
  labels <- attr(x, "labels")
  named <- if (length(labels)) trimws(names(labels))[match(unclass(x), labels)] else rep(NA, length(x))
  by_value <- match(as_number(x), suppressWarnings(as.numeric(levels)), incomparables = NA)
  found <- list(
    match(sprintf("%s (%s)", named, as_text(x)), levels), match(named, levels), match(as_text(x), levels),
    match(toupper(as_text(x)), levels), by_value
  )
  code <- Reduce(function(a, b) ifelse(is.na(a), b, a), found)
  factor(replace(code, is.na(as_label(x)), NA), seq_along(levels), levels)
}

read_text <- function(path, skip, separator, encoding) {
  connection <- file(path, encoding = encoding)
  on.exit(close(connection))
  lines <- readLines(connection, warn = FALSE)[-seq_len(skip)]
  width <- max(count.fields(textConnection(lines), separator, "\"", comment.char = ""), na.rm = TRUE)
  read.table(text = lines, sep = separator, quote = "\"", colClasses = "character", col.names = seq_len(width),
             na.strings = character(), fill = TRUE, comment.char = "", strip.white = TRUE)
}
