//! Event times that were recorded coarsely, such as in whole years.
//!
//! Such an event happened at some time since the last one on record. Taking it as exact credits
//! the row with time that it did not live, and lifts survival by up to a fifth of the share of the
//! risk set that fails at once.

use crate::labels::Labels;

/// That share, above which times count as coarse.
pub const COARSE: f64 = 0.03;
/// A linear model is its classical one up to this share.
pub const VERY_COARSE: f64 = 0.15;

/// By row: the time after which its event happened, or its own time if that is exact. Empty unless
/// a typical event takes more than `least` of its risk set with it.
pub fn earliest_times(labels: &Labels, least: f64) -> Vec<f64> {
    let events = || (0..labels.time.len()).filter(|&row| labels.status[row] > 0);
    let mut times: Vec<f64> = events().map(|row| labels.time[row]).collect();
    times.sort_unstable_by(f64::total_cmp);
    times.dedup_by(|later, earlier| *later <= *earlier * (1.0 + 1e-12));
    if !labels.upper.is_empty() || 2 * times.len() > events().count() {
        return Vec::new();
    }
    let passed = |time: f64| times.partition_point(|&other| other <= time * (1.0 + 1e-12));
    let (mut at_risk, mut failing) = (vec![0.0; times.len() + 1], vec![0.0; times.len()]);
    for (row, &time) in labels.time.iter().enumerate() {
        at_risk[labels.start.get(row).map_or(0, |&start| passed(start))] += labels.weight(row);
        at_risk[passed(time)] -= labels.weight(row);
    }
    (1..at_risk.len()).for_each(|at| at_risk[at] += at_risk[at - 1]);
    events().for_each(|row| failing[passed(labels.time[row]) - 1] += labels.weight(row));
    let share = |at: usize| failing[at] / at_risk[at].max(failing[at]).max(f64::MIN_POSITIVE);
    let weighted: f64 = (0..times.len()).map(|at| failing[at] * share(at)).sum();
    if weighted <= least * failing.iter().sum::<f64>() {
        return Vec::new();
    }
    let mut earliest = labels.time.clone();
    for row in events() {
        let at = passed(labels.time[row]) - 1;
        // If nobody is spared, the hazard of the span would be infinite.
        if share(at) < 1.0 - 1e-9 {
            earliest[row] = times[..at].last().unwrap_or(&0.0).max(labels.entry(row));
        }
    }
    earliest
}
