//! Cox's partial likelihood, with one log relative hazard for each cause or transition.

use super::saved::part;
use super::{Batch, Comparisons, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::sorting::sorted_places;
use crate::survival::Ties;
use crate::survival::baseline::Baseline;
use crate::survival::censoring::chance_observed;
use crate::survival::curves::Curves;
use crate::survival::linked::linked_groups;
use crate::survival::partial_likelihood::PartialLikelihood;
use crate::survival::risk_sets::Events;
use crate::survival::steps::Steps;
use crate::survival::timeline::{Timeline, stratum_of};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Cox {
    labels: Arc<Labels>,
    timeline: Arc<Timeline>,
    ties: Ties,
    /// By row: the chance of being under observation. Empty unless competing rows stay at risk.
    observed: Arc<[f64]>,
    causes: Vec<PartialLikelihood>,
    scores: Vec<f64>,
    derivatives: Vec<f64>,
}

impl Cox {
    pub(super) fn new(labels: Arc<Labels>, ties: Ties) -> Self {
        let timeline = Arc::new(Timeline::new(&labels));
        let causes = vec![PartialLikelihood::default(); labels.levels];
        let observed = chance_observed(&labels, &timeline).into();
        let (scores, derivatives) = Default::default();
        Self { labels, timeline, ties, observed, causes, scores, derivatives }
    }

    /// By stratum, then cause: the first entry and the last exit of the rows at risk.
    fn follow_up(&self) -> (Vec<f64>, Vec<f64>) {
        let (labels, count) = (&self.labels, self.causes.len());
        let cells = count * labels.strata.iter().max().map_or(1, |&last| last as usize + 1);
        let (mut first, mut last) = (vec![f64::MAX; cells], vec![0.0f64; cells]);
        for row in 0..labels.rows {
            for cause in (0..count).filter(|&cause| labels.at_risk(row, cause)) {
                let cell = labels.stratum(row) as usize * count + cause;
                first[cell] = first[cell].min(labels.entry(row));
                last[cell] = last[cell].max(labels.time[row]);
            }
        }
        (first, last)
    }

    fn evaluate(&mut self, outputs: &[f64], gradient: &mut [f64]) -> f64 {
        if let [only] = &mut self.causes[..] {
            return only.evaluate(outputs, gradient);
        }
        let (count, mut loss) = (self.causes.len(), 0.0);
        for (cause, likelihood) in self.causes.iter_mut().enumerate() {
            self.scores.clear();
            self.scores.extend(outputs.chunks_exact(count).map(|row| row[cause]));
            self.derivatives.resize(self.scores.len(), 0.0);
            loss += likelihood.evaluate(&self.scores, &mut self.derivatives);
            for (row, &derivative) in gradient.chunks_exact_mut(count).zip(&self.derivatives) {
                row[cause] = derivative;
            }
        }
        loss
    }

    /// Cuts each stratum into groups that entered at about the same time, each a few risk sets in
    /// size. Grouping by exit would also fill risk sets, but would select on the outcome.
    fn entry_groups(&self, batch_size: usize) -> Vec<u32> {
        let Timeline { entry, exit, .. } = &*self.timeline;
        let mut by_entry = self.labels.all_rows();
        by_entry.sort_unstable_by_key(|&row| entry[row as usize]);
        let (mut groups, mut group) = (vec![0; entry.len()], 0);
        let entered = |row: &u32| entry[*row as usize];
        for stratum in by_entry.chunk_by(|a, b| stratum_of(entered(a)) == stratum_of(entered(b))) {
            let mut exits: Vec<u64> = stratum.iter().map(|&row| exit[row as usize]).collect();
            exits.sort_unstable();
            let at_risk = |&key: &u64| {
                let gone = exits.partition_point(|&other| other < key);
                stratum.partition_point(|row| entered(row) < key).saturating_sub(gone)
            };
            let sample = exits.iter().step_by(exits.len().div_ceil(100));
            let typical = sample.clone().map(at_risk).sum::<usize>() / sample.len();
            let count = (stratum.len() / batch_size.max(4 * typical)).max(1);
            let mut filled = 0;
            // Rows that enter together stay together: their order may follow the outcome.
            for together in stratum.chunk_by(|a, b| entered(a) == entered(b)) {
                let own = group + (filled * count / stratum.len()) as u32;
                together.iter().for_each(|&row| groups[row as usize] = own);
                filled += together.len();
            }
            group += count as u32;
        }
        groups
    }
}

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    require(labels.time.len() == labels.rows, "The Cox head needs a time for each row.")?;
    require(labels.competing.is_empty(), "The Cox head needs the cause of each event.")?;
    Ok(Box::new(Cox::new(labels, spec.ties)))
}

pub fn restore(saved: &SavedHead) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(Curves(Steps::new(part(&saved.baseline, "baseline")?.checked()?))))
}

/// The log partial likelihood at `scores`, and its gradient.
pub fn log_likelihood(labels: Labels, ties: Ties, scores: &[f64]) -> Result<(f64, Vec<f64>)> {
    labels.check()?;
    let aligned = scores.len() == labels.time.len() && scores.len() == labels.rows;
    require(aligned && labels.levels == 1, "There must be one score for each row.")?;
    let mut cox = Cox::new(Arc::new(labels), ties);
    cox.select(&cox.labels.all_rows());
    let mut gradient = vec![0.0; scores.len()];
    let loss = cox.evaluate(scores, &mut gradient);
    Ok((0.0 - loss, gradient.iter().map(|derivative| 0.0 - derivative).collect()))
}

impl Head for Cox {
    fn null_model(&self) -> NullModel {
        NullModel::centred_at(vec![0.0; self.causes.len()])
    }

    fn select(&mut self, rows: &[u32]) {
        let Self { labels, timeline, ties, observed, causes, .. } = self;
        for (likelihood, cause) in causes.iter_mut().zip(1..) {
            likelihood.sets.select(Events { labels, timeline, cause, ties: *ties, observed }, rows);
        }
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        self.evaluate(batch.outputs, batch.gradient)
    }

    /// Each row's expected number of events.
    fn curvature(&mut self, _: &[f64], _: &[f64], gradient: &[f64], output: usize) -> Vec<f64> {
        let own = gradient[output..].iter().step_by(self.causes.len());
        let events = &self.causes[output].sets.event_weight;
        own.zip(events).map(|(excess, observed)| (excess + observed).max(0.0)).collect()
    }

    fn save(&mut self, outputs: &[f64], _: &[f64]) -> SavedHead {
        let count = self.causes.len();
        if (count > 1 || self.labels.transitions.is_some()) && self.ties == Ties::Efron {
            // Only Breslow's increments multiply out to the Aalen-Johansen estimate.
            let mut breslow = Self { ties: Ties::Breslow, ..self.clone() };
            breslow.select(&self.labels.all_rows());
            breslow.evaluate(outputs, &mut vec![0.0; outputs.len()]);
            return breslow.save(outputs, &[]);
        }
        let centre: Vec<f64> =
            (0..count).map(|cause| self.labels.mean(|row| outputs[row * count + cause])).collect();
        let mut jumps = Vec::new();
        for (cause, likelihood) in self.causes.iter().enumerate() {
            let slots = likelihood.sets.strata.iter().flat_map(|slots| slots.clone().skip(1));
            jumps.extend(slots.map(|slot| {
                (likelihood.sets.keys[slot], cause, likelihood.log_hazard(slot) + centre[cause])
            }));
        }
        jumps.sort_by_key(|jump| jump.0);
        let (first_entry, last_exit) = self.follow_up();
        let baseline = Baseline {
            centre,
            stratum: jumps.iter().map(|jump| stratum_of(jump.0)).collect(),
            time: jumps.iter().map(|jump| self.timeline.time_of(jump.0)).collect(),
            cause: jumps.iter().map(|jump| jump.1).collect(),
            log_hazard: jumps.iter().map(|jump| jump.2).collect(),
            transitions: self.labels.transitions.clone(),
            first_entry,
            last_exit,
        };
        SavedHead { baseline: Some(baseline), ..SavedHead::default() }
    }

    fn comparisons(&self, batch_size: usize) -> Option<Comparisons> {
        let order = sorted_places(self.timeline.exit.iter().copied());
        let group = match self.timeline.entry.is_empty() {
            true => self.timeline.exit.iter().map(|&key| stratum_of(key)).collect(),
            false => self.entry_groups(batch_size),
        };
        Some(Comparisons { group, order: order.into_iter().map(|pair| pair.1).collect() })
    }

    fn compared(&self, output: usize) -> Option<Vec<u32>> {
        let (labels, timeline) = (&self.labels, &self.timeline);
        let events = (0..labels.rows).filter(|&row| labels.status[row] as usize == output + 1);
        let mut keys: Vec<u64> = events.map(|row| timeline.exit[row]).collect();
        if timeline.entry.is_empty() && labels.strata.is_empty() {
            // Every later risk set is part of the first.
            keys = keys.into_iter().min().into_iter().collect();
        }
        keys.sort_unstable();
        keys.dedup_by(|later, earlier| {
            later == earlier
                || timeline.entry.is_empty() && stratum_of(*later) == stratum_of(*earlier)
        });
        let passed = |key: u64| keys.partition_point(|&other| other <= key) as u32;
        let span = |row: usize| {
            let lingers = labels.competing.get(row) == Some(&1);
            let exit = timeline.exit[row] | if lingers { u32::MAX.into() } else { 0 };
            let counts = labels.at_risk(row, output) && labels.weight(row) > 0.0;
            if counts { passed(timeline.before(row))..passed(exit) } else { 0..0 }
        };
        Some(linked_groups(&(0..labels.rows).map(span).collect::<Vec<_>>(), keys.len()))
    }
}
