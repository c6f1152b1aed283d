//! Time cut into intervals, with a logit for each interval and cause.
//!
//! A logit is a level that all rows share, plus a smooth function of time whose coefficients are
//! the network's outputs. The first function is constant: alone, it gives proportional effects.

use crate::error::{Result, intact, require};
use crate::labels::Labels;
use crate::linalg::{Layout, Write, multiply};
use crate::real::{sum, vectorised};
use ndarray::{Array1, Array2, s};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

const MOST_INTERVALS: usize = 30;
const MOST_SHAPES: usize = 8;

pub struct Grid {
    /// When the first row came to be at risk. There is no hazard before.
    origin: f64,
    /// The end of each interval.
    pub cuts: Vec<f64>,
    pub causes: usize,
    /// Intervals x shapes.
    basis: Array2<f64>,
}

/// A grid with its fitted levels.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedGrid {
    #[serde(default)]
    pub origin: f64,
    pub cuts: Vec<f64>,
    /// Interval after interval.
    pub basis: Vec<f64>,
    /// By interval, then cause.
    pub levels: Vec<f64>,
}

/// Cuts that leave about the same number of events in each interval.
fn event_quantiles(labels: &Labels, intervals: usize) -> Vec<f64> {
    let events = labels.time.iter().zip(&labels.status).filter(|(_, status)| **status > 0);
    let mut times: Vec<f64> = events.map(|(&time, _)| time).collect();
    times.sort_unstable_by(f64::total_cmp);
    let by_events = (times.len().isqrt()).clamp(1, MOST_INTERVALS);
    let intervals = if intervals > 0 { intervals } else { by_events };
    let mut cuts: Vec<f64> =
        (1..intervals).map(|cut| times[(cut * times.len()).div_ceil(intervals) - 1]).collect();
    // The last interval must hold an event too.
    cuts.retain(|cut| Some(cut) < times.last());
    cuts
}

/// A constant, log time, and then ever quicker cosines over the intervals. Those are ever lower, so
/// they are learned later and only where the data insists.
fn time_shapes(origin: f64, cuts: &[f64], shapes: usize) -> Array2<f64> {
    let starts = std::iter::once(&origin).chain(cuts);
    let log_time: Array1<f64> =
        starts.zip(cuts).map(|(start, end)| (start.midpoint(*end)).ln()).collect();
    let (mean, spread) = (log_time.mean().unwrap_or(0.0), log_time.std(0.0).max(1e-9));
    Array2::from_shape_fn((cuts.len(), shapes), |(interval, shape)| match shape {
        0 => 1.0,
        1 => (log_time[interval] - mean) / spread,
        _ => {
            (PI * (shape - 1) as f64 * (interval as f64 + 0.5) / cuts.len() as f64).cos()
                / shape as f64
        }
    })
}

impl Grid {
    pub fn new(labels: &Labels, cuts: &[f64], intervals: usize, flexible: bool) -> Result<Self> {
        let end = labels.time.iter().copied().fold(0.0, f64::max);
        require(end > 0.0, "Every time is zero, so there is no follow-up to cut into intervals.")?;
        require(labels.status.iter().any(|&status| status > 0), "There are no events.")?;
        let mut cuts =
            if cuts.is_empty() { event_quantiles(labels, intervals) } else { cuts.to_vec() };
        let origin = labels.start.iter().copied().reduce(f64::min).unwrap_or(0.0);
        cuts.retain(|&cut| cut > origin * (1.0 + 1e-12) && cut < end * (1.0 - 1e-12));
        cuts.push(end);
        cuts.sort_by(f64::total_cmp);
        // Times that differ by rounding go in one interval.
        cuts.reverse();
        cuts.dedup_by(|earlier, later| *earlier > *later * (1.0 - 1e-12));
        cuts.reverse();
        let shapes = if flexible { cuts.len().min(MOST_SHAPES) } else { 1 };
        let basis = time_shapes(origin, &cuts, shapes);
        Ok(Self { origin, cuts, causes: labels.levels, basis })
    }

    pub fn save(&self, levels: &[f64]) -> SavedGrid {
        let basis = self.basis.iter().copied().collect();
        SavedGrid { origin: self.origin, cuts: self.cuts.clone(), basis, levels: levels.to_vec() }
    }

    pub fn restore(saved: &SavedGrid) -> Result<Self> {
        let SavedGrid { origin, cuts, basis, levels } = saved;
        let rising =
            cuts.first().is_some_and(|cut| cut > origin) && cuts.is_sorted_by(|a, b| a < b);
        let whole = |part: &[f64]| !part.is_empty() && part.len().is_multiple_of(cuts.len());
        intact(rising && whole(basis) && whole(levels), "cuts")?;
        let basis = Layout::RowMajor.view(basis, cuts.len(), basis.len() / cuts.len()).to_owned();
        Ok(Self { origin: *origin, cuts: cuts.clone(), causes: levels.len() / cuts.len(), basis })
    }

    pub fn intervals(&self) -> usize {
        self.cuts.len()
    }

    /// Logits of a row: by interval, then cause.
    pub fn cells(&self) -> usize {
        self.intervals() * self.causes
    }

    /// Outputs of a row: by shape, then cause.
    pub fn outputs(&self) -> usize {
        self.basis.ncols() * self.causes
    }

    pub fn start(&self, interval: usize) -> f64 {
        if interval == 0 { self.origin } else { self.cuts[interval - 1] }
    }

    pub fn width(&self, interval: usize) -> f64 {
        self.cuts[interval] - self.start(interval)
    }

    /// A time in intervals: 2.5 is halfway through the third. Rounding never passes a cut.
    pub fn position(&self, time: f64) -> f64 {
        let interval = self.cuts.partition_point(|&cut| cut * (1.0 + 1e-12) < time);
        if interval == self.intervals() {
            return interval as f64;
        }
        interval as f64 + ((time - self.start(interval)) / self.width(interval)).clamp(0.0, 1.0)
    }

    /// Fills cells x rows logits from rows x outputs.
    pub fn logits(&self, outputs: &[f64], levels: &[f64], logits: &mut [f64]) {
        let rows = outputs.len() / self.outputs();
        for (cell, &level) in logits.chunks_exact_mut(rows).zip(levels) {
            cell.fill(level);
        }
        let outputs = Layout::RowMajor.view(outputs, rows, self.outputs());
        let mut logits = Layout::RowMajor.view_mut(logits, self.cells(), rows);
        for cause in 0..self.causes {
            let target = logits.slice_mut(s![cause..;self.causes, ..]);
            let outputs = outputs.slice(s![.., cause..;self.causes]);
            multiply(target, Write::Add, self.basis.view(), outputs.t());
        }
    }

    /// From the gradient in the logits, writes that in the outputs and adds that in the levels.
    pub fn backward(&self, grad_output: &[f64], outputs: &mut [f64], levels: &mut [f64]) {
        let rows = outputs.len() / self.outputs();
        vectorised!(for (cell, level) in grad_output.chunks_exact(rows).zip(levels) {
            *level += sum(cell);
        });
        let grad_output = Layout::RowMajor.view(grad_output, self.cells(), rows);
        let mut outputs = Layout::RowMajor.view_mut(outputs, rows, self.outputs());
        for cause in 0..self.causes {
            let target = outputs.slice_mut(s![.., cause..;self.causes]);
            let grad_output = grad_output.slice(s![cause..;self.causes, ..]);
            multiply(target, Write::Replace, grad_output.t(), self.basis.view());
        }
    }
}
