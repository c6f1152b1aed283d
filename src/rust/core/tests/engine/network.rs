//! The backward pass against finite differences. One step of plain descent shows the gradient,
//! and the loss that it reports is the one before that step.

use crate::common::{SGD, fits, labels, noise, spec};
use crate::{assert_close, fit_blocks, slope_along, slopes, weights_of};
use survnet_core::activation::Activation::{self, *};
use survnet_core::head::HEADS;
use survnet_core::inputs::{Block, Encoding, Scaling};
use survnet_core::labels::Labels;
use survnet_core::model::Precision;
use survnet_core::optim::Algorithm;
use survnet_core::real::dot;
use survnet_core::spec::{EarlyStopping, Spec, Start};
use survnet_core::train::Fitted;

const ACTIVATIONS: [Activation; 7] = [Identity, Relu, LeakyRelu(0.01), Logistic, Tanh, Selu, Silu];

/// Holding rows out makes the engine lay its inputs out by row, and otherwise they go by column.
const LAYOUTS: [Option<EarlyStopping>; 2] = [
    None,
    Some(EarlyStopping { validation: 0.25, patience: 1000, tolerance: 0.0, least_gain: 0.0 }),
];

/// Dense columns, level codes and sparse columns.
pub struct Predictors {
    dense: Vec<f64>,
    codes: Vec<i32>,
    starts: Vec<i32>,
    rows: Vec<i32>,
    values: Vec<f64>,
    levels: usize,
}

impl Predictors {
    /// Three dense columns, and `levels` columns of each other kind.
    pub fn new(rows: usize, levels: usize) -> Self {
        let mut dense = noise(3 * rows, 1);
        dense[5] = f64::NAN;
        let entries = |column| [column * 7 % (rows / 2), rows / 2 + column * 3 % (rows / 2)];
        Self {
            dense,
            codes: (0..rows).map(|row| (row * 13 % (levels + 1)) as i32).collect(),
            starts: (0..=levels as i32).map(|column| 2 * column).collect(),
            rows: (0..levels).flat_map(entries).map(|row| row as i32).collect(),
            values: noise(2 * levels, 5),
            levels,
        }
    }

    pub fn blocks(&self) -> [Block<'_>; 3] {
        [
            Block::Codes { codes: &self.codes, width: self.levels },
            Block::Dense(&self.dense),
            Block::Sparse { starts: &self.starts, rows: &self.rows, values: &self.values },
        ]
    }

    /// The same columns, all dense.
    pub fn spelt_out(&self) -> Vec<f64> {
        let level = |level| self.codes.iter().map(move |&code| f64::from(code as usize == level));
        let mut sparse = vec![0.0; self.levels * self.codes.len()];
        for (entry, (&row, &value)) in self.rows.iter().zip(&self.values).enumerate() {
            sparse[entry / 2 * self.codes.len() + row as usize] = value;
        }
        (1..=self.levels).flat_map(level).chain(self.dense.clone()).chain(sparse).collect()
    }
}

pub struct Problem {
    x: Predictors,
    pub labels: Labels,
    pub spec: Spec,
    pub start: Vec<f64>,
}

impl Problem {
    pub fn new(fits: &str, rows: usize, levels: usize, spec: Spec) -> Self {
        let (x, labels) = (Predictors::new(rows, levels), labels(fits, rows, 2));
        let size = weights_of(&fit_blocks(&x.blocks(), &labels, &spec)).len();
        let start = noise(size, 3).iter().map(|weight| 0.5 * weight).collect();
        Self { x, labels, spec, start }
    }

    pub fn run_from(&self, start: &[f64], spec: &Spec) -> Fitted {
        let start = Some(Start::Flat(start.to_vec()));
        fit_blocks(&self.x.blocks(), &self.labels, &Spec { start, ..spec.clone() })
    }

    fn loss(&self, weights: &[f64]) -> f64 {
        self.run_from(weights, &self.spec).training[0]
    }

    pub fn gradient(&self, at: &[f64]) -> Vec<f64> {
        let Algorithm::Sgd { learn_rate } = self.spec.algorithm else { unreachable!() };
        let end = weights_of(&self.run_from(at, &self.spec));
        at.iter().zip(end).map(|(from, to)| (from - to) / learn_rate).collect()
    }

    fn check_every_weight(&self, case: &str) {
        let expected = slopes(|at| self.loss(at), &self.start);
        assert_close(&self.gradient(&self.start), &expected, 1e-6, case);
    }
}

fn with_every_part(spec: Spec) -> Spec {
    Spec { encoding: Encoding { scaling: Scaling::Robust, bins: 2 }, ..spec }
}

#[test]
fn every_activation_has_the_right_gradient_in_every_layout() {
    for activation in ACTIVATIONS {
        for early_stopping in LAYOUTS {
            let mut plain = Spec { early_stopping, ..spec("gaussian", SGD, &[4, 3], 1) };
            plain.architecture.activation = activation;
            let name = format!("{activation:?}");
            Problem::new("means", 21, 0, plain.clone()).check_every_weight(&name);
            (plain.training.dropout, plain.training.penalty) = (0.3, 0.1);
            Problem::new("means", 21, 0, with_every_part(plain)).check_every_weight(&name);
        }
    }
}

#[test]
fn level_codes_and_sparse_columns_have_the_right_gradient() {
    // A few are spelt out as dense inputs, and many are looked up.
    for (levels, hidden) in [(3, &[3][..]), (40, &[]), (40, &[2, 2]), (40, &[24])] {
        for (early_stopping, penalty) in LAYOUTS.into_iter().zip([0.0, 0.1]) {
            let mut spec = Spec { early_stopping, ..spec("cox", SGD, hidden, 1) };
            spec.training.penalty = penalty;
            let problem = Problem::new("survival", 70, levels, spec);
            let model = problem.run_from(&problem.start, &problem.spec).model;
            assert_eq!(model.networks().unwrap().0.encoder.sparse.is_some(), levels == 40);
            problem.check_every_weight(&format!("{levels} levels, {hidden:?}"));
        }
    }
}

#[test]
fn the_form_of_a_column_changes_no_digit() {
    for levels in [3, 90] {
        let (x, labels) = (Predictors::new(300, levels), labels("survival", 300, 2));
        let mut spec = spec("cox", crate::common::ADAM, &[8], 3);
        spec.training.batch_size = 50;
        let dense = crate::fit(&x.spelt_out(), &labels, &spec);
        assert_eq!(fit_blocks(&x.blocks(), &labels, &spec).outputs, dense.outputs);
    }
}

#[test]
fn every_head_has_the_right_gradient_through_a_network() {
    for (name, entry) in HEADS {
        for hidden in [&[][..], &[3]] {
            Problem::new(&fits(entry), 30, 0, spec(name, SGD, hidden, 1)).check_every_weight(name);
        }
    }
}

#[test]
fn batches_cut_into_shards_and_blocks_have_the_right_gradient() {
    // The last is too large to keep its forward pass, which is then run again.
    for (rows, hidden) in [(333, &[70, 33][..]), (97, &[30, 150]), (4501, &[37]), (40_003, &[150])]
    {
        for (early_stopping, levels) in LAYOUTS.into_iter().zip([40, 0]) {
            let mut spec = Spec { early_stopping, ..spec("cox", SGD, hidden, 1) };
            spec.training.dropout = 0.2;
            let problem = Problem::new("survival", rows, levels, spec);
            let direction = noise(problem.start.len(), 4);
            let expected = slope_along(|at| problem.loss(at), &problem.start, &direction);
            let found = dot(&problem.gradient(&problem.start), &direction);
            assert_close(&[found], &[expected], 1e-6, &format!("{rows} rows"));
        }
    }
}

#[test]
fn wide_relu_layers_have_the_gradient_of_their_dense_products() {
    // A leak of zero is the same function, but its zeros are not skipped.
    for (early_stopping, levels) in LAYOUTS.into_iter().zip([40, 30]) {
        for precision in [Precision::Single, Precision::Double] {
            let spec = Spec { early_stopping, ..spec("cox", SGD, &[130, 101, 140], 1) };
            let mut problem = Problem::new("survival", 700, levels, Spec { precision, ..spec });
            problem.start.iter_mut().for_each(|weight| *weight *= 0.3);
            problem.spec.training.dropout = 0.2;
            let [skipping, dense] = [Relu, LeakyRelu(0.0)].map(|activation| {
                problem.spec.architecture.activation = activation;
                problem.gradient(&problem.start)
            });
            assert_close(&skipping, &dense, 1e-4, &format!("{precision:?}"));
        }
    }
}

#[test]
fn single_precision_has_the_gradient_of_double() {
    for activation in ACTIVATIONS {
        let mut problem = Problem::new("means", 100, 0, spec("gaussian", SGD, &[4, 3], 1));
        problem.spec.architecture.activation = activation;
        let double = problem.gradient(&problem.start);
        problem.spec.precision = Precision::Single;
        assert_close(&problem.gradient(&problem.start), &double, 1e-4, &format!("{activation:?}"));
    }
}

#[test]
fn prediction_gives_the_loss_that_training_saw() {
    for (name, entry) in HEADS {
        let spec = with_every_part(spec(name, SGD, &[4, 3], 1));
        let mut problem = Problem::new(&fits(entry), 250, 40, spec);
        let weight = problem.labels.information(&problem.labels.all_rows());
        let seen = weight * problem.loss(&problem.start);
        problem.spec.training.epochs = 0;
        assert_close(&[problem.run_from(&problem.start, &problem.spec).loss], &[seen], 1e-12, name);
    }
}
