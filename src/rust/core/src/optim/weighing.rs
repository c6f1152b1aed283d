//! Finds the best weights for a few fixed sets of outputs, under a head's own loss.

use super::{Lbfgs, Objective, Optimizer};
use crate::head::{Batch, Head};
use crate::real::{add_scaled, dot};

/// Outputs, row by row, and the head's shared parameters. Either may be empty for zeros.
#[derive(Clone, Default)]
pub struct Point {
    pub outputs: Vec<f64>,
    pub shared: Vec<f64>,
}

/// Rows that are scored together, at `base` plus a weighted sum of `directions`.
pub struct Sample<'a> {
    /// With those rows selected.
    pub head: &'a mut dyn Head,
    pub base: Point,
    pub directions: Vec<Point>,
}

pub struct Weighing<'a> {
    sample: Sample<'a>,
    /// By direction: the mean and precision of a normal prior on its weight.
    priors: Vec<[f64; 2]>,
    /// About the curvature of the summed loss.
    information: f64,
    gradient: Vec<f64>,
    point: Point,
    derivatives: Point,
}

impl<'a> Weighing<'a> {
    pub fn new(sample: Sample<'a>, priors: Vec<[f64; 2]>, information: f64) -> Self {
        let (point, derivatives) = Default::default();
        Self { sample, priors, information, gradient: Vec::new(), point, derivatives }
    }

    /// The directions' weights and then a change in each shared parameter.
    pub fn solve(&mut self, steps: usize, tolerance: f64) -> Vec<f64> {
        let mut parameters: Vec<f64> = self.priors.iter().map(|prior| prior[0]).collect();
        parameters.resize(parameters.len() + self.sample.base.shared.len(), 0.0);
        let mut optimizer = Lbfgs::new(tolerance);
        for _ in 0..steps {
            if optimizer.step(&mut parameters, self).stop.is_some() {
                break;
            }
        }
        parameters
    }

    /// The summed loss without the prior. Also computes its gradient.
    fn loss(&mut self, parameters: &[f64]) -> f64 {
        let (weights, change) = parameters.split_at(self.priors.len());
        let (point, derivatives) = (&mut self.point, &mut self.derivatives);
        self.gradient = vec![0.0; parameters.len()];
        let Sample { head, base, directions } = &mut self.sample;
        point.outputs.clone_from(&base.outputs);
        point.shared.clone_from(&base.shared);
        add_scaled(&mut point.shared, 1.0, change);
        for (direction, &weight) in directions.iter().zip(weights) {
            add_scaled(&mut point.outputs, weight, &direction.outputs);
            add_scaled(&mut point.shared, weight, &direction.shared);
        }
        derivatives.outputs.resize(point.outputs.len(), 0.0);
        derivatives.shared = vec![0.0; point.shared.len()];
        let loss = head.loss(Batch {
            outputs: &point.outputs,
            shared: &point.shared,
            gradient: &mut derivatives.outputs,
            shared_gradient: &mut derivatives.shared,
        });
        for (total, direction) in self.gradient.iter_mut().zip(&*directions) {
            *total += dot(&direction.outputs, &derivatives.outputs)
                + dot(&direction.shared, &derivatives.shared);
        }
        add_scaled(&mut self.gradient[weights.len()..], 1.0, &derivatives.shared);
        loss
    }
}

impl Objective<f64> for Weighing<'_> {
    fn evaluate(&mut self, parameters: &[f64]) -> f64 {
        crate::interrupt::check();
        let mut loss = self.loss(parameters);
        let weights = self.gradient.iter_mut().zip(parameters).zip(&self.priors);
        for ((derivative, weight), [mean, precision]) in weights {
            loss += 0.5 * precision * (weight - mean).powi(2);
            *derivative += precision * (weight - mean);
        }
        self.gradient.iter_mut().for_each(|derivative| *derivative /= self.information);
        loss / self.information
    }

    fn gradient(&self) -> &[f64] {
        &self.gradient
    }

    fn weight(&self) -> f64 {
        self.information
    }
}
