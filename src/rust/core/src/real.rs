//! The two precisions, and branch-free arithmetic that the compiler can vectorise.
//!
//! The standard `exp` and `ln` are calls into the C library, which keep a loop scalar.

use pulp::Simd;
use pulp::bytemuck::Pod;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Compiles the block for each instruction set, and picks one at run time.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::real::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

/// The `FnOnce` bound matters: any other closure is called through a shim that is not inlined, and
/// so is compiled for the oldest instruction set.
#[inline(always)]
pub(crate) fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

pub trait Real: ndarray::NdFloat + Default + Pod {
    /// A register full of them.
    type Vector<S: Simd>: Pod;
    /// Inputs are clamped to this size, so that sums of their products stay finite.
    const LIMIT: f64;
    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    /// a * b + c
    fn mul_add_lanes<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// e^self as a numerator and a denominator, so that a caller with a division of its own can
    /// merge the two. Good to a few units in the last place, and never infinite or subnormal.
    fn exp_fraction(self) -> (Self, Self);

    #[inline(always)]
    fn fast_exp(self) -> Self {
        let (numerator, denominator) = self.exp_fraction();
        numerator / denominator
    }
}

/// Unlike `f64::clamp` on some targets, this is two instructions. NaN passes through.
#[inline(always)]
pub fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    let value = if value < low { low } else { value };
    if value > high { high } else { value }
}

/// Coefficients go from the constant up.
#[inline(always)]
fn polynomial<T: Real, const N: usize>(x: T, coefficients: [f64; N]) -> T {
    let mut value = T::of(coefficients[N - 1]);
    for step in 1..N {
        value = value * x + T::of(coefficients[N - 1 - step]);
    }
    value
}

macro_rules! real {
    ($float:ty, simd $vector:ident $splat:ident $mul_add:ident, limit $limit:expr,
     range $range:expr, ln2 $ln2:expr, even $even:expr, odd $odd:expr) => {
        impl Real for $float {
            type Vector<S: Simd> = S::$vector;
            const LIMIT: f64 = $limit;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn mul_add_lanes<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn exp_fraction(self) -> (Self, Self) {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                // Adding this rounds to a whole number, left in the lowest bits.
                const ROUNDER: $float = (3u64 << (FRACTION_BITS - 1)) as $float;
                let x = clamp(self, -$range, $range);
                let rounded = x * Self::of(LOG2_E) + ROUNDER;
                let twos = rounded - ROUNDER;
                let rest = x - twos * $ln2[0] - twos * $ln2[1];
                let power = (rounded.to_bits() << FRACTION_BITS).wrapping_add(Self::to_bits(1.0));
                let power = if self < -$range { 0.0 } else { Self::from_bits(power) };
                let even: Self = polynomial(rest * rest, $even);
                let odd = rest * polynomial(rest * rest, $odd);
                (power * (even + odd), even - odd)
            }
        }
    };
}

// ln 2 is split so that its head times a whole number is exact. The polynomials are the even and
// odd parts of Pade's approximants of orders 3 and 6.
real!(f32, simd f32s splat_f32s mul_add_e_f32s, limit 1e15, range 86.0,
    ln2 [355.0 / 512.0, -2.121_944_4e-4],
    even [1.0, 0.1], odd [0.5, 1.0 / 120.0]);
real!(f64, simd f64s splat_f64s mul_add_e_f64s, limit 1e100, range 707.0,
    ln2 [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10],
    even [1.0, 5.0 / 44.0, 1.0 / 792.0, 1.0 / 665_280.0], odd [0.5, 1.0 / 66.0, 1.0 / 15_840.0]);

/// The logarithm of a positive, normal number.
#[inline(always)]
pub fn fast_ln(value: f64) -> f64 {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    // value = 2^twos * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    let bits = value.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let twos = f64::from_bits(TWO_TO_52.to_bits() | (bits >> 52)) - (TWO_TO_52 + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    // The series of atanh, in two chains to halve its latency.
    let (square, fourth) = (ratio * ratio, (ratio * ratio) * (ratio * ratio));
    let first = polynomial(fourth, [1.0, 1.0 / 5.0, 1.0 / 9.0, 1.0 / 13.0, 1.0 / 17.0]);
    let second = polynomial(fourth, [1.0 / 3.0, 1.0 / 7.0, 1.0 / 11.0, 1.0 / 15.0, 1.0 / 19.0]);
    twos * LN_2 + 2.0 * ratio * (first + square * second)
}

#[inline(always)]
pub fn logistic<T: Real>(x: T) -> T {
    let (odds, against) = x.exp_fraction();
    odds / (odds + against)
}

/// ln(1 + e^x).
#[inline(always)]
pub fn softplus(x: f64) -> f64 {
    (if x > 0.0 { x } else { 0.0 }) + fast_ln(1.0 + (-x.abs()).fast_exp())
}

/// e^x and its slope. Past any hazard that real data gives it goes on as its tangent, so that a
/// wild step meets a finite loss that points back.
#[inline(always)]
pub fn bounded_exp(x: f64) -> (f64, f64) {
    exp_up_to(x, 30.0)
}

/// As [`bounded_exp`], with the tangent from `knee` on.
#[inline(always)]
pub fn exp_up_to(x: f64, knee: f64) -> (f64, f64) {
    let below = if x > knee { knee } else { x };
    let slope = below.fast_exp();
    (slope * (1.0 + larger(0.0, x - knee)), slope)
}

/// ln(e^a + e^b), where either may be minus infinity.
pub fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
}

/// Combines `term(a[i], b[i])` over fixed lanes, in an order that no instruction set changes.
#[inline(always)]
pub fn reduce<T: Real>(
    a: &[T],
    b: &[T],
    start: T,
    term: impl Fn(T, T) -> T,
    combine: impl Fn(T, T) -> T,
) -> T {
    const LANES: usize = 16;
    let (whole, b) = (a.len() / LANES * LANES, &b[..a.len()]);
    let mut total = start;
    if whole > 0 {
        let mut lanes = [start; LANES];
        for chunk in 0..whole / LANES {
            let (a, b) = (&a[chunk * LANES..][..LANES], &b[chunk * LANES..][..LANES]);
            for lane in 0..LANES {
                lanes[lane] = combine(lanes[lane], term(a[lane], b[lane]));
            }
        }
        for lane in lanes {
            total = combine(total, lane);
        }
    }
    for at in whole..a.len() {
        total = combine(total, term(a[at], b[at]));
    }
    total
}

#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    reduce(a, b, T::zero(), |a, b| a * b, |a, b| a + b)
}

#[inline(always)]
pub fn sum<T: Real>(values: &[T]) -> T {
    reduce(values, values, T::zero(), |a, _| a, |a, b| a + b)
}

#[inline(always)]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

#[inline(always)]
pub fn smaller<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

#[inline(always)]
pub fn largest_size<T: Real>(values: &[T]) -> T {
    reduce(values, values, T::zero(), |a, _| a.abs(), larger)
}

/// target += factor * source
#[inline(always)]
pub fn add_scaled<T: Real>(target: &mut [T], factor: T, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.01003;
            assert!((x.fast_exp() / x.exp() - 1.0).abs() < 6e-16, "exp {x}");
            assert!((fast_ln(x.exp()) - x.exp().ln()).abs() <= 5e-16 * x.abs(), "ln {x}");
            let x = x as f32 / 9.0;
            assert!((x.fast_exp() / x.exp() - 1.0).abs() < 3e-7, "single exp {x}");
        }
    }

    #[test]
    fn exp_is_exact_at_its_edges() {
        assert_eq!(0f64.fast_exp(), 1.0);
        assert_eq!(f64::NEG_INFINITY.fast_exp(), 0.0);
        assert!(f64::INFINITY.fast_exp().is_finite());
        assert!(f32::NAN.fast_exp().is_nan());
        assert_eq!(bounded_exp(f64::NEG_INFINITY), (0.0, 0.0));
        assert!(bounded_exp(f64::NAN).0.is_nan());
    }
}
