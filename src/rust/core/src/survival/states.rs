//! The Aalen-Johansen product: how the jumps of a baseline move probability between states.
//!
//! Competing risks are the chain in which every cause leaves the first state, for one of its own.

use super::baseline::Baseline;
use crate::interrupt;
use crate::labels::Transitions;
use crate::real::{Real, add_scaled, larger, largest_size, vectorised};
use std::ops::Range;

/// A product of two exponentials of numbers within this size cannot overflow.
pub const MODEST: f64 = 300.0;

pub struct Chain {
    pub moves: Transitions,
    /// The states that can be left, in order.
    pub transient: Vec<usize>,
    /// A single cause survives a jump h with probability exp(-h), as in `survfit`. Otherwise it is
    /// 1 - h, with the sum of h out of a state capped at one, so that all shares sum to one.
    pub exponential: bool,
}

impl Chain {
    pub fn new(baseline: &Baseline) -> Self {
        let causes = baseline.causes();
        let competing = || Transitions {
            states: causes + 1,
            from: vec![0; causes],
            to: (1..=causes).collect(),
        };
        let moves = baseline.transitions.clone().unwrap_or_else(competing);
        let transient = (0..moves.states).filter(|state| moves.from.contains(state)).collect();
        Self { moves, transient, exponential: causes == 1 && baseline.transitions.is_none() }
    }

    /// The state that a cause leaves and the one it enters, unless they are the same.
    pub fn ends(&self, cause: usize) -> Option<(usize, usize)> {
        Some((self.moves.from[cause], self.moves.to[cause])).filter(|(from, to)| from != to)
    }
}

/// Some rows' scores for one cause.
pub struct Risks {
    pub scores: Vec<f64>,
    /// Their exponentials, if all are modest.
    relative: Option<Vec<f64>>,
}

impl Risks {
    pub fn new(scores: Vec<f64>) -> Self {
        let relative = vectorised!({
            let mut values = scores.clone();
            values.iter_mut().for_each(|value| *value = value.fast_exp());
            (largest_size(&scores) < MODEST).then_some(values)
        });
        Self { scores, relative }
    }

    /// Adds each row's hazard for a baseline hazard of exp(`log_hazard`).
    pub fn add(&self, log_hazard: f64, totals: &mut [f64]) {
        match &self.relative {
            _ if log_hazard == f64::NEG_INFINITY => {}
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

/// Some rows on their way through time.
pub struct Stepper<'a> {
    pub baseline: &'a Baseline,
    pub chain: &'a Chain,
    risks: &'a [Risks],
    /// By state, then row: the probability of being there.
    pub shares: &'a mut [f64],
    /// By row: the time spent in the first state so far.
    pub area: Vec<f64>,
    pub now: f64,
    /// By jump of one time, then row: its hazard, and then the probability that it moves.
    flows: Vec<f64>,
    /// By state, then row: the hazard of leaving it at one time.
    leaving: Vec<f64>,
}

impl<'a> Stepper<'a> {
    pub fn new(
        baseline: &'a Baseline,
        chain: &'a Chain,
        risks: &'a [Risks],
        shares: &'a mut [f64],
        now: f64,
    ) -> Self {
        let (area, leaving) = (vec![0.0; risks[0].scores.len()], vec![0.0; shares.len()]);
        Self { baseline, chain, risks, shares, area, now, flows: Vec::new(), leaving }
    }

    #[inline(always)]
    pub fn wait_until(&mut self, time: f64) {
        add_scaled(&mut self.area, time - self.now, self.shares);
        self.now = time;
    }

    pub fn step(&mut self, jumps: Range<usize>) {
        let baseline = self.baseline;
        for (tied, count) in baseline.by_time(jumps).zip(1u32..) {
            if count.is_multiple_of(1024) {
                interrupt::check();
            }
            vectorised!({
                self.wait_until(baseline.time[tied.start]);
                self.jump(tied);
            });
        }
    }

    #[inline(always)]
    fn jump(&mut self, tied: Range<usize>) {
        let Self { baseline, chain, risks, shares, flows, leaving, area, .. } = self;
        let rows = area.len();
        let of = |state: usize| state * rows..(state + 1) * rows;
        let moves = || {
            let ends = |jump: usize| Some((jump, chain.ends(baseline.cause[jump])?));
            tied.clone().filter_map(ends).enumerate()
        };
        flows.clear();
        flows.resize(tied.len() * rows, 0.0);
        for (at, (jump, (from, _))) in moves() {
            risks[baseline.cause[jump]].add(baseline.log_hazard[jump], &mut flows[of(at)]);
            add_scaled(&mut leaving[of(from)], 1.0, &flows[of(at)]);
        }
        for (at, (_, (from, _))) in moves() {
            let sources = shares[of(from)].iter().zip(&leaving[of(from)]);
            for (flow, (share, &all)) in flows[of(at)].iter_mut().zip(sources) {
                *flow *= share / larger(1.0, all);
            }
        }
        // Clearing each hazard as it is used keeps a state from being left twice.
        for (_, (_, (from, _))) in moves() {
            let sources = shares[of(from)].iter_mut().zip(&mut leaving[of(from)]);
            if chain.exponential {
                for (share, all) in sources {
                    *share *= (-std::mem::take(all)).fast_exp();
                }
            } else {
                for (share, all) in sources {
                    *share *= larger(0.0, 1.0 - std::mem::take(all));
                }
            }
        }
        if chain.exponential {
            let (alive, failed) = shares.split_at_mut(rows);
            return failed.iter_mut().zip(alive).for_each(|(failed, alive)| *failed = 1.0 - *alive);
        }
        for (at, (_, (_, to))) in moves() {
            add_scaled(&mut shares[of(to)], 1.0, &flows[of(at)]);
        }
    }
}
