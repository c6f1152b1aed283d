//! Cross-entropy for one or more yes-or-no responses. Outputs are log odds.

use super::targets::{Targets, Transform};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::{dot, logistic, softplus, vectorised};
use std::sync::Arc;

#[derive(Clone)]
struct Bernoulli {
    targets: Targets,
    standardize: bool,
}

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    let shares = labels.targets.iter().all(|target| (0.0..=1.0).contains(target));
    require(shares && !labels.targets.is_empty(), "Cross-entropy needs a response from 0 to 1.")?;
    Ok(Box::new(Bernoulli { targets: Targets::new(labels), standardize: spec.standardize }))
}

impl Head for Bernoulli {
    fn null_model(&self) -> NullModel {
        let labels = &self.targets.labels;
        let log_odds = |column: &[f64]| {
            let share = labels.mean(|row| column[row]).clamp(1e-9, 1.0 - 1e-9);
            if self.standardize { (share / (1.0 - share)).ln() - labels.mean_offset() } else { 0.0 }
        };
        NullModel::centred_at(labels.target_columns().map(log_odds).collect())
    }

    fn select(&mut self, rows: &[u32]) {
        self.targets.select(rows);
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let Targets { values, weights, terms, .. } = &mut self.targets;
        let known = batch.outputs.iter().zip(&*values).zip(&*weights);
        vectorised!({
            for ((term, derivative), ((&output, target), weight)) in
                terms.iter_mut().zip(batch.gradient).zip(known)
            {
                *term = softplus(output) - target * output;
                *derivative = weight * (logistic(output) - target);
            }
            dot(terms, weights)
        })
    }

    fn curvature(&mut self, outputs: &[f64], _: &[f64], _: &[f64], output: usize) -> Vec<f64> {
        self.targets.weighted(outputs, output, |log_odds| {
            // The smaller probability keeps its digits.
            let rarer = logistic(-log_odds.abs());
            rarer * (1.0 - rarer)
        })
    }

    fn save(&mut self, _: &[f64], _: &[f64]) -> SavedHead {
        SavedHead::default()
    }
}

pub fn restore(_: &SavedHead) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(Transform(|values: &mut [f64], _| {
        values.iter_mut().for_each(|value| *value = logistic(*value));
    })))
}
