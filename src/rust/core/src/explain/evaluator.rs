//! The layers above the first sums.

use super::unfolded::{Hidden, State, Unfolded};
use crate::activation::Dropout;
use crate::interrupt;
use crate::linalg::{Buffer, Layout, Write, multiply};
use crate::network::Layer;
use crate::real::{Real, dot, vectorised};
use ndarray::s;

/// Every product has this many rows, so that a state's outputs do not depend on its neighbours.
const BLOCK: usize = 48;

/// Turns states into outputs, a block at a time.
pub struct Evaluator<'a, T> {
    unfolded: &'a Unfolded<'a, T>,
    /// The values of each hidden layer, and then the outputs.
    values: Vec<Buffer<T>>,
    waiting: usize,
    outputs: Vec<f64>,
    strata: Vec<u32>,
}

impl<'a, T: Real> Evaluator<'a, T> {
    pub fn new(unfolded: &'a Unfolded<'a, T>) -> Self {
        let hidden = unfolded.hidden.iter().map(|layer| layer.biases.len());
        let widths = [unfolded.origin.sums.len()].into_iter().chain(hidden);
        let values = widths.chain([unfolded.outputs()]).map(|width| Buffer::zeros(BLOCK * width));
        Self { unfolded, values: values.collect(), waiting: 0, outputs: vec![], strata: vec![] }
    }

    /// The number of states since it was last cleared.
    pub fn count(&self) -> usize {
        self.strata.len()
    }

    pub fn clear(&mut self) {
        self.outputs.clear();
        self.strata.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, state: &State<T>) {
        let (units, width) = (state.sums.len(), self.unfolded.outputs());
        self.outputs.extend_from_slice(&state.direct[..width]);
        self.strata.push(state.direct[width] as u32);
        if units > 0 {
            self.values[0][self.waiting * units..][..units].copy_from_slice(&state.sums);
            self.waiting += 1;
            if self.waiting == BLOCK {
                self.run_block();
            }
        }
    }

    /// The states' outputs, row by row, and their strata.
    pub fn finish(&mut self) -> (&[f64], &[u32]) {
        if self.waiting > 0 {
            // Stale rows would be activated again and again.
            self.values[0][self.waiting * self.unfolded.origin.sums.len()..].fill(T::zero());
            self.run_block();
        }
        (&self.outputs, &self.strata)
    }

    #[inline(never)]
    fn run_block(&mut self) {
        interrupt::check();
        let Unfolded { activation, hidden, last, .. } = self.unfolded;
        let (layout, width) = (Layout::RowMajor, self.unfolded.outputs());
        activation.apply(&mut self.values[0], Dropout::default());
        for (depth, Hidden { shape, biases, weights }) in hidden.iter().enumerate() {
            let (below, above) = self.values.split_at_mut(depth + 1);
            let (below, above, &Layer { inputs, units, .. }) =
                (&below[depth], &mut above[0], shape);
            layout.repeat_row(biases, above);
            let input = layout.view(below, BLOCK, below.len() / BLOCK);
            let mut sums = layout.view_mut(above, BLOCK, biases.len());
            for (at, weights) in weights.chunks_exact(inputs * units).enumerate() {
                multiply(
                    sums.slice_mut(s![.., at * units..(at + 1) * units]),
                    Write::Add,
                    input.slice(s![.., at * inputs..(at + 1) * inputs]),
                    layout.view(weights, inputs, units),
                );
            }
            activation.apply(above, Dropout::default());
        }
        let (below, above) = self.values.split_at_mut(hidden.len() + 1);
        let (values, outputs, units) = (&below[hidden.len()], &mut above[0], last.len() / width);
        if width == 1 {
            vectorised!(for (output, row) in outputs.iter_mut().zip(values.chunks_exact(units)) {
                *output = dot(row, last);
            });
        } else {
            let (values, last) =
                (layout.view(values, BLOCK, units), layout.view(last, units, width));
            multiply(layout.view_mut(outputs, BLOCK, width), Write::Replace, values, last);
        }
        let first = self.outputs.len() - std::mem::take(&mut self.waiting) * width;
        self.outputs[first..].iter_mut().zip(&outputs[..]).for_each(|(to, by)| *to += by.wide());
    }
}
