//! What the heads for means and classes share.

use crate::error::{Result, intact};
use crate::labels::Labels;
use crate::linalg::Layout;
use crate::prediction::{Predictor, Query};
use crate::real::vectorised;
use ndarray::ArrayViewMut2;
use std::sync::Arc;

/// A batch's targets and weights, laid out as its outputs are.
#[derive(Clone)]
pub struct Targets {
    pub labels: Arc<Labels>,
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    /// Scratch space of the same length.
    pub terms: Vec<f64>,
}

impl Targets {
    pub fn new(labels: Arc<Labels>) -> Self {
        Self { labels, values: Vec::new(), weights: Vec::new(), terms: Vec::new() }
    }

    pub fn select(&mut self, rows: &[u32]) {
        self.values.clear();
        self.weights.clear();
        let width = self.labels.target_columns().len();
        for &row in rows {
            for column in 0..width {
                self.values.push(self.labels.targets[column * self.labels.rows + row as usize]);
                self.weights.push(self.labels.weight(row as usize));
            }
        }
        self.terms.resize(self.values.len(), 0.0);
    }

    /// By row: its weight times `bend` of its value of one output.
    pub fn weighted(&self, outputs: &[f64], output: usize, bend: impl Fn(f64) -> f64) -> Vec<f64> {
        let width = self.labels.target_columns().len();
        let rows = outputs.chunks_exact(width).zip(self.weights.chunks_exact(width));
        vectorised!(rows.map(|(row, weights)| weights[0] * bend(row[output])).collect())
    }
}

/// Predicts by transforming the outputs in place. The function also gets the length of a row.
pub struct Transform<F>(pub F);

impl<F: Fn(&mut [f64], usize) + Sync> Predictor for Transform<F> {
    fn predict(&self, outputs: &[f64], _: &Query, mut result: ArrayViewMut2<f64>) -> Result<()> {
        intact(outputs.len() == result.len() && !outputs.is_empty(), "head")?;
        let (mut values, (rows, width)) = (outputs.to_vec(), result.dim());
        self.0(&mut values, width);
        result.assign(&Layout::RowMajor.view(&values, rows, width));
        Ok(())
    }
}
