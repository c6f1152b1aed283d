//! What a model gives for rows that are pieced together from other rows.
//!
//! Up to the networks' first activation, a model is a sum over its columns. So the columns are
//! grouped into parts, a row's state is the sum of its parts' terms, and a change to one part
//! costs that part's inputs and the layers above.

mod entries;
mod evaluator;
mod game;
mod replace;
mod shapley;
mod unfolded;

pub use entries::{Design, Parts};
pub use replace::Replacement;
pub use shapley::{Scale, Shapley};

use crate::model::{Model, Precision};

fn is_single(model: &Model) -> bool {
    model.networks().is_some_and(|(networks, _)| networks.precision == Precision::Single)
}
