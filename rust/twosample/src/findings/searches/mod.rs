//! The searches that propose candidates: one file for each kind of set.

mod clusters;
mod columns;
mod directions;
mod extremes;
mod leads;
mod narrowing;
mod relations;
mod scales;

pub(crate) use leads::Leads;
pub(super) use relations::blamed;

use super::Table;
use super::candidate::{Candidate, Topic};
use crate::Result;
use crate::exec::Run;

/// Every candidate, from the members' `leads` and from the searches for what other members see.
pub(super) fn all(table: &Table, leads: &Leads, run: Run) -> Result<Vec<Candidate>> {
    let scales = scales::Scales::new(table);
    let mut found = side_by_side(
        table,
        &[
            &|| relations::candidates(table, leads, &scales, run),
            &|| columns::candidates(table, run),
            &|| leads.candidates(table, run),
        ],
        run,
    )?;

    found.retain(|own| !is_about_a_stand_in(own, table));

    // A rule on many columns takes long to make, so only one that could be chosen is made.
    let to_beat = found.iter().map(|own| own.merit(1.0)).fold(f64::NEG_INFINITY, f64::max).min(0.0);
    let further = side_by_side(
        table,
        &[
            &|| Ok(Vec::from_iter(clusters::candidate(table, leads, &scales, to_beat, run)?)),
            &|| directions::candidates(table, &scales, to_beat, run),
            &|| narrowing::candidates(table, &found, run),
        ],
        run,
    )?;
    found.extend(further);
    Ok(found)
}

/// Where a column of measurements holds text, a number stands in for it. The text says the same better.
fn is_about_a_stand_in(candidate: &Candidate, table: &Table) -> bool {
    let is_of_cells = matches!(
        candidate.topic,
        Topic::Value | Topic::Missing | Topic::OffGrid | Topic::Interval | Topic::Segment
    );
    is_of_cells
        && candidate.rule.columns().iter().any(|&column| table.schema().has_text_among(column))
}

type Search<'s> = &'s (dyn Fn() -> Result<Vec<Candidate>> + Sync);

fn side_by_side(table: &Table, searches: &[Search], run: Run) -> Result<Vec<Candidate>> {
    let found = run.map(searches.len(), table.cycles(), |index| searches[index]())?;
    Ok(found.into_iter().flatten().collect())
}

/// Those of single columns alone.
pub(super) fn in_columns(table: &Table, run: Run) -> Result<Vec<Candidate>> {
    columns::candidates(table, run)
}

/// The indices of at most `most` of the largest sizes, the largest first.
fn largest(sizes: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut ranked = Vec::from_iter(sizes.into_iter().enumerate());
    // In float32, so that sizes which are equal but for rounding keep their order.
    ranked.sort_by(|a, b| (b.1 as f32).total_cmp(&(a.1 as f32)));
    ranked.into_iter().take(most).map(|(index, _)| index).collect()
}
