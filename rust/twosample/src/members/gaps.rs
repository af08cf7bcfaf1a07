//! The cells of a column that hold no usual value at all: the missing ones, and numbers that are
//! off the grid on which the rest lie, as imputed means are in a column of counts.

use std::sync::Arc;

use super::sets::{SetSearch, Sorting, Sortings, weight_of_size};
use crate::Result;
use crate::encode::{Derived, Fitted, Grid};
use crate::engine::Lattice;
use crate::exec::{Run, memory};
use crate::rules::Hint;
use crate::sketch::Tally;

const WHAT: &str = "the gaps of a column";

pub(super) const GAPS: SetSearch = SetSearch {
    name: "Gaps",
    description: "the missing or irregular cells of a column",
    find,
    within_strata: false,
};

fn find(fitted: &Fitted, all_rows: Option<usize>, run: Run) -> Result<Sortings> {
    let found = fitted.views.encoded().each_column(run, |column, sorted| {
        let grid = if sorted.categorical { None } else { Grid::fit(sorted, run)? };
        let may_have_any = all_rows.is_some() || sorted.missing() > 0 || grid.is_some();
        Ok(may_have_any.then(|| Arc::new(Gaps { column, grid }) as Arc<dyn Sorting>))
    })?;
    memory::collect(WHAT, found.into_iter().flatten(), run)
}

/// The cells are: missing, and off the grid.
struct Gaps {
    column: usize,
    grid: Option<Grid>,
}

impl Tally for Gaps {
    fn cells(&self) -> usize {
        2
    }

    fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<u32>> {
        let cell = |&value: &f64| match self.grid {
            _ if value.is_nan() => 0,
            Some(grid) if grid.misses(value) => 1,
            _ => 2,
        };
        memory::collect(WHAT, rows.columns[self.column].iter().map(cell), run)
    }
}

impl Sorting for Gaps {
    fn choose(&self, lattice: &mut Lattice) {
        for cell in 0..self.cells() {
            let node = lattice.cells(cell..cell + 1);
            lattice.scan(node, weight_of_size(lattice.size(node)));
        }
    }

    fn choose_for_any_rows(&self, lattice: &mut Lattice) {
        for cell in 0..=usize::from(self.grid.is_some()) {
            let node = lattice.cells(cell..cell + 1);
            lattice.scan_anyway(node);
        }
    }

    fn hint(&self, cells: &[usize]) -> Option<Hint> {
        let column = self.column;
        match cells {
            [0] => Some(Hint::Missing { column }),
            _ => self.grid.map(|grid| Hint::OffGrid { column, grid }),
        }
    }
}
