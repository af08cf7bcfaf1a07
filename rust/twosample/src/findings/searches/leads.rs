//! Candidates from the sets that the test's own members saw.

use std::ops::Range;

use super::extremes;
use crate::Result;
use crate::data::{Codebook, unseen_code};
use crate::design::Sums;
use crate::encode::{Bands, Derivation, hashed_cell};
use crate::exec::Run;
use crate::findings::Table;
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, round_cut};
use crate::findings::table::fisher;
use crate::order::from_sort_key;
use crate::rules::{Cells, Condition, Cut, Hint, Lead, Quantity, Rule};
use crate::tuning::findings::{LEAST_RATIO, SEARCH_SHARE};

/// Cells that are off their grid are one value, if that has this share of them.
const ONE_VALUE: f64 = 0.6;
/// A refined tail stands for the scan's own if it keeps this share of the evidence.
const NEARLY: f64 = 0.7;
/// A draw may lack the rows of a set that has less than this share of all of them.
const RARE: f64 = 0.02;
/// A cut that the table's rows do not place may move by this share of its distance from the mean.
const LEEWAY: f64 = 0.01;

/// The members' leads, with what their hints refer to.
pub(crate) struct Leads<'a> {
    pub found: Vec<Lead>,
    pub derivation: &'a Derivation,
    pub codebook: &'a Codebook,
    /// The rows of each side, if the leads were counted on more than the table holds.
    pub all_rows: Option<[usize; 2]>,
}

impl Leads<'_> {
    pub(super) fn candidates(&self, table: &Table, run: Run) -> Result<Vec<Candidate>> {
        let mut found: Vec<Candidate> = Vec::new();
        for lead in &self.found {
            let Some((topic, rule)) = self.rule(lead, table) else { continue };
            // Gaps are a finding of their own, so a set is compared with the rows that have values.
            let whole = table.sides.sums(&rule.among_values().rows(table.encoded(), run)?);
            let rows = rule.rows(table.encoded(), run)?;
            let mut own = Candidate::of_rows(topic, rule, rows, (lead.weight, whole), table, run)?;
            own.bound = self.bound(lead);
            let is_repeated =
                |other: &Candidate| other.topic == own.topic && other.columns() == own.columns();
            if own.topic == Topic::Extremes && !found.iter().any(is_repeated) {
                // The scan's cuts are coarse, and it sees one tail at a time.
                let profile = Profile::of_column(table, own.columns()[0], run)?;
                let refined = extremes::candidate(&profile, table, run)?;
                if let Some(refined) =
                    refined.filter(|refined| refined.evidence >= NEARLY * own.evidence)
                {
                    let bound = own.bound.min(own.pvalue(table, run)?);
                    own = Candidate { cost: own.cost.min(refined.cost), bound, ..refined };
                } else if !self.is_rare_and_lopsided(lead, table) {
                    continue;
                }
            } else if own.topic == Topic::Extremes {
                continue;
            }
            found.push(own);
        }
        Ok(found)
    }

    /// The adjusted p-value of a lead that was counted on more rows than the table holds.
    pub(super) fn bound(&self, lead: &Lead) -> f64 {
        let adjusted = |sizes| fisher(lead.counts, sizes) / (lead.weight * SEARCH_SHARE);
        self.all_rows.map_or(1.0, adjusted).min(1.0)
    }

    /// About how many of the table's rows a lead's set has.
    pub(super) fn rows_in_table(&self, lead: &Lead, table: &Table) -> f64 {
        let own = table.sides.whole.counts();
        let sizes = self.all_rows.unwrap_or(own);
        (0..2).map(|side| lead.counts[side] as f64 * own[side] as f64 / sizes[side] as f64).sum()
    }

    /// The second side's share of a lead's set, over the first's.
    pub(super) fn ratio(&self, lead: &Lead, table: &Table) -> f64 {
        let sizes = self.all_rows.unwrap_or(table.sides.whole.counts());
        (lead.counts[1] as f64 / sizes[1] as f64) / (lead.counts[0] as f64 / sizes[0] as f64)
    }

    fn is_rare_and_lopsided(&self, lead: &Lead, table: &Table) -> bool {
        let ratio = self.ratio(lead, table);
        let are_few = |sizes: [usize; 2]| {
            (0..2).all(|side| lead.counts[side] as f64 <= RARE * sizes[side] as f64)
        };
        self.all_rows.is_some_and(are_few) && ratio.max(ratio.recip()) >= LEAST_RATIO
    }

    fn rule(&self, lead: &Lead, table: &Table) -> Option<(Topic, Rule)> {
        let gains = self.ratio(lead, table) > 1.0;
        let of_values = |column| match table.schema().is_categorical(column) {
            true => Topic::Category,
            false => Topic::Value,
        };
        let (topic, condition) = match lead.hint {
            Hint::Missing { column } => (Topic::Missing, Condition::Missing { column }),
            Hint::Value { column, value } => (of_values(column), self.value(table, column, value)),
            Hint::OffGrid { column, grid } => {
                match foremost(table, column, gains, |own| grid.misses(own)) {
                    Some((value, share)) if share >= ONE_VALUE => {
                        (Topic::Value, extremes::value(table, column, value))
                    }
                    _ => (Topic::OffGrid, Condition::OffGrid { column, grid }),
                }
            }
            Hint::Hashed { column, cell, cells } => {
                let is_in_cell =
                    |value: f64| hashed_cell(self.code(table, column, value), cells) == cell;
                let known = foremost(table, column, gains, is_in_cell);
                let named = known.map(|(value, _)| extremes::value(table, column, value));
                (of_values(column), named.unwrap_or(Condition::Hashed { column, cell, cells }))
            }
            Hint::Tail { number, is_high, edge } => {
                let cut = Some(self.cut_near(table, number, edge));
                let (low, high) = if is_high { (cut, None) } else { (None, cut) };
                (Topic::Extremes, Condition::between(self.derivation.column_of(number), low, high))
            }
            Hint::Beyond { column, low, high } => {
                let cut = |start: f64| cut_around(table, column, start.next_down());
                match low.map(cut) {
                    Some(low) => {
                        let quantity = Quantity::Column(column);
                        (
                            Topic::Spread { widens: gains },
                            Condition::Outside { quantity, low, high: cut(high) },
                        )
                    }
                    None => (
                        Topic::Shift { rises: gains },
                        Condition::between(column, Some(cut(high)), None),
                    ),
                }
            }
            // A few coordinates of a vector mean nothing to a reader.
            Hint::Segment(ref sides)
                if sides.iter().all(|own| table.schema().place_in_vector(own.0).is_some()) =>
            {
                return None;
            }
            Hint::Segment(ref sides) => {
                let conditions =
                    sides.iter().map(|(column, bands)| self.bands(table, *column, bands));
                return Some((Topic::Segment, Rule(conditions.collect())));
            }
            Hint::Misfit { .. } | Hint::Ball(_) => return None,
        };
        Some((topic, condition.into()))
    }

    /// From a value as the members coded it.
    fn value(&self, table: &Table, column: usize, value: f64) -> Condition {
        match self.codebook.text(column, value) {
            Some(text) => Condition::Text { column, text: text.into() },
            None => extremes::value(table, column, value),
        }
    }

    /// One of the table's values, as the members coded it.
    fn code(&self, table: &Table, column: usize, value: f64) -> f64 {
        let of_text = |text| self.codebook.code(column, text).unwrap_or_else(|| unseen_code(text));
        table.encoded().text(column, value).map_or(value, of_text)
    }

    fn cut_near(&self, table: &Table, number: usize, edge: f64) -> Cut {
        let [low, high] = [-LEEWAY, LEEWAY]
            .map(|step| self.derivation.value_at(number, edge + step * edge.abs()));
        Cut::between(low, high, table.schema().unit(self.derivation.column_of(number)))
    }

    fn bands(&self, table: &Table, column: usize, bands: &Range<usize>) -> Condition {
        match &self.derivation.bands[column] {
            Bands::Categories(keys) => self.value(table, column, from_sort_key(keys[bands.start])),
            Bands::Ordered(cuts) => {
                let cut = |band: usize| cuts.get(band).map(|&last| cut_around(table, column, last));
                Condition::between(
                    column,
                    bands.start.checked_sub(1).and_then(cut),
                    cut(bands.end - 1),
                )
            }
        }
    }
}

/// A round cut near that which leaves `last` and all lower values below.
pub(super) fn cut_around(table: &Table, column: usize, last: f64) -> Cut {
    let (sorted, unit) = (table.encoded().column(column), table.schema().unit(column));
    let place = sorted.order().partition_point(|&row| sorted.values[row as usize] <= last);
    match (1..sorted.order().len()).contains(&place) {
        true => round_cut(&sorted.values, sorted.order(), place, unit),
        false => Cut::between(last, last.next_up(), unit),
    }
}

/// Among the `chosen` values of a column, that with the largest surplus on the side that `gains` or
/// not, and its share of the chosen rows. A number must recur.
fn foremost(
    table: &Table,
    column: usize,
    gains: bool,
    chosen: impl Fn(f64) -> bool,
) -> Option<(f64, f64)> {
    let sorted = table.encoded().column(column);
    let value = |tied: &[u32]| sorted.values[tied[0] as usize];
    let (mut rows, mut best) = (0, None);
    for tied in sorted.present_ties().filter(|tied| chosen(value(tied))) {
        rows += tied.len();
        let sums: Sums = tied.iter().map(|&row| &table.sides.each[row as usize]).sum();
        let surplus = if gains { sums.surplus() } else { -sums.surplus() };
        if (sorted.categorical || tied.len() > 1) && surplus > best.map_or(0.0, |(most, _)| most) {
            best = Some((surplus, tied));
        }
    }
    best.map(|(_, tied)| (value(tied), tied.len() as f64 / rows as f64))
}
