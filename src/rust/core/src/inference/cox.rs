//! The exact curvature of Cox's partial likelihood, and the means of its risk sets.
//!
//! The Hessian in the scores is applied to one column at a time, in a few linear sweeps. That
//! product is also the part of each row's score residual that comes from being at risk.

use super::design::{Design, sum_over_blocks};
use super::risk_sums::RiskSums;
use super::{Curvature, Request, add_product, by_column, mirror_lower};
use crate::error::{Result, check_memory, require};
use crate::inputs::Columns;
use crate::labels::Labels;
use crate::linalg::{Buffer, Layout::ColumnMajor};
use crate::parallel::{self, Threads};
use crate::real::{Real, dot, fast_ln, vectorised};
use crate::survival::censoring::chance_observed;
use crate::survival::risk_sets::{Events, RiskSets};
use crate::survival::timeline::{Timeline, stratum_of};
use ndarray::{Array2, s};
use serde::Serialize;
use std::sync::Mutex;

/// One cause's risk sets at given scores.
struct Risks<'a> {
    sums: RiskSums<'a>,
    /// By stratum: the score whose risk is one.
    units: Vec<f64>,
    /// By row: its weighted risk.
    risks: Vec<f64>,
    /// By term: one over the risk of its set.
    inverses: Vec<f64>,
}

impl<'a> Risks<'a> {
    fn new(sets: &'a RiskSets, labels: &Labels, scores: &[f64]) -> Self {
        let strata = labels.strata.iter().max().map_or(1, |&last| last as usize + 1);
        let mut units = vec![f64::MIN; strata];
        for (row, &score) in scores.iter().enumerate() {
            let unit = &mut units[labels.stratum(row) as usize];
            *unit = if score > *unit { score } else { *unit };
        }
        let relative = |(row, score): (usize, &f64)| score - units[labels.stratum(row) as usize];
        let mut risks: Vec<f64> = scores.iter().enumerate().map(relative).collect();
        vectorised!(for (risk, weight) in risks.iter_mut().zip(&sets.weight) {
            *risk = weight * risk.fast_exp();
        });
        let (sums, mut totals) = (RiskSums::new(sets, &risks), Vec::new());
        sums.over_rows(risks.iter().copied(), &mut totals);
        let inverse = |(&slot, share): (&u32, &f64)| {
            let [survivors, events] = totals[slot as usize];
            (survivors + share * events).recip()
        };
        let inverses = sets.term_slot.iter().zip(&sets.term_share).map(inverse).collect();
        Self { sums, units, risks, inverses }
    }

    /// By slot: the weighted sum over its terms of `value(share, inverse risk)`.
    fn by_slot<const N: usize>(&self, value: impl Fn(f64, f64) -> [f64; N]) -> Vec<[f64; N]> {
        let sets = self.sums.sets;
        let mut sums = vec![[0.0; N]; sets.keys.len()];
        for (term, &slot) in sets.term_slot.iter().enumerate() {
            let values = value(sets.term_share[term], self.inverses[term]);
            for (sum, value) in sums[slot as usize].iter_mut().zip(values) {
                *sum += sets.term_weight[term] * value;
            }
        }
        sums
    }

    /// By slot: what turns a column's [`Self::moments`] into the mean of its risk set.
    fn mean_factors(&self) -> Vec<[f64; 2]> {
        let sums = self.by_slot(|share, inverse| [inverse, share * inverse, 1.0]);
        let mean = |[a, b, weight]: [f64; 3]| [a, b].map(|sum| sum / weight.max(f64::MIN_POSITIVE));
        sums.into_iter().map(mean).collect()
    }

    fn moments(&self, x: &[f64], sums: &mut Vec<[f64; 2]>) {
        self.sums.over_rows(x.iter().zip(&self.risks).map(|(x, risk)| x * risk), sums);
    }

    /// The information, with the events of each slot counted `emphasis` times, and the size of
    /// the sums behind its diagonal. Any `scores` gain the score residuals of their `clusters`.
    fn information(
        &self,
        design: &Design,
        emphasis: impl Fn(usize) -> f64,
        clusters: &[u32],
        scores: &mut [f64],
    ) -> (Array2<f64>, Vec<f64>) {
        let (sets, rows, width) = (self.sums.sets, design.rows(), design.width());
        let mut hazard = self.by_slot(|share, inverse| [inverse, share * inverse]);
        let mut squares = self
            .by_slot(|share, inverse| [1.0, share, share * share].map(|s| s * inverse * inverse));
        for (slot, (hazard, squares)) in hazard.iter_mut().zip(&mut squares).enumerate() {
            hazard.iter_mut().chain(squares).for_each(|value| *value *= emphasis(slot));
        }
        let mut expected = vec![0.0; rows];
        self.sums.over_slots(&mut hazard, |row, sum| expected[row] = self.risks[row] * sum);
        let means = if clusters.is_empty() { Vec::new() } else { self.mean_factors() };

        // Turns a column into its product with the Hessian.
        let apply = |x: &mut [f64], sums: &mut Vec<[f64; 2]>, scores: &mut [f64]| {
            self.moments(x, sums);
            for (row, &cluster) in clusters.iter().enumerate() {
                let slot = sets.cell[row] as usize / 2;
                let mean = means[slot][0] * sums[slot][0] + means[slot][1] * sums[slot][1];
                scores[cluster as usize - 1] += sets.event_weight[row] * (x[row] - mean);
            }
            for (sum, [a, b, c]) in sums.iter_mut().zip(&squares) {
                *sum = [a * sum[0] + b * sum[1], b * sum[0] + c * sum[1]];
            }
            let mut size = 0.0;
            self.sums.over_slots(sums, |row, sum| {
                let gross = expected[row] * x[row];
                size += gross * x[row];
                x[row] = gross - self.risks[row] * sum;
            });
            clusters.iter().zip(&*x).for_each(|(&cluster, x)| scores[cluster as usize - 1] -= x);
            size
        };

        let count = scores.len() / width.max(1);
        let mut scores = scores.chunks_exact_mut(count.max(1));
        let most = panel_width(rows, width);
        let (mut panel, mut size) = (Buffer::<f64>::zeros(rows * most), vec![0.0; width]);
        let (mut information, spare) = (Array2::zeros((width, width)), Mutex::new(Vec::new()));
        for (sizes, first) in size.chunks_mut(most).zip((0..).step_by(most)) {
            let (taken, panel) = (sizes.len(), &mut panel[..rows * sizes.len()]);
            let columns = panel.chunks_exact_mut(rows).zip(sizes).zip(first..);
            let jobs: Vec<_> =
                columns.map(|job| (job, scores.next().unwrap_or_default())).collect();
            parallel::each(jobs.into_iter(), |(((x, size), column), scores)| {
                // Fresh memory would cost as much as the sweeps.
                let mut sums = spare.lock().ok().and_then(|mut all| all.pop()).unwrap_or_default();
                design.read(column, 0..rows, x);
                *size = apply(x, &mut sums, scores);
                spare.lock().into_iter().for_each(|mut all| all.push(std::mem::take(&mut sums)));
            });
            let (products, rest) = (ColumnMajor.view(panel, rows, taken), width - first);
            let part = sum_over_blocks(rows, (rest, taken), Vec::new, |block, rows, total| {
                design.read_block(first, rows.clone(), block);
                let x = ColumnMajor.view(block, rows.len(), rest);
                add_product(total.view_mut(), x.t(), products.slice(s![rows, ..]));
            });
            information.slice_mut(s![first.., first..first + taken]).assign(&part);
        }
        (information, size)
    }
}

/// How many columns' products to hold at once: enough to repay reading all the others.
fn panel_width(rows: usize, width: usize) -> usize {
    ((1 << 23) / rows).clamp(8, 128).min(width).max(1)
}

fn risk_sets(labels: &Labels, timeline: &Timeline, request: &Request, cause: usize) -> RiskSets {
    let mut sets = RiskSets::default();
    let (ties, observed) = (request.head.ties, &chance_observed(labels, timeline));
    let events = Events { labels, timeline, cause: cause as u32 + 1, ties, observed };
    sets.select(events, &labels.all_rows());
    sets
}

fn scores_of(outputs: &[f64], labels: &Labels, cause: usize) -> Result<Vec<f64>> {
    let aligned = outputs.len() == labels.rows * labels.levels && labels.time.len() == labels.rows;
    require(aligned && cause < labels.levels, "There must be a score for each row and cause.")?;
    Ok(outputs[cause..].iter().step_by(labels.levels).copied().collect())
}

/// The loss when the scores are the offset alone.
fn null_loss(sets: &RiskSets, labels: &Labels) -> f64 {
    let scores = if labels.offset.is_empty() { &vec![0.0; labels.rows] } else { &labels.offset };
    let Risks { units, mut inverses, .. } = Risks::new(sets, labels, scores);
    vectorised!(inverses.iter_mut().for_each(|value| *value = fast_ln(*value)));
    let own =
        |row: usize| sets.event_weight[row] * (units[labels.stratum(row) as usize] - scores[row]);
    (0..labels.rows).map(own).sum::<f64>() - dot(&inverses, &sets.term_weight)
}

/// Each cause has its own likelihood, so only the clusters' scores tie their coefficients.
pub(super) fn curvature(
    design: &Design,
    labels: &Labels,
    outputs: &[f64],
    request: &Request,
) -> Result<Curvature> {
    let (width, clusters) = (design.width(), request.cluster_count());
    check_memory(8.0 * (labels.rows * (panel_width(labels.rows, width) + 20)) as f64)?;
    let (timeline, count) = (Timeline::new(labels), width * labels.levels);
    let mut all = Curvature {
        information: Array2::zeros((count, count)),
        size: Vec::new(),
        scores: vec![0.0; clusters * count],
        null_loss: None,
    };
    for cause in 0..labels.levels {
        let (scores, own) =
            (scores_of(outputs, labels, cause)?, cause * width..(cause + 1) * width);
        let sets = risk_sets(labels, &timeline, request, cause);
        let residuals = &mut all.scores[own.start * clusters..own.end * clusters];
        let risks = Risks::new(&sets, labels, &scores);
        let (information, size) = risks.information(design, |_| 1.0, &request.clusters, residuals);
        all.information.slice_mut(s![own.clone(), own]).assign(&information);
        all.size.extend(size);
        *all.null_loss.get_or_insert(0.0) += null_loss(&sets, labels);
    }
    Ok(all)
}

/// One entry for each time at which a stratum has an event of one cause, in order.
#[derive(Default, Serialize)]
pub struct RiskSetTable {
    pub stratum: Vec<u32>,
    pub time: Vec<f64>,
    /// The jump in the hazard at a score of zero, and its variance for known coefficients.
    pub hazard: Vec<f64>,
    pub variance: Vec<f64>,
    /// Entries x columns: the risk set's mean, and minus the derivative of the jump.
    pub mean: Vec<f64>,
    pub drift: Vec<f64>,
    /// By row: the entry of its event, from one, or zero.
    pub entry: Vec<usize>,
    /// One matrix for each column of `emphasis`.
    pub information: Vec<Vec<f64>>,
}

/// Each column of `emphasis` has a value for each row, by which its event's information counts.
pub fn risk_set_table(
    x: &Columns,
    labels: &Labels,
    outputs: &[f64],
    request: &Request,
    cause: usize,
    emphasis: &[f64],
) -> Result<RiskSetTable> {
    request.check(x, labels, outputs)?;
    require(emphasis.len().is_multiple_of(x.rows()), "Each row needs an emphasis.")?;
    let (scores, timeline) = (scores_of(outputs, labels, cause)?, Timeline::new(labels));
    let sets = risk_sets(labels, &timeline, request, cause);
    check_memory(32.0 * (sets.keys.len() * request.columns.len()) as f64)?;
    let (design, risks) = (Design::new(x, request), Risks::new(&sets, labels, &scores));
    let slots: Vec<usize> = sets.strata.iter().flat_map(|slots| slots.clone().skip(1)).collect();
    let sums =
        risks.by_slot(|share, inverse| [inverse, inverse * inverse, share * inverse * inverse]);
    let unit = |slot: usize| (-risks.units[stratum_of(sets.keys[slot]) as usize]).exp();
    let event_slot = |&cell: &u32| (cell % 2 == 1).then_some(cell as usize / 2);
    let entry = |cell| event_slot(cell).map_or(0, |own| slots.partition_point(|&slot| slot <= own));
    let mut table = RiskSetTable {
        stratum: slots.iter().map(|&slot| stratum_of(sets.keys[slot])).collect(),
        time: slots.iter().map(|&slot| timeline.time_of(sets.keys[slot])).collect(),
        hazard: slots.iter().map(|&slot| sums[slot][0] * unit(slot)).collect(),
        variance: slots.iter().map(|&slot| sums[slot][1] * unit(slot).powi(2)).collect(),
        entry: sets.cell.iter().map(entry).collect(),
        ..RiskSetTable::default()
    };
    let (means, mut column, mut moments) = (risks.mean_factors(), vec![0.0; x.rows()], Vec::new());
    for at in 0..design.width() {
        crate::interrupt::check();
        design.read(at, 0..x.rows(), &mut column);
        risks.moments(&column, &mut moments);
        for &slot in &slots {
            let [survivors, events] = moments[slot];
            table.mean.push(means[slot][0] * survivors + means[slot][1] * events);
            table.drift.push((sums[slot][1] * survivors + sums[slot][2] * events) * unit(slot));
        }
    }
    let work = (emphasis.len() * design.width() * (design.width() + 40)) as f64;
    Threads::for_work(request.threads, work).run(|| {
        for by_row in emphasis.chunks_exact(x.rows()) {
            let mut by_slot = vec![0.0; sets.keys.len()];
            for (cell, &value) in sets.cell.iter().zip(by_row) {
                event_slot(cell).into_iter().for_each(|slot| by_slot[slot] = value);
            }
            let mut information = risks.information(&design, |slot| by_slot[slot], &[], &mut []).0;
            mirror_lower(&mut information);
            table.information.push(by_column(&information));
        }
    });
    Ok(table)
}
