//! Half the squared error, with each response in units of its own spread.

use super::saved::part;
use super::targets::{Targets, Transform};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::activation::{Activation, Dropout};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::{dot, largest_size, vectorised};
use std::sync::Arc;

#[derive(Clone)]
struct Gaussian {
    targets: Targets,
    null: NullModel,
    output: Activation,
    /// One over the spread, for each of the batch's targets.
    per_spread: Vec<f64>,
}

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    require(!labels.targets.is_empty(), "The response has no columns.")?;
    let mut null = NullModel::centred_at(vec![0.0; labels.target_columns().len()]);
    if spec.standardize && spec.output == Activation::Identity {
        for (at, column) in labels.target_columns().enumerate() {
            let unit = largest_size(column).max(1e-300);
            let value = |row: usize| (column[row] - labels.offset.get(row).unwrap_or(&0.0)) / unit;
            let mean = value(0) + labels.mean(|row| value(row) - value(0));
            let spread = labels.mean(|row| (value(row) - mean).powi(2)).sqrt();
            // A constant response gets a spread so small that no network can move it.
            (null.centre[at], null.scale[at]) =
                (mean * unit, (spread.max(1e-14) * unit).max(1e-300));
        }
    }
    let targets = Targets::new(labels);
    Ok(Box::new(Gaussian { targets, null, output: spec.output, per_spread: Vec::new() }))
}

impl Head for Gaussian {
    fn null_model(&self) -> NullModel {
        self.null.clone()
    }

    fn select(&mut self, rows: &[u32]) {
        self.targets.select(rows);
        let (have, need) = (self.per_spread.len(), self.targets.values.len());
        let spreads = self.null.scale.iter().cycle().take(need.saturating_sub(have));
        self.per_spread.extend(spreads.map(|spread| 1.0 / spread));
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let Targets { values, weights, terms, .. } = &mut self.targets;
        terms.copy_from_slice(batch.outputs);
        self.output.apply(terms, Dropout::default());
        batch.gradient.fill(1.0);
        self.output.backward(batch.gradient, terms, batch.outputs, 0.0);
        let known = values.iter().zip(&*weights).zip(&self.per_spread);
        vectorised!({
            for ((term, derivative), ((target, weight), per_spread)) in
                terms.iter_mut().zip(batch.gradient).zip(known)
            {
                let error = (*term - target) * per_spread;
                *derivative *= weight * error * per_spread;
                *term = error * error;
            }
            0.5 * dot(terms, weights)
        })
    }

    /// Gauss-Newton's, which is exact unless the outputs are squashed.
    fn curvature(&mut self, outputs: &[f64], _: &[f64], _: &[f64], output: usize) -> Vec<f64> {
        let (mut values, mut slopes) = (outputs.to_vec(), vec![1.0; outputs.len()]);
        self.output.apply(&mut values, Dropout::default());
        self.output.backward(&mut slopes, &values, outputs, 0.0);
        let spread = self.null.scale[output];
        self.targets.weighted(&slopes, output, |slope| (slope / spread).powi(2))
    }

    fn save(&mut self, _: &[f64], _: &[f64]) -> SavedHead {
        SavedHead { output: Some(self.output), ..SavedHead::default() }
    }
}

pub fn restore(saved: &SavedHead) -> Result<Box<dyn Predictor>> {
    let output = part(&saved.output, "output")?;
    Ok(Box::new(Transform(move |values: &mut [f64], _| {
        output.apply(values, Dropout::default());
    })))
}
