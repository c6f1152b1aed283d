//! Every kind of survival prediction, from any head that can say how its hazard accumulates.

use crate::error::{Result, intact};
use crate::head::{Kind, Predictor, Query};
use crate::linalg::{Layout, convert};
use crate::parallel;
use crate::real::{Real, vectorised};
use ndarray::{ArrayViewMut1, ArrayViewMut2, Axis, aview1};

/// What a walk through time adds up besides the total hazard.
#[derive(Clone, Copy, PartialEq)]
pub enum Track {
    Nothing,
    /// One cause's hazard.
    Hazard(usize),
    /// The probability of one cause.
    Incidence(usize),
    /// The area under the survival curve.
    Area,
}

/// By row: minus the logarithm of survival, and the tracked quantity.
#[derive(Clone)]
pub struct State {
    pub total: Vec<f64>,
    pub tracked: Vec<f64>,
}

impl State {
    fn new(rows: usize) -> Self {
        Self { total: vec![0.0; rows], tracked: vec![0.0; rows] }
    }
}

/// Advances some rows' state over (from, to]. From minus infinity includes events at time zero.
pub type Walk<'a> = Box<dyn Fn(f64, f64, Track, &mut State) + 'a>;

pub trait Hazard: Sync {
    fn causes(&self) -> usize;
    fn outputs(&self) -> usize;
    /// Scores that rise with the risk of `cause`. Outputs go row by row.
    fn scores(&self, outputs: &[f64], cause: usize) -> Vec<f64>;
    fn walk(&self, outputs: &[f64], stratum: u32) -> Walk<'_>;
}

pub struct Curves<H>(pub H);

/// Subjects handled together.
const CHUNK: usize = 512;

impl<H: Hazard> Predictor for Curves<H> {
    fn predict(
        &self,
        outputs: &[f64],
        query: &Query,
        mut result: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let width = self.0.outputs();
        intact(outputs.len() == query.rows * width && query.cause < self.0.causes(), "head")?;
        let mut order: Vec<usize> = (0..query.at.len()).collect();
        order.sort_by(|&a, &b| query.at[a].total_cmp(&query.at[b]));
        let job = Job { hazard: &self.0, outputs, query, order, track: self.track(query) };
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
            Kind::Cumhaz if self.0.causes() > 1 => Track::Hazard(query.cause),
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
}

/// Subjects that share their dates: each stretch of time with the walk that holds on it.
struct Route<'a> {
    legs: Vec<(f64, f64, Walk<'a>)>,
    origin: f64,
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
            let mut outputs = Vec::with_capacity(subjects.len() * self.hazard.outputs());
            subjects.iter().for_each(|&row| outputs.extend(self.outputs_of(row, 1)));
            let walk = self.hazard.walk(&outputs, query.stratum(first));
            vec![(f64::NEG_INFINITY, end, walk)]
        };
        Route { origin: query.given(first).max(legs[0].0), legs, track: self.track }
    }

    fn fill(&self, first: usize, mut result: ArrayViewMut2<f64>) {
        let (query, count) = (self.query, result.nrows());
        if query.kind == Kind::Score {
            let scores = self.hazard.scores(self.outputs_of(first, count), query.cause);
            return result.assign(&Layout::ByRow.view(&scores, count, 1));
        }
        let dates = |subject: usize| {
            (query.stratum(subject), query.given(subject).to_bits(), query.until(subject).to_bits())
        };
        let alone = query.paths.is_some() || query.kind == Kind::Quantile;
        let mut subjects: Vec<usize> = (first..first + count).collect();
        subjects.sort_by_key(|&subject| dates(subject));
        for group in subjects.chunk_by(|&a, &b| !alone && dates(a) == dates(b)) {
            let route = self.route(group);
            if query.kind == Kind::Quantile {
                self.quantiles(&route, result.row_mut(group[0] - first));
                continue;
            }
            self.curves(&route, group.len(), |column, values| {
                let mut column = result.column_mut(column);
                if group.len() == count {
                    return convert(aview1(values), column, |value| value);
                }
                group
                    .iter()
                    .zip(values)
                    .for_each(|(subject, &value)| column[subject - first] = value);
            });
        }
    }

    fn curves(&self, route: &Route, rows: usize, mut emit: impl FnMut(usize, &[f64])) {
        let (mut state, mut now) = (State::new(rows), route.origin);
        let mut values = vec![f64::from(self.query.kind == Kind::Survival); rows];
        for &column in &self.order {
            let time = self.query.at[column];
            route.advance(now, time, &mut state);
            now = now.max(time);
            // Bounding each value by the last keeps rounding from ever turning a curve back.
            let pairs = values.iter_mut().zip(state.total.iter().zip(&state.tracked));
            match (self.query.kind, self.track) {
                (Kind::Survival, _) => vectorised!(for (value, (total, _)) in pairs {
                    *value = (-total).fast_exp().min(*value);
                }),
                (Kind::Cif, Track::Nothing) => vectorised!(for (value, (total, _)) in pairs {
                    *value = (1.0 - (-total).fast_exp()).max(*value);
                }),
                (Kind::Cif, _) => pairs.for_each(|(value, (_, share))| *value = share.min(1.0)),
                (Kind::Rmst, _) => {
                    let survived = route.origin.clamp(0.0, time);
                    pairs.for_each(|(value, (_, area))| *value = survived + area);
                }
                (_, Track::Nothing) => {
                    pairs.for_each(|(value, (total, _))| *value = total.min(f64::MAX))
                }
                _ => pairs.for_each(|(value, (_, hazard))| *value = hazard.min(f64::MAX)),
            }
            emit(column, &values);
        }
    }

    /// The first time at which each share is reached, or NaN. Bisecting the bits of the time ends
    /// exactly on the jump of a step function.
    fn quantiles(&self, route: &Route, mut result: ArrayViewMut1<f64>) {
        let (mut state, mut trial, mut now) = (State::new(1), State::new(1), route.origin);
        for &column in &self.order {
            // A curve that meets the share exactly must not miss it by rounding.
            let share = self.query.at[column] * (1.0 - 1e-14);
            let total = -(-share).ln_1p();
            let (mut low, mut high) = (now.max(0.0).to_bits(), f64::INFINITY.to_bits());
            while low < high {
                let middle = low.midpoint(high);
                (trial.total[0], trial.tracked[0]) = (state.total[0], state.tracked[0]);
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
