//! Heads: each is a loss on the network's outputs, and a way to predict from them.

mod aft;
mod bernoulli;
mod binned;
mod cox;
mod deephit;
mod gaussian;
mod logistic_hazard;
mod piecewise;
mod prediction;
mod softmax;
mod targets;

pub use cox::log_likelihood as cox_log_likelihood;
pub use prediction::{Kind, Parts, Paths, Predictor, Query, predict};

use crate::activation::Activation;
use crate::error::{Result, lookup};
use crate::labels::Labels;
use crate::survival::Ties;
use crate::survival::distribution::Distribution::{ExtremeValue, Logistic, Normal};
use std::sync::Arc;

type Build = fn(Arc<Labels>, &HeadOptions) -> Result<Box<dyn Head>>;

#[derive(Clone, Copy)]
pub struct Entry {
    /// What the head can fit: "means", "binary", "classes" or "survival", and any of "strata",
    /// "offset", "entry", "causes", "interval", "zero" (events at time zero) and "beyond" (times
    /// past the last follow-up).
    pub fits: &'static str,
    pub build: Build,
    pub restore: fn(&Parts) -> Result<Box<dyn Predictor>>,
}

macro_rules! heads {
    ($($name:literal: $fits:literal, $module:ident $(::<$rule:ty>)? $(($variant:expr))?;)*) => {
        &[$(($name, Entry {
            fits: $fits,
            build: |labels, options| $module::build$(::<$rule>)?(labels, options $(, $variant)?),
            restore: |parts| $module::restore$(::<$rule>)?(parts $(, $variant)?),
        })),*]
    };
}

pub const HEADS: &[(&str, Entry)] = heads! {
    "cox": "survival strata offset entry causes zero", cox;
    "piecewise": "survival offset entry causes zero", binned::<piecewise::Piecewise>;
    "logistic_hazard": "survival offset causes zero", binned::<logistic_hazard::LogisticHazard>;
    "deephit": "survival causes zero", binned::<deephit::DeepHit>;
    "weibull": "survival offset entry interval beyond", aft(ExtremeValue);
    "lognormal": "survival offset entry interval beyond", aft(Normal);
    "loglogistic": "survival offset entry interval beyond", aft(Logistic);
    "gaussian": "means offset", gaussian;
    "bernoulli": "binary offset", bernoulli;
    "softmax": "classes", softmax;
};

pub fn find(name: &str) -> Result<Entry> {
    lookup(HEADS, "head", name)
}

#[derive(Clone)]
pub struct HeadOptions {
    pub ties: Ties,
    /// Cut points, or none to take `intervals` at event quantiles. Zero lets the events decide.
    pub cuts: Vec<f64>,
    pub intervals: usize,
    /// Whether there are hidden layers. Without them a head is its classical model.
    pub flexible: bool,
    /// Whether outputs are measured from the null model, in the response's spread.
    pub standardize: bool,
    /// What the Gaussian head applies to its outputs.
    pub output: Activation,
}

/// A head sees centre + scale * (the network's output), so a network of zeros is the null model.
#[derive(Clone)]
pub struct NullModel {
    pub centre: Vec<f64>,
    pub scale: Vec<f64>,
    /// How many leading outputs take the offset.
    pub scores: usize,
    /// Starting values of the head's own parameters, which all rows share.
    pub shared: Vec<f64>,
}

impl NullModel {
    fn centred_at(centre: Vec<f64>) -> Self {
        Self { scale: vec![1.0; centre.len()], scores: centre.len(), centre, shared: Vec::new() }
    }
}

/// One evaluation. Outputs and their gradient go row by row.
pub struct Batch<'a> {
    pub outputs: &'a [f64],
    pub shared: &'a [f64],
    pub gradient: &'a mut [f64],
    /// Arrives as zeros.
    pub shared_gradient: &'a mut [f64],
}

/// How to form mini-batches for a loss that compares rows.
pub struct Comparisons {
    /// By row: rows inform each other only within a group.
    pub group: Vec<u32>,
    /// All rows, in the order in which the loss wants them.
    pub order: Vec<u32>,
}

pub trait Head: Fork + Send + Sync {
    fn null_model(&self) -> NullModel;

    /// Makes `rows` the batch, for any number of evaluations.
    fn select(&mut self, rows: &[u32]);

    /// The loss summed over the batch. [`Labels::information`] is its weight.
    fn loss(&mut self, batch: Batch) -> f64;

    /// What prediction needs. The last loss was over all rows, at these values.
    fn save(&mut self, outputs: &[f64], shared: &[f64]) -> Parts;

    fn comparisons(&self, _batch_size: usize) -> Option<Comparisons> {
        None
    }
}

/// A copy with its own scratch space. Labels are shared.
pub trait Fork {
    fn fork(&self) -> Box<dyn Head>;
}

impl<H: Head + Clone + 'static> Fork for H {
    fn fork(&self) -> Box<dyn Head> {
        Box::new(self.clone())
    }
}
