//! The forward and backward pass over a block of rows small enough to stay in cache.

use super::Network;
use crate::activation::Dropout;
use crate::linalg::{Buffer, Layout, Write};
use crate::real::Real;
use ndarray::{ArrayView2, ArrayViewMut2};

pub struct Block<T> {
    pub input_layout: Layout,
    layout: Layout,
    rows: usize,
    /// The inputs, then each layer's activations.
    values: Vec<Buffer<T>>,
    /// Each layer's activation derivatives, which the backward pass turns into its errors.
    errors: Vec<Buffer<T>>,
    scratch: Buffer<T>,
    ones: Vec<T>,
}

impl Network {
    /// What a block holds for each of its rows, at most.
    pub(crate) fn numbers_per_row(&self) -> f64 {
        self.inputs() as f64 + 3.0 * self.layers.iter().map(|layer| layer.units as f64).sum::<f64>()
    }

    pub(crate) fn layout(&self) -> Layout {
        if self.hidden().iter().all(|layer| layer.units < 24) {
            Layout::ByUnit
        } else {
            Layout::ByRow
        }
    }
}

impl<T: Real> Block<T> {
    pub fn new(network: &Network, capacity: usize, input_layout: Layout) -> Self {
        let buffer = |width: usize| Buffer::zeros(capacity * width);
        let units = || network.layers.iter().map(|layer| layer.units);
        Self {
            input_layout,
            layout: network.layout(),
            rows: 0,
            values: [network.inputs()].into_iter().chain(units()).map(buffer).collect(),
            errors: units().map(buffer).collect(),
            scratch: buffer(units().max().unwrap_or(0)),
            ones: vec![T::one(); capacity],
        }
    }

    /// Sets the number of rows, and lends the space for their inputs.
    pub fn inputs_mut(&mut self, network: &Network, rows: usize) -> &mut [T] {
        self.rows = rows;
        &mut self.values[0][..rows * network.inputs()]
    }

    fn layout_of(&self, depth: usize) -> Layout {
        if depth == 0 { self.input_layout } else { self.layout }
    }

    pub fn forward(
        &mut self,
        network: &Network,
        weights: &[T],
        dropout: Dropout,
    ) -> ArrayView2<'_, T> {
        let (rows, last) = (self.rows, network.layers.len() - 1);
        for (depth, layer) in network.layers.iter().enumerate() {
            let input_layout = self.layout_of(depth);
            let (below, above) = self.values.split_at_mut(depth + 1);
            let sums = &mut above[0][..rows * layer.units];
            let input = input_layout.view(&below[depth], rows, layer.inputs);
            layer.forward(weights, input, self.layout, sums);
            if depth < last {
                network.activation.apply(sums, &mut self.errors[depth], dropout.branch(depth));
            } else if let Some(path) = &network.linear_path {
                let input = self.input_layout.view(&below[0], rows, path.inputs);
                path.forward(weights, input, self.layout, sums);
            }
        }
        self.layout.view(&self.values[last + 1], rows, network.outputs())
    }

    /// Where the caller puts the loss's gradient in the outputs.
    pub fn output_errors_mut(&mut self, network: &Network) -> ArrayViewMut2<'_, T> {
        let errors = &mut self.errors[network.layers.len() - 1];
        self.layout.view_mut(errors, self.rows, network.outputs())
    }

    pub fn backward(&mut self, network: &Network, weights: &[T], write: Write, gradient: &mut [T]) {
        let rows = self.rows;
        if let Some(path) = &network.linear_path {
            let input = self.input_layout.view(&self.values[0], rows, path.inputs);
            let errors = self.layout.view(&self.errors[network.layers.len() - 1], rows, path.units);
            path.gradient(input, errors, &self.ones, write, gradient);
        }
        for (depth, layer) in network.layers.iter().enumerate().rev() {
            let input = self.layout_of(depth).view(&self.values[depth], rows, layer.inputs);
            let (below, above) = self.errors.split_at_mut(depth);
            let errors = self.layout.view(&above[0], rows, layer.units);
            layer.gradient(input, errors, &self.ones, write, gradient);
            if let Some(slopes) = below.last_mut() {
                layer.send_back(weights, errors, self.layout, &mut self.scratch, slopes);
            }
        }
    }
}
