//! The sets that stand out under the observed labels.

use super::{Lattice, Scan};
use crate::Result;
use crate::design::Sums;
use crate::design::observed_labels;
use crate::exec::{Run, memory};

/// Most of a table's sets overlap, and so say the same.
const PER_TABLE: usize = 3;
/// A set may stand out if its squared standard score is at least this.
const LEAST_SQUARED_SCORE: f64 = 4.0;

pub(crate) struct Standout {
    pub table: usize,
    /// The cells that make up the set.
    pub cells: Vec<usize>,
    pub weight: f64,
    pub counts: [usize; 2],
    /// About `log(weight / p)`.
    pub merit: f64,
}

impl Scan<'_> {
    /// At most so many, the strongest first. Rows count alike here, whatever their groups.
    pub fn standouts(&self, most: usize, rows: usize, run: Run) -> Result<Vec<Standout>> {
        let first = observed_labels(self.null.strata, run)?;
        let chances = self.null.chances(run)?;
        let of_row = |row: usize| {
            let unit = self.null.units.unit(row);
            Sums::of_row(!first[unit], 1.0 - chances[unit])
        };
        let each = memory::collect(super::lattice::WHAT, (0..rows).map(of_row), run)?;
        let (whole, mut found) = (each.iter().sum(), Vec::new());
        for (table, sets) in self.tables.iter().enumerate() {
            run.check()?;
            let of_cells = |cells| sets.rows_of(cells).iter().map(|&row| &each[row as usize]).sum();
            found.extend(sets.lattice.standouts(
                table,
                &sets.lattice.totals(of_cells, run)?,
                whole,
            ));
        }
        Ok(strongest(found, most))
    }

    pub fn rows_in(&self, standout: &Standout) -> Vec<usize> {
        let of_cell = |&cell: &usize| self.tables[standout.table].rows_of(cell..cell + 1);
        standout.cells.iter().flat_map(of_cell).map(|&row| row as usize).collect()
    }
}

impl Lattice {
    /// From the `sums` of each node, and those of all the rows.
    pub(super) fn standouts(&self, table: usize, sums: &[Sums], whole: Sums) -> Vec<Standout> {
        let notable = self.scanned.iter().filter(|&&(node, _)| {
            sums[node].surplus().powi(2) >= LEAST_SQUARED_SCORE * sums[node].variance
        });
        let rated =
            notable.map(|&(node, weight)| (sums[node].surprise(whole) + weight.ln(), node, weight));
        let mut rated = Vec::from_iter(rated);
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        let standout = |(merit, node, weight): (f64, usize, f64)| Standout {
            table,
            cells: self.cells_of(node).into_iter().flatten().collect(),
            weight,
            counts: sums[node].counts(),
            merit,
        };
        rated.into_iter().take(PER_TABLE).map(standout).collect()
    }
}

pub(super) fn strongest(mut found: Vec<Standout>, most: usize) -> Vec<Standout> {
    found.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    found.truncate(most);
    found
}
