//! Rows in time order. They are cut into blocks that are long beside the series' memory, with a few
//! rows left out between each two, and the blocks are permuted as groups.

use super::persistence::{Persistence, Series};
use crate::data::{FIRST, PooledRows, SECOND};
use crate::design::{Design, Guard, Layout, Nested};
use crate::error::{DataError, ensure};
use crate::exec::{Branch, Run, memory};
use crate::order::shuffle;
use crate::tuning::serial::{
    AMPLE_BLOCKS, BEYOND_AS_SHARE, BEYOND_THE_OTHER, CLOCK_STEPS, FEWEST_BLOCKS,
    FEWEST_PAIRS_OF_BLOCKS, GAP, LEAST_SPAN, ROWS_PER_MEMORY, SHORTEST_SPAN, SPAN, UNLIKE_MEMORIES,
};
use crate::words::Shortened;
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
    strata.retain(|own| own.iter().all(|rows| !rows.is_empty()));
    let mut series = [Vec::new(), Vec::new()];
    let mut rng = run.branch(Branch::Unordered).rng(0);
    for (side, rows) in strata.iter_mut().flat_map(|own| own.iter_mut().enumerate()) {
        if sides[side].serial {
            let is_one_stretch = rows.windows(2).all(|pair| pair[0] + 1 == pair[1]);
            ensure!(is_one_stretch, DataError::InterleavedStrata { data: NAMES[side].into() });
            series[side].push(Series { rows: rows.clone(), partners: None });
        } else {
            shuffle(rows, &mut rng, run)?;
        }
    }
    refuse_clocks(pooled, &series.concat(), run)?;

    let rows_of = |side: usize| strata.iter().map(|own| own[side].len()).sum::<usize>();
    let rows = [0, 1].map(rows_of);
    let Memories { joint, ratio } = Memories::of(pooled, &series, rows, run)?;
    let cut = Cut::new(joint, rows[0].min(rows[1]), FEWEST_BLOCKS);
    let design = |strata: &Nested| {
        Ok(Design::of_layout(Layout::of_nested(strata, false, run)?.checked(NAMES)?))
    };
    let mut blocks: Nested = strata.iter().map(|own| cut.alike(own)).collect();
    let alike = design(&blocks)?;

    // If one side remembers longer, its blocks are noisier and more skewed. Permutation understates
    // the noise if they are also the fewer, but not if both sides have as many.
    let mut guards = Vec::new();
    let imbalance = |&[n1, n2]: &[usize; 2]| n1.max(n2) as f64 / n1.min(n2) as f64;
    let inflation = alike.strata().iter().map(imbalance).fold(1.0, f64::max);
    if inflation > 1.0 && joint > 0.0 {
        let as_many = strata.iter().map(|own| cut.as_many(own)).collect();
        guards.push(Guard { design: design(&as_many)?, inflation });
    }
    // And rows that are far enough apart are about as alike on both sides.
    if ratio >= UNLIKE_MEMORIES {
        for block in blocks.iter_mut().flatten().flatten() {
            *block = block.iter().copied().step_by(ratio as usize).collect();
        }
        guards.push(Guard { design: design(&blocks)?, inflation: ratio });
    }
    Ok((alike, guards))
}

/// Refuses a column that only rises, or only falls, in every series. It would have an endless memory.
fn refuse_clocks(pooled: &PooledRows, series: &[Series], run: Run) -> Result<()> {
    for column in
        (0..pooled.points.columns()).filter(|&column| !pooled.schema.is_categorical(column))
    {
        run.check()?;
        let steps = || {
            let neighbours = series.iter().flat_map(|own| own.rows.windows(2));
            neighbours
                .map(|pair| pooled.points.get(pair[1], column) - pooled.points.get(pair[0], column))
        };
        let goes_one_way = steps().all(|step| step >= 0.0) || steps().all(|step| step <= 0.0);
        ensure!(
            !goes_one_way || steps().filter(|&step| step != 0.0).count() < CLOCK_STEPS,
            DataError::Clock { column: Shortened(&pooled.schema.name(column)).to_string() }
        );
    }
    Ok(())
}

/// What two sides remember.
struct Memories {
    /// The memory that sets the blocks.
    joint: f64,
    /// How many times more of one side's rows than of the other's make an independent one.
    ratio: f64,
}

impl Memories {
    fn of(
        pooled: &PooledRows,
        series: &[Vec<Series>; 2],
        rows: [usize; 2],
        run: Run,
    ) -> Result<Self> {
        let memory =
            |series: &[Series]| Persistence::of(pooled, series, run).map(|own| own.memory());
        let own = [memory(&series[0])?, memory(&series[1])?];
        let slower = usize::from(own[1] > own[0]);
        let (longer, shorter) = (own[slower], own[1 - slower]);
        let ratio = (1.0 + ROWS_PER_MEMORY * longer) / (1.0 + ROWS_PER_MEMORY * shorter);
        let estimate = if ratio < UNLIKE_MEMORIES { memory(&series.concat())? } else { longer };
        // A step or a trend in one side alone is a difference, and no memory.
        let most = BEYOND_THE_OTHER * shorter + BEYOND_AS_SHARE * rows[slower] as f64;
        Ok(Self { joint: estimate.min(most), ratio })
    }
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
    let each = [&first, &second].map(|rows| Series { rows: rows.clone(), partners: None });
    refuse_clocks(pooled, &each, run)?;
    let differences = Series { rows: first.clone(), partners: Some(second.clone()) };
    let memory = Persistence::of(pooled, &[differences], run)?.memory();
    let cut = Cut::new(memory, first.len(), FEWEST_PAIRS_OF_BLOCKS);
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
    /// For a series with this `memory`, where the smaller side has so many `rows`.
    fn new(memory: f64, rows: usize, fewest_blocks: usize) -> Self {
        let gap = (GAP * memory).round();
        let in_any_case = (LEAST_SPAN * (rows as f64).sqrt()).min(rows as f64 / AMPLE_BLOCKS);
        let wanted = (SPAN * memory).max(in_any_case.round());
        // A short series gives up length for a number of blocks that can reject, but keeps its gaps.
        let span = wanted.min((rows / fewest_blocks) as f64).max(SHORTEST_SPAN * memory);
        let span = (span as usize).min(rows / 2).max(1);
        Self { span, gap: (gap as usize).min(span / 2) }
    }

    fn apply(self, rows: &[usize]) -> Vec<Vec<usize>> {
        spread(rows, (rows.len() + self.gap) / self.span, self.span - self.gap)
    }

    /// The same, but with blocks no longer than the shorter of a stratum's sides.
    fn fitting(self, sides: &[Vec<usize>; 2]) -> Self {
        Self { span: self.span.min(sides[0].len().min(sides[1].len()) + self.gap), ..self }
    }

    /// Blocks of one length.
    fn alike(self, sides: &[Vec<usize>; 2]) -> [Vec<Vec<usize>>; 2] {
        sides.each_ref().map(|rows| self.fitting(sides).apply(rows))
    }

    /// Blocks that are longer on the longer side.
    fn as_many(self, sides: &[Vec<usize>; 2]) -> [Vec<Vec<usize>>; 2] {
        let count = (sides[0].len().min(sides[1].len()) + self.gap) / self.fitting(sides).span;
        let length = |rows: usize| (rows + self.gap) / count - self.gap;
        sides.each_ref().map(|rows| spread(rows, count, length(rows.len())))
    }
}

/// So many blocks of one `length`, from the first row to the last, with even gaps between them.
fn spread(rows: &[usize], count: usize, length: usize) -> Vec<Vec<usize>> {
    let start = |block: usize| block * (rows.len() - length) / (count - 1).max(1);
    (0..count).map(|block| rows[start(block)..][..length].to_vec()).collect()
}
