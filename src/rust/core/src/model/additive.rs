//! A member that is a sum of functions of single columns, each constant beyond its training range.

use super::Linear;
use crate::error::{Result, intact};
use crate::inputs::Columns;
use crate::parallel;
use crate::real::{clamp, vectorised};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Additive {
    pub scores: usize,
    /// The columns that have a piecewise-linear curve. The next three vectors go with them.
    pub columns: Vec<usize>,
    pub centre: Vec<f64>,
    pub factor: Vec<f64>,
    /// How many knots each has.
    pub sizes: Vec<usize>,
    /// By curve, in units of (x - centre) * factor.
    pub knots: Vec<f64>,
    /// By curve, then by score: the values at the knots, and that of a missing x.
    pub values: Vec<f64>,
    /// Levels of factors, and sparse columns.
    pub linear: Linear,
}

/// Where a column's values lie among its knots.
#[derive(Clone, Copy)]
pub(crate) struct Axis<'a> {
    pub centre: f64,
    pub factor: f64,
    pub knots: &'a [f64],
}

impl Axis<'_> {
    /// The most values to locate at once.
    pub const RUN: usize = 512;

    /// Writes 2.5 for a value halfway from knot 2 to knot 3, and NaN for a missing one.
    pub fn locate(&self, values: &[f64], places: &mut [f32]) {
        let mut scaled = [0.0_f32; Self::RUN];
        let (scaled, places) = (&mut scaled[..values.len()], &mut places[..values.len()]);
        vectorised!({
            for ((z, place), x) in scaled.iter_mut().zip(&mut *places).zip(values) {
                let offset = clamp(x - self.centre, f64::MIN, f64::MAX);
                *z = clamp(offset * self.factor, -1e30, 1e30) as f32;
                *place = *z * 0.0;
            }
            for &[low, high] in self.knots.array_windows() {
                let (low, steepness) = (low as f32, 1.0 / (high as f32 - low as f32));
                for (place, z) in places.iter_mut().zip(&*scaled) {
                    *place += clamp((z - low) * steepness, 0.0, 1.0);
                }
            }
        });
    }
}

impl Additive {
    /// Each curve's column, axis and values.
    fn curves(&self, columns: usize) -> Result<impl Iterator<Item = (usize, Axis<'_>, &[f64])>> {
        let (count, knots) = (self.columns.len(), self.sizes.iter().map(|&size| size as f64).sum());
        let sized = [self.centre.len(), self.factor.len(), self.sizes.len()] == [count; 3]
            && self.knots.len() as f64 == knots
            && self.values.len() as f64 == (knots + count as f64) * self.scores as f64;
        let known = self.columns.iter().all(|&column| column < columns);
        intact(sized && known && !self.sizes.contains(&0), "curves")?;
        let (mut knots, mut values) = (&self.knots[..], &self.values[..]);
        Ok((0..count).filter_map(move |at| {
            let (size, centre, factor) = (self.sizes[at], self.centre[at], self.factor[at]);
            let axis = Axis { centre, factor, knots: knots.split_off(..size)? };
            Some((self.columns[at], axis, values.split_off(..(size + 1) * self.scores)?))
        }))
    }

    pub(super) fn work(&self) -> f64 {
        4.0 * self.values.len() as f64
    }

    /// Adds the weighted effects of the `wanted` columns to `result`, which goes row by row.
    pub fn add_to(
        &self,
        x: &Columns,
        wanted: &dyn Fn(usize) -> bool,
        weight: &[f64],
        result: &mut [f64],
    ) -> Result<()> {
        let width = weight.len();
        intact(self.scores <= width, "curves")?;
        let curves: Vec<_> = self.curves(x.width())?.filter(|curve| wanted(curve.0)).collect();
        parallel::each(result.chunks_mut(Axis::RUN * width).enumerate(), |(run, result)| {
            let rows = run * Axis::RUN..run * Axis::RUN + result.len() / width;
            let (mut scratch, mut places) = ([0.0; Axis::RUN], [0.0; Axis::RUN]);
            for &(column, axis, values) in &curves {
                axis.locate(x.column(column).read(rows.clone(), &mut scratch), &mut places);
                let missing = axis.knots.len();
                for (score, values) in values.chunks_exact(missing + 1).enumerate() {
                    for (to, &place) in result[score..].iter_mut().step_by(width).zip(&places) {
                        let knot = (place as usize).min(missing - 1);
                        let rise =
                            (f64::from(place) - knot as f64) * (values[knot + 1] - values[knot]);
                        let value =
                            if place.is_nan() { values[missing] } else { values[knot] + rise };
                        *to += weight[score] * value;
                    }
                }
            }
        });
        self.linear.add_to(x, wanted, weight, result)
    }
}
