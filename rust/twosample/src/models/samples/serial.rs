//! Rows in time order. They are cut into blocks that are long beside the series' memory, with a few
//! rows left out between each two, and the blocks are permuted as groups.

use super::persistence::{Persistence, Series};
use crate::data::{FIRST, PooledRows, SECOND};
use crate::design::{Design, Guard, Layout, Nested};
use crate::error::{DataError, ensure};
use crate::exec::{Branch, Run, memory};
use crate::order::shuffle;
use crate::tuning::serial::{
    AMPLE_BLOCKS, FEWEST_BLOCKS, FEWEST_PAIRS_OF_BLOCKS, GAP, LEAST_SPAN, SHORTEST_SPAN, SPAN,
};
use crate::{Result, Sample};

const WHAT: &str = "the blocks of a series";
const NAMES: [&str; 2] = [FIRST, SECOND];

/// Whether the sides are to be cut into blocks. Groups are permuted whole, which covers any
/// dependence within them.
pub(super) fn applies(sides: [&Sample; 2]) -> Result<bool> {
    let needs_blocks = sides.iter().any(|side| side.serial && side.groups.is_none());
    ensure!(
        !needs_blocks || sides.iter().all(|side| side.groups.is_none()),
        DataError::SeriesAgainstGroups
    );
    Ok(needs_blocks)
}

/// The design of blocks, and its guards, in place of the design of `single` rows.
pub(super) fn in_blocks(
    sides: [&Sample; 2],
    pooled: &PooledRows,
    single: &Design,
    run: Run,
) -> Result<(Design, Vec<Guard>)> {
    let mut strata = rows_in_order(single, run)?;
    if single.layout().is_some_and(|layout| layout.paired) {
        return Ok((paired_blocks(strata, pooled, run)?, Vec::new()));
    }
    let mut series = memory::with_capacity(WHAT, 2 * strata.len(), run)?;
    let mut rng = run.branch(Branch::Unordered).rng(0);
    for (side, rows) in strata.iter_mut().flat_map(|own| own.iter_mut().enumerate()) {
        if sides[side].serial {
            let is_one_stretch = rows.windows(2).all(|pair| pair[0] + 1 == pair[1]);
            ensure!(is_one_stretch, DataError::InterleavedStrata { data: NAMES[side].into() });
            series.push(Series { rows: rows.clone(), partners: None });
        } else {
            shuffle(rows, &mut rng, run)?;
        }
    }

    let memory = Persistence::of(pooled, &series, run)?.memory();
    let rows_of = |side: usize| strata.iter().map(|own| own[side].len()).sum::<usize>();
    let shorter = strata.iter().map(|[first, second]| first.len().min(second.len()));
    let cut =
        Cut::new(memory, rows_of(0).min(rows_of(1)), shorter.max().unwrap_or(0), FEWEST_BLOCKS);
    let design = |strata: Nested| {
        Ok(Design::of_layout(Layout::of_nested(&strata, false, run)?.checked(NAMES)?))
    };
    let alike =
        design(strata.iter().map(|own| own.each_ref().map(|rows| cut.apply(rows))).collect())?;

    // If one side remembers longer, its blocks are noisier. Permutation understates that if they
    // are also the fewer, but not if both sides have as many.
    let ratio = |&[n1, n2]: &[usize; 2]| n1.max(n2) as f64 / n1.min(n2) as f64;
    let inflation =
        alike.strata().iter().map(ratio).filter(|own| own.is_finite()).fold(1.0, f64::max);
    if inflation == 1.0 || memory == 0.0 {
        return Ok((alike, Vec::new()));
    }
    let as_many = design(strata.iter().map(|own| cut.into_as_many(own)).collect())?;
    Ok((alike, vec![Guard { design: as_many, inflation }]))
}

/// The pooled rows on each side of each stratum.
fn rows_in_order(single: &Design, run: Run) -> Result<Vec<[Vec<usize>; 2]>> {
    let Some(layout) = single.layout() else {
        let [n1, n2] = single.sizes();
        return Ok(vec![[
            memory::collect(WHAT, 0..n1, run)?,
            memory::collect(WHAT, n1..n1 + n2, run)?,
        ]]);
    };
    Ok(layout.nested(run)?.into_iter().map(|sides| sides.map(|units| units.concat())).collect())
}

/// Two series on one clock. A whole block of pairs changes sides at once.
fn paired_blocks(pairs: Vec<[Vec<usize>; 2]>, pooled: &PooledRows, run: Run) -> Result<Design> {
    let side = |side: usize| memory::collect(WHAT, pairs.iter().map(|pair| pair[side][0]), run);
    let (first, second) = (side(0)?, side(1)?);
    let series = Series { rows: first.clone(), partners: Some(second.clone()) };
    let memory = Persistence::of(pooled, &[series], run)?.memory();
    let cut = Cut::new(memory, first.len(), first.len(), FEWEST_PAIRS_OF_BLOCKS);
    let blocks = cut.apply(&first).into_iter().zip(cut.apply(&second));
    let strata: Nested = blocks.map(|(first, second)| [vec![first], vec![second]]).collect();
    Ok(Design::of_layout(Layout::of_nested(&strata, true, run)?))
}

/// Each `span` of rows holds one block and one `gap`.
#[derive(Clone, Copy)]
struct Cut {
    span: usize,
    gap: usize,
}

impl Cut {
    /// For a series with this `memory`, where the smaller side has so many `rows`, and both sides
    /// have a stretch as `long` as this in some stratum.
    fn new(memory: f64, rows: usize, long: usize, fewest_blocks: usize) -> Self {
        let gap = (GAP * memory).round();
        let in_any_case = (LEAST_SPAN * (rows as f64).sqrt()).min(rows as f64 / AMPLE_BLOCKS);
        let wanted = (SPAN * memory).max(in_any_case.round());
        // A short series gives up length for a number of blocks that can reject, but keeps its gaps.
        let span = wanted.min((rows / fewest_blocks) as f64).max(SHORTEST_SPAN * memory);
        let span = (span as usize).min(rows / 2).min(long).max(1);
        Self { span, gap: (gap as usize).min(span / 2) }
    }

    fn apply(self, rows: &[usize]) -> Vec<Vec<usize>> {
        spread(rows, (rows.len() + self.gap) / self.span, self.span - self.gap)
    }

    /// Blocks that are longer on the longer side.
    fn into_as_many(self, sides: &[Vec<usize>; 2]) -> [Vec<Vec<usize>>; 2] {
        let count = (sides[0].len().min(sides[1].len()) + self.gap) / self.span;
        let length = |rows: usize| ((rows + self.gap) / count.max(1)).saturating_sub(self.gap);
        sides.each_ref().map(|rows| spread(rows, count, length(rows.len())))
    }
}

/// So many blocks of one `length`, from the first row to the last, with even gaps between them.
fn spread(rows: &[usize], count: usize, length: usize) -> Vec<Vec<usize>> {
    let start = |block: usize| block * (rows.len() - length) / (count - 1).max(1);
    (0..count).map(|block| rows[start(block)..][..length].to_vec()).collect()
}
