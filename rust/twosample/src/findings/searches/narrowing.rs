//! One more condition for the best candidates, such as the one carrier whose rows are wrong.

use super::leads::cut_around;
use super::{extremes, largest};
use crate::Result;
use crate::design::{Sums, divergence};
use crate::encode::{Bands, commonest};
use crate::exec::Run;
use crate::findings::Table;
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, Stretch};
use crate::rules::{Condition, Quantity, Rowset, Rule};
use crate::tuning::findings::{LEAST_CONDITION, NARROWED, SEARCH_SHARE};

/// A column has at most so many categories that are conditions.
const CATEGORIES: usize = 24;
/// A condition must multiply the evidence by this much, beyond paying for its search.
const LEAST_GAIN: f64 = 1.05;
/// The conditions overlap, so that chance finds less than their number would allow.
const LEAST_PAID: f64 = 0.6;
/// The further cuts that are tried for a misfit.
const LONGER_TAILS: usize = 4;
/// Rows are confined to a category if it has this share of them, and chance would give it so many
/// with no more than `exp(-NO_CHANCE)`.
const NEARLY_ALL: f64 = 0.9;
const NO_CHANCE: f64 = 20.0;
/// Candidates with less merit are too weak to show where they hold.
const LEAST_MERIT: f64 = -2.0;

pub(super) fn candidates(table: &Table, known: &[Candidate], run: Run) -> Result<Vec<Candidate>> {
    let can_narrow = |own: &&Candidate| {
        let is_of_all_rows = own.topic.is_joint() || matches!(own.topic, Topic::Correlation(_));
        !is_of_all_rows && own.merit(1.0) >= LEAST_MERIT
    };
    let known = Vec::from_iter(known.iter().filter(can_narrow));
    if known.is_empty() || table.fitted.derivation.bands.is_empty() {
        return Ok(Vec::new());
    }
    let conditions = conditions(table, run)?;
    let best = largest(known.iter().map(|own| own.merit(1.0)), NARROWED).into_iter();
    let mut found = Vec::new();
    for wide in best.map(|index| known[index]) {
        // A narrower set takes the wider one's place, and so keeps what that one has shown.
        let narrower =
            narrowed(wide, &conditions, table, run)?.or_else(|| confined(wide, &conditions, table));
        if let Some(narrower) = narrower {
            found.push(Candidate { bound: wide.pvalue(table, run)?, ..narrower });
        }
    }
    Ok(found)
}

/// Each side of each column's cuts, and each common category, with their rows.
fn conditions(table: &Table, run: Run) -> Result<Vec<(Condition, Rowset)>> {
    let mut found = Vec::new();
    for (column, bands) in table.fitted.derivation.bands.iter().enumerate() {
        if table.schema().place_in_vector(column).is_some() {
            continue;
        }
        let sorted = table.encoded().column(column);
        if let Bands::Ordered(cuts) = bands {
            for cut in cuts.iter().map(|&last| Some(cut_around(table, column, last))) {
                for condition in
                    [Condition::between(column, cut, None), Condition::between(column, None, cut)]
                {
                    found.push((condition.clone(), condition.rows_given(&sorted.values, run)?));
                }
            }
            continue;
        }
        let least = LEAST_CONDITION * table.sides.len() as f64;
        let common =
            Vec::from_iter(sorted.ties().filter(|tied| tied.len() as f64 >= least.max(2.0)));
        for index in commonest(&Vec::from_iter(common.iter().map(|tied| tied.len())), CATEGORIES) {
            let condition =
                extremes::value(table, column, sorted.values[common[index][0] as usize]);
            let rows = common[index].iter().map(|&row| row as usize);
            found.push((condition, Rowset::of_rows(rows, table.sides.len(), run)?));
        }
    }
    Ok(found)
}

fn narrowed(
    wide: &Candidate,
    conditions: &[(Condition, Rowset)],
    table: &Table,
    run: Run,
) -> Result<Option<Candidate>> {
    let (sides, used) = (&table.sides, wide.rule.columns());
    let chance = sides.whole.second / sides.whole.size;
    let gains = sides.sums(&wide.rows).surplus() > 0.0;
    let variants = variants(wide, table, run)?;

    let mut best: Option<(f64, usize, usize)> = None;
    for (variant, (_, rows)) in variants.iter().enumerate() {
        run.check()?;
        let of_second = rows.and(&sides.second);
        for (index, (condition, met)) in conditions.iter().enumerate() {
            let second = of_second.shared(met);
            let sums = Sums::of_counts([rows.shared(met) - second, second], chance);
            let most = best.map_or(wide.evidence, |(most, ..)| most);
            // The surprise is seldom above the squared score, which is much quicker to find.
            let may_win = (sums.surplus() > 0.0) == gains
                && sums.surplus().powi(2)
                    > most * sums.variance * (1.0 - sums.size / sides.whole.size);
            if may_win && sums.surprise(sides.whole) > most && is_elsewhere(condition, &used, table)
            {
                best = Some((sums.surprise(sides.whole), variant, index));
            }
        }
    }
    let Some((_, variant, index)) = best else { return Ok(None) };
    let ((rule, rows), (condition, met)) = (&variants[variant], &conditions[index]);
    let rule = Rule(rule.0.iter().chain([condition]).cloned().collect());
    let whole = sides.sums(&rule.among_values().rows(table.encoded(), run)?);
    // The wider set's weight is already a share of one search among all of them.
    let tried = (variants.len() * conditions.len()) as f64;
    let found = Candidate::of_rows(
        wide.topic.clone(),
        rule,
        rows.and(met),
        (wide.weight / tried, whole),
        table,
        run,
    )?;
    // What the condition shows by itself is a finding of its own.
    let apart = LEAST_GAIN * wide.evidence + sides.surprise(met, sides.whole, run)?;
    let is_better = found.evidence > apart + LEAST_PAID * tried.ln();
    let cost = if wide.net() > -LEAST_MERIT { wide.cost } else { found.cost };
    Ok(is_better.then_some(Candidate { cost, ..found }))
}

/// Whether a condition is on none of the `used` columns, nor on another part of one.
fn is_elsewhere(condition: &Condition, used: &[usize], table: &Table) -> bool {
    let reported = |column: usize| table.schema().first_of_vector(column);
    used.iter().all(|&column| reported(column) != reported(condition.columns()[0]))
}

/// Odd cells or misfits that nearly all lie in one category. That adds little evidence, but it says
/// where to look.
fn confined(
    wide: &Candidate,
    conditions: &[(Condition, Rowset)],
    table: &Table,
) -> Option<Candidate> {
    let (size, used) = (wide.rows.len() as f64, wide.rule.columns());
    let is_a_home = |(condition, met): &&(Condition, Rowset)| {
        let (share, chance) =
            (wide.rows.shared(met) as f64 / size, met.len() as f64 / table.sides.len() as f64);
        let is_other_category =
            matches!(condition, Condition::Text { .. }) && is_elsewhere(condition, &used, table);
        is_other_category
            && share >= NEARLY_ALL
            && chance <= 0.5
            && size * divergence(share, chance) >= NO_CHANCE
    };
    let can_be_confined = wide.topic.is_odd_cells() || wide.topic == Topic::Misfit;
    let homes = conditions.iter().filter(|_| can_be_confined).filter(is_a_home);
    let (condition, met) = homes.min_by_key(|(_, met)| met.len())?;
    Some(Candidate {
        rule: Rule(vec![wide.subject().clone(), condition.clone()]),
        rows: wide.rows.and(met),
        weight: wide.weight * SEARCH_SHARE / conditions.len() as f64,
        evidence: wide.evidence * LEAST_GAIN,
        ..wide.clone()
    })
}

/// The candidate's rule. For a misfit, whose best cut is further in once it is narrowed, more cuts too.
fn variants(wide: &Candidate, table: &Table, run: Run) -> Result<Vec<(Rule, Rowset)>> {
    let mut found = vec![(wide.rule.clone(), wide.rows.clone())];
    let (quantity, shape) = match wide.subject() {
        Condition::Between { quantity, low: None, .. } => (quantity, 0),
        Condition::Between { quantity, high: None, .. } => (quantity, 1),
        Condition::Outside { quantity, .. } => (quantity, 2),
        _ => return Ok(found),
    };
    if let Quantity::Residual(_) = quantity {
        let profile = Profile::of(quantity, table, run)?;
        let tails = profile.tails().into_iter().filter_map(|shapes| shapes[shape]);
        let is_longer = |&tail: &Stretch| profile.sums(tail).size > wide.rows.len() as f64;
        for condition in
            tails.filter(is_longer).take(LONGER_TAILS).map(|tail| profile.condition(tail))
        {
            let rows = condition.rows_given(&profile.values, run)?;
            found.push((condition.into(), rows));
        }
    }
    Ok(found)
}
