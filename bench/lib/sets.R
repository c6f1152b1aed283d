# The data sets. Each is a function, so that only the chosen ones are built. It returns a `kind`
# and its `splits`: pairs of raw data frames, `train` and `test`, whose outcome is the column `y`.

outcome_kind <- function(y) {
  if (is.Surv(y)) "survival" else if (is.factor(y)) "classes" else "means"
}

split_rows <- function(data, held_out) list(train = data[!held_out, ], test = data[held_out, ])

new_set <- function(splits) list(kind = outcome_kind(splits[[1]]$train$y), splits = splits)

# Five folds balanced on events, classes or size. Rows of one group share a fold.
draw_folds <- function(y, group) {
  first <- !duplicated(group)
  balance <- if (is.Surv(y)) y[first, "status"] else y[first]
  fold <- integer(sum(first))
  fold[order(balance, runif(sum(first)))] <- rep_len(sample(5), sum(first))
  fold[match(group, group[first])]
}

cross_validated <- function(x, y, group = seq_len(nrow(x)), folds = NULL) {
  data <- as.data.frame(x)
  data$y <- y
  repeats <- if (nrow(data) < 500) 5 else if (nrow(data) < 1500) 2 else 1
  if (is.null(folds)) {
    folds <- withr::with_seed(1, replicate(repeats, draw_folds(y, group), simplify = FALSE))
  }
  splits <- lapply(folds, function(fold) lapply(1:5, function(k) split_rows(data, fold == k)))
  new_set(unlist(splits, recursive = FALSE))
}

deepsurv_sets <- function(folder) {
  if (is.null(folder)) {
    return(list())
  }
  sapply(c("metabric", "gbsg", "support", "gaussian"), function(name) {
    function() do.call(cross_validated, read_deepsurv(file.path(folder, paste0(name, ".csv"))))
  })
}

# SurvSet's sets (Drysdale 2022), each in five folds that are drawn three times.
survset_names <- list(
  small = c("e1684", "Melanoma", "pharmacoSmoking", "burn", "stagec", "whas500", "ova", "uis"),
  genes = c("nki70", "MCLcleaned", "DBCD", "vdv", "AML_Bull", "gse3143")
)

survset_sets <- function(folder) {
  files <- file.path(folder, paste0(unlist(survset_names), ".csv"))
  build <- function(file) {
    function() {
      data <- read.csv(file, stringsAsFactors = TRUE)
      rows <- seq_len(nrow(data))
      draw <- function() (order(sample(nrow(data))) %% 5) + 1
      folds <- withr::with_seed(1, replicate(3, draw(), simplify = FALSE))
      x <- data[startsWith(names(data), "x")]
      cross_validated(x, Surv(data$time, data$status), rows, folds)
    }
  }
  setNames(lapply(files, build), unlist(survset_names)[seq_along(files)])[file.exists(files)]
}

# A formula names the predictors, so that identifiers and what was learnt after entry stay out.
from_formula <- function(formula, data, group = NULL) {
  function() {
    frame <- model.frame(formula, data, na.action = na.pass)
    cross_validated(frame[-1], frame[[1]], if (is.null(group)) seq_len(nrow(data)) else group)
  }
}

clinical_sets <- list(
  lung = from_formula(Surv(time, status) ~ ., lung[names(lung) != "inst"]),
  veteran = from_formula(Surv(time, status) ~ ., veteran),
  pbc = from_formula(Surv(time, status == 2) ~ ., pbc[names(pbc) != "id"]),
  colon = from_formula(
    Surv(time, status) ~ rx + sex + age + obstruct + perfor + adhere + nodes + differ + extent +
      surg + node4,
    colon[colon$etype == 2, ]
  ),
  rotterdam = from_formula(
    Surv(rtime, recur) ~ age + meno + size + grade + nodes + pgr + er + hormon + chemo, rotterdam
  ),
  flchain = from_formula(Surv(futime, death) ~ ., flchain[names(flchain) != "chapter"]),
  mgus2 = from_formula(Surv(futime, death) ~ age + sex + hgb + creat + mspike, mgus2),
  nwtco = from_formula(Surv(edrel, rel) ~ instit + histol + stage + study + age, nwtco),
  nafld1 = from_formula(Surv(futime, status) ~ age + male + weight + height + bmi, nafld1),
  retinopathy = from_formula(
    Surv(futime, status) ~ laser + eye + age + type + trt + risk, retinopathy, retinopathy$id
  ),
  myeloid = from_formula(Surv(futime, death) ~ trt + sex + flt3, myeloid),
  kidney = from_formula(Surv(time, status) ~ age + sex + disease, kidney, kidney$id),
  rats = from_formula(Surv(time, status) ~ rx + sex, rats, rats$litter)
)

packaged <- function(name, package) {
  home <- new.env()
  data(list = name, package = package, envir = home)
  home[[name]]
}

tabular_sets <- list(
  sonar = from_formula(Class ~ ., packaged("Sonar", "mlbench")),
  vehicle = from_formula(Class ~ ., packaged("Vehicle", "mlbench")),
  glass = from_formula(Type ~ ., packaged("Glass", "mlbench")),
  ionosphere = from_formula(Class ~ ., packaged("Ionosphere", "mlbench")),
  pima = from_formula(type ~ ., rbind(MASS::Pima.tr2, MASS::Pima.te)),
  penguins = from_formula(species ~ ., packaged("penguins", "modeldata")),
  credit = from_formula(Status ~ ., packaged("credit_data", "modeldata")),
  boston = from_formula(medv ~ ., MASS::Boston),
  ames = from_formula(log(Sale_Price) ~ ., packaged("ames", "modeldata")),
  concrete = from_formula(compressive_strength ~ ., packaged("concrete", "modeldata"))
)

# 300 training rows of 5,000 columns, of which ten carry the risk.
sparse_split <- function(seed) {
  withr::local_seed(seed)
  x <- matrix(rnorm(1300 * 5000), 1300)
  event <- rexp(1300, exp(x[, sample(5000, 10)] %*% rep(c(0.5, -0.5), 5)))
  data <- as.data.frame(x)
  data$y <- censor(event, rexp(1300, 0.3))
  split_rows(data, seq_len(1300) > 300)
}

# Each split is fitted under its own seed, so repeating one split averages over seeds.
simulated_sets <- list(
  tutorial = function() new_set(rep(list(split_rows(tutorial_hazard(), 1:1500 > 1000)), 5)),
  sparse = function() new_set(lapply(1:5, sparse_split)),
  xor = function() {
    data <- withr::with_seed(0, data.frame(matrix(rnorm(60), 30)))
    data$y <- factor(data$X1 * data$X2 >= 0)
    new_set(rep(list(list(train = data, test = data)), 20))
  }
)

accuracy_sets <- function(folder = NULL) {
  c(deepsurv_sets(folder), clinical_sets, survset_sets(folder), tabular_sets, simulated_sets)
}

# Weibull times whose shape depends on the predictors, so that the curves cross.
crossing_hazards <- function() {
  withr::local_seed(1)
  shape <- function(x) exp(0.7 * tanh(2 * x$X1) + 0.2 * x$X2)
  scale <- function(x) exp(0.4 * x$X3 - 0.3 * x$X2 * x$X4)
  data <- data.frame(matrix(rnorm(8000 * 5), 8000))
  data$y <- censor(rweibull(8000, shape(data), scale(data)), runif(8000, 0, 6))
  split <- split_rows(data, seq_len(8000) > 6000)
  split$truth <- function(x, times) exp(-outer(1 / scale(x), times)^shape(x))
  new_set(list(split))
}

# The same sets, judged on whole curves.
curve_sets <- function(folder = NULL) {
  sets <- c(crossing = crossing_hazards, deepsurv_sets(folder))
  sets <- sets[names(sets) %in% c("crossing", "metabric", "support")]
  names(sets) <- paste0(names(sets), "_curves")
  lapply(sets, function(build) function() modifyList(build(), list(kind = "curves")))
}
