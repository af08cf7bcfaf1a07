//! The rank and the cell of any value, fixed from the rows that were fitted.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::{Partition, Term, WHAT};
use crate::Result;
use crate::exec::{Run, STRETCH, memory};
use crate::order::sort_key;
use crate::tuning::cells::{CATEGORY_CELLS, LEAST_CATEGORY_CELLS, RARE_ROWS_PER_CELL};
use crate::tuning::sketch::RANK_STEPS;

/// Up to this many knots, comparing a value with them all beats a search.
const FEW_KNOTS: usize = 128;

/// How closely the ranks of further rows follow those of the fitted ones.
#[derive(Clone, Copy)]
pub(crate) enum Resolution {
    /// In some dozens of steps, which is quick to apply and small to keep.
    Coarse,
    /// With a step at every fitted value.
    Exact,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum CellMap {
    /// The cells are: below the fitted values, their own cells, above them, and missing.
    Numbers {
        knots: Vec<f64>,
        /// The rank, less 1/2, and the cell of a value that reaches so many of the knots.
        steps: Vec<(f64, u32)>,
    },
    /// The `keys` share the `common` cells. All that was seen once or never is hashed to the `rare`
    /// cells, which follow.
    Categories { keys: Vec<u64>, common: usize, rare: usize },
}

impl CellMap {
    /// From the values in order, with none missing.
    pub fn of_numbers(sorted: &[f64], resolution: Resolution, run: Run) -> Result<Self> {
        let ties = sorted.chunk_by(|a, b| a == b);
        let (mut cuts, mut below) = (Vec::new(), 0);
        for size in Partition::ordered_sizes(ties.clone().map(<[_]>::len)) {
            cuts.push(sorted[below]);
            below += size;
        }
        cuts.extend(sorted.last().map(|last| last.next_up().min(f64::MAX)));

        let mut knots = match resolution {
            Resolution::Coarse => {
                let even = sorted.iter().step_by(sorted.len() / RANK_STEPS + 1);
                let mut knots: Vec<f64> = even.chain(&cuts).copied().collect();
                knots.sort_unstable_by(f64::total_cmp);
                knots
            }
            Resolution::Exact => {
                let around = |tied: &[f64]| [tied[0], tied[0].next_up().min(f64::MAX)];
                memory::collect(WHAT, ties.flat_map(around), run)?
            }
        };
        knots.dedup();

        let share_below =
            |knot: &f64| sorted.partition_point(|value| value < knot) as f64 / sorted.len() as f64;
        let step = |k: usize| {
            let (from, to) = (share_below(&knots[k]), knots.get(k + 1).map_or(1.0, share_below));
            ((from + to - 1.0) / 2.0, cuts.partition_point(|cut| *cut <= knots[k]) as u32)
        };
        let steps = std::iter::once((-0.5, 0)).chain((0..knots.len()).map(step));
        Ok(Self::Numbers { steps: memory::collect(WHAT, steps, run)?, knots })
    }

    /// `keys` occurred twice or more, and `singles` others once. `columns` hold categories in all.
    pub(super) fn of_categories(keys: &[u64], singles: usize, columns: usize) -> Self {
        let most = (CATEGORY_CELLS / columns).max(LEAST_CATEGORY_CELLS);
        let rare = (singles / RARE_ROWS_PER_CELL).clamp(1, most / 2);
        Self::Categories { keys: keys.to_vec(), common: keys.len().min(most - rare), rare }
    }

    pub fn cells(&self) -> usize {
        match self {
            Self::Numbers { steps, .. } => steps[steps.len() - 1].1 as usize + 2,
            Self::Categories { common, rare, .. } => common + rare,
        }
    }

    /// For numbers, each cell but the first with the least value that falls in it.
    pub fn starts(&self) -> Vec<(usize, f64)> {
        let Self::Numbers { knots, steps } = self else { return Vec::new() };
        let rising = steps.windows(2).zip(knots).filter(|(pair, _)| pair[0].1 < pair[1].1);
        rising.map(|(pair, &knot)| (pair[1].1 as usize, knot)).collect()
    }

    /// Whether the cells are in order of value, but for a last one of missing values.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Numbers { .. })
    }

    /// Each value's rank less 1/2, if these are numbers, and its cell.
    pub fn locate(&self, values: &[f64], run: Run) -> Result<(Vec<f64>, Vec<u32>)> {
        memory::reserve::<(f64, i64, u32)>(WHAT, values.len(), run)?;
        match self {
            Self::Numbers { knots, steps } => {
                let missing = (0.0, self.cells() as u32 - 1);
                let step = |(value, reached): (&f64, i64)| {
                    if value.is_nan() { missing } else { steps[reached as usize] }
                };
                Ok(values.iter().zip(knots_reached(knots, values, run)?).map(step).unzip())
            }
            Self::Categories { keys, common, rare } => {
                let cell = |key: u64| match keys.binary_search(&key) {
                    Ok(code) => code % common,
                    Err(_) => common + (scrambled(key) % *rare as u64) as usize,
                };
                let cells = values.iter().map(|&value| cell(sort_key(value)) as u32);
                Ok((Vec::new(), memory::collect(WHAT, cells, run)?))
            }
        }
    }

    /// The terms of the column's statistic, given how many of all the rows each cell holds.
    pub fn terms(&self, sizes: Vec<usize>) -> Vec<Term> {
        let ordered = if self.is_ordered() { sizes.len() - 1 } else { 0 };
        Partition { rows: Vec::new(), sizes, ordered }.terms()
    }
}

/// The finaliser of SplitMix64, under which a run of identifiers falls into the cells as if at random.
pub(crate) fn scrambled(key: u64) -> u64 {
    let key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    key ^ key >> 31
}

/// Which of so many cells a value is hashed to.
pub(crate) fn hashed_cell(value: f64, cells: usize) -> u32 {
    (((scrambled(sort_key(value)) >> 32) * cells as u64) >> 32) as u32
}

/// How many knots each value reaches.
fn knots_reached(knots: &[f64], values: &[f64], run: Run) -> Result<Vec<i64>> {
    if knots.len() <= FEW_KNOTS && values.len() <= STRETCH {
        return Ok(dispatch!(run.level(), simd => count_reached(simd, knots, values)));
    }
    let reached = values.iter().map(|value| knots.partition_point(|knot| knot <= value) as i64);
    memory::collect(WHAT, reached, run)
}

#[simd]
fn count_reached<S: Simd>(_: S, knots: &[f64], values: &[f64]) -> Vec<i64> {
    let mut counts = Vec::with_capacity(values.len() + 16);
    for some in values.chunks(16) {
        let (mut padded, mut reached) = ([0.0; 16], [0; 16]);
        padded[..some.len()].copy_from_slice(some);
        for &knot in knots {
            reached = std::array::from_fn(|k| reached[k] + i64::from(knot <= padded[k]));
        }
        counts.extend(reached);
    }
    counts
}
