//! A member that is a straight line in some columns, without end.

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
        let sized = scores <= width && scores * self.columns.len() == self.coefficients.len();
        intact(sized && self.columns.iter().all(|&column| column < x.width()), "coefficients")?;
        let mut own: Vec<&[f64]> = vec![&[]; x.width()];
        for (at, &column) in self.columns.iter().enumerate() {
            own[column] = &self.coefficients[at * scores..][..scores];
        }
        x.each_entry(
            |column| !own[column].is_empty() && wanted(column),
            |row, column, value| {
                let terms = result[row * width..].iter_mut().zip(own[column]).zip(weight);
                terms.for_each(|((to, by), weight)| {
                    *to += clamp(weight * by * value, -1e300, 1e300)
                });
            },
        );
        Ok(())
    }
}
