//! A few broad bands of each column, from which conditions such as "above the median" are made.

use super::{SortedColumn, WHAT, commonest};
use crate::Result;
use crate::exec::{Run, memory};
use crate::order::sort_key;
use crate::tuning::segments::{CATEGORIES, CUTS, LEAST_SHARE};

/// A last band holds the rest: missing numbers, or rare categories.
pub(crate) enum Bands {
    /// Each cut is the highest value of a band.
    Ordered(Vec<f64>),
    /// The sort key of each band's category.
    Categories(Vec<u64>),
}

impl Bands {
    pub(super) fn fit(column: &SortedColumn, run: Run) -> Result<Self> {
        let value = |tied: &[u32]| column.values[tied[0] as usize];
        let least = LEAST_SHARE * column.values.len() as f64;
        if column.categorical {
            let common = column.ties().filter(|tied| tied.len() as f64 >= least);
            let common = memory::collect(WHAT, common, run)?;
            let sizes = Vec::from_iter(common.iter().map(|tied| tied.len()));
            let kept = commonest(&sizes, CATEGORIES).into_iter();
            return Ok(Self::Categories(kept.map(|k| sort_key(value(common[k]))).collect()));
        }
        // A run of equal values is never split: the cut goes to whichever end of it is nearer.
        let present = (column.values.len() - column.missing()) as f64;
        let (mut cuts, mut below, mut last) = (Vec::new(), 0.0, (f64::NAN, 0.0));
        for tied in column.present_ties() {
            let middle = below + tied.len() as f64 / 2.0;
            let is_passed = |share: &f64| last.1 <= share * present && share * present < middle;
            if CUTS.iter().any(is_passed) && below.min(present - below) >= least {
                cuts.push(last.0);
            }
            last = (value(tied), middle);
            below += tied.len() as f64;
        }
        Ok(Self::Ordered(cuts))
    }

    /// The number of bands, without the last.
    pub fn len(&self) -> usize {
        match self {
            Self::Ordered(cuts) => cuts.len() + 1,
            Self::Categories(keys) => keys.len(),
        }
    }

    pub(super) fn locate(&self, values: &[f64], run: Run) -> Result<Vec<u8>> {
        let rest = self.len();
        let band = |&value: &f64| match self {
            Self::Ordered(_) if value.is_nan() => rest,
            Self::Ordered(cuts) => cuts.iter().filter(|&&cut| cut < value).count(),
            Self::Categories(keys) => {
                keys.iter().position(|&key| key == sort_key(value)).unwrap_or(rest)
            }
        };
        memory::collect(WHAT, values.iter().map(|value| band(value) as u8), run)
    }
}
