//! What a member that scans sets of rows has seen, from which findings are made.

use std::ops::Range;

use crate::encode::Grid;

/// A set of which one side has far more than its share.
#[derive(Clone)]
pub(crate) struct Lead {
    pub hint: Hint,
    /// Its prior weight among the sets of its member.
    pub weight: f64,
    /// Each side's rows in it.
    pub counts: [usize; 2],
}

/// A set, in the terms of what was fitted to the pooled rows.
#[derive(Clone)]
pub(crate) enum Hint {
    Missing {
        column: usize,
    },
    OffGrid {
        column: usize,
        grid: Grid,
    },
    /// One number, or the code of one category.
    Value {
        column: usize,
        value: f64,
    },
    Hashed {
        column: usize,
        cell: u32,
        cells: usize,
    },
    /// The rows beyond a standardised `edge`, in one of the numbers that vary.
    Tail {
        number: usize,
        is_high: bool,
        edge: f64,
    },
    /// The rows in which one of those numbers does not fit the other columns.
    Misfit {
        number: usize,
    },
    /// Some bands of each of two columns.
    Segment([(usize, Range<usize>); 2]),
    /// Rows that are near each other.
    Ball(Vec<usize>),
    /// The numbers below `low`, if it is given, and those from `high` on.
    Beyond {
        column: usize,
        low: Option<f64>,
        high: f64,
    },
}
