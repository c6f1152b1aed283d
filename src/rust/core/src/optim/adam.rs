//! Adam, with decoupled weight decay. Sparse rows move only in the steps that touch them.

use super::{Group, Objective, Optimizer, Step};
use crate::linalg::Buffer;
use crate::parallel;
use crate::real::{Real, vectorised};

const MOMENTUM: f64 = 0.9;
const MEMORY: f64 = 0.999;
const EPSILON: f64 = 1e-8;
/// Parameters that one thread updates at a time.
const CHUNK: usize = 1 << 14;

pub struct Adam<T> {
    rate: f64,
    groups: Vec<Group>,
    mean: Buffer<T>,
    square: Buffer<T>,
    steps: f64,
}

impl<T: Real> Adam<T> {
    pub fn new(rate: f64, groups: Vec<Group>) -> Self {
        let len = groups.last().map_or(0, |group| group.range.end);
        let (mean, square) = (Buffer::zeros(len), Buffer::zeros(len));
        Self { rate, groups, mean, square, steps: 0.0 }
    }
}

/// Subnormal numbers are many times slower, and the moments of a dead unit decay into them.
#[inline(always)]
fn flushed<T: Real>(value: T) -> T {
    if value.abs() < T::of(1e-30) { T::zero() } else { value }
}

#[inline(always)]
fn update<T: Real>(
    values: &mut [T],
    mean: &mut [T],
    square: &mut [T],
    gradient: &[T],
    factors: [T; 3],
) {
    let [stride, epsilon, kept] = factors;
    for (((value, mean), square), &derivative) in
        values.iter_mut().zip(mean).zip(square).zip(gradient)
    {
        *mean = flushed(T::of(MOMENTUM) * *mean + T::of(1.0 - MOMENTUM) * derivative);
        *square = flushed(T::of(MEMORY) * *square + T::of(1.0 - MEMORY) * derivative * derivative);
        *value = flushed(kept * *value - stride * *mean / (square.sqrt() + epsilon));
    }
}

impl<T: Real> Optimizer<T> for Adam<T> {
    fn step(&mut self, parameters: &mut [T], objective: &mut dyn Objective<T>) -> Step {
        let loss = objective.evaluate(parameters);
        self.steps += 1.0;
        let warm_square = (1.0 - MEMORY.powf(self.steps)).sqrt();
        let warm = warm_square / (1.0 - MOMENTUM.powf(self.steps));
        for Group { range, rate_factor, decay, sparse_rows } in &self.groups {
            let rate = self.rate * rate_factor;
            let factors =
                [rate * warm, EPSILON * warm_square, 1.0 / (1.0 + rate * decay)].map(T::of);
            if let &Some(width) = sparse_rows {
                let gradient = objective.gradient();
                vectorised!(for &row in objective.touched() {
                    let start = range.start + row as usize * width;
                    let (mean, square) = (&mut self.mean[start..], &mut self.square[start..]);
                    let values = &mut parameters[start..][..width];
                    update(values, mean, square, &gradient[start..], factors);
                });
                continue;
            }
            let moments = self.mean[range.clone()]
                .chunks_mut(CHUNK)
                .zip(self.square[range.clone()].chunks_mut(CHUNK));
            let gradient = objective.gradient()[range.clone()].chunks(CHUNK);
            let chunks = parameters[range.clone()].chunks_mut(CHUNK).zip(moments).zip(gradient);
            parallel::each_on(
                objective.threads(),
                chunks,
                |((values, (mean, square)), gradient)| {
                    vectorised!(update(values, mean, square, gradient, factors));
                },
            );
        }
        Step { loss, stop: None }
    }
}
