//! Probabilities from logits that are laid out cell by cell, with rows adjacent.

use crate::real::{Real, add_scaled, fast_ln};

/// A softmax for each row, over its cells and one more outcome whose logit is zero.
#[derive(Clone, Default)]
pub struct RowSoftmax {
    /// By row: minus the log probability of that further outcome.
    pub log_total: Vec<f64>,
    total: Vec<f64>,
}

impl RowSoftmax {
    /// Replaces cells x rows logits by probabilities.
    #[inline(always)]
    pub fn apply(&mut self, logits: &mut [f64], rows: usize) {
        let Self { log_total: top, total } = self;
        top.clear();
        top.resize(rows, 0.0);
        total.resize(rows, 0.0);
        for cell in logits.chunks_exact(rows) {
            for (top, &logit) in top.iter_mut().zip(cell) {
                *top = top.max(logit);
            }
        }
        for (total, top) in total.iter_mut().zip(&*top) {
            *total = (-top).fast_exp();
        }
        for cell in logits.chunks_exact_mut(rows) {
            for ((logit, top), total) in cell.iter_mut().zip(&*top).zip(&mut *total) {
                *logit = (*logit - top).fast_exp();
                *total += *logit;
            }
        }
        for (top, total) in top.iter_mut().zip(&mut *total) {
            // Zero times the total passes on a NaN, which the logarithm would hide.
            (*top, *total) = (*top + fast_ln(*total) + 0.0 * *total, 1.0 / *total);
        }
        for cell in logits.chunks_exact_mut(rows) {
            for (share, per_total) in cell.iter_mut().zip(&*total) {
                *share *= per_total;
            }
        }
    }
}

/// Shares out each row's cumulative hazard `totals` among causes, in proportion to `cells`.
#[inline(always)]
pub fn share_out(cells: &mut [f64], totals: &[f64], scratch: &mut [f64]) {
    if cells.len() == totals.len() {
        return cells.copy_from_slice(totals);
    }
    scratch.fill(1e-300);
    for cell in cells.chunks_exact(totals.len()) {
        add_scaled(scratch, 1.0, cell);
    }
    for cell in cells.chunks_exact_mut(totals.len()) {
        for ((value, total), all) in cell.iter_mut().zip(totals).zip(&*scratch) {
            *value *= total / all;
        }
    }
}
