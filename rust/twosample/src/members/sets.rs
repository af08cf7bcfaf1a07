//! Members that scan sets of rows. Each says how to sort rows into cells, and which unions of the
//! cells to try; this file runs that on rows and on sketches.

use std::ops::Range;
use std::sync::Arc;

use super::statistic::if_brief;
use super::{Bounded, Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::design::Marks;
use crate::encode::Fitted;
use crate::engine::{
    Lattice, Scan, Scores, Sets, Standout, bound_from_tallies, standouts_of_tallies,
};
use crate::exec::{Run, memory};
use crate::rules::{Hint, Lead};
use crate::sketch::{Pilot, Tally};
use crate::tuning::findings::{LEADS, WORTH_A_LEAD};
use crate::tuning::sets::{RAREST_CHANCE, RAREST_CHANCE_IN_SKETCH};
use crate::{Result, Scaling};

const WHAT: &str = "the sets of rows";
/// Processor cycles to sort one row into its cell.
const CYCLES_PER_ROW: usize = 10;

pub(crate) trait Sorting: Tally {
    /// Adds the sets to a lattice on its cells.
    fn choose(&self, lattice: &mut Lattice);

    /// The same for a reference, whose batches may fill sets that its own rows leave empty.
    fn choose_for_any_rows(&self, lattice: &mut Lattice) {
        self.choose(lattice);
    }

    /// What the set of these cells is, if a finding could say.
    fn hint(&self, cells: &[usize]) -> Option<Hint>;
}

pub(crate) type Sortings = Vec<Arc<dyn Sorting>>;

/// Makes the sortings. If the fitted rows are a pilot, it is told the number of all the rows.
type Find = fn(&Fitted, Option<usize>, Run) -> Result<Sortings>;

pub(super) struct SetSearch {
    pub name: &'static str,
    pub description: &'static str,
    pub find: Find,
    /// Whether it also looks at the rows less their strata's means.
    pub within_strata: bool,
}

impl SetSearch {
    fn member(&self) -> Member {
        Member::named(self.name, self.description, Scaling::Ranks)
    }
}

/// The sizes of set that are worth a share of the weight: those that would be rarer than `rarest`
/// if they lay wholly on the smaller side, up to half of the rows.
pub(super) fn worthwhile(chance: f64, rows: usize, rarest: f64) -> Range<usize> {
    let least = (rarest.ln() / chance.min(1.0 - chance).ln()).ceil() as usize;
    least.max(2)..rows / 2 + 1
}

/// Faults are likelier to touch few rows than many, and other members see those that touch many.
pub(super) fn weight_of_size(size: usize) -> f64 {
    (size as f64).sqrt().recip()
}

impl OnRows for SetSearch {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let sizes = worthwhile(rows.null.overall_chance(), rows.len(), RAREST_CHANCE);
        let (mut tables, mut of_plain_rows) = (Vec::new(), None);
        for fitted in rows.fitted(self.within_strata).iter().filter(|_| !sizes.is_empty()) {
            let sortings = (self.find)(fitted, None, run)?;
            let sort = |index: usize| {
                let (sorting, sizes) = (&sortings[index], sizes.clone());
                let mut sets = Sets::of_cells(
                    &sorting.locate(&fitted.derived, run)?,
                    sorting.cells(),
                    sizes,
                    run,
                )?;
                sorting.choose(&mut sets.lattice);
                Ok((!sets.lattice.is_empty()).then_some(sets))
            };
            let found = run.map(
                sortings.len(),
                (sortings.len() * rows.len() * CYCLES_PER_ROW) as f64,
                sort,
            )?;
            memory::reserve::<Sets>(WHAT, found.len(), run)?;
            let used = sortings.iter().zip(&found).filter(|(_, sets)| sets.is_some());
            of_plain_rows.get_or_insert_with(|| used.map(|(own, _)| own.clone()).collect());
            tables.extend(found.into_iter().flatten());
        }
        // No rule can pick out the sets of rows that have lost their strata's means.
        let sortings: Sortings = of_plain_rows.unwrap_or_default();
        let hint = move |_: &Scan, set: &Standout| sortings.get(set.table)?.hint(&set.cells);
        let scanned = |scan| Scanned::new(self.member(), scan).hinting(rows.len(), hint).boxed();
        Ok(Scan::new(tables, rows.null, run)?.map(scanned))
    }
}

pub(super) struct Scanned<'a> {
    member: [Member; 1],
    scan: Scan<'a>,
    /// The number of rows, and what its sets are, if it gives leads.
    hints: Option<(usize, Box<Hinter>)>,
}

type Hinter = dyn Fn(&Scan, &Standout) -> Option<Hint> + Send + Sync;

fn lead(set: &Standout, hint: Option<Hint>) -> Option<Lead> {
    Some(Lead { hint: hint?, weight: set.weight, counts: set.counts })
}

impl<'a> Scanned<'a> {
    pub fn new(member: Member, scan: Scan<'a>) -> Self {
        Self { member: [member], scan, hints: None }
    }

    pub fn hinting(
        self,
        rows: usize,
        hint: impl Fn(&Scan, &Standout) -> Option<Hint> + Send + Sync + 'static,
    ) -> Self {
        Self { hints: Some((rows, Box::new(hint))), ..self }
    }

    pub fn boxed(self) -> Box<dyn Statistic + 'a> {
        Box::new(self)
    }
}

impl Statistic for Scanned<'_> {
    fn members(&self) -> &[Member] {
        &self.member
    }

    fn score(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        Ok(vec![self.scan.scores(marks, run)?])
    }

    fn leads(&self, run: Run) -> Result<Vec<Lead>> {
        let Some((rows, hint)) = &self.hints else { return Ok(Vec::new()) };
        let sets = self.scan.standouts(LEADS, *rows, run)?;
        Ok(sets.iter().filter_map(|set| lead(set, hint(&self.scan, set))).collect())
    }

    fn serial_cycles(&self, marks: &Marks) -> f64 {
        if_brief(self.scan.cycles(&marks.labels))
    }
}

impl OnSketch for SetSearch {
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer> {
        let sortings = (self.find)(&pilot.fitted, Some(pilot.all_rows), run)?;
        let spans: Vec<_> = sortings.iter().map(|sorting| pilot.tally(sorting.clone())).collect();
        let member = self.member();
        Ok(Box::new(move |sums, run| {
            let [n1, n2] = sums.sides;
            let sizes = worthwhile(n1 as f64 / (n1 + n2) as f64, n1 + n2, RAREST_CHANCE_IN_SKETCH);
            let mut tables = memory::with_capacity(WHAT, sortings.len(), run)?;
            for (sorting, span) in sortings.iter().zip(&spans) {
                let [first, second] = sums.tallies(span.clone());
                let cells =
                    first.iter().zip(second).map(|(first, second)| (first + second) as usize);
                let mut lattice = Lattice::new(cells, sizes.clone(), run)?;
                sorting.choose(&mut lattice);
                tables.push((lattice, first));
            }
            // Blocks would blur a few rows, so the scan has a p-value of its own.
            let Some(bound) = bound_from_tallies(&mut tables, sums.sides, run)? else {
                return Ok(None);
            };
            let sets = match bound < WORTH_A_LEAD {
                true => standouts_of_tallies(&tables, sums.sides, LEADS, run)?,
                false => Vec::new(),
            };
            let leads =
                sets.iter().filter_map(|set| lead(set, sortings[set.table].hint(&set.cells)));
            Ok(Some(Box::new(Bounded::new(member.clone(), bound).with_leads(leads.collect()))))
        }))
    }
}
