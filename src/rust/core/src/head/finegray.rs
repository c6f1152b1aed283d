//! Fine and Gray's (1999) proportional subdistribution hazards, for one cause among several.
//!
//! It is Cox's likelihood with the rows that had another cause kept in later risk sets, weighted
//! by their chance of still being under observation. That weight is a ratio of one number for the
//! time to one for the row, so running sums serve, and no row is ever expanded. The chances come
//! from all rows, which makes a mini-batch or a held-out share a sample of the same risk sets.

pub use super::cox::restore;

use super::cox::Cox;
use super::{Head, HeadSpec};
use crate::error::{Result, require};
use crate::labels::Labels;
use std::sync::Arc;

pub fn build(labels: Arc<Labels>, spec: &HeadSpec) -> Result<Box<dyn Head>> {
    let one_cause = labels.levels == 1 && labels.transitions.is_none();
    let holds = one_cause && labels.time.len() == labels.rows;
    require(holds, "The Fine-Gray head needs a time for each row, and one cause to fit.")?;
    Ok(Box::new(Cox::new(labels, spec.ties)))
}
