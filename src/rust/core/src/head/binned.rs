//! The frame of every head that cuts time into intervals. A [`Rule`] says what its logits mean.
//!
//! Arrays here go by interval, then cause, then row, so that loops over rows are vectorised.

pub use super::binned_curves::restore;

use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, require};
use crate::labels::Labels;
use crate::real::clamp;
use crate::survival::grid::Grid;
use crate::survival::linked::linked_groups;
use crate::survival::rounding::{COARSE, VERY_COARSE, earliest_times};
use std::sync::Arc;

/// Cumulative hazards that stand for zero and for infinity, to double precision.
const NEVER: f64 = 1e-20;
const CERTAIN: f64 = 46.0;

/// Some rows, with times as positions on the grid.
pub struct Rows<'a> {
    pub grid: &'a Grid,
    pub entry: &'a [f64],
    pub exit: &'a [f64],
    /// The share of its interval, up to the exit, within which a row's event happened. Empty if
    /// times are exact.
    pub window: &'a [f64],
    pub weight: &'a [f64],
    pub status: &'a [u32],
}

impl Rows<'_> {
    pub fn count(&self) -> usize {
        self.exit.len()
    }

    /// The row, array index and weight of each event.
    pub fn events(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.count()).filter(|&row| self.status[row] > 0).map(|row| {
            let cell =
                interval_of(self.exit[row]) * self.grid.causes + self.status[row] as usize - 1;
            (row, cell * self.count() + row, self.weight[row])
        })
    }
}

/// Intervals are closed on the right, and the first holds time zero too.
pub fn interval_of(position: f64) -> usize {
    (position.ceil() as usize).max(1) - 1
}

pub trait Rule: Clone + Send + Sync + 'static {
    /// The most rows to take at once.
    const CHUNK: usize = 256;
    /// Whether effects change over time even without hidden layers.
    const ALWAYS_FLEXIBLE: bool = false;
    /// Whether the loss sees only the interval of an event, and not its time.
    const DISCRETE: bool = true;

    fn new(flexible: bool) -> Self;

    /// Turns each cell's cumulative hazard, for one row, into its logit.
    fn logits_from_hazards(values: &mut [f64], causes: usize);

    /// The reverse, for `rows` rows.
    fn hazards_from_logits(values: &mut [f64], causes: usize, rows: usize);

    /// The summed loss. Replaces the logits by its gradient.
    fn loss(&mut self, rows: &Rows, logits: &mut [f64]) -> f64;
}

#[derive(Clone)]
struct Binned<R> {
    rule: R,
    labels: Arc<Labels>,
    grid: Arc<Grid>,
    /// Entry and exit of every row.
    positions: Arc<[[f64; 2]]>,
    windows: Arc<[f64]>,
    entry: Vec<f64>,
    exit: Vec<f64>,
    window: Vec<f64>,
    weight: Vec<f64>,
    status: Vec<u32>,
    logits: Vec<f64>,
}

pub fn build<R: Rule>(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    let grid = Arc::new(match &spec.grid {
        Some(saved) => Grid::restore(saved)?,
        None => {
            Grid::new(&labels, &spec.cuts, spec.intervals, spec.flexible || R::ALWAYS_FLEXIBLE)?
        }
    });
    require(grid.causes == labels.levels, "The causes are not those of the fit.")?;
    let span = grid.start(0)..=grid.start(grid.intervals());
    let inside = labels
        .time
        .iter()
        .zip(&labels.status)
        .all(|(at, &status)| status == 0 || span.contains(at));
    require(inside, "An event lies outside the fit's intervals.")?;
    let place = |row: usize| [labels.entry(row), labels.time[row]].map(|time| grid.position(time));
    let earliest = match R::DISCRETE {
        true => Vec::new(),
        false => earliest_times(&labels, if spec.flexible { COARSE } else { VERY_COARSE }),
    };
    let window = |(&earliest, &time): (&f64, &f64)| {
        let exit = grid.position(time);
        exit - grid.position(earliest).max(interval_of(exit) as f64)
    };
    Ok(Box::new(Binned {
        rule: R::new(spec.flexible),
        positions: (0..labels.rows).map(place).collect(),
        windows: earliest.iter().zip(&labels.time).map(window).collect(),
        labels,
        grid,
        entry: Vec::new(),
        exit: Vec::new(),
        window: Vec::new(),
        weight: Vec::new(),
        status: Vec::new(),
        logits: Vec::new(),
    }))
}

impl<R> Binned<R> {
    /// Whether any row is censored in the last interval.
    fn has_survivor(&self) -> bool {
        let mut rows = self.positions.iter().zip(&self.labels.status);
        rows.any(|(&[_, exit], &status)| {
            status == 0 && interval_of(exit) + 1 == self.grid.intervals()
        })
    }
}

impl<R: Rule> Head for Binned<R> {
    /// Starts the levels at each cell's events over its exposure. With constant effects, a level
    /// whose best value is infinite starts there: its drift would pass for that of a coefficient.
    fn null_model(&self) -> NullModel {
        let (labels, causes) = (&self.labels, self.grid.causes);
        let mut levels = vec![0.0; self.grid.cells()];
        let mut exposure = vec![0.0; self.grid.intervals()];
        for (row, &[entry, exit]) in self.positions.iter().enumerate() {
            let (last, weight) = (interval_of(exit), labels.weight(row));
            for (interval, exposure) in exposure.iter_mut().enumerate().take(last + 1) {
                *exposure += weight * overlap(entry, exit, interval as f64);
            }
            if let Some(cause) = labels.status[row].checked_sub(1) {
                levels[last * causes + cause as usize] += weight;
            }
        }
        let a_little = 0.05 * labels.mean(|row| labels.weight(row));
        let constant_effects = self.grid.outputs() == causes;
        for (cell, level) in levels.iter_mut().enumerate() {
            let rate = level.max(a_little) / exposure[cell / causes].max(20.0 * a_little);
            *level = if constant_effects && *level == 0.0 { NEVER } else { rate.min(5.0) };
        }
        if constant_effects && R::DISCRETE && !self.has_survivor() {
            let last = &mut levels[self.grid.cells() - causes..];
            let factor = CERTAIN / last.iter().sum::<f64>();
            last.iter_mut().for_each(|level| *level *= factor);
        }
        R::logits_from_hazards(&mut levels, causes);
        let mut centre = vec![0.0; self.grid.outputs()];
        centre[..causes].fill(-labels.mean_offset());
        NullModel { scores: causes, shared: levels, ..NullModel::centred_at(centre) }
    }

    fn select(&mut self, rows: &[u32]) {
        fn gather<V>(target: &mut Vec<V>, rows: &[u32], value: impl Fn(usize) -> V) {
            target.clear();
            target.extend(rows.iter().map(|&row| value(row as usize)));
        }
        gather(&mut self.entry, rows, |row| self.positions[row][0]);
        gather(&mut self.exit, rows, |row| self.positions[row][1]);
        if !self.windows.is_empty() {
            gather(&mut self.window, rows, |row| self.windows[row]);
        }
        gather(&mut self.weight, rows, |row| self.labels.weight(row));
        gather(&mut self.status, rows, |row| self.labels.status[row]);
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let (grid, count, mut loss) = (&*self.grid, self.exit.len(), 0.0);
        for first in (0..count).step_by(R::CHUNK) {
            if first % (1 << 14) == 0 && first > 0 {
                crate::interrupt::check();
            }
            let part = first..count.min(first + R::CHUNK);
            let outputs = part.start * grid.outputs()..part.end * grid.outputs();
            self.logits.resize(part.len() * grid.cells(), 0.0);
            grid.logits(&batch.outputs[outputs.clone()], batch.shared, &mut self.logits);
            let rows = Rows {
                grid,
                entry: &self.entry[part.clone()],
                exit: &self.exit[part.clone()],
                window: self.window.get(part.clone()).unwrap_or_default(),
                weight: &self.weight[part.clone()],
                status: &self.status[part],
            };
            loss += self.rule.loss(&rows, &mut self.logits);
            grid.backward(&self.logits, &mut batch.gradient[outputs], batch.shared_gradient);
        }
        loss
    }

    fn save(&mut self, _: &[f64], shared: &[f64]) -> SavedHead {
        SavedHead { grid: Some(self.grid.save(shared)), ..SavedHead::default() }
    }

    fn compared(&self, _: usize) -> Option<Vec<u32>> {
        let span = |&[entry, exit]: &[f64; 2]| entry as u32..interval_of(exit) as u32 + 1;
        let spans = || self.positions.iter().map(span).collect::<Vec<_>>();
        (!self.labels.start.is_empty()).then(|| linked_groups(&spans(), self.grid.intervals()))
    }
}

/// The share of `interval` that lies between two positions.
#[inline(always)]
pub fn overlap(from: f64, to: f64, interval: f64) -> f64 {
    clamp(to - interval, 0.0, 1.0) - clamp(from - interval, 0.0, 1.0)
}
