//! What can be asked of a fitted head.

use crate::error::{Result, require};
use crate::linalg::{Layout, map_pages};
use crate::parallel::Threads;
use ndarray::ArrayViewMut2;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Means or probabilities; for survival, a score that rises with risk.
    #[default]
    Score,
    Survival,
    Cumhaz,
    Hazard,
    Cif,
    Rmst,
    Quantile,
    /// The probability of each state: a column for each time, state after state.
    State,
}

/// Subjects of several rows. Each row holds from its start until the next row's.
pub struct Paths<'a> {
    /// Subject i has rows `bounds[i]..bounds[i + 1]`, in order of time.
    pub bounds: &'a [usize],
    pub start: &'a [f64],
}

#[derive(Default)]
pub struct Query<'a> {
    pub kind: Kind,
    pub rows: usize,
    /// Times, or for quantiles shares.
    pub at: &'a [f64],
    /// Counted from zero.
    pub cause: usize,
    /// By subject: a time known to be survived. May be empty.
    pub given: &'a [f64],
    /// By subject: a time after which it meets no more hazard. May be empty.
    pub until: &'a [f64],
    /// By subject: the state that it starts in. May be empty, for the first.
    pub from: &'a [u32],
    /// By row. May be empty.
    pub strata: &'a [u32],
    pub paths: Option<Paths<'a>>,
}

impl Query<'_> {
    pub fn subjects(&self) -> usize {
        self.paths.as_ref().map_or(self.rows, |paths| paths.bounds.len().saturating_sub(1))
    }

    pub(crate) fn stratum(&self, row: usize) -> u32 {
        self.strata.get(row).copied().unwrap_or(0)
    }

    pub(crate) fn given(&self, subject: usize) -> f64 {
        self.given.get(subject).copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub(crate) fn state(&self, subject: usize) -> usize {
        self.from.get(subject).map_or(0, |&state| state as usize)
    }

    pub(crate) fn until(&self, subject: usize) -> f64 {
        self.until.get(subject).copied().unwrap_or(f64::INFINITY)
    }
}

pub trait Predictor: Sync {
    /// Fills one row of `result` for each subject, from outputs that go row by row.
    fn predict(&self, outputs: &[f64], query: &Query, result: ArrayViewMut2<f64>) -> Result<()>;
}

/// Writes the answer to `result`, column by column.
pub fn predict(
    predictor: &dyn Predictor,
    outputs: &[f64],
    query: &Query,
    threads: usize,
    result: &mut [f64],
) -> Result<()> {
    let subjects = query.subjects();
    require(subjects > 0, "There is nobody to predict for.")?;
    let searches = matches!(query.kind, Kind::Rmst | Kind::Quantile | Kind::State);
    let work = 50.0 * result.len() as f64 + f64::from(searches) * 1e4 * subjects as f64;
    let columns = result.len() / subjects;
    Threads::for_work(threads, work).run(|| {
        map_pages(result);
        predictor.predict(outputs, query, Layout::ColumnMajor.view_mut(result, subjects, columns))
    })
}
