//! What a sketch records of each row.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::data::Lanes;
use crate::encode::{CellMap, Derived, EncodedRows, Encoder};
use crate::engine::Tiles;
use crate::exec::Run;

pub(crate) trait Features: Send + Sync {
    /// How many there are.
    fn width(&self) -> usize;

    /// Adds each row's features to the sums of its slot. The sums must be exact, so that they do not
    /// depend on how the rows were split up.
    fn add(
        &self,
        rows: &EncodedRows,
        derived: &Derived,
        sums: &mut SlotSums,
        run: Run,
    ) -> Result<()>;
}

/// Cells whose rows are counted for each side as a whole. They can be far more than a block's features.
pub(crate) trait Tally: Send + Sync {
    /// How many there are.
    fn cells(&self) -> usize;

    /// Each row's cell. A row whose cell is past the last is in none.
    fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<u32>>;
}

/// Features, and the columns of a sketch that hold their sums.
pub(crate) struct Recorded<F: ?Sized> {
    pub features: Arc<F>,
    pub span: Range<usize>,
}

impl<F: ?Sized> Clone for Recorded<F> {
    fn clone(&self) -> Self {
        Self { features: self.features.clone(), span: self.span.clone() }
    }
}

/// The sums that one kind of features adds some rows to.
pub(crate) struct SlotSums<'a> {
    pub(super) sums: &'a mut [f64],
    /// For each row, where those of its slot start.
    pub(super) starts: &'a [usize],
    /// Room for a kernel's values, which outlasts the rows.
    pub(super) tiles: &'a mut Tiles,
}

impl SlotSums<'_> {
    /// Adds each row's values of `count` features from the `first` on, which are of the order of 1.
    pub fn add(&mut self, first: usize, count: usize, rows: &[Lanes]) {
        // Within these bounds, and as multiples of 2⁻¹⁶, 2²⁹ values sum exactly in any order.
        const LARGEST: f64 = 256.0;
        const ROUNDER: f64 = 1.5 * (1u64 << 36) as f64;
        for (start, row) in self.starts.iter().zip(rows) {
            let rounded = row.0.map(|value| (value.clamp(-LARGEST, LARGEST) + ROUNDER) - ROUNDER);
            self.sums[start + first..][..count]
                .iter_mut()
                .zip(rounded)
                .for_each(|(sum, own)| *sum += own);
        }
    }

    /// Counts each row in its cell. The cells start at the feature `first`.
    pub fn count(&mut self, first: usize, cells: &[u32]) {
        for (start, &cell) in self.starts.iter().zip(cells) {
            self.sums[start + first + cell as usize] += 1.0;
        }
    }
}

/// Which cell each row falls in, in each column.
pub(crate) struct ColumnCells(pub(super) Arc<Encoder>);

impl Features for ColumnCells {
    fn width(&self) -> usize {
        self.0.cell_maps.iter().map(CellMap::cells).sum()
    }

    fn add(&self, rows: &EncodedRows, _: &Derived, sums: &mut SlotSums, _: Run) -> Result<()> {
        let mut first = 0;
        for (cell_map, cells) in self.0.cell_maps.iter().zip(&rows.cells) {
            sums.count(first, cells);
            first += cell_map.cells();
        }
        Ok(())
    }
}

impl Recorded<ColumnCells> {
    /// Each column's cells, and where their counts lie.
    pub fn each(&self) -> impl Iterator<Item = (&CellMap, Range<usize>)> {
        let mut end = self.span.start;
        self.features.0.cell_maps.iter().map(move |cell_map| {
            let start = end;
            end += cell_map.cells();
            (cell_map, start..end)
        })
    }
}
