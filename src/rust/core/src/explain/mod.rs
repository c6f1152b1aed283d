//! What a model gives for rows that are pieced together from other rows.
//!
//! Up to the networks' first activation, a model is a sum over its columns. So the columns are
//! grouped into parts, a row's state is the sum of its parts' terms, and a change to one part
//! costs that part's inputs and the layers above.

mod ensemble;
mod entries;
mod evaluator;
mod game;
mod replace;
mod shapley;
mod unfolded;

pub use entries::{Design, Parts};
pub use replace::Replacement;
pub use shapley::{Scale, Shapley};

use crate::model::{Kind, Model, Precision};

fn is_single(model: &Model) -> bool {
    model.members.iter().all(|member| match &member.kind {
        Kind::Networks(networks) => networks.precision == Precision::Single,
        _ => true,
    })
}
