//! The findings of a sketch. They are refined on a draw of each side's rows, and counted on all.

use rand::seq::index;

use super::{Chunk, Chunks, Side, SketchPlan};
use crate::data::{FIRST, SECOND};
use crate::error::{DataError, ensure};
use crate::exec::{Branch, Run};
use crate::findings::{Explanation, Leads, Moved};
use crate::tuning::findings::{DRAWN_ROWS, ROWS_PER_DRAWN};
use crate::{Finding, Result, Selector};

const DRAWN: &str = "the rows drawn";
/// The cells that a side's draw may hold, if that leaves the least number of rows.
const DRAWN_CELLS: usize = 1 << 19;

pub(super) fn explain(
    chunks: &mut impl Chunks,
    plan: &SketchPlan,
    leads: &Leads,
    alpha: f64,
    run: Run,
) -> Result<(Vec<Finding>, Moved)> {
    let (sizes, columns) = (chunks.sizes(), plan.recorder.encoder.coordinates.len());
    let draw = |side: usize| {
        let wanted = (sizes[side] / ROWS_PER_DRAWN).min(DRAWN_CELLS / columns);
        let count = wanted.clamp(*DRAWN_ROWS.start(), *DRAWN_ROWS.end()).min(sizes[side]);
        let mut places =
            index::sample(&mut run.branch(Branch::Evidence).rng(side), sizes[side], count)
                .into_vec();
        places.sort_unstable();
        places
    };
    let places = [draw(0), draw(1)];
    let explanation = {
        let pieces = chunks.rows_at(&places)?;
        let parts = Vec::from_iter(pieces.iter().map(|piece| (DRAWN, piece)));
        let drawn = places.each_ref().map(Vec::len);
        let (rows, planned) =
            (pieces.iter().map(|piece| piece.rows.nrows()).sum(), drawn[0] + drawn[1]);
        ensure!(rows == planned, DataError::EndedEarly { data: DRAWN.into(), rows, planned });
        Explanation::of_draw(&parts, drawn, leads, None, alpha, run)?
    };
    let selectors = explanation.selectors();
    let [first, second] = [Side::A, Side::B].map(|side| count(chunks, side, &selectors, plan, run));
    Ok(explanation.counted([first?, second?], sizes, true))
}

fn count(
    chunks: &mut impl Chunks,
    side: Side,
    selectors: &[Selector],
    plan: &SketchPlan,
    run: Run,
) -> Result<Vec<usize>> {
    let (name, size) = ([FIRST, SECOND][side as usize], chunks.sizes()[side as usize]);
    let not_counted = || DataError::NotCounted { data: name.into() };
    if let Some(counts) = chunks.count(side, selectors)? {
        ensure!(
            counts.len() == selectors.len() && counts.iter().all(|&own| own <= size),
            not_counted()
        );
        return Ok(counts);
    }
    let (mut totals, mut offset) = (vec![0; selectors.len()], 0);
    while offset < size {
        let Chunk::Rows(rows) = chunks.chunk(side, offset, plan)? else {
            return Err(crate::Error::InvalidData(not_counted()));
        };
        let length = rows.rows.nrows();
        ensure!(
            (1..=size - offset).contains(&length),
            DataError::EndedEarly { data: name.into(), rows: offset, planned: size }
        );
        for (total, selector) in totals.iter_mut().zip(selectors) {
            *total += selector.count(&rows, run)?;
        }
        offset += length;
    }
    Ok(totals)
}
