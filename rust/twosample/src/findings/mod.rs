//! What changed between two samples, in which rows, and by how much.
//!
//! The searches propose sets of rows, the most telling are chosen, and those are put into words and
//! pictures. None of it bears on the test, which has already rejected.

mod candidate;
mod cells;
mod charts;
mod moved;
mod profile;
mod searches;
mod selection;
mod sentences;
mod table;

pub(crate) use cells::leads_of_cells;
pub(crate) use moved::Moved;
pub(crate) use searches::Leads;
pub(crate) use table::{Sides, Table};

use indexmap::IndexSet;
use ndarray::{ArrayView1, ArrayView2, aview_mut1};

use candidate::{Candidate, Topic};
use moved::Gap;
use sentences::Sentence;

use crate::data::{PooledRows, Schema, Takes};
use crate::design::{Null, Units};
use crate::encode::{Fitted, Views};
use crate::exec::{Run, memory};
use crate::rules::Rule;
use crate::tuning::findings::{ADDITIVE_SHARE, LINEAR_SHARE, RADIAL_SHARE};
use crate::{Finding, Result, Sample, Selector, TestResult};

const WHAT: &str = "the search for findings";
/// The share of the level for how much has moved that the candidates' sets have.
const SETS_SHARE: f64 = 1.0 - LINEAR_SHARE - ADDITIVE_SHARE - RADIAL_SHARE;

/// Findings whose sets are still to be counted on all the rows, and how much has moved.
#[derive(Default)]
pub(crate) struct Explanation {
    drafts: Vec<Draft>,
    moved: Moved,
}

/// What a set is worth under another null than that the rows are exchangeable.
#[derive(Clone, Copy)]
pub(crate) struct Rating {
    /// About `-log p`, before any adjustment.
    pub evidence: f64,
    /// Adjusted for the search.
    pub pvalue: f64,
}

pub(crate) type Rate<'r> = &'r (dyn Fn(&Rule) -> Result<Rating> + Sync);

struct Draft {
    finding: Finding,
    sentence: Sentence,
    /// The prior weight of its set.
    weight: f64,
}

impl Explanation {
    pub fn of(table: &Table, leads: &Leads, alpha: f64, run: Run) -> Result<Self> {
        Self::from_candidates(searches::all(table, leads, run)?, table, alpha, run)
    }

    /// From independent rows in `parts`: first those of one side and then the other's, so many of each.
    pub fn of_draw(
        parts: &[(&str, &Sample)],
        sizes: [usize; 2],
        leads: &Leads,
        rate: Option<Rate>,
        alpha: f64,
        run: Run,
    ) -> Result<Self> {
        let views = Views::sorted(&PooledRows::new(parts, Takes::Anything, run)?, run)?;
        let (fitted, strata) = (Fitted::new(&views, run)?, [sizes]);
        let table = Table::new(&fitted, Null::permuting(Units::PLAIN, &strata), run)?;
        let mut candidates = searches::all(&table, leads, run)?;
        if let Some(rate) = rate {
            // A set that was learned from these very rows would seem unusual in any batch.
            candidates.retain(|own| own.weight > 0.0);
            let ratings =
                run.map(candidates.len(), table.cycles(), |index| rate(&candidates[index].rule))?;
            candidates = candidates
                .into_iter()
                .zip(ratings)
                .map(|(own, rating)| own.rated(rating))
                .collect();
            let least = candidates.iter().map(|own| own.bound).fold(1.0, f64::min);
            candidates.retain(|own| own.bound <= alpha.max(least));
        }
        Self::from_candidates(candidates, &table, alpha, run)
    }

    fn from_candidates(
        candidates: Vec<Candidate>,
        table: &Table,
        alpha: f64,
        run: Run,
    ) -> Result<Self> {
        let half = |index: usize| match index {
            0 => {
                let chosen = selection::choose(candidates.clone(), table, alpha, run)?;
                let drafts =
                    chosen.into_iter().map(|(own, pvalue)| Draft::of(own, pvalue, table, run));
                Ok(Self { drafts: drafts.collect::<Result<_>>()?, ..Self::default() })
            }
            _ => Ok(Self { moved: bounds(table, &candidates, run)?, ..Self::default() }),
        };
        let mut halves = run.map(2, table.cycles(), half)?;
        Ok(Self { moved: halves.remove(1).moved, ..halves.remove(0) })
    }

    /// How much has moved, with no findings.
    pub fn of_size(table: &Table, run: Run) -> Result<Self> {
        let moved = bounds(table, &searches::in_columns(table, run)?, run)?;
        Ok(Self { drafts: Vec::new(), moved })
    }

    /// The same from the gap between the means of some `features` alone, which needs no sorting.
    pub fn of_means(features: ArrayView2<f64>, sides: &Sides, run: Run) -> Result<Self> {
        Ok(Self { drafts: Vec::new(), moved: Moved(moved::along_the_means(features, sides, run)?) })
    }

    pub fn selectors(&self) -> Vec<Selector> {
        self.drafts.iter().map(|draft| draft.finding.selector.clone()).collect()
    }

    /// Counted on two sides that are in memory, whose rows need not be independent.
    pub fn counted_on(self, sides: [&Sample; 2], run: Run) -> Result<(Vec<Finding>, Moved)> {
        let count = |side| {
            self.drafts
                .iter()
                .map(|own| own.finding.selector.count(side, run))
                .collect::<Result<_>>()
        };
        let counts = [count(sides[0])?, count(sides[1])?];
        Ok(self.counted(counts, sides.map(|side| side.rows.nrows()), false))
    }

    /// From each side's rows in each of the [sets](Self::selectors), and in all. If those rows are
    /// `independent`, the counts also sharpen the p-values and the bound.
    pub fn counted(
        mut self,
        counts: [Vec<usize>; 2],
        sizes: [usize; 2],
        independent: bool,
    ) -> (Vec<Finding>, Moved) {
        let mut findings = Vec::new();
        for (index, Draft { mut finding, sentence, weight }) in self.drafts.into_iter().enumerate()
        {
            let counts = [counts[0][index], counts[1][index]];
            let shares = [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64);
            (finding.share_a, finding.share_b, finding.text) =
                (shares[0], shares[1], sentence.with_shares(shares));
            if independent && weight > 0.0 {
                let pvalue = table::fisher(counts, sizes) / weight;
                finding.pvalue = finding.pvalue.min(pvalue).max(f64::MIN_POSITIVE);
                self.moved.0.push(Gap::two_sided(counts, sizes, SETS_SHARE * weight));
            }
            findings.extend((shares[0] != shares[1]).then_some(finding));
        }
        (findings, self.moved)
    }
}

impl Draft {
    fn of(mut candidate: Candidate, pvalue: f64, table: &Table, run: Run) -> Result<Self> {
        if candidate.topic == Topic::Misfit {
            candidate.blamed = searches::blamed(&candidate, table, run)?;
        }
        let reported =
            candidate.columns().into_iter().map(|own| table.schema().first_of_vector(own));
        let [share_a, share_b] = table.sides.shares(&candidate.rows);
        let finding = Finding {
            kind: candidate.kind(),
            columns: IndexSet::<usize>::from_iter(reported).into_iter().collect(),
            text: String::new(),
            share_a,
            share_b,
            pvalue,
            chart: Some(charts::of(&candidate, table, run)?),
            selector: Selector(candidate.rule.clone()),
        };
        Ok(Self {
            finding,
            sentence: Sentence::of(&candidate, table, run)?,
            weight: candidate.weight,
        })
    }
}

/// There are none unless the rows are independent.
fn bounds(table: &Table, candidates: &[Candidate], run: Run) -> Result<Moved> {
    let sides = &table.sides;
    if !sides.is_plain() {
        return Ok(Moved::default());
    }
    let unlearned = candidates.iter().filter(|own| own.weight > 0.0);
    let of_set = |own: &Candidate| {
        Gap::two_sided(sides.counts(&own.rows), sides.whole.counts(), SETS_SHARE * own.weight)
    };
    Ok(Moved(unlearned.map(of_set).chain(moved::learned(table, run)?).collect()))
}

/// A finding in one column is as sure as that column's own test, which is often the stronger one.
pub(crate) fn borrow_from_columns(result: &mut TestResult, schema: &Schema) {
    if let (Some(first), Some(columns)) = (result.findings.first_mut(), &result.columns)
        && let ([column], true) = (&first.selector.columns()[..], first.pvalue > result.alpha)
    {
        let place = (0..*column + 1).filter(|&own| !schema.continues_a_vector(own)).count() - 1;
        first.pvalue = first.pvalue.min(columns[place].pvalue);
    }
}

/// Each point's product with a `direction`. Each point is a column of the matrix.
fn project(points: ArrayView2<f64>, direction: ArrayView1<f64>, run: Run) -> Result<Vec<f64>> {
    let (mut sums, mut pace) = (memory::zeros::<f64>(WHAT, points.ncols(), run)?, run.pace());
    for (line, &weight) in points.rows().into_iter().zip(direction) {
        pace.advance(line.len())?;
        aview_mut1(&mut sums).scaled_add(weight, &line);
    }
    Ok(sums)
}
