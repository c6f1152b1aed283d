//! Learns an [`Encoder`] from the training columns.

use super::{Column, Columns, Encoder, PiecewiseLinear, SparseInputs};
use crate::parallel;
use crate::real::{clamp, dot, largest_size, reduce, sum, vectorised};
use crate::sorting::{sortable, unsortable};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    pub scaling: Scaling,
    /// Piecewise-linear bins for each numeric column, under robust scaling.
    pub bins: usize,
}

#[derive(Clone, Copy, PartialEq, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    None,
    /// By the root mean square, without centring: for a model without an intercept.
    Size,
    /// By mean and standard deviation.
    Standard,
    /// By median and interquartile range, with outliers drawn in.
    Robust,
}

/// Quantiles come from at most this many rows.
const SAMPLE: usize = 4096;

#[derive(Clone, Default)]
struct Summary {
    centre: f64,
    /// One over the spread. Zero silences a constant column.
    factor: f64,
    /// What stands in for a missing value.
    imputed: f64,
    has_gaps: bool,
    /// Bin edges in the column's units, or none.
    edges: Vec<f64>,
}

/// Mean and standard deviation. Sums are taken about the first value, so that a shift costs no
/// digits and a constant column has exactly no spread.
fn moments(values: &[f64]) -> (f64, f64) {
    let (origin, count) = (values[0], values.len() as f64);
    let in_units = |per_unit: f64| {
        let (total, squares) = vectorised!({
            let offset = |x: f64| x * per_unit - origin * per_unit;
            let add = |a: f64, b: f64| a + b;
            let (mut total, mut squares) = (0.0, 0.0);
            for part in values.chunks(2048) {
                total += reduce(part, part, 0.0, |x, _| offset(x), add);
                squares += reduce(part, part, 0.0, |x, _| offset(x) * offset(x), add);
            }
            (total, squares)
        });
        let variance = clamp(squares / count - (total / count).powi(2), 0.0, f64::INFINITY);
        (origin + total / count / per_unit, variance.sqrt() / per_unit)
    };
    match in_units(1.0) {
        (mean, spread) if (1e-100..1e100).contains(&spread) => (mean, spread),
        // The squares may have overflowed or vanished.
        _ => in_units(1.0 / largest_size(values).max(1e-300)),
    }
}

fn summarise(column: &[f64], scaling: Scaling, bins: usize) -> Summary {
    let whole = moments(column);
    let has_gaps = whole.0.is_nan();
    let present: Vec<f64> = match has_gaps {
        true => column.iter().copied().filter(|x| !x.is_nan()).collect(),
        false => Vec::new(),
    };
    if has_gaps && present.is_empty() {
        return Summary::default();
    }
    let values = if has_gaps { &present } else { column };
    let (mean, deviation) = if has_gaps { moments(values) } else { whole };
    let (centre, spread, edges) = match scaling {
        Scaling::None => (0.0, 1.0, Vec::new()),
        Scaling::Size => (0.0, mean.hypot(deviation), Vec::new()),
        Scaling::Standard => (mean, deviation, Vec::new()),
        Scaling::Robust => robust(values, mean, deviation, bins),
    };
    // Differences in the last digits are rounding, which scaling must not blow up.
    let varies = spread > 1e-300_f64.max(centre.abs() * 1e-15);
    let imputed = if scaling == Scaling::Robust { centre } else { mean };
    Summary { centre, factor: if varies { 1.0 / spread } else { 0.0 }, imputed, has_gaps, edges }
}

/// The values that are not missing, or an even sample of them, in rising order.
pub fn sorted_sample(values: &[f64]) -> Vec<f64> {
    // Golden-ratio steps cover the rows evenly and fall in with no period in their order.
    let spot = |draw: usize| {
        ((draw as f64 * 0.618_033_988_749_895).fract() * values.len() as f64) as usize
    };
    let mut sample: Vec<f64> = match values.len() > SAMPLE {
        true => (0..SAMPLE).map(|draw| values[spot(draw)]).collect(),
        false => values.to_vec(),
    };
    sample.retain(|x| !x.is_nan());
    if sample.len() < SAMPLE / 2 && values.len() > SAMPLE {
        return sorted_sample(&values.iter().copied().filter(|x| !x.is_nan()).collect::<Vec<_>>());
    }
    let mut keys: Vec<u64> = sample.into_iter().map(sortable).collect();
    keys.sort_unstable();
    keys.into_iter().map(unsortable).collect()
}

fn robust(values: &[f64], mean: f64, deviation: f64, bins: usize) -> (f64, f64, Vec<f64>) {
    let sorted = sorted_sample(values);
    let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64).round() as usize];
    let (low, high) = (quantile(0.0), quantile(1.0));
    if low < high && sorted.iter().all(|&x| x == low || x == high) {
        // Scaling an indicator by its deviation would magnify rare levels, which say the least.
        return (mean, high - low, Vec::new());
    }
    let mut edges: Vec<f64> = (0..=bins).map(|bin| quantile(bin as f64 / bins as f64)).collect();
    edges.dedup();
    if edges.len() < 3 {
        edges.clear();
    }
    let quartiles = quantile(0.75) - quantile(0.25);
    (quantile(0.5), if quartiles > 0.0 { quartiles } else { 2.0 * deviation }, edges)
}

/// The same factors as dense inputs would get, from the entries alone.
fn sparse_inputs(x: &Columns, scaling: Scaling, columns: Vec<usize>) -> SparseInputs {
    // By column: the largest size, and the sum and sum of squares in that unit.
    let mut moments = vec![None; x.width()];
    columns.iter().for_each(|&column| moments[column] = Some([0.0_f64; 3]));
    let wanted: Vec<bool> = moments.iter().map(Option::is_some).collect();
    x.each_entry(
        |column| wanted[column],
        |_, column, value| {
            if let Some([size, total, squares]) = &mut moments[column] {
                let unit = size.max(value.abs());
                let (kept, value) = (*size / unit, value / unit);
                (*size, *total) = (unit, *total * kept + value);
                *squares = *squares * kept * kept + value * value;
            }
        },
    );
    let factor = |[size, total, squares]: [f64; 3]| {
        let (mean, square) = (total / x.rows() as f64, squares / x.rows() as f64);
        let spread = match scaling {
            Scaling::None => 1.0,
            Scaling::Size => size * square.sqrt(),
            Scaling::Standard => size * (square - mean * mean).sqrt(),
            Scaling::Robust => size,
        };
        if spread > 1e-300 { 1.0 / spread } else { 0.0 }
    };
    SparseInputs { columns, factor: moments.into_iter().flatten().map(factor).collect() }
}

impl Encoder {
    /// `sparse` lists, in order, the columns that are to be sparse inputs.
    pub fn learn(x: &Columns, encoding: Encoding, sparse: Vec<usize>) -> Self {
        let Encoding { scaling, bins } = encoding;
        let dense: Vec<usize> =
            (0..x.width()).filter(|column| sparse.binary_search(column).is_err()).collect();
        let mut summaries = vec![Summary::default(); dense.len()];
        parallel::each(summaries.iter_mut().zip(&dense), |(summary, &column)| {
            *summary = summarise(&x.values(column), scaling, bins);
        });
        let gaps = dense.iter().zip(&summaries).filter(|(_, summary)| summary.has_gaps);
        let mut flagged: Vec<usize> = gaps.map(|(&column, _)| column).collect();
        // The indicators of one factor are missing together, and share a flag.
        flagged.dedup_by(|a, b| {
            x.values(*a).iter().zip(&*x.values(*b)).all(|(a, b)| a.is_nan() == b.is_nan())
        });
        let mut encoder = Self {
            dense,
            centre: summaries.iter().map(|summary| summary.centre).collect(),
            factor: summaries.iter().map(|summary| summary.factor).collect(),
            imputed: summaries.iter().map(|summary| summary.imputed).collect(),
            smooth_clip: scaling == Scaling::Robust,
            flagged,
            bins: PiecewiseLinear::default(),
            sparse: (!sparse.is_empty()).then(|| sparse_inputs(x, scaling, sparse)),
        };
        for (input, summary) in summaries.iter().enumerate() {
            let edges: Vec<f64> = summary.edges.iter().map(|&x| encoder.scaler(input)(x)).collect();
            for &[low, high] in edges.array_windows().filter(|[low, high]| high - low > 1e-4) {
                encoder.bins.input.push(input);
                encoder.bins.low.push(low);
                encoder.bins.high.push(high);
            }
        }
        encoder
    }
}

impl SparseInputs {
    /// Keeps the few columns that have enough entries to show an interaction.
    pub fn keep_common(self, x: &Columns) -> Option<Self> {
        const LEAST_ENTRIES: usize = 100;
        const MOST_COLUMNS: usize = 256;
        let mut counts = vec![None; x.width()];
        self.columns.iter().for_each(|&column| counts[column] = Some(0));
        let wanted: Vec<bool> = counts.iter().map(Option::is_some).collect();
        x.each_entry(|column| wanted[column], |_, column, _| *counts[column].get_or_insert(0) += 1);
        let mut kept: Vec<_> = self.columns.into_iter().zip(self.factor).collect();
        kept.retain(|input| counts[input.0] >= Some(LEAST_ENTRIES));
        kept.sort_by_key(|input| std::cmp::Reverse(counts[input.0]));
        kept.truncate(MOST_COLUMNS);
        kept.sort_by_key(|input| input.0);
        let (columns, factor): (Vec<_>, _) = kept.into_iter().unzip();
        (!columns.is_empty()).then_some(Self { columns, factor })
    }
}

/// The point at which `coxph` puts a linear predictor of zero: each column's weighted mean, but
/// zero for a column of only -1, 0 and 1.
pub fn reference_point(x: &Columns, weights: Option<&[f64]>) -> Vec<f64> {
    let mean = |column: &[f64]| match weights {
        Some(weights) => dot(column, weights) / sum(weights),
        None => sum(column) / column.len() as f64,
    };
    let is_code = |values: &[f64]| values.iter().all(|&x| x == 0.0 || x.abs() == 1.0);
    let point = |column: usize| match x.column(column) {
        Column::Dense(values) | Column::Sparse { values, .. } if !is_code(values) => {
            mean(&x.values(column))
        }
        _ => 0.0,
    };
    (0..x.width()).map(point).collect()
}
