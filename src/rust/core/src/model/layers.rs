//! A network's weights as matrices, for people to read.

use super::Model;
use crate::error::{Error, Result, intact};
use crate::linalg::Layout;
use crate::network::Layer;
use ndarray::{Array2, Axis, s};
use serde::Serialize;

#[derive(Serialize)]
pub struct Matrix {
    pub rows: usize,
    /// Column after column.
    pub values: Vec<f64>,
}

impl From<Array2<f64>> for Matrix {
    fn from(matrix: Array2<f64>) -> Self {
        Self { rows: matrix.nrows(), values: matrix.t().iter().copied().collect() }
    }
}

#[derive(Serialize)]
pub struct Layers {
    /// Each is (1 + inputs) x units, with the biases first.
    pub layers: Vec<Matrix>,
    /// Inputs x outputs.
    pub linear_path: Option<Matrix>,
    /// The first layer's inputs: these columns, flags for these being missing, and bins of these.
    pub columns: Vec<usize>,
    pub flagged: Vec<usize>,
    pub binned: Vec<usize>,
    /// Whether the model is only these layers, on the columns as they are.
    pub plain: bool,
}

impl Model {
    /// One network's layers. Those of a plain model have all scaling folded in, so that they read
    /// the columns as they are and give the model's outputs.
    pub fn layers(&self, index: usize) -> Result<Layers> {
        let (networks, weight) = self.networks().ok_or(Error::Damaged("members".into()))?;
        let (network, encoder) = (networks.network(self.columns, weight.len())?, &networks.encoder);
        intact(index < networks.weights.len() && weight.len() == self.centre.len(), "weights")?;
        let matrix = |layer: &Layer| {
            let values = &networks.weights[index][layer.start..layer.weights().end];
            Layout::RowMajor.view(values, values.len() / layer.units, layer.units).to_owned()
        };
        let mut layers: Vec<Array2<f64>> = network.layers.iter().map(matrix).collect();

        // Each column with its row of the first layer, its centre and its factor.
        let dense = encoder.dense.iter().zip(1..).zip(encoder.centre.iter().zip(&encoder.factor));
        let mut inputs: Vec<_> = dense.map(|((&at, row), (&c, &f))| (at, row, c, f)).collect();
        let derived = 1 + inputs.len()..layers[0].nrows();
        if let (Some(lookup), Some(sparse)) = (&network.lookup, &encoder.sparse) {
            let rows = sparse.columns.iter().zip(derived.end..).zip(&sparse.factor);
            inputs.extend(rows.map(|((&at, row), &factor)| (at, row, 0.0, factor)));
            layers[0] = ndarray::concatenate![Axis(0), layers[0], matrix(lookup)];
            inputs.sort_by_key(|input| input.0);
        }
        let order = [0].into_iter().chain(inputs.iter().map(|input| input.1)).chain(derived);
        layers[0] = layers[0].select(Axis(0), &order.collect::<Vec<_>>());

        if self.is_plain() {
            for (row, &(_, _, centre, factor)) in (1..).zip(&inputs) {
                let (mut bias, mut weights) = layers[0].multi_slice_mut((s![0, ..], s![row, ..]));
                weights *= factor;
                bias.scaled_add(-centre, &weights);
            }
            let last = layers.len() - 1;
            for (output, mut unit) in layers[last].columns_mut().into_iter().enumerate() {
                unit *= weight[output];
                unit[0] += self.centre[output];
            }
        }
        Ok(Layers {
            layers: layers.into_iter().map(Matrix::from).collect(),
            linear_path: network.linear_path.map(|path| matrix(&path).into()),
            columns: inputs.iter().map(|input| input.0).collect(),
            plain: self.is_plain(),
            flagged: encoder.flagged.clone(),
            binned: encoder.bins.input.iter().map(|&input| encoder.dense[input]).collect(),
        })
    }

    fn is_plain(&self) -> bool {
        self.members.len() == 1
            && self.networks().is_some_and(|(networks, _)| {
                let encoder = &networks.encoder;
                !(networks.architecture.linear_path || encoder.smooth_clip)
                    && encoder.width() == encoder.dense.len()
            })
    }
}
