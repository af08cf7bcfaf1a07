//! The grid on which a column's numbers lie, as counts lie on the whole numbers.

use serde::{Deserialize, Serialize};

use super::{SortedColumn, WHAT};
use crate::Result;
use crate::exec::{Run, memory};
use crate::tuning::sets::ON_GRID;

/// A number is on a grid if it is within this share of a step. Float32 is, for thousands of steps.
const NEAR: f64 = 0.01;
/// Gaps that differ by less than this share are the same, and so many of the shortest set the step.
const SAME_GAP: f64 = 1e-4;
const SHORTEST_GAPS: usize = 8;
/// The most parts that a step is cut into, to fit a further gap.
const MOST_PARTS: u32 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    origin: f64,
    step: f64,
}

impl Grid {
    /// From the commonest value, in the longest step that divides the gaps between values, if that
    /// fits most rows. A value that is off the grid has gaps of its own, so only those that recur count.
    pub fn fit(column: &SortedColumn, run: Run) -> Result<Option<Self>> {
        let value = |tied: &[u32]| column.values[tied[0] as usize];
        let commonest = column.present_ties().max_by_key(|tied| tied.len());
        let Some(commonest) = commonest.filter(|tied| tied.len() > 1) else { return Ok(None) };
        let neighbours = column.present_ties().zip(column.present_ties().skip(1));
        let mut gaps = memory::collect(WHAT, neighbours.map(|(a, b)| value(b) - value(a)), run)?;
        gaps.sort_unstable_by(f64::total_cmp);
        let recurring = gaps.chunk_by(|a, b| b - a <= SAME_GAP * a).filter(|alike| alike.len() > 1);
        let means = recurring.map(|alike| alike.iter().sum::<f64>() / alike.len() as f64);
        let Some(step) = means.take(SHORTEST_GAPS).reduce(common_step) else { return Ok(None) };

        let grid = Self { origin: value(commonest), step };
        let on_grid =
            column.present_ties().filter(|tied| !grid.misses(value(tied))).map(<[_]>::len);
        let present = column.values.len() - column.missing();
        Ok((on_grid.sum::<usize>() as f64 >= ON_GRID * present as f64).then_some(grid))
    }

    pub fn misses(self, value: f64) -> bool {
        let steps = ((value - self.origin) / self.step).abs() + NEAR;
        steps - (steps as i64) as f64 > 2.0 * NEAR
    }
}

/// The longest step that divides both, or the first if none is simple.
fn common_step(step: f64, gap: f64) -> f64 {
    let mut finer = (1..=MOST_PARTS).map(|parts| step / f64::from(parts));
    finer.find(|&step| !Grid { origin: 0.0, step }.misses(gap)).unwrap_or(step)
}
