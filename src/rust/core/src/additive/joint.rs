//! Newton's step in all straight lines and small factors at once, however they are correlated.

use super::prior::Cavity;
use super::sweep::{Sweep, total};
use crate::interrupt;
use crate::linalg::{Layout, Write, inverse_root, multiply, multiply_symmetric};
use crate::parallel;
use crate::real::{add_scaled, dot, reduce, vectorised};
use ndarray::{Array1, Array2};

/// The largest system that is solved. Beyond it the coefficients take turns.
const MOST_EQUATIONS: usize = 800;
/// Rows whose products are summed in single precision. Columns of 1,024 would collide in the cache.
const RUN: usize = 1008;
/// Added to the diagonal, as a share of it, to outweigh that rounding.
const JITTER: f64 = 2e-6;

fn long_dot(a: &[f32], b: &[f32]) -> f64 {
    let mut total = 0.0;
    vectorised!(for (a, b) in a.chunks(RUN).zip(b.chunks(RUN)) {
        total += f64::from(dot(a, b));
    });
    total
}

/// A step, and each coefficient's leverage: the share of its posterior precision that is data's.
type Solution = (Vec<f64>, Vec<f64>);

impl Sweep<'_> {
    /// The residuals must sum to zero.
    pub fn solve_joint(&mut self) {
        let (design, width) = (self.design, self.design.joint_width);
        let columns = || design.joint.chunks_exact(design.rows);
        let weight = total(&self.weights).max(1e-30);
        let means: Vec<f64> = columns().map(|x| long_dot(x, &self.weights) / weight).collect();
        let rows = self.weights.iter().filter(|&&weight| weight > 0.0).count();
        if width.min(rows) == 0 || width.min(rows) > MOST_EQUATIONS {
            return self.take_turns(&means);
        }
        let slope = |(at, x): (usize, &[f32])| {
            long_dot(x, &self.residuals) - self.coefficients[at] / self.variances[at]
        };
        let slopes: Vec<f64> = columns().enumerate().map(slope).collect();
        let solved =
            if width <= rows { self.primal(&means, slopes) } else { self.dual(&means, slopes) };
        let Some((steps, leverages)) = solved else { return self.take_turns(&means) };
        let shift = -dot(&means, &steps);
        let mut moved = vec![shift as f32; design.rows];
        vectorised!(for (x, &step) in columns().zip(&steps) {
            add_scaled(&mut moved, step as f32, x);
        });
        self.apply(moved.into_iter());
        self.intercept_change += shift;
        add_scaled(&mut self.coefficients, 1.0, &steps);
        for (at, leverage) in leverages.into_iter().enumerate() {
            let leverage = leverage.clamp(0.0, 1.0 - 1e-12);
            let posterior = 1.0 / (self.variances[at] * (1.0 - leverage));
            self.cavities[at] = Cavity {
                precision: leverage * posterior,
                shift: self.coefficients[at] * posterior,
            };
        }
    }

    fn take_turns(&mut self, means: &[f64]) {
        for (at, x) in self.design.joint.chunks_exact(self.design.rows).enumerate() {
            interrupt::check();
            let mean = means[at] as f32;
            let square = |x: f32, weight: f32| weight * (x - mean) * (x - mean);
            let curvature = vectorised!(reduce(x, &self.weights, 0.0, square, |a, b| a + b));
            let step = self.move_one(at, long_dot(x, &self.residuals), curvature.into());
            self.intercept_change -= step * means[at];
            self.apply(x.iter().map(|x| step as f32 * (x - mean)));
        }
    }

    /// The weighted cross products of the centred columns, over the rows from `first`.
    fn cross_products(&self, means: &[f64], first: usize, count: usize) -> Array2<f64> {
        let (rows, width) = (self.design.rows, means.len());
        let (mut total, mut part) = (Array2::zeros((width, width)), Array2::zeros((width, width)));
        let (mut scaled, mut roots) = (vec![0.0; RUN.min(rows) * width], Vec::new());
        for start in (first..rows.min(first + count)).step_by(RUN) {
            interrupt::check();
            let weights = &self.weights[start..rows.min(start + RUN)];
            let columns = self.design.joint.chunks_exact(rows).zip(means);
            vectorised!({
                roots.clear();
                roots.extend_from_slice(weights);
                roots.iter_mut().for_each(|weight| *weight = weight.sqrt());
                for (scaled, (x, &mean)) in scaled.chunks_mut(roots.len()).zip(columns) {
                    for ((to, x), root) in scaled.iter_mut().zip(&x[start..]).zip(&roots) {
                        *to = (x - mean as f32) * root;
                    }
                }
            });
            let scaled = Layout::ColumnMajor.view(&scaled, weights.len(), width);
            multiply_symmetric(part.view_mut(), Write::Replace, scaled.t(), scaled);
            total.zip_mut_with(&part, |total, &part: &f32| *total += f64::from(part));
        }
        total
    }

    /// With an equation for each coefficient.
    fn primal(&self, means: &[f64], slopes: Vec<f64>) -> Option<Solution> {
        let share = self.design.rows.div_ceil(8).next_multiple_of(4 * RUN);
        let firsts = (0..self.design.rows).step_by(share);
        let parts = parallel::map(firsts, |first| self.cross_products(means, first, share));
        let mut information = parts.into_iter().reduce(|total, part| total + part)?;
        for (value, variance) in information.diag_mut().into_iter().zip(self.variances) {
            *value += JITTER * *value + 1.0 / variance;
        }
        let root = inverse_root(information.view())?;
        let leverages = root.columns().into_iter().zip(self.variances);
        let leverages = leverages.map(|(column, variance)| 1.0 - column.dot(&column) / variance);
        Some((root.t().dot(&root.dot(&Array1::from(slopes))).to_vec(), leverages.collect()))
    }

    /// With an equation for each row, by Woodbury's identity.
    fn dual(&self, means: &[f64], slopes: Vec<f64>) -> Option<Solution> {
        let used = self.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        let used: Vec<(usize, f32)> = used.map(|(row, weight)| (row, weight.sqrt())).collect();
        let (rows, width) = (used.len(), means.len());
        let deviations = Array1::from_iter(self.variances[..width].iter().map(|v| v.sqrt()));
        let mut scaled = Vec::with_capacity(rows * width);
        for (at, x) in self.design.joint.chunks_exact(self.design.rows).enumerate() {
            let (mean, deviation) = (means[at] as f32, deviations[at] as f32);
            scaled.extend(used.iter().map(|&(row, root)| (x[row] - mean) * root * deviation));
        }
        let matrix = Layout::ColumnMajor.view(&scaled, rows, width);
        let mut kernel = Array2::zeros((rows, rows));
        multiply_symmetric(kernel.view_mut(), Write::Replace, matrix, matrix.t());
        interrupt::check();
        let mut kernel = kernel.mapv(f64::from);
        kernel.diag_mut().mapv_inplace(|value| value * (1.0 + JITTER) + 1.0);
        let root = inverse_root(kernel.view())?;

        let slopes = Array1::from(slopes) * &deviations;
        let mut through = vec![0.0; rows];
        vectorised!(for (x, &slope) in scaled.chunks_exact(rows).zip(&slopes) {
            add_scaled(&mut through, slope as f32, x);
        });
        let back = root.t().dot(&root.dot(&Array1::from(through).mapv(f64::from)));
        let back: Vec<f32> = back.iter().map(|&value| value as f32).collect();
        let step = |(at, x)| (slopes[at] - long_dot(x, &back)) * deviations[at];
        let steps = scaled.chunks_exact(rows).enumerate().map(step).collect();
        let mut leverages = Vec::new();
        if self.learns {
            let (root, mut whitened) = (root.mapv(|value| value as f32), vec![0.0; rows * width]);
            let target = Layout::ColumnMajor.view_mut(&mut whitened, rows, width);
            multiply(target, Write::Replace, root.view(), matrix);
            leverages.extend(whitened.chunks_exact(rows).map(|x| long_dot(x, x)));
        }
        Some((steps, leverages))
    }
}
