//! A model split at its networks' first activation.

use super::ensemble::Ensemble;
use super::entries::Entry;
use crate::error::{Result, intact};
use crate::inputs::{Block, Columns};
use crate::linalg::Buffer;
use crate::model::{Kind, Model};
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

pub struct Unfolded<'a, T> {
    pub model: &'a Model,
    /// The state before any entry is added.
    pub origin: State<T>,
    /// The column behind each of the networks' inputs.
    pub sources: Vec<usize>,
    pub ensembles: Vec<Ensemble<'a, T>>,
}

/// Calls `work` with one row of zeros.
pub fn with_zeros<R>(width: usize, work: impl FnOnce(&Columns) -> Result<R>) -> Result<R> {
    let starts = vec![0; width + 1];
    work(&Columns::new(1, &[Block::Sparse { starts: &starts, rows: &[], values: &[] }])?)
}

impl<'a, T: Real> Unfolded<'a, T> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let (members, width) = (&model.members, model.centre.len());
        intact(width > 0 && model.scores <= width, "centre")?;
        intact(members.iter().all(|member| member.weight.len() == width), "weight")?;
        let mut direct = model.centre.clone();
        with_zeros(model.columns, |zeros| {
            members.iter().try_for_each(|one| one.add_columns_to(zeros, &|_| true, &mut direct))
        })?;
        let (mut ensembles, mut sources, mut sums) = (Vec::new(), Vec::new(), Vec::new());
        for member in members.iter().filter(|member| member.weight.iter().any(|&by| by != 0.0)) {
            let Kind::Networks(networks) = &member.kind else { continue };
            let own = Ensemble::new(networks, &member.weight, model.columns, ensembles.last())?;
            sources.extend(networks.encoder.sources());
            sums.extend(&own.first_biases);
            add_scaled(&mut direct, 1.0, &own.output_biases);
            ensembles.push(own);
        }
        direct.push(0.0);
        let origin = State { sums: Buffer::from_wide(&sums), direct };
        Ok(Self { model, origin, sources, ensembles })
    }

    pub fn outputs(&self) -> usize {
        self.model.centre.len()
    }

    pub fn zero(&self) -> State<T> {
        State { sums: Buffer::zeros(self.origin.sums.len()), direct: vec![0.0; self.outputs() + 1] }
    }

    /// About how many operations it takes to finish one state.
    pub fn work(&self) -> f64 {
        (200 + self.ensembles.iter().map(Ensemble::work).sum::<usize>()) as f64
    }

    /// Writes what `entries`, in order of input, add to a state.
    #[inline(always)]
    pub fn write_term(&self, mut entries: &[Entry], term: &mut State<T>) {
        let width = self.outputs();
        term.direct.fill(0.0);
        for own in &self.ensembles {
            let is_own = |entry: &&Entry| (entry.input as usize) < own.inputs.end;
            let inputs = entries.split_off(..entries.iter().take_while(is_own).count());
            let rows = inputs.unwrap_or_default().iter();
            let rows = rows.map(|entry| (entry.input as usize - own.inputs.start, entry.value));
            add_rows(&mut term.sums[own.sums.clone()], &own.first, rows.clone());
            for (input, value) in rows.filter(|_| !own.direct.is_empty()) {
                add_scaled(&mut term.direct, value, &own.direct[input * width..][..width]);
            }
        }
        for entry in entries {
            term.direct[entry.input as usize - self.sources.len()] += entry.value;
        }
    }
}

/// Writes the weighted sum of these `rows` of `matrix`, a few registers at a time.
#[inline(always)]
fn add_rows<T: Real>(
    target: &mut [T],
    matrix: &[T],
    rows: impl Iterator<Item = (usize, f64)> + Clone,
) {
    const RUN: usize = 32;
    let width = target.len();
    let (runs, rest) = target.as_chunks_mut::<RUN>();
    for (run, target) in runs.iter_mut().enumerate() {
        let mut totals = [T::zero(); RUN];
        for (row, weight) in rows.clone() {
            add_scaled(&mut totals, T::of(weight), &matrix[row * width + run * RUN..][..RUN]);
        }
        *target = totals;
    }
    if !rest.is_empty() {
        rest.fill(T::zero());
        for (row, weight) in rows {
            add_scaled(rest, T::of(weight), &matrix[(row + 1) * width - rest.len()..]);
        }
    }
}
