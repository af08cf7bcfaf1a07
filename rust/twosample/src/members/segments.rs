//! The rows that meet two conditions on two columns, such as one carrier's long flights.

use std::sync::Arc;

use super::sets::{SetSearch, Sorting, Sortings};
use crate::Result;
use crate::encode::{Bands, Derived, Fitted};
use crate::engine::Lattice;
use crate::exec::{Run, memory};
use crate::rules::Hint;
use crate::sketch::Tally;
use crate::tuning::segments::LARGEST_SHARE;

pub(super) const SEGMENTS: SetSearch = SetSearch {
    name: "Segments",
    description: "the rows that meet two conditions",
    find,
    within_strata: false,
};

fn find(fitted: &Fitted, _: Option<usize>, _: Run) -> Result<Sortings> {
    let side = |(column, bands): (usize, &Bands)| {
        let is_ordered = matches!(bands, Bands::Ordered(_));
        (bands.len() > usize::from(is_ordered)).then(|| Side {
            column,
            bands: bands.len(),
            is_ordered,
        })
    };
    let sides = Vec::from_iter(fitted.derivation.bands.iter().enumerate().filter_map(side));
    let pairs = (0..sides.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    Ok(pairs.map(|pair| Arc::new(Crossing(pair.map(|k| sides[k]))) as _).collect())
}

#[derive(Clone, Copy)]
struct Side {
    column: usize,
    /// Without the last, which no condition takes.
    bands: usize,
    is_ordered: bool,
}

impl Side {
    /// From a node for each band, a node for each condition: up to a cut, beyond it, or one category.
    fn conditions(self, bands: &[usize], lattice: &mut Lattice) -> Vec<usize> {
        if !self.is_ordered {
            return bands.to_vec();
        }
        let mut conditions = Vec::with_capacity(2 * bands.len());
        for reversed in [false, true] {
            let mut so_far = None;
            for step in 0..bands.len() - 1 {
                let band = if reversed { bands.len() - 1 - step } else { step };
                so_far = Some(lattice.union(so_far, bands[band]));
                conditions.extend(so_far);
            }
        }
        conditions
    }
}

/// A cell for each band of one column with each of another.
struct Crossing([Side; 2]);

impl Tally for Crossing {
    fn cells(&self) -> usize {
        self.0[0].bands * (self.0[1].bands + 1)
    }

    fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<u32>> {
        let [down, across] = self.0.map(|side| &rows.bands[side.column]);
        let width = self.0[1].bands as u32 + 1;
        let cells = down.iter().zip(across).map(|(&i, &j)| u32::from(i) * width + u32::from(j));
        memory::collect("the segments", cells, run)
    }
}

impl Sorting for Crossing {
    fn choose(&self, lattice: &mut Lattice) {
        let [down, across] = self.0;
        let mut by_band = Vec::new();
        for start in (0..down.bands).map(|band| band * (across.bands + 1)) {
            let cells = Vec::from_iter(
                (start..start + across.bands).map(|cell| lattice.cells(cell..cell + 1)),
            );
            by_band.push(across.conditions(&cells, lattice));
        }
        let largest = LARGEST_SHARE * lattice.rows_in(0..self.cells()) as f64;
        for condition in 0..by_band[0].len() {
            let bands = Vec::from_iter(by_band.iter().map(|own| own[condition]));
            for node in down.conditions(&bands, lattice) {
                if lattice.size(node) as f64 <= largest {
                    lattice.scan(node, 1.0);
                }
            }
        }
    }

    fn hint(&self, cells: &[usize]) -> Option<Hint> {
        let [down, across] = self.0;
        let (first, last, width) = (cells.iter().min()?, cells.iter().max()?, across.bands + 1);
        Some(Hint::Segment([
            (down.column, first / width..last / width + 1),
            (across.column, first % width..last % width + 1),
        ]))
    }
}
