//! The rows that share one value: a category that is new or gone, or a number that fills cells.

use std::sync::Arc;

use super::sets::{SetSearch, Sorting, Sortings, weight_of_size};
use crate::Result;
use crate::encode::{Derived, Fitted, SortedColumn, hashed_cell};
use crate::engine::Lattice;
use crate::exec::{Run, memory};
use crate::order::{from_sort_key, sort_key};
use crate::rules::Hint;
use crate::sketch::Tally;
use crate::tuning::sets::{HASHED_CELLS, HASHED_CELLS_PER_COLUMN};

const WHAT: &str = "the repeated values";

pub(super) const CATEGORIES: SetSearch = SetSearch {
    name: "Categories",
    description: "one category",
    find: |fitted, all_rows, run| find(fitted, true, all_rows, run),
    within_strata: false,
};

pub(super) const VALUES: SetSearch = SetSearch {
    name: "Values",
    description: "one repeated value",
    find: |fitted, all_rows, run| find(fitted, false, all_rows, run),
    within_strata: false,
};

fn find(fitted: &Fitted, categorical: bool, all_rows: Option<usize>, run: Run) -> Result<Sortings> {
    let found = fitted.views.encoded().each_column(run, |column, sorted| {
        let cells = match all_rows {
            _ if sorted.categorical != categorical => None,
            Some(all_rows) => Some(Cells::hashed(sorted, all_rows)),
            None => Cells::known(sorted, run)?,
        };
        Ok(cells.map(|cells| Levels { column, cells }))
    })?;
    let mut found = memory::collect(WHAT, found.into_iter().flatten(), run)?;
    let wanted: usize = found.iter().map(Levels::cells).sum();
    for levels in &mut found {
        if let Cells::Hashed(count) = &mut levels.cells {
            *count = (*count).min((*count * HASHED_CELLS).div_ceil(wanted));
        }
    }
    memory::collect(WHAT, found.into_iter().map(|levels| Arc::new(levels) as _), run)
}

enum Cells {
    /// The sort key of each repeated value. Those that occur once share a last cell.
    Known(Vec<u64>),
    /// A pilot seldom holds the value that matters, so values are hashed into this many.
    Hashed(usize),
}

impl Cells {
    fn known(column: &SortedColumn, run: Run) -> Result<Option<Self>> {
        let repeated = column.present_ties().filter(|tied| tied.len() > 1);
        let keys = repeated.map(|tied| sort_key(column.values[tied[0] as usize]));
        let keys = memory::collect(WHAT, keys, run)?;
        Ok((!keys.is_empty()).then_some(Self::Known(keys)))
    }

    /// A cell for each row that is likely to hold a value of its own, and enough for those that
    /// repeat that a new value seldom meets one.
    fn hashed(pilot: &SortedColumn, all_rows: usize) -> Self {
        const CELLS_PER_REPEATED: usize = 32;
        let singles = pilot.present_ties().filter(|tied| tied.len() == 1).count();
        let repeated = pilot.present_ties().count() - singles;
        let wanted = singles * (all_rows / pilot.values.len()) + CELLS_PER_REPEATED * repeated;
        Self::Hashed(wanted.clamp(*HASHED_CELLS_PER_COLUMN.start(), *HASHED_CELLS_PER_COLUMN.end()))
    }
}

struct Levels {
    column: usize,
    cells: Cells,
}

impl Tally for Levels {
    fn cells(&self) -> usize {
        match &self.cells {
            Cells::Known(keys) => keys.len() + 1,
            Cells::Hashed(count) => *count,
        }
    }

    fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<u32>> {
        let cell = |&value: &f64| match &self.cells {
            _ if value.is_nan() => u32::MAX,
            Cells::Known(keys) => keys.binary_search(&sort_key(value)).unwrap_or(keys.len()) as u32,
            Cells::Hashed(count) => hashed_cell(value, *count),
        };
        memory::collect(WHAT, rows.columns[self.column].iter().map(cell), run)
    }
}

impl Sorting for Levels {
    /// Cells of about one size divide a weight between them. So a value that stands out from the
    /// rest of its column has much more than each of thousands that are alike.
    fn choose(&self, lattice: &mut Lattice) {
        let mut nodes = Vec::new();
        let mut in_octave = [0; usize::BITS as usize];
        for cell in 0..lattice.cell_count() {
            let size = lattice.rows_in(cell..cell + 1);
            if lattice.is_worthwhile(size) {
                nodes.push(lattice.cells(cell..cell + 1));
                in_octave[size.ilog2() as usize] += 1;
            }
        }
        for node in nodes {
            let size = lattice.size(node);
            lattice.scan(node, weight_of_size(size) / f64::from(in_octave[size.ilog2() as usize]));
        }
    }

    fn hint(&self, cells: &[usize]) -> Option<Hint> {
        let (column, cell) = (self.column, cells[0]);
        match self.cells {
            Cells::Known(ref keys) => {
                keys.get(cell).map(|&key| Hint::Value { column, value: from_sort_key(key) })
            }
            Cells::Hashed(cells) => Some(Hint::Hashed { column, cell: cell as u32, cells }),
        }
    }
}
