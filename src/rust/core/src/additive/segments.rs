//! Sums over rows for piecewise-linear functions of one column, which are given by their values at
//! its knots.

use crate::model::Axis;
use crate::real::vectorised;

/// The segment of missing values. Knots come before it.
pub const MISSING: usize = 31;
const FRACTION_BITS: u32 = 11;
const STEPS: f32 = (1 << FRACTION_BITS) as f32;

/// Values at the knots, and at `MISSING`.
pub type Function = [f64; MISSING + 1];

/// By row: its segment, and how far along that it lies.
pub struct Places(Vec<u16>);

#[inline(always)]
fn split(place: u16) -> (usize, f32) {
    (usize::from(place >> FRACTION_BITS), f32::from(place % (1 << FRACTION_BITS)) / STEPS)
}

/// The weighted sum over rows of the product of two functions, as a tridiagonal form.
#[derive(Clone, Default)]
pub struct Gram {
    diagonal: Function,
    above: Function,
}

impl Gram {
    /// The function whose plain dot product with any other is their weighted sum over rows.
    #[inline(always)]
    pub fn times(&self, f: &Function) -> Function {
        let mut product: Function = std::array::from_fn(|at| self.diagonal[at] * f[at]);
        for at in 0..MISSING {
            product[at] += self.above[at] * f[at + 1];
        }
        for at in 0..MISSING {
            product[at + 1] += self.above[at] * f[at];
        }
        product
    }
}

impl Places {
    pub fn new(axis: Axis, values: &[f64]) -> Self {
        let (mut all, mut places) = (vec![0; values.len()], [0.0; Axis::RUN]);
        for (values, all) in values.chunks(Axis::RUN).zip(all.chunks_mut(Axis::RUN)) {
            axis.locate(values, &mut places);
            vectorised!(for (to, &place) in all.iter_mut().zip(&places) {
                let place = if place.is_nan() { MISSING as f32 } else { place };
                // Adding 2^23 rounds to a whole number, left in the lowest bits.
                *to = (place * STEPS + 8_388_608.0).to_bits() as u16;
            });
        }
        Self(all)
    }

    /// Hands each row's value of `f` to `visit`, with that row's item.
    #[inline(always)]
    pub fn evaluate<I: Iterator>(&self, f: &Function, items: I, visit: impl Fn(I::Item, f32)) {
        let start = f.map(|value| value as f32);
        let rise: [f32; MISSING + 1] =
            std::array::from_fn(|at| (f[(at + 1).min(MISSING)] - f[at]) as f32);
        vectorised!(for (item, &place) in items.zip(&self.0) {
            let (segment, fraction) = split(place);
            visit(item, start[segment] + fraction * rise[segment]);
        });
    }

    /// The sum of the residuals times each knot's hat function, and the form of these weights.
    pub fn sums(&self, residuals: &[f32], weights: &[f32]) -> (Function, Gram) {
        // Few enough that single precision loses nothing that matters.
        const RUN: usize = 2048;
        let (mut gradient, mut gram) = (Function::default(), Gram::default());
        let runs = self.0.chunks(RUN).zip(residuals.chunks(RUN)).zip(weights.chunks(RUN));
        vectorised!(for ((places, residuals), weights) in runs {
            let (mut sums, mut crossed) = ([[0.0_f32; 4]; MISSING + 1], [0.0_f32; MISSING + 1]);
            for ((&place, &r), &w) in places.iter().zip(residuals).zip(weights) {
                let (segment, upper) = split(place);
                let (values, shares) = ([r, r, w, w], [1.0, upper, 1.0, upper]);
                for lane in 0..4 {
                    sums[segment][lane] += values[lane] * shares[lane];
                }
                crossed[segment] += w * upper * (1.0 - upper);
            }
            for (at, (sums, crossed)) in sums.iter().zip(crossed).enumerate() {
                let ([r, upper_r, w, upper_w], crossed) = (sums.map(f64::from), f64::from(crossed));
                let next = (at + 1).min(MISSING);
                gradient[at] += r - upper_r;
                gradient[next] += upper_r;
                gram.diagonal[at] += (w - upper_w - crossed).max(0.0);
                gram.diagonal[next] += (upper_w - crossed).max(0.0);
                gram.above[at] += crossed;
            }
        });
        (gradient, gram)
    }
}
