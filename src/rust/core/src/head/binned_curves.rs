//! The predictions of every head that cuts time into intervals.

use super::SavedHead;
use super::binned::{Rule, interval_of, overlap};
use super::saved::part;
use crate::error::Result;
use crate::prediction::Predictor;
use crate::real::{Real, add_scaled, clamp, fast_ln, vectorised};
use crate::survival::curves::Curves;
use crate::survival::grid::Grid;
use crate::survival::hazard::{Hazard, State, Track, Walk};
use std::marker::PhantomData;

/// Curves with a constant hazard within each interval, and none outside them.
struct Stepped<R> {
    grid: Grid,
    levels: Vec<f64>,
    rule: PhantomData<R>,
}

pub fn restore<R: Rule>(saved: &SavedHead) -> Result<Box<dyn Predictor>> {
    let saved = part(&saved.grid, "grid")?;
    let (grid, levels) = (Grid::restore(&saved)?, saved.levels);
    Ok(Box::new(Curves(Stepped::<R> { grid, levels, rule: PhantomData })))
}

impl<R: Rule> Stepped<R> {
    fn hazards(&self, outputs: &[f64]) -> (Vec<f64>, usize) {
        let rows = outputs.len() / self.grid.outputs();
        let mut values = vec![0.0; rows * self.grid.cells()];
        self.grid.logits(outputs, &self.levels, &mut values);
        vectorised!(for value in &mut values {
            *value = clamp(*value, -f64::LIMIT, f64::LIMIT);
        });
        R::hazards_from_logits(&mut values, self.grid.causes, rows);
        (values, rows)
    }
}

impl<R: Rule> Hazard for Stepped<R> {
    fn causes(&self) -> usize {
        self.grid.causes
    }

    fn outputs(&self) -> usize {
        self.grid.outputs()
    }

    /// The output itself when effects are constant, else the log cumulative hazard averaged over
    /// the cuts. The last is left out, as hardly anyone is at risk there.
    fn scores(&self, outputs: &[f64], cause: usize) -> Vec<f64> {
        if self.outputs() == self.causes() {
            return outputs.chunks_exact(self.causes()).map(|row| row[cause]).collect();
        }
        let (hazards, rows) = self.hazards(outputs);
        let (mut totals, mut scores) = (vec![1e-300; rows], vec![0.0; rows]);
        let cuts = (self.grid.intervals() - 1).max(1);
        let share = 1.0 / cuts as f64;
        let own = hazards.chunks_exact(rows).skip(cause).step_by(self.causes());
        vectorised!(for hazards in own.take(cuts) {
            for ((total, score), hazard) in totals.iter_mut().zip(&mut scores).zip(hazards) {
                *total += hazard;
                *score += share * fast_ln(*total);
            }
        });
        scores
    }

    fn walk(&self, outputs: &[f64], _: u32) -> Walk<'_> {
        let (grid, (hazards, rows)) = (&self.grid, self.hazards(outputs));
        Box::new(move |from, to, track, state| {
            let (start, end) = (grid.position(from), grid.position(to));
            if let Track::Rate(cause) = track {
                let interval = interval_of(end);
                state.tracked.fill(0.0);
                if (grid.start(0)..=grid.start(grid.intervals())).contains(&to) {
                    let own = &hazards[(interval * grid.causes + cause) * rows..];
                    add_scaled(&mut state.tracked, 1.0 / grid.width(interval), own);
                }
                return;
            }
            wait(to.min(grid.start(0)) - from.max(0.0), track, state);
            for interval in start as usize..end.ceil() as usize {
                let cells = &hazards[interval * grid.causes * rows..][..grid.causes * rows];
                let share = overlap(start, end, interval as f64);
                track_interval(cells, share, grid.width(interval), track, state);
                vectorised!(for hazards in cells.chunks_exact(rows) {
                    add_scaled(&mut state.total, share, hazards);
                });
            }
            wait(to - from.max(grid.start(grid.intervals())), track, state);
        })
    }
}

/// Passes a length of time that has no hazard.
fn wait(length: f64, track: Track, state: &mut State) {
    if track == Track::Area && length > 0.0 {
        for (area, total) in state.tracked.iter_mut().zip(&state.total) {
            *area += length * (-total).fast_exp();
        }
    }
}

/// Adds what `share` of one interval brings to the tracked quantity.
fn track_interval(cells: &[f64], share: f64, width: f64, track: Track, state: &mut State) {
    let rows = state.total.len();
    let cause = match track {
        Track::Nothing | Track::Rate(_) | Track::States => return,
        Track::Hazard(cause) => {
            return add_scaled(&mut state.tracked, share, &cells[cause * rows..]);
        }
        Track::Incidence(cause) => Some(cause),
        Track::Area => None,
    };
    for (row, (tracked, total)) in state.tracked.iter_mut().zip(&state.total).enumerate() {
        let hazard = (share * cells[row..].iter().step_by(rows).sum::<f64>()).max(1e-300);
        let mean_survival = (-total).fast_exp() * -(-hazard).exp_m1() / hazard;
        *tracked += mean_survival * share * cause.map_or(width, |cause| cells[cause * rows + row]);
    }
}
