//! One dense layer. Values are rows x units matrices.

use crate::activation::{Activation, Dropout};
use crate::linalg::{Layout, Write, Zeros, multiply};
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
        zeros: Zeros,
        layout: Layout,
        sums: &mut [T],
    ) {
        let rows = input.nrows();
        let (biases, sums) = (&weights[self.biases()], &mut sums[..rows * self.units]);
        let matrix =
            Layout::RowMajor.view(&weights[self.multipliers(&input)], input.ncols(), self.units);
        let write = if input.ncols() > self.inputs { Write::Replace } else { Write::Add };
        if write == Write::Add && self.bias {
            layout.repeat_row(biases, sums);
        }
        zeros.multiply(layout.view_mut(sums, rows, self.units), write, input, matrix);
    }

    /// The gradient in this layer's weights, from `grad_output`, the gradient in its sums.
    pub(crate) fn gradient<T: Real>(
        &self,
        input: ArrayView2<T>,
        grad_output: ArrayView2<T>,
        zeros: Zeros,
        ones: &[T],
        write: Write,
        gradient: &mut [T],
    ) {
        if self.bias && input.ncols() == self.inputs {
            let biases = Layout::RowMajor.view_mut(&mut gradient[self.biases()], 1, self.units);
            multiply(
                biases,
                write,
                Layout::RowMajor.view(ones, 1, grad_output.nrows()),
                grad_output,
            );
        }
        let weights = &mut gradient[self.multipliers(&input)];
        let weights = Layout::RowMajor.view_mut(weights, input.ncols(), self.units);
        zeros.multiply(weights.reversed_axes(), write, grad_output.t(), input);
    }

    /// Writes the gradient in this layer's inputs. `transposed` holds the weights, units x inputs.
    pub(crate) fn backward<T: Real>(
        &self,
        transposed: ArrayView2<T>,
        grad_output: ArrayView2<T>,
        zeros: Zeros,
        layout: Layout,
        below: &mut [T],
    ) {
        let below = layout.view_mut(below, grad_output.nrows(), self.inputs);
        zeros.multiply(below, Write::Replace, grad_output, transposed);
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
        Layout::RowMajor.view(self.input, self.rows, self.layer.inputs)
    }

    /// The sums, and their activations.
    pub fn forward(&self, activation: Activation) -> (Vec<f64>, Vec<f64>) {
        let mut sums = vec![0.0; self.rows * self.layer.units];
        self.layer.forward(self.weights, self.input(), Zeros::Few, Layout::RowMajor, &mut sums);
        let mut values = sums.clone();
        activation.apply(&mut values, Dropout::default());
        (sums, values)
    }

    pub fn gradient(&self, grad_output: &[f64]) -> Vec<f64> {
        let grad_output = Layout::RowMajor.view(grad_output, self.rows, self.layer.units);
        let (ones, mut gradient) = (vec![1.0; self.rows], vec![0.0; self.weights.len()]);
        self.layer.gradient(
            self.input(),
            grad_output,
            Zeros::Few,
            &ones,
            Write::Replace,
            &mut gradient,
        );
        gradient
    }

    /// The gradients of the layer below, whose sums were `sums_below`.
    pub fn backward(&self, grad_output: &[f64], sums_below: &[f64], below: Activation) -> Vec<f64> {
        let grad_output = Layout::RowMajor.view(grad_output, self.rows, self.layer.units);
        let (mut values, mut result) = (sums_below.to_vec(), vec![0.0; sums_below.len()]);
        below.apply(&mut values, Dropout::default());
        let Layer { inputs, units, .. } = self.layer;
        let transposed =
            Layout::ColumnMajor.view(&self.weights[self.layer.weights()], units, inputs);
        self.layer.backward(transposed, grad_output, Zeros::Few, Layout::RowMajor, &mut result);
        below.backward(&mut result, &values, sums_below, 0.0);
        result
    }
}
