//! Faults in the data.

use std::ops::Range;

/// What is wrong with the data, in [`Error::InvalidData`](super::Error::InvalidData).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// Rows for a monitor do not have the columns of its reference.
    #[error("the rows do not have the reference's columns: {fault}")]
    StreamSchema {
        /// The first fault, as a sentence.
        fault: String,
    },

    /// A side that comes sketched was not counted for the findings.
    #[error("{data} comes sketched, so `Chunks::count` must count the rows of its findings")]
    NotCounted {
        /// What errors call the side.
        data: String,
    },

    /// A finding was applied to a table that lacks a column which it reads.
    #[error("the finding needs {needed} column(s), but the data have {columns}")]
    TooFewColumnsForFinding {
        /// The columns of the data.
        columns: usize,
        /// The columns up to the last that the finding reads.
        needed: usize,
    },

    /// The data have no columns.
    #[error("{data} has no columns")]
    NoColumns {
        /// The argument at fault.
        data: String,
    },

    /// Two arguments have different numbers of columns.
    #[error(
        "{first} has {expected} column(s) but {data} has {columns}; give one row per observation, \
         with the same columns"
    )]
    ColumnCountsDiffer {
        /// The argument that sets the number of columns.
        first: String,
        /// Its columns.
        expected: usize,
        /// The argument that differs from it.
        data: String,
        /// That argument's columns.
        columns: usize,
    },

    /// An argument has too few rows.
    #[error("{data} has {rows} row(s), but needs at least {least}; give it more rows")]
    TooFewRows {
        /// The argument at fault.
        data: String,
        /// Its rows.
        rows: usize,
        /// The fewest rows allowed.
        least: usize,
    },

    /// An argument has text in other columns than the rest of the data.
    #[error("{data} must have text in the same columns as the other rows")]
    TextColumnsDiffer {
        /// The argument at fault.
        data: String,
    },

    /// A cell of a text column is not the index of one of its texts.
    #[error(
        "{data} has {value} at row {row}, column {column}, which is no place among its {levels} \
         texts"
    )]
    UnknownLevel {
        /// The argument at fault.
        data: String,
        /// The row, counted from 0.
        row: usize,
        /// The column, counted from 0.
        column: usize,
        /// The cell's value.
        value: f64,
        /// The number of texts.
        levels: usize,
    },

    /// A kernel on raw columns was given categories.
    #[error(
        "column {column} holds categories, but a kernel on raw columns sees only numbers; set \
         scaling, exclude the column, or use the default kernels"
    )]
    CategoricalColumn {
        /// The column's index, or its name, cut short if it is long.
        column: String,
    },

    /// A column of text does not have one cell for each row.
    #[error("there are {rows} rows, but {cells} cells of text")]
    TextLength {
        /// The number of rows.
        rows: usize,
        /// The number of cells.
        cells: usize,
    },

    /// A test that needs independent rows was given groups, strata or a series.
    #[error("{data} is serial or has groups or strata, but {test} needs independent rows")]
    DependentRows {
        /// The argument at fault.
        data: String,
        /// The test.
        test: String,
    },

    /// Two arguments differ in their column names, categorical columns or vectors.
    #[error("{first} and {data} must have the same column names, categorical columns and vectors")]
    SchemasDiffer {
        /// The argument that sets the schema.
        first: String,
        /// The argument that differs from it.
        data: String,
    },

    /// There is not one name for each column.
    #[error("there are {names} names for {columns} column(s)")]
    NameCount {
        /// The number of names.
        names: usize,
        /// The number of columns.
        columns: usize,
    },

    /// A column marked as categorical does not exist.
    #[error("a categorical column is out of range")]
    CategoricalOutOfRange {
        /// The last column so marked, counted from 0.
        column: usize,
        /// The number of columns.
        columns: usize,
    },

    /// The runs of columns that form vectors overlap, are out of order or are out of range.
    #[error("vectors must be separate runs of the {columns} column(s), in rising order")]
    InvalidVectors {
        /// The runs given.
        vectors: Vec<Range<usize>>,
        /// The number of columns.
        columns: usize,
    },

    /// A table or list of statistics is empty.
    #[error("there are no statistics")]
    NoStatistics,

    /// Statistics or inner products hold NaN or an infinity.
    #[error("{data} must be finite")]
    NotAllFinite {
        /// The argument at fault.
        data: &'static str,
    },

    /// There is not one group or stratum label for each row.
    #[error("{data} has {rows} rows, but {labels} labels in {kind}")]
    LabelCount {
        /// The argument at fault.
        data: String,
        /// Its rows.
        rows: usize,
        /// The number of labels.
        labels: usize,
        /// `"groups"` or `"strata"`.
        kind: &'static str,
    },

    /// Only one side has strata.
    #[error("only one side has strata; give them for both")]
    StrataOnOneSide,

    /// Only one of two paired sides has groups.
    #[error("only one of the paired sides has groups; give them for both")]
    GroupsOnOneSide,

    /// The rows or groups of paired sides do not match one to one.
    #[error(
        "paired sides must have the same {}, but have {} and {}, of which {shared} match",
        if *.grouped { "group labels" } else { "number of rows" }, .units[0], .units[1]
    )]
    UnmatchedPairs {
        /// Whether the units are groups rather than rows.
        grouped: bool,
        /// The number of units on each side.
        units: [usize; 2],
        /// The number of units on both sides.
        shared: usize,
    },

    /// Sides that are not paired have group labels in common.
    #[error(
        "{shared} group label(s) are on both sides. Are they the same subjects? Then set \
         paired=True. If not, give the two sides different labels"
    )]
    SharedGroups {
        /// The number of labels on both sides.
        shared: usize,
    },

    /// A group has rows in several strata.
    #[error("the group at row {row} of {data} spans several strata; keep each group in one")]
    GroupSpansStrata {
        /// The argument at fault.
        data: String,
        /// The group's first row, counted from 0.
        row: usize,
    },

    /// One side is a series without groups, and the other has groups.
    #[error("one side is serial and the other has groups; give both groups, or neither")]
    SeriesAgainstGroups,

    /// The strata of a series take turns in time, so blocks of different strata would be dependent.
    #[error(
        "{data} is serial, but its strata take turns; if they are separate series, sort the rows \
         by stratum and then by time, and otherwise compare one stratum at a time"
    )]
    InterleavedStrata {
        /// The argument at fault.
        data: String,
    },

    /// A column of a series only rises or only falls, so the series cannot be stationary.
    #[error(
        "column {column} only rises or only falls along the series; exclude it, or give its steps"
    )]
    Clock {
        /// The column's name.
        column: String,
    },

    /// A regression was given rows in time order.
    #[error("{data} is serial, which only samples can be; give stretches of time as its groups")]
    SerialRegression {
        /// The argument at fault.
        data: String,
    },

    /// A side has fewer than two groups.
    #[error("{data} has {groups} group(s), but needs at least 2")]
    TooFewGroups {
        /// The argument at fault.
        data: String,
        /// Its groups.
        groups: usize,
    },

    /// No stratum has rows from both sides.
    #[error("no stratum has rows from both sides, so there is nothing to compare")]
    NoSharedStratum,

    /// A kernel's values are too small to square, so the MMD has no standard error.
    #[error(
        "the values of {kernel} are too small to square in float64; rescale the data or choose \
         another kernel"
    )]
    VarianceUnderflows {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// The distances between rows overflow or underflow, so they give no bandwidth.
    #[error("the distances between rows are outside the range of float64; rescale the data")]
    DistancesOutOfRange {
        /// The bandwidth that they gave.
        bandwidth: f64,
    },

    /// A Gram matrix or a custom kernel is not symmetric.
    #[error(
        "{data} must be symmetric, but is {value} at ({row}, {column}) and {mirrored} at \
         ({column}, {row})"
    )]
    Asymmetric {
        /// The matrix or kernel.
        data: String,
        /// The row, counted from 0.
        row: usize,
        /// The column, counted from 0.
        column: usize,
        /// The entry at (`row`, `column`).
        value: f64,
        /// The entry at (`column`, `row`).
        mirrored: f64,
    },

    /// A kernel's values are too small for float64 on these data.
    #[error(
        "the values of {kernel} are too small for float64 on these data; rescale the data or \
         choose another kernel"
    )]
    KernelUnderflows {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// A kernel overflows or gives NaN on these data.
    #[error(
        "the kernel {kernel} is not finite on these data (it overflows or gives NaN); rescale the \
         data or choose another kernel"
    )]
    KernelNotFinite {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// A Gram matrix or a matrix of inner products is not square.
    #[error("{data} must be square, not {shape:?}")]
    NotSquare {
        /// The argument at fault.
        data: &'static str,
        /// Its rows and columns.
        shape: (usize, usize),
    },

    /// An alignment leaves one of its two sets without a source.
    #[error("each set needs a source, but the first has {first} of {sources}")]
    EmptyAlignmentSet {
        /// The number of sources in the first set.
        first: usize,
        /// The number of sources in both sets.
        sources: usize,
    },

    /// A matrix of inner products is not symmetric and positive semidefinite.
    #[error("products must be symmetric and positive semidefinite")]
    NotSemidefinite,

    /// A credal set has no sources.
    #[error("the credal set {side} is empty; give it at least one source")]
    EmptyCredalSet {
        /// `"a"` or `"b"`.
        side: &'static str,
    },

    /// A sample names a row that the Gram matrix does not have.
    #[error("{data} names row {row} of a Gram matrix of {rows} rows")]
    GramRowOutOfRange {
        /// The argument at fault.
        data: String,
        /// The row, counted from 0.
        row: usize,
        /// The rows of the matrix.
        rows: usize,
    },

    /// The samples name a row of the Gram matrix twice.
    #[error("row {row} of the Gram matrix is used twice; the samples must not overlap")]
    GramRowRepeated {
        /// The row, counted from 0.
        row: usize,
    },

    /// A Gram matrix appears to hold distances.
    #[error(
        "the Gram matrix looks like distances, but a kernel is large where objects are alike; \
         negate them, which gives the energy test"
    )]
    GramOfDistances,

    /// A point process's exposure is out of range.
    #[error("exposure must be positive, from 1e-25 to 1e25, not {value:?}")]
    InvalidExposure {
        /// The value given.
        value: f64,
    },

    /// A point process has fewer than two trials.
    #[error("there must be at least 2 trials, not {trials}")]
    TooFewTrials {
        /// The number of trials.
        trials: usize,
    },

    /// The trials' counts do not add up to the number of points.
    #[error("the trials count {total} points, but there are {points}")]
    TrialCounts {
        /// The sum of the counts.
        total: usize,
        /// The number of points.
        points: usize,
    },

    /// A window does not have one axis for each column of the points.
    #[error(
        "{data} has {columns} column(s), but the window has {axes} dimension(s); give one (low, \
         high) pair per axis"
    )]
    WindowDimensions {
        /// The argument at fault.
        data: String,
        /// Its columns.
        columns: usize,
        /// The window's axes.
        axes: usize,
    },

    /// A point lies outside its window.
    #[error(
        "{data} has {value} at row {row}, column {column}, outside the window ({low}, {high}); \
         drop the point or widen the window"
    )]
    OutsideWindow {
        /// The argument at fault.
        data: String,
        /// The row, counted from 0.
        row: usize,
        /// The column, counted from 0.
        column: usize,
        /// The point's coordinate in that column.
        value: f64,
        /// The window's lower end in that column.
        low: f64,
        /// The window's upper end in that column.
        high: f64,
    },

    /// Two point processes have different windows.
    #[error(
        "both processes must have the same window, not {first:?} and {second:?}; keep the points \
         in the part that they share, or rescale each window and put its size in the exposure"
    )]
    WindowsDiffer {
        /// The first process's window.
        first: Vec<(f64, f64)>,
        /// The second process's window.
        second: Vec<(f64, f64)>,
    },

    /// Only one of two point processes has trials.
    #[error("only one process has trials; use from_trials for both, or for neither")]
    TrialsOnOneSide,

    /// A regression does not have one response for each row of inputs.
    #[error("x has {rows} rows but y has {responses}; their lengths must match")]
    ResponseLength {
        /// The rows of `x`.
        rows: usize,
        /// The length of `y`.
        responses: usize,
    },

    /// A regression's smoother cannot be fitted to these inputs.
    #[error("the smoother is singular on these inputs")]
    SingularSmoother,

    /// A side's chunks ended before its planned size.
    #[error("{data} ended after {rows} of its {planned} rows")]
    EndedEarly {
        /// The argument at fault.
        data: String,
        /// The rows read.
        rows: usize,
        /// The rows planned.
        planned: usize,
    },

    /// The kernel matrix of a sketch's landmarks is singular.
    #[error("the landmarks' kernel matrix is singular")]
    SingularLandmarks,

    /// A chunk runs past its side's planned size.
    #[error("{data} has more than the {planned} rows that were planned")]
    MoreRowsThanPlanned {
        /// The argument at fault.
        data: String,
        /// The row at which the chunk ends.
        rows: usize,
        /// The rows planned.
        planned: usize,
    },

    /// A sketch lacks some rows, or holds some twice.
    #[error("the sketch must hold every row of both sides exactly once")]
    IncompleteSketch,

    /// Two sketches to be merged come from different plans.
    #[error("the sketches come from different plans")]
    SketchesOfDifferentPlans,

    /// A sketch was given to another plan than the one that made it.
    #[error("the sketch comes from another plan")]
    SketchOfAnotherPlan,
}
