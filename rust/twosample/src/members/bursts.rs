//! Runs of points that are far denser than those around them. A burst of a few seconds in a day is
//! narrower than any kernel of a grid.

use super::sets::{Scanned, worthwhile};
use super::{Member, Statistic};
use crate::data::Points;
use crate::design::Null;
use crate::engine::{Lattice, Scan, Sets};
use crate::exec::{Branch, Run, memory};
use crate::order::{shuffle, sort};
use crate::tuning::bursts::{KEPT, SIZES, SURROUNDINGS};
use crate::tuning::sets::RAREST_CHANCE;
use crate::{Domain, Result, Scaling};

const WHAT: &str = "the bursts of points";

/// `None` if the points are too few.
pub(crate) fn bursts<'a>(
    points: &Points,
    window: &Domain,
    null: Null<'a>,
    run: Run,
) -> Result<Option<Box<dyn Statistic + 'a>>> {
    let allowed = worthwhile(null.overall_chance(), points.len(), RAREST_CHANCE);
    let curve = along_a_curve(points, window, run)?;
    let sizes = Vec::from_iter(SIZES.into_iter().filter(|size| allowed.contains(size)));
    let of_size = |index: usize| {
        let size = sizes[index];
        let starts = densest(&curve, size, run)?;
        let mut lattice = Lattice::new(starts.iter().map(|_| size), allowed.clone(), run)?;
        for rank in 0..starts.len() {
            let node = lattice.cells(rank..rank + 1);
            lattice.scan(node, 1.0 / (rank + 1) as f64);
        }
        let rows =
            starts.iter().flat_map(|&start| &curve[start..start + size]).map(|&(_, row)| row);
        Ok(Sets { lattice, rows: rows.collect() })
    };
    let tables =
        run.part(0.0).map(sizes.len(), (sizes.len() * curve.len() * 10) as f64, of_size)?;
    let member = Member::named("Bursts", "a burst of points", Scaling::Raw);
    Ok(Scan::new(tables, null, run)?.map(|scan| Scanned::new(member, scan).boxed()))
}

/// Each point's place on a curve that fills the window (Morton's), with its row, in order. A stretch
/// of the curve is a compact region, and its length is the region's volume.
fn along_a_curve(points: &Points, window: &Domain, run: Run) -> Result<Vec<(u64, u32)>> {
    const BITS: usize = 48;
    let axes = window.len().min(BITS);
    let digits = BITS / axes;
    let place = |row: usize| {
        let mut place = 0;
        for (axis, &(low, high)) in window[..axes].iter().enumerate() {
            let share = (points.get(row, axis) / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
            let step = ((share * (1u64 << digits) as f64) as u64).min((1 << digits) - 1);
            place |= match axes {
                1 => step,
                _ => (0..digits)
                    .fold(0, |bits, digit| bits | (step >> digit & 1) << (digit * axes + axis)),
            };
        }
        (place, row as u32)
    };
    let mut curve = memory::collect(WHAT, (0..points.len()).map(place), run)?;
    sort(&mut curve, |&own| own, run)?;
    // Points at one place would otherwise stand side by side.
    let mut rng = run.branch(Branch::Neighbours).rng(0);
    for tied in curve.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
        shuffle(tied, &mut rng, run)?;
    }
    Ok(curve)
}

/// Where the runs of `size` points start that are shortest beside their surroundings, the shortest
/// first. Each is the best of its own stretch of the curve.
fn densest(curve: &[(u64, u32)], size: usize, run: Run) -> Result<Vec<usize>> {
    let length = |first: usize, last: usize| (curve[last].0 - curve[first].0 + 1) as f64;
    let reach = SURROUNDINGS * size;
    let shortness = |start: usize| {
        let (first, last) =
            (start.saturating_sub(reach), (start + size + reach).min(curve.len() - 1));
        length(start, start + size - 1) * (last - first) as f64 / length(first, last)
    };
    let by_shortness = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0);
    let end = curve.len() + 1 - size;
    let best_of_stretch = |first: usize| {
        (first..end.min(first + size)).map(|start| (shortness(start), start)).min_by(by_shortness)
    };
    let mut best = memory::collect(WHAT, (0..end).step_by(size).filter_map(best_of_stretch), run)?;
    sort(&mut best, |&(shortness, start)| (shortness.to_bits(), start), run)?;
    Ok(best.into_iter().take(KEPT).map(|(_, start)| start).collect())
}
