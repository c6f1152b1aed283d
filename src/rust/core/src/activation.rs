//! Activations, each fused with dropout into one pass forwards and one backwards.

use crate::real::{Real, logistic, vectorised};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    #[default]
    Identity,
    Relu,
    /// With its slope below zero.
    LeakyRelu(f64),
    Logistic,
    Tanh,
    Selu,
    Silu,
}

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
    /// The variance of starting weights, times the fan-in, that keeps a layer's signal level.
    pub fn gain(self) -> f64 {
        match self {
            Self::Relu | Self::LeakyRelu(_) | Self::Silu => 2.0,
            Self::Logistic => 4.0,
            Self::Identity | Self::Tanh | Self::Selu => 1.0,
        }
    }

    /// Whether the derivative needs the sums. For the others the values tell it.
    pub fn needs_sums(self) -> bool {
        self == Self::Silu
    }

    /// Turns sums into values, in place.
    pub fn apply<T: Real>(self, values: &mut [T], dropout: Dropout) {
        let (zero, one, two) = (T::zero(), T::one(), T::of(2.0));
        macro_rules! sweep {
            (|$z:ident| $value:expr) => {
                forwards(
                    values,
                    dropout,
                    #[inline(always)]
                    move |$z: T| $value,
                )
            };
        }
        let leaky = |leak: T| move |z: T| z * if z > zero { one } else { leak };
        match self {
            Self::Identity => sweep!(|z| z),
            // A product, unlike a choice, needs no slow masked store, and lets a NaN through.
            Self::Relu => forwards(values, dropout, leaky(zero)),
            Self::LeakyRelu(leak) => forwards(values, dropout, leaky(T::of(leak))),
            Self::Logistic => sweep!(|z| logistic(z)),
            Self::Tanh => sweep!(|z| two * logistic(two * z) - one),
            Self::Selu => sweep!(|z| {
                let curve = T::of(SELU_FLOOR) * (z.fast_exp() - one);
                if z > zero { T::of(SELU_SCALE) * z } else { curve }
            }),
            Self::Silu => sweep!(|z| z * logistic(z)),
        }
    }

    /// Turns the gradient in the values into that in the sums, in place. `sums` is read only if
    /// [`Self::needs_sums`].
    pub fn backward<T: Real>(
        self,
        grad_output: &mut [T],
        values: &[T],
        sums: &[T],
        dropout_rate: f64,
    ) {
        let (zero, one) = (T::zero(), T::one());
        let sums = if self.needs_sums() { sums } else { values };
        macro_rules! sweep {
            (|$value:pat_param, $z:pat_param| $derivative:expr) => {
                backwards(
                    grad_output,
                    values,
                    sums,
                    dropout_rate,
                    #[inline(always)]
                    move |$value: T, $z: T| $derivative,
                )
            };
        }
        match self {
            Self::Identity => sweep!(|_, _| one),
            Self::Relu => sweep!(|value, _| if value > zero { one } else { zero }),
            Self::LeakyRelu(leak) => {
                let leak = T::of(leak);
                sweep!(|value, _| if value > zero { one } else { leak });
            }
            Self::Logistic => sweep!(|value, _| value * (one - value)),
            Self::Tanh => sweep!(|value, _| one - value * value),
            Self::Selu => sweep!(|value, _| if value > zero {
                T::of(SELU_SCALE)
            } else {
                value + T::of(SELU_FLOOR)
            }),
            Self::Silu => sweep!(|value, z| value + logistic(z) * (one - value)),
        }
    }
}

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_FLOOR: f64 = 1.758_099_340_847_376_6;

fn forwards<T: Real>(values: &mut [T], dropout: Dropout, f: impl Fn(T) -> T + Copy) {
    if dropout.rate == 0.0 {
        return vectorised!({
            let activate = f;
            for value in values {
                *value = activate(*value);
            }
        });
    }
    vectorised!({
        let (activate, mut position) = (f, dropout.key);
        let cutoff = (dropout.rate * f64::from(u32::MAX)) as u32;
        let boost = T::of(1.0 / (1.0 - dropout.rate));
        for value in values {
            *value = activate(*value) * if scramble(position) < cutoff { T::zero() } else { boost };
            position = position.wrapping_add(1);
        }
    });
}

fn backwards<T: Real>(
    grad_output: &mut [T],
    values: &[T],
    sums: &[T],
    dropout_rate: f64,
    f: impl Fn(T, T) -> T + Copy,
) {
    vectorised!({
        let (derivative, units) = (f, grad_output.iter_mut().zip(values).zip(sums));
        if dropout_rate == 0.0 {
            for ((grad, &value), &sum) in units {
                *grad *= derivative(value, sum);
            }
            return;
        }
        let (kept, boost) = (T::of(1.0 - dropout_rate), T::of(1.0 / (1.0 - dropout_rate)));
        // A value of exactly zero marks a silenced unit, so the mask need not be drawn again.
        for ((grad, &value), &sum) in units {
            *grad *=
                derivative(value * kept, sum) * if value == T::zero() { T::zero() } else { boost };
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_silences_its_share_independently_and_keeps_the_mean() {
        let mask = |index| {
            let (mut values, mut derivatives) = (vec![1.0; 100_000], vec![1.0; 100_000]);
            let dropout = Dropout { rate: 0.2, key: 7 }.branch(index);
            Activation::Relu.apply::<f64>(&mut values, dropout);
            Activation::Relu.backward(&mut derivatives, &values, &[], dropout.rate);
            assert_eq!(values, derivatives);
            values
        };
        let (first, second) = (mask(0), mask(1));
        assert!((crate::real::sum(&first) / 1e5 - 1.0).abs() < 0.01);
        for other in [&second[..], &first[1..], &first[64..]] {
            assert!((crate::real::dot(other, &first) / 1e5 - 1.0).abs() < 0.015);
        }
    }
}
