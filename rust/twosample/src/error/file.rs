//! Faults in a saved reference or monitor.

/// What is wrong with a file, in [`Error::InvalidFile`](super::Error::InvalidFile).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It does not start as such files do.
    #[error("the file is not a saved reference or monitor")]
    NotOurs,

    /// It ends too soon.
    #[error("the file is cut short; copy or save it again")]
    CutShort,

    /// Its contents do not match their checksum, or each other.
    #[error("the file is damaged; copy or save it again")]
    Damaged,

    /// A later release wrote it.
    #[error(
        "the file has the newer format version {version}, and this release reads up to version {known}; upgrade twosample"
    )]
    Newer {
        /// The file's version.
        version: u32,
        /// The last that this release reads.
        known: u32,
    },

    /// It holds a monitor where a reference is wanted, or the reverse.
    #[error("the file holds {found}, not {wanted}")]
    OtherContents {
        /// What it holds.
        found: &'static str,
        /// What was asked for.
        wanted: &'static str,
    },
}
