//! For a linear model: the Cholesky factor of the inputs' covariance.
//!
//! It makes L-BFGS converge in about as few steps as Newton's method, with no Hessian from the
//! head, and shows which inputs add nothing to those before them.

use crate::head::Head;
use crate::inputs::{Columns, Features};
use crate::linalg::{Buffer, Layout, Write, multiply_symmetric};
use crate::parallel;
use crate::real::{Real, dot, vectorised};
use crate::survival::linked::UNCOMPARED;
use ndarray::Array2;
use std::ops::Range;

/// Past this many inputs the factor would cost more than it saves.
pub const MOST_INPUTS: usize = 2000;
const BLOCK: usize = 1024;

pub struct Whitening {
    factors: Vec<Factor>,
    /// By output: its factor.
    factor_of: Vec<usize>,
}

/// Row by row, up to the diagonal. An aliased input has a zero there and in its column.
struct Factor(Vec<Vec<f64>>);

/// Rows that `groups` leaves uncompared come as zeros.
fn each_block<T: Real>(
    features: &Features<T>,
    x: &Columns,
    groups: &[u32],
    rows: Range<usize>,
    mut visit: impl FnMut(Range<usize>, &[T]),
) {
    let width = features.encoder.width();
    let mut inputs = Buffer::zeros(BLOCK * width);
    for first in rows.clone().step_by(BLOCK) {
        let block = first..rows.end.min(first + BLOCK);
        let inputs = &mut inputs[..block.len() * width];
        features.fill_run(x, block.clone(), block.len(), inputs);
        let own = groups.get(block.clone()).unwrap_or_default();
        for row in (0..own.len()).filter(|&row| own[row] == UNCOMPARED) {
            inputs.iter_mut().skip(row).step_by(block.len()).for_each(|value| *value = T::zero());
        }
        visit(block, inputs);
    }
}

fn cross_products<T: Real>(features: &Features<T>, x: &Columns, groups: &[u32]) -> Array2<f64> {
    let width = features.encoder.width();
    let share = x.rows().div_ceil(8).max(4 * width).max(BLOCK);
    let mut parts = vec![Array2::<T>::zeros((width, width)); x.rows().div_ceil(share)];
    parallel::each(parts.iter_mut().enumerate(), |(index, part)| {
        each_block(
            features,
            x,
            groups,
            index * share..x.rows().min((index + 1) * share),
            |rows, inputs| {
                let inputs = Layout::ColumnMajor.view(inputs, rows.len(), width);
                multiply_symmetric(part.view_mut(), Write::Add, inputs.t(), inputs);
            },
        );
    });
    parts.iter().fold(Array2::zeros((width, width)), |total, part| total + part.mapv(T::wide))
}

/// The part of the cross products that lies between groups, of which the likelihood sees nothing.
fn between_groups<T: Real>(features: &Features<T>, x: &Columns, groups: &[u32]) -> Array2<f64> {
    let width = features.encoder.width();
    let compared = || groups.iter().filter(|&&group| group != UNCOMPARED);
    let count = compared().max().map_or(1, |&last| last as usize + 1);
    let mut sizes = vec![0.0; count];
    compared().for_each(|&group| sizes[group as usize] += 1.0);
    let mut sums = vec![0.0; count * width];
    each_block(features, x, &[], 0..groups.len(), |rows, inputs| {
        for (values, sums) in inputs.chunks_exact(rows.len()).zip(sums.chunks_exact_mut(count)) {
            for (value, &group) in values.iter().zip(&groups[rows.clone()]) {
                if let Some(sum) = sums.get_mut(group as usize) {
                    *sum += value.wide();
                }
            }
        }
    });
    sums.iter_mut()
        .zip(sizes.iter().cycle())
        .for_each(|(sum, size)| *sum /= f64::max(*size, 1.0).sqrt());
    let (sums, mut between) =
        (Layout::ColumnMajor.view(&sums, count, width), Array2::zeros((width, width)));
    multiply_symmetric(between.view_mut(), Write::Replace, sums.t(), sums);
    between
}

impl Whitening {
    pub fn new<T: Real>(
        features: &Features<T>,
        x: &Columns,
        head: &dyn Head,
        outputs: usize,
        penalty: f64,
    ) -> Self {
        let (mut factors, mut factor_of, mut last) = (Vec::new(), Vec::new(), None);
        for output in 0..outputs {
            // The inputs are centred, so one group of all rows absorbs nothing.
            let groups = head.compared(output).filter(|all| all.iter().any(|&group| group > 0));
            let groups = groups.unwrap_or_default();
            if last.as_ref() != Some(&groups) {
                factors.push(Factor::new(features, x, &groups, penalty));
            }
            factor_of.push(factors.len() - 1);
            last = Some(groups);
        }
        Self { factors, factor_of }
    }

    /// The inputs that add nothing to any output.
    pub fn aliased(&self) -> Vec<usize> {
        let useless = |&input: &usize| self.factors.iter().all(|own| own.0[input][input] == 0.0);
        (0..self.factors[0].0.len()).filter(useless).collect()
    }

    /// Multiplies an inputs x units matrix by the inverse covariance.
    pub fn solve(&self, values: &mut [f64], units: usize) {
        for (unit, &factor) in self.factor_of.iter().enumerate() {
            self.factors[factor].solve(values, unit, units);
        }
    }
}

impl Factor {
    fn new<T: Real>(features: &Features<T>, x: &Columns, groups: &[u32], penalty: f64) -> Self {
        let total = cross_products(features, x, groups) / x.rows() as f64;
        let within = &total - between_groups(features, x, groups) / x.rows() as f64;
        let tolerance = T::epsilon().wide().powf(0.75);
        let mut lower: Vec<Vec<f64>> = Vec::new();
        for (input, covariances) in within.rows().into_iter().enumerate() {
            let mut row = Vec::with_capacity(input + 1);
            vectorised!(for (at, earlier) in lower.iter().enumerate() {
                let rest = covariances[at] - dot(&row, earlier);
                row.push(if earlier[at] > 0.0 { rest / earlier[at] } else { 0.0 });
            });
            let own = covariances[input] + penalty - dot(&row, &row);
            row.push(if own > tolerance * total[(input, input)] { own.sqrt() } else { 0.0 });
            lower.push(row);
        }
        Self(lower)
    }

    fn solve(&self, values: &mut [f64], unit: usize, units: usize) {
        let divide = |value: f64, by: f64| if by > 0.0 { value / by } else { 0.0 };
        for (input, row) in self.0.iter().enumerate() {
            let known: f64 = (0..input).map(|at| row[at] * values[at * units + unit]).sum();
            values[input * units + unit] = divide(values[input * units + unit] - known, row[input]);
        }
        for (input, row) in self.0.iter().enumerate().rev() {
            let solved = divide(values[input * units + unit], row[input]);
            (0..input).for_each(|at| values[at * units + unit] -= row[at] * solved);
            values[input * units + unit] = solved;
        }
    }
}
