//! The step curves that follow from a Cox baseline.

use super::baseline::Baseline;
use super::hazard::{Hazard, Track, Walk};
use super::series::{Powers, Series};
use super::smoothing::Smoother;
use super::states::{Chain, MODEST, Risks, Stepper};
use crate::real::{Real, add_scaled, fast_ln, log_add, vectorised};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

/// Fewer subjects than this do not repay building a [`Series`].
const MANY_SUBJECTS: usize = 64;

pub struct Steps {
    baseline: Baseline,
    chain: Chain,
    /// By cause, then jump: the logarithm of its stratum's cumulative hazard.
    log_cumulative: Vec<OnceLock<Vec<f64>>>,
    series: OnceLock<Option<Series>>,
    /// By stratum and cause: its smoother, and the rates found so far by the bits of their time.
    rates: Mutex<HashMap<(u32, usize), Rates>>,
}

type Rates = (Smoother, HashMap<u64, f64>);

impl Steps {
    pub fn new(baseline: Baseline) -> Self {
        Self {
            chain: Chain::new(&baseline),
            log_cumulative: vec![OnceLock::new(); baseline.causes()],
            series: OnceLock::new(),
            rates: Mutex::default(),
            baseline,
        }
    }

    /// The logarithm of the sum of one cause's `jumps`, in the stratum that starts at `first`.
    fn log_rise(&self, cause: usize, first: usize, jumps: Range<usize>) -> f64 {
        let Baseline { stratum, cause: causes, log_hazard, .. } = &self.baseline;
        let own = |jump: usize| match causes[jump] == cause {
            true => log_hazard[jump],
            false => f64::NEG_INFINITY,
        };
        let running = self.log_cumulative[cause].get_or_init(|| {
            let mut running: Vec<f64> = (0..stratum.len()).map(own).collect();
            let mut rest = &mut running[..];
            for own in stratum.chunk_by(|a, b| a == b) {
                accumulate_logs(rest.split_off_mut(..own.len()).unwrap_or_default());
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
            _ => jumps.map(own).fold(f64::NEG_INFINITY, log_add),
        }
    }

    fn rate(&self, stratum: u32, cause: usize, time: f64) -> f64 {
        let baseline = &self.baseline;
        let mut rates = self.rates.lock().unwrap_or_else(PoisonError::into_inner);
        let (smoother, known) = rates.entry((stratum, cause)).or_insert_with(|| {
            let own = baseline.jumps_of(stratum).filter(|&jump| baseline.cause[jump] == cause);
            let (times, jumps): (Vec<f64>, _) =
                own.map(|jump| (baseline.time[jump], baseline.log_hazard[jump].exp())).unzip();
            (Smoother::new(baseline.follow_up(stratum, cause), &times, jumps), HashMap::new())
        });
        *known.entry(time.to_bits()).or_insert_with(|| smoother.at(time))
    }

    /// Whether `track` depends on the order of the jumps, and not only on their sum.
    fn needs_chain(&self, track: Track) -> bool {
        match track {
            Track::Hazard(_) | Track::Rate(_) => false,
            Track::Nothing => !self.chain.exponential,
            Track::Incidence(_) | Track::Area | Track::States => true,
        }
    }
}

/// Turns logarithms into those of their running sums.
fn accumulate_logs(logs: &mut [f64]) {
    if !logs.iter().all(|log| log.abs() < MODEST) {
        return (1..logs.len()).for_each(|at| logs[at] = log_add(logs[at - 1], logs[at]));
    }
    vectorised!({
        logs.iter_mut().for_each(|value| *value = value.fast_exp());
        (1..logs.len()).for_each(|at| logs[at] += logs[at - 1]);
        logs.iter_mut().for_each(|value| *value = fast_ln(*value));
    });
}

impl Hazard for Steps {
    fn causes(&self) -> usize {
        self.baseline.causes()
    }

    fn outputs(&self) -> usize {
        self.baseline.causes()
    }

    fn states(&self) -> usize {
        self.chain.moves.states
    }

    fn scores(&self, outputs: &[f64], cause: usize) -> Vec<f64> {
        let centre = self.baseline.centre[cause];
        outputs.chunks_exact(self.causes()).map(|row| row[cause] - centre).collect()
    }

    fn prepare(&self, track: Track, subjects: usize) -> bool {
        let build = || Series::new(&self.baseline, &self.chain);
        self.needs_chain(track)
            && subjects >= MANY_SUBJECTS
            && self.series.get_or_init(build).is_some()
    }

    fn walk(&self, outputs: &[f64], stratum: u32) -> Walk<'_> {
        let all = self.baseline.jumps_of(stratum);
        let risks: Vec<Risks> =
            (0..self.causes()).map(|cause| Risks::new(self.scores(outputs, cause))).collect();
        let powers: OnceCell<Powers> = OnceCell::new();
        Box::new(move |from, to, track, state| {
            let times = &self.baseline.time[all.clone()];
            let passed = |time: f64| all.start + times.partition_point(|&jump| jump <= time);
            let jumps = passed(from)..passed(to);
            match track {
                Track::Rate(cause) => {
                    state.tracked.fill(0.0);
                    risks[cause].add(self.rate(stratum, cause, to).ln(), &mut state.tracked);
                }
                _ if jumps.is_empty() && track != Track::Area => {}
                Track::Hazard(cause) => {
                    risks[cause].add(self.log_rise(cause, all.start, jumps), &mut state.tracked);
                }
                _ if !self.needs_chain(track) => {
                    risks[0].add(self.log_rise(0, all.start, jumps), &mut state.total);
                }
                _ => {
                    let (baseline, chain, rows) = (&self.baseline, &self.chain, state.total.len());
                    let mut stepper =
                        Stepper::new(baseline, chain, &risks, &mut state.shares, from.max(0.0));
                    match self.series.get() {
                        Some(Some(series)) => {
                            let powers = powers.get_or_init(|| series.powers(&risks));
                            series.advance(stratum, jumps, powers, &mut stepper);
                        }
                        _ => stepper.step(jumps),
                    }
                    stepper.wait_until(to);
                    let (area, share) = (stepper.area, |at| &state.shares[at * rows..][..rows]);
                    match track {
                        Track::Area => add_scaled(&mut state.tracked, 1.0, &area),
                        Track::Incidence(cause) => {
                            state.tracked.copy_from_slice(share(chain.moves.to[cause]));
                        }
                        Track::Nothing => {
                            for (total, alive) in state.total.iter_mut().zip(share(0)) {
                                *total = total.max(-alive.ln());
                            }
                        }
                        _ => {}
                    }
                }
            }
        })
    }
}
