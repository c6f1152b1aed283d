//! Shapley values against a background: the mean over its rows of the values of a game, in which
//! each variable that joins turns the background row's value into the explained row's.

use super::entries::{Design, Parts, Reader, Rows};
use super::evaluator::Evaluator;
use super::game::{Game, Terms};
use super::unfolded::Unfolded;
use crate::error::{Result, check_memory, require};
use crate::interrupt;
use crate::linalg::Layout;
use crate::model::Model;
use crate::parallel::{self, Threads};
use crate::prediction::{Predictor, Query};
use crate::real::{Real, vectorised};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::ops::Range;

/// The number that is explained: one column of the outputs, or of a prediction from them.
pub struct Scale<'a> {
    pub prediction: Option<(&'a dyn Predictor, Query<'a>)>,
    pub columns: usize,
    pub column: usize,
}

impl Scale<'_> {
    fn values(&self, outputs: &[f64], strata: &[u32]) -> Result<Vec<f64>> {
        let rows = strata.len();
        let Some((predictor, query)) = self.prediction.as_ref().filter(|_| rows > 0) else {
            return Ok(outputs.iter().skip(self.column).step_by(self.columns).copied().collect());
        };
        let mut values = vec![0.0; rows * self.columns];
        let result = Layout::ColumnMajor.view_mut(&mut values, rows, self.columns);
        predictor.predict(outputs, &Query { rows, strata, paths: None, ..*query }, result)?;
        Ok(values[self.column * rows..][..rows].to_vec())
    }
}

pub struct Shapley<'a> {
    pub rows: &'a Design<'a>,
    pub background: &'a Design<'a>,
    /// The scale's value at each row of the two. These end every game, so the sums are exact.
    pub predicted: &'a [f64],
    pub reference: &'a [f64],
    pub parts: &'a Parts,
    /// The variables that each part is made from.
    pub variables: &'a [Vec<usize>],
    /// Designs of every pair of a row and a background row, the latter varying fastest.
    pub blends: &'a [Design<'a>],
    /// By part, for each subset of its variables but none and all, in order of bit mask: the blend
    /// in which just those have the explained row's values.
    pub blend_of: &'a [Vec<usize>],
    pub scale: Scale<'a>,
    /// How many orders to draw for each background row. Each is also played backwards.
    pub orders: usize,
    /// Games of up to this many players are solved exactly, and others when that costs no more.
    pub exact: usize,
    pub seed: u64,
}

/// The most players whose every coalition can be visited.
const MOST_EXACT: usize = 20;
/// About how many numbers the terms of a group of rows may hold.
const GROUP_NUMBERS: usize = 1 << 17;
/// States that are put on the scale together.
const BATCH: usize = 4096;

/// Coalitions that are with the evaluator.
struct Round {
    row: usize,
    background: usize,
    /// The variables, in the order in which they join.
    players: Vec<usize>,
    exact: bool,
}

impl Shapley<'_> {
    /// Writes the values row by row.
    pub fn values(&self, model: &Model, threads: usize, result: &mut [f64]) -> Result<()> {
        let (rows, others) = (self.rows.x.rows(), self.background.x.rows());
        let (width, parts) = (result.len() / rows, self.variables.len());
        let mut described = self.variables.iter().zip(self.blend_of);
        let sound = [self.predicted.len(), self.reference.len()] == [rows, others]
            && self.parts.count() <= parts
            && self.blend_of.len() == parts
            && described.all(|(variables, blends)| {
                variables.len() <= MOST_EXACT
                    && blends.len() == (1_usize << variables.len()).saturating_sub(2)
                    && variables.iter().all(|&variable| variable < width)
                    && blends.iter().all(|&blend| blend < self.blends.len())
            })
            && self.blends.iter().all(|blend| blend.x.rows() == rows * others)
            && self.scale.column < self.scale.columns
            && self.exact <= MOST_EXACT;
        require(sound && width > 0 && self.orders > 0, "The request for Shapley values is bad.")?;
        match super::is_single(model) {
            true => self.run(&Unfolded::<f32>::new(model)?, threads, result),
            false => self.run(&Unfolded::<f64>::new(model)?, threads, result),
        }
    }

    fn run<T: Real>(&self, model: &Unfolded<T>, threads: usize, result: &mut [f64]) -> Result<()> {
        let read = |design| Reader::new(model, design, self.parts);
        let (rows, background) = (read(self.rows)?, read(self.background)?.all(|_| true)?);
        let mut blends = Vec::new();
        for (at, blend) in self.blends.iter().enumerate() {
            blends.push(read(blend)?.all(|part| self.blend_of[part as usize].contains(&at))?);
        }
        let width = result.len() / self.predicted.len();
        // Rows go in groups, which share the work on each background row and stay in cache.
        let terms: usize = self.blend_of.iter().map(|blends| 1 + blends.len()).sum();
        let numbers = terms * (model.origin.sums.len() + model.outputs());
        let group =
            (GROUP_NUMBERS / numbers).min(self.predicted.len() / (4 * threads.max(1))).clamp(1, 16);
        check_memory(8.0 * (threads * (group + 2) * numbers) as f64)?;
        let work = model.work() * (2 * self.orders * self.reference.len()) as f64;
        let outcomes = Threads::for_work(threads, work * result.len() as f64).run(|| {
            parallel::map(result.chunks_mut(group * width).enumerate(), |(at, values)| {
                let range = at * group..at * group + values.len() / width;
                let own = rows.read(range.clone(), |_| true);
                self.explain(model, (range, &own), &background, &blends, values)
            })
        });
        outcomes.into_iter().collect()
    }

    fn explain<T: Real>(
        &self,
        model: &Unfolded<T>,
        (rows, entries): (Range<usize>, &Rows),
        background: &Rows,
        blends: &[Rows],
        values: &mut [f64],
    ) -> Result<()> {
        let mut game = Game::new(model, self.variables, self.blend_of, values.len() / rows.len());
        let (mut evaluator, mut rounds) = (Evaluator::new(model), Vec::new());
        let mut terms: Vec<Terms<T>> = rows.clone().map(|_| Terms::default()).collect();
        for (at, terms) in terms.iter_mut().enumerate() {
            vectorised!(terms.set(model, entries.row(at)));
        }
        let others = self.reference.len();
        values.fill(0.0);
        for (other, row) in (0..others).flat_map(|other| rows.clone().map(move |row| (other, row)))
        {
            if row == rows.start {
                interrupt::check();
                vectorised!(game.set_background(background.row(other)));
            }
            let own = &terms[row - rows.start];
            let mut players = vectorised!(game.set_row(own, blends, row * others + other));
            let count = players.len();
            let cheap = count <= MOST_EXACT && 1 << count <= 2 * self.orders * count;
            let exact = count <= self.exact.max(1) || cheap;
            // Every row draws the same orders, so its values do not depend on the other rows.
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed << 32 | other as u64);
            for order in 0..if exact { 1 } else { 2 * self.orders } {
                if exact {
                    vectorised!(game.play_all(&players, &mut evaluator));
                } else {
                    if order % 2 == 0 {
                        players.shuffle(&mut rng)
                    } else {
                        players.reverse()
                    }
                    vectorised!(game.play_in_order(&players, &mut evaluator));
                }
                rounds.push(Round { row, background: other, players: players.clone(), exact });
                if evaluator.count() >= BATCH {
                    self.settle(&rows, &mut rounds, &mut evaluator, values)?;
                }
            }
        }
        self.settle(&rows, &mut rounds, &mut evaluator, values)?;
        values.iter_mut().for_each(|value| *value /= others as f64);
        Ok(())
    }

    /// Adds each player's gains in the rounds played so far.
    fn settle<T: Real>(
        &self,
        rows: &Range<usize>,
        rounds: &mut Vec<Round>,
        evaluator: &mut Evaluator<T>,
        values: &mut [f64],
    ) -> Result<()> {
        let (outputs, strata) = evaluator.finish();
        let mut found = self.scale.values(outputs, strata)?.into_iter();
        let (mut worth, width) = (Vec::new(), values.len() / rows.len());
        for Round { row, background, players, exact } in rounds.drain(..) {
            let values = &mut values[(row - rows.start) * width..][..width];
            let steps = if exact { (1 << players.len()) - 1 } else { players.len() };
            worth.clear();
            worth.push(self.reference[background]);
            worth.extend(found.by_ref().take(steps.saturating_sub(1)));
            worth.push(self.predicted[row]);
            if exact {
                add_exact(&players, &worth, values);
            } else {
                for (&player, [before, after]) in players.iter().zip(worth.array_windows()) {
                    values[player] += (after - before) / (2 * self.orders) as f64;
                }
            }
        }
        evaluator.clear();
        Ok(())
    }
}

/// Shapley's formula, from the worth of each coalition in order of bit mask.
fn add_exact(players: &[usize], worth: &[f64], values: &mut [f64]) {
    let count = players.len();
    // The chance that a given coalition of each size is what comes before a player.
    let mut chance = vec![1.0 / count as f64; count];
    (1..count)
        .for_each(|size| chance[size] = chance[size - 1] * size as f64 / (count - size) as f64);
    for (bit, &player) in players.iter().enumerate() {
        let without = (0..1_usize << count).filter(|mask| mask >> bit & 1 == 0);
        let gain = |mask: usize| worth[mask | 1 << bit] - worth[mask];
        values[player] +=
            without.map(|mask| chance[mask.count_ones() as usize] * gain(mask)).sum::<f64>();
    }
}
