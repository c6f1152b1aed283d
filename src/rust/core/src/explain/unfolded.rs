//! A model split at its first activation, with its networks side by side as one wide network.

use super::entries::Entry;
use crate::activation::Activation;
use crate::error::{Result, check_memory, intact};
use crate::inputs::{Block, Columns};
use crate::linalg::Buffer;
use crate::model::{Kind, Model, Networks};
use crate::network::Layer;
use crate::real::{Real, add_scaled};

/// The part of a row's prediction that is a sum over its columns.
pub struct State<T> {
    /// Every network's first sums.
    pub sums: Buffer<T>,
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

    /// Becomes `a + factor * b`.
    #[inline(always)]
    pub fn combine(&mut self, a: &Self, factor: f64, b: &Self) {
        #[inline(always)]
        fn write<F: Real>(target: &mut [F], a: &[F], factor: F, b: &[F]) {
            for ((target, &a), &b) in target.iter_mut().zip(a).zip(b) {
                *target = a + factor * b;
            }
        }
        write(&mut self.sums, &a.sums, T::of(factor), &b.sums);
        write(&mut self.direct, &a.direct, factor, &b.direct);
    }

    #[inline(always)]
    pub fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.sums, T::of(factor), &other.sums);
        add_scaled(&mut self.direct, factor, &other.direct);
    }
}

/// A hidden layer after the first, of every network.
pub struct Hidden<T> {
    pub shape: Layer,
    pub biases: Buffer<T>,
    /// By network, inputs x units.
    pub weights: Buffer<T>,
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
    pub activation: Activation,
    pub hidden: Vec<Hidden<T>>,
    /// The last hidden units x outputs, with each network's share folded in.
    pub last: Buffer<T>,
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
            origin: State { sums: Buffer::zeros(0), direct },
            sources: Vec::new(),
            first: Buffer::zeros(0),
            direct: Vec::new(),
            activation: Activation::Identity,
            hidden: Vec::new(),
            last: Buffer::zeros(0),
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

        self.origin.sums = Buffer::from_wide(&joined(entry.biases()));
        self.first = Buffer::zeros(self.sources.len() * self.origin.sums.len());
        let starts = [entry].into_iter().chain(network.lookup);
        let starts = starts.flat_map(|layer| layer.weights().step_by(entry.units));
        let rows = starts.flat_map(|at| all.iter().map(move |own| &own[at..at + entry.units]));
        self.first.iter_mut().zip(rows.flatten()).for_each(|(to, &from)| *to = T::of(from));
        let hidden = |&shape: &Layer| Hidden {
            shape,
            biases: Buffer::from_wide(&joined(shape.biases())),
            weights: Buffer::from_wide(&joined(shape.weights())),
        };
        self.hidden = network.hidden()[1..].iter().map(hidden).collect();
        let last = joined(exit.weights()).into_iter().enumerate();
        self.last = Buffer::from_wide(&last.map(|(at, by)| share(at) * by).collect::<Vec<_>>());
        Ok(())
    }

    pub fn outputs(&self) -> usize {
        self.model.centre.len()
    }

    pub fn zero(&self) -> State<T> {
        State { sums: Buffer::zeros(self.origin.sums.len()), direct: vec![0.0; self.outputs() + 1] }
    }

    /// About how many operations it takes to finish one state.
    pub fn work(&self) -> f64 {
        let hidden: usize = self.hidden.iter().map(|layer| layer.weights.len()).sum();
        (200 + 10 * self.origin.sums.len() + hidden + self.last.len()) as f64
    }

    /// Writes what `entries` add to a state.
    #[inline(always)]
    pub fn write_term(&self, entries: &[Entry], term: &mut State<T>) {
        let (units, width) = (term.sums.len(), self.outputs());
        term.clear();
        for &Entry { input, value, .. } in entries {
            let input = input as usize;
            if let Some(slot) = input.checked_sub(self.sources.len()) {
                term.direct[slot] += value;
            } else {
                add_scaled(&mut term.sums, T::of(value), &self.first[input * units..][..units]);
                add_scaled(&mut term.direct, value, &self.direct[input * width..][..width]);
            }
        }
    }
}
