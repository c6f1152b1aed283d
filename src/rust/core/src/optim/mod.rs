//! Optimisers. Each works on one flat vector and is handed the objective.

mod adam;
mod lbfgs;
mod rprop;
mod sgd;
pub mod weighing;

pub use lbfgs::Lbfgs;
pub use rprop::RpropSpec;

use crate::real::{Real, largest_size, vectorised};
use adam::Adam;
use rprop::Rprop;
use rprop::Variant::{Backtracking, Plain, SmallestGradient, SmallestStep};
use serde::{Deserialize, Serialize};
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
    /// The rows of a sparse group that the gradient is not zero in.
    fn touched(&self) -> &[u32] {
        &[]
    }
    /// The threads that an update may use.
    fn threads(&self) -> usize {
        1
    }
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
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
    /// If they are rows of this length, of which a step touches only a few.
    pub sparse_rows: Option<usize>,
}

/// A `threshold` says when to stop: it bounds the summed gradient, or for L-BFGS the expected gain.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    Adam {
        learn_rate: f64,
    },
    Sgd {
        learn_rate: f64,
    },
    Backprop {
        learn_rate: f64,
        threshold: f64,
    },
    Lbfgs {
        threshold: f64,
    },
    #[serde(rename = "rprop+")]
    RpropPlus(RpropSpec),
    #[serde(rename = "rprop-")]
    RpropMinus(RpropSpec),
    Sag(RpropSpec),
    Slr(RpropSpec),
}

impl Algorithm {
    pub fn build<T: Real>(self, groups: Vec<Group>) -> Box<dyn Optimizer<T>> {
        match self {
            Self::Adam { learn_rate } => Box::new(Adam::new(learn_rate, groups)),
            Self::Sgd { learn_rate } => Box::new(Sgd { learn_rate, threshold: None }),
            Self::Backprop { learn_rate, threshold } => {
                Box::new(Sgd { learn_rate, threshold: Some(threshold) })
            }
            Self::Lbfgs { threshold } => Box::new(Lbfgs::new(threshold)),
            Self::RpropPlus(spec) => Box::new(Rprop::new(spec, Backtracking)),
            Self::RpropMinus(spec) => Box::new(Rprop::new(spec, Plain)),
            Self::Sag(spec) => Box::new(Rprop::new(spec, SmallestGradient)),
            Self::Slr(spec) => Box::new(Rprop::new(spec, SmallestStep)),
        }
    }

    /// Whether it applies weight decay itself. For the others the objective holds the penalty.
    pub fn decays(self) -> bool {
        matches!(self, Self::Adam { .. })
    }

    /// At most how many numbers it keeps for each parameter of a large network.
    pub fn memory(self) -> usize {
        if matches!(self, Self::Lbfgs { .. }) { 48 } else { 4 }
    }
}

/// Whether no summed partial derivative exceeds `threshold`.
fn is_flat<T: Real>(objective: &dyn Objective<T>, threshold: f64) -> bool {
    vectorised!(largest_size(objective.gradient())).wide() * objective.weight() <= threshold
}
