//! Everything that says what to fit and how. Defaults are the caller's business.

use crate::error::{Result, require};
use crate::head::HeadSpec;
use crate::inputs::Encoding;
use crate::model::Precision;
use crate::network::Architecture;
use crate::optim::Algorithm;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub head: HeadSpec,
    pub encoding: Encoding,
    pub architecture: Architecture,
    /// Only a linear model fitted by L-BFGS can do without one.
    pub intercept: bool,
    pub algorithm: Algorithm,
    pub training: Training,
    /// How many networks to train.
    pub ensemble: usize,
    /// Whether they are restarts, of which only the best is kept.
    pub keep_best: bool,
    pub early_stopping: Option<EarlyStopping>,
    /// Whether the networks are joined by an additive model, which needs held-out rows.
    pub additive: bool,
    /// The case weights times this count independent subjects.
    pub weight_scale: f64,
    pub gates: Option<Gating>,
    /// Without it, weights are drawn.
    pub start: Option<Start>,
    pub precision: Precision,
    pub threads: usize,
    pub seed: u64,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    pub epochs: usize,
    pub batch_size: usize,
    pub dropout: f64,
    pub penalty: f64,
    /// If above zero, weights are averaged over about the last 1 / (this + 1) of the steps so far.
    pub averaging: f64,
    /// The size of drawn starting weights, relative to He's.
    pub init_scale: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlyStopping {
    /// The share of subjects that each network holds out.
    pub validation: f64,
    pub patience: usize,
    /// The last epoch whose summed held-out loss is within this of the lowest is the one kept.
    pub tolerance: f64,
    /// A smaller gain than this, in log-likelihood for each event, does not renew the patience.
    pub least_gain: f64,
}

/// Each column's weights share a learned factor.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gating {
    /// On the size of those factors.
    pub penalty: f64,
    /// Whether many columns are first weighted by their evidence.
    pub screening: bool,
}

/// Starting weights, network after network.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// As a model holds them.
    Flat(Vec<f64>),
    /// By layer, then by unit, with its bias first. Only the `free` ones learn, and the optimiser
    /// sees them in that order.
    ByUnit { weights: Vec<f64>, free: Vec<usize> },
}

impl Start {
    pub fn weights(&self) -> &[f64] {
        let (Self::Flat(weights) | Self::ByUnit { weights, .. }) = self;
        weights
    }
}

impl Spec {
    pub(crate) fn check(&self) -> Result<()> {
        let patience = self.early_stopping.map_or(1, |stopping| stopping.patience);
        let counts = [self.training.batch_size, self.ensemble, self.threads, patience];
        let positive = !self.architecture.hidden.contains(&0) && !counts.contains(&0);
        require(positive, "Counts must be at least one.")?;
        let shares = [self.training.dropout, self.validation()];
        let shares = shares.iter().all(|share| (0.0..1.0).contains(share));
        require(shares, "`dropout` and `validation` must be from 0 to under 1.")?;
        require(!self.architecture.linear_path, "A linear path cannot be trained.")?;
        let finite = self.start.iter().flat_map(Start::weights).all(|x| x.is_finite());
        require(finite, "Starting weights must be finite.")
    }

    pub(crate) fn validation(&self) -> f64 {
        self.early_stopping.map_or(0.0, |stopping| stopping.validation)
    }

    pub(crate) fn free(&self) -> Option<&[usize]> {
        if let Some(Start::ByUnit { free, .. }) = &self.start { Some(free) } else { None }
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.architecture.hidden.is_empty()
    }
}
