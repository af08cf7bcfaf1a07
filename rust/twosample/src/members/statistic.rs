//! What the driver asks of whatever is scored.

use super::KernelSums;
use crate::design::{Marks, Rule, Units};
use crate::engine::Scores;
use crate::exec::Run;
use crate::kernels::FittedKernel;
use crate::rules::Lead;
use crate::{Kernel, Resamples, Result, Scaling};

/// One row of a test's table, as the result describes it.
#[derive(Clone)]
pub(crate) struct Member {
    pub kernel: Kernel,
    pub scaling: Scaling,
    /// What the summary calls it, if it is not a kernel.
    pub description: Option<&'static str>,
    /// Added to its scores once the test is decided, to put them on the scale that users expect.
    pub offset: f64,
    /// If not, its p-value is its [bound](Scores::bound), and its weight is its share of the level.
    pub is_resampled: bool,
}

impl Member {
    pub fn of_kernel(kernel: Kernel, scaling: Scaling) -> Self {
        Self { kernel, scaling, description: None, offset: 0.0, is_resampled: true }
    }

    /// A statistic that no caller can name as a kernel.
    pub fn named(name: &'static str, description: &'static str, scaling: Scaling) -> Self {
        Self { description: Some(description), ..Self::of_kernel(Kernel::Opaque(name), scaling) }
    }
}

/// Members that share work, such as a whole grid. `M` is the form in which resamples reach them.
///
/// It is fitted without labels, and must score every resample by the same rule. The level of the
/// test then holds whatever that rule is.
pub(crate) trait Statistic<M = Marks>: Send + Sync {
    fn members(&self) -> &[Member];

    /// Each member's scores.
    fn score(&self, marks: &M, run: Run) -> Result<Vec<Scores>>;

    /// Some members' scores in some resamples, in float64. Only scores that admit to an
    /// [`error`](Scores::error) are ever asked for again.
    fn rescore(
        &self,
        _members: &[usize],
        _: &M,
        _resamples: &[usize],
        _: Run,
    ) -> Result<Vec<Scores>> {
        unreachable!("these scores have no error")
    }

    /// Whether its scores come with [each column's p-value](Scores::by_column).
    fn names_columns(&self) -> bool {
        false
    }

    /// The sets of rows that stand out under the observed labels, if it scans any.
    fn leads(&self, _: Run) -> Result<Vec<Lead>> {
        Ok(Vec::new())
    }

    /// How often scoring visits every pair of rows, which sets its share of the progress.
    fn passes(&self) -> usize {
        0
    }

    /// The processor cycles that scoring takes, if those are too few to be worth splitting. Such
    /// statistics run side by side, where others run in turn on all the threads.
    fn serial_cycles(&self, _: &M) -> f64 {
        0.0
    }
}

/// The [serial cycles](Statistic::serial_cycles) of work that takes so many in all.
pub(super) fn if_brief(cycles: f64) -> f64 {
    /// About three milliseconds.
    const BRIEF: f64 = 1e7;
    if cycles <= BRIEF { cycles } else { 0.0 }
}

/// How the members' p-values become one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aggregation {
    /// The published test, by the least of them.
    Least,
    /// By their harmonic mean, in stages if the test may stop early.
    Harmonic { stops_early: bool },
}

impl Aggregation {
    /// The default family's, which stops early unless the caller set the resamples.
    pub fn harmonic(rule: Rule) -> Self {
        Self::Harmonic { stops_early: rule.resamples == Resamples::Automatic }
    }
}

/// All that one test scores.
pub(crate) struct Family<'a, M = Marks> {
    pub statistics: Vec<Box<dyn Statistic<M> + 'a>>,
    /// Each member's prior weight. They sum to 1.
    pub weights: Vec<f64>,
    pub aggregation: Aggregation,
}

impl<'a, M> Family<'a, M> {
    /// Kernels, with the weights that they were listed with.
    pub fn of_kernels(kernels: Vec<FittedKernel>, units: &'a Units) -> Self
    where
        KernelSums<'a>: Statistic<M>,
    {
        let weights = kernels.iter().map(|kernel| kernel.weight).collect();
        Self::published(Box::new(KernelSums::of_fitted(kernels, units)), weights)
    }

    /// The members of one statistic, under the published test.
    pub fn published(statistic: Box<dyn Statistic<M> + 'a>, weights: Vec<f64>) -> Self {
        Self { statistics: vec![statistic], weights, aggregation: Aggregation::Least }
    }

    /// Adds a statistic of one member, which takes this `share` of the weight.
    pub fn add(&mut self, statistic: Box<dyn Statistic<M> + 'a>, share: f64) {
        self.statistics.push(statistic);
        self.weights.iter_mut().for_each(|weight| *weight *= 1.0 - share);
        self.weights.push(share);
    }

    /// The [leads](Statistic::leads) of all its statistics.
    pub fn leads(&self, run: Run) -> Result<Vec<Lead>> {
        /// Processor cycles to count their sets once more, at the least.
        const CYCLES: f64 = 1e6;
        Ok(run
            .map(self.statistics.len(), CYCLES, |index| self.statistics[index].leads(run))?
            .concat())
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.statistics.iter().flat_map(|statistic| statistic.members())
    }
}
