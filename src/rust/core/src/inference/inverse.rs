//! The inverse of an information matrix that may be singular.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltRegularization, cholesky_in_place};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::{Mat, Par};
use ndarray::Array2;

/// A pivot under this share of its parameter's `size` is only rounding.
const TOLERANCE: f64 = 1e-13;

/// Leaves out each parameter that adds nothing to those before it, and lists them. `None` if the
/// matrix is not finite.
pub fn generalised(matrix: &Array2<f64>, size: &[f64]) -> Option<(Array2<f64>, Vec<usize>)> {
    matrix.iter().chain(size).all(|value| value.is_finite()).then_some(())?;
    let count = size.len();
    let mut unit: Vec<f64> =
        size.iter().map(|&size| if size > 0.0 { size.sqrt().recip() } else { 0.0 }).collect();
    let mut lower = Mat::from_fn(count, count, |i, j| unit[i] * matrix[(i, j)] * unit[j]);
    let mut memory = MemBuffer::new(inverse_scratch::<f64>(count.max(1), Par::Seq));
    let stack = MemStack::new(&mut memory);
    // A huge pivot in place of a vanishing one takes its parameter out of all that follow.
    let skip = LltRegularization {
        dynamic_regularization_delta: 1e200,
        dynamic_regularization_epsilon: TOLERANCE,
    };
    cholesky_in_place(lower.as_mut(), skip, Par::Seq, stack, Default::default()).ok()?;
    let singular: Vec<usize> =
        (0..count).filter(|&at| !(1e-50..1e50).contains(&lower[(at, at)])).collect();
    for &at in &singular {
        lower.row_mut(at).fill(0.0);
        lower.col_mut(at).fill(0.0);
        (lower[(at, at)], unit[at]) = (1.0, 0.0);
    }
    let mut scaled = Mat::zeros(count, count);
    inverse(scaled.as_mut(), lower.as_ref(), Par::Seq, stack);
    let value =
        |(i, j): (usize, usize)| unit[i.max(j)] * scaled[(i.max(j), i.min(j))] * unit[i.min(j)];
    Some((Array2::from_shape_fn((count, count), value), singular))
}
