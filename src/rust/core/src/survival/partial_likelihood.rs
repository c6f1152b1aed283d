//! Cox's negative log partial likelihood and its gradient.
//!
//! Ordinary scores take running sums. When those would underflow or cancel, the same terms are
//! computed from logarithms in a tree, which is exact at any spread.

mod in_logs;

use super::log_tree::LogTree;
use super::risk_sets::RiskSets;
use crate::parallel;
use crate::real::{Real, dot, fast_ln, larger, reduce, vectorised};

/// A risk set under this share of what was added and taken away has lost too many digits.
const CANCELLATION: f64 = 1e-7;
const UNDERFLOW: f64 = 1e-200;
/// Rows or terms that a thread takes at a time.
const CHUNK: usize = 1 << 15;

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
    /// By slot: what concerns the rows that linger after it.
    lingering: Vec<f64>,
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
        self.units.clear();
        let top = self.row_risks(scores, gradient);
        self.common_unit = top;
        let loss = self.running_risks(gradient).then(|| self.sum_terms()).flatten();
        let Some(loss) = loss else {
            return self.evaluate_in_logs(scores, gradient);
        };
        self.running_gradient(gradient);
        let events = &self.sets.event_weight;
        loss + vectorised!(reduce(scores, events, 0.0, |score, w| w * (top - score), |a, b| a + b))
    }

    /// Writes each row's weighted risk, and gives the logarithm of their unit.
    fn row_risks(&self, scores: &[f64], risks: &mut [f64]) -> f64 {
        let top = vectorised!(reduce(scores, scores, f64::MIN, |score, _| score, larger));
        parallel::each(risks.chunks_mut(CHUNK).zip(scores.chunks(CHUNK)).enumerate(), |part| {
            let (index, (risks, scores)) = part;
            let rows = risks.iter_mut().zip(scores).zip(&self.sets.weight[index * CHUNK..]);
            vectorised!({
                let unit = top;
                for ((risk, score), weight) in rows {
                    *risk = weight * (score - unit).fast_exp();
                }
            });
        });
        top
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
        if !sets.lingering.is_empty() {
            refill(&mut self.lingering, sets.keys.len(), 0.0);
            for ((&cell, share), risk) in sets.cell.iter().zip(&sets.lingering).zip(row_risks) {
                self.lingering[cell as usize / 2] += share * risk;
            }
            for slots in &sets.strata {
                let mut earlier = 0.0;
                for slot in slots.clone() {
                    self.risk[slot][0] += sets.observed[slot] * earlier;
                    earlier += self.lingering[slot];
                }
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
        self.terms.resize(sets.term_slot.len(), 0.0);
        self.logs.resize(sets.term_slot.len(), 0.0);
        let parts = self.terms.chunks_mut(CHUNK).zip(self.logs.chunks_mut(CHUNK)).enumerate();
        parallel::each(parts, |(index, (terms, logs))| {
            let first = index * CHUNK;
            let own = sets.term_slot[first..].iter().zip(&sets.term_share[first..]);
            for (term, (&slot, share)) in terms.iter_mut().zip(own) {
                let [survivors, events] = self.risk[slot as usize];
                *term = survivors + share * events;
            }
            // A risk set that has underflowed makes the loss NaN.
            let terms = terms.iter_mut().zip(logs).zip(&sets.term_weight[first..]);
            vectorised!(for ((term, log), weight) in terms {
                *log = fast_ln(*term) + if *term > UNDERFLOW { 0.0 } else { f64::NAN };
                *term = weight / *term;
            });
        });
        let loss = vectorised!(dot(&self.logs, &sets.term_weight));
        refill(&mut self.hazard, sets.keys.len(), [0.0; 2]);
        for ((&slot, share), step) in sets.term_slot.iter().zip(&sets.term_share).zip(&self.terms) {
            let hazard = &mut self.hazard[slot as usize];
            *hazard = [hazard[0] + step, hazard[1] + share * step];
        }
        (!loss.is_nan()).then_some(loss)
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
        if !sets.lingering.is_empty() {
            for slots in &sets.strata {
                let mut later = 0.0;
                for slot in slots.clone().rev() {
                    self.lingering[slot] = later;
                    later += sets.observed[slot] * self.hazard[slot][0];
                }
            }
            return rows.enumerate().for_each(|(row, ((value, &cell), event))| {
                let missed = sets.entry.get(row).map_or(0.0, |&slot| cells[2 * slot as usize]);
                let after = sets.lingering[row] * self.lingering[cell as usize / 2];
                *value = *value * (cells[cell as usize] - missed + after) - event;
            });
        }
        if sets.entry.is_empty() {
            return rows.for_each(|((value, &cell), event)| {
                *value = *value * cells[cell as usize] - event
            });
        }
        for (((value, &cell), event), &slot) in rows.zip(&sets.entry) {
            *value = *value * (cells[cell as usize] - cells[2 * slot as usize]) - event;
        }
    }
}

fn refill<V: Clone>(values: &mut Vec<V>, len: usize, value: V) {
    values.clear();
    values.resize(len, value);
}
