//! The chance of being under observation, from which Fine and Gray's weights follow.

use super::timeline::{Timeline, stratum_of};
use crate::labels::Labels;

/// By row: that chance just before its time, up to a factor for each stratum. Empty unless
/// the labels have competing rows.
///
/// It is the number at risk over the Kaplan-Meier estimate of being free of any event, which is
/// the product of the censoring and the truncation curves (Geskus 2011). In this form it needs no
/// subjects, and splitting a row changes nothing.
pub fn chance_observed(labels: &Labels, timeline: &Timeline) -> Vec<f64> {
    if labels.competing.is_empty() {
        return Vec::new();
    }
    // Whole weights are copies of a row. Others play no part here, as in `finegray`.
    let copies = labels.weights.iter().all(|weight| weight.fract() == 0.0);
    let count = |row: u32| match labels.weight(row as usize) {
        weight if copies => weight,
        weight => f64::from(weight > 0.0),
    };
    let has_event =
        |row: u32| labels.status[row as usize] > 0 || labels.competing[row as usize] > 0;
    let mut exits: Vec<(u64, u32)> = timeline.exit.iter().copied().zip(0..).collect();
    exits.sort_unstable();
    let mut entries: Vec<(u64, u32)> =
        exits.iter().map(|&(_, row)| (timeline.before(row as usize), row)).collect();
    entries.sort_unstable();
    let (mut entries, mut chances) = (entries.into_iter().peekable(), vec![1.0; labels.rows]);
    for stratum in exits.chunk_by(|a, b| stratum_of(a.0) == stratum_of(b.0)) {
        let (mut chance, mut at_risk, mut spared) = (1.0, 0.0, 0.0);
        for tied in stratum.chunk_by(|a, b| a.0 == b.0) {
            while let Some((_, row)) = entries.next_if(|entry| entry.0 < tied[0].0) {
                at_risk += count(row);
            }
            let rows = || tied.iter().map(|pair| pair.1);
            let events: f64 = rows().filter(|&row| has_event(row)).map(count).sum();
            if events > 0.0 {
                // Once everybody has had an event, later entrants carry on from the same level.
                chance *= if spared > 0.0 { at_risk / spared } else { 1.0 };
                spared = at_risk - events;
            }
            rows().for_each(|row| chances[row as usize] = chance);
            at_risk -= rows().map(count).sum::<f64>();
        }
    }
    chances
}
