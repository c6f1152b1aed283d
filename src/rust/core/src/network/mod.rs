//! The shape of a network, and where each layer sits in its flat vector of weights.

mod block;
mod layer;
mod transposed;

pub(crate) use block::{Block, Gradients};
pub use layer::{Layer, Step};
pub(crate) use transposed::Transposed;

use crate::activation::Activation;
use crate::real::Real;
use rand::{Rng, RngExt};

#[derive(Clone)]
pub struct Network {
    pub activation: Activation,
    /// Hidden layers, then the output layer.
    pub layers: Vec<Layer>,
    /// Direct weights from inputs to outputs.
    pub linear_path: Option<Layer>,
}

impl Network {
    pub fn new(widths: &[usize], activation: Activation, linear_path: bool) -> Self {
        let mut start = 0;
        let mut next = |inputs: usize, units: usize, bias: bool| {
            let layer = Layer { inputs, units, bias, start };
            start = layer.weights().end;
            layer
        };
        let layers = widths.windows(2).map(|pair| next(pair[0], pair[1], true)).collect();
        let linear_path = linear_path.then(|| next(widths[0], widths[widths.len() - 1], false));
        Self { activation, layers, linear_path }
    }

    /// The number of weights for these widths, as a float that cannot overflow.
    pub fn size_for(widths: &[usize]) -> f64 {
        widths.windows(2).map(|pair| (pair[0] as f64 + 1.0) * pair[1] as f64).sum()
    }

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
        self.layers.iter().chain(&self.linear_path)
    }

    /// The layers that read the inputs.
    pub fn entry_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers[..1].iter().chain(&self.linear_path)
    }

    pub fn size(&self) -> usize {
        self.all_layers().last().map_or(0, |layer| layer.weights().end)
    }

    /// Draws starting weights, those of hidden layers at `spread` times the usual size. With a
    /// linear path or no hidden layer, the weights into the outputs stay zero, so that training
    /// starts from the null model.
    pub fn initialise<T: Real>(&self, weights: &mut [T], spread: f64, rng: &mut impl Rng) {
        let mut draw = |values: &mut [T], variance: f64| {
            let bound = (3.0 * variance).sqrt();
            values.fill_with(|| T::of(bound * (2.0 * rng.random::<f64>() - 1.0)));
        };
        for layer in self.hidden() {
            let fan_in = layer.inputs.max(1) as f64;
            draw(&mut weights[layer.biases()], 1.0 / (3.0 * fan_in));
            draw(&mut weights[layer.weights()], spread * spread * self.activation.gain() / fan_in);
        }
        if let ([_, .., last], None) = (&self.layers[..], self.linear_path) {
            draw(&mut weights[last.weights()], 0.1 / last.inputs as f64);
        }
    }
}
