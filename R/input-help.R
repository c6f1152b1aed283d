#' What data is taken, what is refused, and the limits
#'
#' [survnet()], [mlp_fit()] and the functions that take their fits read data by the rules on this
#' page. Your data is never modified.
#'
#' @section Columns:
#' Data may be a data frame, tibble or data.table, or a matrix. Columns may have any name.
#'
#' | column | read as |
#' |---|---|
#' | double, integer, 64-bit integer | numbers |
#' | `Date`, date-time | days or seconds since 1970 |
#' | `difftime` | numbers in the training data's unit; new data is converted to it |
#' | `haven`-labelled | its values, without codes declared missing; see `haven::as_factor()` |
#' | factor, character, logical | categories; unused levels are dropped, and blank text is missing |
#' | ordered factor | its rank (`"auto"` recipe), or R's contrasts (`"plain"`) |
#' | numeric matrix, sparse `Matrix` | one predictor for each column |
#' | constant or duplicated | kept; with `hidden = 0` its coefficient is `NA` |
#' | wholly missing | ignored; it costs no rows |
#'
#' A status may be 0/1, 1/2, logical, or a factor whose first level means censored. Times may be
#' zero. The encoding of text and the Unicode form of its accents change no result; text that is
#' unmarked and not valid UTF-8 is read as Latin-1.
#'
#' @section Sparse matrices and large factors:
#' A factor is held as one code for each row, however many levels it has, and a sparse `Matrix` of
#' any class stays sparse. Time and memory follow the stored values, in interactions too. Give a
#' sparse matrix as `x`, or beside other columns as in `data$codes <- matrix`. It must hold no `NA`
#' or infinite value. As the `data` of a formula it is made dense.
#'
#' @section Formulas:
#' Formulas mean what they do in [survival::coxph()] and [glm()]: interactions, `.`, `- x`,
#' `strata()`, `cluster()`, `offset()` and calls such as `log(x)`, `poly(x, 2)` or
#' `splines::ns(x, 3)`. See also [linear()]. The dot leaves out the columns given as `weights`,
#' `id`, `istate` and `cluster()`. In [mlp_fit()], `y1 + y2 ~ .` fits two outcomes, while `y + 1`
#' and `y1 - y2` are arithmetic.
#'
#' Whatever a term learns from the training rows is kept for prediction, be it the knots of a
#' spline, the labels of `factor(x, labels =)` or the mean in `I(x - mean(x))`. A term for which
#' that cannot be done, such as `rank(x)` or your own function that takes a median, draws a warning.
#' It is found by trying the term on a few rows, so a dependence that shows in none of them is
#' missed.
#'
#' @section Missing values:
#' A row is left out if its outcome, weight, stratum, offset, `id`, cluster or [linear()] term is
#' missing, or its weight is zero. The `"auto"` recipe keeps rows with other missing predictors, and
#' the `"plain"` recipe leaves them out. To choose, set `na.action` to [na.omit()], [na.exclude()],
#' [na.fail()] or [na.pass()]. Printing a fit shows how many rows were left out, and why.
#'
#' @section New data:
#' Prediction gives one result for each row of `newdata`, in order. Variables, and the columns of a
#' matrix, are matched by name and never taken from the workspace. Position is used only when one
#' side is a matrix without column names. A level that training did not see counts as missing, with
#' a warning. A row in a new stratum has a linear predictor but no curve.
#'
#' A warning of class `survnet_warning_range` names a variable that is missing in every one of
#' several rows, or whose numbers lie so far outside those of the training data that they are
#' probably in other units. Units whose ranges overlap, such as kilograms and pounds, are not
#' noticed, nor are those of dates, sparse matrices and matrix columns. [net_score()] also warns if
#' the outcome's times are over six times as long or as short as in training.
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
#' | `tt()`, `frailty()`, `pspline()`, `ridge()`, random effects | error |
#' | a variable that `newdata` lacks, or holds with another type | error |
#'
#' @section Saved models:
#' A fit is a plain list that [saveRDS()] can store. It holds the outcome, the names of levels and
#' the rough size of each variable, but no predictor rows, row names or calling frame. Your own
#' functions and constants in the formula are saved with it, along with every object that those
#' functions use. A fit from a newer version of the package, or a damaged one, is refused.
#'
#' @section Limits:
#' | what | limit |
#' |---|---|
#' | rows | 1,073,741,823 (2^30 - 1) |
#' | values stored in one sparse matrix | 2,147,483,647 |
#' | columns of `x`, or made by factors, matrices and interactions | 1,000,000 |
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
#'
#' # Age in days, where the fit had years.
#' fit <- survnet(Surv(time, status) ~ age + sex, lung, hidden = 0)
#' predict(fit, data.frame(age = 22000, sex = 1))
#' @name survnet-data
NULL
