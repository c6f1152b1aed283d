//! Every kind of survival prediction, from any head that can say how its hazard accumulates.

use crate::error::{Result, intact};
use crate::linalg::Layout;
use crate::parallel;
use crate::prediction::{Kind, Predictor, Query};
use crate::real::{Real, larger, smaller, vectorised};
use ndarray::{Array2, ArrayViewMut1, ArrayViewMut2, Axis, ShapeBuilder};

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
const CHUNK: usize = 1024;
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
            return result.assign(&Layout::RowMajor.view(&scores, count, 1));
        }
        let dates = |subject: usize| {
            (query.stratum(subject), query.given(subject).to_bits(), query.until(subject).to_bits())
        };
        let alone = query.paths.is_some() || query.kind == Kind::Quantile;
        let mut subjects: Vec<usize> = (first..first + count).collect();
        subjects.sort_by_key(|&subject| dates(subject));
        let aside = ASIDE.div_ceil(result.ncols().max(1));
        let groups = subjects.chunk_by(|&a, &b| !alone && dates(a) == dates(b));
        for group in
            groups.flat_map(|all| all.chunks(if all.len() == count { count } else { aside }))
        {
            let route = self.route(group);
            if query.kind == Kind::Quantile {
                self.quantiles(&route, result.row_mut(group[0] - first));
            } else if group.len() == count {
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
        let (mut state, mut now) = (State::new(result.nrows()), route.origin);
        let mut last = &vec![f64::from(self.query.kind == Kind::Survival); result.nrows()][..];
        let mut columns: Vec<_> =
            result.axis_iter_mut(Axis(1)).map(ArrayViewMut1::into_slice).collect();
        for &column in &self.order {
            let time = self.query.at[column];
            route.advance(now, time, &mut state);
            now = now.max(time);
            let values = columns[column].take().expect("each column is contiguous");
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

fn capped(values: &mut [f64], base: f64, rises: &[f64], cap: f64) {
    values.iter_mut().zip(rises).for_each(|(value, rise)| *value = smaller(cap, base + rise));
}
