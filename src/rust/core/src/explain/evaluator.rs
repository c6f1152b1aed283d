//! From states to outputs, a block at a time.

use super::ensemble::{BLOCK, Ensemble};
use super::unfolded::{State, Unfolded};
use crate::interrupt;
use crate::linalg::Buffer;
use crate::real::Real;

pub struct Evaluator<'a, T> {
    /// Each ensemble that has hidden layers, with its block.
    blocks: Vec<(&'a Ensemble<'a, T>, Vec<Buffer<T>>)>,
    width: usize,
    waiting: usize,
    outputs: Vec<f64>,
    strata: Vec<u32>,
}

impl<'a, T: Real> Evaluator<'a, T> {
    pub fn new(model: &'a Unfolded<'a, T>) -> Self {
        let deep = model.ensembles.iter().filter(|ensemble| !ensemble.sums.is_empty());
        let blocks = deep.map(|ensemble| (ensemble, ensemble.block())).collect();
        Self { blocks, width: model.outputs(), waiting: 0, outputs: vec![], strata: vec![] }
    }

    /// The number of states since it was last cleared.
    pub fn count(&self) -> usize {
        self.strata.len()
    }

    pub fn clear(&mut self) {
        self.outputs.clear();
        self.strata.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, state: &State<T>) {
        self.outputs.extend_from_slice(&state.direct[..self.width]);
        self.strata.push(state.direct[self.width] as u32);
        for (ensemble, block) in &mut self.blocks {
            let sums = &state.sums[ensemble.sums.clone()];
            block[0][self.waiting * sums.len()..][..sums.len()].copy_from_slice(sums);
        }
        self.waiting += 1;
        if self.waiting == BLOCK {
            self.run_blocks();
        }
    }

    /// The states' outputs, row by row, and their strata.
    pub fn finish(&mut self) -> (&[f64], &[u32]) {
        if self.waiting > 0 {
            self.run_blocks();
        }
        (&self.outputs, &self.strata)
    }

    #[inline(never)]
    fn run_blocks(&mut self) {
        interrupt::check();
        let rows = std::mem::take(&mut self.waiting);
        let first = self.outputs.len() - rows * self.width;
        for (ensemble, block) in &mut self.blocks {
            // Stale rows would be activated again and again.
            block[0][rows * ensemble.sums.len()..].fill(T::zero());
            let added = self.outputs[first..].iter_mut().zip(ensemble.forward(block));
            added.for_each(|(to, by)| *to += by.wide());
        }
    }
}
