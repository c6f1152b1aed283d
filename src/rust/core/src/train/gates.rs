//! A learned factor for each column, on every weight out of that column's inputs.
//!
//! Columns that help learn ever faster, and an L1 penalty shuts the others. The gates follow the
//! weights in the parameter vector, and are multiplied in before a model is saved.

use super::Job;
use crate::linalg::Buffer;
use crate::network::Network;
use crate::real::{Real, dot, vectorised};

/// Gates learn this many times faster than weights, or a short fit would end before they moved.
pub const RATE_FACTOR: f64 = 10.0;

pub struct Gates<T> {
    /// By input: its column.
    column_of: Vec<usize>,
    /// By column: a fixed factor besides the gate.
    relevance: Vec<T>,
    penalty: T,
    weights: Buffer<T>,
}

impl<T: Real> Gates<T> {
    /// Turns `start` from weights into parameters.
    pub fn new(job: &Job<T>, start: &mut Vec<f64>, relevance: &[f64], penalty: f64) -> Self {
        let encoder = &job.features.encoder;
        let weights = Buffer::zeros(start.len());
        // The first layer starts with the same signal however many columns are quiet.
        let boost = (relevance.len() as f64 / dot(relevance, relevance).max(1.0)).sqrt();
        start[job.network.layers[0].weights()].iter_mut().for_each(|weight| *weight *= boost);
        start.resize(start.len() + relevance.len(), 1.0);
        Self {
            column_of: (0..encoder.base_width())
                .chain(encoder.bins.input.iter().copied())
                .collect(),
            relevance: relevance.iter().map(|&factor| T::of(factor)).collect(),
            penalty: T::of(penalty),
            weights,
        }
    }

    pub fn weights(&mut self, network: &Network, parameters: &[T]) -> &[T] {
        let (raw, gates) = parameters.split_at(self.weights.len());
        self.weights.copy_from_slice(raw);
        let layer = network.layers[0];
        vectorised!({
            let rows = self.weights[layer.weights()].chunks_exact_mut(layer.units);
            for (row, &column) in rows.zip(&self.column_of) {
                let factor = gates[column] * self.relevance[column];
                row.iter_mut().for_each(|weight| *weight *= factor);
            }
        });
        &self.weights
    }

    /// Turns the gradient in the weights into that in the parameters, and returns the penalty.
    pub fn backward(&self, network: &Network, parameters: &[T], gradient: &mut [T]) -> f64 {
        let (raw, gates) = parameters.split_at(self.weights.len());
        let (derivatives, gate_gradient) = gradient.split_at_mut(self.weights.len());
        for (derivative, &gate) in gate_gradient.iter_mut().zip(gates) {
            *derivative = self.penalty.copysign(gate);
        }
        let layer = network.layers[0];
        vectorised!({
            let rows = derivatives[layer.weights()].chunks_exact_mut(layer.units);
            let raw = raw[layer.weights()].chunks_exact(layer.units);
            for ((row, raw), &column) in rows.zip(raw).zip(&self.column_of) {
                gate_gradient[column] += self.relevance[column] * dot(row, raw);
                let factor = gates[column] * self.relevance[column];
                row.iter_mut().for_each(|derivative| *derivative *= factor);
            }
        });
        self.penalty.wide() * gates.iter().map(|gate| gate.abs().wide()).sum::<f64>()
    }
}
