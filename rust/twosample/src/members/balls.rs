//! Each row's nearest rows. It sees a small new cluster, such as a new topic among embeddings.

use ndarray::{Array2, ArrayView2, Axis};
use rand::Rng;
use rand::seq::index;

use super::sets::{Scanned, worthwhile};
use super::{Member, OnRows, Rows, Statistic};
use crate::engine::{Candidates, Lattice, Neighbour, Scan, Sets};
use crate::exec::{Branch, Run, memory};
use crate::tuning::balls::{CENTRES, FEW_COLUMNS, HUB_NEIGHBOURS, HUB_ROWS, HUB_SHARE, SIZES};
use crate::tuning::sets::RAREST_CHANCE;
use crate::{Result, Scaling};

const WHAT: &str = "the balls of rows";
/// Balls in one lattice, whose counters then fit the cache.
const BALLS_PER_TABLE: usize = 16;

pub(super) struct Balls;

impl OnRows for Balls {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let points = rows.fitted(false)[0].derived.scores.view();
        let allowed = worthwhile(rows.null.overall_chance(), rows.len(), RAREST_CHANCE);
        let sizes = Vec::from_iter(SIZES.into_iter().filter(|size| allowed.contains(&(2 * size))));
        let Some(&largest) = sizes.last().filter(|_| points.nrows() > 1) else { return Ok(None) };

        let run = run.branch(Branch::Neighbours);
        let candidates = Candidates { points, handicaps: handicaps(points, run)?, salt: run.rng(0).next_u64() };
        let centres = some_of(points, CENTRES, 1, run)?;
        let balls = candidates.nearest(centres.view(), largest, run)?;
        let table = |balls: &[Vec<Neighbour>]| {
            let shells = (0..sizes.len()).map(|k| sizes[k] - sizes[..k].last().unwrap_or(&0));
            let mut lattice = Lattice::new(balls.iter().flat_map(|_| shells.clone()), allowed.clone(), run)?;
            for first in (0..lattice.cell_count()).step_by(sizes.len()) {
                let mut ball = None;
                for cell in first..first + sizes.len() {
                    let shell = lattice.cells(cell..cell + 1);
                    let node = *ball.insert(lattice.union(ball, shell));
                    lattice.scan(node, 1.0);
                }
            }
            let rows = memory::collect(WHAT, balls.iter().flatten().map(|own| own.index), run)?;
            Ok(Sets { lattice, rows })
        };
        let tables = balls.chunks(BALLS_PER_TABLE).map(table).collect::<Result<_>>()?;
        let member = Member::named("Balls", "a small cluster of rows", Scaling::Ranks);
        Ok(Scan::new(tables, rows.null, run)?.map(|scan| Scanned::boxed(member, scan)))
    }
}

/// In many columns a few central rows, the hubs, are near to all the others and would fill every
/// ball. So a row is pushed away by as much as its own neighbours are nearer than the loneliest's.
fn handicaps(points: ArrayView2<f64>, run: Run) -> Result<Vec<f64>> {
    if points.nrows() <= FEW_COLUMNS {
        return memory::zeros(WHAT, points.ncols(), run);
    }
    let some = some_of(points, HUB_ROWS, 2, run)?;
    let candidates = Candidates { points: some.view(), handicaps: vec![0.0; some.ncols()], salt: 0 };
    // The nearest may be the row itself.
    let reach = |nearest: Vec<Neighbour>| {
        nearest[1..].iter().map(|own| own.distance()).sum::<f64>() / HUB_NEIGHBOURS as f64
    };
    let nearest = candidates.nearest(points, HUB_NEIGHBOURS + 1, run)?;
    let mut reaches = memory::collect(WHAT, nearest.into_iter().map(reach), run)?;
    let loneliest = reaches.iter().copied().fold(0.0, f64::max);
    reaches.iter_mut().for_each(|reach| *reach = HUB_SHARE * (loneliest - *reach));
    Ok(reaches)
}

/// At most `most` of the points, drawn from this random `stream`.
pub(super) fn some_of(points: ArrayView2<f64>, most: usize, stream: usize, run: Run) -> Result<Array2<f64>> {
    let count = most.min(points.ncols());
    let chosen = index::sample(&mut run.rng(stream), points.ncols(), count).into_vec();
    let mut some = memory::matrix(WHAT, (points.nrows(), count), run)?;
    let mut pace = run.pace();
    for (mut own, all) in some.axis_iter_mut(Axis(0)).zip(points.axis_iter(Axis(0))) {
        pace.advance(count)?;
        own.iter_mut().zip(&chosen).for_each(|(value, &row)| *value = all[row]);
    }
    Ok(some)
}
