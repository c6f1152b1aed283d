//! A member that is a straight line in some columns.

use crate::error::{Result, intact};
use crate::inputs::Columns;
use crate::real::clamp;
use serde::{Deserialize, Serialize};

/// A missing value counts as zero.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Linear {
    pub columns: Vec<usize>,
    /// By column, then by score.
    pub coefficients: Vec<f64>,
    /// By column: the size beyond which a value counts for no more. Without them lines have no end.
    #[serde(default)]
    pub limits: Vec<f64>,
}

impl Linear {
    pub(crate) fn add_to(
        &self,
        x: &Columns,
        wanted: &dyn Fn(usize) -> bool,
        weight: &[f64],
        result: &mut [f64],
    ) -> Result<()> {
        let (width, scores) = (weight.len(), self.coefficients.len() / self.columns.len().max(1));
        let sized = scores <= width
            && scores * self.columns.len() == self.coefficients.len()
            && (self.limits.is_empty() || self.limits.len() == self.columns.len());
        intact(sized && self.columns.iter().all(|&column| column < x.width()), "coefficients")?;
        let mut own: Vec<(&[f64], f64)> = vec![(&[], 0.0); x.width()];
        for (at, &column) in self.columns.iter().enumerate() {
            let limit = *self.limits.get(at).unwrap_or(&f64::INFINITY);
            own[column] = (&self.coefficients[at * scores..][..scores], limit);
        }
        x.each_entry(
            |column| !own[column].0.is_empty() && wanted(column),
            |row, column, value| {
                let (coefficients, limit) = own[column];
                let value = clamp(value, -limit, limit);
                let terms = result[row * width..].iter_mut().zip(coefficients).zip(weight);
                terms.for_each(|((to, by), weight)| {
                    *to += clamp(weight * by * value, -1e300, 1e300)
                });
            },
        );
        Ok(())
    }
}
