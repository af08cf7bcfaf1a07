//! Each row's nearest rows. It sees a small new cluster, such as a new topic among embeddings.

use ndarray::{Array2, ArrayView2, s};

use super::sets::{Scanned, worthwhile};
use super::{Member, OnRows, Rows, Statistic};
use crate::engine::{Candidates, Lattice, Neighbour, Scan, Sets, Standout};
use crate::exec::{Branch, Run, memory};
use crate::order::shuffle;
use crate::rules::Hint;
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

        let mut order = memory::collect(WHAT, 0..rows.len() as u32, run)?;
        shuffle(&mut order, &mut run.branch(Branch::Neighbours).rng(0), run)?;
        let points = rearranged(points, &order, run)?;
        let candidates = Candidates::new(points.view(), &handicaps(points.view(), run)?, run)?;
        let balls = candidates.nearest(first(points.view(), CENTRES), largest, run)?;
        let table = |balls: &[Neighbour]| {
            let shells = (0..sizes.len()).map(|k| sizes[k] - sizes[..k].last().unwrap_or(&0));
            let mut lattice = Lattice::new(
                balls.chunks(largest).flat_map(|_| shells.clone()),
                allowed.clone(),
                run,
            )?;
            for start in (0..lattice.cell_count()).step_by(sizes.len()) {
                let mut ball = None;
                for cell in start..start + sizes.len() {
                    let shell = lattice.cells(cell..cell + 1);
                    let node = *ball.insert(lattice.union(ball, shell));
                    lattice.scan(node, 1.0);
                }
            }
            let rows = memory::collect(WHAT, balls.iter().map(|own| order[own.place()]), run)?;
            Ok(Sets { lattice, rows })
        };
        let tables = balls.chunks(BALLS_PER_TABLE * largest).map(table).collect::<Result<_>>()?;
        let member = Member::named("Balls", "a small cluster of rows", Scaling::Ranks);
        let hint = |scan: &Scan, ball: &Standout| Some(Hint::Ball(scan.rows_in(ball)));
        let scanned = |scan| Scanned::new(member, scan).hinting(rows.len(), hint).boxed();
        Ok(Scan::new(tables, rows.null, run)?.map(scanned))
    }
}

/// In many columns a few central rows, the hubs, are near to all the others and would fill every
/// ball. So a row is pushed away by as much as its own neighbours are nearer than the loneliest's.
fn handicaps(points: ArrayView2<f32>, run: Run) -> Result<Vec<f32>> {
    if points.nrows() <= FEW_COLUMNS {
        return Ok(Vec::new());
    }
    let candidates = Candidates::new(first(points, HUB_ROWS), &[], run)?;
    let nearest = candidates.nearest(points, HUB_NEIGHBOURS + 1, run)?;
    // The nearest may be the row itself.
    let reach = |own: &[Neighbour]| {
        own[1..].iter().map(|own| own.distance()).sum::<f32>() / HUB_NEIGHBOURS as f32
    };
    let mut reaches = memory::collect(WHAT, nearest.chunks(HUB_NEIGHBOURS + 1).map(reach), run)?;
    let loneliest = reaches.iter().copied().fold(0.0, f32::max);
    reaches.iter_mut().for_each(|reach| *reach = HUB_SHARE * (loneliest - *reach));
    Ok(reaches)
}

fn first(points: ArrayView2<'_, f32>, most: usize) -> ArrayView2<'_, f32> {
    points.slice_move(s![.., ..most.min(points.ncols())])
}

/// The points in this `order`, in float32. Their coordinates are sorted too, so that the rounding of
/// a distance does not depend on the order of the columns.
fn rearranged(points: ArrayView2<f64>, order: &[u32], run: Run) -> Result<Array2<f32>> {
    let mut lines = memory::with_capacity(WHAT, points.nrows(), run)?;
    for line in points.rows() {
        lines.push(memory::collect(WHAT, order.iter().map(|&row| line[row as usize] as f32), run)?);
    }
    lines.sort_unstable_by(|a, b| a.partial_cmp(b).expect("scores are finite"));
    let mut values = memory::with_capacity(WHAT, points.len(), run)?;
    let mut pace = run.pace();
    for line in lines {
        pace.advance(line.len())?;
        values.extend(line);
    }
    Ok(Array2::from_shape_vec(points.dim(), values).expect("the length is the same"))
}
