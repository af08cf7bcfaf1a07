//! What the columns are.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::{Sample, Unit, check_columns};
use crate::error::{DataError, ensure};
use crate::exec::{Run, STRETCH};
use crate::words::{Plain, Shortened};
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub(super) names: Option<Arc<Vec<String>>>,
    /// In rising order.
    pub(super) categorical: Vec<usize>,
    pub(super) vectors: Vec<Range<usize>>,
    /// Those that are not plain.
    pub(super) units: BTreeMap<usize, Unit>,
}

impl Schema {
    pub fn name(&self, column: usize) -> String {
        self.names.as_ref().map_or_else(|| column.to_string(), |names| names[column].clone())
    }

    pub fn is_named(&self) -> bool {
        self.names.is_some()
    }

    /// What a sentence calls a column. A name that is a number alone would read as a value.
    pub fn spoken_name(&self, column: usize) -> String {
        match self.name(self.first_of_vector(column)) {
            name if name.parse::<i64>().is_ok() => format!("column {name}"),
            name => Plain(&name).to_string(),
        }
    }

    pub fn vectors(&self) -> &[Range<usize>] {
        &self.vectors
    }

    pub fn unit(&self, column: usize) -> Unit {
        self.units.get(&column).copied().unwrap_or(Unit::PLAIN)
    }

    fn vector(&self, column: usize) -> Option<&Range<usize>> {
        let run = self.vectors.get(self.vectors.partition_point(|run| run.end <= column));
        run.filter(|run| run.start <= column)
    }

    /// The column under which results report this one.
    pub fn first_of_vector(&self, column: usize) -> usize {
        self.vector(column).map_or(column, |run| run.start)
    }

    /// Which coordinate of a vector of numbers this is.
    pub fn place_in_vector(&self, column: usize) -> Option<usize> {
        let numbers = self.vector(column).filter(|run| !self.is_categorical(run.end - 1));
        numbers.map(|run| column - run.start)
    }

    /// Whether this is the measurements of a column that holds text too.
    pub fn has_text_among(&self, column: usize) -> bool {
        self.vector(column)
            .is_some_and(|run| column < run.end - 1 && self.is_categorical(run.end - 1))
    }

    /// Whether results report this column as part of the one before it.
    pub fn continues_a_vector(&self, column: usize) -> bool {
        self.first_of_vector(column) < column
    }

    pub fn is_categorical(&self, column: usize) -> bool {
        self.categorical.binary_search(&column).is_ok()
    }

    pub fn categorical(&self) -> &[usize] {
        &self.categorical
    }

    /// Fails at the first value that is infinite, or missing where that is not allowed.
    /// `rows` start at row `offset` of what the caller calls `data`.
    pub fn check(
        &self,
        data: &str,
        rows: ArrayView2<f64>,
        offset: usize,
        missing: Missing,
    ) -> Result<()> {
        let allowed = |column: usize| missing == Missing::Allowed || self.is_categorical(column);
        if rows.fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(());
        }
        match rows
            .indexed_iter()
            .find(|&((_, k), value)| value.is_infinite() || value.is_nan() && !allowed(k))
        {
            None => Ok(()),
            Some(((row, column), &value)) => Err(Error::NotFinite {
                data: data.into(),
                row: offset + row,
                column: Shortened(&self.name(column)).to_string(),
                value,
            }),
        }
    }

    /// [`check`](Self::check), for any number of rows.
    pub fn check_all(
        &self,
        data: &str,
        rows: ArrayView2<f64>,
        missing: Missing,
        run: Run,
    ) -> Result<()> {
        let height = STRETCH.div_ceil(rows.ncols().max(1));
        for (index, some) in rows.axis_chunks_iter(Axis(0), height).enumerate() {
            run.check()?;
            self.check(data, some, index * height, missing)?;
        }
        Ok(())
    }

    /// The schema that all the parts share.
    pub fn of(parts: &[(&str, &Sample)]) -> Result<Self> {
        let (first, Sample { rows, schema, .. }) = parts[0];
        check_columns(
            &parts.iter().map(|(name, part)| (*name, part.rows.ncols())).collect::<Vec<_>>(),
        )?;
        for (name, part) in parts {
            ensure!(
                part.schema == *schema,
                DataError::SchemasDiffer { first: first.into(), data: name.to_string() }
            );
        }
        let named = schema.names.as_deref().map_or(rows.ncols(), Vec::len);
        ensure!(
            named == rows.ncols(),
            DataError::NameCount { names: named, columns: rows.ncols() }
        );
        ensure!(
            schema.categorical.iter().all(|&k| k < named),
            DataError::CategoricalOutOfRange {
                column: schema.categorical.last().copied().unwrap_or(named),
                columns: named
            }
        );
        let ends = schema.vectors.iter().flat_map(|run| [run.start, run.end]);
        ensure!(
            ends.chain([named]).is_sorted(),
            DataError::InvalidVectors { vectors: schema.vectors.clone(), columns: named }
        );
        Ok(schema.clone())
    }
}

/// Whether a test takes missing numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Allowed,
    Refused,
}
