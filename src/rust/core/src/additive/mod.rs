//! An additive model for any head, whose penalties are learned from the data (empirical Bayes).
//!
//! Each round takes the loss's gradient and diagonal curvature, and improves the coefficients under
//! that quadratic: straight lines and small factors by one exact solve, curves and sparse columns
//! one at a time. The same pass says what the data alone make of each coefficient, and from that
//! `prior` learns how far to shrink it.

mod basis;
mod design;
mod fit;
mod joint;
mod prior;
mod segments;
mod sweep;

pub use design::Design;
pub use fit::{Fit, Problem, Projection};
