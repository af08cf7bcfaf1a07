//! A square of pairs, sorted by their bin.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::{prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::GRID_SIZE;
use super::bins::Bins;
use crate::Result;
use crate::data::TILE;
use crate::design::Labels;
use crate::engine::bits::{self, STEP};
use crate::engine::{Block, Tile, TileSource};
use crate::exec::{Run, memory};

/// Rows along a side. The labels of both sides then fit the first-level cache.
pub(super) const SIDE: usize = 2 * TILE;

/// The number of squares that cover the upper triangle.
pub(super) fn squares(rows: usize) -> usize {
    Block::count(rows.div_ceil(SIDE / TILE))
}

pub(super) struct Square<S> {
    /// The offsets in `pairs` hold for this instruction set alone.
    simd: PhantomData<S>,
    /// The rows down the square, and those across it.
    pub sides: [Range<usize>; 2],
    /// Each pair as two offsets into the labels of the rows down, then across, counted in words.
    /// The padding after each bin pairs a row with itself, which no resample splits.
    pairs: Vec<[u16; 2]>,
    /// Where each bin's pairs lie, without their padding.
    pub spans: Vec<Range<usize>>,
    /// Each kernel's sum along each row down, then across; or nothing, if that was not asked for.
    pub margins: Vec<[u32; GRID_SIZE]>,
}

impl<S: Simd> Square<S> {
    #[simd]
    pub fn sort(
        simd: S,
        source: &dyn TileSource,
        bins: &Bins,
        [index, rows]: [usize; 2],
        margins: bool,
        (tile, binned): &mut (Tile, Vec<u16>),
        run: Run,
    ) -> Result<Self> {
        let whole = Block::nth(index, rows.div_ceil(SIDE / TILE));
        let [down, across] = [whole.rows, whole.columns]
            .map(|span| SIDE / TILE * span.start..rows.min(SIDE / TILE * span.start + SIDE));
        binned.resize(down.len() * SIDE, 0);
        for top in down.clone().step_by(TILE) {
            for left in across.clone().step_by(TILE).filter(|&left| top <= left) {
                let block = Block {
                    rows: Block::span(top / TILE, rows),
                    columns: Block::span(left / TILE, rows),
                    triangular: top == left,
                };
                tile.move_to(&block);
                source.fill(tile, run)?;
                for line in 0..block.rows.len() {
                    let start = (top - down.start + line) * SIDE + left - across.start;
                    bins.assign(tile.line(line), &mut binned[start..][block.wanted(line)]);
                }
            }
        }
        let wanted = |line: usize| (if whole.triangular { line + 1 } else { 0 })..across.len();
        let lines = || {
            binned
                .as_chunks::<SIDE>()
                .0
                .iter()
                .enumerate()
                .map(|(line, bins)| (line, &bins[wanted(line)]))
        };

        let mut ends = vec![0u32; bins.levels.len()];
        lines().for_each(|(_, bins)| bins.iter().for_each(|&bin| ends[usize::from(bin)] += 1));
        let (mut spans, mut filled) = (Vec::with_capacity(ends.len()), 0);
        for end in &mut ends {
            let size = std::mem::replace(end, filled as u32) as usize;
            spans.push(filled..filled + size);
            filled += size.next_multiple_of(STEP);
        }
        let mut pairs = memory::zeros("the sorted pairs", filled, run)?;
        for (line, bins) in lines() {
            for (&bin, column) in bins.iter().zip(SIDE + wanted(line).start..) {
                let end = &mut ends[usize::from(bin)];
                pairs[*end as usize] = [line, column].map(|row| (row * S::u64s::LEN) as u16);
                *end += 1;
            }
        }

        let mut margins = vec![[0; GRID_SIZE]; if margins { 2 * SIDE } else { 0 }];
        for (line, binned) in lines().take(margins.len()) {
            let mut total = u32x8::splat(simd, 0);
            for (&bin, margin) in binned.iter().zip(&mut margins[SIDE + wanted(line).start..]) {
                let levels = u32x8::load_array_ref(simd, &bins.levels[usize::from(bin)]);
                total += levels;
                (u32x8::load_array_ref(simd, margin) + levels).store_array(margin);
            }
            margins[line] = total.to_array();
        }
        Ok(Self { simd: PhantomData, sides: [down, across], pairs, spans, margins })
    }

    /// Adds to each bin's counter the pairs that each resample of the batch splits. `sizes` are the
    /// most that the counters can reach.
    #[simd]
    #[allow(unsafe_code)]
    pub fn count_splits(
        &self,
        simd: S,
        labels: &Labels,
        batch: usize,
        sizes: &[u64],
        counters: &mut [S::u64s],
    ) {
        let mut near = [[S::u64s::splat(simd, 0); 64]; 2 * SIDE / 64];
        for (side, near) in self.sides.iter().zip(near.chunks_mut(SIDE / 64)) {
            for (word, near) in (side.start / 64..side.end.div_ceil(64)).zip(near) {
                *near = bits::row_labels(simd, labels, word, batch);
            }
        }
        let (words, planes) = (near.as_ptr().cast::<u64>(), counters.len() / sizes.len());
        const { assert!(size_of::<S::u64s>() == 8 * S::u64s::LEN) };
        for ((span, &size), counter) in
            self.spans.iter().zip(sizes).zip(counters.chunks_exact_mut(planes))
        {
            bits::count(
                simd,
                &self.pairs[span.start..][..span.len().next_multiple_of(STEP)],
                #[inline(always)]
                // SAFETY: `sort` alone writes offsets, each `LEN` times a row below `2 * SIDE`, so each
                // is the start of a vector in `near`. Checking them here would slow the whole test.
                |[i, j]| unsafe {
                    *words.add(i.into()).cast::<S::u64s>() ^ *words.add(j.into()).cast::<S::u64s>()
                },
                &mut counter[..bits::width(size)],
            );
        }
    }
}
