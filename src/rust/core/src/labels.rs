//! What is known about each training row besides its predictors.

use crate::error::{Result, require};
use serde::{Deserialize, Serialize};

/// By cause of a multi-state model: the state that it leaves and the one it enters, from zero.
#[derive(Clone, Serialize, Deserialize)]
pub struct Transitions {
    pub states: usize,
    pub from: Vec<usize>,
    pub to: Vec<usize>,
}

impl Transitions {
    pub fn suit(&self, causes: usize) -> bool {
        [self.from.len(), self.to.len()] == [causes; 2]
            && self.states <= 1 << 16
            && self.from.iter().chain(&self.to).all(|&state| state < self.states)
    }
}

/// A vector that does not apply is empty.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    pub rows: usize,
    /// Means or classes to learn, column by column.
    pub targets: Vec<f64>,
    /// Delayed entry: a row is at risk when start < t <= time.
    pub start: Vec<f64>,
    pub time: Vec<f64>,
    /// Interval censoring: the event lies in (time, upper].
    pub upper: Vec<f64>,
    /// Zero when censored, else the cause, counted from one.
    pub status: Vec<u32>,
    /// The number of causes or classes.
    pub levels: usize,
    pub weights: Vec<f64>,
    pub offset: Vec<f64>,
    pub strata: Vec<u32>,
    pub subjects: Vec<u32>,
    /// In a multi-state model: the state that a row is in, and the moves that are its causes.
    pub from: Vec<u32>,
    pub transitions: Option<Transitions>,
    /// For a subdistribution hazard: one if a row of status zero had another cause, else zero.
    pub competing: Vec<u32>,
}

impl Labels {
    pub fn check(&self) -> Result<()> {
        let numbers = [&self.start, &self.time, &self.weights, &self.offset];
        let codes = [&self.status, &self.strata, &self.subjects, &self.from, &self.competing];
        let lengths = numbers.map(Vec::len).into_iter().chain(codes.map(Vec::len));
        let aligned = lengths.chain([self.upper.len()]).all(|len| len == 0 || len == self.rows)
            && self.time.len() == self.status.len()
            && self.targets.len().is_multiple_of(self.rows.max(1));
        require(aligned, "The response, weights, offset and strata differ in length.")?;
        let finite = numbers.into_iter().chain([&self.targets]).flatten().all(|x| x.is_finite());
        require(finite, "The response, weights and offset must be finite.")?;
        require(self.weights.iter().all(|&weight| weight >= 0.0), "Weights cannot be negative.")?;
        let known = self.status.iter().all(|&status| status as usize <= self.levels);
        require(known, "A status is not one of the causes.")?;
        let possible =
            |(row, &status): (usize, &u32)| status == 0 || self.at_risk(row, status as usize - 1);
        let sound = self.transitions.as_ref().is_none_or(|moves| {
            moves.suit(self.levels)
                && self.from.len() == self.rows
                && self.status.iter().enumerate().all(possible)
        });
        require(sound, "A transition does not leave its row's state.")
    }

    /// Whether a row is in the state that `cause`, counted from zero, leaves.
    #[inline]
    pub fn at_risk(&self, row: usize, cause: usize) -> bool {
        self.transitions.as_ref().is_none_or(|moves| moves.from[cause] == self.from[row] as usize)
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    #[inline]
    pub fn stratum(&self, row: usize) -> u32 {
        self.strata.get(row).copied().unwrap_or(0)
    }

    #[inline]
    pub fn entry(&self, row: usize) -> f64 {
        self.start.get(row).copied().unwrap_or(0.0)
    }

    /// What a loss over `rows` is divided by: their weight, or for survival that of their events.
    pub fn information(&self, rows: &[u32]) -> f64 {
        let rows = rows.iter().map(|&row| row as usize);
        rows.filter(|&row| self.status.get(row) != Some(&0)).map(|row| self.weight(row)).sum()
    }

    /// The number of events among `rows`. Without censoring, every row is one.
    pub fn events(&self, rows: &[u32]) -> usize {
        rows.iter().filter(|&&row| self.status.get(row as usize) != Some(&0)).count()
    }

    pub fn all_rows(&self) -> Vec<u32> {
        (0..self.rows as u32).collect()
    }

    pub fn target_columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.targets.chunks_exact(self.rows)
    }

    /// The weighted mean of `value` over all rows.
    pub fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let add = |(total, weight): (f64, f64), row: usize| {
            (total + self.weight(row) * value(row), weight + self.weight(row))
        };
        let (total, weight) = (0..self.rows).fold((0.0, 0.0), add);
        total / weight
    }

    pub fn mean_offset(&self) -> f64 {
        if self.offset.is_empty() { 0.0 } else { self.mean(|row| self.offset[row]) }
    }
}
