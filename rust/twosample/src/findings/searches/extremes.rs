//! The rows at the ends of a column, of which one side has nearly all.

use crate::Result;
use crate::exec::Run;
use crate::findings::Table;
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, Stretch};
use crate::rules::Condition;
use crate::tuning::findings::{FAR, LEAST_RATIO, MOST_EXTREME};

/// The other tail joins the first if it has this much evidence by itself.
const JOINING: f64 = 3.0;
/// Extremes of which this share are one number are that number, as a fill value of -999 is.
const ONE_VALUE: f64 = 0.8;

pub(super) fn candidate(profile: &Profile, table: &Table, run: Run) -> Result<Option<Candidate>> {
    let rows = profile.len();
    let reach = ((MOST_EXTREME * rows as f64) as usize).max(1);
    let mut low = profile.best_cut(1..reach + 1).map(Stretch::Below);
    let mut high = profile.best_cut(rows.saturating_sub(reach)..rows).map(Stretch::From);
    let mut is_far = false;
    if let Some(place) = profile.best_cut(1..rows) {
        let [lower, upper] = [0..place, place..rows]
            .map(|own| [1, 2, 3].map(|k| profile.value(own.start + k * own.len() / 4)));
        let is_far_from =
            |rest: [f64; 3]| rest[2] > rest[0] && upper[1] - lower[1] > FAR * (rest[2] - rest[0]);
        // Two clouds of one width have only shifted. Wrong units stretch the one that is far out.
        is_far = is_far_from(lower) != is_far_from(upper);
        match (is_far_from(lower), is_far_from(upper)) {
            (true, false) => {
                (low, high) = (low.filter(|_| reach < place), Some(Stretch::From(place)))
            }
            (false, true) => {
                (low, high) = (Some(Stretch::Below(place)), high.filter(|_| place + reach < rows))
            }
            _ => {}
        }
    }

    let [low, high] = [low, high].map(|tail| tail.filter(|&tail| is_lopsided(profile, tail)));
    let Some((stronger, _)) = profile.best(low.into_iter().chain(high)) else { return Ok(None) };
    let joins =
        |tail| profile.gains(tail) == profile.gains(stronger) && profile.surprise(tail) >= JOINING;
    let stretch = match (low.filter(|&tail| joins(tail)), high.filter(|&tail| joins(tail))) {
        (Some(Stretch::Below(start)), Some(Stretch::From(end))) if start < end => {
            Stretch::Outside(start, end)
        }
        _ => stronger,
    };

    // A tail's weight falls as the inverse of its length, and both ends together have the product.
    let of_length = |length: usize| 1.0 / (length as f64 * (1.0 + (rows as f64).ln()));
    let (of_tails, places) = match stretch {
        Stretch::Below(end) => (of_length(end), 0..end),
        Stretch::From(start) => (of_length(rows - start), start..rows),
        Stretch::Outside(start, end) | Stretch::Inside(start, end) => {
            (of_length(start) * of_length(rows - end), 0..0)
        }
    };
    let weight = of_tails / (3 * table.numbers()) as f64;
    let found = profile.candidate(Topic::Extremes, (stretch, weight), table, run)?;
    let middle = profile.value(places.start + places.len() / 2);
    let tied = profile.place_of(middle.next_up()) - profile.place_of(middle);
    if !places.is_empty() && tied > 1 && tied as f64 >= ONE_VALUE * places.len() as f64 {
        let rule = value(table, found.subject().columns()[0], middle).into();
        return Candidate::new(Topic::Value, rule, weight, table, run).map(Some);
    }
    let are_few = table.sides.shares(&found.rows).iter().all(|&share| share <= MOST_EXTREME);
    Ok((is_far || are_few).then_some(found))
}

fn is_lopsided(profile: &Profile, tail: Stretch) -> bool {
    let sums = profile.sums(tail);
    let odds =
        sums.second * (sums.size - sums.expected) / ((sums.size - sums.second) * sums.expected);
    odds >= LEAST_RATIO || odds <= LEAST_RATIO.recip()
}

/// The condition that a column has this value.
pub(super) fn value(table: &Table, column: usize, value: f64) -> Condition {
    let sorted = table.encoded().column(column);
    let at = |place: usize| sorted.order().get(place).map(|&row| sorted.values[row as usize]);
    let below = sorted.order().partition_point(|&row| sorted.values[row as usize] < value);
    let through = sorted.order().partition_point(|&row| sorted.values[row as usize] <= value);
    let neighbours = below.checked_sub(1).and_then(at).into_iter().chain(at(through));
    let gap = neighbours.map(|other| (other - value).abs()).fold(f64::INFINITY, f64::min);
    Condition::of_value(table.encoded(), column, value, gap)
}
