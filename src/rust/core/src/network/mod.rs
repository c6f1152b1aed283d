//! The shape of a network, and where each layer sits in its flat vector of weights.

mod block;
mod layer;
mod lookup;
mod transposed;

pub(crate) use block::{Block, Gradients};
pub use layer::{Layer, Step};
pub(crate) use lookup::LookupGradient;
pub(crate) use transposed::Transposed;

use crate::activation::Activation;
use crate::inputs::Encoder;
use crate::real::Real;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    pub hidden: Vec<usize>,
    pub activation: Activation,
    /// Whether there are direct weights from the dense inputs to the outputs. Saved models of
    /// format 1 have them, and training makes none.
    pub linear_path: bool,
}

impl Architecture {
    /// Inputs, units and whether there are biases: of each layer, the linear path and the look-up.
    fn shapes(&self, encoder: &Encoder, outputs: usize) -> Vec<(usize, usize, bool)> {
        let widths = [&[encoder.width()], &self.hidden[..], &[outputs]].concat();
        let layers = widths.array_windows().map(|&[inputs, units]| (inputs, units, true));
        let path = self.linear_path.then_some((widths[0], outputs, false));
        let lookup = encoder.sparse.as_ref().map(|_| (encoder.sparse_width(), widths[1], false));
        layers.chain(path).chain(lookup).collect()
    }

    /// The number of weights, as a float that cannot overflow.
    pub fn size(&self, encoder: &Encoder, outputs: usize) -> f64 {
        let size = |(inputs, units, bias)| (inputs as f64 + f64::from(bias)) * units as f64;
        self.shapes(encoder, outputs).into_iter().map(size).sum()
    }
}

#[derive(Clone)]
pub struct Network {
    pub activation: Activation,
    /// Hidden layers, then the output layer.
    pub layers: Vec<Layer>,
    pub linear_path: Option<Layer>,
    /// The first layer's weights for the sparse inputs.
    pub lookup: Option<Layer>,
}

impl Network {
    pub fn new(architecture: &Architecture, encoder: &Encoder, outputs: usize) -> Self {
        let mut start = 0;
        let next = |(inputs, units, bias)| {
            let layer = Layer { inputs, units, bias, start };
            start = layer.weights().end;
            layer
        };
        let mut layers: Vec<Layer> =
            architecture.shapes(encoder, outputs).into_iter().map(next).collect();
        let lookup = layers.pop_if(|_| encoder.sparse.is_some());
        let linear_path = layers.pop_if(|_| architecture.linear_path);
        Self { activation: architecture.activation, layers, linear_path, lookup }
    }

    /// For each weight in the order of [`crate::spec::Start::ByUnit`], its place in the flat vector.
    pub fn places_by_unit(&self) -> Vec<usize> {
        let unit =
            |layer: Layer, unit| (layer.start + unit..layer.weights().end).step_by(layer.units);
        let layer = |&layer: &Layer| (0..layer.units).flat_map(move |at| unit(layer, at));
        self.layers.iter().flat_map(layer).collect()
    }

    /// The number of weights before the look-up's.
    pub fn dense_size(&self) -> usize {
        self.lookup.map_or_else(|| self.size(), |lookup| lookup.start)
    }

    /// The number of dense inputs.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].units
    }

    pub fn hidden(&self) -> &[Layer] {
        &self.layers[..self.layers.len() - 1]
    }

    pub fn all_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().chain(&self.linear_path).chain(&self.lookup)
    }

    pub fn size(&self) -> usize {
        self.all_layers().last().map_or(0, |layer| layer.weights().end)
    }

    /// Draws starting weights, those of hidden layers at `spread` times the usual size. With no
    /// hidden layer they stay zero, so that training starts from the null model.
    pub fn initialise<T: Real>(&self, weights: &mut [T], spread: f64, rng: &mut impl Rng) {
        let mut draw = |values: &mut [T], variance: f64| {
            let bound = (3.0 * variance).sqrt();
            values.fill_with(|| T::of(bound * (2.0 * rng.random::<f64>() - 1.0)));
        };
        for (depth, layer) in self.hidden().iter().enumerate() {
            let lookup = self.lookup.filter(|_| depth == 0);
            let fan_in = (layer.inputs + lookup.map_or(0, |lookup| lookup.inputs)).max(1) as f64;
            draw(&mut weights[layer.biases()], 1.0 / (3.0 * fan_in));
            for layer in [layer].into_iter().chain(&lookup) {
                let variance = spread * spread * self.activation.gain() / fan_in;
                draw(&mut weights[layer.weights()], variance);
            }
        }
        if let [_, .., last] = &self.layers[..] {
            draw(&mut weights[last.weights()], 0.1 / last.inputs as f64);
        }
    }
}
