//! The additive model's terms. Coefficients go: those solved jointly, the curves, the sparse ones.

use super::basis::Basis;
use super::prior::Kind;
use super::segments::{Function, MISSING};
use crate::inputs::{Block, Columns};
use crate::linalg::Buffer;
use crate::model::{Additive, Linear};
use crate::parallel;
use crate::real::{add_scaled, dot};
use std::ops::Range;

/// A factor with more levels is a kind of its own, and is fitted level by level.
const FEW_LEVELS: usize = 12;

/// The kinds that every design has, and a guess at the variance of each, for ten terms or fewer.
const LINE: usize = 0;
const COARSE: usize = 1;
const TAIL: usize = 2;
const EXTREME: usize = 3;
const GAP: usize = 4;
const BEND: usize = 5;
const WIGGLE: usize = 6;
const RARE: usize = 7;
const EXPECTED: [f64; 8] = [0.2, 0.2, 0.02, 0.01, 0.05, 0.007, 0.0015, 0.1];

pub(super) struct Numeric {
    column: usize,
    pub basis: Basis,
    /// Its functions that are solved jointly, and the first of their coefficients.
    joint: Vec<Function>,
    first: usize,
    pub curves: Range<usize>,
}

struct Factor {
    columns: Range<usize>,
    /// The coefficients of its levels, and that of a missing one if training had any.
    first: usize,
    gap: Option<usize>,
    shares: Vec<f64>,
}

/// A column that is fitted from its entries, which are divided by `size`.
#[derive(Default)]
pub(super) struct Sparse {
    column: usize,
    size: f64,
    pub entries: Vec<(u32, f32)>,
}

pub struct Design {
    pub(super) rows: usize,
    columns: usize,
    /// Column after column, `joint_width` of them.
    pub(super) joint: Buffer<f32>,
    pub(super) joint_width: usize,
    pub(super) numeric: Vec<Numeric>,
    factors: Vec<Factor>,
    pub(super) sparse: Vec<Sparse>,
    pub(super) kinds: Vec<Kind>,
    /// By coefficient: its variance, relative to its term's.
    pub(super) shape: Vec<f64>,
}

enum Source<'a> {
    Function(usize, usize),
    Level(&'a [i32], i32),
}

/// The prior variance of an indicator's effect, beside that of a balanced one.
fn rarity(variance: f64) -> f64 {
    (0.25 / variance).min(20.0)
}

impl Design {
    /// `rare` lists the columns to fit from their entries. `events` is what the rows are worth.
    pub fn new(x: &Columns, rare: &[usize], events: f64) -> Self {
        let (rows, mut dense, mut factors) = (x.rows(), Vec::new(), Vec::new());
        for (columns, block) in x.blocks().iter().filter(|(columns, _)| !columns.is_empty()) {
            match block {
                Block::Codes { codes, .. } => factors.push((columns.clone(), *codes)),
                _ => dense.extend(columns.clone().filter(|at| rare.binary_search(at).is_err())),
            }
        }
        let (count, shares) = ((1.6 * events.cbrt()).max(6.0), vec![1.0 / rows as f32; rows]);
        let is_wide = dense.len() as f64 > events;
        let count = if dense.len() > rows { 6 } else { count as usize };
        let bases = parallel::map(&dense, |&column| {
            Basis::new(&x.values(column), count, &shares, dense.len() <= rows)
        });
        let mut design = Self {
            rows,
            columns: x.width(),
            joint: Buffer::zeros(0),
            joint_width: 0,
            numeric: Vec::new(),
            factors: Vec::new(),
            sparse: Vec::new(),
            kinds: EXPECTED.map(|expected| Kind { terms: Vec::new(), expected }).into(),
            shape: Vec::new(),
        };
        // Among many measurements, such as genes, the few coarse columns are of another sort.
        let coarse = if is_wide { COARSE } else { LINE };
        let mut sources = Vec::new();
        for (column, basis) in dense.into_iter().zip(bases) {
            basis
                .into_iter()
                .for_each(|basis| design.add_numeric(column, basis, coarse, &mut sources));
        }
        for (columns, codes) in &factors {
            design.add_factor(columns.clone(), codes, coarse, &mut sources);
        }
        design.fill_joint(&sources);
        design.add_curves();
        for kind in &mut design.kinds {
            kind.expected /= (kind.terms.len() as f64 / 10.0).max(1.0);
        }
        design.add_sparse(x, rare);
        design
    }

    fn add_term(&mut self, kind: usize, shape: impl IntoIterator<Item = f64>) {
        let first = self.shape.len();
        self.shape.extend(shape);
        if first < self.shape.len() {
            self.kinds[kind].terms.push(first..self.shape.len());
        }
    }

    fn add_numeric(&mut self, column: usize, basis: Basis, coarse: usize, to: &mut Vec<Source>) {
        let line = (basis.factor > 0.0)
            .then_some((basis.line, if basis.is_coarse { coarse } else { LINE }));
        let gap = basis.has_gaps.then(|| (std::array::from_fn(|at| f64::from(at == MISSING)), GAP));
        let (first, mut joint) = (self.shape.len(), Vec::new());
        let extremes = basis.extremes.iter().map(|extreme| (extreme.rise, EXTREME));
        let tail = basis.tail.map(|tail| (tail, TAIL));
        for (function, kind) in line.into_iter().chain(tail).chain(extremes).chain(gap) {
            to.push(Source::Function(self.numeric.len(), joint.len()));
            joint.push(function);
            let is_indicator = basis.knots.len() == 2 && kind != GAP;
            let variance = dot(&basis.gram.times(&function), &function);
            self.add_term(kind, [if is_indicator { rarity(variance) } else { 1.0 }]);
        }
        self.numeric.push(Numeric { column, basis, joint, first, curves: 0..0 });
    }

    fn add_factor<'a>(
        &mut self,
        columns: Range<usize>,
        codes: &'a [i32],
        kind: usize,
        to: &mut Vec<Source<'a>>,
    ) {
        let (mut shares, first) = (vec![0.0; columns.len()], self.shape.len());
        let present = codes.iter().filter(|&&code| code >= 0).count();
        for &code in codes.iter().filter(|&&code| code > 0) {
            shares[code as usize - 1] += 1.0 / present as f64;
        }
        if columns.len() <= FEW_LEVELS {
            to.extend((1..=columns.len() as i32).map(|level| Source::Level(codes, level)));
            // A difference between two levels gets the variance of a lone indicator.
            let each = if columns.len() > 1 { 0.5 } else { 1.0 };
            let shape = shares.iter().map(|share| each * rarity(share * (1.0 - share)));
            self.add_term(kind, shape);
        }
        let gap = (present < codes.len()).then_some(self.shape.len());
        if gap.is_some() {
            to.push(Source::Level(codes, -1));
            self.add_term(GAP, [1.0]);
        }
        self.factors.push(Factor { columns, first, gap, shares });
    }

    fn fill_joint(&mut self, sources: &[Source]) {
        let mut joint = Buffer::zeros(self.rows * sources.len());
        parallel::each(
            joint.chunks_mut(self.rows).zip(sources),
            |(values, source)| match *source {
                Source::Function(variable, at) => {
                    let Numeric { basis, joint, .. } = &self.numeric[variable];
                    basis.places.evaluate(&joint[at], values.iter_mut(), |to, value| *to = value);
                }
                Source::Level(codes, level) => {
                    let values = values.iter_mut().zip(codes);
                    values.for_each(|(to, &code)| *to = f32::from(code.max(-1) == level));
                }
            },
        );
        (self.joint, self.joint_width) = (joint, sources.len());
    }

    fn add_curves(&mut self) {
        for at in 0..self.numeric.len() {
            let (first, count) = (self.shape.len(), self.numeric[at].basis.curves.len());
            self.add_term(BEND, [1.0, 0.3].into_iter().take(count));
            self.add_term(WIGGLE, (2..count).map(|degree| (2.0 / degree as f64).powi(2)));
            self.numeric[at].curves = first..self.shape.len();
        }
    }

    fn add_sparse(&mut self, x: &Columns, rare: &[usize]) {
        let mut place = vec![None; x.width()];
        let mut add = |design: &mut Self, kind: usize, column: usize| {
            place[column] = Some(design.sparse.len());
            design.sparse.push(Sparse { column, ..Sparse::default() });
            design.add_term(kind, [1.0]);
        };
        let mut is_level = vec![false; x.width()];
        for at in 0..self.factors.len() {
            let columns = self.factors[at].columns.clone();
            is_level[columns.clone()].fill(true);
            if columns.len() > FEW_LEVELS {
                self.factors[at].first = self.shape.len();
                self.kinds.push(Kind { terms: Vec::new(), expected: EXPECTED[RARE] });
                columns.for_each(|column| add(self, self.kinds.len() - 1, column));
            }
        }
        rare.iter()
            .filter(|&&column| !is_level[column])
            .for_each(|&column| add(self, RARE, column));
        let (wanted, sparse) = (|column: usize| place[column].is_some(), &mut self.sparse);
        x.each_entry(wanted, |_, column, value| {
            let size = &mut sparse[place[column].unwrap_or_default()].size;
            *size = size.max(value.abs());
        });
        let mut entries = 0.0;
        x.each_entry(wanted, |row, column, value| {
            let own = &mut sparse[place[column].unwrap_or_default()];
            own.entries.push((row as u32, (value / own.size) as f32));
            entries += f64::from(!is_level[column]) * (value / own.size).powi(2);
        });
        self.kinds[RARE].expected /= (entries / self.rows as f64 / 3.0).max(1.0);
    }

    pub fn outnumbers_rows(&self) -> bool {
        self.numeric.len() > self.rows
    }

    pub(super) fn first_sparse(&self) -> usize {
        self.shape.len() - self.sparse.len()
    }

    /// The coefficients of the `rare` columns that are fitted from their entries.
    pub fn coefficients_of(&self, rare: &[usize]) -> Vec<usize> {
        let is_rare = |&at: &usize| rare.binary_search(&self.sparse[at].column).is_ok();
        (0..self.sparse.len()).filter(is_rare).map(|at| self.first_sparse() + at).collect()
    }

    /// By row: the sum of the `chosen` terms, which come from [`Self::coefficients_of`].
    pub fn sum_of(&self, chosen: &[usize], coefficients: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.rows];
        for &at in chosen {
            for &(row, value) in &self.sparse[at - self.first_sparse()].entries {
                sums[row as usize] += coefficients[at] * f64::from(value);
            }
        }
        sums
    }

    /// The coefficients that start with a wide prior, so that no typing error anchors a line.
    pub(super) fn extremes(&self) -> impl Iterator<Item = usize> {
        self.kinds[EXTREME].terms.iter().map(|term| term.start)
    }

    /// The member with these coefficients, which go by score.
    pub fn member(&self, coefficients: &[Vec<f64>]) -> Additive {
        let mut saved = Additive { scores: coefficients.len(), ..Additive::default() };
        let mut add_curve = |column, centre, factor, knots: &[f64], values: Vec<f64>| {
            saved.columns.push(column);
            saved.centre.push(centre);
            saved.factor.push(factor);
            saved.sizes.push(knots.len());
            saved.knots.extend(knots);
            saved.values.extend(values);
        };
        for numeric in &self.numeric {
            let Basis { centre, factor, knots, .. } = &numeric.basis;
            let values = coefficients.iter().flat_map(|coefficients| {
                let values = numeric.function(coefficients);
                (0..knots.len()).chain([MISSING]).map(move |at| values[at])
            });
            add_curve(numeric.column, *centre, *factor, knots, values.collect());
        }
        let mut linear = Linear::default();
        let mut add_line = |column: usize, at: usize, size: f64| {
            linear.columns.push(column);
            linear.limits.push(size);
            let per_unit = if size > 1e-300 { 1.0 / size } else { 0.0 };
            linear.coefficients.extend(coefficients.iter().map(|all| all[at] * per_unit));
        };
        for factor in &self.factors {
            let values = coefficients.iter().flat_map(|all| [0.0, factor.missing(all)]);
            add_curve(factor.columns.start, 0.0, 0.0, &[0.0], values.collect());
            for (column, at) in factor.columns.clone().zip(factor.first..self.joint_width) {
                add_line(column, at, 1.0);
            }
        }
        for (sparse, at) in self.sparse.iter().zip(self.first_sparse()..) {
            add_line(sparse.column, at, sparse.size);
        }
        Additive { linear, ..saved }
    }

    /// Six for each column: see [`Basis::quantiles`]. A sparse column is taken to be mostly zero.
    pub fn quantiles(&self) -> Vec<f64> {
        let mut all = vec![[0.0; 6]; self.columns];
        for Sparse { column, size, entries } in &self.sparse {
            let values = entries.iter().map(|entry| size * f64::from(entry.1));
            (all[*column][0], all[*column][5]) =
                values.fold((0.0, 0.0), |(low, high), x| (x.min(low), x.max(high)));
        }
        self.numeric.iter().for_each(|numeric| all[numeric.column] = numeric.basis.quantiles);
        all.into_flattened()
    }

    /// By column: the mean and variance over the rows of its effect. A factor's are at its first.
    pub fn moments(&self, coefficients: &[f64]) -> Vec<[f64; 2]> {
        let mut moments = vec![[0.0; 2]; self.columns];
        for (sparse, coefficient) in self.sparse.iter().zip(&coefficients[self.first_sparse()..]) {
            let effects = sparse.entries.iter().map(|entry| coefficient * f64::from(entry.1));
            let mean =
                |power| effects.clone().map(|x| x.powi(power)).sum::<f64>() / self.rows as f64;
            moments[sparse.column] = [mean(1), mean(2)];
        }
        for numeric in &self.numeric {
            let values = numeric.function(coefficients);
            let weighted = numeric.basis.gram.times(&values);
            moments[numeric.column] = [weighted.iter().sum(), dot(&weighted, &values)];
        }
        for Factor { columns, first, shares, .. } in &self.factors {
            let levels = || shares.iter().zip(&coefficients[*first..]);
            moments[columns.clone()].fill([0.0; 2]);
            moments[columns.start] =
                [1, 2].map(|power| levels().map(|(p, x)| p * x.powi(power)).sum());
        }
        moments.into_iter().map(|[mean, square]| [mean, (square - mean * mean).max(0.0)]).collect()
    }
}

impl Numeric {
    fn function(&self, coefficients: &[f64]) -> Function {
        let mut values = Function::default();
        let curves = self.basis.curves.iter().zip(&coefficients[self.curves.clone()]);
        let mut joint = coefficients[self.first..][..self.joint.len()].to_vec();
        // An isolated value is on the tail's line, or mistyped and level with its neighbour. Its few
        // rows cannot show more.
        if let [_, tail, others @ ..] = &mut joint[..] {
            for (by, extreme) in others.iter_mut().zip(&self.basis.extremes) {
                let most = if extreme.is_trusted { -*tail } else { *tail };
                *by = by.max(most.min(0.0)).min(most.max(0.0));
            }
        }
        for (function, &by) in self.joint.iter().zip(&joint).chain(curves) {
            add_scaled(&mut values, by, function);
        }
        values
    }
}

impl Factor {
    /// The effect of a missing level: that of the average one, if training had none.
    fn missing(&self, coefficients: &[f64]) -> f64 {
        let average = || dot(&self.shares, &coefficients[self.first..]);
        self.gap.map_or_else(average, |at| coefficients[at])
    }
}
