//! The engine turns kernels and marks into a table of quadratic forms. It knows no hypothesis,
//! and never holds a matrix of all pairs.

mod binned;
mod bits;
mod centring;
pub(crate) mod columns;
mod distances;
mod features;
pub(crate) mod gaps;
mod median;
mod metric;
mod neighbours;
mod pairwise;
mod profile;
mod real;
mod scan;
mod sources;
mod special;
mod strips;
mod subset_sums;
#[cfg(test)]
mod tests;
mod tile;
mod units;

pub(crate) use binned::{Binned, GRID_SIZE};
pub(crate) use centring::Centring;
pub(crate) use distances::Distances;
pub(crate) use features::{Cells, Dense};
pub(crate) use median::positive_median;
pub(crate) use metric::Metric;
pub(crate) use neighbours::{Candidates, Neighbour};
pub(crate) use pairwise::{Pairwise, Tiles};
pub(crate) use profile::Profile;
pub(crate) use real::real_forms;
pub(crate) use scan::{Lattice, Scan, Sets, Standout, bound_from_tallies, standouts_of_tallies};
pub(crate) use sources::{Fluctuations, Sources};
pub(crate) use subset_sums::marked_sums;
pub(crate) use tile::{Block, Tile, TileSource};

use std::sync::Arc;

use crate::Result;
use crate::design::{Marks, Units};
use crate::exec::Run;

/// A kernel on pooled rows, in the form that is cheapest to sum. Rows in units need `Pairwise`.
pub(crate) enum Evaluator<'a> {
    Pairwise(Pairwise<'a>),
    Dense(Dense<'a>),
    Cells(Cells),
    /// One kernel of a grid, all of which stand together and in order.
    Binned(Arc<Binned>, usize),
}

/// What an error calls the memory for [`Scores`].
pub(crate) const STATISTICS: &str = "the resampled statistics";

/// The arithmetic in which pairwise kernels are summed. They are always evaluated in float64.
#[derive(Clone, Copy)]
pub(crate) enum Precision {
    Single,
    Double,
}

/// One member's statistic in each resample.
#[derive(Clone)]
pub(crate) struct Scores {
    pub values: Vec<f64>,
    /// Values this close are tied.
    pub tolerance: f64,
    /// A bound on how far a value lies from its float64 one. The first value is always float64.
    pub error: f64,
    /// For a maximum over columns, each column's own p-value.
    pub by_column: Vec<f64>,
    /// A p-value for the observed labels that rests on no resample, and so has no floor; or 1.
    pub bound: f64,
}

impl Scores {
    pub fn exact(values: Vec<f64>, tolerance: f64) -> Self {
        Self { values, tolerance, error: 0.0, by_column: Vec::new(), bound: 1.0 }
    }

    /// Whether no resample reaches the observed value. Only then is a bound worth working out.
    pub fn leads(&self) -> bool {
        self.values[1..].iter().all(|&value| value < self.values[0] - self.tolerance)
    }
}

/// The forms of each kernel, in order.
pub(crate) fn table(
    kernels: &[&Evaluator],
    units: &Units,
    marks: &Marks,
    precision: Precision,
    run: Run,
) -> Result<Vec<Scores>> {
    let pairwise = pairwise_among(kernels);
    let grids: Vec<_> = kernels
        .iter()
        .filter_map(|kernel| match kernel {
            Evaluator::Binned(grid, 0) => Some(grid),
            _ => None,
        })
        .collect();
    // Progress goes to the kernels that visit pairs, if there are any, as the others take no time.
    let visits = pairwise.len() + grids.len();
    let heavy = run.part(1.0 / visits.max(1) as f64);
    let light = run.part(if visits == 0 { 1.0 / kernels.len() as f64 } else { 0.0 });

    let tiled = match pairwise.len() {
        0 => Vec::new(),
        count => pairwise::forms(&pairwise, units, marks, precision, heavy.part(count as f64))?,
    };
    // Small grids run side by side, and large ones in turn, each on all the threads.
    let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
    let cycles = if rows * resamples <= 1 << 20 { grids.len() * resamples * 200 } else { 0 };
    let binned =
        run.part(0.0).map(grids.len(), cycles as f64, |grid| grids[grid].forms(marks, heavy))?;
    let (mut tiled, mut binned) = (tiled.into_iter(), binned.into_iter().flatten());
    let scores = |kernel: &&Evaluator| match kernel {
        Evaluator::Pairwise(_) => Ok(tiled.next().expect("each pairwise kernel has a row")),
        Evaluator::Binned(..) => Ok(binned.next().expect("each kernel of a grid has a row")),
        Evaluator::Dense(features) => features.forms(units, marks, light),
        Evaluator::Cells(cells) => cells.forms(units, marks, light),
    };
    kernels.iter().map(scores).collect()
}

fn pairwise_among<'k, 'a>(kernels: &[&'k Evaluator<'a>]) -> Vec<&'k Pairwise<'a>> {
    let pairwise = kernels.iter().filter_map(|kernel| match kernel {
        Evaluator::Pairwise(kernel) => Some(kernel),
        _ => None,
    });
    pairwise.collect()
}
