//! The outputs of rows in which one part is that of another row.

use super::entries::{Design, Entry, Parts, Reader, take_part};
use super::evaluator::Evaluator;
use super::unfolded::{State, Unfolded};
use crate::error::{Result, check_memory, require};
use crate::linalg::prefetch;
use crate::model::Model;
use crate::parallel::{self, Threads};
use crate::real::{Real, vectorised};

pub struct Replacement<'a> {
    pub rows: &'a Design<'a>,
    /// Where the new values come from, if not from `rows`.
    pub donors: Option<&'a Design<'a>>,
    pub parts: &'a Parts,
    /// The parts below this one are replaced, one at a time.
    pub replaced: u32,
    /// For each change in turn, the donor of each row.
    pub from: &'a [u32],
}

/// Rows that a thread takes at a time.
const RUN: usize = 32;

impl Replacement<'_> {
    /// Writes the outputs by part, then by change, then by row.
    pub fn outputs(&self, model: &Model, threads: usize, result: &mut [f64]) -> Result<()> {
        let (rows, donors) = (self.rows.x.rows(), self.donors.unwrap_or(self.rows).x.rows());
        let size = self.replaced as usize * self.from.len() * model.centre.len();
        let sized = size > 0 && result.len() == size && self.from.len().is_multiple_of(rows);
        let known = self.from.iter().all(|&donor| (donor as usize) < donors);
        require(sized && known, "Each row needs a donor.")?;
        check_memory(8.0 * size as f64)?;
        match super::is_single(model) {
            true => self.run(&Unfolded::<f32>::new(model)?, threads, result),
            false => self.run(&Unfolded::<f64>::new(model)?, threads, result),
        }
    }

    fn run<T: Real>(&self, model: &Unfolded<T>, threads: usize, result: &mut [f64]) -> Result<()> {
        let work = model.work() * (result.len() / model.outputs()) as f64;
        Threads::for_work(threads, work).run(|| self.write(model, result))
    }

    fn write<T: Real>(&self, model: &Unfolded<T>, result: &mut [f64]) -> Result<()> {
        let reader = Reader::new(model, self.rows, self.parts)?;
        let others = self.donors.map(|all| Reader::new(model, all, self.parts)).transpose()?;
        let donors = others.as_ref().unwrap_or(&reader).all(|part| part < self.replaced)?;
        let (count, width) = (self.rows.x.rows(), model.outputs());
        let per_row = result.len() / count;
        let mut by_row = vec![0.0; result.len()];

        let fill = |evaluator: &mut Evaluator<T>, (run, target): (usize, &mut [f64])| {
            let range = run * RUN..run * RUN + target.len() / per_row;
            let (rows, mut sum) = (reader.read(range.clone(), |_| true), Sum::new(model));
            // Where each result is among the evaluator's. Most changes to sparse data are none.
            let mut places = Vec::with_capacity(target.len() / width);
            evaluator.clear();
            for donors_of_run in self.from.chunks(count).map(|from| &from[range.clone()]) {
                donors_of_run.iter().for_each(|&donor| prefetch(donors.row(donor as usize)));
            }
            vectorised!(for (at, row) in range.enumerate() {
                let (mut entries, unchanged) = (rows.row(at), evaluator.count());
                let from = self.from[row..].iter().step_by(count);
                let mut given: Vec<_> = from.map(|&donor| donors.row(donor as usize)).collect();
                evaluator.push(sum.start(entries));
                for part in 0..self.replaced {
                    let (own, mut removed) = (take_part(&mut entries, part), false);
                    for donor in &mut given {
                        let new = take_part(donor, part);
                        if new == own {
                            places.push(unchanged);
                            continue;
                        }
                        if !std::mem::replace(&mut removed, true) {
                            sum.leave_out(own);
                        }
                        places.push(evaluator.count());
                        evaluator.push(sum.with(new));
                    }
                }
            });
            let (outputs, _) = evaluator.finish();
            for (target, place) in target.chunks_exact_mut(width).zip(places) {
                target.copy_from_slice(&outputs[place * width..][..width]);
            }
        };
        let runs = by_row.chunks_mut(RUN * per_row).enumerate();
        parallel::each_with(parallel::available(), runs, || Evaluator::new(model), fill);
        parallel::each(result.chunks_mut(count * width).enumerate(), |(change, result)| {
            for (target, row) in result.chunks_mut(width).zip(by_row.chunks(per_row)) {
                target.iter_mut().zip(&row[change * width..]).for_each(|(to, &from)| *to = from);
            }
        });
        Ok(())
    }
}

/// A row's state as a sum of terms, kept with its rounding error. Taking a term out then leaves no
/// trace of it: rows that become alike tie exactly, and a wild value does not swamp the others.
struct Sum<'a, T> {
    model: &'a Unfolded<'a, T>,
    whole: [State<T>; 2],
    rest: [State<T>; 2],
    term: State<T>,
}

impl<'a, T: Real> Sum<'a, T> {
    fn new(model: &'a Unfolded<'a, T>) -> Self {
        let pair = || [model.zero(), model.zero()];
        Self { model, whole: pair(), rest: pair(), term: model.zero() }
    }

    /// Takes up a row, and gives its state.
    #[inline(always)]
    fn start(&mut self, entries: &[Entry]) -> &State<T> {
        self.whole[0].copy(&self.model.origin);
        self.whole[1].clear();
        for part in entries.chunk_by(|a, b| a.part == b.part) {
            self.model.write_term(part, &mut self.term);
            accumulate(&mut self.rest, &self.whole, 1.0, &self.term);
            std::mem::swap(&mut self.rest, &mut self.whole);
        }
        self.term.combine(&self.whole[0], 1.0, &self.whole[1]);
        &self.term
    }

    #[inline(always)]
    fn leave_out(&mut self, part: &[Entry]) {
        self.model.write_term(part, &mut self.term);
        accumulate(&mut self.rest, &self.whole, -1.0, &self.term);
    }

    /// The state with `part` in place of what was left out.
    #[inline(always)]
    fn with(&mut self, part: &[Entry]) -> &State<T> {
        #[inline(always)]
        fn round<F: Real>(terms: &mut [F], sums: &[F], errors: &[F]) {
            for ((term, &sum), &error) in terms.iter_mut().zip(sums).zip(errors) {
                let (sum, lost) = two_sum(sum, *term);
                *term = sum + (error + lost);
            }
        }
        self.model.write_term(part, &mut self.term);
        let [sum, error] = &self.rest;
        round(&mut self.term.sums, &sum.sums, &error.sums);
        round(&mut self.term.direct, &sum.direct, &error.direct);
        &self.term
    }
}

/// Writes a sum and its error, with `sign` times `term` added.
#[inline(always)]
fn accumulate<T: Real>(to: &mut [State<T>; 2], from: &[State<T>; 2], sign: f64, term: &State<T>) {
    #[inline(always)]
    fn add<F: Real>(to: [&mut [F]; 2], from: [&[F]; 2], sign: F, terms: &[F]) {
        let [sums, errors] = to;
        let old = from[0].iter().zip(from[1]).zip(terms);
        for ((sum, error), ((&old, &carried), &term)) in sums.iter_mut().zip(errors).zip(old) {
            let (rounded, lost) = two_sum(old, sign * term);
            (*sum, *error) = (rounded, carried + lost);
        }
    }
    let ([sum, error], [old, carried]) = (to, from);
    add([&mut sum.sums, &mut error.sums], [&old.sums, &carried.sums], T::of(sign), &term.sums);
    add([&mut sum.direct, &mut error.direct], [&old.direct, &carried.direct], sign, &term.direct);
}

/// Knuth's: the rounded sum, and exactly what rounding lost.
#[inline(always)]
fn two_sum<F: Real>(a: F, b: F) -> (F, F) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}
