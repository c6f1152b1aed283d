//! Activations, each applied with its derivative and dropout in one pass.

use crate::error::{Result, lookup};
use crate::real::{Real, logistic, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    Identity,
    Relu,
    /// With its slope below zero.
    LeakyRelu(f64),
    Logistic,
    Tanh,
    Selu,
    Silu,
}

pub const ACTIVATIONS: &[(&str, Activation)] = &[
    ("identity", Activation::Identity),
    ("relu", Activation::Relu),
    ("leaky_relu", Activation::LeakyRelu(0.01)),
    ("logistic", Activation::Logistic),
    ("tanh", Activation::Tanh),
    ("selu", Activation::Selu),
    ("silu", Activation::Silu),
];

/// Which units to silence. The mask is a hash of `key` and position, so it can be drawn again.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    pub rate: f64,
    pub key: u32,
}

impl Dropout {
    /// An unrelated mask at the same rate.
    pub fn branch(self, index: usize) -> Self {
        Self { key: scramble(scramble(self.key) ^ index as u32), ..self }
    }
}

#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = bits.wrapping_mul(0x9e37_79b1);
    (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b)
}

impl Activation {
    pub fn from_name(name: &str) -> Result<Self> {
        lookup(ACTIVATIONS, "activation", name)
    }

    /// The variance of starting weights, times the fan-in, that keeps a layer's signal level.
    pub fn gain(self) -> f64 {
        match self {
            Self::Relu | Self::LeakyRelu(_) | Self::Silu => 2.0,
            Self::Logistic => 4.0,
            Self::Identity | Self::Tanh | Self::Selu => 1.0,
        }
    }

    /// Activates `values` in place and writes the derivative at each to `slopes`.
    pub fn apply<T: Real>(self, values: &mut [T], slopes: &mut [T], dropout: Dropout) {
        let (zero, one, two) = (T::zero(), T::one(), T::of(2.0));
        macro_rules! sweep {
            (|$z:ident| $value_and_slope:expr) => {
                sweep(
                    values,
                    slopes,
                    dropout,
                    #[inline(always)]
                    move |$z: T| $value_and_slope,
                )
            };
        }
        match self {
            Self::Identity => sweep!(|z| (z, one)),
            // A product, unlike a choice, needs no slow masked store, and lets a NaN through.
            Self::Relu => sweep!(|z| {
                let slope = if z > zero { one } else { zero };
                (z * slope, slope)
            }),
            Self::LeakyRelu(leak) => {
                let leak = T::of(leak);
                sweep!(|z| {
                    let slope = if z > zero { one } else { leak };
                    (z * slope, slope)
                });
            }
            Self::Logistic => sweep!(|z| {
                let value = logistic(z);
                (value, value * (one - value))
            }),
            Self::Tanh => sweep!(|z| {
                let value = two * logistic(two * z) - one;
                (value, one - value * value)
            }),
            Self::Selu => sweep!(|z| {
                let (scale, floor) =
                    (T::of(1.050_700_987_355_480_5), T::of(1.758_099_340_847_376_6));
                let curve = floor * z.fast_exp();
                if z > zero { (scale * z, scale) } else { (curve - floor, curve) }
            }),
            Self::Silu => sweep!(|z| {
                let gate = logistic(z);
                (z * gate, gate * (one + z * (one - gate)))
            }),
        }
    }
}

fn sweep<T: Real>(values: &mut [T], slopes: &mut [T], dropout: Dropout, f: impl Fn(T) -> (T, T)) {
    if dropout.rate == 0.0 {
        return vectorised!(for (value, slope) in values.iter_mut().zip(slopes) {
            (*value, *slope) = f(*value);
        });
    }
    let cutoff = (dropout.rate * f64::from(u32::MAX)) as u32;
    let boost = T::of(1.0 / (1.0 - dropout.rate));
    vectorised!({
        let (mut position, cutoff, boost) = (dropout.key, cutoff, boost);
        for (value, slope) in values.iter_mut().zip(slopes) {
            let kept = if scramble(position) < cutoff { T::zero() } else { boost };
            let (active, steepness) = f(*value);
            (*value, *slope) = (active * kept, steepness * kept);
            position = position.wrapping_add(1);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_silences_its_share_independently_and_keeps_the_mean() {
        let mask = |index| {
            let (mut values, mut slopes) = (vec![1.0; 100_000], vec![0.0; 100_000]);
            let dropout = Dropout { rate: 0.2, key: 7 }.branch(index);
            Activation::Relu.apply::<f64>(&mut values, &mut slopes, dropout);
            assert_eq!(values, slopes);
            values
        };
        let (first, second) = (mask(0), mask(1));
        assert!((crate::real::sum(&first) / 1e5 - 1.0).abs() < 0.01);
        for other in [&second[..], &first[1..], &first[64..]] {
            assert!((crate::real::dot(other, &first) / 1e5 - 1.0).abs() < 0.015);
        }
    }
}
