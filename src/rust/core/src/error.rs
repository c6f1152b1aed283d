//! Everything that can go wrong, as values.

use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// Data or settings that cannot be fitted.
    Invalid(String),
    /// A saved model whose parts do not fit together.
    Damaged(String),
    /// More weights than the stated limit.
    TooLarge { limit: f64 },
    /// More memory than the system will give.
    Memory { bytes: f64 },
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(reason) => write!(f, "{reason}"),
            Self::Damaged(part) => write!(f, "The fit is damaged: check its `{part}`."),
            Self::TooLarge { limit } => write!(
                f,
                "The networks would have over {} million weights. \
                 Use fewer units in `hidden` or a smaller `ensemble`.",
                limit / 1e6
            ),
            Self::Memory { bytes } => write!(
                f,
                "This needs about {:.1} GB of memory, which is not available. \
                 Use fewer units in `hidden`, a smaller `ensemble` or fewer rows.",
                bytes / 1e9
            ),
        }
    }
}

impl std::error::Error for Error {}

pub fn require(holds: bool, reason: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::Invalid(reason.into()))
}

pub fn intact(holds: bool, part: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::Damaged(part.into()))
}

/// A failed allocation aborts the process, so large jobs first ask for their total at once.
pub fn check_memory(bytes: f64) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes as usize);
    std::hint::black_box(&probe);
    granted.map_err(|_| Error::Memory { bytes })
}
