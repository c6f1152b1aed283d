//! Accelerated failure time: log time is a location plus a scale times a standard error.
//!
//! The first output is the location. All rows share a log scale, which a second output adjusts
//! when there are hidden layers.

use super::saved::{Spread, part};
use super::{Batch, Head, HeadSpec, NullModel, SavedHead};
use crate::error::{Result, intact, require};
use crate::labels::Labels;
use crate::prediction::Predictor;
use crate::real::bounded_exp;
use crate::survival::curves::Curves;
use crate::survival::distribution::Distribution;
use crate::survival::hazard::{Hazard, Track, Walk};
use crate::survival::rounding::{COARSE, earliest_times};
use std::sync::Arc;

/// The log scale is held within this size, so that data without spread has a finite fit.
const LOG_SCALE_LIMIT: f64 = 15.0;

/// One row in log time. Minus infinity is time zero.
#[derive(Clone, Copy)]
struct Row {
    entry: f64,
    low: f64,
    high: f64,
    weight: f64,
}

#[derive(Clone)]
struct Aft {
    distribution: Distribution,
    null: NullModel,
    all: Arc<[Row]>,
    batch: Vec<Row>,
}

pub fn build(
    labels: Arc<Labels>,
    spec: &HeadSpec,
    distribution: Distribution,
) -> Result<Box<dyn Head>> {
    // A linear model takes times as `survreg` does.
    let earliest = if spec.flexible { earliest_times(&labels, COARSE) } else { Vec::new() };
    let row = |row: usize| {
        let (low, event) = (labels.time[row].ln(), labels.status[row] > 0);
        let high = labels
            .upper
            .get(row)
            .map_or(if event { low } else { f64::INFINITY }, |upper| upper.ln());
        let low = earliest.get(row).map_or(low, |time| time.ln());
        Row { entry: labels.entry(row).ln(), low, high, weight: labels.weight(row) }
    };
    let all: Arc<[Row]> = (0..labels.time.len()).map(row).collect();
    let possible = all.iter().all(|row| row.low <= row.high && row.high > f64::NEG_INFINITY);
    require(possible && all.len() == labels.rows, "This head needs event times above zero.")?;
    // Under delayed entry a censored row may be any piece of a subject's follow-up.
    let whole = labels.start.is_empty();
    let seen = |row: usize| {
        let ends = [Some(all[row].high), whole.then_some(all[row].low)];
        ends.into_iter().flatten().find(|end| end.is_finite())
    };
    let share = labels.mean(|row| f64::from(seen(row).is_some())).max(f64::MIN_POSITIVE);
    let mean = labels.mean(|row| seen(row).unwrap_or(0.0)) / share;
    let variance = labels.mean(|row| (seen(row).unwrap_or(mean) - mean).powi(2)) / share;
    let spread = if variance > 1e-12 { variance.sqrt() } else { 1.0 };
    // Censoring hides the long times, so the location starts later than those seen.
    let events = labels.mean(|row| f64::from(labels.status[row] > 0)).max(1e-9);
    let later = if whole {
        -0.7 * events.ln()
    } else {
        // The Weibull estimate at this spread, which no splitting of rows changes.
        let hazard = |end: f64| bounded_exp((end - mean) / spread).0;
        let exposure = labels.mean(|row| hazard(labels.time[row].ln()) - hazard(all[row].entry));
        (exposure.max(1e-9) / events).ln()
    };
    let location = mean + spread * later - labels.mean_offset();
    let outputs = 1 + usize::from(spec.flexible);
    let null = NullModel {
        centre: [location, 0.0][..outputs].to_vec(),
        scale: [spread, 0.5][..outputs].to_vec(),
        scores: 1,
        shared: vec![spread.ln()],
    };
    Ok(Box::new(Aft { distribution, null, all, batch: Vec::new() }))
}

fn log_scale(outputs: &[f64], shared: f64) -> f64 {
    (shared + outputs.get(1).unwrap_or(&0.0)).clamp(-LOG_SCALE_LIMIT, LOG_SCALE_LIMIT)
}

impl Row {
    /// The loss, and its derivatives in the location and the log scale.
    fn loss(&self, distribution: Distribution, location: f64, log_scale: f64) -> [f64; 3] {
        let precision = (-log_scale).exp();
        let [entry, low, high] =
            [self.entry, self.low, self.high].map(|end| (end - location) * precision);
        let mut sums = [0.0; 3];
        let mut add = |z: f64, (value, derivative): (f64, f64)| {
            sums = [sums[0] + value, sums[1] - derivative * precision, sums[2] - derivative * z];
        };
        if entry.is_finite() {
            let (value, derivative) = distribution.above(entry);
            add(entry, (-value, -derivative));
        }
        match (low.is_finite(), high.is_finite()) {
            (false, false) => {}
            (true, false) => add(low, distribution.above(low)),
            (false, true) => add(high, distribution.below(high)),
            (true, true) if self.high - self.low > 1e-10 => {
                let (value, low_slope, high_slope) = distribution.between(low, high);
                add(low, (value, low_slope));
                add(high, (0.0, high_slope));
            }
            (true, true) => {
                add(low, distribution.density(low));
                sums = [sums[0] + log_scale + self.low, sums[1], sums[2] + 1.0];
            }
        }
        if log_scale.abs() == LOG_SCALE_LIMIT {
            sums[2] = 0.0;
        }
        if location.is_finite() { sums.map(|sum| sum * self.weight) } else { [f64::NAN; 3] }
    }
}

impl Head for Aft {
    fn null_model(&self) -> NullModel {
        self.null.clone()
    }

    fn select(&mut self, rows: &[u32]) {
        self.batch.clear();
        self.batch.extend(rows.iter().map(|&row| self.all[row as usize]));
    }

    fn loss(&mut self, batch: Batch) -> f64 {
        let (width, mut loss) = (self.null.centre.len(), 0.0);
        let rows = batch.outputs.chunks_exact(width).zip(batch.gradient.chunks_exact_mut(width));
        for (row, (outputs, gradient)) in self.batch.iter().zip(rows) {
            let sums = row.loss(self.distribution, outputs[0], log_scale(outputs, batch.shared[0]));
            loss += sums[0];
            gradient.copy_from_slice(&sums[1..=width]);
            batch.shared_gradient[0] += sums[2];
        }
        loss
    }

    fn save(&mut self, _: &[f64], shared: &[f64]) -> SavedHead {
        let spread = Spread { log_scale: shared[0], outputs: self.null.centre.len() };
        SavedHead { spread: Some(spread), ..SavedHead::default() }
    }
}

struct Parametric {
    distribution: Distribution,
    log_scale: f64,
    outputs: usize,
}

pub fn restore(saved: &SavedHead, distribution: Distribution) -> Result<Box<dyn Predictor>> {
    let Spread { log_scale, outputs } = part(&saved.spread, "spread")?;
    intact((1..=2).contains(&outputs), "outputs")?;
    Ok(Box::new(Curves(Parametric { distribution, log_scale, outputs })))
}

impl Parametric {
    /// The cumulative hazard, and the hazard per unit of log time.
    fn at(&self, log_time: f64, (location, scale): (f64, f64)) -> (f64, f64) {
        if log_time == f64::NEG_INFINITY {
            return (0.0, 0.0);
        }
        let (total, hazard) = self.distribution.above(((log_time - location) / scale).min(1e100));
        (total, hazard / scale)
    }

    /// The hazard per unit of time, and at time zero its limit.
    fn rate(&self, log_time: f64, row: (f64, f64)) -> f64 {
        match log_time {
            f64::NEG_INFINITY if self.distribution == Distribution::Normal => 0.0,
            f64::NEG_INFINITY => 0f64.powf(1.0 / row.1 - 1.0) * (-row.0).exp().min(f64::MAX),
            _ => self.at(log_time, row).1 / log_time.exp(),
        }
    }

    /// The area under survival from `from` to `to`, in log time, given survival to `from`.
    fn area(&self, from: f64, to: f64, row: (f64, f64)) -> f64 {
        // Five-point Gauss-Legendre nodes and weights on (-1, 1).
        const RULE: [(f64, f64); 5] = [
            (-0.906_179_845_938_664, 0.236_926_885_056_189_1),
            (-0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
            (0.0, 0.568_888_888_888_888_9),
            (0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
            (0.906_179_845_938_664, 0.236_926_885_056_189_1),
        ];
        let ((location, scale), passed) = (row, self.at(from, row).0);
        // Before this, survival is one or the time too short to count.
        let mut now = (location - 25.0 * scale).max(location.min(to) - 25.0).clamp(from, to);
        let mut area = now.exp() - from.exp();
        for _ in 0..2000 {
            let (total, hazard) = self.at(now, row);
            if now >= to || total - passed > 50.0 + (to - now) {
                break;
            }
            let width = (0.7 / hazard.max(1.0).max(1.0 / scale)).min(to - now);
            for (node, weight) in RULE {
                let point = now + 0.5 * width * (1.0 + node);
                area += 0.5 * width * weight * (point + passed - self.at(point, row).0).exp();
            }
            now += width;
        }
        area
    }
}

impl Hazard for Parametric {
    fn causes(&self) -> usize {
        1
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn scores(&self, outputs: &[f64], _: usize) -> Vec<f64> {
        outputs.chunks_exact(self.outputs).map(|row| -row[0]).collect()
    }

    fn walk(&self, outputs: &[f64], _: u32) -> Walk<'_> {
        let row = |outputs: &[f64]| (outputs[0], log_scale(outputs, self.log_scale).exp());
        let rows: Vec<(f64, f64)> = outputs.chunks_exact(self.outputs).map(row).collect();
        Box::new(move |from, to, track, state| {
            let (from, to) = (from.max(0.0).ln(), to.ln());
            if let Track::Rate(_) = track {
                let rates = state.tracked.iter_mut().zip(&rows);
                return rates.for_each(|(rate, &row)| *rate = self.rate(to, row));
            }
            for ((&row, total), area) in rows.iter().zip(&mut state.total).zip(&mut state.tracked) {
                if track == Track::Area && from < to {
                    *area += (-*total).exp() * self.area(from, to, row);
                }
                *total += (self.at(to, row).0 - self.at(from, row).0).max(0.0);
            }
        })
    }
}
