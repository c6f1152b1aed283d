//! Cross-entropy over several classes, with one output each. The target is the class's number.

use super::targets::{Targets, Transform};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::{Real, fast_ln, larger, vectorised};
use std::sync::Arc;

#[derive(Clone)]
struct Softmax {
    targets: Targets,
    standardize: bool,
}

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    let known =
        labels.targets.iter().all(|&class| class >= 0.0 && (class as usize) < labels.levels);
    require(known && labels.targets.len() == labels.rows, "A class is not one of the levels.")?;
    Ok(Box::new(Softmax { targets: Targets::new(labels), standardize: spec.standardize }))
}

/// Turns each row into probabilities, and reports the logarithm of its normaliser.
fn normalise(values: &mut [f64], classes: usize, log_totals: &mut [f64]) {
    for (row, top) in values.chunks_exact_mut(classes).zip(&mut *log_totals) {
        *top = row.iter().copied().fold(f64::MIN, larger);
        row.iter_mut().for_each(|value| *value -= *top);
    }
    vectorised!(for value in values.iter_mut() {
        *value = value.fast_exp();
    });
    for (row, log_total) in values.chunks_exact_mut(classes).zip(log_totals) {
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|value| *value /= total);
        *log_total += fast_ln(total);
    }
}

impl Head for Softmax {
    fn null_model(&self) -> NullModel {
        let labels = &self.targets.labels;
        let mut totals = vec![0.0; labels.levels];
        for (row, &class) in labels.targets.iter().enumerate() {
            totals[class as usize] += labels.weight(row);
        }
        let all: f64 = totals.iter().sum();
        let log_share =
            |total: &f64| if self.standardize { (total / all).max(1e-9).ln() } else { 0.0 };
        NullModel::centred_at(totals.iter().map(log_share).collect())
    }

    fn select(&mut self, rows: &[u32]) {
        self.targets.select(rows);
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let Targets { labels, values, weights, terms } = &mut self.targets;
        batch.gradient.copy_from_slice(batch.outputs);
        normalise(batch.gradient, labels.levels, terms);
        let mut loss = 0.0;
        for (row, gradient) in batch.gradient.chunks_exact_mut(labels.levels).enumerate() {
            let class = values[row] as usize;
            loss += weights[row] * (terms[row] - batch.outputs[row * labels.levels + class]);
            gradient[class] -= 1.0;
            gradient.iter_mut().for_each(|derivative| *derivative *= weights[row]);
        }
        loss
    }

    fn curvature(&mut self, _: &[f64], _: &[f64], gradient: &[f64], output: usize) -> Vec<f64> {
        let Targets { labels, weights, .. } = &self.targets;
        // The gradient's size is w p or w (1 - p), and either gives w p (1 - p).
        let sizes = gradient.chunks_exact(labels.levels).map(|row| row[output].abs());
        let bend = |(size, &weight): (f64, &f64)| larger(size - size * (size / weight), 0.0);
        sizes.zip(weights).map(|row| if *row.1 > 0.0 { bend(row) } else { 0.0 }).collect()
    }

    fn save(&mut self, _: &[f64], _: &[f64]) -> SavedHead {
        SavedHead::default()
    }
}

pub fn restore(_: &SavedHead) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(Transform(|values: &mut [f64], classes: usize| {
        normalise(values, classes, &mut vec![0.0; values.len() / classes]);
    })))
}
