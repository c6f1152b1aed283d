//! From the caller's columns to a network's inputs.

mod encoder;
mod features;
mod summary;

pub use encoder::{Encoder, PiecewiseLinear};
pub(crate) use features::Features;
pub use summary::{Scaling, reference_point};

use crate::error::{Result, require};
use crate::real::{largest_size, sum, vectorised};

/// Whether any value is missing, and whether any is infinite.
pub fn survey(values: &[f64]) -> [bool; 2] {
    if vectorised!(sum(values)).is_finite() {
        return [false; 2];
    }
    let infinite = vectorised!(largest_size(values)) == f64::INFINITY;
    [values.iter().any(|value| value.is_nan()), infinite]
}

/// Predictors, borrowed from the caller. NaN means missing.
pub struct Columns<'a> {
    rows: usize,
    columns: Vec<&'a [f64]>,
}

impl<'a> Columns<'a> {
    /// Each block is one or more whole columns.
    pub fn new(rows: usize, blocks: &[&'a [f64]]) -> Result<Self> {
        require(rows > 0 && rows < 1 << 30, "The number of rows must be from 1 to a billion.")?;
        let whole = blocks.iter().all(|block| block.len() % rows == 0);
        require(whole, "The predictors differ in length.")?;
        let columns = blocks.iter().flat_map(|block| block.chunks_exact(rows)).collect();
        Ok(Self { rows, columns })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }
}
