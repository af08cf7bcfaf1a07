//! The engine turns kernels and marks into a table of quadratic forms. It knows no hypothesis,
//! and never holds a matrix of all pairs.

mod binned;
mod bits;
mod columns;
mod distances;
mod features;
mod median;
mod metric;
mod pairwise;
mod profile;
mod real;
mod sources;
mod subset_sums;
#[cfg(test)]
mod tests;
mod tile;
mod units;

pub(crate) use binned::{Binned, GRID_SIZE};
pub(crate) use distances::Distances;
pub(crate) use features::{Cells, Dense};
pub(crate) use median::positive_median;
pub(crate) use metric::Metric;
pub(crate) use pairwise::{Pairwise, Tiles};
pub(crate) use profile::Profile;
pub(crate) use real::real_forms;
pub(crate) use sources::{Fluctuations, Sources};
pub(crate) use subset_sums::marked_sums;
pub(crate) use tile::{Block, Tile, TileSource};
pub(crate) use units::Pooling;

use std::sync::Arc;

use crate::Result;
use crate::marks::Marks;
use crate::pool::Partition;
use crate::run::Run;

/// A kernel on pooled rows, in the form that is cheapest to sum. Rows in units need `Pairwise`.
pub(crate) enum Evaluator<'a> {
    Pairwise(Pairwise<'a>),
    Dense(Dense<'a>),
    Cells(Cells),
    /// One kernel of a grid, all of which stand together and in order.
    Binned(Arc<Binned>, usize),
    /// Not a kernel, but the largest of these columns' own statistics. The sides keep their sizes.
    Columns(Vec<Partition>),
    /// The same, where each column is given as features of the units.
    ColumnFeatures(Vec<ndarray::Array2<f64>>),
}

/// The arithmetic in which pairwise kernels are summed. They are always evaluated in float64.
#[derive(Clone, Copy)]
pub(crate) enum Precision {
    Single,
    Double,
}

/// One kernel's statistic in each resample.
#[derive(Clone)]
pub(crate) struct Forms {
    pub values: Vec<f64>,
    /// Values this close are tied.
    pub tolerance: f64,
    /// A bound on how far a value lies from its float64 one. The first value is always float64.
    pub error: f64,
    /// For a maximum over columns, each column's observed value. For a kernel between units, each
    /// unit's sum over the others.
    pub parts: Vec<f64>,
}

impl Forms {
    pub fn exact(values: Vec<f64>, tolerance: f64) -> Self {
        Self { values, tolerance, error: 0.0, parts: Vec::new() }
    }
}

/// The forms of each kernel, in order.
pub(crate) fn table(
    kernels: &[&Evaluator],
    pooling: &Pooling,
    marks: &Marks,
    precision: Precision,
    run: Run,
) -> Result<Vec<Forms>> {
    let pairwise = pairwise_among(kernels);
    // The pairwise kernels are one job, each grid is one, and so is each other kernel.
    let alone = |kernel: &&&Evaluator| {
        !matches!(kernel, Evaluator::Pairwise(_) | Evaluator::Binned(_, 1..))
    };
    let jobs: Vec<_> = kernels.iter().filter(alone).collect();
    // Progress goes to the jobs that visit pairs, if there are any, as the others take no time.
    let visits =
        pairwise.len() + jobs.iter().filter(|job| matches!(job, Evaluator::Binned(..))).count();
    let heavy = run.part(1.0 / visits.max(1) as f64);
    let light = run.part(f64::from(visits == 0) / kernels.len() as f64);

    let tiled = match pairwise.len() {
        0 => Vec::new(),
        count => pairwise::forms(&pairwise, pooling, marks, precision, heavy.part(count as f64))?,
    };
    // Small jobs run side by side, and large ones in turn, each on all the threads.
    let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
    let cycles = if rows * resamples <= 1 << 20 && visits > 0 {
        (visits * resamples * 200) as f64
    } else {
        0.0
    };
    let others = run.part(0.0).map(jobs.len(), cycles, |job| match jobs[job] {
        Evaluator::Binned(grid, _) => grid.forms(marks, heavy),
        Evaluator::Dense(features) => Ok(vec![features.forms(pooling, marks, light)?]),
        Evaluator::Cells(cells) => Ok(vec![cells.forms(pooling, marks, light)?]),
        Evaluator::Columns(columns) => Ok(vec![columns::forms(columns, &marks.labels, light)?]),
        Evaluator::ColumnFeatures(columns) => {
            Ok(vec![columns::from_features(columns, marks, light)?])
        }
        Evaluator::Pairwise(_) => unreachable!("pairwise kernels are summed together"),
    })?;
    let (mut tiled, mut others) = (tiled.into_iter(), others.into_iter().flatten());
    let next = |kernel: &&Evaluator| {
        if matches!(kernel, Evaluator::Pairwise(_)) { tiled.next() } else { others.next() }
    };
    Ok(kernels.iter().filter_map(next).collect())
}

fn pairwise_among<'k, 'a>(kernels: &[&'k Evaluator<'a>]) -> Vec<&'k Pairwise<'a>> {
    let pairwise = kernels.iter().filter_map(|kernel| match kernel {
        Evaluator::Pairwise(kernel) => Some(kernel),
        _ => None,
    });
    pairwise.collect()
}
