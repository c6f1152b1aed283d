//! The map from what an optimiser moves to the weights that the network and head read.

use super::Job;
use crate::linalg::Buffer;
use crate::optim::Group;
use crate::real::{Real, dot, vectorised};

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

pub enum Map<T> {
    Direct,
    /// Only some weights learn.
    Partial {
        free: Vec<usize>,
        weights: Buffer<T>,
        picked: Vec<T>,
    },
    /// The parameters are the weights and then one gate for each column, which multiplies all
    /// weights out of that column's inputs. Columns that help thus learn ever faster, and the
    /// gates' L1 penalty shuts the others.
    Gated {
        gate_of: Vec<usize>,
        penalty: T,
        weights: Buffer<T>,
    },
}

impl<T: Real> Map<T> {
    /// The map, and the parameters that give the weights `start`.
    pub fn new(job: &Job<T>, mut start: Vec<f64>) -> (Self, Buffer<T>) {
        let (settings, encoder) = (&job.settings, &job.features.encoder);
        let map = if let Some(free) = settings.free.clone() {
            let weights = Buffer::from_wide(&start);
            start = free.iter().map(|&at| start[at]).collect();
            Self::Partial { picked: vec![T::zero(); free.len()], free, weights }
        } else if let Some(penalty) = settings.gate_penalty {
            let weights = Buffer::zeros(start.len());
            let mut gate_of: Vec<usize> =
                (0..encoder.base_width()).chain(encoder.ramps.column.iter().copied()).collect();
            if knob("K_GROUP", 0.0) == 0.0 {
                gate_of = (0..encoder.width()).collect();
            }
            start.resize(start.len() + encoder.base_width(), knob("K_GATE0", 1.0));
            if knob("K_GROUP", 0.0) == 0.0 {
                start.resize(start.len() + encoder.ramps.column.len(), knob("K_RAMP0", 1.0));
            }
            Self::Gated { gate_of, penalty: T::of(penalty), weights }
        } else {
            Self::Direct
        };
        (map, Buffer::from_wide(&start))
    }

    /// Runs of parameters that learn alike. Biases and the head's parameters do not decay.
    pub fn groups(&self, job: &Job<T>, count: usize) -> Vec<Group> {
        let group = |range, pace, decay| Group { range, pace, decay };
        let decay = job.settings.penalty;
        if let Self::Partial { free, .. } = self {
            let decays = |at: usize| {
                job.network.all_layers().any(|layer| layer.weights().contains(&free[at]))
            };
            return (0..count)
                .map(|at| group(at..at + 1, 1.0, f64::from(decays(at)) * decay))
                .collect();
        }
        let mut groups = Vec::new();
        for layer in job.network.all_layers() {
            let pace = if layer.bias { 1.0 } else { knob("K_LINPACE", 1.0) };
            groups.extend([
                group(layer.biases(), 1.0, 0.0),
                group(
                    layer.weights(),
                    pace,
                    decay * if layer.bias { 1.0 } else { knob("K_LINDECAY", 1.0) },
                ),
            ]);
        }
        groups.extend([
            group(job.network.size()..job.size(), 1.0, 0.0),
            group(job.size()..count, knob("K_GATEPACE", 1.0), 0.0),
        ]);
        groups.retain(|group| !group.range.is_empty());
        groups
    }

    pub fn weights<'a>(&'a mut self, job: &Job<T>, parameters: &'a [T]) -> &'a [T] {
        match self {
            Self::Direct => parameters,
            Self::Partial { free, weights, .. } => {
                free.iter().zip(parameters).for_each(|(&at, &value)| weights[at] = value);
                weights
            }
            Self::Gated { gate_of, weights, .. } => {
                let (raw, gates) = parameters.split_at(weights.len());
                weights.copy_from_slice(raw);
                vectorised!(for layer in job.network.entry_layers() {
                    for (row, &gate) in
                        weights[layer.weights()].chunks_exact_mut(layer.units).zip(&*gate_of)
                    {
                        let gate = gates[gate];
                        row.iter_mut().for_each(|weight| *weight *= gate);
                    }
                });
                weights
            }
        }
    }

    /// Turns the gradient in the weights into that in the parameters. Returns the gates' penalty.
    pub fn pull_back(&mut self, job: &Job<T>, parameters: &[T], gradient: &mut [T]) -> f64 {
        match self {
            Self::Direct => 0.0,
            Self::Partial { free, picked, .. } => {
                picked.iter_mut().zip(&*free).for_each(|(slope, &at)| *slope = gradient[at]);
                gradient[..picked.len()].copy_from_slice(picked);
                0.0
            }
            Self::Gated { gate_of, penalty, weights } => {
                let (raw, gates) = parameters.split_at(weights.len());
                let (slopes, gate_slopes) = gradient.split_at_mut(weights.len());
                gate_slopes
                    .iter_mut()
                    .zip(gates)
                    .for_each(|(slope, gate)| *slope = penalty.copysign(*gate));
                vectorised!(for layer in job.network.entry_layers() {
                    let rows = slopes[layer.weights()].chunks_exact_mut(layer.units);
                    for ((row, raw), &at) in
                        rows.zip(raw[layer.weights()].chunks_exact(layer.units)).zip(&*gate_of)
                    {
                        gate_slopes[at] += dot(row, raw);
                        let gate = gates[at];
                        row.iter_mut().for_each(|slope| *slope *= gate);
                    }
                });
                penalty.wide() * gates.iter().map(|gate| gate.abs().wide()).sum::<f64>()
            }
        }
    }
}
