//! The weights transposed, as the backward pass multiplies by them. Left to `gemm`, each block of
//! rows would transpose them again.

use super::{Layer, Network};
use crate::linalg::{Buffer, Layout, transpose};
use crate::parallel;
use crate::real::Real;
use ndarray::ArrayView2;

/// Units that a thread transposes at a time.
const BAND: usize = 128;

/// The layers after the first, each in its place in the flat vector, counted from `start`.
pub struct Transposed<T> {
    values: Buffer<T>,
    start: usize,
}

impl<T: Real> Transposed<T> {
    /// Takes no room in a pass that only scores.
    pub fn new(network: &Network, learns: bool) -> Self {
        let start = network.layers[0].weights().end;
        let end = network.layers[network.layers.len() - 1].weights().end;
        Self { values: Buffer::zeros(if learns { end - start } else { 0 }), start }
    }

    pub fn update(&mut self, network: &Network, weights: &[T], threads: usize) {
        for layer in &network.layers[1..] {
            let source = &weights[layer.weights()];
            let target = &mut self.values[layer.weights().start - self.start..][..source.len()];
            let bands = target.chunks_mut(BAND * layer.inputs).enumerate();
            parallel::each_on(threads, bands, |(band, target)| {
                transpose(source, layer.units, band * BAND, target);
            });
        }
    }

    /// Units x inputs.
    pub fn of(&self, layer: &Layer) -> ArrayView2<'_, T> {
        let values = &self.values[layer.weights().start - self.start..];
        Layout::RowMajor.view(values, layer.units, layer.inputs)
    }
}
