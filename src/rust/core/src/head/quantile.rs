//! The pinball loss of one response, with an output for each quantile.
//!
//! Predictions are sorted, so they never cross. That can only bring them nearer the true quantiles
//! (Chernozhukov, Fernandez-Val and Galichon 2010).

use super::targets::{Targets, Transform};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::{logistic, softplus};
use crate::sorting::quantile_places;
use std::sync::Arc;

/// The loss's corner is rounded over this share of the spread, so that line searches can settle.
/// It must be small beside the residuals, however much of the spread the predictors explain.
const ROUNDING: f64 = 1e-6;

#[derive(Clone)]
struct Quantile {
    targets: Targets,
    tau: Vec<f64>,
    spread: f64,
    null: NullModel,
}

fn quantiles(values: Vec<f64>, weights: &[f64]) -> impl Fn(f64) -> f64 + use<> {
    let place = quantile_places(&values, weights);
    move |share| values[place(share)]
}

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    let tau = spec.tau.clone();
    let inside = tau.first() > Some(&0.0) && tau.last() < Some(&1.0);
    require(inside && tau.is_sorted_by(|a, b| a < b), "`tau` must rise, between 0 and 1.")?;
    require(labels.targets.len() == labels.rows, "Quantiles need one response.")?;
    let value = |row: usize| labels.targets[row] - labels.offset.get(row).unwrap_or(&0.0);
    let weights: Vec<f64> = (0..labels.rows).map(|row| labels.weight(row)).collect();
    let quantile = quantiles((0..labels.rows).map(value).collect(), &weights);
    let (median, mut spread) = (quantile(0.5), (quantile(0.9) - quantile(0.1)) / 2.5);
    if spread == 0.0 {
        spread = labels.mean(|row| (value(row) - median).abs()).max(1e-300);
    }
    let mut null = NullModel::centred_at(vec![0.0; tau.len()]);
    if spec.standardize {
        null.centre = tau.iter().map(|&share| quantile(share)).collect();
        null.scale.fill(spread);
    }
    Ok(Box::new(Quantile { targets: Targets::new(labels), tau, spread, null }))
}

impl Head for Quantile {
    fn null_model(&self) -> NullModel {
        self.null.clone()
    }

    fn select(&mut self, rows: &[u32]) {
        self.targets.select(rows);
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let (Targets { values, weights, .. }, width) = (&self.targets, self.tau.len());
        let (spread, mut loss) = (self.spread, 0.0);
        for (at, (output, derivative)) in batch.outputs.iter().zip(batch.gradient).enumerate() {
            let (row, tau) = (at / width, self.tau[at % width]);
            let excess = (output - values[row]) / spread;
            loss += weights[row] * (ROUNDING * softplus(excess / ROUNDING) - tau * excess);
            *derivative = weights[row] * (logistic(excess / ROUNDING) - tau) / spread;
        }
        loss
    }

    /// The loss is straight almost everywhere. On average it bends by the residuals' density.
    fn curvature(&mut self, outputs: &[f64], _: &[f64], _: &[f64], output: usize) -> Vec<f64> {
        let (Targets { values, weights, .. }, tau) = (&self.targets, self.tau[output]);
        let fitted = outputs[output..].iter().step_by(self.tau.len());
        let residuals = values.iter().zip(fitted).map(|(value, fitted)| value - fitted);
        let quantile = quantiles(residuals.collect(), weights);
        let (band, spread) = (0.5 * tau.min(1.0 - tau), self.spread);
        let width = (quantile(tau + band) - quantile(tau - band)).max(1e-3 * spread);
        weights.iter().map(|weight| weight * 2.0 * band / width / spread).collect()
    }

    fn save(&mut self, _: &[f64], _: &[f64]) -> SavedHead {
        SavedHead::default()
    }
}

pub fn restore(_: &SavedHead) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(Transform(|values: &mut [f64], width: usize| {
        values.chunks_exact_mut(width).for_each(|row| row.sort_unstable_by(f64::total_cmp));
    })))
}
