//! A square piece of a kernel matrix.

use std::ops::Range;

use ndarray::{ArrayView2, ShapeBuilder};

use crate::Result;
use crate::data::{LANES, Lanes, TILE};
use crate::exec::Run;

/// Which rows and columns of the matrix a tile holds. Both start at a multiple of [`TILE`].
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Whether the block lies on the diagonal of a symmetric matrix, and only the entries above
    /// that diagonal are wanted.
    pub triangular: bool,
}

impl Block {
    /// A block of which every entry is wanted.
    pub fn between(rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { rows, columns, triangular: false }
    }
    /// The rows that tile number `tile` spans, out of `len`.
    pub fn span(tile: usize, len: usize) -> Range<usize> {
        tile * TILE..len.min((tile + 1) * TILE)
    }

    /// The number of blocks that cover the upper triangle of `len` rows.
    pub fn count(len: usize) -> usize {
        len.div_ceil(TILE) * (len.div_ceil(TILE) + 1) / 2
    }

    /// Block number `index` of the upper triangle, counted column by column.
    pub fn nth(index: usize, len: usize) -> Self {
        let column = ((8 * index + 1).isqrt() - 1) / 2;
        let row = index - column * (column + 1) / 2;
        Self {
            rows: Self::span(row, len),
            columns: Self::span(column, len),
            triangular: row == column,
        }
    }

    /// The inverse of [`nth`](Self::nth).
    pub fn index(&self) -> usize {
        Self::count(self.columns.start) + self.rows.start / TILE
    }

    /// The wanted columns of the block's line number `line`, counted within the block.
    #[inline]
    pub fn wanted(&self, line: usize) -> Range<usize> {
        (if self.triangular { line + 1 } else { 0 })..self.columns.len()
    }

    /// The vectors that cover [`wanted`](Self::wanted).
    #[inline]
    pub fn vectors(&self, line: usize) -> Range<usize> {
        let wanted = self.wanted(line);
        wanted.start / LANES..wanted.end.div_ceil(LANES)
    }

    /// The number of wanted entries.
    pub fn len(&self) -> usize {
        let (height, width) = (self.rows.len(), self.columns.len());
        if self.triangular { height * height.saturating_sub(1) / 2 } else { height * width }
    }
}

/// One row of a tile. The spare vector keeps a column's entries out of each other's cache sets.
pub(crate) type Line = [Lanes; TILE / LANES + 1];

/// The entries of a [`Block`]. Those that are not wanted hold anything.
#[derive(Clone)]
pub(crate) struct Tile {
    pub block: Block,
    pub lines: Vec<Line>,
}

impl Tile {
    pub fn new() -> Self {
        Self { block: Block::default(), lines: Vec::new() }
    }

    pub fn move_to(&mut self, block: &Block) {
        self.block = block.clone();
        let height = block.rows.len().next_multiple_of(LANES).max(self.lines.len());
        self.lines.resize(height, Line::default());
    }

    /// The wanted entries of one line.
    #[inline]
    pub fn line(&self, line: usize) -> &[f64] {
        &bytemuck::cast_slice(&self.lines[line])[self.block.wanted(line)]
    }

    #[inline]
    pub fn line_mut(&mut self, line: usize) -> &mut [f64] {
        &mut bytemuck::cast_slice_mut(&mut self.lines[line])[self.block.wanted(line)]
    }

    #[inline]
    pub fn entry(&mut self, line: usize, column: usize) -> &mut f64 {
        &mut self.lines[line][column / LANES].0[column % LANES]
    }

    /// Sets each wanted entry to `entry(row, column)`, with both counted within the block.
    pub fn set(&mut self, mut entry: impl FnMut(usize, usize) -> f64) {
        for (row, line) in self.lines[..self.block.rows.len()].iter_mut().enumerate() {
            let line: &mut [f64] = bytemuck::cast_slice_mut(line);
            self.block.wanted(row).for_each(|column| line[column] = entry(row, column));
        }
    }

    /// The block's entries, with 0 for those that are not wanted.
    pub fn matrix(&mut self) -> ArrayView2<'_, f64> {
        let (height, width) = (self.block.rows.len(), self.block.columns.len());
        for (row, line) in self.lines[..height].iter_mut().enumerate() {
            bytemuck::cast_slice_mut(line)[..self.block.wanted(row).start].fill(0f64);
        }
        let shape = (height, width).strides((TILE + LANES, 1));
        ArrayView2::from_shape(shape, bytemuck::cast_slice(&self.lines))
            .expect("the block fits the tile")
    }

    /// Sets to `value` the unwanted entries that share a vector with wanted ones.
    pub fn pad(&mut self, value: f64) {
        if !self.block.triangular && self.block.columns.len() == TILE {
            return;
        }
        for (row, line) in self.lines[..self.block.rows.len()].iter_mut().enumerate() {
            let line: &mut [f64] = bytemuck::cast_slice_mut(line);
            let (wanted, vectors) = (self.block.wanted(row), self.block.vectors(row));
            line[vectors.start * LANES..wanted.start].fill(value);
            line[wanted.end..vectors.end * LANES].fill(value);
        }
    }
}

/// A symmetric function of two pooled rows, evaluated a tile at a time.
pub(crate) trait TileSource: Send + Sync {
    /// Fills the wanted entries of `tile`.
    fn fill(&self, tile: &mut Tile, run: Run) -> Result<()>;

    /// Roughly the processor cycles that one entry takes.
    fn cycles(&self) -> f64;
}
