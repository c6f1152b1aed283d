//! Tells subjects from rows.
//!
//! Identical rows are separate subjects when chance explains them, as it does with a few coarse
//! columns, and otherwise copies of one. A weight of k is judged as k identical rows are.

use crate::inputs::{Block, Columns};
use crate::labels::Labels;
use crate::real::vectorised;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Serialize)]
pub struct Units {
    /// By row: its subject, counted from zero. A subject's rows are never parted.
    pub unit: Vec<u32>,
    /// Whether a weight is a number of separate subjects.
    pub counts: bool,
    /// The weights times this add up to the number of independent subjects that they are worth
    /// (Kish 1965).
    pub weight_scale: f64,
}

/// With fewer patterns than this, no column can be fine-grained.
const FEW_PATTERNS: usize = 20;
/// Repeated patterns that are looked at.
const PROBES: usize = 31;

#[inline(always)]
fn mix(key: u64, bits: u64) -> u64 {
    let key = (key.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    key ^ (key >> 32)
}

/// Equal values have equal bits, be they zeros or missing.
#[inline(always)]
fn bits(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

/// What tells rows apart: a column, or a whole factor or sparse block.
#[derive(Clone, Copy)]
enum Variable<'a> {
    Numbers(&'a [f64]),
    Labels(&'a [u32]),
    Block(Block<'a>),
}

impl Variable<'_> {
    fn mix_into(self, keys: &mut [u64]) {
        vectorised!(match self {
            Self::Numbers(values) | Self::Block(Block::Dense(values)) => {
                keys.iter_mut().zip(values).for_each(|(key, &x)| *key = mix(*key, bits(x)));
            }
            Self::Labels(codes) => {
                keys.iter_mut().zip(codes).for_each(|(key, &code)| *key = mix(*key, code.into()));
            }
            Self::Block(Block::Codes { codes, .. }) => {
                keys.iter_mut().zip(codes).for_each(|(key, &code)| *key = mix(*key, code as u64));
            }
            Self::Block(Block::Sparse { starts, rows, values }) => {
                for (&[start, end], column) in starts.array_windows().zip(1..) {
                    for entry in (start as usize..end as usize).filter(|&at| values[at] != 0.0) {
                        let key = &mut keys[rows[entry] as usize];
                        *key = mix(mix(*key, column), bits(values[entry]));
                    }
                }
            }
        });
    }
}

/// Rows with equal keys.
struct Patterns {
    /// By row.
    of: Vec<u32>,
    /// By pattern: its first row, and how many it has.
    first: Vec<u32>,
    rows: Vec<u32>,
}

impl Patterns {
    fn new(keys: &[u64]) -> Self {
        let mut sorted = keys.to_vec();
        sorted.sort_unstable();
        let repeats = sorted.array_windows().filter(|[a, b]| a == b);
        let mut repeated: HashMap<u64, Option<u32>> = repeats.map(|[a, _]| (*a, None)).collect();
        let mut all = Self { of: Vec::new(), first: Vec::new(), rows: Vec::new() };
        for (key, row) in keys.iter().zip(0..) {
            let next = all.first.len() as u32;
            let pattern = repeated.get_mut(key).map_or(next, |seen| *seen.get_or_insert(next));
            if pattern == next {
                all.first.push(row);
                all.rows.push(0);
            }
            all.rows[pattern as usize] += 1;
            all.of.push(pattern);
        }
        all
    }

    fn totals(&self, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.first.len()];
        self.of.iter().enumerate().for_each(|(row, &at)| totals[at as usize] += weight(row));
        totals
    }

    /// Whether most repeated patterns are about as common as their values are in other patterns.
    fn repeat_by_chance(&self, variables: &[Variable], weights: &[f64]) -> bool {
        let (sizes, total) = (self.totals(|row| weights[row]), weights.iter().sum::<f64>());
        let repeated: Vec<usize> = (0..sizes.len()).filter(|&at| sizes[at] > 1.0).collect();
        if sizes.len() < FEW_PATTERNS || repeated.is_empty() {
            return true;
        }
        // Each with the number of such rows that independent variables would give.
        let probes = repeated.iter().step_by(repeated.len().div_ceil(PROBES));
        let mut plausible: Vec<(usize, f64)> = probes.map(|&at| (at, total)).collect();
        let (probed, mut keys) = (plausible.len(), vec![0; weights.len()]);
        variables.iter().all(|variable| {
            keys.fill(0);
            variable.mix_into(&mut keys);
            plausible.retain_mut(|(pattern, expected)| {
                let (key, size) = (keys[self.first[*pattern] as usize], sizes[*pattern]);
                let alike = keys.iter().zip(weights).map(|(&k, w)| f64::from(k == key) * w);
                let alike = vectorised!(alike.fold(0.0, f64::algebraic_add));
                *expected *= (alike - size) / (total - size);
                *expected >= size / 8.0
            });
            2 * plausible.len() >= probed
        })
    }

    /// A table has one line to a cell, or the same few if it has columns that the model has not.
    fn is_table(&self) -> bool {
        let most = self.rows.iter().max().map_or(0.0, |&most| f64::from(most));
        self.of.len() as f64 > 0.6 * most * self.rows.len() as f64
    }
}

fn predictors<'a>(x: &Columns<'a>, labels: &'a Labels) -> Vec<Variable<'a>> {
    let mut variables = vec![Variable::Labels(&labels.strata)];
    for &(_, block) in x.blocks() {
        match block {
            Block::Dense(values) => {
                variables.extend(values.chunks(x.rows()).map(Variable::Numbers))
            }
            _ => variables.push(Variable::Block(block)),
        }
    }
    variables
}

fn outcomes(labels: &Labels) -> Vec<Variable<'_>> {
    let times = [&labels.start, &labels.time, &labels.upper, &labels.offset].map(Vec::as_slice);
    let numbers = times.into_iter().chain(labels.target_columns()).filter(|all| !all.is_empty());
    numbers.map(Variable::Numbers).chain([Variable::Labels(&labels.status)]).collect()
}

impl Units {
    pub fn new(x: &Columns, labels: &Labels) -> Self {
        let (predictors, outcomes) = (predictors(x, labels), outcomes(labels));
        let (mut keys, ones) = (vec![0; labels.rows], vec![1.0; labels.rows]);
        predictors.iter().for_each(|variable| variable.mix_into(&mut keys));
        // Follow-up that was split without an `id` still shows its subjects by their predictors.
        let split = (labels.subjects.is_empty() && !labels.start.is_empty())
            .then(|| Patterns::new(&keys))
            .filter(|patterns| !patterns.repeat_by_chance(&predictors, &ones));
        outcomes.iter().for_each(|variable| variable.mix_into(&mut keys));
        Variable::Labels(&labels.subjects).mix_into(&mut keys);
        let (identical, variables) = (Patterns::new(&keys), [outcomes, predictors].concat());

        let given = Some(&labels.subjects).filter(|subjects| !subjects.is_empty());
        if let Some(unit) = given.or(split.as_ref().map(|patterns| &patterns.of)) {
            return Self::weighed(unit.clone(), &identical, labels);
        }
        let whole = labels.weights.iter().all(|weight| weight.fract() == 0.0)
            && labels.weights.iter().any(|&weight| weight != labels.weights[0]);
        if whole && identical.is_table() && identical.repeat_by_chance(&variables, &labels.weights)
        {
            return Self { unit: labels.all_rows(), counts: true, weight_scale: 1.0 };
        }
        // One pattern far commoner than the rest is a kind of subject, such as the untreated.
        let by_chance = identical.repeat_by_chance(&variables, &ones);
        let most_copies =
            if by_chance { 0 } else { 100.max(10 * ones.len() / identical.rows.len()) };
        let key = |(row, &pattern): (usize, &u32)| {
            let copied = identical.rows[pattern as usize] as usize <= most_copies;
            if copied { identical.first[pattern as usize].into() } else { row as u64 }
        };
        let copies = Patterns::new(&identical.of.iter().enumerate().map(key).collect::<Vec<_>>());
        Self::weighed(copies.of.clone(), &copies, labels)
    }

    /// A subject weighs as much as all copies of its heaviest row.
    fn weighed(unit: Vec<u32>, copies: &Patterns, labels: &Labels) -> Self {
        let mut weights = vec![0.0; unit.iter().max().map_or(0, |&last| last as usize + 1)];
        for (total, &row) in copies.totals(|row| labels.weight(row)).into_iter().zip(&copies.first)
        {
            let weight: &mut f64 = &mut weights[unit[row as usize] as usize];
            *weight = weight.max(total);
        }
        let largest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let moment =
            |power| weights.iter().map(|weight| (weight / largest).powi(power)).sum::<f64>();
        Self { unit, counts: false, weight_scale: moment(1) / moment(2) / largest }
    }
}
