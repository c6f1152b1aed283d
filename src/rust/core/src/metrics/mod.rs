//! The heavy loops of validation. Each estimate comes with every row's influence: its change per
//! relative change in that row's weight.

mod brier;
mod concordance;
mod cox;
mod event_steps;
mod tally;

pub use brier::{BrierParts, brier_parts};
pub use concordance::{Concordance, concordances};
pub use cox::{CoxFit, cox_regression};

use crate::labels::Labels;
use crate::survival::timeline::Timeline;

/// The times with those that differ only by rounding made equal, as they are in training.
pub fn merge_times(time: &[f64]) -> Vec<f64> {
    let labels = Labels { rows: time.len(), time: time.to_vec(), ..Labels::default() };
    let timeline = Timeline::new(&labels);
    timeline.exit.iter().map(|&key| timeline.time_of(key)).collect()
}
