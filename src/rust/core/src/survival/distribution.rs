//! The error distributions of log time. Each function gives minus a logarithm and its slope, and
//! stays accurate far into the tails.

use crate::real::bounded_exp;
use std::f64::consts::FRAC_1_SQRT_2;

#[derive(Clone, Copy, PartialEq)]
pub enum Distribution {
    ExtremeValue,
    Normal,
    Logistic,
}

const LN_ROOT_TWO_PI: f64 = 0.918_938_533_204_672_8;

impl Distribution {
    pub fn density(self, z: f64) -> (f64, f64) {
        match self {
            Self::ExtremeValue => {
                let (value, slope) = bounded_exp(z);
                (value - z, slope - 1.0)
            }
            Self::Normal => (0.5 * z * z + LN_ROOT_TWO_PI, z),
            Self::Logistic => {
                let (value, slope) = self.above(z);
                (2.0 * value - z, 2.0 * slope - 1.0)
            }
        }
    }

    /// For the probability of exceeding `z`: the cumulative hazard and the hazard.
    pub fn above(self, z: f64) -> (f64, f64) {
        match self {
            Self::ExtremeValue => bounded_exp(z),
            Self::Logistic => {
                let small = (-z.abs()).exp();
                (z.max(0.0) + small.ln_1p(), if z > 0.0 { 1.0 } else { small } / (1.0 + small))
            }
            Self::Normal if z > 30.0 => {
                // The tail itself would underflow, so take Laplace's continued fraction.
                let hazard = (1..8).rev().fold(z, |rest, depth| z + f64::from(depth) / rest);
                (self.density(z).0 + hazard.ln(), hazard)
            }
            Self::Normal => {
                let smaller_tail = 0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2);
                let value = if z > 0.0 { -smaller_tail.ln() } else { -(-smaller_tail).ln_1p() };
                (value, (value - self.density(z).0).exp())
            }
        }
    }

    /// For the probability of not exceeding `z`.
    pub fn below(self, z: f64) -> (f64, f64) {
        match self {
            Self::ExtremeValue if z < -35.0 => (-z, -1.0),
            Self::ExtremeValue => {
                let hazard = bounded_exp(z).0;
                (-(-(-hazard).exp_m1()).ln(), -hazard / hazard.exp_m1())
            }
            Self::Normal | Self::Logistic => {
                let (value, slope) = self.above(-z);
                (value, -slope)
            }
        }
    }

    /// For the probability of (low, high], with the slope in each end. The difference is taken in
    /// the nearer tail, where it keeps its digits.
    pub fn between(self, low: f64, high: f64) -> (f64, f64, f64) {
        let difference = |outer: (f64, f64), inner: (f64, f64)| {
            let share = (-(outer.0 - inner.0).exp_m1()).max(f64::EPSILON);
            (outer.0 - share.ln(), outer.1 / share, -inner.1 * (1.0 - share) / share)
        };
        if low > 0.0 {
            return difference(self.above(low), self.above(high));
        }
        let (value, high_slope, low_slope) = difference(self.below(high), self.below(low));
        (value, low_slope, high_slope)
    }
}
