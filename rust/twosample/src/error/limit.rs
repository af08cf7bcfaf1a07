//! Requests that are too large.

/// The limit that a request is past, in [`Error::TooLarge`](super::Error::TooLarge).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitError {
    /// A reference has too many batches.
    #[error(
        "the reference has {batches} batches, but the limit is {limit}; make the batches larger, such as days in place of minutes"
    )]
    Batches {
        /// The number of batches.
        batches: usize,
        /// The limit.
        limit: usize,
    },

    /// Too many samples for one call.
    #[error(
        "there are {samples} samples, and the limit is {limit}; do the labels name rows instead?"
    )]
    Samples {
        /// The number of samples.
        samples: usize,
        /// The limit.
        limit: usize,
    },

    /// A reference has too many columns.
    #[error("the reference has {columns} columns, but the limit is {limit}; keep fewer")]
    ReferenceColumns {
        /// The number of columns.
        columns: usize,
        /// The limit.
        limit: usize,
    },

    /// Too many columns, or too many rows × columns.
    #[error(
        "{rows} rows of {columns} columns are past the limit of {column_limit} columns or \
         {cell_limit} cells; test a subsample"
    )]
    Cells {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        columns: usize,
        /// The most columns allowed.
        column_limit: usize,
        /// The most cells allowed.
        cell_limit: usize,
    },

    /// Too many relabellings to enumerate.
    #[error(
        "{}, but the limit is {limit} for {}{kernels} kernel(s); set a smaller n_resamples",
        to_enumerate(*.relabellings), rows_and(*.rows)
    )]
    Relabellings {
        /// The number of relabellings, or infinity if float64 cannot hold it.
        relabellings: f64,
        /// The most that are allowed for these rows and kernels.
        limit: usize,
        /// The number of rows, if they are what sets the limit.
        rows: Option<usize>,
        /// The number of kernels.
        kernels: usize,
    },

    /// Too many resamples.
    #[error(
        "the test needs {resamples:.3e} resamples, but the limit is {limit} for {}{kernels} \
         kernel(s); {}",
        rows_and(*.rows),
        if *.automatic { "raise alpha or set n_resamples" } else { "set a smaller n_resamples" }
    )]
    Resamples {
        /// The number of resamples needed.
        resamples: f64,
        /// The most that are allowed for these rows and kernels.
        limit: usize,
        /// The number of rows, if they are what sets the limit.
        rows: Option<usize>,
        /// The number of kernels.
        kernels: usize,
        /// Whether that number came from `alpha` rather than from `n_resamples`.
        automatic: bool,
    },

    /// A Gram matrix would have too many entries.
    #[error(
        "a Gram matrix of {rows} × {columns} is past the limit of {limit} entries; compute it in \
         blocks"
    )]
    GramEntries {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        columns: usize,
        /// The most entries allowed.
        limit: usize,
    },

    /// A witness would visit too many pairs of a point and a row.
    #[error(
        "{points} points against {rows} rows are past the limit of {limit:e} pairs; use a \
         subsample"
    )]
    WitnessPairs {
        /// The number of points at which it is evaluated.
        points: usize,
        /// The rows of both sides together.
        rows: usize,
        /// The most pairs allowed.
        limit: usize,
    },

    /// Too many kernels.
    #[error("{kernels} kernels are past the limit of {limit}")]
    Kernels {
        /// The number of kernels.
        kernels: usize,
        /// The most kernels allowed.
        limit: usize,
    },

    /// Too many rows for a test that visits every pair.
    #[error(
        "{rows} pooled rows are past the limit of {limit} for a test that visits every pair; test \
         a subsample, or for independent samples use the default kernels and method"
    )]
    PairwiseRows {
        /// The rows of both sides together.
        rows: usize,
        /// The most rows allowed.
        limit: usize,
    },

    /// Too many sources for an alignment.
    #[error("{sources} sources are past the limit of {limit} for an alignment")]
    AlignmentSources {
        /// The number of sources in both sets.
        sources: usize,
        /// The most sources allowed.
        limit: usize,
    },

    /// Too many sources in two credal sets.
    #[error(
        "{sources} sources on the two sides, where a sample counts as one, are past the limit of \
         {limit}"
    )]
    Sources {
        /// The number of sources in both sets.
        sources: usize,
        /// The most sources allowed.
        limit: usize,
    },

    /// The profile method would keep too many sums.
    #[error(
        "{sources} sources, {kernels} kernel(s) and {resamples} resamples are past the limit of \
         {limit} sums; set a smaller n_resamples, or use method \"split\""
    )]
    ProfileSums {
        /// The number of sources in both sets.
        sources: usize,
        /// The number of kernels.
        kernels: usize,
        /// The number of resamples.
        resamples: usize,
        /// The most sums allowed.
        limit: usize,
    },

    /// Two regressions have too many rows or inputs.
    #[error(
        "{rows} pooled rows of {inputs} inputs are past the limit of {row_limit} rows and \
         {input_limit} inputs for regression; test a subsample"
    )]
    RegressionSize {
        /// The rows of both sides together.
        rows: usize,
        /// The number of inputs.
        inputs: usize,
        /// The most rows allowed.
        row_limit: usize,
        /// The most inputs allowed.
        input_limit: usize,
    },

    /// Too many columns for a sketch.
    #[error(
        "{columns} columns are past the limit of {limit} for a sketch; keep fewer columns or \
         rows, or set method \"permutation\", whose time grows with the square of the rows"
    )]
    SketchColumns {
        /// The number of columns.
        columns: usize,
        /// The most columns allowed.
        limit: usize,
    },

    /// A side of a sketch has more than 2^40 rows.
    #[error("a sketch takes at most 2^40 rows a side")]
    SketchRows {
        /// The rows of each side.
        rows: [usize; 2],
    },

    /// Too many rows for a slow test that was not asked for by its method or kernels.
    #[error(
        "{rows} pooled rows are past the limit of {limit} for a default test that visits every \
         pair; test a subsample, or set method {method:?} and wait some minutes"
    )]
    UnaskedRows {
        /// The rows of both sides together.
        rows: usize,
        /// The most rows allowed.
        limit: usize,
        /// The name of the method that lifts this limit.
        method: &'static str,
    },
}

fn to_enumerate(relabellings: f64) -> String {
    if relabellings.is_finite() {
        format!("there are {relabellings:.3e} relabellings to enumerate")
    } else {
        "there are too many relabellings to count".into()
    }
}

fn rows_and(rows: Option<usize>) -> String {
    rows.map_or(String::new(), |rows| format!("{rows} rows and "))
}
