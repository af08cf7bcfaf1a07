//! A grid's kernel matrices times one vector.

use super::bins::LEVELS;
use super::{Binned, GRID_SIZE};
use crate::Result;
use crate::data::TILE;
use crate::engine::centring::WHAT;
use crate::engine::{Block, Tile};
use crate::exec::{Run, memory};

/// Processor cycles for each pair, once its distance is known.
const CYCLES_PER_PAIR: f64 = 10.0;

/// A sum for each kernel, along each row of one side of a tile.
type Sums = Vec<[f64; GRID_SIZE]>;

impl Binned {
    /// `K vector` for each kernel, without its diagonal, and rounded as its forms are.
    pub(in crate::engine) fn products(&self, vector: &[f64], run: Run) -> Result<Vec<Vec<f64>>> {
        let rows = vector.len();
        let height = |levels: &[u32; GRID_SIZE]| {
            std::array::from_fn(|m| f64::from(levels[m]) * self.bins.peaks[m] / LEVELS)
        };
        let heights: Sums = self.bins.levels.iter().map(height).collect();
        let of_block = |tile: &mut Tile, index: usize| {
            tile.move_to(&Block::nth(index, rows));
            self.source.fill(tile, run)?;
            Ok((tile.block.clone(), self.tile_products(tile, &heights, vector)))
        };

        let empty = |_| memory::zeros::<f64>(WHAT, rows, run);
        let mut products = (0..GRID_SIZE).map(empty).collect::<Result<Vec<_>>>()?;
        let add = |_, (block, sides): (Block, [Sums; 2])| {
            for (span, sums) in [block.rows, block.columns].into_iter().zip(sides) {
                for (row, sums) in span.zip(sums) {
                    products.iter_mut().zip(sums).for_each(|(totals, sum)| totals[row] += sum);
                }
            }
            Ok(())
        };
        let cycles = (self.source.cycles() + CYCLES_PER_PAIR) * (rows * rows / 2) as f64;
        run.fold(Block::count(rows), cycles, Tile::new, of_block, add)?;
        Ok(products)
    }

    /// What one tile adds to the rows down it, and to those across it.
    fn tile_products(&self, tile: &Tile, heights: &Sums, vector: &[f64]) -> [Sums; 2] {
        let block = &tile.block;
        let mut down = vec![[0.0; GRID_SIZE]; block.rows.len()];
        let mut across = vec![[0.0; GRID_SIZE]; block.columns.len()];
        let mut bins = [0; TILE];
        for (line, (total, row)) in down.iter_mut().zip(block.rows.clone()).enumerate() {
            self.bins.assign(tile.line(line), &mut bins[block.wanted(line)]);
            for column in block.wanted(line) {
                let heights = heights[usize::from(bins[column])];
                for m in 0..GRID_SIZE {
                    total[m] += heights[m] * vector[block.columns.start + column];
                    across[column][m] += heights[m] * vector[row];
                }
            }
        }
        [down, across]
    }
}
