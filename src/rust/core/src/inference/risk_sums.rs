//! Sums over risk sets, and their transpose: sums over the time that each row is at risk.
//!
//! A value by slot is a pair, for the rows that survive it and for its events.

use crate::survival::risk_sets::{RiskSets, last_survived};
use std::ops::Range;

/// A risk set under this share of what was added and taken away has lost too many digits.
const CANCELLATION: f64 = 1e-6;

pub struct RiskSums<'a> {
    pub sets: &'a RiskSets,
    /// Whether to use a segment tree, which only ever adds, in place of running sums.
    by_tree: bool,
}

impl<'a> RiskSums<'a> {
    pub fn new(sets: &'a RiskSets, risks: &[f64]) -> Self {
        let mut sums = Self { sets, by_tree: false };
        if !sets.entry.is_empty() {
            let mut totals = Vec::new();
            sums.over_rows(risks.iter().copied(), &mut totals);
            let absent = sums.absent(risks.iter().copied());
            let mut slots = sets.strata.iter().flat_map(|slots| slots.clone().skip(1));
            sums.by_tree =
                slots.any(|at| totals[at][0] + totals[at][1] < CANCELLATION * absent[at]);
        }
        sums
    }

    /// By slot: the sum of the `values` of its risk set.
    pub fn over_rows(&self, values: impl Iterator<Item = f64> + Clone, sums: &mut Vec<[f64; 2]>) {
        self.over_rows_at_risk(values.clone(), sums);
        let sets = self.sets;
        if sets.lingering.is_empty() {
            return;
        }
        let mut leaving = vec![0.0; sums.len()];
        for ((&cell, share), value) in sets.cell.iter().zip(&sets.lingering).zip(values) {
            leaving[cell as usize / 2] += share * value;
        }
        for slots in &sets.strata {
            let mut earlier = 0.0;
            for slot in slots.clone() {
                sums[slot][0] += sets.observed[slot] * earlier;
                earlier += leaving[slot];
            }
        }
    }

    /// The same, without the rows that linger after a competing event.
    fn over_rows_at_risk(
        &self,
        values: impl Iterator<Item = f64> + Clone,
        sums: &mut Vec<[f64; 2]>,
    ) {
        let sets = self.sets;
        sums.clear();
        sums.resize(sets.keys.len(), [0.0; 2]);
        let cells = sums.as_flattened_mut();
        sets.cell
            .iter()
            .zip(values.clone())
            .for_each(|(&cell, value)| cells[cell as usize] += value);
        if self.by_tree {
            let mut tree = vec![0.0; 2 * sums.len()];
            for (row, value) in values.enumerate() {
                cover(sums.len(), self.survived(row), |node| tree[node] += value);
            }
            (2..tree.len()).for_each(|node| tree[node] += tree[node / 2]);
            let leaves = &tree[sums.len()..];
            return sums.iter_mut().zip(leaves).for_each(|(sum, &leaf)| sum[0] = leaf);
        }
        for slots in &sets.strata {
            let mut later = 0.0;
            for [survivors, events] in sums[slots.clone()].iter_mut().rev() {
                let leaving = *survivors + *events;
                *survivors += later;
                later += leaving;
            }
        }
        if !sets.entry.is_empty() {
            sums.iter_mut().zip(self.absent(values)).for_each(|(sum, absent)| sum[0] -= absent);
        }
    }

    /// Gives `visit` each row and the sum of `values` over its slots. They are used up.
    pub fn over_slots(&self, values: &mut [[f64; 2]], mut visit: impl FnMut(usize, f64)) {
        let sets = self.sets;
        if sets.lingering.is_empty() {
            return self.over_slots_at_risk(values, visit);
        }
        let mut later = vec![0.0; values.len()];
        for slot in sets.strata.iter().flat_map(|slots| slots.clone().skip(1).rev()) {
            later[slot - 1] = later[slot] + sets.observed[slot] * values[slot][0];
        }
        self.over_slots_at_risk(values, |row, sum| {
            visit(row, sum + sets.lingering[row] * later[sets.cell[row] as usize / 2]);
        });
    }

    fn over_slots_at_risk(&self, values: &mut [[f64; 2]], mut visit: impl FnMut(usize, f64)) {
        let sets = self.sets;
        if self.by_tree {
            let mut tree = vec![0.0; values.len()];
            tree.extend(values.iter().map(|value| value[0]));
            (1..values.len())
                .rev()
                .for_each(|node| tree[node] = tree[2 * node] + tree[2 * node + 1]);
            for (row, &cell) in sets.cell.iter().enumerate() {
                let mut sum = if cell % 2 == 1 { values[cell as usize / 2][1] } else { 0.0 };
                cover(values.len(), self.survived(row), |node| sum += tree[node]);
                visit(row, sum);
            }
            return;
        }
        for slots in &sets.strata {
            let mut earlier = 0.0;
            for value in &mut values[slots.clone()] {
                *value = value.map(|value| earlier + value);
                earlier = value[0];
            }
        }
        let cells = values.as_flattened();
        for (row, &cell) in sets.cell.iter().enumerate() {
            let before = sets.entry.get(row).map_or(0.0, |&slot| cells[2 * slot as usize]);
            visit(row, cells[cell as usize] - before);
        }
    }

    /// By slot: the sum over the rows that have yet to enter.
    fn absent(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.sets.keys.len()];
        self.sets.entry.iter().zip(values).for_each(|(&slot, value)| sums[slot as usize] += value);
        for slots in &self.sets.strata {
            slots.clone().skip(1).rev().for_each(|slot| sums[slot - 1] += sums[slot]);
        }
        sums
    }

    /// The slots at which a row that enters late is at risk and has no event.
    fn survived(&self, row: usize) -> Range<usize> {
        self.sets.entry[row] as usize + 1..last_survived(self.sets.cell[row]) as usize + 1
    }
}

/// Visits the nodes of a segment tree that exactly cover `range`.
fn cover(leaves: usize, range: Range<usize>, mut visit: impl FnMut(usize)) {
    let (mut low, mut high) = (range.start + leaves, range.end + leaves);
    while low < high {
        if low % 2 == 1 {
            visit(low);
        }
        if high % 2 == 1 {
            visit(high - 1);
        }
        (low, high) = (low.div_ceil(2), high / 2);
    }
}
