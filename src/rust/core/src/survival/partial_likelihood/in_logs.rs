//! The same terms from logarithms, for scores of any spread.

use super::{PartialLikelihood, refill};
use crate::real::log_add;
use crate::survival::risk_sets::last_survived;
use std::ops::Range;

impl PartialLikelihood {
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

    /// Adds the rows that linger to the tree's risk sets.
    fn add_lingering(&mut self, log_risks: &[f64]) {
        let (sets, leaves) = (&self.sets, self.tree.leaves());
        refill(&mut self.lingering, sets.keys.len(), f64::NEG_INFINITY);
        for ((&cell, share), log_risk) in sets.cell.iter().zip(&sets.lingering).zip(log_risks) {
            let total = &mut self.lingering[cell as usize / 2];
            *total = log_add(*total, log_risk + share.ln());
        }
        for slots in &sets.strata {
            let mut earlier = f64::NEG_INFINITY;
            for slot in slots.clone() {
                leaves[slot] = log_add(leaves[slot], sets.observed[slot].ln() + earlier);
                earlier = log_add(earlier, self.lingering[slot]);
            }
        }
    }

    /// From the tree's hazards, finds that met by a row that lingers after each slot.
    fn sum_later_hazards(&mut self) {
        let (sets, leaves) = (&self.sets, self.tree.leaves());
        for slots in &sets.strata {
            let mut later = f64::NEG_INFINITY;
            for slot in slots.clone().rev() {
                self.lingering[slot] = later;
                later = log_add(later, sets.observed[slot].ln() + leaves[slot]);
            }
        }
    }

    pub(super) fn evaluate_in_logs(&mut self, scores: &[f64], gradient: &mut [f64]) -> f64 {
        let (slots, lingers) = (self.sets.keys.len(), !self.sets.lingering.is_empty());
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
        if lingers {
            self.add_lingering(gradient);
        }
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
        if lingers {
            self.sum_later_hazards();
        }
        for (row, value) in gradient.iter_mut().enumerate() {
            let (log_risk, mut met) = (*value, self.tree.sum(self.survived(row)));
            if let Some(share) = self.sets.lingering.get(row) {
                met = log_add(met, share.ln() + self.lingering[self.sets.cell[row] as usize / 2]);
            }
            *value = (log_risk + met).exp();
            if let Some(slot) = self.event_slot(row) {
                let (unit, weight) = (self.units[slot], self.sets.weight[row]);
                *value += (log_risk - unit).exp() * self.hazard[slot][1] - weight;
                loss += weight * (unit - scores[row]);
            }
        }
        loss
    }
}
