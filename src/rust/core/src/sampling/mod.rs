//! Which rows are one subject, and how subjects are split for validation.

mod holdout;
mod units;

pub(crate) use holdout::Holdout;
pub use holdout::folds;
pub use units::Units;
