//! A whole grid of bandwidths for the price of one kernel.
//!
//! Pairs are sorted into bins by distance. One XOR of two rows' labels tells which of hundreds of
//! resamples split the pair, and a counter for each bin adds that up. Any kernel of the distance is
//! then a weighted sum of the counts. A kernel on binned distances is still a symmetric function of
//! the pooled rows, so the level stays exact, and whole-number sums keep ties exact.

mod bins;
mod pairs;
mod products;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::sync::{Arc, Mutex};

use bins::{Bins, LEVELS};
use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use pairs::{SIDE, Square};

use super::bits::{self, Field, Pack};
use super::{Profile, STATISTICS, Scores, Tile, TileSource, marked_sums};
use crate::Result;
use crate::data::Lanes;
use crate::design::Marks;
use crate::exec::{Run, memory};

/// The number of bandwidths in a grid.
pub(crate) const GRID_SIZE: usize = 8;
/// Squares sorted before they are counted: 8 MB of pairs.
const ROUND: usize = 32;
/// Resamples whose counters are held at once.
const MOST_RESAMPLES: usize = 1 << 14;

/// Kernels of one distance, from the narrowest to the widest.
pub(crate) struct Binned {
    source: Arc<dyn TileSource>,
    bins: Bins,
    /// The sorted squares, where one round holds them all, for the next stage of resamples.
    kept: Mutex<Option<Box<dyn Any + Send>>>,
}

/// What the pairs add up to.
struct Totals {
    /// The pairs in each bin.
    sizes: Vec<u64>,
    /// Each kernel's sum along each row, if the two marks differ in size.
    margins: Vec<Lanes>,
}

/// One batch of resamples: a counter for each bin, and in the end each kernel's sums.
#[derive(Clone)]
enum Tally<S: Simd> {
    Counting(Vec<S::u64s>),
    Summed([Vec<f64>; GRID_SIZE]),
}

impl Binned {
    /// `sample` is a triangular tile of the distance, and `sorted` its entries. Returns `None` if
    /// binning would be too coarse for these kernels.
    pub fn new(
        source: Arc<dyn TileSource>,
        profiles: &[Profile; GRID_SIZE],
        sample: &Tile,
        sorted: &[f64],
        run: Run,
    ) -> Option<Self> {
        Some(Self {
            source,
            bins: Bins::new(profiles, sample, sorted, run.level())?,
            kept: Mutex::default(),
        })
    }

    pub(super) fn forms(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        let resamples = marks.labels.resamples();
        let empty = |_| Ok(Scores::exact(memory::with_capacity(STATISTICS, resamples, run)?, 0.0));
        let mut table = (0..GRID_SIZE).map(empty).collect::<Result<Vec<_>>>()?;
        for start in (0..resamples).step_by(MOST_RESAMPLES) {
            let some = start..resamples.min(start + MOST_RESAMPLES);
            let run = run.part(some.len() as f64 / resamples as f64);
            dispatch!(run.level(), simd => self.extend(simd, &mut table, marks, some, run))?;
        }
        Ok(table)
    }

    /// The squares of an earlier pass, or none.
    fn take_kept<S: Simd>(&self, with_margins: bool) -> Vec<Square<S>> {
        let kept = self.kept.lock().expect("nothing panics while it holds the lock").take();
        let squares = kept.and_then(|kept| kept.downcast::<Vec<Square<S>>>().ok());
        squares
            .filter(|own| own[0].margins.is_empty() != with_margins)
            .map_or(Vec::new(), |own| *own)
    }

    /// Appends the statistics of some resamples to the table.
    fn extend<S: Simd>(
        &self,
        simd: S,
        table: &mut [Scores],
        marks: &Marks,
        resamples: std::ops::Range<usize>,
        run: Run,
    ) -> Result<()> {
        let (labels, [low, high]) = (&marks.labels, marks.values);
        let batches =
            resamples.start / bits::batch::<S>()..resamples.end.div_ceil(bits::batch::<S>());
        let (rows, squares) = (labels.rows(), pairs::squares(labels.rows()));

        let levels: Vec<_> = self.bins.levels.iter().map(|levels| levels.map(f64::from)).collect();
        let mut tallies = vec![Tally::<S>::Counting(Vec::new()); batches.len()];
        let mut totals = Totals {
            sizes: vec![0; self.bins.levels.len()],
            margins: memory::filled(
                "the sums along rows",
                Lanes::default(),
                if low == -high { 0 } else { rows },
                run,
            )?,
        };
        for first in (0..squares).step_by(ROUND) {
            let count = ROUND.min(squares - first);
            let (run, pairs) = (
                run.part(0.5 * count as f64 / squares as f64),
                (count * rows * rows / 2 / squares) as f64,
            );
            let margins = !totals.margins.is_empty();
            let mut sorted = self.take_kept::<S>(margins);
            sorted.iter().for_each(|square| totals.add(square));
            run.fold(
                count - sorted.len(),
                pairs * (self.source.cycles() + 6.0),
                || (Tile::new(), Vec::new()),
                |scratch, index| {
                    Square::sort(
                        simd,
                        &*self.source,
                        &self.bins,
                        [first + index, rows],
                        margins,
                        scratch,
                        run,
                    )
                },
                |_, square| {
                    totals.add(&square);
                    sorted.push(square);
                    Ok(())
                },
            )?;
            // With one round, the counters need be no larger than the fullest bin.
            let fullest = totals.sizes.iter().copied().max().filter(|_| count == squares);
            let planes = bits::width(fullest.unwrap_or((rows * rows / 2) as u64));
            let packs =
                (first + count == squares).then(|| bits::packs(totals.sizes.iter().copied()));
            let cycles = (2.0 * pairs + 256.0 * levels.len() as f64) * batches.len() as f64;
            run.for_chunks(&mut tallies, 1, cycles, |index, tally| {
                let Tally::Counting(counters) = &mut tally[0] else {
                    unreachable!("only the last round ends a tally")
                };
                let batch = batches.start + index;
                if counters.is_empty() {
                    let len = totals.sizes.len() * planes;
                    *counters =
                        memory::filled("the counters of pairs", S::u64s::splat(simd, 0), len, run)?;
                }
                sorted.iter().for_each(|square| {
                    square.count_splits(simd, labels, batch, &totals.sizes, counters)
                });
                if let Some(packs) = &packs {
                    let own = batch * bits::batch::<S>()
                        ..resamples.end.min((batch + 1) * bits::batch::<S>());
                    let (split, touching) = (
                        weigh(simd, counters, packs, &levels),
                        marked_sums(&totals.margins, [0.0, 1.0], labels, own, run.level()),
                    );
                    tally[0] = Tally::Summed(combine(simd, &split, &touching, [low, high]));
                }
                Ok(())
            })?;
            if count == squares {
                *self.kept.lock().expect("nothing panics while it holds the lock") =
                    Some(Box::new(sorted));
            }
        }

        for (m, scores) in table.iter_mut().enumerate() {
            let unit = 2.0 * self.bins.peaks[m] / LEVELS;
            let occupied = || totals.sizes.iter().zip(&levels).filter(|&(&size, _)| size > 0);
            let all: f64 = occupied().map(|(&size, levels)| size as f64 * levels[m]).sum();
            let largest = occupied().map(|(_, levels)| levels[m]).fold(0.0, f64::max);
            scores.tolerance = marks.tolerance(unit * all, unit * largest);
            for tally in &tallies {
                let Tally::Summed(sums) = tally else {
                    unreachable!("the last round ends every tally")
                };
                scores.values.extend(
                    sums[m].iter().map(|sum| unit * (sum + (low * low + marks.offset) * all)),
                );
            }
        }
        Ok(())
    }
}

/// `Σ K_ij (e_i e_j - low²)` over the pairs, from the sums over those that are `split` and from the
/// first side's margins, which count its own pairs twice and the split pairs once.
#[simd]
fn combine<S: Simd>(
    _: S,
    split: &[[S::f64s; GRID_SIZE]],
    touching: &[Lanes],
    [low, high]: [f64; 2],
) -> [Vec<f64>; GRID_SIZE] {
    let mut sums = [(); GRID_SIZE].map(|()| vec![0.0; touching.len()]);
    for (m, sums) in sums.iter_mut().enumerate() {
        for (resample, (sum, touching)) in sums.iter_mut().zip(touching).enumerate() {
            let split = split[resample / S::f64s::LEN][m][resample % S::f64s::LEN];
            *sum = (high * high - low * low) / 2.0 * (touching.0[m] - split)
                + (high - low) * low * split;
        }
    }
    sums
}

impl Totals {
    fn add<S: Simd>(&mut self, square: &Square<S>) {
        self.sizes
            .iter_mut()
            .zip(&square.spans)
            .for_each(|(size, span)| *size += span.len() as u64);
        for (side, margins) in square.sides.iter().zip(square.margins.chunks(SIDE)) {
            for (totals, margin) in self.margins[side.clone()].iter_mut().zip(margins) {
                totals.0 = std::array::from_fn(|m| totals.0[m] + f64::from(margin[m]));
            }
        }
    }
}

/// Each kernel's sum over the pairs that each resample splits.
#[simd]
fn weigh<S: Simd>(
    simd: S,
    counters: &[S::u64s],
    packs: &[Pack],
    levels: &[[f64; GRID_SIZE]],
) -> Vec<[S::f64s; GRID_SIZE]> {
    let (planes, mut sums) =
        (counters.len() / levels.len(), vec![[S::f64s::splat(simd, 0.0); GRID_SIZE]; 64]);
    for pack in packs {
        let mut matrix = [S::u64s::splat(simd, 0); 64];
        for (bin, span) in pack {
            matrix[span.clone()].copy_from_slice(&counters[bin * planes..][..span.len()]);
        }
        bits::transpose::<S>(&mut matrix);
        let fields: Vec<_> =
            pack.iter().map(|(bin, span)| (Field::new(simd, span), levels[*bin])).collect();
        for (stored, &vector) in sums.iter_mut().zip(&matrix) {
            let mut sums = *stored;
            for (field, levels) in &fields {
                let counts = field.read(vector);
                sums = std::array::from_fn(
                    #[inline(always)]
                    |m| counts.mul_add(levels[m], sums[m]),
                );
            }
            *stored = sums;
        }
    }
    sums
}
