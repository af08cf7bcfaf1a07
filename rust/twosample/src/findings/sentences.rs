//! A candidate in words. A sentence speaks of the second side, and compares it with the first.

use super::candidate::{Candidate, Topic};
use super::{Table, WHAT};
use crate::Result;
use crate::exec::{Run, memory};
use crate::rules::{Condition, Percent, Quantity, Wording, as_sentence, joined, roundest};

/// A list names at most so many columns.
const NAMED: usize = 3;
/// No list is this long.
const ALL: usize = 100;
/// A quoted value may be off by this share of the gap between the sides' values.
const PRECISION: f64 = 0.05;

/// A sentence that lacks only its set's shares, which may yet be counted on more rows.
pub(super) struct Sentence {
    opening: String,
    /// Other openings, for a set that only the second side has, and for one that only the first has.
    if_absent: Option<[String; 2]>,
    closing: String,
    /// Other shares to quote and a phrase that says so, if the plain ones would mislead.
    adjusted: Option<([f64; 2], &'static str)>,
}

impl Sentence {
    pub fn of(candidate: &Candidate, table: &Table, run: Run) -> Result<Self> {
        let (words, subject) = (table.wording(), candidate.subject());
        let clauses =
            |conditions: &[Condition]| joined(conditions.iter().map(|own| words.clause(own)), ALL);
        let opening = match (&candidate.topic, &candidate.rule.0[1..]) {
            (Topic::Segment, _) => format!("{} in", clauses(&candidate.rule.0)),
            (_, []) => opening(candidate, table, run)?,
            (_, others) => format!("Where {}, {}:", clauses(others), narrowed(candidate, words)),
        };
        let if_absent = match subject {
            Condition::Text { column, text }
                if candidate.rule.0.len() == 1 && !text.starts_with(b"\0") =>
            {
                let (name, text) = (words.name(*column), words.text(*column, text));
                Some([
                    format!("{name} has a new category, {text}, in"),
                    format!("{name} has lost the category {text}, which was in"),
                ])
            }
            _ => None,
        };
        let within_strata = table.sides.shares_within_strata(&candidate.rows);
        let adjusted = within_strata.map(|shares| (shares, " in the same strata"));
        let adjusted = adjusted
            .or(among_values(candidate, table, run)?.map(|shares| (shares, ", gaps aside")));
        Ok(Self { opening, if_absent, closing: echoes(candidate, words), adjusted })
    }

    pub fn with_shares(&self, shares: [f64; 2]) -> String {
        let Self { opening, closing, .. } = self;
        let (quoted, how) = self.adjusted.unwrap_or((shares, ""));
        let [before, after] = Percent::apart(quoted);
        let change = up_or_down(quoted);
        let text = match (&self.if_absent, shares) {
            (Some([new, _]), [0.0, share]) => format!("{new} {} of rows.", Percent(share, 2)),
            (Some([_, lost]), [share, 0.0]) => format!("{lost} {} of rows.", Percent(share, 2)),
            _ => format!("{opening} {after} of rows, {change} from {before}{how}{closing}."),
        };
        as_sentence(text)
    }
}

/// Such as "; so is 'x', and 'y' goes the other way".
fn echoes(candidate: &Candidate, words: Wording) -> String {
    let names = |columns: &[usize]| joined(columns.iter().map(|&column| words.name(column)), NAMED);
    let [alike, opposed] = &candidate.echoes;
    let first = match alike.len() {
        0 => String::new(),
        1 => format!("; so is {}", names(alike)),
        _ => format!("; so are {}", names(alike)),
    };
    match opposed.len() {
        0 => first,
        1 => format!("{first}; {} goes the other way", names(opposed)),
        _ => format!("{first}; {} go the other way", names(opposed)),
    }
}

/// The shares among the rows that have the set's columns, if one side has clearly fewer of those.
fn among_values(candidate: &Candidate, table: &Table, run: Run) -> Result<Option<[f64; 2]>> {
    /// The sides' shares of such rows may differ by this much.
    const NEGLIGIBLE: f64 = 0.05;
    if candidate.topic.is_joint() {
        return Ok(None);
    }

    let [a, b] = table.sides.shares(&candidate.rule.among_values().rows(table.encoded(), run)?);
    let shares = table.sides.shares(&candidate.rows);
    Ok(((a - b).abs() > NEGLIGIBLE && a.min(b) > 0.0)
        .then(|| [(shares[0] / a).min(1.0), (shares[1] / b).min(1.0)]))
}

fn up_or_down([before, after]: [f64; 2]) -> &'static str {
    if after >= before { "up" } else { "down" }
}

fn opening(candidate: &Candidate, table: &Table, run: Run) -> Result<String> {
    let (words, subject) = (table.wording(), candidate.subject());
    let column = subject.columns()[0];
    let (name, state) = (words.coordinate(column), words.state(subject));
    Ok(match candidate.topic {
        Topic::Missing => format!("{} is missing in", words.name(column)),
        Topic::Shift { rises } => {
            let direction = words.directions(column)[usize::from(rises)];
            format!(
                "{name} is {direction}{}: it is {state} in",
                medians(table, column, rises, run)?
            )
        }
        Topic::Spread { widens } => {
            format!("{name} is {} spread out: it is {state} in", more_or_less(widens))
        }
        Topic::Misfit => format!("{} in", misfit(candidate, words)),
        Topic::Correlation(correlations @ [before, after]) => {
            let other = words.coordinate(subject.columns()[1]);
            let falls = matches!(subject, Condition::Outside { quantity, .. } if quantity.terms()[1].value < 0.0);
            let apart = if falls { "high or low together" } else { "far apart in rank" };
            let change = up_or_down(correlations);
            let [before, after] = [before, after].map(|own| (own * 100.0).round() / 100.0 + 0.0);
            format!(
                "The correlation of {name} and {other} is {after:.2}, {change} from {before:.2}: they are {apart} in"
            )
        }
        Topic::JointShift(ref foremost, more) => match whole_vector(table, candidate) {
            Some(vector) => {
                format!("{vector} has shifted as a whole: its projection on the shift is high in")
            }
            None => format!(
                "Several columns shift together{}: their combination is high in",
                leaning(foremost, more, words)
            ),
        },
        Topic::Cluster(ref foremost, more) => match whole_vector(table, candidate) {
            Some(vector) => format!("A cluster of similar {vector} holds"),
            None => {
                format!("A cluster of similar rows{} holds", leaning(foremost, more, words))
            }
        },
        Topic::JointSpread { widens } => {
            let what = whole_vector(table, candidate)
                .map_or("The numbers are".into(), |vector| format!("{vector} is"));
            format!("{what} {} spread out as a whole: far from the centre in", more_or_less(widens))
        }
        _ => format!("{name} is {state} in"),
    })
}

/// What holds where the other conditions do.
fn narrowed(candidate: &Candidate, words: Wording) -> String {
    match candidate.topic {
        Topic::Misfit => misfit(candidate, words),
        _ => words.clause(candidate.subject()),
    }
}

fn more_or_less(is_more: bool) -> &'static str {
    if is_more { "more" } else { "less" }
}

fn misfit(candidate: &Candidate, words: Wording) -> String {
    let columns = &candidate.columns()[..candidate.subject().columns().len()];
    let how = match candidate.subject() {
        Condition::Between { quantity, low, .. } => {
            // The residual falls as a further term rises, if that has a positive slope.
            let is_opposed = candidate.blamed > 0 && quantity.terms()[candidate.blamed].value > 0.0;
            format!(
                "{} than",
                words.directions(columns[0])[usize::from(low.is_some() != is_opposed)]
            )
        }
        _ => "far from what".into(),
    };
    let others = joined(columns[1..].iter().map(|&column| words.coordinate(column)), NAMED);
    let verb = if columns.len() == 2 { "suggests" } else { "suggest" };
    format!("{} is {how} {others} {verb}", words.coordinate(columns[0]))
}

/// Such as " ('x' higher and 'y' lower)", unless so many columns take part that a few say nothing.
fn leaning(foremost: &[(usize, bool)], more: usize, words: Wording) -> String {
    const TOO_MANY: usize = 16;
    if more >= TOO_MANY {
        return String::new();
    }
    let each = foremost.iter().map(|&(column, is_high)| {
        format!("{} {}", words.coordinate(column), words.directions(column)[usize::from(is_high)])
    });
    format!(" ({})", joined(each.chain((more > 0).then(|| format!("{more} more"))), ALL))
}

/// The name of the vector that holds all of the columns that a candidate is about, if one does.
fn whole_vector(table: &Table, candidate: &Candidate) -> Option<String> {
    let (schema, columns) = (table.schema(), candidate.columns());
    let is_within =
        |&column: &usize| schema.first_of_vector(column) == schema.first_of_vector(columns[0]);
    let is_joint = matches!(candidate.subject(), Condition::Between { quantity, .. } if !matches!(quantity, Quantity::Column(_)));
    (is_joint && schema.place_in_vector(columns[0]).is_some() && columns.iter().all(is_within))
        .then(|| table.wording().name(columns[0]))
}

/// Such as " (median 12, up from 10)", unless the medians do not show the way that it went.
fn medians(table: &Table, column: usize, rises: bool, run: Run) -> Result<String> {
    let (sorted, mut medians) = (table.encoded().column(column), [0.0; 2]);
    for (side, median) in medians.iter_mut().enumerate() {
        let rows = sorted
            .order()
            .iter()
            .filter(|&&row| usize::from(table.sides.second.contains(row as usize)) == side);
        let values = memory::collect(WHAT, rows.map(|&row| sorted.values[row as usize]), run)?;
        let Some(last) = values.len().checked_sub(1) else { return Ok(String::new()) };
        *median = values[last / 2].midpoint(values[values.len() / 2]);
    }
    let leeway = PRECISION * (medians[1] - medians[0]);
    let has_other_strata = table.sides.null.units.centres.is_some();
    if leeway == 0.0 || (leeway > 0.0) != rises || has_other_strata {
        return Ok(String::new());
    }
    let round = |median: f64| {
        roundest(median - leeway.abs(), median + leeway.abs(), table.schema().unit(column))
    };
    let [before, after] = medians.map(|median| table.wording().value(column, round(median)));
    Ok(format!(" (median {after}, was {before})"))
}
