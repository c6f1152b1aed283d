//! The risk sets of a batch, laid out once so that each likelihood is a few linear sweeps.
//!
//! Each distinct event time of a stratum is a slot, in order, after one opening slot that has no
//! events. A slot has two cells: the even one for rows that leave after its events, and the odd
//! one for those events.

use super::timeline::{Timeline, stratum_of};
use crate::labels::Labels;
use crate::real::vectorised;
use crate::sorting::sort_places;
use serde::Deserialize;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ties {
    #[default]
    Efron,
    Breslow,
}

#[derive(Clone, Default)]
pub struct RiskSets {
    /// By row: the cell in which it leaves.
    pub cell: Vec<u32>,
    /// By row: the last slot before it enters. Empty without delayed entry.
    pub entry: Vec<u32>,
    pub weight: Vec<f64>,
    /// By row: its weight if it is an event, else zero.
    pub event_weight: Vec<f64>,
    /// Fine and Gray's sets keep a row after its competing event, with its `lingering` times the
    /// slot's `observed` as a further weight. Otherwise both are empty.
    pub lingering: Vec<f64>,
    pub observed: Vec<f64>,
    /// By slot: its key on the timeline.
    pub keys: Vec<u64>,
    /// By stratum: its slots, the opening one first.
    pub strata: Vec<Range<usize>>,
    /// Each term is weight * ln(risk of the slot's survivors + share * risk of its events).
    pub term_slot: Vec<u32>,
    pub term_share: Vec<f64>,
    pub term_weight: Vec<f64>,
    order: Vec<(u64, u32)>,
}

/// One cause's events among all rows.
#[derive(Clone, Copy)]
pub struct Events<'a> {
    pub labels: &'a Labels,
    pub timeline: &'a Timeline,
    pub cause: u32,
    pub ties: Ties,
    /// By row: the chance of being under observation at its time, if competing rows linger.
    pub observed: &'a [f64],
}

impl RiskSets {
    pub fn select(&mut self, events: Events, rows: &[u32]) {
        let Events { labels, timeline, cause, ties, observed } = events;
        self.weight.clear();
        self.weight.extend(rows.iter().map(|&row| labels.weight(row as usize)));
        if labels.transitions.is_some() {
            for (weight, &row) in self.weight.iter_mut().zip(rows) {
                *weight *= f64::from(labels.at_risk(row as usize, cause as usize - 1));
            }
        }
        // Two loops, so that the first has no branch to keep its cache misses from overlapping.
        self.event_weight.clear();
        self.event_weight.extend(rows.iter().map(|&row| f64::from(labels.status[row as usize])));
        vectorised!(for (value, weight) in self.event_weight.iter_mut().zip(&self.weight) {
            *value = weight * f64::from(*value == f64::from(cause));
        });
        self.sort(&timeline.exit, rows);
        self.lay_out_slots(ties);
        if !timeline.entry.is_empty() {
            self.sort(&timeline.entry, rows);
            self.place_entries();
        }
        if !observed.is_empty() {
            self.place_competing(&labels.competing, observed, rows);
        }
    }

    fn place_competing(&mut self, competing: &[u32], observed: &[f64], rows: &[u32]) {
        self.lingering.clear();
        self.observed.clear();
        self.observed.resize(self.keys.len(), 0.0);
        for (&row, &cell) in rows.iter().zip(&self.cell) {
            let chance = observed[row as usize];
            self.lingering.push(f64::from(competing[row as usize]) / chance);
            if cell % 2 == 1 {
                self.observed[cell as usize / 2] = chance;
            }
        }
    }

    fn sort(&mut self, keys: &[u64], rows: &[u32]) {
        self.order.clear();
        self.order.extend(rows.iter().map(|&row| keys[row as usize]).zip(0..));
        sort_places(&mut self.order);
    }

    fn lay_out_slots(&mut self, ties: Ties) {
        self.cell.resize(self.order.len(), 0);
        self.keys.clear();
        self.strata.clear();
        self.term_slot.clear();
        self.term_share.clear();
        self.term_weight.clear();
        for stratum in self.order.chunk_by(|a, b| stratum_of(a.0) == stratum_of(b.0)) {
            let opening = self.keys.len();
            self.keys.push(stratum[0].0 >> 32 << 32);
            for tied in stratum.chunk_by(|a, b| a.0 == b.0) {
                let weights = tied.iter().map(|pair| self.event_weight[pair.1 as usize]);
                let (count, weight) = weights.fold((0, 0.0), |(count, total), weight| {
                    (count + u32::from(weight > 0.0), total + weight)
                });
                if count > 0 {
                    let terms = if ties == Ties::Efron { count } else { 1 };
                    let each = 1.0 / f64::from(terms);
                    for left in 1..=terms {
                        self.term_slot.push(self.keys.len() as u32);
                        self.term_share.push(f64::from(left) * each);
                        self.term_weight.push(weight * each);
                    }
                    self.keys.push(tied[0].0);
                }
                let even_cell = 2 * (self.keys.len() as u32 - 1);
                for &(_, at) in tied {
                    self.cell[at as usize] =
                        even_cell + u32::from(self.event_weight[at as usize] > 0.0);
                }
            }
            self.strata.push(opening..self.keys.len());
        }
    }

    fn place_entries(&mut self) {
        self.entry.resize(self.order.len(), 0);
        let mut slot = 0;
        for &(key, at) in &self.order {
            while self.keys.get(slot + 1).is_some_and(|&next| next <= key) {
                slot += 1;
            }
            // An event is in its own risk set even if its start merged with its stop.
            self.entry[at as usize] = (slot as u32).min(last_survived(self.cell[at as usize]));
        }
    }
}

/// The last slot at which a row in `cell` is at risk and has no event.
pub fn last_survived(cell: u32) -> u32 {
    cell / 2 - cell % 2
}
