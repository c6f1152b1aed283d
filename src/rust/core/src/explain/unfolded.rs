//! A model split at its first activation, with its networks side by side as one wide network.

use super::entries::Entry;
use crate::activation::{Activation, Dropout};
use crate::error::{Result, check_memory, intact};
use crate::inputs::{Block, Columns};
use crate::linalg::{Buffer, Layout, Write, multiply};
use crate::model::{Kind, Model, Networks};
use crate::network::Layer;
use crate::real::{Real, add_scaled, dot, vectorised};
use ndarray::s;

/// The part of a row's prediction that is a sum over its columns.
#[derive(Clone)]
pub struct State<T> {
    /// Every network's first sums.
    pub sums: Vec<T>,
    /// What reaches each output directly, and then the stratum.
    pub direct: Vec<f64>,
}

impl<T: Real> State<T> {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.sums.fill(T::zero());
        self.direct.fill(0.0);
    }

    #[inline(always)]
    pub fn copy(&mut self, other: &Self) {
        self.sums.copy_from_slice(&other.sums);
        self.direct.copy_from_slice(&other.direct);
    }

    #[inline(always)]
    pub fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.sums, T::of(factor), &other.sums);
        add_scaled(&mut self.direct, factor, &other.direct);
    }
}

/// A hidden layer after the first, of every network.
struct Hidden<T> {
    shape: Layer,
    biases: Vec<T>,
    /// By network, inputs x units.
    weights: Buffer<T>,
}

pub struct Unfolded<'a, T> {
    pub model: &'a Model,
    /// The state before any entry is added.
    pub origin: State<T>,
    /// The column behind each of the networks' inputs.
    pub sources: Vec<usize>,
    /// By input: its weights into the first sums, and straight into the outputs.
    first: Buffer<T>,
    direct: Vec<f64>,
    activation: Activation,
    hidden: Vec<Hidden<T>>,
    /// The last hidden units x outputs, with each network's share folded in.
    last: Vec<T>,
}

/// Calls `work` with one row of zeros.
pub fn with_zeros<R>(width: usize, work: impl FnOnce(&Columns) -> Result<R>) -> Result<R> {
    let starts = vec![0; width + 1];
    work(&Columns::new(1, &[Block::Sparse { starts: &starts, rows: &[], values: &[] }])?)
}

impl<'a, T: Real> Unfolded<'a, T> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let (members, width) = (&model.members, model.centre.len());
        let ensembles = members.iter().filter(|member| matches!(member.kind, Kind::Networks(_)));
        intact(ensembles.count() <= 1 && width > 0 && model.scores <= width, "members")?;
        intact(members.iter().all(|member| member.weight.len() == width), "weight")?;
        let mut direct = model.centre.clone();
        with_zeros(model.columns, |zeros| {
            members.iter().try_for_each(|one| one.add_columns_to(zeros, &|_| true, &mut direct))
        })?;
        direct.push(0.0);
        let mut unfolded = Self {
            model,
            origin: State { sums: Vec::new(), direct },
            sources: Vec::new(),
            first: Buffer::zeros(0),
            direct: Vec::new(),
            activation: Activation::Identity,
            hidden: Vec::new(),
            last: Vec::new(),
        };
        if let Some((networks, weight)) = model.networks() {
            unfolded.take_networks(networks, weight)?;
        }
        Ok(unfolded)
    }

    fn take_networks(&mut self, networks: &Networks, weight: &[f64]) -> Result<()> {
        let (all, width) = (&networks.weights, weight.len());
        let network = networks.network(self.model.columns, width)?;
        check_memory(16.0 * (network.size() * all.len()) as f64)?;
        self.sources = networks.encoder.sources();
        self.activation = network.activation;
        let share = |at: usize| weight[at % width] / all.len() as f64;
        let add_mean = |target: &mut [f64], range: std::ops::Range<usize>| {
            for weights in all {
                let pairs = target.iter_mut().zip(&weights[range.clone()]).enumerate();
                pairs.for_each(|(at, (to, from))| *to += share(at) * from);
            }
        };
        let joined = |range: std::ops::Range<usize>| -> Vec<f64> {
            all.iter().flat_map(|weights| &weights[range.clone()]).copied().collect()
        };
        let narrow = |values: Vec<f64>| -> Vec<T> { values.into_iter().map(T::of).collect() };
        let (entry, exit) = (network.layers[0], network.layers[network.layers.len() - 1]);

        self.direct = vec![0.0; self.sources.len() * width];
        add_mean(&mut self.origin.direct, exit.biases());
        if let Some(path) = network.linear_path {
            add_mean(&mut self.direct, path.weights());
        }
        if network.hidden().is_empty() {
            add_mean(&mut self.direct, entry.weights());
            if let Some(lookup) = network.lookup {
                add_mean(&mut self.direct[entry.inputs * width..], lookup.weights());
            }
            return Ok(());
        }

        self.origin.sums = narrow(joined(entry.biases()));
        self.first = Buffer::zeros(self.sources.len() * self.origin.sums.len());
        let starts = [entry].into_iter().chain(network.lookup);
        let starts = starts.flat_map(|layer| layer.weights().step_by(entry.units));
        let rows = starts.flat_map(|at| all.iter().map(move |own| &own[at..at + entry.units]));
        self.first.iter_mut().zip(rows.flatten()).for_each(|(to, &from)| *to = T::of(from));
        let hidden = |&shape: &Layer| Hidden {
            shape,
            biases: narrow(joined(shape.biases())),
            weights: Buffer::from_wide(&joined(shape.weights())),
        };
        self.hidden = network.hidden()[1..].iter().map(hidden).collect();
        let last = joined(exit.weights()).into_iter().enumerate();
        self.last = last.map(|(at, weight)| T::of(share(at) * weight)).collect();
        Ok(())
    }

    pub fn outputs(&self) -> usize {
        self.model.centre.len()
    }

    pub fn zero(&self) -> State<T> {
        let mut state = self.origin.clone();
        state.clear();
        state
    }

    /// About how many operations it takes to finish one state.
    pub fn work(&self) -> f64 {
        let hidden: usize = self.hidden.iter().map(|layer| layer.weights.len()).sum();
        (200 + 10 * self.origin.sums.len() + hidden + self.last.len()) as f64
    }

    #[inline(always)]
    pub fn add_entry(&self, input: u32, value: f64, state: &mut State<T>) {
        let (input, units, width) = (input as usize, state.sums.len(), self.outputs());
        if let Some(slot) = input.checked_sub(self.sources.len()) {
            state.direct[slot] += value;
        } else {
            add_scaled(&mut state.sums, T::of(value), &self.first[input * units..][..units]);
            add_scaled(&mut state.direct, value, &self.direct[input * width..][..width]);
        }
    }

    #[inline(always)]
    pub fn add_entries(&self, entries: &[Entry], state: &mut State<T>) {
        for entry in entries {
            self.add_entry(entry.input, entry.value, state);
        }
    }
}

/// Every product has this many rows, so that a state's outputs do not depend on its neighbours.
const BLOCK: usize = 48;

/// Turns states into outputs, a block at a time.
pub struct Evaluator<'a, T> {
    unfolded: &'a Unfolded<'a, T>,
    /// The values of each hidden layer, and then the outputs.
    values: Vec<Buffer<T>>,
    waiting: usize,
    outputs: Vec<f64>,
    strata: Vec<u32>,
}

impl<'a, T: Real> Evaluator<'a, T> {
    pub fn new(unfolded: &'a Unfolded<'a, T>) -> Self {
        let hidden = unfolded.hidden.iter().map(|layer| layer.biases.len());
        let widths = [unfolded.origin.sums.len()].into_iter().chain(hidden);
        let values = widths.chain([unfolded.outputs()]).map(|width| Buffer::zeros(BLOCK * width));
        Self { unfolded, values: values.collect(), waiting: 0, outputs: vec![], strata: vec![] }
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
        let (units, width) = (state.sums.len(), self.unfolded.outputs());
        self.outputs.extend_from_slice(&state.direct[..width]);
        self.strata.push(state.direct[width] as u32);
        if units > 0 {
            self.values[0][self.waiting * units..][..units].copy_from_slice(&state.sums);
            self.waiting += 1;
            if self.waiting == BLOCK {
                self.run_block();
            }
        }
    }

    /// The states' outputs, row by row, and their strata.
    pub fn finish(&mut self) -> (&[f64], &[u32]) {
        if self.waiting > 0 {
            // Stale rows would be activated again and again.
            self.values[0][self.waiting * self.unfolded.origin.sums.len()..].fill(T::zero());
            self.run_block();
        }
        (&self.outputs, &self.strata)
    }

    #[inline(never)]
    fn run_block(&mut self) {
        crate::interrupt::check();
        let Unfolded { activation, hidden, last, .. } = self.unfolded;
        let (layout, width) = (Layout::RowMajor, self.unfolded.outputs());
        activation.apply(&mut self.values[0], Dropout::default());
        for (depth, Hidden { shape, biases, weights }) in hidden.iter().enumerate() {
            let (below, above) = self.values.split_at_mut(depth + 1);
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
            activation.apply(above, Dropout::default());
        }
        let (below, above) = self.values.split_at_mut(hidden.len() + 1);
        let (values, outputs, units) = (&below[hidden.len()], &mut above[0], last.len() / width);
        if width == 1 {
            vectorised!(for (output, row) in outputs.iter_mut().zip(values.chunks_exact(units)) {
                *output = dot(row, last);
            });
        } else {
            let (values, last) =
                (layout.view(values, BLOCK, units), layout.view(last, units, width));
            multiply(layout.view_mut(outputs, BLOCK, width), Write::Replace, values, last);
        }
        let first = self.outputs.len() - std::mem::take(&mut self.waiting) * width;
        self.outputs[first..].iter_mut().zip(&outputs[..]).for_each(|(to, by)| *to += by.wide());
    }
}
