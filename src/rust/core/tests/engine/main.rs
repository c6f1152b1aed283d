//! What every head, activation and optimiser must do. The tests read the engine's own tables, so
//! a new entry is tested at once.

#[path = "../common/mod.rs"]
mod common;
mod cox;
mod heads;
mod network;
mod recipe;
mod sampling;
mod training;

use survnet_core::inputs::{Block, Columns};
use survnet_core::labels::Labels;
use survnet_core::spec::Spec;
use survnet_core::train::{self, Fitted};

fn fit_blocks(blocks: &[Block], labels: &Labels, spec: &Spec) -> Fitted {
    let x = Columns::new(labels.rows, blocks).unwrap();
    train::fit(&x, labels.clone(), None, spec, |_| true).unwrap()
}

fn fit(x: &[f64], labels: &Labels, spec: &Spec) -> Fitted {
    fit_blocks(&[Block::Dense(x)], labels, spec)
}

/// The first network's flat weights.
fn weights_of(fitted: &Fitted) -> Vec<f64> {
    fitted.model.networks().unwrap().0.weights[0].clone()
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
