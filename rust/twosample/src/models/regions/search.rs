//! Proposes the regions that look most different: categories, ranges, and boxes of several ranges.

use std::ops::Range;

use super::ladder::{Ladder, Scorer, Stretch};
use super::{Terms, WHAT};
use crate::Result;
use crate::data::PooledRows;
use crate::design::tails::log_choose;
use crate::exec::{Run, memory};
use crate::order::{from_sort_key, sorted_rows};
use crate::rules::{Cells, Condition, Rowset, Rule};
use crate::tuning::regions::{
    BOX_AXES, BOX_STARTS, BOXES_REFINED, OVERALL_WEIGHT, PROPOSALS, SPLIT_AXES,
};

/// Processor cycles for each row of a column: to sort it, or to scan its ranges.
const CYCLES_PER_ROW: usize = 100;

/// The pooled coordinates, ready to be scanned.
pub(crate) struct Search<'a> {
    pooled: &'a PooledRows,
    columns: Vec<Column>,
    /// The most columns that a region may restrict.
    most_sides: usize,
}

enum Column {
    Numbers(Ladder),
    /// The rows in order of their codes, and where those of each large category lie.
    Categories(Vec<(u64, u32)>, Vec<Range<usize>>),
}

/// What a region asks of one column.
#[derive(Clone, PartialEq)]
enum Side {
    Range(Stretch),
    Category { code: f64, cost: f64 },
}

/// A side for each of some columns.
type Sides = Vec<(usize, Side)>;

/// A candidate, with round cuts.
pub(super) struct Region {
    pub rule: Rule,
    pub rows: Rowset,
    /// Minus the log of its weight. The weights of all regions add up to at most 1.
    pub cost: f64,
    sides: Sides,
}

impl Region {
    pub fn is_everywhere(&self) -> bool {
        self.sides.is_empty()
    }

    /// Whether most of its rows are in another, which is not everywhere.
    pub fn lies_mostly_in(&self, other: &Self) -> bool {
        !other.is_everywhere() && 2 * self.rows.shared(&other.rows) > self.rows.len()
    }

    /// Whether the two share a column, and in each that they share are less than half the shorter
    /// range apart.
    pub fn adjoins(&self, other: &Self) -> bool {
        let is_near = |(column, own): &(usize, Side)| {
            let (_, theirs) = other.sides.iter().find(|(theirs, _)| theirs == column)?;
            let (Side::Range(a), Side::Range(b)) = (own, theirs) else { return Some(false) };
            let (a, b) = (&a.ranks, &b.ranks);
            let gap = a.start.max(b.start).saturating_sub(a.end.min(b.end));
            Some(2 * gap < a.len().min(b.len()))
        };
        self.sides.iter().filter_map(is_near).reduce(|all, near| all && near).unwrap_or(false)
    }
}

impl<'a> Search<'a> {
    /// Among regions that restrict at most `most_sides` columns, each to at least `least_rows`.
    pub fn new(
        pooled: &'a PooledRows,
        least_rows: usize,
        most_sides: usize,
        run: Run,
    ) -> Result<Self> {
        let prepare = |column: usize| {
            let sorted = sorted_rows(&pooled.points.column(column, run)?, run)?;
            if !pooled.schema.is_categorical(column) {
                return Ladder::new(sorted, least_rows, run).map(Column::Numbers);
            }
            let ties = sorted.chunk_by(|a, b| a.0 == b.0).scan(0, |end, tied| {
                *end += tied.len();
                Some(*end - tied.len()..*end)
            });
            let large = ties.filter(|ranks| (least_rows..sorted.len()).contains(&ranks.len()));
            let large = memory::collect(WHAT, large, run)?;
            Ok(Column::Categories(sorted, large))
        };
        let columns = each_column(pooled, run, prepare)?;
        Ok(Self { pooled, most_sides: most_sides.min(columns.len()), columns })
    }

    pub(super) fn everywhere(&self, run: Run) -> Result<Region> {
        self.region(Vec::new(), run)
    }

    /// The few regions whose `open` rows score best. Other rows only dilute a region.
    pub(super) fn likeliest(&self, terms: &Terms, open: &Rowset, run: Run) -> Result<Vec<Region>> {
        let scorer = Scorer::new(terms);
        let masked = |(row, &[surplus, variance]): (usize, &[f64; 2])| {
            [if open.contains(row) { surplus } else { 0.0 }, variance]
        };
        let terms = memory::collect(WHAT, terms.rows.iter().enumerate().map(masked), run)?;
        let scans = each_column(self.pooled, run, |column| self.scan(column, &terms, scorer, run))?;
        let alone = scans.into_iter().enumerate().flat_map(|(column, found)| {
            found.into_iter().map(move |(score, side)| (score, vec![(column, side)]))
        });
        let ranked = best_first(memory::collect(WHAT, alone, run)?);
        let boxes = match self.most_sides {
            1 => Vec::new(),
            _ => self.boxes(&ranked, &terms, scorer, run)?,
        };
        let proposed = [ranked, boxes].into_iter().flat_map(|own| own.into_iter().take(PROPOSALS));
        proposed.map(|(_, sides)| self.region(sides, run)).collect()
    }

    /// The best sides in one column, each with its score less its cost.
    fn scan(
        &self,
        column: usize,
        terms: &[[f64; 2]],
        scorer: Scorer,
        run: Run,
    ) -> Result<Vec<(f64, Side)>> {
        match &self.columns[column] {
            Column::Numbers(ladder) => {
                let found = ladder.scan(terms, scorer, run)?.into_iter();
                Ok(found.map(|(score, stretch)| (score, Side::Range(stretch))).collect())
            }
            Column::Categories(sorted, large) => {
                let cost = (large.len() as f64).ln();
                let scored = large.iter().map(|ranks| {
                    let own = sorted[ranks.clone()].iter().map(|&(_, row)| terms[row as usize]);
                    let sums = own.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
                    let code = from_sort_key(sorted[ranks.start].0);
                    (scorer.score(sums) - cost, Side::Category { code, cost })
                });
                let mut scored = memory::collect(WHAT, scored, run)?;
                scored.sort_by(|a, b| b.0.total_cmp(&a.0));
                scored.truncate(PROPOSALS);
                Ok(scored)
            }
        }
    }

    /// Boxes, climbed to from the best of the `ranked` single sides. Halves of the axes are starts
    /// too, since a difference can cancel out along every axis by itself.
    fn boxes(
        &self,
        ranked: &[(f64, Sides)],
        terms: &[[f64; 2]],
        scorer: Scorer,
        run: Run,
    ) -> Result<Vec<(f64, Sides)>> {
        let mut axes = Vec::new();
        for (column, _) in ranked.iter().map(|(_, sides)| &sides[0]) {
            if axes.len() < BOX_AXES && !axes.contains(column) {
                axes.push(*column);
            }
        }
        let (half, rows) = (terms.len() / 2, terms.len());
        let halves = axes.iter().take(SPLIT_AXES).flat_map(|&column| {
            [0..half, half..rows].map(|ranks| vec![(column, Side::Range(Stretch::start(ranks)))])
        });
        let best = ranked.iter().take(BOX_STARTS).map(|(_, sides)| sides.clone());
        let climb_from = |starts: Vec<Sides>| -> Result<_> {
            let cycles = (starts.len() * axes.len() * rows * CYCLES_PER_ROW) as f64;
            let climb = |start: usize| self.climb(starts[start].clone(), &axes, terms, scorer, run);
            let climbed = run.part(0.0).map(starts.len(), cycles, climb)?;
            Ok(best_first(climbed.into_iter().flatten().collect()))
        };
        let mut boxes = climb_from(best.chain(halves).collect())?;
        let leading = boxes.iter().take(BOXES_REFINED).map(|(_, sides)| sides.clone());
        boxes.extend(climb_from(leading.collect())?);
        Ok(best_first(boxes))
    }

    /// Replaces the side on each axis in turn by the best there is, given the others.
    fn climb(
        &self,
        mut sides: Sides,
        axes: &[usize],
        terms: &[[f64; 2]],
        scorer: Scorer,
        run: Run,
    ) -> Result<Option<(f64, Sides)>> {
        let mut best: Option<(f64, Sides)> = None;
        let after_start = axes.iter().cycle().skip_while(|&&axis| axis != sides[0].0).skip(1);
        let turns = Vec::from_iter(after_start.take(axes.len()).copied());
        for axis in turns {
            let mut others = sides.clone();
            others.retain(|(column, _)| *column != axis);
            if others.is_empty() || others.len() == self.most_sides {
                continue;
            }
            let found = self.scan(axis, &self.within(&others, terms, run)?, scorer, run)?;
            let Some((score, side)) = found.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
                continue;
            };
            let score = score - cost_of_sides(&others) - self.cost_of_columns(others.len() + 1);
            if best.as_ref().is_none_or(|(best, _)| score >= *best) {
                others.push((axis, side));
                others.sort_by_key(|(column, _)| *column);
                best = Some((score, others.clone()));
                sides = others;
            }
        }
        Ok(best.filter(|(score, _)| score.is_finite()))
    }

    /// The terms of the rows in a box, and 0 for the others.
    fn within(&self, sides: &Sides, terms: &[[f64; 2]], run: Run) -> Result<Vec<[f64; 2]>> {
        let mut kept = memory::collect(WHAT, terms.iter().copied(), run)?;
        for (column, side) in sides {
            if let (Column::Numbers(ladder), Side::Range(own)) = (&self.columns[*column], side) {
                let (below, above) = (0..own.ranks.start, own.ranks.end..terms.len());
                ladder.rows(below).chain(ladder.rows(above)).for_each(|row| kept[row] = [0.0; 2]);
            }
        }
        Ok(kept)
    }

    /// What everywhere leaves of the weight is shared among the numbers of sides, and then among the
    /// choices of so many columns.
    fn cost_of_columns(&self, sides: usize) -> f64 {
        if sides == 0 {
            return -OVERALL_WEIGHT.ln();
        }
        log_choose(self.columns.len(), sides)
            + (self.most_sides as f64 / (1.0 - OVERALL_WEIGHT)).ln()
    }

    fn region(&self, sides: Sides, run: Run) -> Result<Region> {
        let condition = |(column, side): &(usize, Side)| match (&self.columns[*column], side) {
            (Column::Numbers(ladder), Side::Range(stretch)) => {
                let [low, high] = ladder.cuts(stretch, self.pooled.schema.unit(*column));
                Condition::between(*column, low, high)
            }
            (_, &Side::Category { code, .. }) => {
                Condition::of_value(self.pooled, *column, code, 0.0)
            }
            (Column::Categories(..), Side::Range(_)) => unreachable!("categories have no order"),
        };
        let rule = Rule(sides.iter().map(condition).collect());
        let cost = self.cost_of_columns(sides.len()) + cost_of_sides(&sides);
        Ok(Region { rows: rule.rows(self.pooled, run)?, cost, rule, sides })
    }
}

/// In falling order of score, and without repeats.
fn best_first(mut scored: Vec<(f64, Sides)>) -> Vec<(f64, Sides)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.dedup_by(|a, b| a.1 == b.1);
    scored
}

fn cost_of_sides(sides: &Sides) -> f64 {
    let of_side = |(_, side): &(usize, Side)| {
        let (Side::Range(Stretch { cost, .. }) | Side::Category { cost, .. }) = side;
        *cost
    };
    sides.iter().map(of_side).sum()
}

/// `task` of each column, in parallel.
fn each_column<T: Send>(
    pooled: &PooledRows,
    run: Run,
    task: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let columns = pooled.points.columns();
    run.part(0.0).map(columns, (columns * pooled.rows() * CYCLES_PER_ROW) as f64, task)
}
