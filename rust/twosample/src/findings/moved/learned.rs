//! Sets that part the sides as well as can be learned. Each score is learned on some rows, and cut
//! and counted on the others.

use ndarray::{ArrayView2, aview1};

use super::Gap;
use crate::Result;
use crate::design::Sums;
use crate::exec::{Run, memory};
use crate::findings::table::Sides;
use crate::findings::{Table, WHAT, project};
use crate::order::sorted_rows;
use crate::tuning::findings::{ADDITIVE_SHARE, LINEAR_SHARE, RADIAL_SHARE};

/// With more columns, a sum over them is mostly noise.
const MOST_ADDED: usize = 128;
/// Each cell's shares start from this many rows, divided as all the rows are.
const PRIOR_ROWS: f64 = 1.0;
/// Where a score is cut, as shares of the two sides' even mixture, each with its weight. A shift is
/// best cut in the middle, and a few stray rows near an end.
const CUTS: [(f64, f64); 13] = [
    (0.5, 0.64),
    (0.005, 0.03),
    (0.015, 0.03),
    (0.04, 0.03),
    (0.1, 0.03),
    (0.2, 0.03),
    (0.35, 0.03),
    (0.65, 0.03),
    (0.8, 0.03),
    (0.9, 0.03),
    (0.96, 0.03),
    (0.985, 0.03),
    (0.995, 0.03),
];

pub(crate) fn learned(table: &Table, run: Run) -> Result<Vec<Gap>> {
    let sides = &table.sides;
    let mut gaps = along_the_means(table.fitted.derived.whitened(), sides, run)?;
    if table.encoded().coordinates.len() <= MOST_ADDED {
        gaps.extend(held_out(&additive(table, run)?, sides, ADDITIVE_SHARE, run)?);
    }
    if table.numbers() > 1 {
        let leverage = &table.fitted.derived.departures.leverage;
        let contrast = sides.contrast(|row| sides.learning.contains(row), run)?;
        let sign = leverage
            .iter()
            .zip(contrast)
            .map(|(own, weight)| weight * own.ln_1p())
            .sum::<f64>()
            .signum();
        let scores = memory::collect(WHAT, leverage.iter().map(|own| sign * own), run)?;
        gaps.extend(held_out(&scores, sides, RADIAL_SHARE, run)?);
    }
    Ok(gaps)
}

/// Along the gap between the means of some `features`, each of which is a row of the matrix.
pub(crate) fn along_the_means(
    features: ArrayView2<f64>,
    sides: &Sides,
    run: Run,
) -> Result<Vec<Gap>> {
    let direction =
        features.dot(&aview1(&sides.contrast(|row| sides.learning.contains(row), run)?));
    held_out(&project(features, direction.view(), run)?, sides, LINEAR_SHARE, run)
}

/// The sum over the columns of the log odds in each row's cell. A column counts as far as its cells
/// differ by more than chance.
fn additive(table: &Table, run: Run) -> Result<Vec<f64>> {
    let sides = &table.sides;
    let learning =
        |row: usize| if sides.learning.contains(row) { sides.each[row] } else { Sums::default() };
    let each = memory::collect(WHAT, (0..sides.len()).map(learning), run)?;
    let whole: Sums = each.iter().sum();
    let chance = (whole.second + 0.5) / (whole.size + 1.0);

    let mut scores = memory::zeros::<f64>(WHAT, sides.len(), run)?;
    for column in 0..table.encoded().coordinates.len() {
        let partition = table.encoded().column(column).partition(run)?;
        let cells =
            partition.cells().map(|rows| rows.iter().map(|&row| &each[row as usize]).sum::<Sums>());
        let cells = memory::collect(WHAT, cells, run)?;
        let filled = || cells.iter().filter(|own| own.size > 0.0);
        let chi_squared: f64 =
            filled().map(|own| own.surplus_within(whole).powi(2) / own.variance).sum();
        let freedom = filled().count() as f64 - 1.0;
        let trust = 1.0 - (freedom + 2.0 * (2.0 * freedom).sqrt()) / chi_squared;
        for (rows, own) in partition.cells().zip(&cells).filter(|_| trust > 0.0) {
            let odds = (own.second + PRIOR_ROWS * chance)
                / (own.size - own.second + PRIOR_ROWS * (1.0 - chance));
            let score = trust * (odds * (1.0 - chance) / chance).ln();
            rows.iter().for_each(|&row| scores[row as usize] += score);
        }
    }
    Ok(scores)
}

/// The held-out rows above each cut of a score that is higher on the second side.
fn held_out(scores: &[f64], sides: &Sides, share: f64, run: Run) -> Result<Vec<Gap>> {
    let mut order = sorted_rows(scores, run)?;
    order.retain(|&(_, row)| !sides.learning.contains(row as usize));
    let sizes = (sides.whole - sides.sums(&sides.learning)).counts();
    let mixed = |counts: [usize; 2]| {
        (0..2).map(|side| counts[side] as f64 / sizes[side] as f64).sum::<f64>() / 2.0
    };

    // The rows above each place that parts two scores.
    let (mut above, mut counts) = (memory::with_capacity(WHAT, order.len(), run)?, [0, 0]);
    for tied in order.chunk_by(|a, b| a.0 == b.0).rev() {
        tied.iter()
            .for_each(|&(_, row)| counts[usize::from(sides.second.contains(row as usize))] += 1);
        above.push(counts);
    }
    let nearest = |&(cut, weight): &(f64, f64)| {
        let next = above.partition_point(|&counts| mixed(counts) < cut);
        let around = above[next.saturating_sub(1)..].iter().take(2);
        let counts =
            around.min_by(|a, b| (mixed(**a) - cut).abs().total_cmp(&(mixed(**b) - cut).abs()))?;
        Some(Gap::one_sided(*counts, sizes, share * weight))
    };
    Ok(CUTS.iter().filter_map(nearest).collect())
}
