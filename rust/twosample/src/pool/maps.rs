//! An encoding that was fitted on some rows, applied to others.

use ndarray::ArrayView2;

use super::Points;
use super::encoding::{CODE_STEP, sort_key};
use super::scaling::Affine;
use crate::Result;
use crate::run::Run;

/// How one column was encoded.
#[derive(Clone)]
pub(crate) enum ColumnMap {
    Numbers {
        /// The standardised mark of a missing value, if any was missing.
        missing: Option<Affine>,
        /// The standardised value, unless all were equal.
        value: Option<Affine>,
    },
    Categories {
        /// The sort key of each category that has a code of its own. Any other value has the next.
        keys: Vec<u64>,
        /// The caps for standardised columns and for ranks, unless all were equal.
        caps: Option<[f64; 2]>,
    },
}

impl ColumnMap {
    /// Calls `coordinate(value)` for each of the column's standardised coordinates.
    #[inline]
    pub fn standardise(&self, value: f64, mut coordinate: impl FnMut(f64)) {
        match self {
            Self::Numbers { missing, value: affine } => {
                missing.iter().for_each(|mark| coordinate(mark.apply(if value.is_nan() { 0.5 } else { 0.0 })));
                affine.iter().for_each(|affine| coordinate(affine.apply(value)));
            }
            Self::Categories { keys, caps } => {
                caps.iter().for_each(|_| coordinate(CODE_STEP * keys.binary_search(&sort_key(value)).unwrap_or(keys.len()) as f64));
            }
        }
    }

    /// The caps of its coordinates.
    pub fn caps(&self) -> Vec<[f64; 2]> {
        match self {
            Self::Numbers { missing, value } => missing.iter().chain(value).map(|_| [f64::INFINITY; 2]).collect(),
            Self::Categories { caps, .. } => Vec::from_iter(*caps),
        }
    }
}

/// Further rows, standardised as the fitted ones were.
pub(crate) fn standardised(maps: &[ColumnMap], rows: ArrayView2<f64>, run: Run) -> Result<Points> {
    let caps: Vec<f64> = maps.iter().flat_map(ColumnMap::caps).map(|caps| caps[0]).collect();
    let mut values = Vec::with_capacity(rows.nrows() * caps.len());
    for row in rows.rows() {
        maps.iter().zip(row).for_each(|(map, &value)| map.standardise(value, |x| values.push(x)));
    }
    let coordinate = |row: usize, column: usize| values.get(row * caps.len() + column).copied().unwrap_or(0.0);
    Ok(Points::from_fn(rows.nrows(), caps.len().max(1), run, coordinate)?.capped(caps))
}
