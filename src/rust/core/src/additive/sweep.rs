//! One pass over all terms for one score, under a quadratic stand-in for the loss.

use super::design::{Design, Numeric};
use super::prior::Cavity;
use super::segments::Function;
use crate::interrupt;
use crate::real::{add_scaled, dot, sum, vectorised};

/// The coefficients on their way to the minimum, with their prior variances.
pub struct Sweep<'a> {
    pub design: &'a Design,
    pub variances: &'a [f64],
    /// Whether the cavities are wanted.
    pub learns: bool,
    /// The share of the rows' information that other terms leave to any one.
    pub unused: f64,
    /// By row: the curvature, minus the gradient, and how far the score has moved.
    pub weights: Vec<f32>,
    pub residuals: Vec<f32>,
    pub change: Vec<f32>,
    pub coefficients: Vec<f64>,
    pub intercept_change: f64,
    pub cavities: Vec<Cavity>,
}

/// A long sum in single precision, without its loss of digits.
pub fn total(values: &[f32]) -> f64 {
    vectorised!(values.chunks(2048).map(|part| f64::from(sum(part))).sum())
}

impl<'a> Sweep<'a> {
    /// From coefficients of zero.
    pub fn new(
        design: &'a Design,
        variances: &'a [f64],
        weights: Vec<f32>,
        residuals: Vec<f32>,
    ) -> Self {
        Self {
            design,
            variances,
            learns: false,
            unused: 1.0,
            weights,
            residuals,
            change: vec![0.0; design.rows],
            coefficients: vec![0.0; variances.len()],
            intercept_change: 0.0,
            cavities: vec![Cavity::default(); variances.len()],
        }
    }

    pub fn run(&mut self) {
        self.move_intercept();
        self.solve_joint();
        self.design.numeric.iter().for_each(|numeric| self.move_curve(numeric));
        self.move_sparse();
        self.move_intercept();
    }

    fn move_intercept(&mut self) {
        let step = total(&self.residuals) / total(&self.weights).max(1e-30);
        self.intercept_change += step;
        self.apply(std::iter::repeat(step as f32));
    }

    /// Moves each row's score.
    #[inline(always)]
    pub fn apply(&mut self, steps: impl Iterator<Item = f32>) {
        let rows = self.residuals.iter_mut().zip(&mut self.change).zip(&self.weights);
        vectorised!(for (((residual, change), weight), step) in rows.zip(steps) {
            *residual -= weight * step;
            *change += step;
        });
    }

    /// Newton's step in one coefficient, from the sums over rows of r x and of w x^2.
    #[inline(always)]
    pub fn move_one(&mut self, at: usize, slope: f64, curvature: f64) -> f64 {
        let (before, penalty) = (self.coefficients[at], 1.0 / self.variances[at]);
        let precision = self.unused * curvature.max(0.0);
        let step = (slope - penalty * before) / (curvature.max(0.0) + penalty);
        self.coefficients[at] += step;
        self.cavities[at] = Cavity { precision, shift: (precision + penalty) * (before + step) };
        step
    }

    /// The functions are nearly orthogonal, so one turn for each does. Each is centred under the
    /// weights, which leaves the intercept at its best.
    fn move_curve(&mut self, numeric: &Numeric) {
        if numeric.curves.is_empty() {
            return;
        }
        interrupt::check();
        let (mut slopes, gram) = numeric.basis.places.sums(&self.residuals, &self.weights);
        let mut moved = Function::default();
        vectorised!({
            let mass = gram.times(&moved.map(|_| 1.0));
            let per_weight = 1.0 / sum(&mass).max(1e-30);
            for (at, curve) in numeric.curves.clone().zip(&numeric.basis.curves) {
                let mean = dot(&mass, curve) * per_weight;
                let curve = curve.map(|value| value - mean);
                let weighted = gram.times(&curve);
                let step = self.move_one(at, dot(&slopes, &curve), dot(&weighted, &curve));
                add_scaled(&mut slopes, -step, &weighted);
                add_scaled(&mut moved, step, &curve);
                self.intercept_change -= step * mean;
            }
        });
        let rows = self.residuals.iter_mut().zip(&mut self.change).zip(&self.weights);
        numeric.basis.places.evaluate(&moved, rows, |((residual, change), weight), step| {
            *residual -= weight * step;
            *change += step;
        });
    }

    fn move_sparse(&mut self) {
        for (sparse, at) in self.design.sparse.iter().zip(self.design.first_sparse()..) {
            if at.is_multiple_of(1024) {
                interrupt::check();
            }
            let (mut slope, mut curvature) = (0.0, 0.0);
            for &(row, value) in &sparse.entries {
                slope += f64::from(self.residuals[row as usize] * value);
                curvature += f64::from(self.weights[row as usize] * value * value);
            }
            let step = self.move_one(at, slope, curvature) as f32;
            for &(row, value) in &sparse.entries {
                self.residuals[row as usize] -= self.weights[row as usize] * step * value;
                self.change[row as usize] += step * value;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::{Block, Columns};
    use rand::{RngExt, SeedableRng};

    /// At the minimum, each term's weighted product with the residuals equals its penalty's pull.
    #[test]
    fn sweeps_solve_penalised_least_squares_in_the_terms_of_the_saved_member() {
        let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for (rows, numeric) in [(200, 3), (20, 45)] {
            let mut dense: Vec<f64> = (0..rows * numeric).map(|_| rng.random()).collect();
            dense[3] = f64::NAN;
            let mut codes = |width| (0..rows).map(|_| rng.random_range(1..=width)).collect();
            let (few, many): (Vec<i32>, Vec<i32>) = (codes(3), codes(15));
            let blocks = [
                Block::Dense(&dense),
                Block::Codes { codes: &few, width: 3 },
                Block::Codes { codes: &many, width: 15 },
            ];
            let x = Columns::new(rows, &blocks).unwrap();
            let design = Design::new(&x, &[], rows as f64);
            let values = |coefficients: Vec<f64>| {
                let mut result = vec![0.0; rows];
                design.member(&[coefficients]).add_to(&x, &|_| true, &[1.0], &mut result).unwrap();
                result
            };
            let weights: Vec<f32> = (0..rows).map(|_| rng.random_range(0.5..2.0)).collect();
            let targets: Vec<f32> = (0..rows).map(|_| rng.random_range(-2.0..2.0)).collect();
            let variances: Vec<f64> = design.shape.iter().map(|shape| 0.05 * shape).collect();
            let residuals = weights.iter().zip(&targets).map(|(w, y)| w * y).collect();
            let mut sweep = Sweep::new(&design, &variances, weights.clone(), residuals);
            (0..300).for_each(|_| sweep.run());

            let fitted = values(sweep.coefficients.clone());
            let left = |row: usize| f64::from(targets[row]) - sweep.intercept_change - fitted[row];
            let left: Vec<f64> = (0..rows).map(|row| f64::from(weights[row]) * left(row)).collect();
            for (at, variance) in variances.iter().enumerate() {
                let term = values((0..variances.len()).map(|own| f64::from(own == at)).collect());
                let slope = dot(&term, &left) - sweep.coefficients[at] / variance;
                assert!(slope.abs() < 0.02, "{rows} rows, coefficient {at}: {slope}");
            }
        }
    }
}
