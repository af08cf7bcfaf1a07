//! Rows laid out for the engine.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, Zip};

use crate::Result;
use crate::run::Run;

/// Rows that the engine handles in one vector.
pub(crate) const LANES: usize = 8;
/// Rows along each side of a tile of the kernel matrix.
pub(crate) const TILE: usize = 128;

/// One cache line of numbers.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

/// Rows in panels of [`LANES`], each panel stored column by column and padded with zeros.
pub(crate) struct Points {
    /// The panels of each [`TILE`] rows, allocated apart so that threads can fill them.
    tiles: Vec<Vec<Lanes>>,
    len: usize,
    columns: usize,
}

impl Points {
    pub fn from_rows<'v>(
        len: usize,
        columns: usize,
        run: Run,
        row: impl Fn(usize) -> Result<ArrayView1<'v, f64>> + Sync,
    ) -> Result<Self> {
        Self::build(len, columns, run, |rows, panel| {
            for (lane, index) in rows.enumerate() {
                Zip::from(row(index)?).and(&mut *panel).for_each(|&value, lanes| {
                    lanes.0[lane] = value;
                });
            }
            Ok(())
        })
    }

    /// Points whose coordinates are `value(row, column)`.
    pub fn from_fn(
        len: usize,
        columns: usize,
        run: Run,
        value: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Self> {
        Self::build(len, columns, run, |rows, panel| {
            for (column, lanes) in panel.iter_mut().enumerate() {
                lanes.0.iter_mut().zip(rows.clone()).for_each(|(x, row)| *x = value(row, column));
            }
            Ok(())
        })
    }

    fn build(
        len: usize,
        columns: usize,
        run: Run,
        fill: impl Fn(Range<usize>, &mut [Lanes]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let tiles =
            run.part(0.0).map(len.div_ceil(TILE), 4.0 * (len * columns) as f64, |tile| {
                let starts = (tile * TILE..len.min((tile + 1) * TILE)).step_by(LANES);
                let mut panels = Vec::with_capacity(starts.len() * columns);
                for (index, start) in starts.enumerate() {
                    panels.resize((index + 1) * columns, Lanes::default());
                    fill(start..len.min(start + LANES), &mut panels[index * columns..])?;
                }
                Ok(panels)
            })?;
        Ok(Self { tiles, len, columns })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The panel that holds `row`.
    #[inline]
    pub fn panel(&self, row: usize) -> &[Lanes] {
        &self.tiles[row / TILE][row % TILE / LANES * self.columns..][..self.columns]
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.panel(row)[column].0[row % LANES]
    }

    pub fn column(&self, column: usize) -> Vec<f64> {
        let panels = (0..self.len).step_by(LANES).map(|row| self.panel(row)[column].0);
        let mut values = panels.collect::<Vec<_>>().into_flattened();
        values.truncate(self.len);
        values
    }

    pub fn rows(&self, rows: Range<usize>) -> Array2<f64> {
        Array2::from_shape_fn((rows.len(), self.columns), |(i, j)| self.get(rows.start + i, j))
    }
}
