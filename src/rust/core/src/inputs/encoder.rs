//! The fixed map from a row of predictors to a network's inputs. The dense inputs are the scaled
//! columns, then flags for missing values, then piecewise-linear bins.

use super::{Columns, SparseInputs};
use crate::error::{Result, intact};
use crate::linalg::Layout;
use crate::real::{Real, clamp, vectorised};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder {
    /// The columns that are dense inputs. The next three vectors go with them.
    pub dense: Vec<usize>,
    pub centre: Vec<f64>,
    pub factor: Vec<f64>,
    pub imputed: Vec<f64>,
    /// Whether scaled values are drawn smoothly into (-3, 3).
    pub smooth_clip: bool,
    /// Columns whose being missing is an input.
    pub flagged: Vec<usize>,
    pub bins: PiecewiseLinear,
    pub sparse: Option<SparseInputs>,
}

/// Each bin rises by one between two values of a scaled input, and is zero at its centre.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PiecewiseLinear {
    pub input: Vec<usize>,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

/// The most rows that are encoded at once.
const PART: usize = 256;
/// Columns are fetched this far ahead of their turn.
const AHEAD: usize = 1;

impl Encoder {
    pub fn check(&self, columns: usize) -> Result<()> {
        let (bins, dense) = (&self.bins, self.dense.len());
        let sparse = self.sparse.iter().flat_map(|sparse| &sparse.columns);
        let holds =
            [&self.centre, &self.factor, &self.imputed].iter().all(|all| all.len() == dense)
                && [&bins.low, &bins.high].iter().all(|all| all.len() == bins.input.len())
                && bins.low.iter().zip(&bins.high).all(|(low, high)| high - low > 1e-6)
                && bins.input.iter().all(|&input| input < dense)
                && self.sparse.iter().all(|sparse| sparse.factor.len() == sparse.columns.len())
                && self.dense.iter().chain(&self.flagged).chain(sparse).all(|&at| at < columns);
        intact(holds, "encoder")
    }

    /// The column that each input is made from: the dense inputs, then the sparse ones.
    pub fn sources(&self) -> Vec<usize> {
        let binned = self.bins.input.iter().map(|&input| &self.dense[input]);
        let sparse = self.sparse.iter().flat_map(|sparse| &sparse.columns);
        self.dense.iter().chain(&self.flagged).chain(binned).chain(sparse).copied().collect()
    }

    pub fn sparse_width(&self) -> usize {
        self.sparse.as_ref().map_or(0, |sparse| sparse.columns.len())
    }

    /// The number of inputs before the bins.
    pub fn base_width(&self) -> usize {
        self.centre.len() + self.flagged.len()
    }

    pub fn width(&self) -> usize {
        self.base_width() + self.bins.input.len()
    }

    #[inline(always)]
    pub(super) fn scaler(&self, column: usize) -> impl Fn(f64) -> f64 + use<> {
        let (scale, clips) = (self.linear_scaler::<f64>(column), self.smooth_clip);
        move |x| if clips { smooth_clip(scale(x)) } else { scale(x) }
    }

    #[inline(always)]
    fn linear_scaler<T: Real>(&self, column: usize) -> impl Fn(f64) -> T + use<T> {
        let (centre, factor, imputed) =
            (self.centre[column], self.factor[column], self.imputed[column]);
        #[inline(always)]
        move |x| {
            let offset = clamp(if x.is_nan() { imputed } else { x } - centre, f64::MIN, f64::MAX);
            T::of(clamp(offset * factor, -T::LIMIT, T::LIMIT))
        }
    }

    /// Writes the base inputs numbered `inputs`, each as a run of `stride` values.
    pub(super) fn encode<T: Real>(
        &self,
        x: &Columns,
        rows: Range<usize>,
        inputs: Range<usize>,
        stride: usize,
        target: &mut [T],
    ) {
        let mut scratch = [0.0; PART];
        vectorised!(for (input, target) in inputs.zip(target.chunks_exact_mut(stride)) {
            let flag = input.checked_sub(self.dense.len());
            let column = x.column(flag.map_or_else(|| self.dense[input], |at| self.flagged[at]));
            let ahead = self.dense.get(input + AHEAD).map(|&later| x.column(later));
            for (part, target) in target[..rows.len()].chunks_mut(PART).enumerate() {
                let first = rows.start + part * PART;
                if let Some(later) = ahead {
                    later.prefetch(first..first + target.len());
                }
                let values = column.read(first..first + target.len(), &mut scratch);
                if flag.is_some() {
                    for (target, x) in target.iter_mut().zip(values) {
                        *target = if x.is_nan() { T::one() } else { T::zero() };
                    }
                    continue;
                }
                let scale = self.linear_scaler(input);
                for (target, &x) in target.iter_mut().zip(values) {
                    *target = scale(x);
                }
                if self.smooth_clip {
                    for value in target {
                        *value = smooth_clip(*value);
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn smooth_clip<T: Real>(z: T) -> T {
    z / (T::one() + z * z * T::of(1.0 / 9.0)).sqrt()
}

const RUN: usize = 4;

/// [`PiecewiseLinear`] in the form and precision that the inner loop wants.
pub(super) struct Expansion<T> {
    base: usize,
    column: Vec<usize>,
    /// Up to `RUN` adjacent bins of one column: the first of them, and the column.
    runs: Vec<(usize, usize)>,
    low: Vec<T>,
    high: Vec<T>,
    steepness: Vec<T>,
}

#[inline(always)]
fn bin_value<T: Real>(value: T, low: T, high: T, steepness: T) -> T {
    (clamp(value, low, high) - clamp(T::zero(), low, high)) * steepness
}

impl<T: Real> Expansion<T> {
    pub fn new(encoder: &Encoder) -> Self {
        let PiecewiseLinear { input: column, low, high } = &encoder.bins;
        let (mut runs, mut start) = (Vec::new(), 0);
        for run in column.chunk_by(|a, b| a == b).flat_map(|same| same.chunks(RUN)) {
            runs.push((start, run[0]));
            start += run.len();
        }
        Self {
            runs,
            base: encoder.base_width(),
            column: column.clone(),
            low: low.iter().map(|&x| T::of(x)).collect(),
            high: high.iter().map(|&x| T::of(x)).collect(),
            steepness: low.iter().zip(high).map(|(low, high)| T::of(1.0 / (high - low))).collect(),
        }
    }

    /// Fills in the bins of `inputs`, whose base is written.
    pub fn apply(&self, inputs: &mut [T], layout: Layout) {
        let count = self.column.len();
        if count == 0 {
            return;
        }
        let (low, high, steepness) =
            (&self.low[..count], &self.high[..count], &self.steepness[..count]);
        let rows = inputs.len() / (self.base + count);
        match layout {
            // Two sweeps, since a vector load waits for the smaller stores just made into it.
            Layout::RowMajor => vectorised!({
                for row in inputs.chunks_exact_mut(self.base + count) {
                    let (base, bins) = row.split_at_mut(self.base);
                    for &(start, column) in &self.runs {
                        // What spills over is overwritten by the next run.
                        match bins[start..].first_chunk_mut() {
                            Some(run) => *run = [base[column]; RUN],
                            None => bins[start..].fill(base[column]),
                        }
                    }
                }
                for row in inputs.chunks_exact_mut(self.base + count) {
                    for (((value, &low), &high), &steep) in
                        row[self.base..].iter_mut().zip(low).zip(high).zip(steepness)
                    {
                        *value = bin_value(*value, low, high, steep);
                    }
                }
            }),
            Layout::ColumnMajor => vectorised!({
                let (base, bins) = inputs.split_at_mut(self.base * rows);
                for (at, values) in bins.chunks_exact_mut(rows).enumerate() {
                    let (low, high, steep) = (low[at], high[at], steepness[at]);
                    for (value, &source) in values.iter_mut().zip(&base[self.column[at] * rows..]) {
                        *value = bin_value(source, low, high, steep);
                    }
                }
            }),
        }
    }
}
