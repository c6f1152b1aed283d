# The judge of what a random call gave. Each check is a named TRUE or FALSE.

# The value of `code` or its error. Warnings and output are not what these tests judge.
attempt <- function(code) {
  withr::local_options(rlang_trace_top_env = environment())
  withr::local_output_sink(nullfile())
  tryCatch(suppressMessages(suppressWarnings(code)), error = identity)
}

# What is wrong with a result, as text.
faults_in <- function(result, case) {
  if (inherits(result, "error")) {
    ours <- inherits(result, "survnet_error") && !inherits(result, "survnet_error_internal")
    excused <- ours && !case$valid || inherits(result, "rlib_error_package_not_found")
    return(if (!excused) conditionMessage(result))
  }
  own <- if (case$valid) result_checks[[case$name]]
  holds <- attempt(c(finite = is_finite(result), if (!is.null(own)) own(result, case$arguments)))
  if (inherits(holds, "error")) {
    return(paste("A check stopped:", conditionMessage(holds)))
  }
  sprintf("This does not hold: %s.", names(holds)[!holds %in% TRUE])
}

# NA may stand for what is missing or undefined.
is_finite <- function(result) {
  if (inherits(result, "net_control")) result$batch_size <- NULL
  if (inherits(result, "summary.net_fit")) result <- result$training
  if (inherits(result, "net_fit")) {
    result$na.action <- NULL
    scores <- if (!isTRUE(result[["stripped"]])) predict(result)
    return(!anyNA(scores) && is_finite(list(result$model$members, scores)))
  }
  numbers <- rapply(list(result), as.double, c("numeric", "matrix", "array"), how = "unlist")
  !any(is.nan(numbers) | is.infinite(numbers))
}

# Single-precision networks round differently for one row and for many.
agree <- function(a, b, within = 1e-4) {
  isTRUE(all.equal(as.vector(unclass(a)), as.vector(unclass(b)), tolerance = within))
}

between <- function(values, least, most = Inf) {
  all(values >= least - 1e-9 & values <= most + 1e-9, na.rm = TRUE)
}

rows_rise <- function(values) between(values[, -1] - values[, -ncol(values)], 0)

sum_to_one <- function(totals) between(totals, 1 - 1e-6, 1 + 1e-6)

prediction_checks <- function(result, arguments) {
  fit <- arguments$object
  data <- arguments$newdata
  again <- function(...) do.call(predict, override(arguments, list(...)))
  flat <- function(value) matrix(unclass(value), NROW(value))
  errors <- if (isTRUE(arguments[["se.fit"]])) result$se.fit
  arguments$se.fit <- NULL
  if (!is.null(errors)) result <- result$fit
  row <- sample(nrow(data), 1)
  checks <- c(
    "a row for each row" = NROW(result) == nrow(data),
    "most rows have a value" = arguments$type == "quantile" || mean(is.na(result)) < 0.2,
    "a column for each time" = is.null(arguments$times) || ncol(result) == length(arguments$times),
    "one row as among many" = agree(again(newdata = take_rows(data, row)), flat(result)[row, ]),
    "saved, the same" = agree(again(object = unserialize(serialize(fit, NULL))), result, 0),
    "an error for each value" = is.null(errors) || length(errors) == length(result),
    "errors are positive" = between(errors, 0), range_checks(result, arguments)
  )
  setNames(checks, paste(arguments$type, names(checks), sep = ", "))
}

range_checks <- function(result, arguments) {
  fit <- arguments$object
  by_time <- function() result[, order(arguments$times), drop = FALSE]
  switch(arguments$type,
    risk = , hazard = c(positive = between(result, 0)),
    survival = c(shares = between(result, 0, 1), falls = rows_rise(-by_time())),
    cif = c(shares = between(result, 0, 1), rises = rows_rise(by_time())),
    cumhaz = c(positive = between(result, 0), rises = rows_rise(by_time())),
    rmst = c(bounded = between(t(result) / arguments$times, 0, 1), rises = rows_rise(by_time())),
    quantile = c(positive = between(result, 0), rises = rows_rise(result)),
    state = c(shares = between(result, 0, 1), total = sum_to_one(rowSums(result, dims = 2))),
    prob = c(shares = between(result, 0, 1),
             total = fit$y$kind == "multilabel" || sum_to_one(rowSums(result))),
    class = c(levels = identical(levels(result), fit$y$levels)),
    response = switch(fit$family,
      gaussian = NULL, poisson = c(positive = between(result, 0)),
      quantile = c(width = NCOL(result) == length(fit$tau), sorted = rows_rise(as.matrix(result))),
      c(shares = between(result, 0, 1))
    )
  )
}

fit_checks <- function(fit, arguments) {
  data <- arguments[["data"]] %||% arguments[["x"]]
  times <- if (inherits(fit, "survnet")) unname(quantile(fit$y$time, c(0.7, 0.1, 0.4)))
  by_type <- lapply(prediction_types(fit), function(type) {
    request <- list(object = fit, newdata = data, type = type)
    request$times <- if (type %in% timed_types) times
    prediction_checks(do.call(predict, request), request)
  })
  curves <- function(...) predict(fit, data, times = times, ...)
  total <- if ("survival" %in% prediction_types(fit)) {
    risks <- lapply(seq_len(max(1, length(fit$y$causes))), function(k) curves("cif", cause = k))
    Reduce(`+`, risks, curves("survival"))
  }
  c(
    unlist(by_type), "every row is counted" = fit$n + sum(fit$dropped) == nrow(data),
    "fitted is predicted" = fit$n < nrow(data) || agree(fitted(fit), predict(fit, data)),
    "survival and risks add up" = sum_to_one(total)
  )
}

table_checks <- function(table, arguments) {
  shares <- table[["metric"]] %in% c("harrell", "uno", "auc", "accuracy", "ibs")
  shares[table[["model"]] == "difference"] <- FALSE
  c(
    "some estimate" = !all(is.na(table$estimate)),
    "limits in order" = between(table$upper - table$lower, 0),
    "shares" = between(table$estimate[shares], 0, 1)
  )
}

shap_checks <- function(values, arguments) {
  fit <- arguments$fit
  type <- if (!is.null(arguments$times)) list(type = "cif", times = arguments$times)
  predicted <- as.matrix(do.call(predict, c(list(fit, arguments$newdata), type)))[, 1]
  c("they add up" = agree(rowSums(values) + attr(values, "baseline"), predicted, 1e-3))
}

# For each function, the checks of its result on valid arguments.
result_checks <- list(
  survnet = fit_checks, mlp_fit = fit_checks, predict = prediction_checks,
  update = function(fit, arguments) {
    c(fit_checks(fit, arguments), "the same head" = fit$head == arguments[[1]]$head)
  },
  net_score = table_checks, net_cv = table_checks, net_effects = table_checks,
  net_bootstrap = table_checks, net_shap = shap_checks,
  net_strip = function(fit, arguments) {
    c("no rows" = !arguments$fit$n %in% lengths(c(fit[c("outputs", "weights", "strata")], fit$y)))
  },
  vcov = function(result, arguments) {
    c(symmetric = agree(result, t(result)), positive = between(diag(result), 0))
  },
  confint = function(result, arguments) c("limits in order" = rows_rise(result)),
  tidy = function(table, arguments) c("p is a share" = between(table$p.value, 0, 1)),
  augment = function(table, arguments) c(rows = nrow(table) == nrow(arguments$newdata)),
  residuals = function(result, arguments) c(rows = NROW(result) == NROW(fitted(arguments[[1]]))),
  cox_loglik = function(result, arguments) {
    c("the gradient sums to zero" = abs(sum(attr(result, "gradient"))) < 1e-6)
  }
)
