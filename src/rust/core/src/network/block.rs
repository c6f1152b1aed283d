//! The forward and backward pass over a block of rows small enough to stay in cache.

use super::{Layer, Network, Transposed};
use crate::activation::{Activation, Dropout};
use crate::inputs::Entries;
use crate::linalg::{Buffer, Layout, Write, Zeros};
use crate::real::Real;
use ndarray::{ArrayView2, ArrayViewMut2};

/// What one layer reads, stored after a run of ones.
struct Values<T> {
    buffer: Buffer<T>,
    ones: usize,
    layout: Layout,
}

impl<T: Real> Values<T> {
    fn new(capacity: usize, width: usize, layout: Layout) -> Self {
        let mut buffer = Buffer::zeros(capacity * (1 + width));
        buffer[..capacity].fill(T::one());
        Self { buffer, ones: capacity, layout }
    }

    fn slice_mut(&mut self, len: usize) -> &mut [T] {
        &mut self.buffer[self.ones..][..len]
    }

    /// With a first column of ones, if the layer has biases and the layout allows.
    fn input_of(&self, layer: &Layer, rows: usize) -> ArrayView2<'_, T> {
        let extra = usize::from(layer.bias && self.layout == Layout::ColumnMajor);
        self.layout.view(&self.buffer[self.ones - extra * rows..], rows, extra + layer.inputs)
    }
}

pub struct Block<T> {
    layout: Layout,
    rows: usize,
    /// The inputs, then each layer's activations.
    values: Vec<Values<T>>,
    /// Each hidden layer's sums, if the activation needs them.
    sums: Vec<Vec<T>>,
}

/// The backward pass's work space: the gradients of one layer, and room for those of the next.
pub struct Gradients<T>([Buffer<T>; 2]);

impl<T: Real> Gradients<T> {
    pub fn new(network: &Network, capacity: usize) -> Self {
        let widest = network.layers.iter().map(|layer| layer.units).max().unwrap_or(0);
        Self([(); 2].map(|()| Buffer::zeros(capacity * widest)))
    }

    /// Where the caller puts the loss's gradient in the outputs.
    pub fn outputs_mut(&mut self, network: &Network, rows: usize) -> ArrayViewMut2<'_, T> {
        network.layout().view_mut(&mut self.0[0], rows, network.outputs())
    }
}

impl Network {
    /// What a block holds for each of its rows, at most.
    pub(crate) fn numbers_per_row(&self) -> f64 {
        self.inputs() as f64 + 3.0 * self.layers.iter().map(|layer| layer.units as f64).sum::<f64>()
    }

    /// How many zeros to expect in a layer's values, and in the gradient in its sums.
    fn zeros(&self, is_hidden: bool) -> Zeros {
        if is_hidden && self.activation == Activation::Relu { Zeros::Many } else { Zeros::Few }
    }

    pub(crate) fn layout(&self) -> Layout {
        let narrow = self.hidden().iter().all(|layer| layer.units < 24);
        if narrow { Layout::ColumnMajor } else { Layout::RowMajor }
    }
}

impl<T: Real> Block<T> {
    pub fn new(network: &Network, capacity: usize, input_layout: Layout) -> Self {
        let (layout, units) = (network.layout(), || network.layers.iter().map(|layer| layer.units));
        let inputs = Values::new(capacity, network.inputs(), input_layout);
        let activations = units().map(|width| Values::new(capacity, width, layout));
        let kept = if network.activation.needs_sums() { capacity } else { 0 };
        Self {
            layout,
            rows: 0,
            values: [inputs].into_iter().chain(activations).collect(),
            sums: units().map(|width| Vec::with_capacity(kept * width)).collect(),
        }
    }

    /// Sets the number of rows, and lends the space for their inputs.
    pub fn inputs_mut(&mut self, network: &Network, rows: usize) -> &mut [T] {
        self.rows = rows;
        self.values[0].slice_mut(rows * network.inputs())
    }

    pub fn forward(
        &mut self,
        network: &Network,
        weights: &[T],
        entries: Option<Entries<T>>,
        dropout: Dropout,
    ) -> ArrayView2<'_, T> {
        let (rows, last) = (self.rows, network.layers.len() - 1);
        for (depth, layer) in network.layers.iter().enumerate() {
            let (below, above) = self.values.split_at_mut(depth + 1);
            let sums = above[0].slice_mut(rows * layer.units);
            let input = below[depth].input_of(layer, rows);
            layer.forward(weights, input, network.zeros(depth > 0), self.layout, sums);
            if let (0, Some(lookup), Some(entries)) = (depth, &network.lookup, entries) {
                entries.forward(lookup, weights, self.layout, sums);
            }
            if depth < last {
                if network.activation.needs_sums() {
                    sums[..].clone_into(&mut self.sums[depth]);
                }
                network.activation.apply(sums, dropout.branch(depth));
            } else if let Some(path) = &network.linear_path {
                path.forward(weights, below[0].input_of(path, rows), Zeros::Few, self.layout, sums);
            }
        }
        let outputs = self.values[last + 1].slice_mut(rows * network.outputs());
        self.layout.view(outputs, rows, network.outputs())
    }

    /// Carries the output gradients down through the last forward pass, and returns that in the
    /// first layer's sums.
    pub fn backward<'a>(
        &self,
        network: &Network,
        transposed: &Transposed<T>,
        dropout_rate: f64,
        grad_output: &'a mut Gradients<T>,
        write: Write,
        gradient: &mut [T],
    ) -> ArrayView2<'a, T> {
        let (rows, ones) = (self.rows, &self.values[0].buffer[..self.rows]);
        let [mut above, mut below] = grad_output.0.each_mut();
        for (depth, layer) in network.layers.iter().enumerate().rev() {
            let (input, grad_output) =
                (&self.values[depth], self.layout.view(above, rows, layer.units));
            let zeros = network.zeros(depth < network.hidden().len());
            layer.gradient(input.input_of(layer, rows), grad_output, zeros, ones, write, gradient);
            if depth > 0 {
                let (grad_input, values) =
                    (&mut below[..rows * layer.inputs], &input.buffer[input.ones..]);
                layer.backward(transposed.of(layer), grad_output, zeros, self.layout, grad_input);
                network.activation.backward(
                    grad_input,
                    values,
                    &self.sums[depth - 1],
                    dropout_rate,
                );
                std::mem::swap(&mut above, &mut below);
            }
        }
        self.layout.view(above, rows, network.layers[0].units)
    }
}
