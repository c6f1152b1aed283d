//! A hazard from the jumps of a cumulative hazard, by Epanechnikov's kernel.
//!
//! Each jump is first spread over the time since the one before, and the kernel is cut off at the
//! ends of follow-up. So a constant hazard comes back unbiased at the ends, and from coarse times.

use std::ops::Range;

pub struct Smoother {
    /// The start of follow-up, and then the time of each jump.
    ends: Vec<f64>,
    jumps: Vec<f64>,
    last: f64,
    bandwidth: f64,
}

/// The mean of the kernel from `low` to `high`, up to a constant factor.
fn kernel_mean(low: f64, high: f64) -> f64 {
    let (a, b) = (low.clamp(-1.0, 1.0), high.clamp(-1.0, 1.0));
    let inside = if high > low { (b - a) / (high - low) } else { 1.0 };
    inside * (1.0 - (a * a + a * b + b * b) / 3.0)
}

impl Smoother {
    pub fn new(follow_up: Range<f64>, times: &[f64], jumps: Vec<f64>) -> Self {
        let quartile = |which: usize| times.get(which * times.len() / 4).copied().unwrap_or(0.0);
        // Silverman's rule for this kernel.
        let bandwidth = 1.74 * (quartile(3) - quartile(1)) * (times.len().max(1) as f64).powf(-0.2);
        Self { ends: [&[follow_up.start], times].concat(), jumps, last: follow_up.end, bandwidth }
    }

    /// Where events are sparse, the window widens to hold the square root of their number.
    fn width(&self, time: f64) -> f64 {
        let times = &self.ends[1..];
        let count = times.len().isqrt().max(3).min(times.len());
        let next = times.partition_point(|&other| other < time);
        let runs = times[next.saturating_sub(count)..times.len().min(next + count)].windows(count);
        let reaches = runs.map(|run| (time - run[0]).max(run[count - 1] - time));
        reaches.fold(f64::INFINITY, f64::min).max(self.bandwidth).max(1e-9 * self.last)
    }

    pub fn at(&self, time: f64) -> f64 {
        let first = self.ends[0];
        if self.jumps.is_empty() || time < first || time > self.last || self.last <= first {
            return 0.0;
        }
        let width = self.width(time);
        let mean = |from: f64, to: f64| kernel_mean((from - time) / width, (to - time) / width);
        let skipped = self.ends[1..].partition_point(|&end| end < time - width);
        let near = self.ends.array_windows().zip(&self.jumps).skip(skipped);
        let near = near.take_while(|([from, _], _)| *from < time + width);
        let total: f64 = near.map(|(&[from, to], jump)| jump * mean(from, to)).sum();
        total / (mean(first, self.last) * (self.last - first))
    }
}
