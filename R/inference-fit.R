linear_inference <- function(fitted, data, labels, control) NULL
