//! Pooled rows: checking them, holding them and rescaling them.
//!
//! Nothing here sees a label. That is the first rule behind an exact level: whatever is chosen
//! from the data is a symmetric function of the pooled rows.

pub(crate) mod encoding;
mod partition;
mod points;
pub(crate) mod scaling;

use ndarray::ArrayView2;
pub(crate) use encoding::Encoded;
pub(crate) use partition::{Partition, Term};
pub(crate) use points::{LANES, Lanes, Points, TILE};

use crate::error::ensure;
use crate::run::Run;
use crate::{Error, Result, limits};

pub(crate) const FIRST: &str = "the first sample (a)";
pub(crate) const SECOND: &str = "the second sample (b)";

/// Rows, and what an error message calls them.
pub(crate) type Named<'a> = (&'a str, ArrayView2<'a, f64>);

/// Stacks the parts, which must be finite and agree in their number of columns.
pub(crate) fn pool(parts: &[Named], run: Run) -> Result<Points> {
    let (first, columns) = (parts[0].0, parts[0].1.ncols());
    ensure!(columns > 0, InvalidData, "{first} has no columns");
    for (name, part) in parts {
        ensure!(
            part.ncols() == columns,
            InvalidData,
            "{first} has {columns} column(s) but {name} has {}; give one row per observation, \
             with the same columns",
            part.ncols()
        );
    }
    let rows = parts.iter().map(|(_, part)| part.nrows()).sum();
    check_size(rows, columns)?;
    let row = |mut row: usize| {
        let mut parts = parts.iter().map(|(_, part)| part);
        loop {
            match parts.next().expect("the row is in some part") {
                part if row < part.nrows() => return part.row(row),
                part => row -= part.nrows(),
            }
        }
    };
    let points = Points::from_rows(rows, columns, run, row)?;
    if !points.squared_norms().iter().all(|norm| norm.is_finite()) {
        parts.iter().try_for_each(check_finite)?;
    }
    Ok(points)
}

pub(crate) fn check_finite((name, values): &Named) -> Result<()> {
    match values.indexed_iter().find(|(_, value)| !value.is_finite()) {
        None => Ok(()),
        Some(((row, column), &value)) => {
            Err(Error::NotFinite { data: name.to_string(), row, column: column.to_string(), value })
        }
    }
}

pub(crate) fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(
        columns <= limits::COLUMNS && rows.saturating_mul(columns) <= limits::CELLS,
        TooLarge,
        "{rows} rows of {columns} columns are past the limit of {} columns or {} cells; \
         test a subsample",
        limits::COLUMNS,
        limits::CELLS
    );
    Ok(())
}

pub(crate) fn require_rows(name: &str, rows: usize, least: usize) -> Result<()> {
    ensure!(
        rows >= least,
        InvalidData,
        "{name} has {rows} row(s), but needs at least {least}; give it more rows"
    );
    Ok(())
}
