//! Ways to part the rows into cells, each of which may have a level of its own.

use crate::Result;
use crate::design::Layout;
use crate::exec::{Run, memory};
use crate::order::sorted_rows;

const WHAT: &str = "the cells of a factor";

/// A partition of the rows.
pub(super) struct Factor {
    /// Each row's cell.
    pub cells: Vec<usize>,
    pub count: usize,
}

impl Factor {
    /// A cell for each stratum, or for each pair.
    pub fn of_strata(layout: &Layout, run: Run) -> Result<Self> {
        let strata = layout.stratum_rows().into_iter().enumerate();
        let cells = strata.flat_map(|(stratum, rows)| rows.map(move |_| stratum));
        Ok(Self { cells: memory::collect(WHAT, cells, run)?, count: layout.strata.len() })
    }

    /// A cell for each distinct value.
    pub fn of_values(values: &[f64], run: Run) -> Result<Self> {
        Self::of_neighbours(&sorted_rows(values, run)?, 1, run)
    }

    /// Runs of [`sorted_rows`]. Each ends at the first change of value after `least_rows`.
    pub fn of_neighbours(sorted: &[(u64, u32)], least_rows: usize, run: Run) -> Result<Self> {
        let mut cells = memory::zeros(WHAT, sorted.len(), run)?;
        let (mut cell, mut filled) = (0, 0);
        for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
            if filled >= least_rows {
                (cell, filled) = (cell + 1, 0);
            }
            filled += tied.len();
            tied.iter().for_each(|&(_, row)| cells[row as usize] = cell);
        }
        Ok(Self { cells, count: cell + 1 })
    }

    /// A cell for each combination of a cell of each.
    pub fn crossed(&self, other: &Self, run: Run) -> Result<Self> {
        let codes = self.cells.iter().zip(&other.cells).map(|(a, b)| (a * other.count + b) as f64);
        Self::of_values(&memory::collect(WHAT, codes, run)?, run)
    }

    /// Whether some cell holds more than one row.
    pub fn repeats(&self) -> bool {
        self.count < self.cells.len()
    }

    /// The sum over each cell of a term for each row.
    pub fn sums(&self, terms: impl IntoIterator<Item = f64>, run: Run) -> Result<Vec<f64>> {
        let mut sums = memory::zeros(WHAT, self.count, run)?;
        self.cells.iter().zip(terms).for_each(|(&cell, term)| sums[cell] += term);
        Ok(sums)
    }
}
