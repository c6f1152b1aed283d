//! Learns an [`Encoder`] from the training columns.

use super::{Columns, Encoder, PiecewiseLinear};
use crate::error::{Result, lookup};
use crate::parallel;
use crate::real::{clamp, dot, largest_size, reduce, sum, vectorised};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Scaling {
    None,
    /// By the root mean square, without centring: for a model without an intercept.
    Size,
    /// By mean and standard deviation.
    Standard,
    /// By median and interquartile range, with outliers drawn in.
    Robust,
}

impl Scaling {
    pub fn from_name(name: &str) -> Result<Self> {
        let table = [
            ("none", Self::None),
            ("size", Self::Size),
            ("standard", Self::Standard),
            ("robust", Self::Robust),
        ];
        lookup(&table, "scaling", name)
    }
}

/// Quantiles come from at most this many rows.
const SAMPLE: usize = 20_000;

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

fn robust(values: &[f64], mean: f64, deviation: f64, bins: usize) -> (f64, f64, Vec<f64>) {
    // Golden-ratio steps cover the rows evenly and fall in with no period in their order.
    let spot = |draw: usize| {
        ((draw as f64 * 0.618_033_988_749_895).fract() * values.len() as f64) as usize
    };
    let mut sorted: Vec<f64> = match values.len() > SAMPLE {
        true => (0..SAMPLE).map(|draw| values[spot(draw)]).collect(),
        false => values.to_vec(),
    };
    sorted.sort_unstable_by(f64::total_cmp);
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

impl Encoder {
    pub fn learn(x: &Columns, scaling: Scaling, bins: usize) -> Self {
        let mut summaries = vec![Summary::default(); x.width()];
        parallel::each(summaries.iter_mut().zip(&x.columns), |(summary, column)| {
            *summary = summarise(column, scaling, bins);
        });
        let mut flagged: Vec<usize> = (0..x.width()).filter(|&at| summaries[at].has_gaps).collect();
        // The indicators of one factor are missing together, and share a flag.
        flagged.dedup_by(|a, b| {
            x.columns[*a].iter().zip(x.columns[*b]).all(|(a, b)| a.is_nan() == b.is_nan())
        });
        let mut encoder = Self {
            centre: summaries.iter().map(|summary| summary.centre).collect(),
            factor: summaries.iter().map(|summary| summary.factor).collect(),
            imputed: summaries.iter().map(|summary| summary.imputed).collect(),
            soften: scaling == Scaling::Robust,
            flagged,
            bins: PiecewiseLinear::default(),
        };
        for (column, summary) in summaries.iter().enumerate() {
            let edges: Vec<f64> =
                summary.edges.iter().map(|&x| encoder.scaler(column)(x)).collect();
            for bin in edges.windows(2).filter(|bin| bin[1] - bin[0] > 1e-4) {
                encoder.bins.column.push(column);
                encoder.bins.low.push(bin[0]);
                encoder.bins.high.push(bin[1]);
            }
        }
        encoder
    }
}

/// The point at which `coxph` puts a linear predictor of zero: each column's weighted mean, but
/// zero for a column of only -1, 0 and 1.
pub fn reference_point(x: &Columns, weights: Option<&[f64]>) -> Vec<f64> {
    let mean = |column: &[f64]| match weights {
        Some(weights) => dot(column, weights) / sum(weights),
        None => sum(column) / column.len() as f64,
    };
    let is_code = |column: &[f64]| column.iter().all(|&x| x == 0.0 || x.abs() == 1.0);
    x.columns.iter().map(|column| if is_code(column) { 0.0 } else { mean(column) }).collect()
}
