//! The backward pass against finite differences. One step of plain descent shows the gradient,
//! and the loss that it reports is the one before that step.

use crate::common::{labels, noise, settings};
use crate::{assert_close, fit, slope_along, slopes};
use survnet_core::activation::ACTIVATIONS;
use survnet_core::head::HEADS;
use survnet_core::inputs::Scaling;
use survnet_core::labels::Labels;
use survnet_core::model::Precision;
use survnet_core::real::dot;
use survnet_core::train::{Fitted, Settings};

/// Holding rows out makes the engine lay its inputs out by row, and otherwise they go by unit.
const LAYOUTS: [f64; 2] = [0.0, 0.25];

struct Problem {
    x: Vec<f64>,
    labels: Labels,
    settings: Settings,
    start: Vec<f64>,
}

impl Problem {
    fn new(fits: &str, rows: usize, settings: Settings) -> Self {
        let (mut x, labels) = (noise(3 * rows, 1), labels(fits, rows, 2));
        x[5] = f64::NAN;
        let size = fit(&x, &labels, settings.clone()).model.members[0].len();
        let start = noise(size, 3).iter().map(|weight| 0.5 * weight).collect();
        Self { x, labels, settings, start }
    }

    fn step_from(&self, start: &[f64]) -> Fitted {
        fit(&self.x, &self.labels, Settings { start: start.to_vec(), ..self.settings.clone() })
    }

    fn loss(&self, weights: &[f64]) -> f64 {
        self.step_from(weights).training[0]
    }

    fn gradient(&self) -> Vec<f64> {
        let (end, rate) = (self.step_from(&self.start).model, self.settings.hyper.learn_rate);
        self.start.iter().zip(&end.members[0]).map(|(from, to)| (from - to) / rate).collect()
    }

    fn check_every_weight(&self, case: &str) {
        assert_close(&self.gradient(), &slopes(|at| self.loss(at), &self.start), 1e-6, case);
    }
}

#[test]
fn every_activation_has_the_right_gradient_in_every_layout() {
    for &(name, activation) in ACTIVATIONS {
        for validation in LAYOUTS {
            let plain = Settings { activation, validation, ..settings("gaussian", "sgd") };
            Problem::new("means", 21, plain.clone()).check_every_weight(name);
            let rich = Settings {
                dropout: 0.3,
                penalty: 0.1,
                linear_path: true,
                scaling: Scaling::Robust,
                bins: 2,
                ..plain
            };
            Problem::new("means", 21, rich).check_every_weight(name);
        }
    }
}

#[test]
fn every_head_has_the_right_gradient_through_a_network() {
    for (name, entry) in HEADS {
        for hidden in [vec![], vec![3]] {
            let settings = Settings { hidden, ..settings(name, "sgd") };
            Problem::new(entry.fits, 30, settings).check_every_weight(name);
        }
    }
}

#[test]
fn batches_cut_into_shards_and_blocks_have_the_right_gradient() {
    // The last is too large to keep its forward pass, which is then run again.
    for (rows, hidden) in
        [(333, vec![70, 33]), (97, vec![30, 150]), (4501, vec![37]), (40_003, vec![150])]
    {
        for validation in LAYOUTS {
            let hidden = hidden.clone();
            let settings = Settings { hidden, validation, dropout: 0.2, ..settings("cox", "sgd") };
            let problem = Problem::new("survival", rows, settings);
            let direction = noise(problem.start.len(), 4);
            let expected = slope_along(|at| problem.loss(at), &problem.start, &direction);
            let found = dot(&problem.gradient(), &direction);
            assert_close(&[found], &[expected], 1e-6, &format!("{rows} rows"));
        }
    }
}

#[test]
fn single_precision_has_the_gradient_of_double() {
    for &(name, activation) in ACTIVATIONS {
        let settings = Settings { activation, ..settings("gaussian", "sgd") };
        let mut problem = Problem::new("means", 100, settings);
        let double = problem.gradient();
        problem.settings.precision = Precision::Single;
        assert_close(&problem.gradient(), &double, 1e-4, name);
    }
}

#[test]
fn prediction_gives_the_loss_that_training_saw() {
    for (name, entry) in HEADS {
        let base = settings(name, "sgd");
        let rich = Settings { linear_path: true, scaling: Scaling::Robust, bins: 3, ..base };
        let mut problem = Problem::new(entry.fits, 250, rich);
        let weight = problem.labels.information(&problem.labels.all_rows());
        let seen = weight * problem.loss(&problem.start);
        problem.settings.epochs = 0;
        assert_close(&[problem.step_from(&problem.start).loss], &[seen], 1e-12, name);
    }
}
