//! How much has moved: a lower confidence bound on the total variation distance.
//!
//! No set's share can differ between the sides by more than that distance. So each of some sets gives
//! a bound at its share of the level, and the largest of those holds.

mod gap;
mod learned;

pub(super) use gap::Gap;
pub(crate) use learned::{along_the_means, learned};

use crate::TestResult;

#[derive(Default)]
pub(crate) struct Moved(pub(super) Vec<Gap>);

impl Moved {
    /// Gives a test of equality its bound, and makes it the test that no more than `tolerance` has
    /// moved. That rejects only if both do.
    pub fn apply(&self, result: &mut TestResult, tolerance: f64) {
        let raise = |most: f64, gap: &Gap| match gap.observed() > most {
            true => most.max(gap.lower_bound(result.alpha)),
            false => most,
        };
        let mut moved = self.0.iter().fold(0.0, raise);
        if tolerance > 0.0 {
            let least = self.0.iter().map(|gap| gap.pvalue(tolerance)).fold(1.0, f64::min);
            result.pvalue = result.pvalue.max(least);
            result.reject = result.pvalue <= result.alpha;
            // The bound and the p-value are two searches, which may end a rounding error apart.
            moved =
                if result.reject { moved.max(tolerance.next_up()) } else { moved.min(tolerance) };
        }
        if !result.reject {
            result.findings.clear();
        }
        (result.moved, result.tolerance) = (Some(moved), tolerance);
    }
}
