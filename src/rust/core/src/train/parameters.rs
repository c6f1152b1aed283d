//! The map from what an optimiser moves to the weights that the network and head read.

use super::Job;
use super::gates::{self, Gates};
use crate::linalg::Buffer;
use crate::optim::Group;
use crate::real::Real;

pub enum Parametrization<T> {
    Direct,
    /// Only some weights learn.
    Partial {
        free: Vec<usize>,
        weights: Buffer<T>,
        picked: Vec<T>,
    },
    Gated(Gates<T>),
}

impl<T: Real> Parametrization<T> {
    /// The map, and the parameters that give the weights `start`.
    pub fn new(job: &Job<T>, mut start: Vec<f64>, relevance: &[f64]) -> (Self, Buffer<T>) {
        let map = if let Some(free) = job.spec.free() {
            let places = job.network.places_by_unit();
            let free: Vec<usize> = free.iter().map(|&weight| places[weight]).collect();
            let weights = Buffer::from_wide(&start);
            start = free.iter().map(|&at| start[at]).collect();
            Self::Partial { picked: vec![T::zero(); free.len()], free, weights }
        } else if let Some(gates) = job.spec.gates {
            Self::Gated(Gates::new(job, &mut start, relevance, gates.penalty))
        } else {
            Self::Direct
        };
        (map, Buffer::from_wide(&start))
    }

    /// Runs of parameters that learn alike. Biases and the head's parameters do not decay.
    pub fn groups(&self, job: &Job<T>, count: usize) -> Vec<Group> {
        let group =
            |range, rate_factor, decay| Group { range, rate_factor, decay, sparse_rows: None };
        let decay = job.spec.training.penalty;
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
            groups.extend([group(layer.biases(), 1.0, 0.0), group(layer.weights(), 1.0, decay)]);
        }
        if let (Some(lookup), Some(group)) = (job.network.lookup, groups.last_mut()) {
            group.sparse_rows = Some(lookup.units);
        }
        groups.push(group(job.network.size()..job.size(), 1.0, 0.0));
        groups.push(group(job.size()..count, gates::RATE_FACTOR, 0.0));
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
            Self::Gated(gates) => gates.weights(&job.network, parameters),
        }
    }

    /// Turns the gradient in the weights into that in the parameters. Returns the gates' penalty.
    pub fn backward(&mut self, job: &Job<T>, parameters: &[T], gradient: &mut [T]) -> f64 {
        match self {
            Self::Direct => 0.0,
            Self::Partial { free, picked, .. } => {
                picked
                    .iter_mut()
                    .zip(&*free)
                    .for_each(|(derivative, &at)| *derivative = gradient[at]);
                gradient[..picked.len()].copy_from_slice(picked);
                0.0
            }
            Self::Gated(gates) => gates.backward(&job.network, parameters, gradient),
        }
    }
}
