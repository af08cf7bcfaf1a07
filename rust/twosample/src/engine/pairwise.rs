//! Quadratic forms of any symmetric kernel, a tile at a time over one triangle.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, f32x16, f64x8, mask64x8, prelude::*};
use fearless_simd_macros::simd;

use super::subset_sums::{Half, Spread, Sweep};
use super::{Block, Precision, Profile, STATISTICS, Scores, Tile, TileSource, Units};
use crate::Result;
use crate::data::{LANES, TILE};
use crate::design::Marks;
use crate::exec::{Run, memory};

/// Resamples in one task. With more, their running sums would fall out of the cache.
pub(super) const BATCH: usize = 4096;

/// A kernel as a profile of a source. Neighbours in a list that share a source evaluate it once.
#[derive(Clone)]
pub(crate) struct Pairwise<'a> {
    pub source: Arc<dyn TileSource + 'a>,
    pub profile: Profile,
}

/// A thread's tiles: one of a source, and one of a kernel made from it.
pub(crate) struct Tiles {
    source: Tile,
    kernel: Tile,
}

impl Tiles {
    pub fn new() -> Self {
        Self { source: Tile::new(), kernel: Tile::new() }
    }

    /// Calls `visit(index, tile)` with each kernel's values on `block`.
    pub fn visit(
        &mut self,
        kernels: &[&Pairwise],
        block: &Block,
        run: Run,
        mut visit: impl FnMut(usize, &mut Tile),
    ) -> Result<()> {
        self.source.move_to(block);
        for (index, kernel) in kernels.iter().enumerate() {
            run.check()?;
            if index == 0 || !Arc::ptr_eq(&kernel.source, &kernels[index - 1].source) {
                kernel.source.fill(&mut self.source, run)?;
            }
            kernel.profile.apply(&self.source, &mut self.kernel, run.level());
            visit(index, &mut self.kernel);
        }
        Ok(())
    }
}

/// Sums over a kernel's entries above the diagonal.
#[derive(Clone, Copy, Default)]
struct Summary {
    sum: f64,
    magnitude: f64,
    largest: f64,
    /// `Σ K_ij e_i e_j` in resample 0, always in float64.
    first_form: f64,
    spread: Spread,
}

impl Summary {
    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.magnitude += other.magnitude;
        self.largest = self.largest.max(other.largest);
        self.first_form += other.first_form;
        self.spread.norm = self.spread.norm.hypot(other.spread.norm);
        self.spread.largest = self.spread.largest.max(other.spread.largest);
    }

    /// A bound on the error of a statistic summed in float32.
    ///
    /// The errors of the terms add up like a random walk, except that rows with equal values round
    /// alike, which the factor `√rows` covers. The second part covers a statistic that one term
    /// dominates. The tests check the bound on data chosen to strain it.
    fn single_precision_error(&self, marks: &Marks) -> f64 {
        let (rows, largest) = (marks.labels.rows() as f64, marks.largest());
        let walk = (128.0 + rows.sqrt()) * (marks.largest_sum(2) / rows).sqrt() * self.spread.norm;
        f64::from(f32::EPSILON) * largest * (walk + 16.0 * largest * self.spread.largest)
    }
}

/// Each kernel's statistic in each resample.
pub(super) fn forms(
    kernels: &[&Pairwise],
    units: &Units,
    marks: &Marks,
    precision: Precision,
    run: Run,
) -> Result<Vec<Scores>> {
    let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
    let blocks = Block::count(rows);
    // A task is a few blocks for one batch of resamples. The split depends on the sizes alone.
    let per_task = (blocks / 256).clamp(1, 16);
    let tasks = blocks.div_ceil(per_task);
    let batch = |task: usize| task / tasks * BATCH..resamples.min((task / tasks + 1) * BATCH);
    let per_pair: f64 = kernels.iter().map(|k| k.source.cycles() + resamples as f64 / 50.0).sum();

    let empty = |_| Ok((memory::zeros::<f64>(STATISTICS, resamples, run)?, Summary::default()));
    let mut totals = kernels.iter().map(empty).collect::<Result<Vec<_>>>()?;
    // With units, the work is in the loop over their rows. That loop gets the threads while there
    // are few blocks here, and it reports the progress.
    let (count, grouped) = (tasks * resamples.div_ceil(BATCH), units.of_rows.is_some());
    let inner = run.part(1.0 / (blocks * resamples.div_ceil(BATCH)) as f64);
    let outer = run.part(if grouped { 0.0 } else { 1.0 });
    outer.fold(
        count,
        if grouped && blocks < 16 { 0.0 } else { per_pair * (rows * rows / 2) as f64 },
        || (Tiles::new(), Vec::new()),
        |(tiles, partial), task| {
            memory::reserve::<f64>(STATISTICS, kernels.len() * batch(task).len(), run)?;
            let mut sums = vec![(vec![0.0; batch(task).len()], Summary::default()); kernels.len()];
            for index in (task % tasks * per_task..blocks).take(per_task) {
                units.visit(tiles, kernels, &Block::nth(index, rows), inner, |kernel, tile| {
                    let (sums, summary) = &mut sums[kernel];
                    summary.merge(dispatch!(run.level(), simd => {
                        add_tile(simd, tile, marks, batch(task), precision, partial, sums)
                    }));
                })?;
            }
            Ok(sums)
        },
        |task, sums| {
            for ((totals, whole), (sums, summary)) in totals.iter_mut().zip(sums) {
                totals[batch(task)].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                if task < tasks {
                    whole.merge(summary);
                }
            }
            Ok(())
        },
    )?;

    let finish = |(mut values, summary): (Vec<f64>, Summary)| {
        values[0] = summary.first_form;
        values.iter_mut().for_each(|value| *value = 2.0 * (*value + marks.offset * summary.sum));
        let error = match precision {
            Precision::Single => summary.single_precision_error(marks),
            Precision::Double => 0.0,
        };
        Scores {
            error,
            ..Scores::exact(values, marks.tolerance(2.0 * summary.magnitude, summary.largest))
        }
    };
    Ok(totals.into_iter().map(finish).collect())
}

/// Adds `Σ K_ij e_i e_j` over the tile to the total of each resample in the range.
#[simd]
fn add_tile<S: Simd>(
    simd: S,
    tile: &mut Tile,
    marks: &Marks,
    resamples: Range<usize>,
    precision: Precision,
    partial: &mut Vec<Half>,
    totals: &mut [f64],
) -> Summary {
    tile.pad(0.0);
    let summary = summarise(simd, tile, marks);
    if summary.largest < f64::MIN_POSITIVE {
        return summary;
    }
    let sweep = |tile, centre| Sweep {
        tile,
        centre,
        unit: summary.largest,
        marks,
        resamples: resamples.clone(),
    };
    let spread = match precision {
        Precision::Double => {
            sweep(tile, 0.0).add_to(simd, PhantomData::<f64x8<S>>, partial, totals)
        }
        Precision::Single => {
            // A kernel may vary little about its mean, and float32 would round that little away.
            let mean = summary.sum / tile.block.len() as f64;
            add_constant(mean, &tile.block, marks, resamples.clone(), totals);
            tile.pad(mean);
            sweep(tile, mean).add_to(simd, PhantomData::<f32x16<S>>, partial, totals)
        }
    };
    Summary { spread, ..summary }
}

#[simd]
fn summarise<S: Simd>(simd: S, tile: &Tile, marks: &Marks) -> Summary {
    let (block, zero) = (&tile.block, f64x8::splat(simd, 0.0));
    let [low, high] = marks.values.map(|value| f64x8::splat(simd, value));
    let mut column_marks = [zero; TILE / LANES];
    for (vector, column) in column_marks.iter_mut().zip(block.columns.clone().step_by(LANES)) {
        let labels = marks.labels.word(column / 64)[0] >> (column % 64);
        *vector = mask64x8::from_bitmask(simd, labels).select(high, low);
    }
    let (mut sum, mut magnitude, mut largest, mut form) = (zero, zero, zero, zero);
    for (line, row) in block.rows.clone().enumerate() {
        let (mut line_sum, mut line_form) = (zero, zero);
        for vector in block.vectors(line) {
            let entries = f64x8::load_array_ref(simd, &tile.lines[line][vector].0);
            line_sum += entries;
            line_form = entries.mul_add(column_marks[vector], line_form);
            magnitude += entries.abs();
            largest = largest.max(entries.abs());
        }
        sum += line_sum;
        form = line_form.mul_add(marks.get(row, 0), form);
    }
    Summary {
        sum: sum.reduce_sum(),
        magnitude: magnitude.reduce_sum(),
        largest: largest.reduce_max(),
        first_form: form.reduce_sum(),
        spread: Spread::default(),
    }
}

/// Adds `constant · Σ e_i e_j` over the block, which depends only on how many labels are 1.
#[inline(always)]
fn add_constant(
    constant: f64,
    block: &Block,
    marks: &Marks,
    resamples: Range<usize>,
    totals: &mut [f64],
) {
    let mut counts = [vec![0; totals.len()], vec![0; totals.len()]];
    for (rows, counts) in [&block.rows, &block.columns].into_iter().zip(&mut counts) {
        for word in rows.start / 64..rows.end.div_ceil(64) {
            for (count, word) in counts.iter_mut().zip(&marks.labels.word(word)[resamples.clone()])
            {
                *count += word.count_ones() as i32;
            }
        }
    }
    let [low, high] = marks.values;
    let (height, width) = (block.rows.len() as f64, block.columns.len() as f64);
    for ((total, &down), &across) in totals.iter_mut().zip(&counts[0]).zip(&counts[1]) {
        let (down, across) = (f64::from(down), f64::from(across));
        let pairs =
            (down * high + (height - down) * low) * (across * high + (width - across) * low);
        let squares = down * high * high + (height - down) * low * low;
        *total += constant * if block.triangular { (pairs - squares) / 2.0 } else { pairs };
    }
}
