//! Plain gradient steps.

use super::{Objective, Optimizer, Step, Stop, is_flat};
use crate::real::{Real, add_scaled, vectorised};

pub struct Sgd {
    pub learn_rate: f64,
    /// With a threshold this is neuralnet's backprop: steps follow the summed loss, until flat.
    pub threshold: Option<f64>,
}

impl<T: Real> Optimizer<T> for Sgd {
    fn step(&mut self, parameters: &mut [T], objective: &mut dyn Objective<T>) -> Step {
        let loss = objective.evaluate(parameters);
        let rate = match self.threshold {
            Some(limit) if is_flat(objective, limit) => {
                return Step { loss, stop: Some(Stop::Converged) };
            }
            Some(_) => self.learn_rate * objective.weight(),
            None => self.learn_rate,
        };
        vectorised!(add_scaled(parameters, T::of(-rate), objective.gradient()));
        Step { loss, stop: None }
    }
}
