//! What the survival heads share.

pub(crate) mod baseline;
pub(crate) mod curves;
pub(crate) mod distribution;
pub(crate) mod grid;
mod log_tree;
pub(crate) mod partial_likelihood;
pub(crate) mod risk_sets;
pub(crate) mod row_softmax;
pub(crate) mod timeline;

pub use risk_sets::Ties;
