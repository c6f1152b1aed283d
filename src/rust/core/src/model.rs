//! A fitted model, as plain numbers, and its outputs for new rows.

use crate::activation::{Activation, Dropout};
use crate::error::{Result, check_memory, intact, lookup, require};
use crate::inputs::{Columns, Encoder, Features};
use crate::linalg::{Buffer, Layout};
use crate::network::{Block, Network};
use crate::parallel::{self, Threads};
use crate::real::Real;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn from_name(name: &str) -> Result<Self> {
        lookup(&[("single", Self::Single), ("double", Self::Double)], "precision", name)
    }
}

/// The outputs are centre + scale * (the members' mean), with any offset added to the first
/// `scores` of them.
#[derive(Clone)]
pub struct Model {
    pub encoder: Encoder,
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub linear_path: bool,
    pub precision: Precision,
    /// Each member's flat weights.
    pub members: Vec<Vec<f64>>,
    pub centre: Vec<f64>,
    pub scale: Vec<f64>,
    pub scores: usize,
}

/// Every block is padded to this many rows. Products of one shape round alike, so a row's result
/// does not depend on which rows come with it.
const BLOCK: usize = 96;
/// Blocks that a thread takes at a time.
const RUN: usize = 8;

pub(crate) fn widths(inputs: usize, hidden: &[usize], outputs: usize) -> Vec<usize> {
    [&[inputs], hidden, &[outputs]].concat()
}

impl Model {
    fn network(&self, columns: usize) -> Result<Network> {
        self.encoder.check(columns)?;
        let outputs = self.centre.len();
        let widths = widths(self.encoder.width(), &self.hidden, outputs);
        let stored = self.members.first().map_or(0, Vec::len);
        intact(
            !widths[1..].contains(&0) && Network::size_for(&widths) <= stored as f64,
            "weights",
        )?;
        let network = Network::new(&widths, self.activation, self.linear_path);
        let finite = |values: &Vec<f64>| values.iter().all(|value| value.is_finite());
        let sized = self.members.iter().all(|weights| weights.len() == network.size());
        intact(sized && self.members.iter().all(finite), "weights")?;
        let mapped = self.scale.len() == outputs && self.scores <= outputs;
        intact(mapped && finite(&self.centre) && finite(&self.scale), "scale")?;
        Ok(network)
    }

    /// Writes the outputs row by row. `offset` may be empty.
    pub fn outputs(
        &self,
        x: &Columns,
        offset: &[f64],
        threads: usize,
        result: &mut [f64],
    ) -> Result<()> {
        let network = self.network(x.width())?;
        intact(result.len() == x.rows() * network.outputs(), "scale")?;
        require(offset.is_empty() || offset.len() == x.rows(), "The offset has the wrong length.")?;
        let size = (network.size() * self.members.len()) as f64;
        let threads = threads.min(x.rows().div_ceil(BLOCK * RUN));
        check_memory(8.0 * (size + (threads * BLOCK) as f64 * network.numbers_per_row()))?;
        let work = x.rows() as f64 * (size + 20.0 * network.inputs() as f64);
        Threads::for_work(threads, work).run(|| match self.precision {
            Precision::Single => self.run::<f32>(&network, x, offset, result),
            Precision::Double => self.run::<f64>(&network, x, offset, result),
        });
        Ok(())
    }

    fn run<T: Real>(&self, network: &Network, x: &Columns, offset: &[f64], result: &mut [f64]) {
        let narrow = |weights: &Vec<f64>| Buffer::from_wide(weights);
        let members: Vec<Buffer<T>> = self.members.iter().map(narrow).collect();
        let (features, width) = (Features::streamed(self.encoder.clone()), network.outputs());
        let share = 1.0 / members.len() as f64;
        let runs = result.chunks_mut(RUN * BLOCK * width).enumerate();
        let scratch = || Block::new(network, BLOCK, Layout::ColumnMajor);
        parallel::each_with(parallel::available(), runs, scratch, |block, (run, result)| {
            for (index, result) in result.chunks_mut(BLOCK * width).enumerate() {
                let (first, count) = ((run * RUN + index) * BLOCK, result.len() / width);
                features.fill_run(x, first..first + count, BLOCK, block.inputs_mut(network, BLOCK));
                result.fill(0.0);
                for weights in &members {
                    let outputs = block.forward(network, weights, Dropout::default());
                    for (output, column) in outputs.columns().into_iter().enumerate() {
                        let totals = result[output..].iter_mut().step_by(width);
                        totals.zip(column).for_each(|(total, value)| *total += value.wide());
                    }
                }
                for (row, values) in result.chunks_exact_mut(width).enumerate() {
                    for ((value, centre), scale) in
                        values.iter_mut().zip(&self.centre).zip(&self.scale)
                    {
                        *value = centre + scale * share * *value;
                    }
                    if let Some(offset) = offset.get(first + row) {
                        values[..self.scores].iter_mut().for_each(|value| *value += offset);
                    }
                }
            }
        });
    }
}
