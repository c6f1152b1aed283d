//! Feed-forward networks for survival analysis, classification and regression.
//!
//! [`train::start`] turns columns, labels and settings into a session that yields a
//! [`model::Model`]. The model maps new columns to outputs, and its head maps those to
//! predictions. Nothing here knows R.

pub mod activation;
pub mod error;
pub mod head;
pub mod inputs;
pub mod labels;
mod linalg;
pub mod model;
pub mod network;
pub mod optim;
mod parallel;
pub mod real;
pub mod survival;
pub mod train;
