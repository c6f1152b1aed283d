//! The parts of training that a good score would not show to be wrong, against slow definitions.

use crate::common::{SGD, noise, spec};
use crate::network::Problem;
use crate::{assert_close, fit, weights_of};
use std::sync::Arc;
use survnet_core::head::{self, HeadSpec};
use survnet_core::labels::Labels;
use survnet_core::optim::Algorithm;
use survnet_core::optim::weighing::{Point, Sample, Weighing};
use survnet_core::spec::{Gating, Spec, Start};

/// Three columns and a flag for missing values, then two hidden units and two outputs.
fn problem(levels: usize) -> Problem {
    Problem::new("means", 70, levels, spec("gaussian", SGD, &[2], 1))
}

fn is_bias(weight: usize) -> bool {
    [0, 1, 10, 11].contains(&weight)
}

#[test]
fn adam_takes_the_steps_of_its_paper_with_decoupled_decay() {
    let (rate, decay, steps) = (0.05, 0.3, 7);
    for problem in [problem(0), problem(40)] {
        let mut weights = problem.start.clone();
        let (mut mean, mut square) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for step in 1..=steps {
            for (at, derivative) in problem.gradient(&weights).into_iter().enumerate() {
                mean[at] = 0.9 * mean[at] + 0.1 * derivative;
                square[at] = 0.999 * square[at] + 0.001 * derivative * derivative;
                let size = f64::sqrt(square[at] / (1.0 - 0.999_f64.powi(step))) + 1e-8;
                weights[at] /= if is_bias(at) { 1.0 } else { 1.0 + rate * decay };
                weights[at] -= rate * mean[at] / (1.0 - 0.9_f64.powi(step)) / size;
            }
        }
        let mut adam = spec("gaussian", Algorithm::Adam { learn_rate: rate }, &[2], steps as usize);
        adam.training.penalty = decay;
        assert_close(&weights_of(&problem.run_from(&problem.start, &adam)), &weights, 1e-6, "adam");
    }
}

#[test]
fn averaging_weighs_each_step_by_a_rising_power_of_its_number() {
    let (problem, steps) = (problem(0), 9);
    let after = |steps: usize, averaging: f64| {
        let mut spec = spec("gaussian", Algorithm::Sgd { learn_rate: 0.1 }, &[2], steps);
        spec.training.averaging = averaging;
        weights_of(&problem.run_from(&problem.start, &spec))
    };
    let share = |step: usize| (step * (step + 1) * (step + 2)) as f64;
    let (mut expected, total) =
        (vec![0.0; problem.start.len()], (1..=steps).map(share).sum::<f64>());
    for step in 1..=steps {
        let weights = expected.iter_mut().zip(after(step, 0.0));
        weights.for_each(|(mean, weight)| *mean += share(step) / total * weight);
    }
    assert_close(&after(steps, 3.0), &expected, 1e-12, "averaging");
}

#[test]
fn a_gate_follows_its_columns_weights_and_its_penalty() {
    let (problem, rate, penalty) = (problem(0), 1e-3, 0.7);
    let (start, gradient) = (&problem.start, problem.gradient(&problem.start));
    let mut expected: Vec<f64> = start.iter().zip(&gradient).map(|(w, g)| w - rate * g).collect();
    for own in (2..10).step_by(2).map(|first| first..first + 2) {
        let pull: f64 = own.clone().map(|at| start[at] * gradient[at]).sum();
        own.for_each(|at| expected[at] *= 1.0 - rate * (pull + penalty));
    }
    let gated = Spec { gates: Some(Gating { penalty, screening: false }), ..problem.spec.clone() };
    assert_close(&weights_of(&problem.run_from(start, &gated)), &expected, 1e-12, "gates");
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn screening_weighs_a_column_by_its_chance_of_being_real() {
    let (rows, columns) = (30, 40);
    let x = noise(rows * columns, 1);
    let targets: Vec<f64> = noise(rows, 2).iter().zip(&x).map(|(error, x)| x + error).collect();
    let centred = |all: &[f64]| -> Vec<f64> {
        all.iter().map(|value| value - all.iter().sum::<f64>() / rows as f64).collect()
    };
    let chance = |column: &[f64]| {
        let (x, y) = (centred(column), centred(&targets));
        let z_squared = rows as f64 * dot(&x, &y).powi(2) / dot(&x, &x) / dot(&y, &y);
        // The density of z if the column is real, with variance 10, over that if it is not.
        let ratio = (0.5 * z_squared * (1.0 - 0.1)).exp() / 10.0_f64.sqrt();
        let prior = rows as f64 / 2.0 / columns as f64;
        prior * ratio / (prior * ratio + 1.0 - prior)
    };
    let expected: Vec<f64> = x.chunks(rows).map(chance).collect();

    let gates = Some(Gating { penalty: 0.0, screening: true });
    let start = Some(Start::Flat(vec![1.0; columns + 3]));
    let untrained = Spec { gates, start, ..spec("gaussian", SGD, &[1], 0) };
    let labels = Labels { rows, targets, ..Labels::default() };
    let found = &weights_of(&fit(&x, &labels, &untrained))[1..=columns];
    let relative = |all: &[f64]| all.iter().map(|value| value / all[0]).collect::<Vec<_>>();
    assert_close(&relative(found), &relative(&expected), 1e-9, "screening");
    assert_close(&[dot(found, found)], &[columns as f64], 1e-9, "the layer's starting size");
}

#[test]
fn a_members_weight_is_drawn_from_its_least_squares_value_towards_the_prior() {
    let (rows, member, base) = (50, noise(50, 1), noise(50, 2));
    let left: Vec<f64> = noise(rows, 3).iter().zip(&member).map(|(e, x)| e + 0.2 * x).collect();
    let targets = left.iter().zip(&base).map(|(left, base)| left + base).collect();
    let labels = Arc::new(Labels { rows, targets, ..Labels::default() });
    let build = head::find("gaussian").unwrap().build;
    let mut head = build(labels.clone(), &HeadSpec::default()).unwrap();
    head.select(&labels.all_rows());
    for [mean, precision] in [[0.5, 0.0], [0.5, 16.0], [1.0, 300.0]] {
        let point = |outputs: &Vec<f64>| Point { outputs: outputs.clone(), shared: Vec::new() };
        let sample =
            Sample { head: &mut *head, base: point(&base), directions: vec![point(&member)] };
        let found = Weighing::new(sample, vec![[mean, precision]], rows as f64).solve(50, 1e-18);
        let expected =
            (dot(&member, &left) + precision * mean) / (dot(&member, &member) + precision);
        assert_close(&found, &[expected], 1e-7, "weight");
    }
}
