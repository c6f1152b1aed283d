//! The first layer's product with sparse inputs: each entry looks up one row of weights.

use super::Layer;
use crate::inputs::Entries;
use crate::linalg::Layout;
use crate::real::{Real, add_scaled, vectorised};

impl<T: Real> Entries<'_, T> {
    /// Adds to the first layer's sums, which may have rows to spare.
    pub fn forward(self, layer: &Layer, weights: &[T], layout: Layout, sums: &mut [T]) {
        let (weights, units) = (&weights[layer.weights()], layer.units);
        let stride = sums.len() / units;
        vectorised!(for (at, &row) in self.rows.iter().enumerate() {
            for &(input, value) in self.all.row(row) {
                let weights = &weights[input as usize * units..][..units];
                match layout {
                    Layout::RowMajor => add_scaled(&mut sums[at * units..], value, weights),
                    Layout::ColumnMajor => {
                        let sums = sums[at..].iter_mut().step_by(stride);
                        sums.zip(weights).for_each(|(sum, &weight)| *sum += value * weight);
                    }
                }
            }
        });
    }
}

/// The gradient in the looked-up weights. Its cost follows the entries, since it knows which
/// inputs' weights it last wrote.
#[derive(Default)]
pub struct LookupGradient<T> {
    /// The gradient in the first layer's sums, row by row.
    pub grad_output: Vec<T>,
    pub touched: Vec<u32>,
    is_touched: Vec<bool>,
}

impl<T: Real> LookupGradient<T> {
    pub fn new(layer: &Layer, rows: usize) -> Self {
        Self {
            grad_output: vec![T::zero(); rows * layer.units],
            touched: Vec::with_capacity(layer.inputs),
            is_touched: vec![false; layer.inputs],
        }
    }

    pub fn write(&mut self, layer: &Layer, entries: Entries<T>, gradient: &mut [T]) {
        let (gradient, units) = (&mut gradient[layer.weights()], layer.units);
        for input in self.touched.drain(..) {
            gradient[input as usize * units..][..units].fill(T::zero());
            self.is_touched[input as usize] = false;
        }
        vectorised!(for (&row, grad) in entries.rows.iter().zip(self.grad_output.chunks(units)) {
            for &(input, value) in entries.all.row(row) {
                if !std::mem::replace(&mut self.is_touched[input as usize], true) {
                    self.touched.push(input);
                }
                add_scaled(&mut gradient[input as usize * units..], value, grad);
            }
        });
    }
}
