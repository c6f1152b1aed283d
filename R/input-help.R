#' What data is taken, what is refused, and the limits
#'
#' [survnet()], [mlp_fit()] and the functions that take their fits read data by the rules on this
#' page. Your data is never modified.
#'
#' @section Columns:
#' Data may be a data frame, tibble or data.table, a matrix, or a sparse `Matrix`, which is made
#' dense. Columns may have any name.
#'
#' | column | read as |
#' |---|---|
#' | double, integer, 64-bit integer | numbers |
#' | `Date`, date-time | days or seconds since 1970 |
#' | `difftime` | numbers in the training data's unit; new data is converted to it |
#' | `haven`-labelled | its values, without codes declared missing; see `haven::as_factor()` |
#' | factor, character, logical | categories; unused levels are dropped, and blank text is missing |
#' | ordered factor | its rank (`"auto"` recipe), or R's contrasts (`"plain"`) |
#' | numeric matrix | one predictor for each column |
#' | constant or duplicated | kept; with `hidden = 0` its coefficient is `NA` |
#' | wholly missing | ignored; it costs no rows |
#'
#' A status may be 0/1, 1/2, logical, or a factor whose first level means censored. Times may be
#' zero.
#'
#' @section Formulas:
#' Formulas mean what they do in [survival::coxph()] and [glm()]: interactions, `.`, `- x`,
#' `strata()`, `offset()` and calls such as `log(x)`, `poly(x, 2)` or `splines::ns(x, 3)`. In
#' [mlp_fit()], `y1 + y2 ~ .` fits two outcomes. The dot leaves out the columns given as `weights`
#' and `id`.
#'
#' Whatever a term learns from the training rows is kept for prediction, be it the knots of a
#' spline or the mean in `I(x - mean(x))`. A term for which that cannot be done, such as `rank(x)`,
#' draws a warning.
#'
#' @section Missing values:
#' A row is left out if its outcome, weight, stratum, offset or `id` is missing, or its weight is
#' zero. The `"auto"` recipe keeps rows with missing predictors, and the `"plain"` recipe leaves
#' them out. To choose, set `na.action` to [na.omit()], [na.exclude()], [na.fail()] or
#' [na.pass()]. Printing a fit shows how many rows were left out, and why.
#'
#' @section New data:
#' Prediction gives one result for each row of `newdata`, in order. Variables are matched by name,
#' and never taken from the workspace. Position is used only when `x` or `newdata` is a matrix
#' without column names. A level that training did not see counts as missing, with a warning.
#'
#' @section Errors and warnings:
#' Each names the column and the cause. Errors have the class `survnet_error`, and warnings
#' `survnet_warning`.
#'
#' | data | result |
#' |---|---|
#' | numbers or dates read as text (`"1,5"`, a stray `"n/a"`) | error; warning for a factor |
#' | levels that differ only in case, spaces or accents, or a level such as `"n/a"` | warning |
#' | an identifier, or a copy of the outcome, swept in by `.` | warning |
#' | swept-in text that differs in nearly every row | warning; the column is left out |
#' | infinite values; negative times or weights | error |
#' | a status such as 0/1/2 that is not a factor | error |
#' | no events, or an outcome with one value | error |
#' | different columns with the same name | error |
#' | `cluster()`, `tt()`, `frailty()`, `pspline()`, `ridge()`, random effects | error |
#' | a variable that `newdata` lacks, or holds with another type | error |
#'
#' @section Saved models:
#' A fit is a plain list that [saveRDS()] can store. It holds the outcome and the names of levels,
#' but no predictor rows and no calling frame. Your own functions and constants in the formula
#' are saved with it, along with every object that those functions use. A fit from a newer version
#' of the package, or a damaged one, is refused.
#'
#' @section Limits:
#' | what | limit |
#' |---|---|
#' | rows | 2,147,483,647, as in any data frame |
#' | columns made by factors, matrices and interactions | 1,000,000 |
#' | terms in one product, such as `.^2` | 250,000 (500 variables) |
#' | design, network or prediction | the memory available |
#'
#' A job too large for memory is refused before it starts, with an error of class
#' `survnet_error_memory`. On Linux the memory available is the least of what is free, the
#' container's limit and `ulimit`. Other systems report only R's own limit, so set
#' `options(survnet.max_memory = bytes)` there; it replaces the measured figure.
#'
#' R itself cannot evaluate a formula that spells out more than about 16,000 names. Write `y ~ .`,
#' or build it with [as.formula()] from text.
#'
#' @examples
#' patients <- data.frame(time = 1:4, status = 1, dose = c("1,5", "2,0", "0,5", "1,0"))
#' try(survnet(Surv(time, status) ~ dose, patients))
#' @name survnet-data
NULL
