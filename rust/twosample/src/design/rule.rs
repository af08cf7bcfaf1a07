//! The level of a test, how many resamples it uses, and whether they can be all of them.

use crate::error::{LimitError, OptionError, ensure};
use crate::{Error, Result, limits};

/// How many resamples a test uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resamples {
    /// Enough that the test can reach its level. The default test of samples stops early once the
    /// answer is plain. Any other has at least 3,999, up to 4 million rows.
    #[default]
    Automatic,
    /// This many, or every relabelling if there are no more than this.
    AtMost(usize),
    /// Every relabelling; an error if there are too many.
    All,
}

impl From<usize> for Resamples {
    fn from(count: usize) -> Self {
        Self::AtMost(count)
    }
}

/// The resamples that are enough for most tests. With the observed one they make a round number.
const USUAL_RESAMPLES: usize = 3999;
/// As many resamples as members can tie for first place. Automatic resamples are this many times
/// the number that would just let such a tie reach the level.
const TIE_MARGIN: f64 = 5.0;
/// Where ties are broken, so many resamples are beyond the critical value, up to so many in all.
const RESAMPLES_BELOW_ALPHA: f64 = 40.0;
const MOST_AUTOMATIC_RESAMPLES: usize = 199_999;
/// The same for one of many tests, at its share of the level. Each of them may need that many.
const RESAMPLES_BELOW_SHARE: f64 = 10.0;

/// When a test rejects, and how hard it looks.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub alpha: f64,
    pub resamples: Resamples,
    /// How many tests share `alpha`, if the resamples are to be enough for that.
    pub tests: usize,
}

impl Default for Rule {
    fn default() -> Self {
        Self { alpha: 0.05, resamples: Resamples::Automatic, tests: 1 }
    }
}

pub(crate) fn check_alpha(alpha: f64) -> Result<()> {
    ensure!(
        alpha > 0.0 && alpha < 1.0,
        OptionError::OutsideUnitInterval { option: "alpha", value: alpha }
    );
    Ok(())
}

/// The size of a test's table.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    /// The rows or units that each resample marks.
    pub rows: usize,
    /// The number of resamples, the observed one included.
    pub resamples: usize,
    /// Whether they are every relabelling, once each.
    pub enumerated: bool,
    /// How many of those there are.
    pub relabellings: f64,
    /// See [`Rule::tests`].
    pub tests: usize,
}

impl Count {
    /// The resamples that are enough unless the p-value is near its floor.
    pub fn usual(self) -> usize {
        let has_more = self.tests > 1 && !self.enumerated;
        if has_more { self.resamples.min(USUAL_RESAMPLES + 1) } else { self.resamples }
    }
}

impl Rule {
    /// The table for this many `members` on `rows` that have so many `relabellings`.
    pub fn count(self, rows: usize, members: usize, relabellings: f64) -> Result<Count> {
        let most_for_rows = limits::LABELS / rows.max(1);
        let most = limits::RESAMPLES.min(limits::STATISTICS / members).min(most_for_rows);
        let budget = match self.resamples {
            Resamples::Automatic => {
                let needed = (TIE_MARGIN * members as f64 / self.alpha).ceil() - 1.0;
                let most_shared = most.min(MOST_AUTOMATIC_RESAMPLES) as f64;
                let shared = (needed * self.tests as f64).min(most_shared);
                needed.max(shared).max(most.min(USUAL_RESAMPLES) as f64)
            }
            Resamples::AtMost(count) => count as f64,
            Resamples::All => f64::INFINITY,
        };
        ensure!(budget >= 1.0, OptionError::NoResamples);
        let wanted = relabellings.min(budget);
        if wanted > most as f64 {
            return Err(self.too_many(
                wanted,
                most,
                (most == most_for_rows).then_some(rows),
                members,
            ));
        }
        let enumerated = relabellings <= budget;
        Ok(Count {
            rows,
            resamples: wanted as usize + usize::from(!enumerated),
            enumerated,
            relabellings,
            tests: self.tests,
        })
    }

    /// The rule for a test that breaks the ties between its members, and has p-values with no floor.
    /// It needs fewer resamples, and where those would still be too many it relies on such p-values.
    pub fn breaking_ties(self, rows: usize) -> Self {
        if self.resamples != Resamples::Automatic {
            return self;
        }
        let most = MOST_AUTOMATIC_RESAMPLES.min(limits::LABELS / rows.max(1));
        let is_in_reach = self.alpha * most as f64 >= 4.0;
        let needed = (RESAMPLES_BELOW_ALPHA / self.alpha) as usize;
        let shared = (RESAMPLES_BELOW_SHARE * self.tests as f64 / self.alpha) as usize;
        let needed = if is_in_reach { needed.max(shared) } else { 0 };
        Self { resamples: Resamples::AtMost(needed.max(USUAL_RESAMPLES).min(most)), ..self }
    }

    /// The same for a `method` that can only draw its resamples.
    pub fn count_drawn(self, method: &str, rows: usize, members: usize) -> Result<Count> {
        ensure!(
            self.resamples != Resamples::All,
            OptionError::NotEnumerable { method: method.into() }
        );
        self.count(rows, members, f64::INFINITY)
    }

    /// `rows` are given if they are what sets the limit.
    fn too_many(self, wanted: f64, most: usize, rows: Option<usize>, members: usize) -> Error {
        let (limit, kernels) = (most, members);
        Error::TooLarge(match self.resamples {
            Resamples::All => {
                LimitError::Relabellings { relabellings: wanted, limit, rows, kernels }
            }
            asked => LimitError::Resamples {
                resamples: wanted,
                limit,
                rows,
                kernels,
                automatic: asked == Resamples::Automatic,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_gives_way_to_the_limit_while_alpha_can_be_reached() {
        let drawn = |rows, alpha| {
            let count = Rule { alpha, ..Rule::default() }.count(rows, 11, f64::INFINITY);
            count.ok().map(|count| count.resamples - 1)
        };
        assert_eq!(drawn(1_000_000, 0.05), Some(3999));
        assert_eq!(drawn(5_000_000, 0.05), Some(3200));
        assert_eq!(drawn(20_000_000, 0.05), None);
        assert_eq!(drawn(20_000_000, 0.1), Some(800));
    }
}
