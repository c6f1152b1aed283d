//! Ranks all times once, with those that differ only by rounding made equal.

use crate::labels::Labels;
use crate::sorting::{sortable, sorted_places, unsortable};

/// A key orders by stratum, then time. A row is at risk at key k when entry < k <= exit.
pub struct Timeline {
    pub exit: Vec<u64>,
    /// Empty without delayed entry.
    pub entry: Vec<u64>,
    times: Vec<f64>,
}

pub fn stratum_of(key: u64) -> u32 {
    (key >> 32) as u32
}

/// The gap under which two times are one. It is `coxph`'s, 1.5e-8 of the mean distinct time, but
/// never more than that share of their range: time stamps are large and yet distinct.
fn tolerance(sorted: &[(u64, u32)]) -> f64 {
    let distinct = || sorted.chunk_by(|a, b| a.0 == b.0).map(|run| unsortable(run[0].0));
    let mean = distinct().map(f64::abs).sum::<f64>() / distinct().count() as f64;
    let range = distinct().next_back().unwrap_or(0.0) - distinct().next().unwrap_or(0.0);
    (f64::EPSILON.sqrt() * mean.min(range)).max(4.0 * f64::EPSILON * mean)
}

impl Timeline {
    pub fn new(labels: &Labels) -> Self {
        let all = labels.time.iter().chain(&labels.start);
        let sorted = sorted_places(all.copied().map(sortable));
        let tolerance = tolerance(&sorted);
        let (mut keys, mut times) = (vec![0; sorted.len()], Vec::new());
        let mut previous = f64::NEG_INFINITY;
        for (bits, index) in sorted {
            let time = unsortable(bits);
            let gap = time - previous;
            // Whole numbers carry no rounding.
            if gap > tolerance || (gap >= 1.0 && time.fract() == 0.0 && previous.fract() == 0.0) {
                times.push(time);
            }
            previous = time;
            keys[index as usize] = times.len() as u64;
        }
        for (key, &stratum) in keys.iter_mut().zip(labels.strata.iter().cycle()) {
            *key |= u64::from(stratum) << 32;
        }
        let entry = keys.split_off(labels.rows);
        Self { exit: keys, entry, times }
    }

    /// The last key before a row is at risk. A start that merged with its stop still precedes it.
    pub fn before(&self, row: usize) -> u64 {
        let exit = self.exit[row];
        self.entry.get(row).map_or(exit >> 32 << 32, |&entry| entry.min(exit - 1))
    }

    /// Ranks count from one, which leaves each stratum a key before all its times.
    pub fn time_of(&self, key: u64) -> f64 {
        self.times[key as u32 as usize - 1]
    }
}
