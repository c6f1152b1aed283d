//! Feed-forward networks for survival analysis, classification and regression.
//!
//! [`train::fit`] turns columns, labels and a [`spec::Spec`] into a [`model::Model`]. The model
//! maps new columns to outputs, and its head maps those to predictions. Nothing here knows R.

pub mod activation;
mod additive;
pub mod error;
pub mod explain;
pub mod head;
pub mod inference;
pub mod inputs;
pub mod interrupt;
pub mod labels;
mod linalg;
pub mod metrics;
pub mod model;
pub mod network;
pub mod optim;
mod parallel;
pub mod prediction;
pub mod real;
pub mod sampling;
pub mod sorting;
pub mod spec;
pub mod survival;
pub mod train;

pub use linalg::HugePages;
