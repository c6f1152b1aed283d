//! What every head, activation and optimiser must do. The tests read the engine's own tables, so
//! a new entry is tested at once.

#[path = "../common/mod.rs"]
mod common;
mod cox;
mod heads;
mod network;
mod training;

use std::time::Duration;
use survnet_core::inputs::Columns;
use survnet_core::labels::Labels;
use survnet_core::train::{self, Fitted, Settings};

fn fit_in_slices(x: &[f64], labels: &Labels, settings: Settings, slice: Duration) -> Fitted {
    let x = Columns::new(labels.rows, &[x]).unwrap();
    let mut session = train::start(&x, labels.clone(), settings).unwrap();
    while !session.advance(&x, slice).done {}
    session.finish(&x).unwrap()
}

fn fit(x: &[f64], labels: &Labels, settings: Settings) -> Fitted {
    fit_in_slices(x, labels, settings, Duration::from_secs(60))
}

/// The slope of `f` at `point` along `direction`, by central differences.
fn slope_along(mut f: impl FnMut(&[f64]) -> f64, point: &[f64], direction: &[f64]) -> f64 {
    const STEP: f64 = 1e-6;
    let mut at = |step: f64| {
        f(&point.iter().zip(direction).map(|(x, along)| x + step * along).collect::<Vec<_>>())
    };
    (at(STEP) - at(-STEP)) / (2.0 * STEP)
}

fn slopes(mut f: impl FnMut(&[f64]) -> f64, point: &[f64]) -> Vec<f64> {
    let axis = |axis: usize| (0..point.len()).map(|at| f64::from(at == axis)).collect::<Vec<_>>();
    (0..point.len()).map(|at| slope_along(&mut f, point, &axis(at))).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(close, "{case}: value {at} is {found}, not {expected}");
    }
}
