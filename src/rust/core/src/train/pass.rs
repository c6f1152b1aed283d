//! The loss and gradient over a batch.
//!
//! The batch is cut into shards by its shape alone. Threads take whole shards, and their gradients
//! are added in order, so the number of threads changes no digit.

use super::Job;
use crate::activation::Dropout;
use crate::head::{Batch, Head};
use crate::linalg::{Buffer, Layout, Write, convert};
use crate::network::{Block, Gradients, LookupGradient, Network, Transposed};
use crate::parallel;
use crate::real::{Real, add_scaled, vectorised};
use ndarray::ArrayView2;

/// Multiplications in a forward pass that repay handing a shard to another thread.
const SHARD_WORK: usize = 1 << 18;
/// The numbers in a block, which should fit the second cache level.
const BLOCK_NUMBERS: usize = 40_000;
const MOST_SHARDS: usize = 16;
/// The most numbers kept between the forward and backward pass. Beyond it they are computed again.
const KEPT_NUMBERS: f64 = 8e6;

/// How a batch of at most `rows` rows is cut.
#[derive(Clone, Copy)]
pub struct Plan {
    rows: usize,
    shards: usize,
    block_rows: usize,
    /// Blocks that each shard owns: one for each it needs, or one to reuse.
    blocks: usize,
    keeps_all: bool,
}

impl Plan {
    pub fn new(network: &Network, rows: usize, ensemble: usize, learns: bool) -> Self {
        let work =
            rows.saturating_mul(network.dense_size() + 4 * network.numbers_per_row() as usize);
        // Short shards are less efficient, and needless when the members keep the threads busy.
        let by_rows = (rows / 256).max(if ensemble < 4 { 2 } else { 1 }).min(rows / 32);
        let shards = 1 << (work / SHARD_WORK).min(by_rows).clamp(1, MOST_SHARDS).ilog2();
        let shard_rows = rows.div_ceil(shards);
        let most_rows = (BLOCK_NUMBERS / network.numbers_per_row() as usize).clamp(256, 4096);
        let needed = shard_rows.div_ceil(most_rows);
        let keeps_all =
            needed == 1 || (learns && rows as f64 * network.numbers_per_row() <= KEPT_NUMBERS);
        let block_rows = shard_rows.div_ceil(needed).next_multiple_of(16);
        Self { rows, shards, block_rows, blocks: if keeps_all { needed } else { 1 }, keeps_all }
    }

    /// The numbers that a pass holds.
    pub fn numbers(&self, network: &Network) -> f64 {
        let blocks = (self.blocks * self.block_rows) as f64 * network.numbers_per_row();
        let looked_up = network.lookup.map_or(0.0, |lookup| self.rows as f64 * lookup.units as f64);
        self.shards as f64 * (blocks + network.dense_size() as f64)
            + network.size() as f64
            + looked_up
    }
}

struct Shard<T> {
    blocks: Vec<Block<T>>,
    grad_output: Gradients<T>,
    gradient: Buffer<T>,
}

pub struct Pass<T> {
    pub head: Box<dyn Head>,
    /// A row that its network holds out, which decides its offsets.
    pub held_row: usize,
    plan: Plan,
    shards: Vec<Shard<T>>,
    transposed: Transposed<T>,
    lookup: LookupGradient<T>,
    rows: Vec<u32>,
    /// Whether the blocks still hold these rows' inputs.
    loaded: bool,
    outputs: Vec<f64>,
    derivatives: Vec<f64>,
    shared: Vec<f64>,
    shared_gradient: Vec<f64>,
}

/// What one evaluation reads.
#[derive(Clone, Copy)]
pub struct Inputs<'a, T> {
    pub job: &'a Job<'a, T>,
    pub weights: &'a [T],
    pub dropout: Dropout,
    pub threads: usize,
}

impl<T: Real> Inputs<'_, T> {
    fn load(&self, block: &mut Block<T>, rows: &[u32]) {
        self.job.features.fill(self.job.x, rows, block.inputs_mut(&self.job.network, rows.len()));
    }

    fn forward<'b>(&self, block: &'b mut Block<T>, rows: &[u32]) -> ArrayView2<'b, T> {
        crate::interrupt::check();
        let (entries, mask) =
            (self.job.features.entries(rows), self.dropout.branch(rows[0] as usize));
        block.forward(&self.job.network, self.weights, entries, mask)
    }
}

impl<T: Real> Pass<T> {
    /// A pass that learns has room for a gradient of `gradient_len`; one that only scores has zero.
    pub fn new(job: &Job<T>, head: Box<dyn Head>, most_rows: usize, gradient_len: usize) -> Self {
        let learns = gradient_len > 0;
        let plan = Plan::new(&job.network, most_rows, job.spec.ensemble, learns);
        let block = |_| Block::new(&job.network, plan.block_rows, job.features.layout());
        // The first shard ends up with the whole gradient.
        let others_len = gradient_len.min(job.network.dense_size());
        let shard = |index| Shard {
            blocks: (0..plan.blocks).map(block).collect(),
            grad_output: Gradients::new(&job.network, if learns { plan.block_rows } else { 0 }),
            gradient: Buffer::zeros(if index == 0 { gradient_len } else { others_len }),
        };
        let (outputs, shared) =
            (vec![0.0; most_rows * job.network.outputs()], job.null.shared.clone());
        Self {
            head,
            held_row: 0,
            plan,
            shards: (0..plan.shards).map(shard).collect(),
            transposed: Transposed::new(&job.network, learns),
            lookup: (job.network.lookup.filter(|_| learns))
                .map_or_else(LookupGradient::default, |layer| {
                    LookupGradient::new(&layer, most_rows)
                }),
            rows: Vec::with_capacity(most_rows),
            loaded: false,
            derivatives: vec![0.0; outputs.len()],
            outputs,
            shared_gradient: shared.clone(),
            shared,
        }
    }

    pub fn select(&mut self, rows: &[u32]) {
        assert!(rows.len() <= self.plan.rows);
        self.head.select(rows);
        self.rows.clear();
        self.rows.extend_from_slice(rows);
        self.loaded = false;
    }

    /// Readies only the head for `rows`, for a caller that brings its own outputs.
    pub fn select_labels(&mut self, rows: &[u32]) {
        if self.rows != rows {
            self.head.select(rows);
        }
    }

    /// The rows of the last forward pass, each with its outputs.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, &[f64])> + Clone {
        let width = self.outputs.len() / self.plan.rows;
        self.rows.iter().map(|&row| row as usize).zip(self.outputs.chunks_exact(width))
    }

    fn shard_rows(&self) -> usize {
        self.rows.len().div_ceil(self.plan.shards)
    }

    /// The summed loss.
    pub fn forward(&mut self, inputs: Inputs<T>) -> f64 {
        let Job { network, null, labels, .. } = inputs.job;
        let offsets = inputs.job.offsets.beside(self.held_row);
        let (plan, loaded, width, shard_rows) =
            (self.plan, self.loaded, network.outputs(), self.shard_rows());
        let outputs = &mut self.outputs[..self.rows.len() * width];
        let work = self
            .shards
            .iter_mut()
            .zip(self.rows.chunks(shard_rows))
            .zip(outputs.chunks_mut(shard_rows * width));
        parallel::each_on(inputs.threads, work, |((shard, rows), outputs)| {
            let blocks =
                rows.chunks(plan.block_rows).zip(outputs.chunks_mut(plan.block_rows * width));
            for (index, (rows, outputs)) in blocks.enumerate() {
                let block = &mut shard.blocks[index % plan.blocks];
                if !loaded {
                    inputs.load(block, rows);
                }
                let raw = inputs.forward(block, rows);
                let mut outputs = Layout::RowMajor.view_mut(outputs, rows.len(), width);
                for (output, mut column) in outputs.columns_mut().into_iter().enumerate() {
                    let (centre, scale) = (null.centre[output], null.scale[output]);
                    convert(raw.column(output), column.view_mut(), move |raw| {
                        centre + scale * raw.wide()
                    });
                    for (to, &row) in column.iter_mut().zip(rows).take(offsets.len()) {
                        *to += scale * offsets[row as usize * width + output];
                    }
                    if output < null.scores && !labels.offset.is_empty() {
                        column
                            .iter_mut()
                            .zip(rows)
                            .for_each(|(to, &row)| *to += labels.offset[row as usize]);
                    }
                }
            }
        });
        self.loaded = plan.keeps_all;
        for ((value, start), learned) in
            self.shared.iter_mut().zip(&null.shared).zip(&inputs.weights[network.size()..])
        {
            *value = start + learned.wide();
        }
        self.shared_gradient.fill(0.0);
        let gradient = &mut self.derivatives[..outputs.len()];
        self.head.loss(Batch {
            outputs,
            shared: &self.shared,
            gradient,
            shared_gradient: &mut self.shared_gradient,
        })
    }

    /// Computes `factor` times the gradient of the last forward pass.
    pub fn backward(&mut self, inputs: Inputs<T>, factor: f64) {
        let Job { network, null, .. } = inputs.job;
        let (plan, width, shard_rows) = (self.plan, network.outputs(), self.shard_rows());
        self.transposed.update(network, inputs.weights, inputs.threads);
        let work = self
            .shards
            .iter_mut()
            .zip(self.rows.chunks(shard_rows))
            .zip(self.derivatives.chunks(shard_rows * width));
        let (used, units) = (work.len(), network.layers[0].units);
        let mut kept = self.lookup.grad_output.chunks_mut(shard_rows * units);
        let work = work.map(move |shard| (shard, kept.next().unwrap_or_default()));
        parallel::each_on(inputs.threads, work, |(((shard, rows), derivatives), kept)| {
            let blocks =
                rows.chunks(plan.block_rows).zip(derivatives.chunks(plan.block_rows * width));
            for (index, (rows, derivatives)) in blocks.enumerate() {
                let block = &mut shard.blocks[index % plan.blocks];
                if !plan.keeps_all {
                    inputs.load(block, rows);
                    if !network.hidden().is_empty() {
                        inputs.forward(block, rows);
                    }
                }
                let derivatives = Layout::RowMajor.view(derivatives, rows.len(), width);
                for (output, column) in shard
                    .grad_output
                    .outputs_mut(network, rows.len())
                    .columns_mut()
                    .into_iter()
                    .enumerate()
                {
                    let factor = factor * null.scale[output];
                    convert(derivatives.column(output), column, move |derivative| {
                        narrowed(factor * derivative)
                    });
                }
                let write = if index == 0 { Write::Replace } else { Write::Add };
                let first = block.backward(
                    network,
                    &self.transposed,
                    inputs.dropout.rate,
                    &mut shard.grad_output,
                    write,
                    &mut shard.gradient,
                );
                if !kept.is_empty() {
                    let kept = &mut kept[index * plan.block_rows * units..];
                    Layout::RowMajor.view_mut(kept, rows.len(), units).assign(&first);
                }
            }
        });
        const CHUNK: usize = 1 << 14;
        let (first, others) = self.shards[..used].split_at_mut(1);
        let (total, shared) = first[0].gradient.split_at_mut(network.size());
        if let (Some(layer), Some(entries)) =
            (&network.lookup, inputs.job.features.entries(&self.rows))
        {
            self.lookup.write(layer, entries, total);
        }
        let chunks = total[..network.dense_size()].chunks_mut(CHUNK).enumerate();
        parallel::each_on(inputs.threads, chunks, |(index, total)| {
            vectorised!(for other in others.iter() {
                add_scaled(total, T::one(), &other.gradient[index * CHUNK..]);
            });
        });
        shared
            .iter_mut()
            .zip(&self.shared_gradient)
            .for_each(|(to, from)| *to = T::of(factor * from));
    }

    /// The sparse inputs that the last gradient is not zero in.
    pub fn touched(&self) -> &[u32] {
        &self.lookup.touched
    }

    pub fn gradient(&self) -> &[T] {
        &self.shards[0].gradient
    }

    pub fn gradient_mut(&mut self) -> &mut [T] {
        &mut self.shards[0].gradient
    }
}

/// Drops gradients too small to matter, whose products would be subnormal and slow.
#[inline(always)]
fn narrowed<T: Real>(grad: f64) -> T {
    T::of(if grad.abs() < 1e-5 / T::LIMIT { 0.0 } else { grad })
}
