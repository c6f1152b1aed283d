//! The Cox head's baseline hazards, as a fit keeps them.

use crate::error::{Result, intact};
use crate::labels::Transitions;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One entry for each jump of each cause's hazard, by stratum and then time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// By cause: the output at which the hazard is the baseline.
    pub centre: Vec<f64>,
    pub stratum: Vec<u32>,
    pub time: Vec<f64>,
    pub cause: Vec<usize>,
    pub log_hazard: Vec<f64>,
    /// Of a multi-state model. Otherwise each cause leads from one first state to its own.
    #[serde(default)]
    pub transitions: Option<Transitions>,
    /// By stratum, then cause: when the first row came to be at risk, and the last one left.
    #[serde(default)]
    pub first_entry: Vec<f64>,
    #[serde(default)]
    pub last_exit: Vec<f64>,
}

impl Baseline {
    pub fn checked(self) -> Result<Self> {
        let lengths = [self.stratum.len(), self.cause.len(), self.log_hazard.len()];
        let holds = lengths == [self.time.len(); 3]
            && self.cause.iter().all(|&cause| cause < self.causes())
            && self.stratum.iter().zip(&self.time).is_sorted()
            && self.transitions.as_ref().is_none_or(|moves| moves.suit(self.causes()));
        intact(holds && self.causes() > 0, "baseline").map(|()| self)
    }

    pub fn causes(&self) -> usize {
        self.centre.len()
    }

    pub fn jumps_of(&self, stratum: u32) -> Range<usize> {
        self.stratum.partition_point(|&other| other < stratum)
            ..self.stratum.partition_point(|&other| other <= stratum)
    }

    /// `jumps` in runs that share a time.
    pub fn by_time(&self, jumps: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut next = jumps.start;
        self.time[jumps].chunk_by(|a, b| a == b).map(move |tied| {
            next += tied.len();
            next - tied.len()..next
        })
    }

    /// A fit that kept no record of it is taken to run from zero to the stratum's last event.
    pub fn follow_up(&self, stratum: u32, cause: usize) -> Range<f64> {
        let at = stratum as usize * self.causes() + cause;
        let last_event = self.time[self.jumps_of(stratum)].last();
        *self.first_entry.get(at).unwrap_or(&0.0)
            ..*self.last_exit.get(at).or(last_event).unwrap_or(&0.0)
    }
}
