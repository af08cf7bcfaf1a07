//! The most telling candidates, of which no two say the same.
//!
//! Each row has a chance of being on the second side. Every finding that is taken moves those chances
//! to fit it, and the others keep only the evidence that is then left.

use super::candidate::{Candidate, Topic};
use super::profile::Profile;
use super::{Table, WHAT};
use crate::Result;
use crate::design::Sums;
use crate::exec::{Run, memory};
use crate::rules::Condition;
use crate::tuning::findings::{LEAST_LEFT, LEAST_LEFT_OF_JOINT, MOST, MOST_PER_COLUMN};

/// A shift or a change of spread is fitted in so many bins of its quantity.
const BINS: usize = 12;
/// The rounds in which the chances are moved to fit the bins.
const ROUNDS: usize = 2;
/// A candidate with this much net evidence in the table is plainly there.
const PLAIN: f64 = 5.0;

/// Each with its p-value. The first is taken whatever that is.
pub(super) fn choose(
    mut waiting: Vec<Candidate>,
    table: &Table,
    alpha: f64,
    run: Run,
) -> Result<Vec<(Candidate, f64)>> {
    let mut model =
        Model { table, each: memory::collect(WHAT, table.sides.each.iter().copied(), run)? };
    let mut chosen: Vec<(Candidate, f64)> = Vec::new();
    let mut left = vec![1.0; waiting.len()];
    while chosen.len() < MOST {
        let rank = |&index: &usize| rank(&waiting[index], left[index]);
        let by_rank =
            |a: &usize, b: &usize| rank(a).partial_cmp(&rank(b)).expect("ranks are numbers");
        let Some(index) = (0..waiting.len()).rev().max_by(by_rank) else { break };
        let (mut best, _) = (waiting.remove(index), left.remove(index));
        let pvalue = best.pvalue(table, run)?;
        if !chosen.is_empty() && pvalue > alpha {
            continue;
        }

        model.fit(&best, run)?;
        let whole = model.each.iter().sum();
        let mut kept = Vec::new();
        for (other, left) in waiting.into_iter().zip(left) {
            let now = model.left_of(&other, &best, whole).min(left);
            let is_notable = |left: f64| {
                (other.evidence * left - other.cost).max(-other.bound.ln() * left) >= -alpha.ln()
            };
            let least = if other.topic.is_joint() { LEAST_LEFT_OF_JOINT } else { LEAST_LEFT };
            let earlier = chosen.iter().map(|own| &own.0).chain([&best]);
            let is_worn = earlier.filter(|own| own.columns().contains(&other.columns()[0])).count()
                >= MOST_PER_COLUMN;
            if now >= least && is_notable(now) && !is_worn && !repeats(&other, &best) {
                kept.push((other, now));
            } else if is_notable(left) && echoes(&other, &best, table) {
                best.echoes[usize::from(other.topic != best.topic)].push(other.columns()[0]);
            }
        }
        (waiting, left) = kept.into_iter().unzip();
        chosen.push((best, pvalue));
    }
    Ok(chosen)
}

/// What the table shows plainly comes first. A sketch's leads may be too rare or slight for that.
fn rank(candidate: &Candidate, left: f64) -> (bool, f64) {
    match candidate.net() >= PLAIN {
        true => (true, candidate.merit(left)),
        false if candidate.bound < 1.0 => {
            (false, candidate.merit(left).max(-candidate.bound.ln() * left * candidate.plainness()))
        }
        false => (false, candidate.merit(left)),
    }
}

/// Whether two are of one kind, and about the same columns. Two categories may each be news.
fn repeats(candidate: &Candidate, chosen: &Candidate) -> bool {
    let are_levels = candidate.topic == Topic::Category && candidate.rule != chosen.rule;
    !are_levels
        && candidate.kind() == chosen.kind()
        && candidate.rule.columns() == chosen.rule.columns()
}

/// Whether the candidate says of another column what the chosen one says of its own.
fn echoes(candidate: &Candidate, chosen: &Candidate, table: &Table) -> bool {
    let can_echo =
        matches!(chosen.topic, Topic::Missing | Topic::Shift { .. } | Topic::Spread { .. });
    let gains = |own: &Candidate| table.sides.sums(&own.rows).surplus() > 0.0;
    let is_alike = match (&candidate.topic, &chosen.topic) {
        (Topic::Shift { .. }, Topic::Shift { .. }) => true,
        (Topic::Missing, Topic::Missing) => gains(candidate) == gains(chosen),
        (own, other) => own == other,
    };
    let reported = |column: usize| table.schema().first_of_vector(column);
    let is_new =
        chosen.columns().iter().all(|&own| reported(own) != reported(candidate.columns()[0]));
    can_echo && is_alike && is_new && candidate.rule.0.len() == 1 && chosen.rule.0.len() == 1
}

/// That of the second side's sum of some `scores`, for rows with these chances.
fn standard_score(scores: &[f64], each: &[Sums]) -> f64 {
    let (mut surplus, mut moments) = ([0.0; 2], [0.0; 3]);
    for (score, own) in scores.iter().zip(each) {
        let powers = [1.0, *score, score * score];
        surplus = std::array::from_fn(|k| surplus[k] + powers[k] * own.surplus());
        moments = std::array::from_fn(|k| moments[k] + powers[k] * own.variance);
    }
    let mean = moments[1] / moments[0];
    (surplus[1] - mean * surplus[0]) / (moments[2] - mean * moments[1]).sqrt()
}

struct Model<'m> {
    table: &'m Table<'m>,
    each: Vec<Sums>,
}

impl Model<'_> {
    /// The share of a candidate's evidence that is left, now that `chosen` is fitted too.
    fn left_of(&self, candidate: &Candidate, chosen: &Candidate, whole: Sums) -> f64 {
        let sides = &self.table.sides;
        // The table cannot tell what is left of a lead that it hardly shows.
        if candidate.net() < 0.0 {
            let shares_a_column =
                candidate.columns().iter().any(|own| chosen.columns().contains(own));
            return f64::from(!shares_a_column);
        }
        let of_moment = candidate.moment.as_ref().map(|(scores, _)| {
            let (before, now) =
                (standard_score(scores, &sides.each), standard_score(scores, &self.each));
            if now * before > 0.0 { (now / before).powi(2) } else { 0.0 }
        });
        let before = sides.sums(&candidate.rows);
        let now: Sums = candidate.rows.iter().map(|row| &self.each[row]).sum();
        let of_set = match (now.surplus_within(whole) > 0.0) == (before.surplus() > 0.0) {
            true => now.surprise(whole) / before.surprise(sides.whole),
            false => 0.0,
        };
        of_moment.map_or(of_set, |own| own.min(of_set))
    }

    /// Multiplies the odds of each bin's rows, so that it expects as many on the second side as it has.
    fn fit(&mut self, chosen: &Candidate, run: Run) -> Result<()> {
        /// Keeps the odds finite in a bin that has rows of one side alone.
        const PRIOR_ROWS: f64 = 0.01;
        let bins = self.bins(chosen, run)?;
        for _ in 0..ROUNDS {
            let mut sums = [Sums::default(); 2 * BINS + 2];
            self.each.iter().zip(&bins).for_each(|(own, &bin)| sums[bin] = &sums[bin] + own);
            let odds =
                |second: f64, size: f64| (second + PRIOR_ROWS) / (size - second + PRIOR_ROWS);
            let factors = sums.map(|own| odds(own.second, own.size) / odds(own.expected, own.size));
            for (own, &bin) in self.each.iter_mut().zip(&bins) {
                let raised = own.expected * factors[bin];
                *own = Sums::of_row(own.second > 0.0, raised / (raised + 1.0 - own.expected));
            }
        }
        Ok(())
    }

    /// Whether each row is in the set, and for a change that is gradual, its place in the quantity.
    fn bins(&self, chosen: &Candidate, run: Run) -> Result<Vec<usize>> {
        let inside = (0..self.each.len()).map(|row| usize::from(chosen.rows.contains(row)));
        let mut bins = memory::collect(WHAT, inside, run)?;
        let is_gradual = !matches!(chosen.topic, Topic::Extremes | Topic::Cluster(..))
            && chosen.rule.0.len() == 1;
        if let Condition::Between { quantity, .. } | Condition::Outside { quantity, .. } =
            chosen.subject()
            && is_gradual
        {
            let profile = Profile::of(quantity, self.table, run)?;
            let ends = profile.grid(BINS).into_iter().chain([profile.len()]);
            let mut start = 0;
            for (bin, end) in ends.enumerate() {
                profile.rows(start..end).for_each(|row| bins[row] += 2 * (bin + 1));
                start = end;
            }
        }
        Ok(bins)
    }
}
