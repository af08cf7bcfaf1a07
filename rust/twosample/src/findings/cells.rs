//! Leads from a sketch's cells of each column, which show a change too slight for any draw of rows.

use crate::design::Sums;
use crate::rules::{Hint, Lead};
use crate::sketch::{BlockSums, ColumnCells, Recorded};
use crate::tuning::findings::COLUMNS_TRIED;

/// The best shifts and changes of spread.
pub(crate) fn leads_of_cells(cells: &Recorded<ColumnCells>, sums: &BlockSums) -> Vec<Lead> {
    let chance = sums.sides[1] as f64 / (sums.sides[0] + sums.sides[1]) as f64;
    let (columns, mut found) = (cells.each().count(), Vec::new());
    for (column, (cell_map, span)) in cells.each().enumerate().filter(|(_, own)| own.0.is_ordered())
    {
        let each =
            Vec::from_iter(sums.counts(span).into_iter().map(|own| Sums::of_counts(own, chance)));
        // The last cell is that of the missing numbers.
        let present = &each[..each.len() - 1];
        let (starts, whole) = (cell_map.starts(), present.iter().sum::<Sums>());
        let weight = 1.0 / (2 * starts.len() * columns) as f64;
        let beyond = |low: Option<(usize, f64)>, (cell, high): (usize, f64)| {
            let below = &present[..low.map_or(0, |low| low.0)];
            let set: Sums = below.iter().chain(&present[cell..]).sum();
            let hint = Hint::Beyond { column, low: low.map(|low| low.1), high };
            (set.surprise(whole), Lead { hint, weight, counts: set.counts() })
        };
        let shifts = starts.iter().map(|&high| beyond(None, high));
        let mirrored = starts.iter().zip(starts.iter().rev()).take(starts.len() / 2);
        let spreads = mirrored.map(|(&low, &high)| beyond(Some(low), high));
        found.extend(shifts.chain(spreads).max_by(|a, b| a.0.total_cmp(&b.0)));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().take(COLUMNS_TRIED).map(|(_, lead)| lead).collect()
}
