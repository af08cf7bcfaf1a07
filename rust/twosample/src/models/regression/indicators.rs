//! Categories as 0/1 inputs, which a smoother can use.

use std::sync::Arc;

use super::factor::Factor;
use crate::data::{Points, PooledRows};
use crate::encode::{Encoded, Views, commonest};
use crate::exec::{Run, memory};
use crate::tuning::dictionary::MOST_INDICATORS;
use crate::{Result, Scaling};

const WHAT: &str = "the indicators of categories";

/// The inputs, once their categories are spread.
pub(super) struct Spread {
    /// The inputs as numbers alone.
    pub numbers: PooledRows,
    /// All the categories of each column in which they repeat, however many there are.
    pub categories: Vec<Arc<Factor>>,
    /// The names of the columns that no kernel sees.
    pub not_compared: Vec<String>,
}

pub(super) fn spread(pooled: PooledRows, run: Run) -> Result<Spread> {
    if pooled.schema.categorical().is_empty() {
        return Ok(Spread { numbers: pooled, categories: Vec::new(), not_compared: Vec::new() });
    }
    let views = Views::new(&pooled, &[Scaling::Standardised], run)?;
    let points = views.scaled(Scaling::Standardised);
    let mut columns = Vec::new();
    for coordinate in 0..points.columns() {
        let values = points.column(coordinate, run)?;
        if points.caps().is_some_and(|caps| caps[coordinate].is_finite()) {
            columns.extend(of_commonest(&values, run)?);
        } else {
            columns.push(values);
        }
    }
    let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
    let numbers = Points::from_columns(points.len(), &columns, run)?;
    Ok(Spread {
        numbers: PooledRows::unnamed(numbers.into()),
        categories: categories(views.encoded(), run)?,
        not_compared: not_compared(views.encoded(), run)?,
    })
}

fn categories(encoded: &Encoded, run: Run) -> Result<Vec<Arc<Factor>>> {
    let factors = encoded.each_column(run, |index, column| {
        let repeat = column.categorical && !encoded.coordinates.is_mostly_singles(index);
        repeat.then(|| Factor::of_values(&column.values, run)).transpose()
    })?;
    Ok(factors.into_iter().flatten().filter(|factor| factor.count > 1).map(Arc::new).collect())
}

/// A 0/1 column for each of the commonest codes.
fn of_commonest(codes: &[f64], run: Run) -> Result<Vec<Vec<f64>>> {
    let mut sorted = memory::collect(WHAT, codes.iter().copied(), run)?;
    sorted.sort_unstable_by(f64::total_cmp);
    let ties = memory::collect(WHAT, sorted.chunk_by(|a, b| a == b), run)?;
    let sizes = memory::collect(WHAT, ties.iter().map(|tied| tied.len()), run)?;
    let indicator = |place: usize| {
        memory::collect(WHAT, codes.iter().map(|&code| f64::from(code == ties[place][0])), run)
    };
    commonest(&sizes, MOST_INDICATORS).into_iter().map(indicator).collect()
}

/// The columns whose categories hardly repeat, or are too many and none stands out.
fn not_compared(encoded: &Encoded, run: Run) -> Result<Vec<String>> {
    let names = encoded.each_column(run, |index, column| {
        if !column.categorical {
            return Ok(None);
        }
        let sizes = memory::collect(WHAT, column.present_ties().map(<[_]>::len), run)?;
        let no_indicators = !sizes.is_empty() && commonest(&sizes, MOST_INDICATORS).is_empty();
        let unused = no_indicators || encoded.coordinates.is_mostly_singles(index);
        Ok(unused.then(|| encoded.coordinates.schema.name(index)))
    })?;
    Ok(names.into_iter().flatten().collect())
}
