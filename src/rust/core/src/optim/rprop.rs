//! Resilient propagation: each parameter has its own step, and only the gradient's sign counts.

use super::{Objective, Optimizer, Step, Stop, is_flat};
use crate::real::Real;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RpropSpec {
    pub threshold: f64,
    /// The factors by which steps shrink and grow.
    pub step_factors: [f64; 2],
    /// The least and greatest step.
    pub step_limits: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    /// Takes back a step after which the sign flipped.
    Backtracking,
    Plain,
    /// The last two reset one step so that the whole move goes downhill (Anastasiadis et al. 2005).
    SmallestGradient,
    SmallestStep,
}

const FIRST_STEP: f64 = 0.1;

pub struct Rprop {
    spec: RpropSpec,
    variant: Variant,
    steps: Vec<f64>,
    signs: Vec<f64>,
}

fn sign(value: f64) -> f64 {
    f64::from(value > 0.0) - f64::from(value < 0.0)
}

impl Rprop {
    pub fn new(spec: RpropSpec, variant: Variant) -> Self {
        Self { spec, variant, steps: Vec::new(), signs: Vec::new() }
    }

    fn reset_one_step(&mut self, derivative: impl Fn(usize) -> f64) {
        let size = |at: usize| match self.variant {
            Variant::SmallestStep => self.steps[at],
            _ => derivative(at).abs(),
        };
        let moving = (0..self.steps.len()).filter(|&at| derivative(at) != 0.0);
        if let Some(chosen) = moving.clone().min_by(|&a, &b| size(a).total_cmp(&size(b))) {
            let others: f64 =
                moving.filter(|&at| at != chosen).map(|at| self.steps[at] * derivative(at)).sum();
            let [least, greatest] = self.spec.step_limits;
            self.steps[chosen] = (-(others + 1e-6) / derivative(chosen)).max(least).min(greatest);
        }
    }
}

impl<T: Real> Optimizer<T> for Rprop {
    fn step(&mut self, parameters: &mut [T], objective: &mut dyn Objective<T>) -> Step {
        let loss = objective.evaluate(parameters);
        if is_flat(objective, self.spec.threshold) {
            return Step { loss, stop: Some(Stop::Converged) };
        }
        self.steps.resize(parameters.len(), FIRST_STEP);
        self.signs.resize(parameters.len(), 0.0);
        let ([shrink, grow], [least, greatest]) = (self.spec.step_factors, self.spec.step_limits);
        let (gradient, weight) = (objective.gradient(), objective.weight());
        let memory = self.steps.iter_mut().zip(&mut self.signs);
        for ((value, derivative), (step, last_sign)) in
            parameters.iter_mut().zip(gradient).zip(memory)
        {
            let mut new_sign = sign(derivative.wide());
            if new_sign * *last_sign > 0.0 {
                *step = (*step * grow).min(greatest);
            } else if new_sign * *last_sign < 0.0 {
                if self.variant == Variant::Backtracking {
                    *value += T::of(*last_sign * *step);
                    new_sign = 0.0;
                }
                *step = (*step * shrink).max(least);
            }
            *last_sign = new_sign;
        }
        if matches!(self.variant, Variant::SmallestGradient | Variant::SmallestStep) {
            self.reset_one_step(|at| gradient[at].wide() * weight);
        }
        for ((value, step), sign) in parameters.iter_mut().zip(&self.steps).zip(&self.signs) {
            *value -= T::of(sign * step);
        }
        Step { loss, stop: None }
    }
}
