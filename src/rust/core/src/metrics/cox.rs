//! Cox and Fine-Gray regression on a column or two, with Efron's ties, for calibration.

use super::event_steps::{COMPETING, EVENT, EventSteps};
use crate::interrupt;
use crate::labels::Labels;
use std::array::from_fn;

pub struct CoxFit {
    /// The log of the cumulative baseline hazard after the last event, then the coefficients.
    pub estimates: Vec<f64>,
    /// A column for each estimate. The censoring curve is taken as known.
    pub influence: Vec<f64>,
    /// The coefficients' standard errors from the information alone.
    pub errors: Vec<f64>,
}

type Square<const P: usize> = [[f64; P]; P];

/// Sums of a weight times 1, x and x x'.
#[derive(Clone, Copy)]
struct Moments<const P: usize> {
    total: f64,
    first: [f64; P],
    second: Square<P>,
}

impl<const P: usize> Moments<P> {
    const ZERO: Self = Self { total: 0.0, first: [0.0; P], second: [[0.0; P]; P] };

    fn of(x: [f64; P]) -> Self {
        Self { total: 1.0, first: x, second: x.map(|a| x.map(|b| a * b)) }
    }

    fn plus(self, scale: f64, other: &Self) -> Self {
        Self {
            total: self.total + scale * other.total,
            first: from_fn(|a| self.first[a] + scale * other.first[a]),
            second: from_fn(|a| from_fn(|b| self.second[a][b] + scale * other.second[a][b])),
        }
    }
}

/// Sums over events of the hazard, and of the hazard over the risk set's total and times its mean.
#[derive(Clone, Copy)]
struct Hazard<const P: usize> {
    total: f64,
    per_risk: f64,
    mean: [f64; P],
}

impl<const P: usize> Hazard<P> {
    const ZERO: Self = Self { total: 0.0, per_risk: 0.0, mean: [0.0; P] };

    fn plus(self, scale: f64, other: &Self) -> Self {
        Self {
            total: self.total + scale * other.total,
            per_risk: self.per_risk + scale * other.per_risk,
            mean: from_fn(|a| self.mean[a] + scale * other.mean[a]),
        }
    }
}

/// One event time.
#[derive(Clone, Copy)]
struct Tied<const P: usize> {
    count: usize,
    weight: f64,
    /// The risk set's mean, averaged over the tied events.
    mean: [f64; P],
    hazard: Hazard<P>,
    /// The part of `hazard` that comes after an average one of these events.
    escaped: Hazard<P>,
}

struct Problem<'a, const P: usize> {
    labels: &'a Labels,
    x: Vec<[f64; P]>,
    events: EventSteps,
    // The rest is at the latest coefficients.
    risks: Vec<f64>,
    at_risk: Vec<Moments<P>>,
    failing: Vec<Moments<P>>,
    lingering: Vec<Moments<P>>,
    tied: Vec<Tied<P>>,
}

impl<const P: usize> Problem<'_, P> {
    /// Fills the sums over each step's risk set, and gives the events' own part of the log
    /// likelihood and of its gradient.
    fn sum_risk_sets(&mut self, beta: [f64; P]) -> (f64, [f64; P]) {
        let (mut value, mut gradient) = (0.0, [0.0; P]);
        for sums in [&mut self.at_risk, &mut self.failing, &mut self.lingering] {
            sums.fill(Moments::ZERO);
        }
        for (row, (span, &x)) in self.events.spans.iter().zip(&self.x).enumerate() {
            let (weight, steps) = (self.labels.weight(row), &span.at_risk);
            let score: f64 = x.iter().zip(beta).map(|(x, beta)| x * beta).sum();
            let (risk, moments) = (weight * score.exp(), Moments::of(x));
            let add = |sum: &mut Moments<P>, scale: f64| *sum = sum.plus(scale, &moments);
            self.risks[row] = risk;
            if !steps.is_empty() {
                add(&mut self.at_risk[steps.end - 1], risk);
                if steps.start > span.stratum.start {
                    add(&mut self.at_risk[steps.start - 1], -risk);
                }
            }
            if self.labels.status[row] == EVENT {
                add(&mut self.failing[steps.end - 1], risk);
                value += weight * score;
                gradient = from_fn(|a| gradient[a] + weight * x[a]);
            } else if self.labels.status[row] == COMPETING && steps.end < span.stratum.end {
                add(&mut self.lingering[steps.end], risk / span.uncensored);
            }
        }
        let steps = &self.events.steps;
        for index in (0..steps.len()).rev().filter(|&index| !steps[index].last) {
            self.at_risk[index] = self.at_risk[index].plus(1.0, &self.at_risk[index + 1]);
        }
        let mut earlier = Moments::ZERO;
        for (index, step) in steps.iter().enumerate().take(self.lingering.len()) {
            earlier = earlier.plus(1.0, &self.lingering[index]);
            self.at_risk[index] = self.at_risk[index].plus(step.uncensored, &earlier);
            if step.last {
                earlier = Moments::ZERO;
            }
        }
        (value, gradient)
    }

    /// The log likelihood, its gradient and the information.
    fn evaluate(&mut self, beta: [f64; P]) -> (f64, [f64; P], Square<P>) {
        let (mut value, mut gradient) = self.sum_risk_sets(beta);
        let mut information = [[0.0; P]; P];
        for (index, tied) in self.tied.iter_mut().enumerate() {
            (tied.mean, tied.hazard, tied.escaped) = ([0.0; P], Hazard::ZERO, Hazard::ZERO);
            let share = (tied.count as f64).recip();
            let weight = tied.weight * share;
            for gone in (0..tied.count).map(|before| before as f64 * share) {
                let sums = self.at_risk[index].plus(-gone, &self.failing[index]);
                let inverse = sums.total.recip();
                let mean = sums.first.map(|first| first * inverse);
                value -= weight * sums.total.ln();
                gradient = from_fn(|a| gradient[a] - weight * mean[a]);
                let covariance =
                    |a: usize, b: usize| sums.second[a][b] * inverse - mean[a] * mean[b];
                information =
                    from_fn(|a| from_fn(|b| information[a][b] + weight * covariance(a, b)));
                let unit = Hazard { total: 1.0, per_risk: inverse, mean };
                tied.hazard = tied.hazard.plus(weight * inverse, &unit);
                tied.escaped = tied.escaped.plus(gone * weight * inverse, &unit);
                tied.mean = from_fn(|a| tied.mean[a] + share * mean[a]);
            }
        }
        (value, gradient, information)
    }

    /// The hazard summed over the steps before each one, each times `scale`.
    fn cumulative(&self, scale: impl Fn(usize) -> f64) -> Vec<Hazard<P>> {
        let mut sums = Vec::with_capacity(self.tied.len() + 1);
        sums.push(Hazard::ZERO);
        for (index, tied) in self.tied.iter().enumerate() {
            sums.push(sums[index].plus(scale(index), &tied.hazard));
        }
        sums
    }

    fn finish(&self, beta: [f64; P], variance: Square<P>) -> CoxFit {
        let rows = self.labels.rows;
        let plain = self.cumulative(|_| 1.0);
        let thinned = self.cumulative(|index| self.events.steps[index].uncensored);
        let whole = plain[self.tied.len()];
        let mut influence = vec![0.0; rows * (P + 1)];
        for (row, (span, x)) in self.events.spans.iter().zip(&self.x).enumerate() {
            let (weight, steps) = (self.labels.weight(row), &span.at_risk);
            let mut faced = plain[steps.end].plus(-1.0, &plain[steps.start]);
            let (mut score, mut baseline) = ([0.0; P], 0.0);
            if self.labels.status[row] == EVENT {
                let tied = &self.tied[steps.end - 1];
                faced = faced.plus(-1.0, &tied.escaped);
                score = from_fn(|a| weight * (x[a] - tied.mean[a]));
                baseline = weight / tied.weight * tied.hazard.total;
            } else if self.labels.status[row] == COMPETING {
                let later = thinned[span.stratum.end].plus(-1.0, &thinned[steps.end]);
                faced = faced.plus(span.uncensored.recip(), &later);
            }
            let risk = self.risks[row];
            let score = from_fn(|a| score[a] - risk * (x[a] * faced.total - faced.mean[a]));
            baseline -= risk * faced.per_risk;
            for (column, change) in product(&variance, score).into_iter().enumerate() {
                influence[(column + 1) * rows + row] = change;
                baseline -= whole.mean[column] * change;
            }
            influence[row] = baseline / whole.total;
        }
        CoxFit {
            estimates: [whole.total.ln()].into_iter().chain(beta).collect(),
            influence,
            errors: (0..P).map(|a| variance[a][a].sqrt()).collect(),
        }
    }
}

fn product<const P: usize>(matrix: &Square<P>, vector: [f64; P]) -> [f64; P] {
    matrix.map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
}

/// By sweeping each pivot in turn; `None` if one is not above `least`.
fn invert<const P: usize>(mut matrix: Square<P>, least: f64) -> Option<Square<P>> {
    for k in 0..P {
        let pivot = Some(matrix[k][k]).filter(|&pivot| pivot > least)?;
        matrix = from_fn(|a| {
            from_fn(|b| match (a == k, b == k) {
                (true, true) => pivot.recip(),
                (true, false) => matrix[k][b] / pivot,
                (false, true) => -matrix[a][k] / pivot,
                (false, false) => matrix[a][b] - matrix[a][k] * matrix[k][b] / pivot,
            })
        });
    }
    Some(matrix)
}

fn newton<const P: usize>(labels: &Labels, x: &[f64]) -> Option<CoxFit> {
    let events = EventSteps::new(labels);
    let (rows, steps) = (labels.rows, events.steps.len());
    let none =
        Tied { count: 0, weight: 0.0, mean: [0.0; P], hazard: Hazard::ZERO, escaped: Hazard::ZERO };
    let mut tied = vec![none; steps];
    for row in (0..rows).filter(|&row| labels.status[row] == EVENT) {
        let step = &mut tied[events.spans[row].at_risk.end - 1];
        (step.count, step.weight) = (step.count + 1, step.weight + labels.weight(row));
    }
    let least = 1e-10 * tied.iter().map(|step| step.weight).reduce(|a, b| a + b)?;
    let sums = |count: usize| vec![Moments::ZERO; count];
    let mut problem = Problem {
        labels,
        x: (0..rows).map(|row| from_fn(|column| x[column * rows + row])).collect(),
        events,
        risks: vec![0.0; rows],
        at_risk: sums(steps),
        failing: sums(steps),
        lingering: sums(if labels.status.contains(&COMPETING) { steps } else { 0 }),
        tied,
    };
    let (mut beta, mut step, mut best) = ([0.0; P], [0.0; P], f64::NEG_INFINITY);
    for _ in 0..50 {
        interrupt::check();
        let trial = from_fn(|a| beta[a] + step[a]);
        let (value, gradient, information) = problem.evaluate(trial);
        if !value.is_finite() || value < best - 1e-10 * best.abs() {
            step = step.map(|size| size / 2.0);
            continue;
        }
        let variance = invert(information, least)?;
        (beta, step, best) = (trial, product(&variance, gradient), value);
        if step.iter().all(|size| size.abs() < 1e-8) {
            return Some(problem.finish(beta, variance));
        }
    }
    None
}

/// `x` holds up to two columns, centred and of a spread near 1. Gives `None` where no finite
/// estimate exists: no event has anyone to be compared with, or the columns order them perfectly.
pub fn cox_regression(labels: &Labels, x: &[f64]) -> Option<CoxFit> {
    match x.len().checked_div(labels.rows)? {
        0 => newton::<0>(labels, x),
        1 => newton::<1>(labels, x),
        2 => newton::<2>(labels, x),
        _ => None,
    }
}
