//! Harrell's and Uno's concordance, in n log n.

use super::event_steps::{COMPETING, EVENT, EventSteps};
use crate::interrupt;
use crate::labels::Labels;
use crate::survival::timeline::sortable;
use std::ops::Range;

/// Weights by the rank of a score, in a Fenwick tree.
struct Tally {
    tree: Vec<f64>,
    tied: Vec<f64>,
    total: f64,
}

impl Tally {
    fn new(ranks: usize) -> Self {
        Self { tree: vec![0.0; ranks], tied: vec![0.0; ranks], total: 0.0 }
    }

    fn add(&mut self, mut rank: usize, weight: f64) {
        self.tied[rank] += weight;
        self.total += weight;
        while let Some(node) = self.tree.get_mut(rank) {
            *node += weight;
            rank |= rank + 1;
        }
    }

    /// The weight of lower scores, and half that of equal ones.
    fn below(&self, mut rank: usize) -> f64 {
        let mut sum = self.tied[rank] / 2.0;
        while rank > 0 {
            sum += self.tree[rank - 1];
            rank &= rank - 1;
        }
        sum
    }
}

/// For each row, the weight of the pairs that it is in, and of the concordant ones among them.
struct Pairs {
    ranks: Vec<usize>,
    comparable: Vec<f64>,
    concordant: Vec<f64>,
    /// What the pairs would weigh if every case met every control.
    most: f64,
}

struct Case {
    row: usize,
    step: usize,
    weight: f64,
}

struct Control {
    row: usize,
    steps: Range<usize>,
    weight: f64,
}

impl Pairs {
    fn new(scores: &[f64]) -> Self {
        let mut sorted: Vec<(u64, usize)> = scores.iter().map(|&x| sortable(x)).zip(0..).collect();
        sorted.sort_unstable_by_key(|pair| pair.0);
        let mut ranks = vec![0; scores.len()];
        // A matrix product can give equal rows different last digits, by their place in the data.
        let size = |at: usize| sorted.get(at).map_or(0.0, |pair| scores[pair.1].abs());
        let rounding = 1e-13 * (size(scores.len() / 4) + size(scores.len() * 3 / 4));
        let equal =
            |a: &(u64, usize), b: &(u64, usize)| a.0 == b.0 || scores[b.1] - scores[a.1] < rounding;
        for (rank, tied) in sorted.chunk_by(equal).enumerate() {
            tied.iter().for_each(|&(_, row)| ranks[row] = rank);
        }
        let zeros = vec![0.0; scores.len()];
        Self { ranks, comparable: zeros.clone(), concordant: zeros, most: 0.0 }
    }

    /// Pairs each case with the controls whose steps hold its own. `cases` is in order of steps.
    fn count(&mut self, cases: &[Case], controls: impl Iterator<Item = Control>) {
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for control in controls.filter(|control| !control.steps.is_empty()) {
            entries.push((control.steps.start, control.row, control.weight));
            exits.push((control.steps.end, control.row, -control.weight));
        }
        let control_weight: f64 = entries.iter().map(|entry| entry.2).sum();
        let mut changes = [entries, exits].concat();
        changes.sort_by_key(|change| change.0);
        let (mut present, mut past) = (Tally::new(self.ranks.len()), Tally::new(self.ranks.len()));
        let mut cases = cases.iter().peekable();
        for (done, (step, row, change)) in changes.into_iter().enumerate() {
            if done.is_multiple_of(1 << 16) {
                interrupt::check();
            }
            while let Some(case) = cases.next_if(|case| case.step < step) {
                let rank = self.ranks[case.row];
                self.comparable[case.row] += case.weight * present.total;
                self.concordant[case.row] += case.weight * present.below(rank);
                past.add(rank, case.weight);
            }
            // A control met the cases that are past when it leaves, less those past when it came.
            let rank = self.ranks[row];
            if past.total > 0.0 {
                self.comparable[row] -= change * past.total;
                self.concordant[row] -= change * (past.total - past.below(rank));
            }
            present.add(rank, change);
        }
        self.most += control_weight * past.total;
    }
}

/// The share of comparable pairs in which the earlier event has the higher score, and each row's
/// influence; `None` without such pairs. Events after `tau` are not compared. With `uno`, a pair is
/// weighed by the inverse of its chance of being seen, which the influence takes as known.
pub fn concordance(
    labels: &Labels,
    scores: &[f64],
    tau: f64,
    uno: bool,
) -> Option<(f64, Vec<f64>)> {
    let EventSteps { spans, .. } = EventSteps::new(labels);
    let inverse = |row: usize| if uno { spans[row].uncensored.recip() } else { 1.0 };
    let with_status = |status| (0..labels.rows).filter(move |&row| labels.status[row] == status);
    let cases = |power: i32| {
        let mut cases: Vec<Case> = with_status(EVENT)
            .filter(|&row| labels.time[row] <= tau)
            .map(|row| {
                let weight = labels.weight(row) * inverse(row).powi(power);
                Case { row, step: spans[row].at_risk.end - 1, weight }
            })
            .collect();
        cases.sort_by_key(|case| case.step);
        cases
    };
    let mut pairs = Pairs::new(scores);
    let later = spans.iter().enumerate().map(|(row, span)| {
        let end = span.at_risk.end - usize::from(labels.status[row] == EVENT);
        Control { row, steps: span.at_risk.start..end, weight: labels.weight(row) }
    });
    pairs.count(&cases(2), later);
    if labels.status.contains(&COMPETING) {
        let earlier = with_status(COMPETING).map(|row| {
            let steps = spans[row].at_risk.end..spans[row].stratum.end;
            Control { row, steps, weight: labels.weight(row) * inverse(row) }
        });
        pairs.count(&cases(1), earlier);
    }

    // Each pair is counted for both of its rows. Leaving controls leave a little rounding behind.
    let total = pairs.comparable.iter().sum::<f64>() / 2.0;
    (total > 1e-13 * pairs.most).then(|| {
        let estimate = (pairs.concordant.iter().sum::<f64>() / 2.0 / total).clamp(0.0, 1.0);
        let own = pairs.concordant.iter().zip(&pairs.comparable);
        (estimate, own.map(|(right, all)| (right - estimate * all) / total).collect())
    })
}
