//! Sizes past which a request is refused at once, with [`Error::TooLarge`](crate::Error).

/// Pooled rows, for a kernel that is evaluated on every pair of them.
pub const PAIRWISE_ROWS: usize = 500_000;

/// Pooled rows × columns, for a test that copies its input: 4 GB.
pub const CELLS: usize = 500_000_000;

/// Columns.
pub const COLUMNS: usize = 1_000_000;

/// Kernels in one aggregated test.
pub const KERNELS: usize = 1_000;

/// Resamples, drawn or enumerated.
pub const RESAMPLES: usize = 20_000_000;

/// Resamples × kernels: 800 MB of statistics.
pub const STATISTICS: usize = 100_000_000;

/// Resamples × pooled rows: 2 GB of labels.
pub const LABELS: usize = 16_000_000_000;

/// Entries of a matrix that [`gram`](crate::gram) returns: 8 GB.
pub const GRAM_ENTRIES: usize = 1_000_000_000;

/// Pooled rows of two regressions.
pub const REGRESSION_ROWS: usize = 250_000;

/// Inputs of a regression.
pub const REGRESSION_INPUTS: usize = 1_000;

/// Sources of two credal sets together.
pub const SOURCES: usize = 200;

/// Columns of a sketch.
pub const SKETCH_COLUMNS: usize = 4_096;

/// Not a limit: above this many pooled rows, independent samples are sketched by default.
pub const SKETCH_ABOVE: usize = 20_000;

/// Pooled rows, for a test that visits every pair under the default kernels and was not asked for
/// by its method. Such a call would take minutes.
pub const UNASKED_ROWS: usize = 100_000;

/// Not a limit: a reference keeps a random draw of as many rows as take these bytes.
pub const REFERENCE_BYTES: usize = 18_000_000;

/// Columns of a reference.
pub const REFERENCE_COLUMNS: usize = 4_096;

/// Batches of a reference.
pub const BATCHES: usize = 5_000;

/// Samples that are compared in one call.
pub const SAMPLES: usize = 50_000;

/// A monitor's run length.
pub const RUN_LENGTH: u64 = 1_000_000_000;
