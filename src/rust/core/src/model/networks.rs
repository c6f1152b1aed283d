//! A member that is the mean of networks of one shape, which read the same inputs.

use crate::activation::Dropout;
use crate::error::{Result, check_memory, intact};
use crate::inputs::{Columns, Encoder, Features};
use crate::linalg::{Buffer, Layout};
use crate::network::{Architecture, Block, Network};
use crate::parallel;
use crate::real::Real;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Networks {
    pub encoder: Encoder,
    pub architecture: Architecture,
    pub precision: Precision,
    /// Each network's flat weights.
    pub weights: Vec<Vec<f64>>,
}

/// Every block is padded to this many rows. Products of one shape round alike, so a row's result
/// does not depend on which rows come with it.
const BLOCK: usize = 96;
/// Rows that a thread takes at a time.
pub(super) const RUN: usize = 8 * BLOCK;

impl Networks {
    pub(crate) fn network(&self, columns: usize, outputs: usize) -> Result<Network> {
        self.encoder.check(columns)?;
        let stored = self.weights.first().map_or(0, Vec::len);
        let size = self.architecture.size(&self.encoder, outputs);
        let sized = self.weights.iter().all(|weights| weights.len() == stored);
        let empty = outputs == 0 || self.architecture.hidden.contains(&0);
        intact(sized && !empty && size == stored as f64, "weights")?;
        Ok(Network::new(&self.architecture, &self.encoder, outputs))
    }

    pub(super) fn work(&self) -> f64 {
        let looked_up =
            self.encoder.sparse_width() * self.architecture.hidden.first().unwrap_or(&1);
        let size = |weights: &Vec<f64>| weights.len().saturating_sub(looked_up) as f64;
        self.weights.iter().map(size).sum::<f64>() + 20.0 * self.encoder.width() as f64
    }

    pub(super) fn add_to(&self, x: &Columns, weight: &[f64], result: &mut [f64]) -> Result<()> {
        let network = self.network(x.width(), weight.len())?;
        // A blend may give the networks no weight.
        if weight.iter().all(|&weight| weight == 0.0) {
            return Ok(());
        }
        let blocks = (parallel::available() * BLOCK) as f64 * network.numbers_per_row();
        check_memory(8.0 * ((network.size() * self.weights.len()) as f64 + blocks))?;
        match self.precision {
            Precision::Single => self.run::<f32>(&network, x, weight, result),
            Precision::Double => self.run::<f64>(&network, x, weight, result),
        }
        Ok(())
    }

    fn run<T: Real>(&self, network: &Network, x: &Columns, weight: &[f64], result: &mut [f64]) {
        let narrow = |weights: &Vec<f64>| Buffer::from_wide(weights);
        let members: Vec<Buffer<T>> = self.weights.iter().map(narrow).collect();
        let (features, width) = (Features::streamed(self.encoder.clone(), x), network.outputs());
        let share = 1.0 / members.len() as f64;
        let runs = result.chunks_mut(RUN * width).enumerate();
        let scratch = || Block::new(network, BLOCK, Layout::ColumnMajor);
        parallel::each_with(parallel::available(), runs, scratch, |block, (run, result)| {
            for (index, result) in result.chunks_mut(BLOCK * width).enumerate() {
                let (first, count) = (run * RUN + index * BLOCK, result.len() / width);
                let rows: [u32; BLOCK] = std::array::from_fn(|at| (first + at) as u32);
                let entries = features.entries(&rows[..count]);
                features.fill_run(x, first..first + count, BLOCK, block.inputs_mut(network, BLOCK));
                for weights in &members {
                    let outputs = block.forward(network, weights, entries, Dropout::default());
                    for (output, column) in outputs.columns().into_iter().enumerate() {
                        let (totals, weight) =
                            (result[output..].iter_mut().step_by(width), share * weight[output]);
                        totals.zip(column).for_each(|(to, value)| *to += weight * value.wide());
                    }
                }
            }
        });
    }
}
