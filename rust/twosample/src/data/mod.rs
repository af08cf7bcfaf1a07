//! The caller's rows, checked, and pooled into one table that has lost their sides.

mod checks;
mod codebook;
mod points;
mod pooled;
mod sample;
mod schema;
mod unit;

pub(crate) use checks::{
    FIRST, SECOND, check_columns, check_finite_cells, check_size, require_rows,
};
pub(crate) use codebook::{Codebook, Recoding, unseen_code};
pub(crate) use points::{LANES, Lanes, Points, TILE};
pub(crate) use pooled::{PooledRows, Takes};
pub use sample::Sample;
pub(crate) use schema::{Missing, Schema};
pub use unit::{Measure, Unit};
