# The myeloid trial as rows between a complete response, a transplant, a relapse and death.
myeloid_paths <- function() {
  base <- survival::myeloid
  base$crtime <- base$crtime - (base$crtime == base$txtime) %in% TRUE
  rows <- survival::tmerge(
    base[c("id", "trt", "sex")], base, id = id, death = event(futime, death), # nolint
    response = event(crtime), transplant = event(txtime), relapse = event(rltime) # nolint
  )
  states <- c("response", "transplant", "relapse", "death")
  entered <- max.col(cbind(0.5, as.matrix(rows[states])), "last")
  rows$state <- factor(entered, 1:5, c("none", states))
  as.data.frame(rows)[c("id", "trt", "sex", "tstart", "tstop", "state")]
}

# Subjects who fall ill, recover and die, at these constant rates, until time 3.
illness_rates <- function(x) {
  rbind(well = c(0, 0.6 * exp(x), 0.1), ill = c(0.8 * exp(-x / 2), 0, 0.4 * exp(x / 2)), dead = 0)
}

illness_paths <- function(n, seed = 1, begin = "well") {
  names <- c("well", "ill", "dead")
  withr::with_seed(seed, {
    now <- data.frame(id = seq_len(n), x = stats::runif(n, -1, 1), start = 0,
                      from = match(rep_len(begin, n), names))
    rows <- NULL
    while (nrow(now) > 0) {
      rates <- t(mapply(function(x, from) illness_rates(x)[from, ], now$x, now$from))
      waits <- stats::rexp(length(rates)) / rates
      now$stop <- pmin(3, now$start + apply(waits, 1, min))
      now$to <- max.col(-waits, "first") * (now$stop < 3)
      rows <- rbind(rows, now)
      now[c("start", "from")] <- now[c("stop", "to")]
      now <- now[now$to %in% 1:2, 1:4]
    }
    rows$from <- factor(rows$from, 1:3, names)
    rows$to <- factor(rows$to, 0:3, c("none", names))
    rows
  })
}

# A multi-state survfit as rows x times x states.
survfit_states <- function(curves, times) {
  values <- curves$pstate
  dim(values) <- c(length(curves$time),
                   length(values) / length(curves$time) / length(curves$states),
                   length(curves$states))
  aperm(values[findInterval(times, curves$time), , , drop = FALSE], c(2, 1, 3))
}
