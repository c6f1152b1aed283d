//! The exact curvature of Cox's partial likelihood, and the table of its risk sets.

use super::design::Design;
use super::risks::{MOST_MEANS, Risks};
use super::{Curvature, Request, by_column};
use crate::error::{Result, check_memory, require};
use crate::inputs::Columns;
use crate::interrupt;
use crate::labels::Labels;
use crate::linalg::mirror_lower;
use crate::parallel::{self, Threads};
use crate::real::{dot, fast_ln, vectorised};
use crate::survival::censoring::chance_observed;
use crate::survival::risk_sets::{Events, RiskSets};
use crate::survival::timeline::{Timeline, stratum_of};
use ndarray::{Array2, s};
use serde::Serialize;

fn risk_sets(labels: &Labels, timeline: &Timeline, request: &Request, cause: usize) -> RiskSets {
    let (mut sets, observed) = (RiskSets::default(), &chance_observed(labels, timeline));
    let (cause, ties) = (cause as u32 + 1, request.head.ties);
    sets.select(Events { labels, timeline, cause, ties, observed }, &labels.all_rows());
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
    check_memory(8.0 * (50 * labels.rows + (labels.rows * width).min(2 * MOST_MEANS)) as f64)?;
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
        let derivatives = || {
            let risks = Risks::new(&sets, labels, &scores);
            if !residuals.is_empty() {
                risks.add_scores(design, &request.clusters, residuals);
            }
            risks.information(design, |_| 1.0)
        };
        let ((information, size), null) = parallel::both(derivatives, || null_loss(&sets, labels));
        all.information.slice_mut(s![own.clone(), own]).assign(&information);
        all.size.extend(size);
        *all.null_loss.get_or_insert(0.0) += null;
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
    let (hazards, squares) = (risks.by_slot(|_, inverse| [inverse]), risks.squares());
    let unit = |slot: usize| (-risks.units[stratum_of(sets.keys[slot]) as usize]).exp();
    let event_slot = |&cell: &u32| (cell % 2 == 1).then_some(cell as usize / 2);
    let entry = |cell| event_slot(cell).map_or(0, |own| slots.partition_point(|&slot| slot <= own));
    let mut table = RiskSetTable {
        stratum: slots.iter().map(|&slot| stratum_of(sets.keys[slot])).collect(),
        time: slots.iter().map(|&slot| timeline.time_of(sets.keys[slot])).collect(),
        hazard: slots.iter().map(|&slot| hazards[slot][0] * unit(slot)).collect(),
        variance: slots.iter().map(|&slot| squares[slot][0] * unit(slot).powi(2)).collect(),
        entry: sets.cell.iter().map(entry).collect(),
        ..RiskSetTable::default()
    };
    let (means, mut moments) = (risks.mean_factors(), Vec::new());
    for column in 0..design.width() {
        interrupt::check();
        risks.moments(&design, column, &mut moments);
        for &slot in &slots {
            let [survivors, events] = moments[slot];
            table.mean.push(means[slot][0] * survivors + means[slot][1] * events);
            table
                .drift
                .push((squares[slot][0] * survivors + squares[slot][1] * events) * unit(slot));
        }
    }
    let work = (emphasis.len() * design.width() * (design.width() + 40)) as f64;
    Threads::for_work(request.threads, work).run(|| {
        for by_row in emphasis.chunks_exact(x.rows()) {
            let mut by_slot = vec![0.0; sets.keys.len()];
            for (cell, &value) in sets.cell.iter().zip(by_row) {
                event_slot(cell).into_iter().for_each(|slot| by_slot[slot] = value);
            }
            let mut information = risks.information(&design, |slot| by_slot[slot]).0;
            mirror_lower(information.view_mut());
            table.information.push(by_column(&information));
        }
    });
    Ok(table)
}
