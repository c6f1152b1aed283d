//! From the caller's columns to a network's inputs.

mod columns;
mod encoder;
mod features;
mod sparse;
mod summary;

pub use columns::{Block, Column, Columns};
pub use encoder::{Encoder, PiecewiseLinear};
pub(crate) use features::Features;
pub use sparse::SparseInputs;
pub(crate) use sparse::{Entries, SparseRows};
pub(crate) use summary::sorted_sample;
pub use summary::{Encoding, Scaling, reference_point};

use crate::real::{largest_size, sum, vectorised};

/// Whether any value is missing, and whether any is infinite.
pub fn survey(values: &[f64]) -> [bool; 2] {
    if vectorised!(sum(values)).is_finite() {
        return [false; 2];
    }
    let infinite = vectorised!(largest_size(values)) == f64::INFINITY;
    [values.iter().any(|value| value.is_nan()), infinite]
}
