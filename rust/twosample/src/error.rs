//! The crate's one error type.

use std::time::Duration;

/// A `Result` whose error is this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// An error raised by a caller's own code, such as a custom kernel.
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call returned no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data hold NaN or an infinity.
    #[error("{data} has {} at row {row}, column {column}; drop the row or replace the value",
        if .value.is_nan() { "a missing value (NaN)" } else { "an infinite value" })]
    NotFinite {
        /// The argument that holds the value.
        data: String,
        /// Its row, counted from 0.
        row: usize,
        /// Its column: an index counted from 0, or a quoted name.
        column: String,
        /// The value itself.
        value: f64,
    },
    /// The data have the wrong shape, or break a rule of their model.
    #[error("{0}")]
    InvalidData(String),
    /// An option or a kernel's parameter is out of range, or does not go with the data.
    #[error("{0}")]
    InvalidOption(String),
    /// The request is past one of the limits in [`limits`](crate::limits).
    #[error("{0}")]
    TooLarge(String),
    /// The request is within the limits, but the system has too little memory for it.
    #[error("could not allocate {bytes} bytes for {what}")]
    OutOfMemory {
        /// What the memory was for.
        what: &'static str,
        /// Its size.
        bytes: usize,
    },
    /// A custom kernel failed.
    #[error("a callback failed: {0}")]
    Callback(#[source] CallbackError),
    /// The progress callback or the cancellation flag stopped the call.
    #[error("the call was cancelled")]
    Cancelled,
    /// The call ran past its timeout.
    #[error("the call did not finish within its timeout of {0:?}")]
    TimedOut(Duration),
    /// The operating system refused a thread or a random seed.
    #[error("{0}")]
    System(String),
}

/// Returns early with the given variant and formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $variant:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
