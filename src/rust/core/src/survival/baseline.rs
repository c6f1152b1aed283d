//! The Cox head's baseline hazard, and the step curves that follow from it.

use super::curves::{Hazard, State, Track, Walk};
use crate::error::{Result, intact};
use crate::real::{Real, add_scaled, largest_size, log_add, vectorised};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

/// A product of two exponentials of numbers within this size cannot overflow.
const MODEST: f64 = 300.0;

/// One entry for each jump of each cause's hazard, by stratum and then time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// By cause: the output at which the hazard is the baseline.
    pub centre: Vec<f64>,
    pub stratum: Vec<u32>,
    pub time: Vec<f64>,
    pub cause: Vec<usize>,
    pub log_hazard: Vec<f64>,
    #[serde(skip)]
    pub(crate) log_cumulative: OnceLock<Vec<f64>>,
}

impl Baseline {
    pub fn checked(self) -> Result<Self> {
        let lengths = [self.stratum.len(), self.cause.len(), self.log_hazard.len()];
        let holds = lengths == [self.time.len(); 3]
            && self.cause.iter().all(|&cause| cause < self.centre.len())
            && self.stratum.iter().zip(&self.time).is_sorted();
        intact(holds && !self.centre.is_empty(), "baseline").map(|()| self)
    }

    /// The logarithm of the sum of a single cause's `jumps`, in the stratum that starts at `first`.
    fn log_rise(&self, first: usize, jumps: &Range<usize>) -> f64 {
        let running = self.log_cumulative.get_or_init(|| {
            let mut running = self.log_hazard.clone();
            for jump in
                (1..running.len()).filter(|&jump| self.stratum[jump] == self.stratum[jump - 1])
            {
                running[jump] = log_add(running[jump - 1], running[jump]);
            }
            running
        });
        let end = running[jumps.end - 1];
        if jumps.start == first {
            return end;
        }
        match -(running[jumps.start - 1] - end).exp_m1() {
            share if share > 1e-6 => end + share.ln(),
            // The difference has cancelled.
            _ => self.log_hazard[jumps.clone()].iter().copied().fold(f64::NEG_INFINITY, log_add),
        }
    }
}

impl Hazard for Baseline {
    fn causes(&self) -> usize {
        self.centre.len()
    }

    fn outputs(&self) -> usize {
        self.centre.len()
    }

    fn scores(&self, outputs: &[f64], cause: usize) -> Vec<f64> {
        outputs.chunks_exact(self.causes()).map(|row| row[cause] - self.centre[cause]).collect()
    }

    fn walk(&self, outputs: &[f64], stratum: u32) -> Walk<'_> {
        let first = self.stratum.partition_point(|&other| other < stratum);
        let times = &self.time[first..self.stratum.partition_point(|&other| other <= stratum)];
        let risks: Vec<Risks> =
            (0..self.causes()).map(|cause| Risks::new(self.scores(outputs, cause))).collect();
        Box::new(move |from, to, track, state| {
            let passed = |time: f64| first + times.partition_point(|&jump| jump <= time);
            let jumps = passed(from)..passed(to);
            if risks.len() == 1 && track == Track::Nothing {
                if !jumps.is_empty() {
                    risks[0].add(self.log_rise(first, &jumps), &mut state.total);
                }
            } else {
                self.step_through(jumps, &risks, from.max(0.0)..to, track, state);
            }
        })
    }
}

impl Baseline {
    /// One cause survives a jump h with probability exp(-h), as in `survfit`. Competing causes take
    /// the Aalen-Johansen product of 1 - h, with h capped at one, so that all shares sum to one.
    fn step_through(
        &self,
        jumps: Range<usize>,
        risks: &[Risks],
        span: Range<f64>,
        track: Track,
        state: &mut State,
    ) {
        let mut alive: Vec<f64> = state.total.iter().map(|total| (-total).exp()).collect();
        let (mut all, mut own) = (vec![0.0; alive.len()], vec![0.0; alive.len()]);
        let (mut now, mut jump) = (span.start, jumps.start);
        for tied in self.time[jumps].chunk_by(|a, b| a == b) {
            all.fill(0.0);
            own.fill(0.0);
            for jump in jump..jump + tied.len() {
                let cause = self.cause[jump];
                risks[cause].add(self.log_hazard[jump], &mut all);
                if track == Track::Hazard(cause) || track == Track::Incidence(cause) {
                    risks[cause].add(self.log_hazard[jump], &mut own);
                }
            }
            vectorised!({
                let tracked = &mut state.tracked[..];
                match track {
                    Track::Nothing => {}
                    Track::Hazard(_) => add_scaled(tracked, 1.0, &own),
                    Track::Area => add_scaled(tracked, tied[0] - now, &alive),
                    Track::Incidence(_) => {
                        for (((share, alive), own), all) in
                            tracked.iter_mut().zip(&alive).zip(&own).zip(&all)
                        {
                            *share += alive * own / all.max(1.0);
                        }
                    }
                }
                let single = risks.len() == 1;
                for (alive, all) in alive.iter_mut().zip(&all) {
                    *alive *= if single { (-all).fast_exp() } else { (1.0 - all).max(0.0) };
                }
            });
            (now, jump) = (tied[0], jump + tied.len());
        }
        if track == Track::Area {
            add_scaled(&mut state.tracked, span.end - now, &alive);
        }
        for (total, alive) in state.total.iter_mut().zip(alive) {
            *total = total.max(-alive.ln());
        }
    }
}

struct Risks {
    scores: Vec<f64>,
    /// Their exponentials, if all are modest.
    relative: Option<Vec<f64>>,
}

impl Risks {
    fn new(scores: Vec<f64>) -> Self {
        let modest = largest_size(&scores) < MODEST;
        Self { relative: modest.then(|| scores.iter().map(|score| score.exp()).collect()), scores }
    }

    /// Adds each row's hazard for a baseline hazard of exp(`log_hazard`).
    fn add(&self, log_hazard: f64, totals: &mut [f64]) {
        match &self.relative {
            Some(relative) if log_hazard.abs() < MODEST => {
                vectorised!(add_scaled(totals, log_hazard.exp(), relative));
            }
            _ => {
                for (total, score) in totals.iter_mut().zip(&self.scores) {
                    *total += (score + log_hazard).min(2.0 * MODEST).exp();
                }
            }
        }
    }
}
