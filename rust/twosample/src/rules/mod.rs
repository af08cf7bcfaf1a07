//! Rules that pick out rows, and the words for them.
//!
//! A rule holds round cuts and the names of categories, but no row. Stored results hold rules as
//! JSON, so the names of these types' fields and variants are a format: add to it, but change none.

mod cells;
mod cut;
mod lead;
mod quantity;
mod wording;

pub(crate) use cells::{Cells, Rowset};
pub(crate) use cut::{Cut, roundest};
pub(crate) use lead::{Hint, Lead};
pub(crate) use quantity::{Quantity, Scale, Term};
pub(crate) use wording::{Percent, Wording, as_sentence, joined};

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::encode::{Grid, hashed_cell};
use crate::exec::Run;

/// The rows that meet all of its conditions. With none, that is every row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rule(pub Vec<Condition>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Condition {
    Infinite {
        column: usize,
    },
    Missing {
        column: usize,
    },
    Text {
        column: usize,
        text: Box<[u8]>,
    },
    /// Any text but these.
    OtherText {
        column: usize,
        texts: Vec<Box<[u8]>>,
    },
    /// A number, or the code of a category, up to rounding.
    Value {
        column: usize,
        value: f64,
        slack: f64,
    },
    OffGrid {
        column: usize,
        grid: Grid,
    },
    /// A value that a sketch knows only by its hash.
    Hashed {
        column: usize,
        cell: u32,
        cells: usize,
    },
    /// Above `low`, and at most `high`.
    Between {
        quantity: Quantity,
        low: Option<Cut>,
        high: Option<Cut>,
    },
    /// At most `low`, or above `high`.
    Outside {
        quantity: Quantity,
        low: Cut,
        high: Cut,
    },
}

impl From<Condition> for Rule {
    fn from(condition: Condition) -> Self {
        Self(vec![condition])
    }
}

impl Rule {
    pub fn rows(&self, cells: &impl Cells, run: Run) -> Result<Rowset> {
        let mut rows = Rowset::all(cells.rows(), run)?;
        for condition in &self.0 {
            rows.keep(&condition.rows(cells, run)?);
        }
        Ok(rows)
    }

    /// The columns that it reads, in rising order.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::from_iter(self.0.iter().flat_map(Condition::columns));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The rows that have a value in each column whose values it reads.
    pub fn among_values(&self) -> Self {
        let of_values = self.0.iter().filter(|own| !matches!(own, Condition::Missing { .. }));
        Self(
            of_values
                .flat_map(Condition::columns)
                .map(|own| Condition::between(own, None, None))
                .collect(),
        )
    }

    /// The same rule for a table that has its [`columns`](Self::columns) alone.
    pub fn on_own_columns(&self) -> Self {
        let (columns, mut rule) = (self.columns(), self.clone());
        let renumber = |column: &mut usize| *column = columns.partition_point(|own| own < column);
        for condition in &mut rule.0 {
            match condition {
                Condition::Missing { column }
                | Condition::Infinite { column }
                | Condition::Text { column, .. }
                | Condition::OtherText { column, .. }
                | Condition::Value { column, .. }
                | Condition::OffGrid { column, .. }
                | Condition::Hashed { column, .. } => renumber(column),
                Condition::Between { quantity, .. } | Condition::Outside { quantity, .. } => {
                    quantity.each_column(renumber)
                }
            }
        }
        rule
    }
}

impl Condition {
    /// One value of a column of numbers or categories, or its missing cells. `gap` is the distance
    /// to the nearest other value.
    pub fn of_value(cells: &impl Cells, column: usize, value: f64, gap: f64) -> Self {
        match cells.text(column, value) {
            _ if value.is_nan() => Self::Missing { column },
            Some(text) => Self::Text { column, text: text.into() },
            None => Self::Value { column, value, slack: cut::slack(value, gap) },
        }
    }

    pub fn between(column: usize, low: Option<Cut>, high: Option<Cut>) -> Self {
        Self::Between { quantity: Quantity::Column(column), low, high }
    }

    pub fn columns(&self) -> Vec<usize> {
        match self {
            &Self::Missing { column }
            | &Self::Infinite { column }
            | &Self::Text { column, .. }
            | &Self::OtherText { column, .. }
            | &Self::Value { column, .. }
            | &Self::OffGrid { column, .. }
            | &Self::Hashed { column, .. } => vec![column],
            Self::Between { quantity, .. } | Self::Outside { quantity, .. } => quantity.columns(),
        }
    }

    pub fn rows(&self, cells: &impl Cells, run: Run) -> Result<Rowset> {
        let values = |column: usize| cells.column(column, run);
        match *self {
            Self::Missing { column } => Rowset::of(&values(column)?, f64::is_nan, run),
            Self::Infinite { column } => Rowset::of(&values(column)?, f64::is_infinite, run),
            Self::Text { column, ref text } => {
                let codes = cells.codes(column, text);
                Rowset::of(&values(column)?, |own| codes.contains(&own), run)
            }
            Self::OtherText { column, ref texts } => {
                let codes = texts.iter().flat_map(|text| cells.codes(column, text));
                let codes = HashSet::<usize>::from_iter(codes.map(|code| code as usize));
                let is_other = |own: f64| !own.is_nan() && !codes.contains(&(own as usize));
                Rowset::of(&values(column)?, is_other, run)
            }
            Self::Value { column, value, slack } => {
                Rowset::of(&values(column)?, |own| (own - value).abs() <= slack, run)
            }
            Self::OffGrid { column, grid } => {
                Rowset::of(&values(column)?, |own| grid.misses(own), run)
            }
            Self::Hashed { column, cell, cells: count } => {
                let is_hashed = |own: f64| !own.is_nan() && hashed_cell(own, count) == cell;
                Rowset::of(&cells.as_unseen(column, run)?, is_hashed, run)
            }
            Self::Between { ref quantity, .. } | Self::Outside { ref quantity, .. } => {
                self.rows_given(&quantity.values(cells, run)?, run)
            }
        }
    }

    /// The rows of a condition on a quantity, whose `values` are known.
    pub fn rows_given(&self, values: &[f64], run: Run) -> Result<Rowset> {
        match *self {
            Self::Between { low, high, .. } => {
                let low = low.map_or(f64::NEG_INFINITY, |cut| cut.at);
                let high = high.map_or(f64::INFINITY, |cut| cut.at);
                Rowset::of(values, |own| (low < own) & (own <= high), run)
            }
            Self::Outside { low, high, .. } => {
                Rowset::of(values, |own| (own <= low.at) | (high.at < own), run)
            }
            _ => unreachable!("only ranges have a quantity"),
        }
    }
}
