//! What a fitted head keeps for prediction. Each part exists only for the heads that use it.

use crate::activation::Activation;
use crate::error::{Error, Result};
use crate::prediction::Predictor;
use crate::survival::baseline::Baseline;
use crate::survival::grid::SavedGrid;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedHead {
    pub name: String,
    pub baseline: Option<Baseline>,
    pub grid: Option<SavedGrid>,
    pub spread: Option<Spread>,
    pub output: Option<Activation>,
}

/// The spread of log time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spread {
    pub log_scale: f64,
    /// Two if a second output adjusts it, else one.
    pub outputs: usize,
}

/// A part that the head needs.
pub(super) fn part<P: Clone>(part: &Option<P>, name: &str) -> Result<P> {
    part.clone().ok_or_else(|| Error::Damaged(name.into()))
}

impl SavedHead {
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn restore(&self) -> Result<Box<dyn Predictor>> {
        (super::find(&self.name)?.restore)(self)
    }

    /// The parameters that all rows share, as the head's loss takes them.
    pub fn shared(&self) -> Vec<f64> {
        let levels = self.grid.iter().flat_map(|grid| grid.levels.iter().copied());
        levels.chain(self.spread.map(|spread| spread.log_scale)).collect()
    }
}
