//! Rows as lists of what they add to a state, in order of part.

use super::ensemble::Ensemble;
use super::unfolded::{Unfolded, with_zeros};
use crate::error::{Result, check_memory, intact, require};
use crate::inputs::{Column, Columns, Features};
use crate::interrupt;
use crate::model::Kind;
use crate::parallel;
use crate::real::Real;
use serde::Deserialize;
use std::ops::Range;

/// Rows as a model reads them. The offset and the strata may be empty.
pub struct Design<'a> {
    pub x: Columns<'a>,
    pub offset: &'a [f64],
    pub strata: &'a [u32],
}

/// The part, counted from zero, that each column belongs to, and the offset and the strata.
#[derive(Deserialize)]
pub struct Parts {
    pub columns: Vec<u32>,
    pub offset: u32,
    pub strata: u32,
}

impl Parts {
    pub(super) fn count(&self) -> usize {
        self.columns.iter().fold(self.offset.max(self.strata), |a, &b| a.max(b)) as usize + 1
    }
}

/// A value of one of the networks' inputs. The numbers after those stand for a state's direct part.
#[derive(Clone, Copy, PartialEq)]
pub struct Entry {
    pub part: u32,
    pub input: u32,
    pub value: f64,
}

/// Rows that are read together. Row i has the entries `starts[i]..starts[i + 1]`.
struct Page {
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

const PAGE: usize = 256;

pub struct Rows(Vec<Page>);

impl Rows {
    pub fn row(&self, row: usize) -> &[Entry] {
        let (Page { starts, entries }, at) = (&self.0[row / PAGE], row % PAGE);
        &entries[starts[at]..starts[at + 1]]
    }

    pub fn part(&self, row: usize, part: u32) -> &[Entry] {
        let entries = self.row(row);
        take_part(&mut &entries[entries.partition_point(|entry| entry.part < part)..], part)
    }
}

/// Removes the leading entries that belong to `part`, and returns them.
#[inline(always)]
pub fn take_part<'a>(entries: &mut &'a [Entry], part: u32) -> &'a [Entry] {
    let taken;
    (taken, *entries) = entries.split_at(entries.iter().take_while(|at| at.part == part).count());
    taken
}

pub struct Reader<'a, T> {
    design: &'a Design<'a>,
    parts: &'a Parts,
    sources: &'a [usize],
    scores: usize,
    outputs: usize,
    /// By ensemble, with the place of its first input.
    features: Vec<(usize, Features<T>)>,
    /// The ensembles' dense inputs, in order of part.
    dense: Vec<usize>,
    /// What the other members add, beyond what they add for a row of zeros; in order of row.
    additive: Vec<(u32, Entry)>,
}

impl<'a, T: Real> Reader<'a, T> {
    pub fn new(unfolded: &'a Unfolded<T>, design: &'a Design, parts: &'a Parts) -> Result<Self> {
        let (model, x) = (unfolded.model, &design.x);
        intact(model.columns == x.width() && parts.columns.len() == x.width(), "columns")?;
        let fits = |len: usize| len == 0 || len == x.rows();
        require(fits(design.offset.len()) && fits(design.strata.len()), "The rows do not match.")?;
        let (mut features, mut dense) = (Vec::new(), Vec::new());
        for Ensemble { networks, inputs, .. } in &unfolded.ensembles {
            features.push((inputs.start, Features::streamed(networks.encoder.clone(), x)));
            dense.extend(inputs.start..inputs.start + networks.encoder.width());
        }
        dense.sort_by_key(|&input| parts.columns[unfolded.sources[input]]);
        Ok(Self {
            additive: additive_entries(unfolded, x, parts)?,
            sources: &unfolded.sources,
            scores: model.scores,
            outputs: unfolded.outputs(),
            design,
            parts,
            features,
            dense,
        })
    }

    fn part_of(&self, input: usize) -> u32 {
        self.parts.columns[self.sources[input]]
    }

    /// Every row's entries of the `wanted` parts.
    pub fn all(&self, wanted: impl Fn(u32) -> bool + Sync) -> Result<Rows> {
        let kept = self.dense.iter().filter(|&&input| wanted(self.part_of(input)));
        let count = self.design.x.rows() * (kept.count() + 1) + self.additive.len();
        check_memory(2.0 * (size_of::<Entry>() * count) as f64)?;
        Ok(self.read(0..self.design.x.rows(), wanted))
    }

    pub fn read(&self, range: Range<usize>, wanted: impl Fn(u32) -> bool + Sync) -> Rows {
        let page = |first: usize| self.read_page(first..range.end.min(first + PAGE), &wanted);
        Rows(parallel::map(range.clone().step_by(PAGE), page))
    }

    fn read_page(&self, range: Range<usize>, wanted: impl Fn(u32) -> bool) -> Page {
        const RUN: usize = 32;
        let dense: Vec<usize> =
            self.dense.iter().copied().filter(|&input| wanted(self.part_of(input))).collect();
        let end = self.features.last().map_or(0, |(first, own)| first + own.encoder.width());
        let before = |row: usize| self.additive.partition_point(|at| (at.0 as usize) < row);
        let mut additive = self.additive[before(range.start)..].iter().peekable();
        let (mut inputs, mut starts, mut entries) = (vec![T::zero(); RUN * end], vec![0], vec![]);

        for (at, row) in range.clone().enumerate() {
            let mut add = |part: u32, input: usize, value: f64| {
                if value != 0.0 && wanted(part) {
                    entries.push(Entry { part, input: input as u32, value });
                }
            };
            for (first, features) in &self.features {
                let sparse = first + features.encoder.width();
                if at % RUN == 0 {
                    interrupt::check();
                    let (run, own) = (row..range.end.min(row + RUN), first * RUN..sparse * RUN);
                    features.fill_run(&self.design.x, run, RUN, &mut inputs[own]);
                }
                let stored = features.entries(&[]).map_or(&[][..], |own| own.all.row(row as u32));
                for &(input, value) in stored {
                    let input = sparse + input as usize;
                    add(self.part_of(input), input, value.wide());
                }
            }
            for &input in &dense {
                add(self.part_of(input), input, inputs[input * RUN + at % RUN].wide());
            }
            while let Some((_, entry)) = additive.next_if(|next| next.0 as usize == row) {
                add(entry.part, entry.input as usize, entry.value);
            }
            let direct = self.sources.len();
            if let Some(&offset) = self.design.offset.get(row) {
                (0..self.scores).for_each(|score| add(self.parts.offset, direct + score, offset));
            }
            if let Some(&stratum) = self.design.strata.get(row) {
                add(self.parts.strata, direct + self.outputs, stratum.into());
            }
            entries[starts[at]..].sort_by_key(|entry| (entry.part, entry.input));
            starts.push(entries.len());
        }
        Page { starts, entries }
    }
}

fn additive_entries<T: Real>(
    unfolded: &Unfolded<T>,
    x: &Columns,
    parts: &Parts,
) -> Result<Vec<(u32, Entry)>> {
    let (members, width) = (&unfolded.model.members, unfolded.outputs());
    if members.iter().all(|member| matches!(member.kind, Kind::Networks(_))) {
        return Ok(Vec::new());
    }
    let is_empty = |at: usize| matches!(x.column(at), Column::Sparse { rows: [], .. });
    let mut present: Vec<u32> =
        (0..x.width()).filter(|&at| !is_empty(at)).map(|at| parts.columns[at]).collect();
    present.sort_unstable();
    present.dedup();
    let (mut values, mut found) = (vec![0.0; x.rows() * width], Vec::new());
    with_zeros(x.width(), |zeros| {
        for part in present {
            interrupt::check();
            let (wanted, mut zero) = (|at: usize| parts.columns[at] == part, vec![0.0; width]);
            values.fill(0.0);
            for member in members {
                member.add_columns_to(x, &wanted, &mut values)?;
                member.add_columns_to(zeros, &wanted, &mut zero)?;
            }
            for (row, values) in (0..).zip(values.chunks_exact(width)) {
                for output in (0..width).filter(|&output| values[output] != zero[output]) {
                    let input = (unfolded.sources.len() + output) as u32;
                    found.push((row, Entry { part, input, value: values[output] - zero[output] }));
                }
            }
        }
        Ok(())
    })?;
    found.sort_by_key(|entry| entry.0);
    Ok(found)
}
