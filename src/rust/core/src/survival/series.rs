//! Takes many jumps of the Aalen-Johansen product at once, so that a row's cost does not grow with
//! the number of events.
//!
//! The product over a run of jumps is a power series in a row's relative risks, whose coefficients
//! all rows share. If the run holds a total hazard of h for that row, its terms of degree d add up
//! to at most (2h)^d / d!. So a few terms give it to [`TOLERANCE`] times 2h when h is small. Runs
//! are kept in a binary tree, and rows take the longest ones that are small enough for them.

use super::baseline::Baseline;
use super::states::{Chain, Risks, Stepper};
use crate::interrupt;
use crate::linalg::{Layout, Write, multiply};
use crate::real::{add_scaled, larger, largest_size, vectorised};
use std::collections::HashMap;
use std::ops::Range;

const TOLERANCE: f64 = 1e-11;
const DEGREES: Range<usize> = 3..9;
const MOST_TERMS: usize = 500;
/// Strata with fewer jumps are taken one jump at a time.
const MANY_JUMPS: usize = 512;
/// The powers of risks and hazards up to this size cannot overflow.
const LARGEST: f64 = 1e13;
/// A row with less than this left in states that can be left has finished.
const SPENT: f64 = 1e-18;
/// Rows whose hazards are summed side by side.
const LANES: usize = 64;

/// The products of powers of the causes' risks, by rising degree. Term 1 + k is risk k alone.
struct Terms {
    /// By term but the first: an earlier term, and the cause by whose risk it is multiplied.
    factors: Vec<(usize, usize)>,
    /// By term: its product with each term in turn, for as long as the degree allows.
    products: Vec<Vec<usize>>,
}

impl Terms {
    fn new(causes: usize, degree: usize) -> Self {
        let (mut all, mut factors, mut next) = (vec![Vec::new()], Vec::new(), 0);
        // A term is the sorted list of its causes.
        while all[next].len() < degree {
            for cause in all[next].last().copied().unwrap_or(0)..causes {
                all.push([&all[next][..], &[cause]].concat());
                factors.push((next, cause));
            }
            next += 1;
        }
        let index: HashMap<&Vec<usize>, usize> = all.iter().zip(0..).collect();
        let product = |a: &[usize], b: &[usize]| {
            let mut both = [a, b].concat();
            both.sort_unstable();
            index.get(&both).copied()
        };
        let products = all.iter().map(|a| all.iter().map_while(|b| product(a, b)).collect());
        Self { factors, products: products.collect() }
    }

    fn count(&self) -> usize {
        self.products.len()
    }

    fn add_product(&self, target: &mut [f64], left: &[f64], right: &[f64]) {
        for (products, &factor) in self.products.iter().zip(right).filter(|pair| *pair.1 != 0.0) {
            products.iter().zip(left).for_each(|(&term, value)| target[term] += factor * value);
        }
    }
}

struct Run {
    jumps: Range<usize>,
    /// By cause: the sum of those jumps.
    hazard: Vec<f64>,
    /// By transient state, then destination, then term. After the states, the last destination is
    /// the time spent in the first state since the jump before the run.
    matrix: Vec<f64>,
    halves: Option<Box<[Run; 2]>>,
}

struct Builder<'a> {
    baseline: &'a Baseline,
    chain: &'a Chain,
    terms: &'a Terms,
}

/// The time of the jump before this one in its stratum, or zero.
fn time_before(baseline: &Baseline, jump: usize) -> f64 {
    let earlier = jump.checked_sub(1).filter(|&at| baseline.stratum[at] == baseline.stratum[jump]);
    earlier.map_or(0.0, |at| baseline.time[at])
}

impl Builder<'_> {
    fn cell(&self, source: usize, destination: usize) -> Range<usize> {
        let first = (source * (self.chain.moves.states + 1) + destination) * self.terms.count();
        first..first + self.terms.count()
    }

    fn zeros(&self) -> Vec<f64> {
        vec![0.0; self.cell(self.chain.transient.len(), 0).start]
    }

    /// The matrix of the jumps at one time.
    fn single(&self, tied: Range<usize>) -> Vec<f64> {
        let (Self { baseline, chain, .. }, mut matrix) = (self, self.zeros());
        for (source, &state) in chain.transient.iter().enumerate() {
            matrix[self.cell(source, state).start] = 1.0;
            if state == 0 {
                matrix[self.cell(source, chain.moves.states).start] =
                    baseline.time[tied.start] - time_before(baseline, tied.start);
            }
        }
        for jump in tied {
            let (cause, hazard) = (baseline.cause[jump], baseline.log_hazard[jump].exp());
            let Some((from, to)) = chain.ends(cause) else { continue };
            let source = chain.transient.partition_point(|&state| state < from);
            // The series of exp(-h), or only its first two terms.
            let (mut value, last) = (1.0, if chain.exponential { self.terms.count() } else { 2 });
            for degree in 1..last {
                value *= -hazard / degree as f64;
                matrix[self.cell(source, from)][cause + degree] += value;
                matrix[self.cell(source, to)][cause + degree] -= value;
            }
        }
        matrix
    }

    fn compose(&self, first: &[f64], second: &[f64]) -> Vec<f64> {
        let (transient, mut both) = (&self.chain.transient, self.zeros());
        for source in 0..transient.len() {
            for destination in 0..=self.chain.moves.states {
                let cell = self.cell(source, destination);
                let target = &mut both[cell.clone()];
                if !transient.contains(&destination) {
                    target.copy_from_slice(&first[cell]);
                }
                for (via, &state) in transient.iter().enumerate() {
                    let (there, onward) = (self.cell(source, state), self.cell(via, destination));
                    self.terms.add_product(target, &first[there], &second[onward]);
                }
            }
        }
        both
    }

    fn run(&self, jumps: Range<usize>) -> Run {
        interrupt::check();
        let (baseline, mut hazard) = (self.baseline, vec![0.0; self.baseline.causes()]);
        let times = &baseline.time[jumps.clone()];
        let middle = jumps.start + times.partition_point(|&time| time < times[times.len() / 2]);
        // A shorter run would cost a row more than its jumps do.
        let shortest = (self.cell(self.chain.transient.len(), 0).start / 8).max(16);
        if jumps.len() > shortest && middle > jumps.start {
            let halves = Box::new([self.run(jumps.start..middle), self.run(middle..jumps.end)]);
            halves.iter().for_each(|half| add_scaled(&mut hazard, 1.0, &half.hazard));
            let matrix = self.compose(&halves[0].matrix, &halves[1].matrix);
            return Run { jumps, hazard, matrix, halves: Some(halves) };
        }
        jumps.clone().for_each(|at| hazard[baseline.cause[at]] += baseline.log_hazard[at].exp());
        let singles = baseline.by_time(jumps.clone()).map(|tied| self.single(tied));
        let matrix = singles.reduce(|all, next| self.compose(&all, &next)).unwrap_or_default();
        Run { jumps, hazard, matrix, halves: None }
    }
}

pub struct Series {
    terms: Terms,
    /// The most hazard that a run may hold for a row.
    reach: f64,
    strata: HashMap<u32, Run>,
}

/// By term, then row: its value at the row's risks. Those are capped at [`LARGEST`].
pub struct Powers(Vec<f64>);

impl Series {
    /// None if there are too few jumps to need it, or too many causes for it to help.
    pub fn new(baseline: &Baseline, chain: &Chain) -> Option<Self> {
        let causes = baseline.causes();
        let count = |degree| (1..=degree).fold(1, |count, at| count * (causes + at) / at);
        let degree = DEGREES.take_while(|&degree| count(degree) <= MOST_TERMS).last()?;
        let large = baseline.stratum.chunk_by(|a, b| a == b).filter(|all| all.len() >= MANY_JUMPS);
        let large: Vec<u32> = large.map(|all| all[0]).collect();
        let terms = (!large.is_empty()).then(|| Terms::new(causes, degree))?;
        let builder = Builder { baseline, chain, terms: &terms };
        let tree = |stratum| (stratum, builder.run(baseline.jumps_of(stratum)));
        let strata = large.into_iter().map(tree).collect();
        let factorial = (1..=degree + 1).product::<usize>() as f64;
        Some(Self { terms, reach: 0.5 * (TOLERANCE * factorial).powf(1.0 / degree as f64), strata })
    }

    pub fn powers(&self, risks: &[Risks]) -> Powers {
        let rows = risks[0].scores.len();
        let mut values = vec![1.0; rows];
        values.extend(risks.iter().flat_map(|own| &own.scores).map(|at| at.exp().min(LARGEST)));
        values.resize(self.terms.count() * rows, 0.0);
        for (&(term, cause), at) in self.terms.factors.iter().zip(1..).skip(risks.len()) {
            let (known, next) = values.split_at_mut(at * rows);
            let factors = known[term * rows..].iter().zip(&known[(1 + cause) * rows..]);
            next[..rows].iter_mut().zip(factors).for_each(|(value, (a, b))| *value = a * b);
        }
        Powers(values)
    }

    pub fn advance(&self, stratum: u32, jumps: Range<usize>, powers: &Powers, at: &mut Stepper) {
        match self.strata.get(&stratum) {
            Some(run) => self.visit(run, &jumps, powers, at),
            None => at.step(jumps),
        }
    }

    fn visit(&self, run: &Run, jumps: &Range<usize>, powers: &Powers, stepper: &mut Stepper) {
        let shared = run.jumps.start.max(jumps.start)..run.jumps.end.min(jumps.end);
        if shared.is_empty() {
            return;
        }
        if shared == run.jumps {
            match most_hazard(run, powers, stepper) {
                None => return,
                Some(hazard) if hazard <= self.reach => return self.take(run, powers, stepper),
                Some(_) => {}
            }
        }
        match &run.halves {
            Some(halves) => halves.iter().for_each(|half| self.visit(half, jumps, powers, stepper)),
            None => stepper.step(shared),
        }
    }

    fn take(&self, run: &Run, powers: &Powers, stepper: &mut Stepper) {
        let (baseline, chain) = (stepper.baseline, stepper.chain);
        let (rows, terms, states) = (stepper.area.len(), self.terms.count(), chain.moves.states);
        let cells = run.matrix.len() / terms;
        let mut chances = vec![0.0; cells * rows];
        multiply(
            Layout::RowMajor.view_mut(&mut chances, cells, rows),
            Write::Replace,
            Layout::RowMajor.view(&run.matrix, cells, terms),
            Layout::RowMajor.view(&powers.0, terms, rows),
        );
        stepper.wait_until(time_before(baseline, run.jumps.start));
        stepper.now = baseline.time[run.jumps.end - 1];
        let mut sources = Vec::with_capacity(chain.transient.len() * rows);
        for &state in &chain.transient {
            sources.extend(stepper.shares[state * rows..][..rows].iter_mut().map(std::mem::take));
        }
        let by_source = sources.chunks_exact(rows).zip(chances.chunks_exact((states + 1) * rows));
        vectorised!(for (source, chances) in by_source {
            let targets = stepper.shares.chunks_exact_mut(rows).chain([&mut stepper.area[..]]);
            for (target, chances) in targets.zip(chances.chunks_exact(rows)) {
                for ((target, share), chance) in target.iter_mut().zip(source).zip(chances) {
                    *target += share * chance;
                }
            }
        });
    }
}

/// The most hazard that `run` holds for a row that has not finished, if there is one. The others
/// lose what they have left, since the series may diverge for them.
fn most_hazard(run: &Run, powers: &Powers, stepper: &mut Stepper) -> Option<f64> {
    let (rows, transient) = (stepper.area.len(), &stepper.chain.transient);
    let (shares, mut most) = (&mut *stepper.shares, None);
    vectorised!(for first in (0..rows).step_by(LANES) {
        let count = LANES.min(rows - first);
        let (mut left, mut own) = ([0.0; LANES], [0.0; LANES]);
        let (left, own) = (&mut left[..count], &mut own[..count]);
        for state in transient {
            let shares = &shares[state * rows + first..];
            left.iter_mut().zip(shares).for_each(|(left, &share)| *left = larger(*left, share));
        }
        for (cause, &hazard) in run.hazard.iter().enumerate() {
            for (own, &risk) in own.iter_mut().zip(&powers.0[(1 + cause) * rows + first..]) {
                *own += if larger(risk, hazard) < LARGEST { risk * hazard } else { f64::INFINITY };
            }
        }
        let spent = left.iter().filter(|&&left| left < SPENT).count();
        if spent > 0 {
            for row in (0..count).filter(|&row| left[row] < SPENT) {
                own[row] = 0.0;
                transient.iter().for_each(|state| shares[state * rows + first + row] = 0.0);
            }
        }
        if spent < count {
            most = Some(largest_size(own).max(most.unwrap_or(0.0)));
        }
    });
    most
}
