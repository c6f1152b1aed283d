//! Whole fits: where they end, and what they do not depend on.

use crate::common::{ADAM, SGD, algorithms, elaborate, fits, labels, noise, spec};
use crate::{assert_close, fit};
use survnet_core::activation::Activation;
use survnet_core::head::HEADS;
use survnet_core::labels::Labels;
use survnet_core::model::Precision;
use survnet_core::optim::{Algorithm, Stop};
use survnet_core::spec::{EarlyStopping, Spec};
use survnet_core::train::Fitted;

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
    for algorithm in algorithms(0.005) {
        for precision in [Precision::Single, Precision::Double] {
            // A linear network with weights to spare, since slr can hold one of them still.
            let mut spec = Spec { precision, ..spec("gaussian", algorithm, &[3], 5000) };
            spec.architecture.activation = Activation::Identity;
            // These two reset one step each time, often to its limit, and so never quite settle.
            let restless = matches!(algorithm, Algorithm::Sag(_) | Algorithm::Slr(_));
            let (outputs, tolerance) =
                (fit(&x, &labels, &spec).outputs, if restless { 0.1 } else { 1e-3 });
            assert_close(&outputs, &plane, tolerance, &format!("{algorithm:?}"));
        }
    }
}

#[test]
fn every_algorithm_lowers_the_loss_of_every_head() {
    for (head, entry) in HEADS {
        let (x, labels) = (noise(3 * 60, 1), labels(&fits(entry), 60, 2));
        for algorithm in algorithms(1e-3) {
            let fitted = fit(&x, &labels, &spec(head, algorithm, &[4, 3], 30));
            let weight = labels.information(&labels.all_rows());
            assert!(fitted.loss / weight < fitted.training[0], "{head} by {algorithm:?}");
        }
    }
}

#[test]
fn a_rate_that_diverges_leaves_finite_outputs() {
    for (head, entry) in HEADS {
        let (x, labels) = (noise(3 * 60, 1), labels(&fits(entry), 60, 2));
        for learn_rate in [1e3, 1e30, 1e300] {
            let spec = elaborate(spec(head, Algorithm::Sgd { learn_rate }, &[4, 3], 10), 16);
            let fitted = fit(&x, &labels, &spec);
            assert_eq!(fitted.stop, Stop::Diverged, "{head} at {learn_rate}");
            assert!(
                fitted.outputs.iter().all(|output| output.is_finite()),
                "{head} at {learn_rate}"
            );
        }
    }
}

fn digits(fitted: Fitted) -> Vec<u64> {
    let weights = fitted.model.networks().unwrap().0.weights.concat();
    let all = [fitted.outputs, fitted.training, fitted.validation, fitted.model.head.shared()];
    all.into_iter().flatten().chain(weights).map(f64::to_bits).collect()
}

fn assert_repeatable(fits: &str, spec: Spec) {
    let (x, labels) = (noise(8 * 1500, 1), labels(fits, 1500, 2));
    let name = format!("{} by {:?}", spec.head.name, spec.algorithm);
    let expected = digits(fit(&x, &labels, &spec));
    let threaded = fit(&x, &labels, &Spec { threads: 2, ..spec });
    assert!(digits(threaded) == expected, "{name} depends on the threads");
}

#[test]
fn no_head_depends_on_threads() {
    for (head, entry) in HEADS {
        assert_repeatable(&fits(entry), elaborate(spec(head, ADAM, &[48, 32], 2), 512));
        let early_stopping =
            Some(EarlyStopping { validation: 0.2, patience: 9, tolerance: 0.0, least_gain: 0.0 });
        let ensemble = Spec { ensemble: 3, early_stopping, ..spec(head, ADAM, &[16], 2) };
        assert_repeatable(&fits(entry), elaborate(ensemble, 100));
    }
}

#[test]
fn no_algorithm_depends_on_threads() {
    for algorithm in algorithms(1e-3) {
        assert_repeatable("survival", Spec { algorithm, ..spec("cox", SGD, &[48, 32], 4) });
    }
}
