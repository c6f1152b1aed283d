blueprint_of <- function(formula, data) read_design(formula, data, coding = "indicators")$blueprint

expect_range <- function(object, pattern) {
  expect_warning({{ object }}, pattern, class = "survnet_warning_range")
}

test_that("a wholly missing column draws a warning, whatever its type", {
  data <- transform(patients(), seen = as.Date("2020-01-01") + 1:80, fit = age > 60)
  data$m <- cbind(a = data$age, b = data$dose)
  blueprint <- blueprint_of(time ~ log(age) + dose + arm + seen + fit + m, data)
  for (name in blueprint$variables) {
    expect_range(read_newdata(blueprint, replace(data, name, NA)), paste0(name, "` is missing"))
    expect_silent(read_newdata(blueprint, replace(data, name, NA)[1, ]))
  }
  expect_range(read_newdata(blueprint, replace(data, "arm", " ")), "`arm` is missing")
  expect_silent(read_newdata(blueprint, replace(data, "dose", c(NA, NA, NA, 2, rep(NA, 76)))))
  data$dose[1:70] <- NA
  expect_silent(read_newdata(blueprint_of(time ~ age + dose, data), data[1:10, ]))
})

test_that("a column in other units draws a warning", {
  formula <- Surv(time, status == 2) ~ age + log(bili) + albumin + cut(platelet, c(0, 200, Inf))
  blueprint <- blueprint_of(formula, pbc)
  changes <- list(age = 365.25, age = 12, age = 0.1, bili = 17.1, albumin = 10, platelet = 1000)
  for (i in seq_along(changes)) {
    name <- names(changes)[i]
    new <- replace(pbc, name, pbc[[name]] * changes[[i]])
    expect_range(read_newdata(blueprint, new), paste0("`", name, "` lies far outside"))
  }
  for (age in c(60 * 365.25, 60 * 12, 0.6)) {
    expect_range(read_newdata(blueprint, replace(pbc[1, ], "age", age)), "`age` lies")
  }
  for (age in c(10, 110)) expect_silent(read_newdata(blueprint, replace(pbc[1, ], "age", age)))
  shares <- data.frame(y = 1:101, share = 0:100, change = sin(1:101))
  for (name in c("share", "change")) {
    new <- replace(shares, name, shares[[name]] / 100)
    expect_range(read_newdata(blueprint_of(y ~ share + change, shares), new), name)
  }
  expect_range(read_newdata(blueprint, transform(pbc, age = c(scale(age)))), "`age`")
  x <- as.matrix(pbc[c("age", "albumin")])
  for (given in list(x, as.data.frame(x))) {
    blueprint <- read_xy(given, pbc$time, list(), NULL, "indicators", plain_response)$blueprint
    expect_range(read_newdata(blueprint, cbind(albumin = 3, age = c(2e4, 3e4))), "`age` lies")
    expect_range(read_newdata(blueprint, data.frame(albumin = NA, age = 50:52)), "`albumin` is")
  }
})

test_that("ordinary new data, subgroups and grids draw none", {
  blueprint <- blueprint_of(rtime ~ age + meno + grade + nodes + pgr + er + hormon, rotterdam)
  expect_silent(read_newdata(blueprint, gbsg))
  for (name in blueprint$variables) {
    values <- rotterdam[[name]]
    expect_silent(read_newdata(blueprint, rotterdam[tail(order(values), 30), ]))
    expect_silent(read_newdata(blueprint, rotterdam[head(order(values), 30), ]))
    grids <- list(range(values), seq(0, 1.2 * max(values), length.out = 50), rep(mean(values), 30))
    for (grid in grids) {
      expect_silent(read_newdata(blueprint, replace(rotterdam[seq_along(grid), ], name, grid)))
    }
  }
  rates <- blueprint_of(status ~ age + offset(log(time)), transform(lung, time = time + 100))
  expect_silent(read_newdata(rates, transform(lung, time = 1)))
})

test_that("chance among thousands of columns draws none", {
  withr::local_seed(1)
  for (draw in c(rnorm, runif, rexp, rlnorm, function(n) rpois(n, 0.3))) {
    x <- matrix(draw(80 * 3000), 80)
    blueprint <- read_xy(x[1:30, ], 1:30, list(), NULL, "indicators", plain_response)$blueprint
    for (rows in list(31, 31:32, 33:35, 31:80)) {
      expect_silent(read_newdata(blueprint, x[rows, , drop = FALSE]))
    }
  }
})

test_that("an outcome in other units of time draws one warning, and other follow-up none", {
  fit <- linear_cox(rotterdam, Surv(dtime, death) ~ age + nodes)
  score <- function(data) net_score(fit, data, metrics = c("harrell", "brier"))
  for (unit in c(365.25, 30.4, 7, 1 / 24)) {
    expect_warn(score(transform(rotterdam, dtime = dtime / unit)), "outcome's times")
  }
  expect_silent(score(transform(gbsg, dtime = rfstime, death = status)))
  expect_silent(score(transform(rotterdam, dtime = pmin(dtime, 365), death = death & dtime < 365)))
  expect_silent(score(subset(rotterdam, nodes > 15)))
  expect_length(capture_warnings(score(transform(rotterdam, age = age * 12))), 1)
})
