//! Cox's negative log partial likelihood and its gradient.
//!
//! Ordinary scores take running sums. When those would underflow or cancel, the same terms are
//! computed from logarithms in a tree, which is exact at any spread.

use super::log_tree::LogTree;
use super::risk_sets::{RiskSets, last_survived};
use crate::real::{Real, dot, fast_ln, larger, log_add, reduce, vectorised};
use std::ops::Range;

/// A risk set under this share of what was added and taken away has lost too many digits.
const CANCELLATION: f64 = 1e-7;
const UNDERFLOW: f64 = 1e-200;

#[derive(Clone, Default)]
pub struct PartialLikelihood {
    pub sets: RiskSets,
    /// By slot: the risk of its survivors, and of its events.
    risk: Vec<[f64; 2]>,
    /// By slot: the hazard met by a survivor, and by one of its events.
    hazard: Vec<[f64; 2]>,
    /// By slot: the logarithm of the unit of `risk`. Empty when all have `common_unit`.
    units: Vec<f64>,
    common_unit: f64,
    entering: Vec<f64>,
    terms: Vec<f64>,
    logs: Vec<f64>,
    tree: LogTree,
}

impl PartialLikelihood {
    pub fn evaluate(&mut self, scores: &[f64], gradient: &mut [f64]) -> f64 {
        if self.sets.term_slot.is_empty() {
            gradient.fill(0.0);
            return 0.0;
        }
        let top = vectorised!(reduce(scores, scores, f64::MIN, |score, _| score, larger));
        self.common_unit = top;
        self.units.clear();
        let weights = &self.sets.weight;
        vectorised!({
            // A local copy, which the loop can keep in a register.
            let unit = top;
            for ((risk, score), weight) in gradient.iter_mut().zip(scores).zip(weights) {
                *risk = weight * (score - unit).fast_exp();
            }
        });
        let loss = self.running_risks(gradient).then(|| self.sum_terms()).flatten();
        let Some(loss) = loss else {
            return self.evaluate_in_logs(scores, gradient);
        };
        self.running_gradient(gradient);
        let events = &self.sets.event_weight;
        loss + vectorised!(reduce(scores, events, 0.0, |score, w| w * (top - score), |a, b| a + b))
    }

    /// The logarithm of the baseline hazard at a slot, as of the last evaluation.
    pub fn log_hazard(&self, slot: usize) -> f64 {
        self.hazard[slot][0].ln() - self.units.get(slot).unwrap_or(&self.common_unit)
    }

    /// Fills `risk`, and says whether it can be trusted.
    fn running_risks(&mut self, row_risks: &[f64]) -> bool {
        let sets = &self.sets;
        refill(&mut self.risk, sets.keys.len(), [0.0; 2]);
        let cells = self.risk.as_flattened_mut();
        for (&cell, risk) in sets.cell.iter().zip(row_risks) {
            cells[cell as usize] += risk;
        }
        for slots in &sets.strata {
            let mut later = 0.0;
            for [survivors, events] in self.risk[slots.clone()].iter_mut().rev() {
                let leaving = *survivors + *events;
                *survivors += later;
                later += leaving;
            }
        }
        if sets.entry.is_empty() {
            return true;
        }
        refill(&mut self.entering, sets.keys.len(), 0.0);
        for (&slot, risk) in sets.entry.iter().zip(row_risks) {
            self.entering[slot as usize] += risk;
        }
        let mut trusted = true;
        for slots in &sets.strata {
            let mut absent = 0.0;
            for slot in slots.clone().skip(1).rev() {
                absent += self.entering[slot];
                let [survivors, events] = &mut self.risk[slot];
                *survivors = (*survivors - absent).max(0.0);
                trusted &= *survivors + *events >= CANCELLATION * absent;
            }
        }
        trusted
    }

    /// Sums the terms over `risk` and fills `hazard`, unless a risk set has underflowed.
    fn sum_terms(&mut self) -> Option<f64> {
        let sets = &self.sets;
        self.terms.clear();
        self.terms.extend(sets.term_slot.iter().zip(&sets.term_share).map(|(&slot, share)| {
            let [survivors, events] = self.risk[slot as usize];
            survivors + share * events
        }));
        self.logs.resize(self.terms.len(), 0.0);
        let (terms, logs, weights) =
            (&mut self.terms[..], &mut self.logs[..], &sets.term_weight[..]);
        let (loss, sound) = vectorised!({
            let mut sound = true;
            for ((term, log), weight) in terms.iter_mut().zip(&mut *logs).zip(weights) {
                sound &= *term > UNDERFLOW;
                (*log, *term) = (fast_ln(*term), weight / *term);
            }
            (dot(logs, weights), sound)
        });
        refill(&mut self.hazard, sets.keys.len(), [0.0; 2]);
        for ((&slot, share), step) in sets.term_slot.iter().zip(&sets.term_share).zip(&self.terms) {
            let hazard = &mut self.hazard[slot as usize];
            *hazard = [hazard[0] + step, hazard[1] + share * step];
        }
        sound.then_some(loss)
    }

    /// Turns each row's risk into its gradient: risk times the hazard it met, less its event.
    fn running_gradient(&mut self, gradient: &mut [f64]) {
        let (sets, met) = (&self.sets, &mut self.risk);
        for slots in &sets.strata {
            let mut earlier = 0.0;
            for (met, hazard) in met[slots.clone()].iter_mut().zip(&self.hazard[slots.clone()]) {
                *met = [earlier + hazard[0], earlier + hazard[1]];
                earlier = met[0];
            }
        }
        let cells = met.as_flattened();
        let rows = gradient.iter_mut().zip(&sets.cell).zip(&sets.event_weight);
        if sets.entry.is_empty() {
            return rows.for_each(|((value, &cell), event)| {
                *value = *value * cells[cell as usize] - event
            });
        }
        for (((value, &cell), event), &slot) in rows.zip(&sets.entry) {
            *value = *value * (cells[cell as usize] - cells[2 * slot as usize]) - event;
        }
    }

    /// The slots at which a row is at risk and has no event.
    fn survived(&self, row: usize) -> Range<usize> {
        let sets = &self.sets;
        let last = last_survived(sets.cell[row]) as usize;
        let opening = || sets.strata[sets.strata.partition_point(|slots| slots.end <= last)].start;
        sets.entry.get(row).map_or_else(opening, |&slot| slot as usize) + 1..last + 1
    }

    fn event_slot(&self, row: usize) -> Option<usize> {
        let cell = self.sets.cell[row] as usize;
        (cell % 2 == 1).then_some(cell / 2)
    }

    fn evaluate_in_logs(&mut self, scores: &[f64], gradient: &mut [f64]) -> f64 {
        let slots = self.sets.keys.len();
        self.tree.reset(slots);
        refill(&mut self.risk, slots, [f64::NEG_INFINITY; 2]);
        for (row, log_risk) in gradient.iter_mut().enumerate() {
            *log_risk = scores[row] + self.sets.weight[row].ln();
            self.tree.add(self.survived(row), *log_risk);
            if let Some(slot) = self.event_slot(row) {
                self.risk[slot][1] = log_add(self.risk[slot][1], *log_risk);
            }
        }
        self.tree.push_down();
        for (risk, &survivors) in self.risk.iter_mut().zip(&*self.tree.leaves()) {
            let unit = survivors.max(risk[1]).max(f64::MIN);
            *risk = [(survivors - unit).exp(), (risk[1] - unit).exp()];
            self.units.push(unit);
        }
        let mut loss = self.sum_terms().unwrap_or(f64::NAN);
        for slot in 0..slots {
            self.tree.leaves()[slot] = self.log_hazard(slot);
        }
        self.tree.pull_up();
        for (row, value) in gradient.iter_mut().enumerate() {
            let log_risk = *value;
            *value = (log_risk + self.tree.sum(self.survived(row))).exp();
            if let Some(slot) = self.event_slot(row) {
                let (unit, weight) = (self.units[slot], self.sets.weight[row]);
                *value += (log_risk - unit).exp() * self.hazard[slot][1] - weight;
                loss += weight * (unit - scores[row]);
            }
        }
        loss
    }
}

fn refill<V: Clone>(values: &mut Vec<V>, len: usize, value: V) {
    values.clear();
    values.resize(len, value);
}
