//! The piecewise-exponential likelihood. A logit is the log of an interval's cumulative hazard.

use super::binned::{Rows, Rule, interval_of, overlap};
use crate::real::{Real, bounded_exp, clamp, sum, vectorised};

#[derive(Clone, Default)]
pub struct Piecewise {
    terms: Vec<f64>,
    /// Changes to the gradient, with their places.
    corrections: Vec<(usize, f64)>,
}

impl Piecewise {
    /// An event known only to lie in a window of total hazard x has likelihood 1 - exp(-x) there,
    /// where one at its end has x exp(-x). Gives what that adds to the loss.
    fn widen_events(&mut self, rows: &Rows, logits: &[f64]) -> f64 {
        let (count, causes, mut loss) = (rows.count(), rows.grid.causes, 0.0);
        self.corrections.clear();
        for (row, _, weight) in rows.events() {
            let Some(&window) = rows.window.get(row) else { break };
            let first = interval_of(rows.exit[row]) * causes;
            let places = (first..first + causes).map(|cell| cell * count + row);
            let x = window * places.clone().map(|at| bounded_exp(logits[at]).0).sum::<f64>();
            let (value, slope) = match -(-x).exp_m1() {
                _ if x < 1e-5 => (x / 2.0, 0.5),
                chance => (x + (chance / x).ln(), 1.0 / chance - 1.0 / x),
            };
            loss -= weight * value;
            let change = |at: usize| (at, -weight * slope * window * bounded_exp(logits[at]).1);
            self.corrections.extend(places.map(change));
        }
        loss
    }
}

impl Rule for Piecewise {
    const DISCRETE: bool = false;

    fn new(_: bool) -> Self {
        Self::default()
    }

    fn logits_from_hazards(values: &mut [f64], _: usize) {
        values.iter_mut().for_each(|value| *value = value.ln());
    }

    fn hazards_from_logits(values: &mut [f64], _: usize, _: usize) {
        vectorised!(for value in values {
            *value = clamp(*value, -300.0, 300.0).fast_exp();
        });
    }

    fn loss(&mut self, rows: &Rows, logits: &mut [f64]) -> f64 {
        let log_width = |row: usize| rows.grid.width(interval_of(rows.exit[row])).ln();
        let events: f64 =
            rows.events().map(|(row, at, weight)| weight * (log_width(row) - logits[at])).sum();
        let widened = self.widen_events(rows, logits);
        self.terms.clear();
        self.terms.resize(rows.count(), 0.0);
        vectorised!(for (cell, logits) in logits.chunks_exact_mut(rows.count()).enumerate() {
            let interval = (cell / rows.grid.causes) as f64;
            let spans = rows.entry.iter().zip(rows.exit).zip(rows.weight);
            for ((logit, term), ((&entry, &exit), weight)) in
                logits.iter_mut().zip(&mut self.terms).zip(spans)
            {
                let exposure = weight * overlap(entry, exit, interval);
                let (hazard, derivative) = bounded_exp(*logit);
                *term += exposure * hazard;
                *logit = exposure * derivative;
            }
        });
        rows.events().for_each(|(_, at, weight)| logits[at] -= weight);
        self.corrections.iter().for_each(|&(at, change)| logits[at] += change);
        events + widened + sum(&self.terms)
    }
}
