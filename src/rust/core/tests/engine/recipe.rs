//! The parts of training that a good score would not show to be wrong, against slow definitions.

use crate::common::{SGD, spec};
use crate::network::Problem;
use crate::{assert_close, weights_of};
use survnet_core::optim::Algorithm;
use survnet_core::spec::{Gating, Spec};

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
