//! The mean loss of one batch, with its penalties, as an optimiser sees it.

use super::Job;
use super::parameters::Parametrization;
use super::pass::{Inputs, Pass};
use crate::activation::Dropout;
use crate::optim::Objective;
use crate::real::{Real, add_scaled, dot, vectorised};

pub struct BatchObjective<'a, T> {
    pub job: &'a Job<'a, T>,
    pub pass: &'a mut Pass<T>,
    pub map: &'a mut Parametrization<T>,
    pub parameters: usize,
    pub dropout: Dropout,
    /// The weight that a batch of this size has on average. Its own would bias the gradient.
    pub weight: f64,
    pub threads: usize,
}

impl<T: Real> Objective<T> for BatchObjective<'_, T> {
    fn evaluate(&mut self, parameters: &[T]) -> f64 {
        let (job, weights) = (self.job, self.map.weights(self.job, parameters));
        let inputs = Inputs { job, weights, dropout: self.dropout, threads: self.threads };
        let mut loss = self.pass.forward(inputs) / self.weight;
        let penalty = if job.spec.algorithm.decays() { 0.0 } else { job.spec.training.penalty };
        if let Some(lookup) = job.network.lookup.filter(|_| penalty > 0.0) {
            // The pass clears only the rows that it wrote, and the penalty writes all.
            self.pass.gradient_mut()[lookup.weights()].fill(T::zero());
        }
        self.pass.backward(inputs, 1.0 / self.weight);
        let gradient = self.pass.gradient_mut();
        if penalty > 0.0 {
            vectorised!(for layer in job.network.all_layers() {
                let weights = &weights[layer.weights()];
                loss += 0.5 * penalty * dot(weights, weights).wide();
                add_scaled(&mut gradient[layer.weights()], T::of(penalty), weights);
            });
        }
        loss + self.map.backward(job, parameters, gradient)
    }

    fn gradient(&self) -> &[T] {
        &self.pass.gradient()[..self.parameters]
    }

    fn weight(&self) -> f64 {
        self.weight
    }

    fn precondition(&self, direction: &mut [f64]) {
        let layer = self.job.network.layers[0];
        if let Some(whitening) = &self.job.whitening {
            whitening.solve(&mut direction[layer.weights()], layer.units);
        }
        if !self.job.spec.intercept {
            direction[layer.biases()].fill(0.0);
        }
    }

    fn touched(&self) -> &[u32] {
        self.pass.touched()
    }

    fn threads(&self) -> usize {
        self.threads
    }
}
