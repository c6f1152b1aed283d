//! Harrell's and Uno's concordance, in n log n.

use super::event_steps::{COMPETING, EVENT, EventSteps};
use super::tally::Tally;
use crate::interrupt;
use crate::labels::Labels;
use crate::parallel::{self, Threads};
use crate::real::vectorised;
use crate::sorting::{sortable, sorted_places, unsortable};
use serde::Serialize;
use std::ops::Range;

#[derive(Serialize)]
pub struct Concordance {
    /// The share of comparable pairs in which the earlier event has the higher score.
    pub estimate: f64,
    pub influence: Vec<f64>,
}

/// A case, or a control that comes or, with a negative weight, leaves.
#[derive(Clone, Copy)]
struct Visit {
    step: u32,
    row: u32,
    weight: f64,
}

/// Pairs each case with the controls whose steps hold its own. It is the same for any scores.
struct Sweep {
    /// Both in order of steps.
    cases: Vec<Visit>,
    controls: Vec<Visit>,
    control_weight: f64,
}

impl Sweep {
    /// `controls` are rows, each with its steps and weight.
    fn new(
        mut cases: Vec<Visit>,
        controls: impl Iterator<Item = (usize, Range<usize>, f64)>,
    ) -> Self {
        let (mut visits, mut exits) = (Vec::new(), Vec::new());
        for (row, steps, weight) in controls.filter(|control| !control.1.is_empty()) {
            visits.push(Visit { step: steps.start as u32, row: row as u32, weight });
            exits.push(Visit { step: steps.end as u32, row: row as u32, weight: -weight });
        }
        let control_weight = visits.iter().map(|visit| visit.weight).sum();
        visits.append(&mut exits);
        visits.sort_by_key(|visit| visit.step);
        cases.sort_by_key(|case| case.step);
        Self { cases, controls: visits, control_weight }
    }

    /// Adds to each row's `pairs` the weight of those that it is in, and of the concordant ones.
    /// Returns what they would weigh if every case met every control.
    fn count(&self, ranks: &[u32], pairs: &mut [[f64; 2]]) -> f64 {
        let (mut present, mut past) = (Tally::new(ranks.len()), Tally::new(ranks.len()));
        let mut cases = self.cases.iter().peekable();
        for controls in self.controls.chunks(1 << 16) {
            interrupt::check();
            vectorised!(for &Visit { step, row, weight } in controls {
                while let Some(case) = cases.next_if(|case| case.step < step) {
                    let (rank, own) = (ranks[case.row as usize], &mut pairs[case.row as usize]);
                    own[0] += case.weight * present.total;
                    own[1] += case.weight * present.below(rank as usize);
                    past.add(rank as usize, case.weight);
                }
                // A control met the cases that are past when it leaves, less those when it came.
                let (rank, own) = (ranks[row as usize] as usize, &mut pairs[row as usize]);
                if past.total > 0.0 {
                    own[0] -= weight * past.total;
                    own[1] -= weight * (past.total - past.below(rank));
                }
                present.add(rank, weight);
            });
        }
        self.control_weight * past.total
    }
}

fn sweeps(labels: &Labels, tau: f64, uno: bool) -> Vec<Sweep> {
    let EventSteps { spans, .. } = EventSteps::new(labels);
    let inverse = |row: usize| if uno { spans[row].uncensored.recip() } else { 1.0 };
    let with_status = |status| (0..labels.rows).filter(move |&row| labels.status[row] == status);
    let cases = |power: i32| {
        let case = |row: usize| Visit {
            step: spans[row].at_risk.end as u32 - 1,
            row: row as u32,
            weight: labels.weight(row) * inverse(row).powi(power),
        };
        with_status(EVENT).filter(|&row| labels.time[row] <= tau).map(case).collect()
    };
    let later = spans.iter().enumerate().map(|(row, span)| {
        let end = span.at_risk.end - usize::from(labels.status[row] == EVENT);
        (row, span.at_risk.start..end, labels.weight(row))
    });
    let earlier = with_status(COMPETING).map(|row| {
        let steps = spans[row].at_risk.end..spans[row].stratum.end;
        (row, steps, labels.weight(row) * inverse(row))
    });
    let competing = labels.status.contains(&COMPETING).then(|| Sweep::new(cases(1), earlier));
    [Sweep::new(cases(2), later)].into_iter().chain(competing).collect()
}

fn ranks(scores: &[f64]) -> Vec<u32> {
    let sorted = sorted_places(scores.iter().copied().map(sortable));
    let mut ranks = vec![0; scores.len()];
    // A matrix product can give equal rows different last digits, by their place in the data.
    let size = |at: usize| sorted.get(at).map_or(0.0, |pair| unsortable(pair.0).abs());
    let rounding = 1e-13 * (size(scores.len() / 4) + size(scores.len() * 3 / 4));
    let equal =
        |a: &(u64, u32), b: &(u64, u32)| a.0 == b.0 || unsortable(b.0) - unsortable(a.0) < rounding;
    for (tied, rank) in sorted.chunk_by(equal).zip(0..) {
        tied.iter().for_each(|&(_, row)| ranks[row as usize] = rank);
    }
    ranks
}

/// The concordance of each set of `scores`; `None` without comparable pairs. Events after `tau` are
/// not compared. With `uno`, a pair is weighed by the inverse of its chance of being seen, which
/// the influence takes as known.
pub fn concordances(
    labels: &Labels,
    scores: &[&[f64]],
    tau: f64,
    uno: bool,
    threads: usize,
) -> Vec<Option<Concordance>> {
    let sweeps = sweeps(labels, tau, uno);
    let concordance = |scores: &&[f64]| {
        let (ranks, mut pairs) = (ranks(scores), vec![[0.0; 2]; labels.rows]);
        let most: f64 = sweeps.iter().map(|sweep| sweep.count(&ranks, &mut pairs)).sum();
        // Each pair is counted for both of its rows. Leaving controls leave a little rounding.
        let [total, right] = [0, 1].map(|at| pairs.iter().map(|own| own[at]).sum::<f64>() / 2.0);
        (total > 1e-13 * most).then(|| {
            let estimate = (right / total).clamp(0.0, 1.0);
            let influence = pairs.iter().map(|[all, right]| (right - estimate * all) / total);
            Concordance { estimate, influence: influence.collect() }
        })
    };
    let work = 500.0 * (labels.rows * scores.len()) as f64;
    Threads::for_work(threads.min(scores.len()), work).run(|| parallel::map(scores, concordance))
}
