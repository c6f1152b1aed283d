//! Everything that says how to train. Defaults are the caller's business.

use crate::activation::Activation;
use crate::error::{Result, require};
use crate::head::HeadOptions;
use crate::inputs::Scaling;
use crate::model::Precision;
use crate::optim::Hyperparameters;

#[derive(Clone)]
pub struct Settings {
    pub head: String,
    pub head_options: HeadOptions,
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub linear_path: bool,
    /// Only a linear model fitted by L-BFGS can do without one.
    pub intercept: bool,
    pub scaling: Scaling,
    /// PiecewiseLinear for each numeric column.
    pub bins: usize,
    /// Whether, with gates, many columns are first weighted by their evidence.
    pub screening: bool,
    /// If given, each column's weights share a learned factor that has this L1 penalty.
    pub gate_penalty: Option<f64>,
    pub algorithm: String,
    pub hyper: Hyperparameters,
    pub epochs: usize,
    pub batch_size: usize,
    pub dropout: f64,
    pub penalty: f64,
    /// If above zero, weights are averaged over about the last 1 / (this + 1) of the steps so far.
    pub averaging: f64,
    pub members: usize,
    /// Whether members are restarts, of which only the best is kept.
    pub keep_best: bool,
    /// The share of subjects that each member holds out.
    pub validation: f64,
    pub patience: usize,
    /// The last epoch whose summed held-out loss is within this of the lowest is the one kept.
    /// Above zero, the outputs are then shrunk to suit the held-out rows.
    pub tolerance: f64,
    /// The size of drawn starting weights, relative to the usual.
    pub init_scale: f64,
    /// Starting weights, member after member, or none to draw them.
    pub start: Vec<f64>,
    /// If given, the only weights that learn, in the order that the optimiser sees them.
    pub free: Option<Vec<usize>>,
    pub precision: Precision,
    pub threads: usize,
    /// The bytes that the system has free.
    pub memory: f64,
    pub seed: u64,
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        let counts = [self.batch_size, self.members, self.threads, self.patience];
        require(!self.hidden.contains(&0) && !counts.contains(&0), "Counts must be at least one.")?;
        let shares = [self.dropout, self.validation].iter().all(|share| (0.0..1.0).contains(share));
        require(shares, "`dropout` and `validation` must be from 0 to under 1.")?;
        require(
            self.start.iter().all(|weight| weight.is_finite()),
            "Starting weights must be finite.",
        )
    }
}
