# What a survival fit can be asked, and where its answers have no support.

# By type of prediction: the arguments that it takes.
type_arguments <- local({
  curve <- c("times", "given", "id", "se.fit")
  list(
    lp = "se.fit", risk = "se.fit", survival = curve, cumhaz = curve, hazard = c("times", "id"),
    cif = curve, rmst = curve, quantile = c("p", "given", "id", "se.fit"),
    state = c("times", "given", "id", "istate"), terms = "se.fit"
  )
})

takes_cause <- function(type) !type %in% c("survival", "rmst", "state")

# `named` says which arguments the caller gave. None is ever ignored.
check_prediction <- function(fit, type, named, cause) {
  unused <- setdiff(names(which(named)), type_arguments[[type]])[1]
  if (!is.na(unused)) {
    abort(c(
      "{.arg {unused}} has no meaning for {.code type = \"{type}\"}.",
      i = "It needs a {.arg type} such as
           {.val {switch(unused, p = 'quantile', istate = 'state', 'survival')}}."
    ), "argument")
  }
  if (named[["se.fit"]] && any(named[c("given", "id")])) {
    abort("{.arg se.fit} cannot be combined with {.arg given} or {.arg id}.", "argument")
  }
  check_model_gives(fit, type, named[["given"]])
  if (!is.null(cause) && !is.null(fit$y$causes) && !takes_cause(type)) {
    warn(c(
      "{.arg cause} has no effect on {.code type = \"{type}\"}, which takes in every cause.",
      i = "For the chance of one cause, use {.code type = \"cif\"}."[type != "state"]
    ), "unused")
  }
}

check_model_gives <- function(fit, type, conditional) {
  if (!is.null(fit$y[["states"]]) && type %in% c("survival", "cif", "rmst", "quantile")) {
    abort(c(
      "A multi-state fit has no {.code type = \"{type}\"}.",
      i = "Use {.code type = \"state\"} for the chance of being in each state."
    ), "multistate")
  }
  if (!is.null(fit[["cause"]]) && (conditional || !takes_cause(type))) {
    abort(c(
      "A Fine-Gray fit knows only the incidence of {.val {fit$cause}}, and
       {.code {if (takes_cause(type)) 'given' else paste0('type = \"', type, '\"')}} needs every
       cause.",
      i = "Use {.code type = \"cif\"} from time 0, or fit {.code head = \"cox\"}."
    ), "argument")
  }
}

prediction_times <- function(fit, times, strata = NULL) {
  if (is.null(times)) {
    events <- fit$model$head$baseline$time
    if (is.null(events)) check_unstripped(fit, "Prediction without `times`")
    events <- sort(unique(events %||% (fit$y$upper %||% fit$y$time)[fit$y$status > 0]))
    return(events[unique(round(seq(1, length(events), length.out = 100)))])
  }
  times <- numbers_where(times, "times", "finite numbers of 0 or more", is_time, size = NULL)
  if (head_can(fit$head, "baseline")) warn_past_follow_up(fit, max(times), unique(strata))
  early <- times[times > 0 & times < first_entry(fit)]
  if (length(early) > 0 && !head_can(fit$head, "baseline")) {
    warn(c(
      "Time {.val {min(early)}} is before anyone was at risk, at {.val {first_entry(fit)}}.",
      i = "The curves are extrapolated there. With {.arg given} they start from a later time."
    ), "extrapolation")
  }
  times
}

warn_past_follow_up <- function(fit, time, strata) {
  ends <- follow_up_ends(fit, strata)
  if (!isTRUE(time > min(ends, fit$last_time))) {
    return(invisible())
  }
  stratum <- if (time <= fit$last_time) fit$blueprint$strata_levels[strata[which.min(ends)]]
  warn(c(
    "Time {.val {time}} is past the last follow-up, {.val {fit$last_time}}."[is.null(stratum)],
    "Time {.val {time}} is past the last follow-up in the stratum {.val {stratum}},
     {.val {min(ends)}}."[!is.null(stratum)],
    i = "The curves stay flat from there."
  ), "extrapolation")
}

first_entry <- function(fit) fit[["first_time"]] %||% 0

# When the last training row of each of `strata` stopped being at risk of `cause`, or of any.
follow_up_ends <- function(fit, strata, cause = NULL) {
  baseline <- fit$model$head$baseline
  if (length(baseline[["last_exit"]]) > 0) {
    by_cause <- matrix(baseline$last_exit, ncol = length(baseline$centre), byrow = TRUE)
    own <- by_cause[(strata %||% 0) + 1, cause %||% TRUE, drop = FALSE]
    ends <- own[cbind(seq_len(nrow(own)), max.col(own, "first"))]
  } else if (!is.null(fit[["strata"]])) {
    ends <- unname(vapply(split(fit$y$time, fit$strata), max, 0)[as.character(strata)])
  } else {
    return(fit$last_time)
  }
  replace(ends, strata == 0, fit$last_time)
}
