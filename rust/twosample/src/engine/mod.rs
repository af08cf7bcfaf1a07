//! The engine turns kernels and marks into a table of quadratic forms. It knows no hypothesis,
//! and never holds a matrix of all pairs.

mod distances;
mod features;
mod metric;
mod pairwise;
mod profile;
mod quantiles;
mod real;
mod sources;
mod subset_sums;
#[cfg(test)]
mod tests;
mod tile;
mod units;

pub(crate) use distances::Distances;
pub(crate) use features::{Cells, Dense};
pub(crate) use metric::Metric;
pub(crate) use pairwise::{Pairwise, Tiles};
pub(crate) use profile::Profile;
pub(crate) use quantiles::positive_quantiles;
pub(crate) use real::real_forms;
pub(crate) use sources::{Fluctuations, Sources};
pub(crate) use tile::{Block, Tile, TileSource};
pub(crate) use units::Pooling;

use crate::Result;
use crate::marks::Marks;
use crate::run::Run;

/// A kernel on pooled rows, in the form that is cheapest to sum. Rows in units need `Pairwise`.
pub(crate) enum Evaluator<'a> {
    Pairwise(Pairwise<'a>),
    Dense(Dense<'a>),
    Cells(Cells),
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
}

impl Forms {
    pub fn exact(values: Vec<f64>, tolerance: f64) -> Self {
        Self { values, tolerance, error: 0.0 }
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
    // Beside a pairwise kernel, the others take no time.
    let each = run.part(if pairwise.is_empty() { 1.0 / kernels.len() as f64 } else { 0.0 });
    let mut tiled = match pairwise.len() {
        0 => Vec::new().into_iter(),
        _ => pairwise::forms(&pairwise, pooling, marks, precision, run)?.into_iter(),
    };
    let forms = |kernel: &&Evaluator| match kernel {
        Evaluator::Pairwise(_) => Ok(tiled.next().expect("one row for each pairwise kernel")),
        Evaluator::Dense(features) => features.forms(pooling, marks, each),
        Evaluator::Cells(cells) => cells.forms(pooling, marks, each),
    };
    kernels.iter().map(forms).collect()
}

fn pairwise_among<'k, 'a>(kernels: &[&'k Evaluator<'a>]) -> Vec<&'k Pairwise<'a>> {
    let pairwise = kernels.iter().filter_map(|kernel| match kernel {
        Evaluator::Pairwise(kernel) => Some(kernel),
        _ => None,
    });
    pairwise.collect()
}
