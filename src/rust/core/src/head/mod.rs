//! Heads: each is a loss on the network's outputs, and a way to predict from them.

mod aft;
mod bernoulli;
mod binned;
mod binned_curves;
mod cox;
mod deephit;
mod finegray;
mod gaussian;
mod logistic_hazard;
mod piecewise;
mod poisson;
mod quantile;
mod saved;
mod softmax;
mod targets;

pub use cox::log_likelihood as cox_log_likelihood;
pub use saved::SavedHead;

use crate::activation::Activation;
use crate::error::{Error, Result};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::survival::Ties;
use crate::survival::distribution::Distribution::{ExtremeValue, Logistic, Normal};
use crate::survival::grid::SavedGrid;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

macro_rules! capabilities {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a head fits, and how it behaves. Callers read this, and never test a head's name.
        #[derive(Clone, Copy, Serialize)]
        pub struct Capabilities {
            $($(#[$doc])* pub $name: bool,)*
        }

        impl Capabilities {
            const NONE: Self = Self { $($name: false,)* };
        }
    };
}

capabilities! {
    survival,
    means,
    counts,
    /// Of one response, with an output for each.
    quantiles,
    /// One or more yes-or-no responses.
    binary,
    /// One of several classes, with an output for each.
    classes,
    strata,
    offset,
    /// (start, stop] rows.
    entry,
    causes,
    /// Moves between states.
    states,
    /// It fits one cause's incidence directly, with one output.
    subdistribution,
    /// Left and interval censoring.
    interval,
    /// Events at time zero.
    zero,
    /// It estimates a baseline hazard, which is its intercept and ends with the follow-up.
    baseline,
    /// Its score is a log hazard ratio, from a partial likelihood that compares rows.
    proportional,
    /// It cuts time into intervals.
    cuts,
    /// Its loss is a negative log-likelihood.
    likelihood,
    /// The variance of its errors is left to be estimated from them.
    dispersion,
}

impl Capabilities {
    /// Whether the loss is a log-likelihood only once it is divided by the spread of the errors.
    pub fn has_free_scale(self) -> bool {
        self.dispersion || self.quantiles
    }
}

type Build = fn(Arc<Labels>, &HeadSpec) -> Result<Box<dyn Head>>;

#[derive(Clone, Copy)]
pub struct Entry {
    pub can: Capabilities,
    pub build: Build,
    pub restore: fn(&SavedHead) -> Result<Box<dyn Predictor>>,
}

macro_rules! heads {
    ($($name:literal: $module:ident $(::<$rule:ty>)? $(($variant:expr))?, [$($can:ident)*];)*) => {
        &[$(($name, Entry {
            can: Capabilities { $($can: true,)* ..Capabilities::NONE },
            build: |labels, spec| $module::build$(::<$rule>)?(labels, spec $(, $variant)?),
            restore: |saved| $module::restore$(::<$rule>)?(saved $(, $variant)?),
        })),*]
    };
}

pub const HEADS: &[(&str, Entry)] = heads! {
    "cox": cox,
        [survival strata offset entry causes states zero baseline proportional likelihood];
    "finegray": finegray,
        [survival strata offset entry causes subdistribution zero baseline proportional likelihood];
    "piecewise": binned::<piecewise::Piecewise>,
        [survival offset entry causes zero baseline cuts likelihood];
    "logistic_hazard": binned::<logistic_hazard::LogisticHazard>,
        [survival offset causes zero baseline cuts likelihood];
    "deephit": binned::<deephit::DeepHit>, [survival causes zero baseline cuts];
    "weibull": aft(ExtremeValue), [survival offset entry interval likelihood];
    "lognormal": aft(Normal), [survival offset entry interval likelihood];
    "loglogistic": aft(Logistic), [survival offset entry interval likelihood];
    "gaussian": gaussian, [means offset likelihood dispersion];
    "poisson": poisson, [counts offset likelihood];
    "quantile": quantile, [quantiles offset];
    "bernoulli": bernoulli, [binary offset likelihood];
    "softmax": softmax, [classes likelihood];
};

pub fn find(name: &str) -> Result<Entry> {
    let found = HEADS.iter().find(|(key, _)| *key == name);
    found.map(|(_, entry)| *entry).ok_or_else(|| Error::Damaged("head".into()))
}

/// A head reads only the fields that concern it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HeadSpec {
    pub name: String,
    /// Whether there are hidden layers. Without them a head is its classical model.
    pub flexible: bool,
    /// Whether outputs are measured from the null model, in the response's spread.
    pub standardize: bool,
    pub ties: Ties,
    /// Cut points, or none to take `intervals` at event quantiles. Zero lets the events decide.
    pub cuts: Vec<f64>,
    pub intervals: usize,
    /// The intervals of an earlier fit, to be used as they are.
    pub grid: Option<SavedGrid>,
    /// What the Gaussian head applies to its outputs.
    pub output: Activation,
    /// The quantiles to fit, in rising order.
    pub tau: Vec<f64>,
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

    /// As [`Self::loss`], for a caller that wants no gradient.
    fn loss_at(&mut self, outputs: &[f64], shared: &[f64]) -> f64 {
        let (gradient, shared_gradient) =
            (&mut vec![0.0; outputs.len()], &mut vec![0.0; shared.len()]);
        self.loss(Batch { outputs, shared, gradient, shared_gradient })
    }

    /// By row: about the second derivative of the loss in one output. The last loss was at these
    /// values, and gave `gradient`. This difference suits a loss that is a sum over rows.
    fn curvature(
        &mut self,
        outputs: &[f64],
        shared: &[f64],
        gradient: &[f64],
        output: usize,
    ) -> Vec<f64> {
        let scale = self.null_model().scale;
        let (width, step, mut moved) = (scale.len(), 1e-4 * scale[output], outputs.to_vec());
        moved[output..].iter_mut().step_by(width).for_each(|value| *value += step);
        let (mut after, shared_gradient) = (vec![0.0; moved.len()], &mut vec![0.0; shared.len()]);
        self.loss(Batch { outputs: &moved, shared, gradient: &mut after, shared_gradient });
        let changes = after.iter().zip(gradient).skip(output).step_by(width);
        changes.map(|(after, before)| ((after - before) / step).max(0.0)).collect()
    }

    /// What prediction needs. The last loss was over all rows, at these values.
    fn save(&mut self, outputs: &[f64], shared: &[f64]) -> SavedHead;

    fn comparisons(&self, _batch_size: usize) -> Option<Comparisons> {
        None
    }

    /// By row: a group, if the baseline absorbs whatever an output shares within one. Rows on which
    /// the output has no bearing are [`UNCOMPARED`](crate::survival::linked::UNCOMPARED).
    fn compared(&self, _output: usize) -> Option<Vec<u32>> {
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
