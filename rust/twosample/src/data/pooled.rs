//! The rows of all the sides in one table.
//!
//! It does not say which side a row came from. Whatever is fitted to it therefore sees no label,
//! which is the first rule behind an exact level.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::{Codebook, Missing, Points, Sample, Schema, check_size};
use crate::error::DataError;
use crate::exec::Run;
use crate::words::Shortened;
use crate::{Error, Result};

/// The cells that a test can use. Infinity is never one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    FiniteNumbers,
    /// Also categories, which may be missing.
    Categories,
    /// Also missing numbers.
    Anything,
}

impl Takes {
    pub fn missing(self) -> Missing {
        if self == Self::Anything { Missing::Allowed } else { Missing::Refused }
    }
}

#[derive(Clone)]
pub(crate) struct PooledRows {
    pub points: Arc<Points>,
    pub schema: Schema,
    pub codebook: Arc<Codebook>,
}

impl PooledRows {
    /// Stacks the parts, each of which comes with what errors call it.
    pub fn new(parts: &[(&str, &Sample)], takes: Takes, run: Run) -> Result<Self> {
        let schema = Schema::of(parts)?;
        if let (Takes::FiniteNumbers, Some(&column)) = (takes, schema.categorical().first()) {
            return Err(Error::InvalidData(DataError::CategoricalColumn {
                column: Shortened(&schema.name(column)).to_string(),
            }));
        }
        let views: Vec<_> = parts.iter().map(|(_, part)| part.rows.view()).collect();
        let mut points = stack(&views, run)?;
        if !points.looks_finite(run)? {
            for (name, part) in parts {
                schema.check_all(name, part.rows.view(), takes.missing(), run)?;
            }
        }

        let codebook = Codebook::fit(parts, run)?;
        let mut start = 0;
        for (name, part) in parts {
            let recoding = codebook.recoding(name, part, run)?;
            let rows = start..start + part.rows.nrows();
            for &column in schema.categorical() {
                if let Some(recode) = recoding.of(column) {
                    points.recode(column, rows.clone(), recode, run)?;
                }
            }
            start = rows.end;
        }
        Ok(Self { points: Arc::new(points), schema, codebook: Arc::new(codebook) })
    }

    /// Stacks parts that must be finite numbers.
    #[cfg(test)]
    pub fn of_numbers(parts: &[(&str, ArrayView2<f64>)], run: Run) -> Result<Self> {
        let samples: Vec<_> = parts.iter().map(|(_, rows)| Sample::new(rows.view())).collect();
        let named: Vec<_> = parts.iter().map(|(name, _)| *name).zip(&samples).collect();
        Self::new(&named, Takes::FiniteNumbers, run)
    }

    /// Points that are already pooled, as columns of numbers without names.
    pub fn unnamed(points: Arc<Points>) -> Self {
        Self { points, schema: Schema::default(), codebook: Arc::default() }
    }

    /// Other values in the same columns.
    pub fn with_points(&self, points: Points) -> Self {
        Self { points: Arc::new(points), ..self.clone() }
    }

    pub fn select(&self, rows: &[usize], run: Run) -> Result<Self> {
        Ok(self.with_points(self.points.select(rows, run)?))
    }
}

/// Stacks parts that have the same columns, whatever their values.
fn stack(parts: &[ArrayView2<f64>], run: Run) -> Result<Points> {
    let (rows, columns) = (parts.iter().map(|part| part.nrows()).sum(), parts[0].ncols());
    check_size(rows, columns)?;
    let row = |mut row: usize| {
        let mut parts = parts.iter();
        loop {
            match parts.next().expect("the row is in some part") {
                part if row < part.nrows() => return part.row(row),
                part => row -= part.nrows(),
            }
        }
    };
    Points::from_rows(rows, columns, run, row)
}
