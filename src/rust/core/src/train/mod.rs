//! Training, in slices of time that the caller drives.

mod batches;
mod gates;
mod holdout;
mod job;
mod member;
mod objective;
mod parameters;
mod pass;
mod screening;
mod settings;
mod trainer;
mod whitening;

pub use settings::Settings;

use crate::error::{Result, require};
use crate::head::Parts;
use crate::inputs::Columns;
use crate::labels::Labels;
use crate::model::{Model, Precision};
use crate::optim::Stop;
use job::Job;
use std::time::Duration;
use trainer::Trainer;

pub struct Progress {
    pub epochs: f64,
    pub loss: f64,
    pub done: bool,
}

pub struct Fitted {
    pub model: Model,
    pub head: Parts,
    /// The training rows' outputs, row by row, and their summed loss.
    pub outputs: Vec<f64>,
    pub loss: f64,
    /// The mean loss of each epoch.
    pub training: Vec<f64>,
    /// Empty unless rows were held out.
    pub validation: Vec<f64>,
    /// The epoch whose weights were kept.
    pub epoch: usize,
    pub stop: Stop,
    /// Inputs of a linear model that add nothing to those before them.
    pub aliased: Vec<usize>,
}

/// Each call takes the same columns as [`start`], so that a session borrows nothing between calls.
pub trait Session {
    /// Trains for about `slice`. How training is sliced does not change its result.
    fn advance(&mut self, x: &Columns, slice: Duration) -> Progress;
    fn finish(self: Box<Self>, x: &Columns) -> Result<Fitted>;
}

pub fn start(x: &Columns, labels: Labels, settings: Settings) -> Result<Box<dyn Session>> {
    settings.check()?;
    labels.check()?;
    require(labels.rows == x.rows(), "The predictors and the response differ in length.")?;
    Ok(match settings.precision {
        Precision::Single => Box::new(Trainer::<f32>::new(x, labels, settings)?),
        Precision::Double => Box::new(Trainer::<f64>::new(x, labels, settings)?),
    })
}
