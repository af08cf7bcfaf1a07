//! The crate's one error type, and the values that it carries.

mod data;
mod file;
mod limit;
mod option;

use std::path::PathBuf;
use std::time::Duration;

pub use data::DataError;
pub use file::FileError;
pub use limit::LimitError;
pub use option::OptionError;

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
    #[error(transparent)]
    InvalidData(DataError),
    /// An option or a kernel's parameter is out of range, or does not go with the data.
    #[error(transparent)]
    InvalidOption(OptionError),
    /// The request is past one of the limits in [`limits`](crate::limits).
    #[error(transparent)]
    TooLarge(LimitError),
    /// The request is within the limits, but the system has too little memory for it.
    #[error("could not allocate {bytes} bytes for {what}")]
    OutOfMemory {
        /// What the memory was for.
        what: &'static str,
        /// Its size.
        bytes: usize,
    },
    /// A saved reference or monitor cannot be read.
    #[error(transparent)]
    InvalidFile(FileError),
    /// The system could not read or write a file.
    #[error("{}: {source}", .path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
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

/// What one variant of [`Error`] holds.
///
/// This is not `From`: with more than one conversion into `Error`, a closure that uses `?` needs
/// its error type spelled out.
pub(crate) trait Payload {
    fn into_error(self) -> Error;
}

impl Payload for DataError {
    fn into_error(self) -> Error {
        Error::InvalidData(self)
    }
}

impl Payload for OptionError {
    fn into_error(self) -> Error {
        Error::InvalidOption(self)
    }
}

impl Payload for FileError {
    fn into_error(self) -> Error {
        Error::InvalidFile(self)
    }
}

impl Payload for LimitError {
    fn into_error(self) -> Error {
        Error::TooLarge(self)
    }
}

/// Returns early with the error unless the condition holds. The error is built only on failure.
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Payload::into_error($error));
        }
    };
}
pub(crate) use ensure;
