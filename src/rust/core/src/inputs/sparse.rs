//! Sparse inputs, row by row. A level code is the case of one entry to a row.

use super::Columns;
use crate::real::Real;
use serde::{Deserialize, Serialize};

/// Columns that reach a network by their entries. They are scaled but not centred, and a missing
/// value counts as zero.
#[derive(Clone, Serialize, Deserialize)]
pub struct SparseInputs {
    pub columns: Vec<usize>,
    pub factor: Vec<f64>,
}

pub struct SparseRows<T> {
    /// Row i has the entries `starts[i]..starts[i + 1]`, each an input and its value.
    starts: Vec<usize>,
    entries: Vec<(u32, T)>,
}

impl<T: Real> SparseRows<T> {
    pub fn new(inputs: &SparseInputs, x: &Columns) -> Self {
        let mut input_of = vec![None; x.width()];
        inputs.columns.iter().zip(0..).for_each(|(&column, input)| input_of[column] = Some(input));
        let wanted = |column: usize| input_of[column].is_some();
        // Shifted by one, so that filling each row moves its start to where it belongs.
        let mut starts = vec![0; x.rows() + 2];
        x.each_entry(wanted, |row, _, _| starts[row + 2] += 1);
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut entries = vec![(0, T::zero()); starts[x.rows() + 1]];
        x.each_entry(wanted, |row, column, value| {
            let input: u32 = input_of[column].unwrap_or_default();
            let value = (value * inputs.factor[input as usize]).clamp(-T::LIMIT, T::LIMIT);
            entries[starts[row + 1]] = (input, T::of(value));
            starts[row + 1] += 1;
        });
        Self { starts, entries }
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[(u32, T)] {
        &self.entries[self.starts[row as usize]..self.starts[row as usize + 1]]
    }
}

/// The sparse inputs of some rows.
#[derive(Clone, Copy)]
pub struct Entries<'a, T> {
    pub all: &'a SparseRows<T>,
    pub rows: &'a [u32],
}
