//! DeepHit (Lee et al. 2018): a softmax over every interval and cause, and outliving them all.
//!
//! The loss is the likelihood plus a ranking term. For an event of row i, and each row j known to
//! outlive it, that term adds exp((F_j - F_i) / SOFTNESS), where F is the cause's incidence at the
//! end of i's interval. The exponential factors, so two sums for each cell cover all pairs.

use super::binned::{Rows, Rule, interval_of};
use crate::interrupt;
use crate::real::{Real, add_scaled, clamp, fast_ln, sum, vectorised};
use crate::survival::row_softmax::{RowSoftmax, share_out};

const SOFTNESS: f64 = 0.5;
/// The ranking term is this, times the weighted sum over pairs, over the batch's weight.
const RANKING: f64 = 0.2;
/// Keeps the logarithm of a vanished probability finite.
const TINY: f64 = 1e-200;

#[derive(Clone, Default)]
pub struct DeepHit {
    softmax: RowSoftmax,
    /// By cell and row: the loss's derivative in the probability.
    derivatives: Vec<f64>,
    /// By row: the last interval whose events it is known to outlive.
    outlives: Vec<f64>,
    /// By cell: the weighted sum of exp(-F / SOFTNESS) over its events, and of the reciprocal over
    /// those who outlive them.
    pair_sums: Vec<[f64; 2]>,
    scratch: Vec<f64>,
}

/// The ranking term needs a batch whole, so one loss of a full batch can take seconds.
fn check_if_long(rows: usize) {
    if rows > 1 << 14 {
        interrupt::check();
    }
}

impl DeepHit {
    /// The ranking term. Fills `derivatives`.
    #[inline(always)]
    fn rank(&mut self, rows: &Rows, mass: &[f64]) -> f64 {
        let (count, causes) = (rows.count(), rows.grid.causes);
        let (stride, factor) = (causes * count, RANKING / sum(rows.weight).max(TINY));
        self.outlives.clear();
        self.outlives.extend(rows.exit.iter().zip(rows.status).map(|(&exit, &status)| {
            (if status > 0 { interval_of(exit) } else { exit as usize }) as f64 - 1.0
        }));
        let derivatives = &mut self.derivatives;
        derivatives.clear();
        derivatives.extend_from_slice(mass);
        for start in (stride..derivatives.len()).step_by(stride) {
            let (earlier, later) = derivatives.split_at_mut(start);
            add_scaled(&mut later[..stride], 1.0, &earlier[start - stride..]);
        }
        self.pair_sums.clear();
        self.pair_sums.resize(rows.grid.cells(), [0.0; 2]);
        for (row, at, weight) in rows.events() {
            self.scratch[row] = weight * (-derivatives[at] / SOFTNESS).fast_exp();
            self.pair_sums[at / count][0] += self.scratch[row];
        }
        for (cell, (values, sums)) in
            derivatives.chunks_exact_mut(count).zip(&mut self.pair_sums).enumerate()
        {
            check_if_long(count);
            let (interval, pull) = ((cell / causes) as f64, factor / SOFTNESS * sums[0]);
            for ((value, &outlives), &weight) in
                values.iter_mut().zip(&self.outlives).zip(rows.weight)
            {
                let weight = if outlives >= interval { weight } else { 0.0 };
                *value = weight * (*value / SOFTNESS).fast_exp();
            }
            sums[1] = sum(values);
            values.iter_mut().for_each(|value| *value *= pull);
        }
        for (row, at, _) in rows.events() {
            derivatives[at] -=
                factor / SOFTNESS * self.scratch[row] * self.pair_sums[at / count][1];
        }
        // A cell's mass is part of every later incidence.
        for start in (stride..derivatives.len()).step_by(stride).rev() {
            let (earlier, later) = derivatives.split_at_mut(start);
            add_scaled(&mut earlier[start - stride..], 1.0, &later[..stride]);
        }
        factor * self.pair_sums.iter().map(|[events, others]| events * others).sum::<f64>()
    }

    /// The likelihood of censored rows, which survive the unseen share of their last interval too.
    /// Adds to `derivatives`, and leaves in `scratch` each row's sum of probability times derivative
    /// for the outcome that has no cell.
    #[inline(always)]
    fn censored(&mut self, rows: &Rows, mass: &[f64]) -> f64 {
        let (count, causes) = (rows.count(), rows.grid.causes);
        let unseen = |cell: usize, exit: f64| clamp((cell / causes + 1) as f64 - exit, 0.0, 1.0);
        let (beyond, alive) = (&mut self.scratch, &mut self.outlives);
        for ((beyond, alive), log_total) in
            beyond.iter_mut().zip(&mut *alive).zip(&self.softmax.log_total)
        {
            *beyond = (-log_total).fast_exp();
            *alive = *beyond + TINY;
        }
        for (cell, mass) in mass.chunks_exact(count).enumerate() {
            check_if_long(count);
            for ((alive, mass), &exit) in alive.iter_mut().zip(mass).zip(rows.exit) {
                *alive += mass * unseen(cell, exit);
            }
        }
        let mut loss = 0.0;
        for (row, (alive, beyond)) in alive.iter_mut().zip(beyond).enumerate() {
            let weight = if rows.status[row] == 0 { rows.weight[row] } else { 0.0 };
            loss -= weight * fast_ln(*alive);
            *alive = -weight / *alive;
            *beyond *= *alive;
        }
        for (cell, derivatives) in self.derivatives.chunks_exact_mut(count).enumerate() {
            for ((derivative, pull), &exit) in derivatives.iter_mut().zip(&*alive).zip(rows.exit) {
                *derivative += pull * unseen(cell, exit);
            }
        }
        loss
    }
}

impl Rule for DeepHit {
    const CHUNK: usize = 1 << 30;
    const ALWAYS_FLEXIBLE: bool = true;

    fn new(_: bool) -> Self {
        Self::default()
    }

    fn logits_from_hazards(values: &mut [f64], causes: usize) {
        let mut remaining: f64 = values.iter().sum();
        for interval in values.chunks_exact_mut(causes) {
            let total: f64 = interval.iter().sum();
            interval
                .iter_mut()
                .for_each(|value| *value = (*value / total * -(-total).exp_m1()).ln() + remaining);
            remaining -= total;
        }
    }

    /// An interval's cells compete with all that comes later. Only differences of logits are
    /// exponentiated: when nobody outlives the last interval, the logits all grow without bound.
    fn hazards_from_logits(values: &mut [f64], causes: usize, rows: usize) {
        let (mut softmax, mut log_later, mut scratch) =
            (RowSoftmax::default(), vec![0.0; rows], vec![0.0; rows]);
        vectorised!(for interval in values.chunks_exact_mut(causes * rows).rev() {
            for cell in interval.chunks_exact_mut(rows) {
                add_scaled(cell, -1.0, &log_later);
            }
            softmax.apply(interval, rows);
            add_scaled(&mut log_later, 1.0, &softmax.log_total);
            share_out(interval, &softmax.log_total, &mut scratch);
        });
    }

    fn loss(&mut self, rows: &Rows, logits: &mut [f64]) -> f64 {
        let count = rows.count();
        self.scratch.resize(count, 0.0);
        let mut loss: f64 = rows.events().map(|(_, at, weight)| -weight * logits[at]).sum();
        check_if_long(count);
        vectorised!({
            self.softmax.apply(logits, count);
            check_if_long(count);
            loss += self.rank(rows, logits) + self.censored(rows, logits);
            // Through the softmax: probability times (derivative less the mean derivative).
            let mean = &mut self.scratch;
            check_if_long(count);
            for (mass, derivatives) in
                logits.chunks_exact(count).zip(self.derivatives.chunks_exact(count))
            {
                for ((mean, mass), derivative) in mean.iter_mut().zip(mass).zip(derivatives) {
                    *mean += mass * derivative;
                }
            }
            for (row, _, weight) in rows.events() {
                mean[row] -= weight;
                loss += weight * self.softmax.log_total[row];
            }
            for (mass, derivatives) in
                logits.chunks_exact_mut(count).zip(self.derivatives.chunks_exact(count))
            {
                for ((mass, derivative), mean) in mass.iter_mut().zip(derivatives).zip(&*mean) {
                    *mass *= derivative - mean;
                }
            }
        });
        rows.events().for_each(|(_, at, weight)| logits[at] -= weight);
        loss
    }
}
