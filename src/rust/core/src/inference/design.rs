//! The columns that have a coefficient, centred so that their products keep their digits.

use super::Request;
use crate::inputs::Columns;
use crate::linalg::{Layout::ColumnMajor, Write, multiply_symmetric};
use crate::real::{sum, vectorised};
use crate::{interrupt, parallel};
use ndarray::Array2;
use std::borrow::Cow;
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

    /// A whole column as it was given, and its centre.
    pub fn column(&self, column: usize) -> (Cow<'a, [f64]>, f64) {
        match self.columns[column] {
            Some(column) => (self.x.values(column), self.centre[column]),
            None => (vec![1.0; self.rows()].into(), 0.0),
        }
    }

    /// Makes `block` hold these rows, at most [`BLOCK`] of them, column by column.
    pub fn read_block(&self, rows: Range<usize>, block: &mut Vec<f64>) {
        block.resize(rows.len() * self.width(), 0.0);
        let mut scratch = [0.0; BLOCK];
        for (&column, target) in self.columns.iter().zip(block.chunks_exact_mut(rows.len())) {
            let Some(column) = column else {
                target.fill(1.0);
                continue;
            };
            let values = self.x.column(column).read(rows.clone(), &mut scratch);
            vectorised!({
                let centre = self.centre[column];
                target.iter_mut().zip(values).for_each(|(to, value)| *to = value - centre);
            });
        }
    }

    /// The columns' cross products, with a weight for each row.
    pub fn weighted_squares(&self, weights: &[f64]) -> Array2<f64> {
        let (width, scratch) = (self.width(), || (Vec::new(), Vec::new()));
        sum_over_blocks(self.rows(), (width, width), scratch, |(block, scaled), rows, total| {
            self.read_block(rows.clone(), block);
            scale_rows(block.chunks_exact(rows.len()), &weights[rows.clone()], scaled);
            let [x, scaled] = [block, scaled].map(|all| ColumnMajor.view(all, rows.len(), width));
            multiply_symmetric(total.view_mut(), Write::Add, x.t(), scaled);
        })
    }
}

/// Makes `target` hold each of the `columns` times the `weights`.
pub fn scale_rows<'a>(
    columns: impl ExactSizeIterator<Item = &'a [f64]>,
    weights: &[f64],
    target: &mut Vec<f64>,
) {
    target.resize(columns.len() * weights.len(), 0.0);
    vectorised!(for (target, column) in target.chunks_exact_mut(weights.len()).zip(columns) {
        for ((to, value), weight) in target.iter_mut().zip(column).zip(weights) {
            *to = value * weight;
        }
    });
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
