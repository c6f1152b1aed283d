//! Half the Poisson deviance. Outputs are the logarithms of means.

use super::targets::{Targets, Transform};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::{Real, dot, exp_up_to, fast_ln, larger, vectorised};
use std::sync::Arc;

/// The logarithm of a mean beyond any count.
const KNEE: f64 = 45.0;

#[derive(Clone)]
struct Poisson(Targets);

pub fn build(labels: Arc<Labels>, _: &HeadSpec) -> Result<Box<dyn Head>> {
    let counts = labels.targets.iter().all(|&target| (0.0..1e18).contains(&target));
    require(counts && !labels.targets.is_empty(), "Counts must be from 0 to 1e18.")?;
    Ok(Box::new(Poisson(Targets::new(labels))))
}

impl Head for Poisson {
    fn null_model(&self) -> NullModel {
        let (labels, typical) = (&self.0.labels, self.0.labels.mean_offset());
        let exposure =
            labels.mean(|row| (labels.offset.get(row).unwrap_or(&0.0) - typical).fast_exp());
        let log_rate =
            |counts: &[f64]| (labels.mean(|row| counts[row]) / exposure).max(1e-300).ln();
        NullModel::centred_at(labels.target_columns().map(|all| log_rate(all) - typical).collect())
    }

    fn select(&mut self, rows: &[u32]) {
        self.0.select(rows);
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let Targets { values, weights, terms, .. } = &mut self.0;
        let known = batch.outputs.iter().zip(&*values).zip(&*weights);
        vectorised!({
            for ((term, derivative), ((&output, &count), weight)) in
                terms.iter_mut().zip(batch.gradient).zip(known)
            {
                let (mean, rise) = exp_up_to(output, KNEE);
                *term = mean - count + count * (fast_ln(larger(count, 1e-300)) - output);
                *derivative = weight * (rise - count);
            }
            dot(terms, weights)
        })
    }

    fn curvature(&mut self, outputs: &[f64], _: &[f64], _: &[f64], output: usize) -> Vec<f64> {
        self.0.weighted(outputs, output, |log_mean| exp_up_to(log_mean, KNEE).1)
    }

    fn save(&mut self, _: &[f64], _: &[f64]) -> SavedHead {
        SavedHead::default()
    }
}

pub fn restore(_: &SavedHead) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(Transform(|values: &mut [f64], _| {
        values.iter_mut().for_each(|value| *value = value.fast_exp());
    })))
}
