//! Whole fits: where they end, and what they do not depend on.

use crate::common::{elaborate, labels, noise, settings};
use crate::{assert_close, fit, fit_in_slices};
use std::time::Duration;
use survnet_core::activation::Activation;
use survnet_core::head::HEADS;
use survnet_core::labels::Labels;
use survnet_core::model::Precision;
use survnet_core::optim::{Stop, algorithms};
use survnet_core::train::{Fitted, Settings};

#[test]
fn every_algorithm_reaches_the_least_squares_fit() {
    // A plane, plus a part that is orthogonal to it and that no fit should follow.
    let signs = |period: usize| {
        (0..64).map(move |row| if (row / period).is_multiple_of(2) { 1.0 } else { -1.0 })
    };
    let first: Vec<f64> = signs(1).collect();
    let second: Vec<f64> =
        signs(2).zip(&first).map(|(own, first)| 9.0 * own + 5.0 * first).collect();
    let plane: Vec<f64> = first.iter().zip(&second).map(|(a, b)| 3.0 + a - 0.2 * b).collect();
    let targets = plane.iter().zip(signs(4)).map(|(mean, error)| mean + error).collect();
    let (x, labels) = ([first, second].concat(), Labels { rows: 64, targets, ..Labels::default() });
    for (name, _) in algorithms::<f64>() {
        for precision in [Precision::Single, Precision::Double] {
            // A linear network with weights to spare, since slr can hold one of them still.
            let (hidden, activation) = (vec![3], Activation::Identity);
            let mut settings = Settings {
                hidden,
                activation,
                epochs: 5000,
                precision,
                ..settings("gaussian", name)
            };
            settings.hyper.learn_rate = 0.005;
            let fitted = fit(&x, &labels, settings);
            // These two reset one step each time, often to its limit, and so never quite settle.
            let tolerance = if ["sag", "slr"].contains(&name) { 0.1 } else { 1e-3 };
            assert_close(&fitted.outputs, &plane, tolerance, name);
        }
    }
}

#[test]
fn every_algorithm_lowers_the_loss_of_every_head() {
    for (head, entry) in HEADS {
        let (x, labels) = (noise(3 * 60, 1), labels(entry.fits, 60, 2));
        for (algorithm, _) in algorithms::<f64>() {
            let fitted = fit(&x, &labels, Settings { epochs: 30, ..settings(head, algorithm) });
            let weight = labels.information(&labels.all_rows());
            assert!(fitted.loss / weight < fitted.training[0], "{head} by {algorithm}");
        }
    }
}

#[test]
fn a_rate_that_diverges_leaves_finite_outputs() {
    for (head, entry) in HEADS {
        let (x, labels) = (noise(3 * 60, 1), labels(entry.fits, 60, 2));
        for rate in [1e3, 1e30, 1e300] {
            let mut settings = elaborate(Settings { epochs: 10, ..settings(head, "sgd") }, 16);
            settings.hyper.learn_rate = rate;
            let fitted = fit(&x, &labels, settings);
            assert_eq!(fitted.stop, Stop::Diverged, "{head} at {rate}");
            assert!(fitted.outputs.iter().all(|output| output.is_finite()), "{head} at {rate}");
        }
    }
}

fn digits(fitted: Fitted) -> Vec<u64> {
    let parts = fitted.head.0.into_iter().map(|part| part.1);
    let all = [fitted.outputs, fitted.training, fitted.validation].into_iter().chain(parts);
    all.chain(fitted.model.members).flatten().map(f64::to_bits).collect()
}

fn assert_repeatable(fits: &str, settings: Settings) {
    let (x, labels) = (noise(8 * 1500, 1), labels(fits, 1500, 2));
    let name = format!("{} by {}", settings.head, settings.algorithm);
    let expected = digits(fit(&x, &labels, settings.clone()));
    let threaded = fit(&x, &labels, Settings { threads: 2, ..settings.clone() });
    assert!(digits(threaded) == expected, "{name} depends on the threads");
    let sliced = fit_in_slices(&x, &labels, settings, Duration::ZERO);
    assert!(digits(sliced) == expected, "{name} depends on the slices");
}

#[test]
fn no_head_depends_on_threads_or_slices() {
    for (head, entry) in HEADS {
        let wide = Settings { hidden: vec![48, 32], epochs: 2, ..settings(head, "adam") };
        assert_repeatable(entry.fits, elaborate(wide.clone(), 512));
        let ensemble = Settings { members: 3, validation: 0.2, hidden: vec![16], ..wide };
        assert_repeatable(entry.fits, elaborate(ensemble, 100));
    }
}

#[test]
fn no_algorithm_depends_on_threads_or_slices() {
    for (algorithm, _) in algorithms::<f64>() {
        let wide = Settings { hidden: vec![48, 32], epochs: 4, ..settings("cox", algorithm) };
        assert_repeatable("survival", wide);
    }
}
