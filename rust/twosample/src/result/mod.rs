//! What a test returns.

mod finding;
mod report;
mod subject;

pub use finding::{Axis, Chart, Finding, FindingKind, Selector};
pub(crate) use subject::{ColumnEffects, Model, Subject};

use crate::{Hypothesis, Kernel, Method, Scaling};

/// What the sides are called unless the caller names them.
pub(crate) const UNNAMED: [&str; 2] = ["a", "b"];

/// One kernel's part in a test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KernelResult {
    /// The kernel, with its bandwidth and domain resolved, and [carrying](Kernel::scaled) its
    /// scaling unless that is raw.
    pub kernel: Kernel,
    /// The columns that the kernel saw, and so the unit of its bandwidth.
    pub scaling: Scaling,
    /// Its prior weight. The weights sum to 1.
    pub weight: f64,
    /// Its observed statistic.
    pub statistic: f64,
    /// Its p-value, not adjusted for the other kernels.
    pub pvalue: f64,
    /// The value that the statistic must exceed, at level `u_alpha * weight`.
    pub critical_value: f64,
    /// Whether it does. The default test of samples can also reject on several members together.
    pub reject: bool,
    /// What the summary calls a statistic that is not a kernel.
    pub(crate) description: Option<&'static str>,
}

/// Whether one column differs by itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnResult {
    /// The column's name, or its index.
    pub name: String,
    /// Its p-value, adjusted so that `alpha` bounds the chance of naming any unchanged column.
    pub pvalue: f64,
    /// From 0 to 1: the Kolmogorov-Smirnov distance for numbers, total variation for categories.
    /// Beyond the eight commonest categories, it leaves out what chance alone would give.
    pub effect: f64,
}

/// One source's share of a fitted mixture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Component {
    /// The source's place in its credal set.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Its weight.
    pub weight: f64,
}

/// The mixtures of two credal sets that fit each other best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mixtures {
    /// The first side's.
    pub a: Vec<Component>,
    /// The second side's.
    pub b: Vec<Component>,
}

/// The outcome of a test. Its `Display` is a summary for people.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TestResult {
    /// The p-value of the whole test, which is never 0.
    pub pvalue: f64,
    /// Whether `pvalue <= alpha`.
    pub reject: bool,
    /// The false-alarm rate allowed.
    pub alpha: f64,
    /// The observed statistic of the kernel that drove the result.
    pub statistic: f64,
    /// That kernel's statistic in each of the `n_resamples` resamples.
    pub null_distribution: Vec<f64>,
    /// The probability of each of those resamples, where they are enumerated and not all alike.
    pub null_weights: Option<Vec<f64>>,
    /// Each kernel's part, in the order given.
    pub kernels: Vec<KernelResult>,
    /// The index in `kernels` of the one that drove the result.
    pub driver: usize,
    /// The aggregated test's corrected level.
    pub u_alpha: f64,
    /// The least p-value that these data and resamples allow. Above `alpha`, no labelling rejects.
    pub smallest_pvalue: f64,
    /// The null hypothesis.
    pub hypothesis: Hypothesis,
    /// The method that ran.
    pub method: Method,
    /// Whether every relabelling was used, the observed one among them.
    pub enumerated: bool,
    /// The number of relabellings, or of random resamples beside the observed one.
    pub n_resamples: usize,
    /// The seed that repeats the run.
    pub seed: u64,
    /// The number of rows, groups, blocks, points or trials on each side.
    pub sizes: [usize; 2],
    /// For samples under the default kernels: each column, in order.
    pub columns: Option<Vec<ColumnResult>>,
    /// The names of the columns that played no part, because too few of their categories repeat.
    pub not_compared: Vec<String>,
    /// For credal sets: the fitted weights. With `parts`, those of the part that fits worst.
    pub mixtures: Option<Mixtures>,
    /// For inclusion and equality of credal sets: one test for each source of the first set, then,
    /// for equality, of the second. Each has its share of `alpha`.
    pub parts: Vec<TestResult>,
    /// For such a part, the source that it tests; for the whole, the source that fits worst.
    pub source: Option<String>,
    /// What differs, the most telling first, with no two that say the same. It is empty unless the
    /// test rejects.
    pub findings: Vec<Finding>,
    /// For samples of independent rows: at least this share of the rows has moved. It is a lower
    /// confidence bound on the total variation distance, at level `alpha`.
    pub moved: Option<f64>,
    /// Against a [`Reference`](crate::Reference): how unusual the batch is, in about standard
    /// deviations of the set in which it is least usual. It is finite, and has no ceiling.
    pub score: Option<f64>,
    /// The share of the rows that may have moved under the null hypothesis.
    pub tolerance: f64,
    /// What the summary calls the two sides.
    pub names: [String; 2],
    pub(crate) model: Model,
    /// What `sizes` count.
    pub(crate) units: &'static str,
    pub(crate) exact: bool,
    /// Whether a test of independent rows rejected, though neighbouring rows are plainly alike.
    pub(crate) looks_serial: bool,
}
