//! When or where two intensities differ, and in which direction.

use super::counts::{Counts, Trials};
use crate::data::{Measure, PooledRows};
use crate::encode::rounding;
use crate::exec::Run;
use crate::models::regions::{self, Found, Search, clause, only_value, rounded};
use crate::rules::{Condition, Percent, Wording, joined};
use crate::tuning::regions::{BOX_SIDES, BURST_DENSITY, LEAST_POINTS};
use crate::words::{Number, Plain, Thousands};
use crate::{Finding, FindingKind, Result};

/// The significant digits of a rate: so many, or more if two would look the same.
const DIGITS: std::ops::Range<usize> = 2..7;

/// What findings need to speak of two processes.
pub(super) struct Narrator<'a> {
    pub pooled: &'a PooledRows,
    pub window: &'a [(f64, f64)],
    pub sizes: [usize; 2],
    /// `None` if only shapes are compared.
    pub exposures: Option<[f64; 2]>,
    pub trials: Option<Trials<'a>>,
    pub names: [&'a str; 2],
}

impl Narrator<'_> {
    pub fn findings(&self, alpha: f64, run: Run) -> Result<Vec<Finding>> {
        let points = rounding::without_rounding(self.pooled, run)?;
        let search = Search::new(&points, LEAST_POINTS, BOX_SIDES, run)?;
        let counts = Counts::new(self.sizes, self.exposures, self.trials, run)?;
        let finding = |found: Found| {
            let inside = counts.by_side(&found.rows);
            let (kind, text) = self.sentence(&found, inside);
            found.into_finding(kind, text, self.shares(inside))
        };
        Ok(regions::find(&search, &counts, alpha, run)?.into_iter().map(finding).collect())
    }

    /// What each side's counts are divided by, to be compared.
    fn divisors(&self) -> [f64; 2] {
        self.exposures.unwrap_or(self.sizes.map(|size| size as f64))
    }

    fn shares(&self, counts: [usize; 2]) -> [f64; 2] {
        [0, 1].map(|side| counts[side] as f64 / self.sizes[side].max(1) as f64)
    }

    fn wording(&self) -> Wording<'_> {
        Wording(&self.pooled.schema)
    }

    fn sentence(&self, found: &Found, counts: [usize; 2]) -> (FindingKind, String) {
        let conditions = &found.rule.0;
        if conditions.is_empty() {
            return (FindingKind::Shift, format!("Overall, {}.", self.rates(counts, found.rises)));
        }
        let (place, higher) = (self.place(conditions), usize::from(found.rises));
        let volume: f64 = conditions.iter().map(|side| self.share_of_axis(side)).product();
        // The side that is lower must not crowd there too, or else that is merely where events are.
        let crowds = self.shares(counts).map(|share| share >= BURST_DENSITY * volume);
        if crowds[higher] && !crowds[1 - higher] {
            (FindingKind::Cluster, format!("{place}, {}.", self.burst(counts, higher)))
        } else {
            (FindingKind::Segment, format!("{place}, {}.", self.rates(counts, found.rises)))
        }
    }

    /// The axis of a condition, and its ends within the window.
    fn ends(&self, condition: &Condition) -> (usize, [f64; 2]) {
        let &Condition::Between { low, high, .. } = condition else {
            unreachable!("coordinates are numbers")
        };
        let axis = condition.columns()[0];
        let (start, end) = self.window[axis];
        (axis, [low.map_or(start, |cut| cut.shown), high.map_or(end, |cut| cut.shown)])
    }

    fn share_of_axis(&self, condition: &Condition) -> f64 {
        let (axis, [low, high]) = self.ends(condition);
        let (start, end) = self.window[axis];
        (high / 2.0 - low / 2.0) / (end / 2.0 - start / 2.0)
    }

    /// "Between 3 and 5" on a line, or "Where 'x' is above 3 and 'y' is at most 5".
    fn place(&self, conditions: &[Condition]) -> String {
        let wording = self.wording();
        let schema = &self.pooled.schema;
        let needs_no_name = !schema.is_named() || schema.unit(0).measure == Measure::Dates;
        if self.window.len() == 1 && needs_no_name {
            return self.interval(&conditions[0]);
        }
        format!("Where {}", joined(conditions.iter().map(|side| clause(wording, side)), BOX_SIDES))
    }

    fn interval(&self, condition: &Condition) -> String {
        let [low, high] = self.ends(condition).1.map(|end| self.wording().value(0, end));
        let is_time = self.pooled.schema.unit(0).measure != Measure::Numbers;
        match condition {
            Condition::Between { low: None, .. } => format!("Up to {high}"),
            Condition::Between { high: None, .. } if is_time => format!("After {low}"),
            Condition::Between { high: None, .. } => format!("Beyond {low}"),
            _ if only_value(condition).is_some() => format!("At {low}"),
            _ => format!("Between {low} and {high}"),
        }
    }

    fn rates(&self, counts: [usize; 2], rises: bool) -> String {
        let (name, way) = (Plain(self.names[1]), if rises { "up" } else { "down" });
        if self.exposures.is_none() {
            let [before, after] = Percent::apart(self.shares(counts));
            return format!("{name} has {after} of its events, {way} from {before}");
        }
        if self.divisors() == [1.0; 2] {
            return format!(
                "{name} has {}, {way} from {}",
                events(counts[1]),
                Thousands(counts[0])
            );
        }
        let rates = [0, 1].map(|side| counts[side] as f64 / self.divisors()[side]);
        let mut roundings = DIGITS.map(|digits| rates.map(|rate| rounded(rate, digits)));
        let [before, after] = roundings.find(|[a, b]| a != b).unwrap_or(rates);
        format!(
            "{name} has {} {} per {}, {way} from {}",
            Number(after),
            if after == 1.0 { "event" } else { "events" },
            if self.trials.is_some() { "trial" } else { "unit of exposure" },
            Number(before)
        )
    }

    fn burst(&self, counts: [usize; 2], higher: usize) -> String {
        let (exposures, lower) = (self.divisors(), 1 - higher);
        let expected = counts[lower] as f64 * exposures[higher] / exposures[lower];
        format!(
            "{} has a {} of {}, where {} would suggest {}",
            Plain(self.names[higher]),
            if self.window.len() == 1 { "burst" } else { "cluster" },
            events(counts[higher]),
            Plain(self.names[lower]),
            Number(rounded(expected, DIGITS.start))
        )
    }
}

fn events(count: usize) -> String {
    format!("{} event{}", Thousands(count), if count == 1 { "" } else { "s" })
}
