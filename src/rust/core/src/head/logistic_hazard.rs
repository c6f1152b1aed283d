//! Discrete hazards. A logit is the log odds of a cause against surviving the interval.

use super::binned::{Rows, Rule, interval_of};
use crate::real::{clamp, sum, vectorised};
use crate::survival::row_softmax::{RowSoftmax, share_out};

#[derive(Clone, Default)]
pub struct LogisticHazard {
    /// A censored row counts for the share of its last interval that was seen. The classical
    /// person-period model counts all of it, which understates the hazard.
    partial: bool,
    periods: Vec<f64>,
    terms: Vec<f64>,
    softmax: RowSoftmax,
}

impl Rule for LogisticHazard {
    fn new(flexible: bool) -> Self {
        Self { partial: flexible, ..Self::default() }
    }

    fn logits_from_hazards(values: &mut [f64], causes: usize) {
        for interval in values.chunks_exact_mut(causes) {
            let total: f64 = interval.iter().sum();
            interval.iter_mut().for_each(|value| *value = (*value / total * total.exp_m1()).ln());
        }
    }

    fn hazards_from_logits(values: &mut [f64], causes: usize, rows: usize) {
        let (mut softmax, mut scratch) = (RowSoftmax::default(), vec![0.0; rows]);
        vectorised!(for interval in values.chunks_exact_mut(causes * rows) {
            softmax.apply(interval, rows);
            share_out(interval, &softmax.log_total, &mut scratch);
        });
    }

    fn loss(&mut self, rows: &Rows, logits: &mut [f64]) -> f64 {
        let count = rows.count();
        let events: f64 = rows.events().map(|(_, at, weight)| weight * logits[at]).sum();
        self.periods.clear();
        self.periods.extend(rows.exit.iter().zip(rows.status).map(|(&exit, &status)| {
            let whole = status > 0 || (!self.partial && exit > 0.0);
            if whole { interval_of(exit) as f64 + 1.0 } else { exit }
        }));
        self.terms.clear();
        self.terms.resize(count, 0.0);
        vectorised!(for (interval, cells) in
            logits.chunks_exact_mut(rows.grid.causes * count).enumerate()
        {
            self.softmax.apply(cells, count);
            let at_risk = &mut self.softmax.log_total;
            let known = self.periods.iter().zip(rows.weight);
            for ((term, value), (periods, weight)) in
                self.terms.iter_mut().zip(&mut *at_risk).zip(known)
            {
                let weight = weight * clamp(periods - interval as f64, 0.0, 1.0);
                *term += weight * std::mem::replace(value, weight);
            }
            for cell in cells.chunks_exact_mut(count) {
                for (share, weight) in cell.iter_mut().zip(&*at_risk) {
                    *share *= weight;
                }
            }
        });
        rows.events().for_each(|(_, at, weight)| logits[at] -= weight);
        sum(&self.terms) - events
    }
}
