//! A fitted model, as plain numbers, and its outputs for new rows.
//!
//! These types are the saved format: to change one, raise the format and add a migration.

mod additive;
mod layers;
mod linear;
mod networks;

pub use additive::Additive;
pub(crate) use additive::Axis;
pub use layers::{Layers, Matrix};
pub use linear::Linear;
pub use networks::{Networks, Precision};

use crate::error::{Result, intact, require};
use crate::head::SavedHead;
use crate::inputs::Columns;
use crate::parallel::Threads;
use serde::{Deserialize, Serialize};

/// The outputs are `centre` plus the sum of the members, with any offset added to the first
/// `scores` of them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub head: SavedHead,
    /// How many columns it reads.
    pub columns: usize,
    pub centre: Vec<f64>,
    pub scores: usize,
    pub members: Vec<Member>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    /// By output.
    pub weight: Vec<f64>,
    pub kind: Kind,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Networks(Networks),
    Additive(Additive),
    Linear(Linear),
}

impl Member {
    /// About how many operations a row costs.
    fn work(&self) -> f64 {
        match &self.kind {
            Kind::Networks(networks) => networks.work(),
            Kind::Additive(additive) => additive.work(),
            Kind::Linear(_) => 0.0,
        }
    }

    /// Adds its weighted outputs to `result`, which goes row by row.
    pub(crate) fn add_to(&self, x: &Columns, result: &mut [f64]) -> Result<()> {
        match &self.kind {
            Kind::Networks(networks) => networks.add_to(x, &self.weight, result),
            _ => self.add_columns_to(x, &|_| true, result),
        }
    }

    /// As [`Self::add_columns_to`], term after term. `term_of` gives each column's term, counted
    /// from one, or zero for none.
    pub fn add_terms(&self, x: &Columns, term_of: &[usize], result: &mut [f64]) -> Result<()> {
        intact(term_of.len() == x.width(), "columns")?;
        let parts = result.chunks_exact_mut((x.rows() * self.weight.len()).max(1));
        parts.zip(1..).try_for_each(|(part, term)| {
            self.add_columns_to(x, &|column| term_of[column] == term, part)
        })
    }

    /// As [`Self::add_to`], for the part that is a sum of functions of single `wanted` columns.
    /// Networks have no such part, and other members no other.
    pub(crate) fn add_columns_to(
        &self,
        x: &Columns,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        result: &mut [f64],
    ) -> Result<()> {
        match &self.kind {
            Kind::Networks(_) => Ok(()),
            Kind::Additive(additive) => additive.add_to(x, wanted, &self.weight, result),
            Kind::Linear(linear) => linear.add_to(x, wanted, &self.weight, result),
        }
    }
}

impl Model {
    /// Writes the outputs row by row. `offset` may be empty.
    pub fn outputs(
        &self,
        x: &Columns,
        offset: &[f64],
        threads: usize,
        result: &mut [f64],
    ) -> Result<()> {
        let work = x.rows() as f64 * self.members.iter().map(Member::work).sum::<f64>();
        let threads = threads.min(x.rows().div_ceil(networks::RUN));
        Threads::for_work(threads, work).run(|| self.write_outputs(x, offset, result))
    }

    /// As [`Self::outputs`], on the threads that are already running.
    pub(crate) fn write_outputs(&self, x: &Columns, offset: &[f64], to: &mut [f64]) -> Result<()> {
        let width = self.centre.len();
        intact(self.columns == x.width(), "columns")?;
        intact(width > 0 && self.scores <= width && to.len() == x.rows() * width, "centre")?;
        intact(self.members.iter().all(|member| member.weight.len() == width), "weight")?;
        require(offset.is_empty() || offset.len() == x.rows(), "The offset has the wrong length.")?;
        to.iter_mut().zip(self.centre.iter().cycle()).for_each(|(to, &centre)| *to = centre);
        self.members.iter().try_for_each(|member| member.add_to(x, to))?;
        for (values, offset) in to.chunks_exact_mut(width).zip(offset) {
            values[..self.scores].iter_mut().for_each(|value| *value += offset);
        }
        Ok(())
    }

    /// The member that is an ensemble of networks, and its weight.
    pub fn networks(&self) -> Option<(&Networks, &[f64])> {
        self.members.iter().find_map(|member| match &member.kind {
            Kind::Networks(networks) => Some((networks, &member.weight[..])),
            _ => None,
        })
    }
}
