//! Optimisers. Each works on one flat vector and is handed the objective.

mod adam;
mod lbfgs;
mod rprop;
mod sgd;

use crate::error::{Result, lookup};
use crate::real::{Real, largest_size, vectorised};
use adam::Adam;
use lbfgs::Lbfgs;
use rprop::Rprop;
use rprop::Variant::{Backtracking, Plain, SmallestGradient, SmallestStep};
use sgd::Sgd;
use std::ops::Range;

pub trait Objective<T> {
    /// The mean loss at `parameters`. Also computes its gradient.
    fn evaluate(&mut self, parameters: &[T]) -> f64;
    fn gradient(&self) -> &[T];
    /// The mean loss times this is the summed loss.
    fn weight(&self) -> f64;
    /// Multiplies by a guess at the inverse Hessian.
    fn precondition(&self, _direction: &mut [f64]) {}
    /// The threads that an update may use.
    fn threads(&self) -> usize {
        1
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stop {
    Converged,
    /// The loss is flat, yet the parameters would keep moving: its minimum is at infinity.
    Unbounded,
    /// The held-out loss stopped falling.
    Early,
    /// All epochs were run.
    Limit,
    Diverged,
}

pub struct Step {
    /// The loss before the step.
    pub loss: f64,
    pub stop: Option<Stop>,
}

pub trait Optimizer<T>: Send {
    fn step(&mut self, parameters: &mut [T], objective: &mut dyn Objective<T>) -> Step;
}

/// Parameters that learn alike.
#[derive(Clone)]
pub struct Group {
    pub range: Range<usize>,
    /// A multiple of the learning rate.
    pub rate_factor: f64,
    pub decay: f64,
}

#[derive(Clone)]
pub struct Hyperparameters {
    pub learn_rate: f64,
    /// When to stop: a bound on the summed gradient, or for L-BFGS on the expected gain.
    pub threshold: f64,
    /// The factors by which rprop's steps shrink and grow.
    pub step_factors: [f64; 2],
    /// The least and greatest of rprop's steps.
    pub step_limits: [f64; 2],
}

#[derive(Clone, Copy)]
pub struct Algorithm<T> {
    pub build: fn(&Hyperparameters, Vec<Group>) -> Box<dyn Optimizer<T>>,
    /// Whether it applies weight decay itself. For the others the objective holds the penalty.
    pub decays: bool,
    /// About how many numbers it keeps for each parameter of a large network.
    pub memory: usize,
}

pub fn algorithms<T: Real>() -> [(&'static str, Algorithm<T>); 8] {
    let entry = |decays, memory, build| Algorithm { build, decays, memory };
    [
        ("adam", entry(true, 2, |hyper, groups| Box::new(Adam::new(hyper, groups)))),
        ("sgd", entry(false, 0, |hyper, _| Box::new(Sgd::on_mean(hyper)))),
        ("backprop", entry(false, 0, |hyper, _| Box::new(Sgd::on_sum(hyper)))),
        ("lbfgs", entry(false, 48, |hyper, _| Box::new(Lbfgs::new(hyper)))),
        ("rprop+", entry(false, 4, |hyper, _| Box::new(Rprop::new(hyper, Backtracking)))),
        ("rprop-", entry(false, 4, |hyper, _| Box::new(Rprop::new(hyper, Plain)))),
        ("sag", entry(false, 4, |hyper, _| Box::new(Rprop::new(hyper, SmallestGradient)))),
        ("slr", entry(false, 4, |hyper, _| Box::new(Rprop::new(hyper, SmallestStep)))),
    ]
}

pub fn find<T: Real>(name: &str) -> Result<Algorithm<T>> {
    lookup(&algorithms(), "algorithm", name)
}

/// Whether no summed partial derivative exceeds `threshold`.
fn is_flat<T: Real>(objective: &dyn Objective<T>, threshold: f64) -> bool {
    vectorised!(largest_size(objective.gradient())).wide() * objective.weight() <= threshold
}
