//! What the survival heads share.

pub(crate) mod baseline;
pub(crate) mod censoring;
pub(crate) mod curves;
pub(crate) mod distribution;
pub(crate) mod grid;
pub(crate) mod hazard;
pub(crate) mod linked;
mod log_tree;
pub(crate) mod partial_likelihood;
pub(crate) mod risk_sets;
pub(crate) mod rounding;
pub(crate) mod row_softmax;
mod series;
mod smoothing;
mod states;
pub(crate) mod steps;
pub(crate) mod timeline;

pub use risk_sets::Ties;
