//! A member's networks side by side, as one wide network that is split at its first activation.

use crate::activation::{Activation, Dropout};
use crate::error::{Result, check_memory};
use crate::linalg::{Buffer, Layout, Write, multiply};
use crate::model::Networks;
use crate::network::Layer;
use crate::real::{Real, dot, vectorised};
use ndarray::s;
use std::ops::Range;

/// Every product has this many rows, so that a row's outputs do not depend on its neighbours.
pub const BLOCK: usize = 48;

/// A hidden layer after the first, of every network.
struct Hidden<T> {
    shape: Layer,
    biases: Buffer<T>,
    /// By network, inputs x units.
    weights: Buffer<T>,
}

pub struct Ensemble<'a, T> {
    pub networks: &'a Networks,
    /// Its places among all ensembles' inputs, and among their first sums.
    pub inputs: Range<usize>,
    pub sums: Range<usize>,
    /// The biases of the first sums, and of the outputs.
    pub first_biases: Vec<f64>,
    pub output_biases: Vec<f64>,
    /// By input: its weights into the first sums, and straight into the outputs if there are any.
    pub first: Buffer<T>,
    pub direct: Vec<f64>,
    activation: Activation,
    hidden: Vec<Hidden<T>>,
    /// The last hidden units x outputs, with each network's share folded in.
    last: Buffer<T>,
}

impl<'a, T: Real> Ensemble<'a, T> {
    /// It reads `columns` columns, and takes its places after those of `before`.
    pub fn new(
        networks: &'a Networks,
        weight: &[f64],
        columns: usize,
        before: Option<&Self>,
    ) -> Result<Self> {
        let (all, width) = (&networks.weights, weight.len());
        let network = networks.network(columns, width)?;
        check_memory(16.0 * (network.size() * all.len()) as f64)?;
        let share = |at: usize| weight[at % width] / all.len() as f64;
        let add_mean = |target: &mut [f64], range: Range<usize>| {
            for weights in all {
                let pairs = target.iter_mut().zip(&weights[range.clone()]).enumerate();
                pairs.for_each(|(at, (to, from))| *to += share(at) * from);
            }
        };
        let joined = |range: Range<usize>| -> Vec<f64> {
            all.iter().flat_map(|weights| &weights[range.clone()]).copied().collect()
        };
        let (entry, exit) = (network.layers[0], network.layers[network.layers.len() - 1]);
        let inputs = entry.inputs + network.lookup.map_or(0, |lookup| lookup.inputs);
        let units = network.hidden().first().map_or(0, |layer| layer.units * all.len());
        let [input, sum] = before.map_or([0; 2], |other| [other.inputs.end, other.sums.end]);
        let has_direct = units == 0 || network.linear_path.is_some();
        let mut own = Self {
            networks,
            inputs: input..input + inputs,
            sums: sum..sum + units,
            first_biases: Vec::new(),
            output_biases: vec![0.0; width],
            first: Buffer::zeros(inputs * units),
            direct: vec![0.0; if has_direct { inputs * width } else { 0 }],
            activation: network.activation,
            hidden: Vec::new(),
            last: Buffer::zeros(0),
        };
        add_mean(&mut own.output_biases, exit.biases());
        if let Some(path) = network.linear_path {
            add_mean(&mut own.direct, path.weights());
        }
        if units == 0 {
            add_mean(&mut own.direct, entry.weights());
            if let Some(lookup) = network.lookup {
                add_mean(&mut own.direct[entry.inputs * width..], lookup.weights());
            }
            return Ok(own);
        }

        own.first_biases = joined(entry.biases());
        let starts = [entry].into_iter().chain(network.lookup);
        let starts = starts.flat_map(|layer| layer.weights().step_by(entry.units));
        let rows = starts.flat_map(|at| all.iter().map(move |one| &one[at..at + entry.units]));
        own.first.iter_mut().zip(rows.flatten()).for_each(|(to, &from)| *to = T::of(from));
        let hidden = |&shape: &Layer| Hidden {
            shape,
            biases: Buffer::from_wide(&joined(shape.biases())),
            weights: Buffer::from_wide(&joined(shape.weights())),
        };
        own.hidden = network.hidden()[1..].iter().map(hidden).collect();
        let last = joined(exit.weights()).into_iter().enumerate();
        own.last = Buffer::from_wide(&last.map(|(at, by)| share(at) * by).collect::<Vec<_>>());
        Ok(own)
    }

    /// About how many operations a row takes above its first sums.
    pub fn work(&self) -> usize {
        let hidden: usize = self.hidden.iter().map(|layer| layer.weights.len()).sum();
        10 * self.sums.len() + hidden + self.last.len()
    }

    /// Room for a block's values in each hidden layer, and then for its outputs.
    pub fn block(&self) -> Vec<Buffer<T>> {
        let hidden = self.hidden.iter().map(|layer| layer.biases.len());
        let widths = [self.sums.len()].into_iter().chain(hidden).chain([self.output_biases.len()]);
        widths.map(|width| Buffer::zeros(BLOCK * width)).collect()
    }

    /// Goes from the sums in the block's first layer to what its hidden units add to the outputs.
    pub fn forward<'b>(&self, block: &'b mut [Buffer<T>]) -> &'b [T] {
        let (layout, width) = (Layout::RowMajor, self.output_biases.len());
        self.activation.apply(&mut block[0], Dropout::default());
        for (depth, Hidden { shape, biases, weights }) in self.hidden.iter().enumerate() {
            let (below, above) = block.split_at_mut(depth + 1);
            let (below, above, &Layer { inputs, units, .. }) =
                (&below[depth], &mut above[0], shape);
            layout.repeat_row(biases, above);
            let input = layout.view(below, BLOCK, below.len() / BLOCK);
            let mut sums = layout.view_mut(above, BLOCK, biases.len());
            for (at, weights) in weights.chunks_exact(inputs * units).enumerate() {
                multiply(
                    sums.slice_mut(s![.., at * units..(at + 1) * units]),
                    Write::Add,
                    input.slice(s![.., at * inputs..(at + 1) * inputs]),
                    layout.view(weights, inputs, units),
                );
            }
            self.activation.apply(above, Dropout::default());
        }
        let (below, above) = block.split_at_mut(self.hidden.len() + 1);
        let (values, outputs, last) = (&below[self.hidden.len()], &mut above[0], &self.last[..]);
        let units = last.len() / width;
        if width == 1 {
            vectorised!(for (output, row) in outputs.iter_mut().zip(values.chunks_exact(units)) {
                *output = dot(row, last);
            });
        } else {
            let (values, last) =
                (layout.view(values, BLOCK, units), layout.view(last, units, width));
            multiply(layout.view_mut(outputs, BLOCK, width), Write::Replace, values, last);
        }
        outputs
    }
}
