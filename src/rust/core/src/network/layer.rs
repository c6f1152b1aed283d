//! One dense layer. Values are rows x units matrices.

use crate::activation::{Activation, Dropout};
use crate::linalg::{Layout, Write, multiply};
use crate::real::Real;
use ndarray::ArrayView2;
use std::ops::Range;

/// From `start`, the flat vector holds the biases and then each input's weights to all units.
#[derive(Clone, Copy)]
pub struct Layer {
    pub inputs: usize,
    pub units: usize,
    pub bias: bool,
    pub start: usize,
}

impl Layer {
    pub fn biases(&self) -> Range<usize> {
        self.start..self.start + if self.bias { self.units } else { 0 }
    }

    pub fn weights(&self) -> Range<usize> {
        let start = self.biases().end;
        start..start + self.inputs * self.units
    }

    /// The weights that multiply `input`. If its first column is ones, the biases are among them,
    /// and need no pass of their own.
    fn multipliers<T>(&self, input: &ArrayView2<T>) -> Range<usize> {
        if input.ncols() > self.inputs { self.start..self.weights().end } else { self.weights() }
    }

    /// Writes the weighted sums of `input`. A layer without biases adds to what is there.
    pub(crate) fn forward<T: Real>(
        &self,
        weights: &[T],
        input: ArrayView2<T>,
        layout: Layout,
        sums: &mut [T],
    ) {
        let rows = input.nrows();
        let (biases, sums) = (&weights[self.biases()], &mut sums[..rows * self.units]);
        let matrix =
            Layout::ByRow.view(&weights[self.multipliers(&input)], input.ncols(), self.units);
        let write = if input.ncols() > self.inputs { Write::Replace } else { Write::Add };
        if write == Write::Add && self.bias {
            layout.repeat_row(biases, sums);
        }
        multiply(layout.view_mut(sums, rows, self.units), write, input, matrix);
    }

    /// The gradient in this layer's weights, from `errors`, the gradient in its sums.
    pub(crate) fn gradient<T: Real>(
        &self,
        input: ArrayView2<T>,
        errors: ArrayView2<T>,
        ones: &[T],
        write: Write,
        gradient: &mut [T],
    ) {
        if self.bias && input.ncols() == self.inputs {
            let biases = Layout::ByRow.view_mut(&mut gradient[self.biases()], 1, self.units);
            multiply(biases, write, Layout::ByRow.view(ones, 1, errors.nrows()), errors);
        }
        let weights = &mut gradient[self.multipliers(&input)];
        let weights = Layout::ByRow.view_mut(weights, input.ncols(), self.units);
        multiply(weights, write, input.t(), errors);
    }

    /// Writes the gradient in this layer's inputs. `turned` holds the weights, units x inputs.
    pub(crate) fn send_back<T: Real>(
        &self,
        turned: ArrayView2<T>,
        errors: ArrayView2<T>,
        layout: Layout,
        below: &mut [T],
    ) {
        let below = layout.view_mut(below, errors.nrows(), self.inputs);
        multiply(below, Write::Replace, errors, turned);
    }
}

/// One layer run alone, for callers that show every intermediate value. Slices go row by row.
pub struct Step<'a> {
    pub layer: Layer,
    pub weights: &'a [f64],
    pub input: &'a [f64],
    pub rows: usize,
}

impl Step<'_> {
    fn input(&self) -> ArrayView2<'_, f64> {
        Layout::ByRow.view(self.input, self.rows, self.layer.inputs)
    }

    /// The sums, and their activations.
    pub fn forward(&self, activation: Activation) -> (Vec<f64>, Vec<f64>) {
        let mut sums = vec![0.0; self.rows * self.layer.units];
        self.layer.forward(self.weights, self.input(), Layout::ByRow, &mut sums);
        let mut values = sums.clone();
        activation.apply(&mut values, Dropout::default());
        (sums, values)
    }

    pub fn gradient(&self, errors: &[f64]) -> Vec<f64> {
        let errors = Layout::ByRow.view(errors, self.rows, self.layer.units);
        let (ones, mut gradient) = (vec![1.0; self.rows], vec![0.0; self.weights.len()]);
        self.layer.gradient(self.input(), errors, &ones, Write::Replace, &mut gradient);
        gradient
    }

    /// The errors of the layer below, whose sums were `sums_below`.
    pub fn send_back(&self, errors: &[f64], sums_below: &[f64], below: Activation) -> Vec<f64> {
        let errors = Layout::ByRow.view(errors, self.rows, self.layer.units);
        let (mut values, mut result) = (sums_below.to_vec(), vec![0.0; sums_below.len()]);
        below.apply(&mut values, Dropout::default());
        let Layer { inputs, units, .. } = self.layer;
        let turned = Layout::ByUnit.view(&self.weights[self.layer.weights()], units, inputs);
        self.layer.send_back(turned, errors, Layout::ByRow, &mut result);
        below.send_back(&mut result, &values, sums_below, 0.0);
        result
    }
}
