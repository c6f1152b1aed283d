//! The curvature of any loss that is a sum over rows, by central differences of its gradient.

use super::design::{BLOCK, Design, scale_rows, sum_over_blocks};
use super::{Curvature, Request, add_product};
use crate::error::{Result, intact};
use crate::head::{self, Batch, Head, HeadSpec, SavedHead};
use crate::interrupt;
use crate::labels::Labels;
use crate::linalg::Layout::{ColumnMajor, RowMajor};
use ndarray::{Array2, s};
use std::ops::Range;
use std::sync::Arc;

/// In units over which the loss bends. Truncation and rounding are then both near 1e-11.
const STEP: f64 = 2e-5;

struct Loss<'a> {
    design: &'a Design<'a>,
    outputs: &'a [f64],
    shared: Vec<f64>,
    /// Shared parameters interact only within runs of this many: an interval's causes.
    run: usize,
    /// The outputs that have coefficients. The first class is the reference for the others.
    free: Range<usize>,
    /// By output: its step, and a factor that puts its loss in the response's own units.
    steps: Vec<f64>,
    factors: Vec<f64>,
}

pub(super) fn curvature(
    design: &Design,
    labels: Labels,
    saved: &SavedHead,
    outputs: &[f64],
    request: &Request,
) -> Result<Curvature> {
    let (entry, run) = (head::find(&request.head.name)?, labels.levels.max(1));
    let spec = HeadSpec { grid: saved.grid.clone(), ..request.head.clone() };
    let mut head = (entry.build)(Arc::new(labels), &spec)?;
    let (null, shared) = (head.null_model(), saved.shared());
    let width = null.centre.len();
    intact(outputs.len() == width * design.rows() && shared.len() == null.shared.len(), "head")?;
    let unit = |&scale: &f64| saved.spread.map_or(scale, |spread| spread.log_scale.exp());
    // A squared error has the same curvature everywhere, so only rounding limits its step.
    let step = if entry.can.dispersion { 1.0 } else { STEP };
    let factor = |&scale: &f64| if entry.can.dispersion { scale * scale } else { 1.0 };
    let loss = Loss {
        design,
        outputs,
        shared,
        run,
        free: usize::from(entry.can.classes)..width,
        steps: null.scale.iter().map(|scale| step * unit(scale)).collect(),
        factors: null.scale.iter().map(factor).collect(),
    };
    let size = loss.place(width).start;
    let information = sum_over_blocks(
        design.rows(),
        (size, size),
        || (head.fork(), Vec::new(), Vec::new()),
        |(head, block, weighted), rows, total| {
            design.read_block(rows.clone(), block);
            loss.add_shared(&mut **head, rows.clone(), total);
            loss.add_outputs(&mut **head, rows, block, weighted, total);
        },
    );
    let mut size = information.diag().to_vec();
    // A level that has run to infinity has no information, but for the rounding of the others.
    let levels = &mut size[..loss.shared.len()];
    let largest = levels.iter().copied().fold(0.0, f64::max);
    levels.fill(largest);
    let scores = loss.cluster_scores(&mut *head, request);
    Ok(Curvature { information, size, scores, null_loss: None })
}

impl Loss<'_> {
    /// Where an output's coefficients are among the parameters.
    fn place(&self, output: usize) -> Range<usize> {
        let first = self.shared.len() + (output - self.free.start) * self.design.width();
        first..first + self.design.width()
    }

    fn outputs_of(&self, rows: &Range<usize>) -> &[f64] {
        &self.outputs[rows.start * self.free.end..rows.end * self.free.end]
    }

    /// Row by row: the gradient in the outputs, and that in the shared parameters.
    fn gradients(&self, head: &mut dyn Head, rows: &Range<usize>, at: &[f64]) -> [Vec<f64>; 2] {
        let (width, shared) = (self.free.end, &self.shared[..]);
        let (mut own, mut common) = (vec![0.0; at.len()], vec![0.0; rows.len() * shared.len()]);
        // A head sums the shared gradient over its batch.
        let together = if shared.is_empty() { rows.len() } else { 1 };
        let numbers: Vec<u32> = (rows.start as u32..rows.end as u32).collect();
        for (index, batch) in numbers.chunks(together).enumerate() {
            let part = index * together * width..(index + 1) * together * width;
            head.select(batch);
            head.loss(Batch {
                outputs: &at[part.clone()],
                shared,
                gradient: &mut own[part],
                shared_gradient: &mut common[index * shared.len()..][..shared.len()],
            });
        }
        own.iter_mut().zip(self.factors.iter().cycle()).for_each(|(value, by)| *value *= by);
        [own, common]
    }

    /// The derivatives of [`Self::gradients`] in one output.
    fn derivatives(
        &self,
        head: &mut dyn Head,
        rows: &Range<usize>,
        output: usize,
    ) -> [Vec<f64>; 2] {
        let width = self.free.end;
        let [above, below] = [1.0, -1.0].map(|sign| {
            let mut moved = self.outputs_of(rows).to_vec();
            moved[output..]
                .iter_mut()
                .step_by(width)
                .for_each(|at| *at += sign * self.steps[output]);
            moved
        });
        let mut result = self.gradients(head, rows, &above);
        for (high, low) in result.iter_mut().zip(self.gradients(head, rows, &below)) {
            let count = low.len() / rows.len();
            for row in 0..rows.len() {
                // The distance as rounded, which for a large output is not twice the step.
                let distance = above[row * width + output] - below[row * width + output];
                for at in row * count..(row + 1) * count {
                    high[at] = (high[at] - low[at]) / distance;
                }
            }
        }
        result
    }

    fn add_outputs(
        &self,
        head: &mut dyn Head,
        rows: Range<usize>,
        block: &[f64],
        weighted: &mut Vec<f64>,
        total: &mut Array2<f64>,
    ) {
        let (count, columns, shared) = (rows.len(), self.design.width(), self.shared.len());
        let x = ColumnMajor.view(block, count, columns);
        for output in self.free.clone() {
            let [own, common] = self.derivatives(head, &rows, output);
            let common = RowMajor.view(&common, count, shared);
            add_product(total.slice_mut(s![self.place(output), ..shared]), x.t(), common);
            for other in self.free.start..=output {
                let weights: Vec<f64> =
                    own[other..].iter().step_by(self.free.end).copied().collect();
                scale_rows(block.chunks_exact(count), &weights, weighted);
                let target = total.slice_mut(s![self.place(output), self.place(other)]);
                add_product(target, x.t(), ColumnMajor.view(weighted, count, columns));
            }
        }
    }

    /// One difference serves a parameter of every run at once.
    fn add_shared(&self, head: &mut dyn Head, rows: Range<usize>, total: &mut Array2<f64>) {
        let (outputs, count) = (self.outputs_of(&rows), self.shared.len());
        head.select(&(rows.start as u32..rows.end as u32).collect::<Vec<_>>());
        for within in 0..self.run.min(count) {
            let [high, low] = [STEP, -STEP].map(|step| {
                let (mut shared, mut sums) = (self.shared.clone(), vec![0.0; count]);
                shared[within..].iter_mut().step_by(self.run).for_each(|value| *value += step);
                let gradient = &mut vec![0.0; outputs.len()];
                head.loss(Batch { outputs, shared: &shared, gradient, shared_gradient: &mut sums });
                sums
            });
            for at in 0..count {
                total[(at, at - at % self.run + within)] += (high[at] - low[at]) / (2.0 * STEP);
            }
        }
    }

    fn cluster_scores(&self, head: &mut dyn Head, request: &Request) -> Vec<f64> {
        let (count, shared) = (request.cluster_count(), self.shared.len());
        let mut scores = vec![0.0; count * self.place(self.free.end).start];
        let mut block = Vec::new();
        for (clusters, first) in request.clusters.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            interrupt::check();
            let rows = first..first + clusters.len();
            let [own, common] = self.gradients(head, &rows, self.outputs_of(&rows));
            self.design.read_block(rows, &mut block);
            let mut add = |parameter: usize, score: &dyn Fn(usize) -> f64| {
                for (row, &cluster) in clusters.iter().enumerate() {
                    scores[parameter * count + cluster as usize - 1] += score(row);
                }
            };
            (0..shared).for_each(|at| add(at, &|row| common[row * shared + at]));
            for output in self.free.clone() {
                for (at, x) in self.place(output).zip(block.chunks_exact(clusters.len())) {
                    add(at, &|row| x[row] * own[row * self.free.end + output]);
                }
            }
        }
        scores
    }
}
