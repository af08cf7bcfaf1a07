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
    /// Calls `coordinate` with each of the column's coordinates: standardised, and as ranks, for
    /// which a number's `rank` must be given.
    #[inline]
    pub fn apply(&self, value: f64, rank: f64, mut coordinate: impl FnMut([f64; 2])) {
        match self {
            Self::Numbers { missing, value: affine } => {
                let mark = if value.is_nan() { 0.5 } else { 0.0 };
                missing.iter().for_each(|affine| coordinate([affine.apply(mark), mark]));
                affine.iter().for_each(|affine| coordinate([affine.apply(value), rank]));
            }
            Self::Categories { keys, caps } => {
                let code = || {
                    CODE_STEP * keys.binary_search(&sort_key(value)).unwrap_or(keys.len()) as f64
                };
                caps.iter().for_each(|_| coordinate([code(); 2]));
            }
        }
    }

    /// The caps of its coordinates.
    pub fn caps(&self) -> Vec<[f64; 2]> {
        match self {
            Self::Numbers { missing, value } => {
                missing.iter().chain(value).map(|_| [f64::INFINITY; 2]).collect()
            }
            Self::Categories { caps, .. } => Vec::from_iter(*caps),
        }
    }
}

/// Further rows, standardised as the `fitted` ones were.
pub(crate) fn standardised(
    maps: &[ColumnMap],
    fitted: &Points,
    rows: ArrayView2<f64>,
    run: Run,
) -> Result<Points> {
    let mut values = Vec::new();
    for row in rows.rows() {
        maps.iter()
            .zip(row)
            .for_each(|(map, &value)| map.apply(value, 0.0, |[x, _]| values.push(x)));
    }
    fitted.alike(rows.nrows(), &values, run)
}
