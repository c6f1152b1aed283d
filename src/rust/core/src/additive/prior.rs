//! Learns how far to shrink each coefficient.
//!
//! The terms of one kind share a prior: most have a common variance, as in ridge regression, and
//! some a larger one from a fixed ladder. A coefficient then gets the one normal prior under which
//! its posterior mean is that of the mixture.

use crate::real::{Real, fast_ln, larger, vectorised};
use std::ops::Range;

/// What is added to the common variance, and the prior counts of terms that have each.
const LADDER: Components = [0.0, 0.03, 0.12, 0.5, 2.0, 8.0, 32.0, 128.0];
const COUNTS: Components = [4.5, 0.1, 0.125, 0.125, 0.075, 0.04, 0.025, 0.01];
/// The prior variance of the logarithm of the common variance.
const DOUBT: f64 = 1.0;

type Components = [f64; 8];

/// What the data say of one coefficient b, with all others integrated out: their likelihood is
/// exp(shift * b - precision * b^2 / 2).
#[derive(Clone, Copy, Default)]
pub struct Cavity {
    pub precision: f64,
    pub shift: f64,
}

/// Terms that are alike before the data are seen.
#[derive(Default)]
pub struct Kind {
    /// The coefficients of each.
    pub terms: Vec<Range<usize>>,
    /// A guess at their common variance.
    pub expected: f64,
}

#[derive(Clone)]
pub struct Prior {
    common: f64,
    shares: Components,
}

#[inline(always)]
fn normalised(values: Components) -> Components {
    let factor = 1.0 / values.iter().sum::<f64>();
    values.map(|value| value * factor)
}

#[inline(always)]
fn times(a: &Components, b: &Components) -> Components {
    std::array::from_fn(|at| a[at] * b[at])
}

impl Prior {
    pub fn new(kind: &Kind) -> Self {
        let mut counts = COUNTS;
        counts[0] += kind.terms.len() as f64;
        Self { common: kind.expected, shares: normalised(counts) }
    }

    /// `cavities` and `variances` go by score. `shape` is each coefficient's relative variance.
    pub fn learn(
        &mut self,
        kind: &Kind,
        shape: &[f64],
        cavities: &[Vec<Cavity>],
        variances: &mut [Vec<f64>],
    ) {
        let terms = || {
            (0..cavities.len()).flat_map(|score| kind.terms.iter().map(move |term| (score, term)))
        };
        let parts = |score: usize, term: &Range<usize>| {
            cavities[score][term.clone()].iter().zip(&shape[term.clone()])
        };
        let mut chances = Vec::with_capacity(cavities.len() * kind.terms.len());
        vectorised!(for (score, term) in terms() {
            let mut evidence = Components::default();
            for (cavity, shape) in parts(score, term) {
                for (evidence, step) in evidence.iter_mut().zip(LADDER) {
                    let variance = (self.common + step) * shape;
                    let spread = 1.0 + variance * cavity.precision;
                    *evidence += 0.5 * (cavity.shift.powi(2) * variance / spread - fast_ln(spread));
                }
            }
            let most = evidence.into_iter().fold(f64::MIN, larger);
            evidence.iter_mut().for_each(|value| *value = (*value - most).fast_exp());
            chances.push(evidence);
        });
        self.learn_shares(&mut chances);

        // MacKay's update. Taken more often, it would overshoot where coefficients are correlated.
        for _ in 0..2 {
            let pull = 2.0 * (self.common / kind.expected).ln() / DOUBT;
            let (mut size, mut freedom) = (0.5 + (-pull).max(0.0), 0.5 + pull.max(0.0));
            for ((score, term), chances) in terms().zip(&chances) {
                for (cavity, shape) in parts(score, term) {
                    let variance = self.common * shape;
                    let kept = 1.0 / (1.0 + variance * cavity.precision);
                    size += chances[0] * (cavity.shift * kept).powi(2) * variance;
                    freedom += chances[0] * (1.0 - kept);
                }
            }
            self.common = (self.common * size / freedom).clamp(1e-12, 1e3);
        }

        vectorised!(for ((score, term), chances) in terms().zip(&chances) {
            let variances = &mut variances[score][term.clone()];
            for ((cavity, shape), variance) in parts(score, term).zip(variances) {
                let ladder = LADDER.map(|step| (self.common + step) * shape);
                let kept = ladder.map(|variance| 1.0 / (1.0 + variance * cavity.precision));
                *variance = times(&normalised(times(chances, &kept)), &ladder).iter().sum();
            }
        });
    }

    /// Steps of the EM algorithm. Turns each term's evidence into its posterior chances.
    fn learn_shares(&mut self, evidence: &mut [Components]) {
        vectorised!({
            for _ in 0..4 {
                let mut counts = COUNTS;
                for evidence in &*evidence {
                    let chances = normalised(times(evidence, &self.shares));
                    counts.iter_mut().zip(chances).for_each(|(count, chance)| *count += chance);
                }
                self.shares = normalised(counts);
            }
            for evidence in evidence {
                *evidence = normalised(times(evidence, &self.shares));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variance_gives_the_posterior_mean_of_the_mixture() {
        let cavity = |z: f64| Cavity { precision: 25.0, shift: 5.0 * z };
        let cavities = [[0.3, -1.1, 0.8, 2.5, -7.0].map(cavity).to_vec()];
        let kind = Kind { terms: (0..5).map(|at| at..at + 1).collect(), expected: 0.01 };
        let (mut prior, mut variances) = (Prior::new(&kind), [vec![0.0; 5]]);
        (0..200).for_each(|_| prior.learn(&kind, &[1.0; 5], &cavities, &mut variances));
        for (&Cavity { precision, shift }, variance) in cavities[0].iter().zip(&variances[0]) {
            let density = |b: f64| {
                let normal = |v: f64| (-0.5 * b * b / v).exp() / v.sqrt();
                let parts = LADDER.iter().zip(prior.shares);
                let prior: f64 = parts.map(|(step, p)| p * normal(prior.common + step)).sum();
                prior * (shift * b - 0.5 * precision * b * b).exp()
            };
            let grid = || (-4000..4000).map(|at| f64::from(at) / 1000.0);
            let mean =
                grid().map(|b| b * density(b)).sum::<f64>() / grid().map(density).sum::<f64>();
            assert!((shift / (precision + 1.0 / variance) - mean).abs() < 1e-6, "{shift}");
        }
    }
}
