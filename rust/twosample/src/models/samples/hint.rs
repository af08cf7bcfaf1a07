//! Whether rows that were taken to be independent plainly are not. It changes only the summary.

use ndarray::s;

use super::persistence::{Persistence, Series};
use crate::data::{PooledRows, Takes};
use crate::exec::Run;
use crate::tuning::serial::{HINT_COLUMNS, HINT_CORRELATION, HINT_EVIDENCE, HINT_ROWS};
use crate::{Result, Sample, TestResult};

/// The first few rows and columns of a side.
pub(super) struct Opening(Sample<'static>);

impl Opening {
    pub fn of(side: &Sample) -> Self {
        let (rows, columns) = side.rows.dim();
        let start = side.rows.slice(s![..rows.min(HINT_ROWS), ..columns.min(HINT_COLUMNS)]);
        let categorical = side.schema.categorical().iter().copied().filter(|&k| k < HINT_COLUMNS);
        Self(Sample::from(start.to_owned()).categorical(categorical))
    }

    fn looks_serial(&self, run: Run) -> Result<bool> {
        let pooled = PooledRows::new(&[("the first rows", &self.0)], Takes::Anything, run)?;
        let series = Series { rows: Vec::from_iter(0..pooled.points.len()), partners: None };
        Ok(Persistence::of(&pooled, &[series], run)?
            .neighbours_exceed(HINT_CORRELATION, HINT_EVIDENCE))
    }
}

/// Notes on a rejection if neighbouring rows are alike in any of the openings.
pub(super) fn with_hint(
    mut result: TestResult,
    openings: &[Opening],
    run: Run,
) -> Result<TestResult> {
    for opening in openings {
        if result.reject && !result.looks_serial {
            result.looks_serial = opening.looks_serial(run)?;
        }
    }
    Ok(result)
}
