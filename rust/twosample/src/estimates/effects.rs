//! How much each column differs by itself, from 0 to 1: the Kolmogorov-Smirnov distance for numbers,
//! and the total variation distance for categories.
//!
//! Both come from surpluses: a value's share of one side, less its share of the other.

use std::iter::repeat_n;

use crate::Result;
use crate::data::Schema;
use crate::encode::Encoded;
use crate::exec::{Run, memory};
use crate::result::ColumnEffects;
use crate::sketch::{BlockSums, ColumnCells, Recorded};

/// From all the rows, which stand in order of stratum and then of side.
///
/// The surpluses are those within each stratum, averaged with Mantel and Haenszel's weights.
pub(crate) fn of_rows(encoded: &Encoded, strata: &[[usize; 2]], run: Run) -> Result<ColumnEffects> {
    let weight = |&[n1, n2]: &[usize; 2]| n1 as f64 * n2 as f64 / (n1 + n2) as f64;
    let total: f64 = strata.iter().map(weight).sum();
    let shares = strata.iter().flat_map(|stratum @ &[n1, n2]| {
        let own = weight(stratum) / total;
        repeat_n(own / n1 as f64, n1).chain(repeat_n(-own / n2 as f64, n2))
    });
    let shares = memory::collect("the effects of columns", shares, run)?;
    let surplus = |rows: &[u32]| rows.iter().map(|&row| shares[row as usize]).sum();
    let effects = encoded.each_column(run, |_, column| {
        Ok(if column.categorical {
            total_variation(column.partition(run)?.cells().map(surplus))
        } else {
            kolmogorov_smirnov(column.present_ties().map(surplus))
        })
    })?;
    Ok(ColumnEffects { schema: encoded.coordinates.schema.clone(), effects })
}

/// From a sketch, as far as its cells show them.
pub(crate) fn of_cells(
    schema: &Schema,
    cells: &Recorded<ColumnCells>,
    sums: &BlockSums,
) -> ColumnEffects {
    let effects = cells.each().map(|(cell_map, span)| {
        let surpluses = sums.observed(span).to_vec();
        match surpluses.split_last() {
            Some((_missing, present)) if cell_map.is_ordered() => {
                kolmogorov_smirnov(present.iter().copied())
            }
            _ => total_variation(surpluses.into_iter()),
        }
    });
    ColumnEffects { schema: schema.clone(), effects: effects.collect() }
}

/// From the surpluses of the values in order. Missing values count at the end where they show more.
fn kolmogorov_smirnov(surpluses: impl Iterator<Item = f64>) -> f64 {
    let (mut gap, mut low, mut high) = (0.0, 0f64, 0f64);
    for surplus in surpluses {
        gap += surplus;
        (low, high) = (low.min(gap), high.max(gap));
    }
    // What is left of the gap is the surplus of missing values, with its sign changed.
    let extremes = [low, high, low - gap, high - gap];
    extremes.into_iter().map(f64::abs).fold(0.0, f64::max).min(1.0)
}

fn total_variation(surpluses: impl Iterator<Item = f64>) -> f64 {
    (surpluses.map(f64::abs).sum::<f64>() / 2.0).min(1.0)
}
