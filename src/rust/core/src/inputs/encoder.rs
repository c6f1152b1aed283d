//! The fixed map from a row of predictors to a network's inputs: the scaled columns, then flags
//! for missing values, then bins.

use super::Columns;
use crate::error::{Result, intact};
use crate::linalg::Layout;
use crate::real::{Real, clamp, vectorised};
use std::ops::Range;

#[derive(Clone)]
pub struct Encoder {
    pub centre: Vec<f64>,
    pub factor: Vec<f64>,
    /// What stands in for a missing value.
    pub imputed: Vec<f64>,
    /// Whether scaled values are drawn smoothly into (-3, 3).
    pub soften: bool,
    /// Columns whose being missing is an input.
    pub flagged: Vec<usize>,
    pub bins: PiecewiseLinear,
}

/// Piecewise-linear bins: each rises by one between two scaled values of a column, and is zero at
/// the column's centre.
#[derive(Clone, Default)]
pub struct PiecewiseLinear {
    pub column: Vec<usize>,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Encoder {
    pub fn check(&self, columns: usize) -> Result<()> {
        let bins = &self.bins;
        let numbers = [&self.centre, &self.factor, &self.imputed, &bins.low, &bins.high];
        let holds = numbers[..3].iter().all(|part| part.len() == columns)
            && numbers[3..].iter().all(|part| part.len() == bins.column.len())
            && numbers.into_iter().flatten().all(|value| value.is_finite())
            && bins.low.iter().zip(&bins.high).all(|(low, high)| high - low > 1e-6)
            && self.flagged.iter().chain(&bins.column).all(|&column| column < columns);
        intact(holds, "encoder")
    }

    /// The number of inputs before the bins.
    pub fn base_width(&self) -> usize {
        self.centre.len() + self.flagged.len()
    }

    pub fn width(&self) -> usize {
        self.base_width() + self.bins.column.len()
    }

    #[inline(always)]
    pub(super) fn scaler(&self, column: usize) -> impl Fn(f64) -> f64 + use<> {
        let (scale, soften) = (self.linear_scaler::<f64>(column), self.soften);
        move |x| if soften { smooth_clip(scale(x)) } else { scale(x) }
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
        vectorised!(for (input, target) in inputs.zip(target.chunks_exact_mut(stride)) {
            let target = &mut target[..rows.len()];
            if let Some(flag) = input.checked_sub(self.centre.len()) {
                for (target, x) in
                    target.iter_mut().zip(&x.columns[self.flagged[flag]][rows.clone()])
                {
                    *target = if x.is_nan() { T::one() } else { T::zero() };
                }
                continue;
            }
            let scale = self.linear_scaler(input);
            for (target, &x) in target.iter_mut().zip(&x.columns[input][rows.clone()]) {
                *target = scale(x);
            }
            if self.soften {
                for value in target {
                    *value = smooth_clip(*value);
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
        let PiecewiseLinear { column, low, high } = &encoder.bins;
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
