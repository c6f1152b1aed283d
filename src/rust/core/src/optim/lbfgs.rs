//! Limited-memory BFGS with a Wolfe line search.

use super::{Objective, Optimizer, Step, Stop};
use crate::real::{Real, add_scaled, dot, largest_size, vectorised};

/// A past move, and the change in gradient along it.
struct Pair {
    moved: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
    share: f64,
}

#[derive(Default)]
pub struct Lbfgs {
    tolerance: f64,
    loss: f64,
    origin: Vec<f64>,
    gradient: Vec<f64>,
    direction: Vec<f64>,
    scratch: Vec<f64>,
    /// Oldest first. Only `remembered` of them hold anything.
    pairs: Vec<Pair>,
    remembered: usize,
    /// How far the parameters have moved since a step last gained anything to speak of.
    drift: f64,
}

impl Lbfgs {
    pub fn new(tolerance: f64) -> Self {
        Self { tolerance, ..Self::default() }
    }

    fn begin<T: Real>(&mut self, parameters: &[T], objective: &mut dyn Objective<T>) {
        self.loss = objective.evaluate(parameters);
        self.gradient = objective.gradient().iter().map(|slope| slope.wide()).collect();
        let zeros = || vec![0.0; parameters.len()];
        (self.origin, self.direction, self.scratch) = (zeros(), zeros(), zeros());
        let depth = (200_000 / parameters.len().max(1)).clamp(10, 50);
        let blank = || Pair { moved: zeros(), change: zeros(), curvature: 0.0, share: 0.0 };
        self.pairs.resize_with(depth, blank);
    }

    /// The two-loop recursion. Returns the slope along the new direction.
    fn aim<T: Real>(&mut self, objective: &dyn Objective<T>) -> f64 {
        let (direction, pairs) = (&mut self.direction, &mut self.pairs[..self.remembered]);
        direction.iter_mut().zip(&self.gradient).for_each(|(value, slope)| *value = -slope);
        vectorised!(for pair in pairs.iter_mut().rev() {
            pair.share = dot(&pair.moved, direction) / pair.curvature;
            add_scaled(direction, -pair.share, &pair.change);
        });
        objective.precondition(direction);
        let scale = match pairs.last() {
            Some(last) => {
                self.scratch.copy_from_slice(&last.change);
                objective.precondition(&mut self.scratch);
                last.curvature / dot(&last.change, &self.scratch)
            }
            None => 1.0 / (-dot(direction, &self.gradient)).sqrt().max(1.0),
        };
        direction.iter_mut().for_each(|value| *value *= scale);
        vectorised!(for pair in pairs.iter() {
            let back = dot(&pair.change, direction) / pair.curvature;
            add_scaled(direction, pair.share - back, &pair.moved);
        });
        dot(direction, &self.gradient)
    }

    /// Finds a step that lowers the loss and flattens the slope, and leaves the parameters there.
    fn search<T: Real>(
        &mut self,
        slope: f64,
        parameters: &mut [T],
        objective: &mut dyn Objective<T>,
    ) -> Option<(f64, f64)> {
        // Near the minimum the gain drowns in the loss's rounding, and only the slope can judge.
        let noise = 100.0 * T::epsilon().wide() * self.loss.abs().max(1.0);
        let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..40 {
            for ((value, origin), direction) in
                parameters.iter_mut().zip(&self.origin).zip(&self.direction)
            {
                *value = T::of(origin + length * direction);
            }
            let loss = objective.evaluate(parameters);
            self.scratch
                .iter_mut()
                .zip(objective.gradient())
                .for_each(|(to, from)| *to = from.wide());
            let new_slope = dot(&self.scratch, &self.direction);
            let fell = loss <= self.loss + 1e-4 * length * slope
                || (loss <= self.loss + noise && new_slope <= -0.8 * slope);
            if !(fell && new_slope.is_finite()) {
                high = length;
            } else if new_slope < 0.9 * slope {
                low = length;
            } else {
                return Some((length, loss));
            }
            length = if high.is_finite() { low + 0.3 * (high - low) } else { 4.0 * length };
        }
        parameters.iter_mut().zip(&self.origin).for_each(|(value, &origin)| *value = T::of(origin));
        None
    }

    fn remember(&mut self, length: f64) {
        if self.remembered == self.pairs.len() {
            self.pairs.rotate_left(1);
            self.remembered -= 1;
        }
        let pair = &mut self.pairs[self.remembered];
        for at in 0..self.gradient.len() {
            pair.moved[at] = length * self.direction[at];
            pair.change[at] = self.scratch[at] - self.gradient[at];
        }
        pair.curvature = dot(&pair.moved, &pair.change);
        self.remembered += usize::from(pair.curvature > 0.0);
        std::mem::swap(&mut self.gradient, &mut self.scratch);
    }
}

impl<T: Real> Optimizer<T> for Lbfgs {
    fn step(&mut self, parameters: &mut [T], objective: &mut dyn Objective<T>) -> Step {
        if self.pairs.is_empty() {
            self.begin(parameters, objective);
        }
        let (loss, slope) = (self.loss, self.aim(objective));
        let stopped = |stop| Step { loss, stop: Some(stop) };
        if slope.is_nan() {
            return stopped(Stop::Diverged);
        }
        // On the way to infinity the gradient may round to zero, and then only the drift tells.
        let stride = largest_size(&self.direction);
        let settled =
            if stride > 1e-3 || self.drift > 1.0 { Stop::Unbounded } else { Stop::Converged };
        if -slope <= self.tolerance {
            return stopped(settled);
        }
        self.origin.iter_mut().zip(&*parameters).for_each(|(to, from)| *to = from.wide());
        match self.search(slope, parameters, objective) {
            Some((length, new_loss)) => {
                self.drift = if -slope > 1e-12 { 0.0 } else { self.drift + length * stride };
                self.loss = new_loss;
                self.remember(length);
            }
            // A kink or rounding blocks the way. Start afresh once before giving up.
            None if self.remembered > 0 && -slope > 1e-12 => self.remembered = 0,
            None => return stopped(settled),
        }
        Step { loss, stop: None }
    }
}
