//! With many columns for the data at hand, quietens those that show no sign of mattering.
//!
//! Each input is multiplied by the chance that its column is real, given its score test against
//! the null model and a prior that the data can support only so many columns.

use super::Job;

use crate::head::{Batch, Head};
use crate::linalg::{Layout, Write, multiply};
use crate::real::{Real, logistic};
use ndarray::{Array2, Axis};

/// The prior expects one real column for this many events, or rows if there is no censoring.
const EVENTS_PER_COLUMN: f64 = 2.0;
/// The prior variance of a real column's z, beyond that of noise.
const SIGNAL: f64 = 9.0;

/// By base input: a factor from 0 to 1. Only `rows` are looked at, so held-out rows stay unseen.
pub fn relevance<T: Real>(job: &Job<T>, head: &mut dyn Head, rows: &[u32]) -> Vec<f64> {
    let columns = job.features.encoder.base_width();
    let prior = job.labels.events(rows) as f64 / EVENTS_PER_COLUMN / columns as f64;
    if prior >= 1.0 || !job.spec.gates.is_some_and(|gates| gates.screening) {
        return vec![1.0; columns];
    }
    let chance = |squares: ndarray::ArrayView1<f64>| {
        let evidence =
            squares.mapv(|square| 0.5 * (square * SIGNAL / (1.0 + SIGNAL) - SIGNAL.ln_1p()));
        let strongest = evidence.fold(f64::MIN, |a, &b| a.max(b));
        let mean =
            strongest + evidence.mapv(|value| (value - strongest).exp()).mean().unwrap_or(1.0).ln();
        logistic(mean + (prior / (1.0 - prior)).ln())
    };
    let mut factors: Vec<f64> =
        squared_scores(job, head, rows).rows().into_iter().map(chance).collect();
    factors.truncate(columns);
    let top = factors.iter().copied().fold(1e-30, f64::max);
    factors.iter_mut().for_each(|factor| *factor /= top);
    factors
}

/// Inputs x scores: the squared z of each input against the null model's residuals.
fn squared_scores<T: Real>(job: &Job<T>, head: &mut dyn Head, rows: &[u32]) -> Array2<f64> {
    let (null, width) = (&job.null, job.network.inputs());
    let mut outputs = null.centre.repeat(rows.len());
    for (outputs, &row) in outputs.chunks_exact_mut(null.centre.len()).zip(rows) {
        let offset = job.labels.offset.get(row as usize).unwrap_or(&0.0);
        outputs[..null.scores].iter_mut().for_each(|output| *output += offset);
    }
    let (mut gradient, shared_gradient) = (vec![0.0; outputs.len()], &mut null.shared.clone());
    head.select(rows);
    head.loss(Batch {
        outputs: &outputs,
        shared: &null.shared,
        gradient: &mut gradient,
        shared_gradient,
    });
    let mut residuals = Layout::RowMajor
        .view(&gradient, rows.len(), null.centre.len())
        .slice(ndarray::s![.., ..null.scores])
        .to_owned();
    for (mut column, scale) in residuals.columns_mut().into_iter().zip(&null.scale) {
        let mean = column.mean().unwrap_or(0.0);
        column.mapv_inplace(|residual| (residual - mean) * scale);
        let spread = column.std(0.0).max(1e-300);
        column /= spread;
    }
    let mut scores = Array2::zeros((width, null.scores));
    let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
    let mut inputs = vec![T::zero(); 64 * width];
    for (rows, residuals) in rows.chunks(64).zip(residuals.axis_chunks_iter(Axis(0), 64)) {
        job.features.fill(job.x, rows, &mut inputs[..rows.len() * width]);
        let inputs = job.features.layout().view(&inputs, rows.len(), width).mapv(T::wide);
        multiply(scores.view_mut(), Write::Add, inputs.t(), residuals);
        for row in inputs.rows() {
            for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(row) {
                (*sum, *square) = (*sum + value, *square + value * value);
            }
        }
    }
    for (mut scores, (sum, square)) in scores.rows_mut().into_iter().zip(sums.iter().zip(squares)) {
        let variation = square - sum * sum / rows.len() as f64;
        scores.mapv_inplace(|score| if variation > 1e-9 { score * score / variation } else { 0.0 });
    }
    scores
}
