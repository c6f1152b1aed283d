#' Draw a classifier's decision boundary
#'
#' Shades the predicted probability on a grid that reaches one unit past the data, draws the line
#' where the most probable class changes, and adds the points by class. For two classes that line is
#' the 0.5 contour. For more, the shade is the most probable class, paler where it is less certain.
#'
#' @param X A matrix or data frame of two numeric columns. Without column names, they are taken to
#'   be the model's two predictors: `X1` and `X2`, or others in the order of its formula.
#' @param y The class of each row of `X`.
#' @param model A fit from [mlp_fit()] or [glm()], or any other for which
#'   `predict(model, newdata, type = "response")` gives the probability of the second class, or a
#'   column for each class.
#' @return A ggplot.
#' @examples
#' flowers <- iris[c("Sepal.Length", "Sepal.Width")]
#' virginica <- iris$Species == "virginica"
#' plot_decision_boundary(flowers, virginica, glm(virginica ~ ., binomial, flowers))
#'
#' set.seed(1)
#' fit <- mlp_fit(flowers, iris$Species, hidden = 3, algorithm = "lbfgs", penalty = 0.001)
#' plot_decision_boundary(flowers, iris$Species, fit)
#' @export
plot_decision_boundary <- function(X, y, model) {
  require_arguments("X", "y", "model")
  points <- boundary_points(X, y)
  names <- colnames(X) %||% axis_names(model)
  axis <- function(values) seq(min(values) - 1, max(values) + 1, length.out = 150)
  grid <- expand.grid(x = axis(points$x), y = axis(points$y), KEEP.OUT.ATTRS = FALSE)
  chances <- grid_probabilities(model, stats::setNames(grid, names))
  colnames(chances) <- classes <- model_classes(model, chances, levels(points$class))
  points$class <- factor(points$class, classes)
  colours <- stats::setNames(class_colours(length(classes)), classes)

  plain_plot(grid, ggplot2::aes(.data$x, .data$y)) +
    (if (length(classes) == 2) shade_two else shade_several)(grid, chances, colours) +
    boundary_lines(grid, chances) +
    ggplot2::geom_point(data = points, colour = "white", size = 2.8) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$class), points, size = 1.9) +
    ggplot2::scale_colour_manual("Class", values = colours) +
    ggplot2::guides(colour = ggplot2::guide_legend(order = 1)) +
    ggplot2::coord_cartesian(expand = FALSE) +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank()) +
    ggplot2::labs(x = names[1], y = names[2])
}

# The rows that can be drawn.
boundary_points <- function(X, y) {
  columns <- as_table(X, "X")$columns
  if (length(dim(X)) != 2 || length(columns) != 2 || !all(vapply(columns, is_axis, NA))) {
    abort("{.arg X} must have two columns of finite numbers.", "argument")
  }
  if (!is.atomic(y) || length(y) != nrow(X)) {
    abort_value("y", paste(nrow(X), "classes, one for each row of `X`"), y)
  }
  points <- stats::na.omit(data.frame(
    x = as.double(columns[[1]]), y = as.double(columns[[2]]),
    class = drop_unused(as_categories(if (is.matrix(y)) y[, 1] else y))
  ))
  if (nrow(points) == 0) abort("{.arg X} and {.arg y} have no complete row to draw.")
  points
}

is_axis <- function(values) is.numeric(values) && !is.matrix(values) && !any(is.infinite(values))

model_variables <- function(model) {
  if (inherits(model, "net_fit")) {
    return(check_fit(model)$blueprint$variables)
  }
  tryCatch(all.vars(stats::delete.response(stats::terms(model))), error = function(error) NULL)
}

# data.frame() calls unnamed columns X1 and X2, and as.data.frame() V1 and V2.
axis_names <- function(model) {
  variables <- model_variables(model)
  if (length(variables) != 2) {
    return(c("X1", "X2"))
  }
  if (all(grepl("^[XV][12]$", variables))) sort(variables) else variables
}

# A matrix with a column for each class of the model.
grid_probabilities <- function(model, grid) {
  variables <- model_variables(model)
  # As in `y ~ X`, where one variable holds both columns.
  if (length(variables) == 1 && !variables %in% names(grid)) grid[[variables]] <- as.matrix(grid)
  chances <- tryCatch(stats::predict(model, grid, type = "response"), error = function(error) {
    abort("{.arg model} cannot predict from {.var {names(grid)[1:2]}}.", parent = error)
  })
  if (!is.numeric(chances) || NROW(chances) != nrow(grid) || anyNA(chances)) {
    abort("{.arg model} must give probabilities that depend on {.var {names(grid)[1:2]}} alone.")
  }
  chances <- pmin(pmax(as.matrix(chances), 0), 1)
  if (ncol(chances) == 1) unname(cbind(1 - chances, chances)) else chances
}

# What the columns of `chances` stand for: the model's own names if it has any, else `classes`.
model_classes <- function(model, chances, classes) {
  known <- if (inherits(model, "net_fit")) model$y$levels
  known <- known %||% if (all(classes %in% colnames(chances))) colnames(chances) else classes
  if (length(known) != ncol(chances) || !all(classes %in% known)) {
    abort("{.arg y} has {length(classes)} class{?es}, which {?does/do} not match the
            {ncol(chances)} that {.arg model} predicts.", "argument")
  }
  known
}

# Okabe and Ito's colours suit most kinds of colour blindness.
class_colours <- function(count) {
  distinct <- grDevices::palette.colors()[c(6, 7, 4, 8, 2, 3, 1)]
  if (count > length(distinct)) grDevices::hcl.colors(count, "Dark 3") else distinct[seq_len(count)]
}

shade_two <- function(grid, chances, colours) {
  grid$probability <- chances[, 2]
  pale <- grDevices::adjustcolor(colours, transform = diag(c(0.5, 0.5, 0.5, 1)),
                                 offset = c(0.5, 0.5, 0.5, 0))
  list(
    ggplot2::geom_raster(ggplot2::aes(fill = .data$probability), grid),
    ggplot2::scale_fill_gradient2(
      paste("Probability\nof", names(colours)[2]),
      low = pale[1], high = pale[2], midpoint = 0.5, limits = c(0, 1)
    )
  )
}

shade_several <- function(grid, chances, colours) {
  best <- max.col(chances, ties.method = "first")
  grid$class <- colnames(chances)[best]
  grid$probability <- chances[cbind(seq_along(best), best)]
  list(
    ggplot2::geom_raster(ggplot2::aes(fill = .data$class, alpha = .data$probability), grid),
    ggplot2::scale_fill_manual(values = colours, guide = "none"),
    ggplot2::scale_alpha(range = c(0, 0.5), limits = c(min(1 / ncol(chances), grid$probability), 1),
                         guide = "none")
  )
}

# A class's share of itself and its strongest rival is 0.5 on the edge of its region. The first
# class needs no line of its own, since it only borders on the others.
boundary_lines <- function(grid, chances) {
  lapply(seq_len(ncol(chances))[-1], function(class) {
    rival <- do.call(pmax, unname(as.data.frame(chances[, -class])))
    grid$share <- chances[, class] / pmax(chances[, class] + rival, .Machine$double.xmin)
    if (min(grid$share) < 0.5 && max(grid$share) > 0.5) {
      ggplot2::geom_contour(ggplot2::aes(z = .data$share), grid, breaks = 0.5, colour = "grey20")
    }
  })
}
