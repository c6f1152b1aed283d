//! What a survival head says of its hazard, from which all its predictions follow.

/// What a walk through time adds up besides the total hazard.
#[derive(Clone, Copy, PartialEq)]
pub enum Track {
    Nothing,
    /// One cause's hazard.
    Hazard(usize),
    /// Its rate at the end of the walk.
    Rate(usize),
    /// The probability of one cause.
    Incidence(usize),
    /// The area under the survival curve.
    Area,
    /// The probability of every state.
    States,
}

/// By row: minus the logarithm of survival, and the tracked quantity.
pub struct State {
    pub total: Vec<f64>,
    pub tracked: Vec<f64>,
    /// By state, then row: its probability, for the heads that keep states.
    pub shares: Vec<f64>,
}

impl State {
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.total.copy_from_slice(&other.total);
        self.tracked.copy_from_slice(&other.tracked);
        self.shares.copy_from_slice(&other.shares);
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

    /// How many states its walks keep the probability of.
    fn states(&self) -> usize {
        0
    }

    /// Gets ready for this many walks, and says whether rows of like risk go faster together.
    fn prepare(&self, _track: Track, _subjects: usize) -> bool {
        false
    }
}
