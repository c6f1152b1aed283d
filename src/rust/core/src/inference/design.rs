//! The columns that have a coefficient, centred so that their products keep their digits.

use super::Request;
use crate::inputs::Columns;
use crate::real::{sum, vectorised};
use crate::{interrupt, parallel};
use ndarray::Array2;
use std::ops::Range;

/// The rows that are taken at once.
pub const BLOCK: usize = 512;

pub struct Design<'a> {
    x: &'a Columns<'a>,
    /// `None` is the intercept.
    columns: Vec<Option<usize>>,
    /// For each column of `x`.
    pub centre: Vec<f64>,
}

impl<'a> Design<'a> {
    pub fn new(x: &'a Columns<'a>, request: &Request) -> Self {
        let mean = |column: usize| vectorised!(sum(&x.values(column))) / x.rows() as f64;
        let centre = match request.centre.is_empty() {
            true => parallel::map(0..x.width(), mean),
            false => request.centre.clone(),
        };
        let intercept = request.intercept.then_some(None);
        let columns = intercept.into_iter().chain(request.columns.iter().copied().map(Some));
        Self { x, columns: columns.collect(), centre }
    }

    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Writes one column's values for `rows`.
    pub fn read(&self, column: usize, rows: Range<usize>, target: &mut [f64]) {
        let Some(column) = self.columns[column] else { return target.fill(1.0) };
        let (source, mut scratch) = (self.x.column(column), [0.0; BLOCK]);
        for (target, first) in target.chunks_mut(BLOCK).zip(rows.step_by(BLOCK)) {
            let values = source.read(first..first + target.len(), &mut scratch);
            vectorised!({
                let centre = self.centre[column];
                target.iter_mut().zip(values).for_each(|(to, value)| *to = value - centre);
            });
        }
    }

    /// Makes `block` hold `rows` of the columns from `first` on, column by column.
    pub fn read_block(&self, first: usize, rows: Range<usize>, block: &mut Vec<f64>) {
        block.resize(rows.len() * (self.width() - first), 0.0);
        for (column, target) in (first..).zip(block.chunks_exact_mut(rows.len())) {
            self.read(column, rows.clone(), target);
        }
    }
}

/// The matrix that `add` builds up from each block of rows. Its parts depend on the shape alone.
pub fn sum_over_blocks<S>(
    rows: usize,
    shape: (usize, usize),
    scratch: impl Fn() -> S + Sync,
    add: impl Fn(&mut S, Range<usize>, &mut Array2<f64>) + Sync,
) -> Array2<f64> {
    let most_parts = ((1 << 23) / (shape.0 * shape.1).max(1)).clamp(1, 16);
    let share = rows.div_ceil(most_parts).next_multiple_of(8 * BLOCK);
    let parts = parallel::map((0..rows).step_by(share), |start| {
        let (mut total, mut scratch) = (Array2::zeros(shape), scratch());
        for first in (start..rows.min(start + share)).step_by(BLOCK) {
            interrupt::check();
            add(&mut scratch, first..rows.min(first + BLOCK), &mut total);
        }
        total
    });
    parts.into_iter().reduce(|total, part| total + part).unwrap_or_else(|| Array2::zeros(shape))
}
