//! What the design of a study allows under the null: which rows move together, among which others,
//! and the resamplers that move them.

mod guards;
mod labels;
mod layout;
mod marks;
mod null;
mod permutation;
mod relabel;
mod rule;
mod study;
mod sums;
pub(crate) mod tails;
mod thinning;
mod units;

pub(crate) use guards::Guard;
pub(crate) use labels::Labels;
pub(crate) use layout::{Layout, Nested};
pub(crate) use marks::Marks;
pub(crate) use null::Null;
pub(crate) use permutation::{Permutation, observed_labels, splits};
pub(crate) use relabel::{Relabelling, random_signs};
pub use rule::Resamples;
pub(crate) use rule::{Count, Rule, check_alpha};
pub(crate) use study::Design;
pub(crate) use sums::{Sums, divergence, of_deviance};
pub(crate) use units::Units;

use std::ops::Range;

use crate::Result;
use crate::exec::Run;

/// A way to draw from the null. `M` is the form in which it hands resamples to a statistic.
///
/// Resample 0 is always the observed one: the second rule behind an exact level.
pub(crate) trait Resampler<M = Marks>: Sync {
    fn count(&self) -> Count;

    /// The most resamples that it makes at once.
    fn batch_size(&self) -> usize {
        self.count().resamples
    }

    /// Some resamples of one batch, from the first of that batch on.
    fn marks(&self, which: Range<usize>, run: Run) -> Result<M>;

    /// The processor cycles that a whole test under it takes, if those are too few to be worth
    /// splitting. Several such nulls then run side by side, where others run in order.
    fn serial_cycles(&self) -> f64 {
        0.0
    }

    /// The probability of each resample, if they are not all alike.
    fn masses(&self, _: Run) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }
}
