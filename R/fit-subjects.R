# Training that holds out subjects rather than rows, however the data writes them.

# As engine_train(). Also gives the `control` that was used.
train_default <- function(data, labels, control) {
  if (control$validation == 0) {
    return(engine_train(data[c("x", "n")], labels, control))
  }
  units <- sampling_units(data, labels)
  if (units$counts) {
    return(train_on_counts(data, labels, control))
  }
  labels["subjects"] <- list(if (max(units$unit) < data$n) units$unit)
  engine_train(data[c("x", "n")], labels, c(control, units["weight_scale"]))
}

train_on_counts <- function(data, labels, control) {
  pieces <- expand_counts(labels$weights)
  labels <- label_rows(labels, pieces$rows)
  labels$weights <- pieces$weights
  subjects <- list(x = block_rows(data$x, pieces$rows), n = length(pieces$rows))
  shape <- data_shape(data)
  shape$rows <- subjects$n
  shape$events <- if (is.null(labels$status)) subjects$n else sum(labels$status > 0)
  control <- resize_control(control, shape)
  fitted <- engine_train(subjects, labels, control)
  by_line <- function(outputs) {
    by_piece <- matrix(outputs, subjects$n, byrow = TRUE)
    as.vector(t(rowsum(by_piece, pieces$rows) / tabulate(pieces$rows)))
  }
  fitted$outputs <- as.vector(matrix(fitted$outputs, ncol = subjects$n)[, !duplicated(pieces$rows)])
  if (length(fitted$out_of_fold) > 0) fitted$out_of_fold <- by_line(fitted$out_of_fold)
  fitted$covered <- unique(pieces$rows[fitted$covered + 1]) - 1
  c(fitted, list(control = control))
}

label_rows <- function(labels, rows) {
  by_row <- setdiff(names(Filter(Negate(is.null), labels)), c("levels", "transitions"))
  labels[by_row] <- block_rows(labels[by_row], rows)
  labels
}
