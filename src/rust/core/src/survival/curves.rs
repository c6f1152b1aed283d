//! Every kind of survival prediction, from any head that can say how its hazard accumulates.

use super::hazard::{Hazard, State, Track, Walk};
use crate::error::{Result, intact};
use crate::interrupt;
use crate::linalg::Layout;
use crate::parallel;
use crate::prediction::{Kind, Predictor, Query};
use crate::real::{Real, larger, smaller, vectorised};
use crate::sorting::sortable;
use ndarray::{Array2, ArrayViewMut1, ArrayViewMut2, Axis, ShapeBuilder};
use std::borrow::Cow;

pub struct Curves<H>(pub H);

/// Subjects handled together.
const CHUNK: usize = 1024;
/// The same, for rows of like risk.
const ALIKE: usize = 64;
/// The most values worked out aside, for subjects that are scattered among others.
const ASIDE: usize = 1 << 20;

impl<H: Hazard> Predictor for Curves<H> {
    fn predict(
        &self,
        outputs: &[f64],
        query: &Query,
        mut result: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let width = self.0.outputs();
        intact(outputs.len() == query.rows * width && query.cause < self.0.causes(), "head")?;
        let (states, track) = (self.0.states(), self.track(query));
        let known = query.from.iter().all(|&state| (state as usize) < states)
            && (track != Track::States || result.ncols() == states * query.at.len());
        intact(known, "states")?;
        let by_risk = query.kind != Kind::Score && self.0.prepare(track, query.subjects());
        let mut order: Vec<usize> = (0..query.at.len()).collect();
        order.sort_by(|&a, &b| query.at[a].total_cmp(&query.at[b]));
        let job = Job { hazard: &self.0, outputs, query, order, track, by_risk };
        parallel::each(
            result.axis_chunks_iter_mut(Axis(0), CHUNK).enumerate(),
            |(index, result)| {
                job.fill(index * CHUNK, result);
            },
        );
        Ok(())
    }
}

impl<H: Hazard> Curves<H> {
    fn track(&self, query: &Query) -> Track {
        match query.kind {
            Kind::Rmst => Track::Area,
            Kind::State => Track::States,
            Kind::Hazard => Track::Rate(query.cause),
            Kind::Cumhaz if self.0.causes() > 1 || self.0.states() > 0 => {
                Track::Hazard(query.cause)
            }
            Kind::Cif | Kind::Quantile if self.0.causes() > 1 => Track::Incidence(query.cause),
            _ => Track::Nothing,
        }
    }
}

struct Job<'a> {
    hazard: &'a dyn Hazard,
    outputs: &'a [f64],
    query: &'a Query<'a>,
    /// The columns of the result, by rising time or share.
    order: Vec<usize>,
    track: Track,
    by_risk: bool,
}

/// Subjects that share their dates: each stretch of time with the walk that holds on it.
struct Route<'a> {
    legs: Vec<(f64, f64, Walk<'a>)>,
    origin: f64,
    state: usize,
    track: Track,
}

impl Route<'_> {
    fn advance(&self, from: f64, to: f64, state: &mut State) {
        for (start, stop, walk) in &self.legs {
            let (from, to) = (from.max(*start), to.min(*stop));
            if from < to {
                walk(from, to, self.track, state);
            }
        }
    }
}

impl Job<'_> {
    fn outputs_of(&self, first: usize, count: usize) -> &[f64] {
        let width = self.hazard.outputs();
        &self.outputs[first * width..][..count * width]
    }

    fn route(&self, subjects: &[usize]) -> Route<'_> {
        let (query, first) = (self.query, subjects[0]);
        let end = query.until(first);
        let legs = if let Some(paths) = &query.paths {
            let rows = paths.bounds[first]..paths.bounds[first + 1];
            let leg = |row: usize| {
                let stop = if row + 1 == rows.end { end } else { end.min(paths.start[row + 1]) };
                (
                    paths.start[row],
                    stop,
                    self.hazard.walk(self.outputs_of(row, 1), query.stratum(row)),
                )
            };
            rows.clone().map(leg).collect()
        } else {
            let outputs: Cow<[f64]> =
                match subjects.iter().copied().eq(first..first + subjects.len()) {
                    true => self.outputs_of(first, subjects.len()).into(),
                    false => {
                        subjects.iter().flat_map(|&row| self.outputs_of(row, 1)).copied().collect()
                    }
                };
            let walk = self.hazard.walk(&outputs, query.stratum(first));
            vec![(f64::NEG_INFINITY, end, walk)]
        };
        let (origin, state) = (query.given(first).max(legs[0].0), query.state(first));
        Route { origin, state, legs, track: self.track }
    }

    fn start(&self, route: &Route, rows: usize) -> State {
        let mut shares = vec![0.0; rows * self.hazard.states()];
        shares.iter_mut().skip(route.state * rows).take(rows).for_each(|share| *share = 1.0);
        State { total: vec![0.0; rows], tracked: vec![0.0; rows], shares }
    }

    fn sort_by_risk(&self, subjects: &mut [usize]) {
        subjects.sort_by_cached_key(|&row| {
            let score = |cause| self.hazard.scores(self.outputs_of(row, 1), cause)[0];
            sortable((0..self.hazard.causes()).map(score).fold(f64::MIN, larger))
        });
    }

    fn fill(&self, first: usize, mut result: ArrayViewMut2<f64>) {
        let (query, count) = (self.query, result.nrows());
        if query.kind == Kind::Score {
            let scores = self.hazard.scores(self.outputs_of(first, count), query.cause);
            return result.assign(&Layout::RowMajor.view(&scores, count, 1));
        }
        let dates = |subject: usize| {
            let [given, until] = [query.given(subject), query.until(subject)].map(f64::to_bits);
            (query.stratum(subject), query.state(subject), given, until)
        };
        let alone = query.paths.is_some() || query.kind == Kind::Quantile;
        let mut subjects: Vec<usize> = (first..first + count).collect();
        let by_risk = self.by_risk && !alone;
        let lengths = [query.strata.len(), query.from.len(), query.given.len(), query.until.len()];
        if !alone && !by_risk && lengths == [0; 4] {
            return self.curves(&self.route(&subjects), result);
        }
        if by_risk {
            self.sort_by_risk(&mut subjects);
        }
        subjects.sort_by_key(|&subject| dates(subject));
        let aside = ASIDE.div_ceil(result.ncols().max(1));
        let size = |all: &[usize]| match all.len() {
            _ if by_risk => aside.min(ALIKE),
            length if length == count => count,
            _ => aside,
        };
        let groups = subjects.chunk_by(|&a, &b| !alone && dates(a) == dates(b));
        for group in groups.flat_map(|all| all.chunks(size(all))) {
            interrupt::check();
            let route = self.route(group);
            if query.kind == Kind::Quantile {
                self.quantiles(&route, result.row_mut(group[0] - first));
            } else if group.len() == count && !by_risk {
                self.curves(&route, result.view_mut());
            } else {
                let mut part = Array2::zeros((group.len(), result.ncols()).f());
                self.curves(&route, part.view_mut());
                for (mut column, values) in result.columns_mut().into_iter().zip(part.columns()) {
                    group.iter().zip(values).for_each(|(at, &value)| column[at - first] = value);
                }
            }
        }
    }

    fn curves(&self, route: &Route, mut result: ArrayViewMut2<f64>) {
        let (mut state, mut now) = (self.start(route, result.nrows()), route.origin);
        let mut last = &vec![f64::from(self.query.kind == Kind::Survival); result.nrows()][..];
        let mut columns: Vec<_> =
            result.axis_iter_mut(Axis(1)).map(ArrayViewMut1::into_slice).collect();
        for (&column, done) in self.order.iter().zip(1u32..) {
            if done.is_multiple_of(64) {
                interrupt::check();
            }
            let time = self.query.at[column];
            route.advance(now, time, &mut state);
            now = now.max(time);
            let mut take = |at: usize| columns[at].take().expect("each column is contiguous");
            if self.track == Track::States {
                for (at, shares) in state.shares.chunks_exact(state.total.len()).enumerate() {
                    capped(take(column + at * self.order.len()), 0.0, shares, 1.0);
                }
                continue;
            }
            let values = take(column);
            let totals = values.iter_mut().zip(&state.total).zip(last);
            // Bounding each value by the last keeps rounding from ever turning a curve back.
            match (self.query.kind, self.track) {
                (Kind::Survival, _) => vectorised!(for ((value, total), &last) in totals {
                    *value = smaller(last, (-total).fast_exp());
                }),
                (Kind::Cif, Track::Nothing) => vectorised!(for ((value, total), &last) in totals {
                    *value = larger(last, 1.0 - (-total).fast_exp());
                }),
                (_, Track::Nothing) => capped(values, 0.0, &state.total, f64::MAX),
                (Kind::Hazard, _) => values.copy_from_slice(&state.tracked),
                (Kind::Cif, _) => capped(values, 0.0, &state.tracked, 1.0),
                (Kind::Rmst, _) => {
                    capped(values, route.origin.clamp(0.0, time), &state.tracked, f64::MAX)
                }
                _ => capped(values, 0.0, &state.tracked, f64::MAX),
            }
            last = values;
        }
    }

    /// The first time at which each share is reached, or NaN. Bisecting the bits of the time ends
    /// exactly on the jump of a step function.
    fn quantiles(&self, route: &Route, mut result: ArrayViewMut1<f64>) {
        let (mut state, mut trial, mut now) =
            (self.start(route, 1), self.start(route, 1), route.origin);
        for &column in &self.order {
            // A curve that meets the share exactly must not miss it by rounding.
            let share = self.query.at[column] * (1.0 - 1e-14);
            let total = -(-share).ln_1p();
            let (mut low, mut high) = (now.max(0.0).to_bits(), f64::INFINITY.to_bits());
            while low < high {
                let middle = low.midpoint(high);
                trial.copy_from(&state);
                route.advance(now, f64::from_bits(middle), &mut trial);
                let reached = match self.track {
                    Track::Nothing => trial.total[0] >= total,
                    _ => trial.tracked[0] >= share,
                };
                if reached {
                    high = middle;
                } else {
                    std::mem::swap(&mut state, &mut trial);
                    (now, low) = (f64::from_bits(middle), middle + 1);
                }
            }
            result[column] =
                Some(f64::from_bits(high)).filter(|time| time.is_finite()).unwrap_or(f64::NAN);
        }
    }
}

fn capped(values: &mut [f64], base: f64, rises: &[f64], cap: f64) {
    values.iter_mut().zip(rises).for_each(|(value, rise)| *value = smaller(cap, base + rise));
}
