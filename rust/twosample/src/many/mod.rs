//! Many samples at once: whether any differs, and which.
//!
//! Each sample has a test of its own, its part. The joint test deals the pooled units among all the
//! samples anew, and the parts join it as one more member.

mod dealing;
mod features;
mod joint;
mod kernels;
mod overview;
mod parts;
mod pool;
mod screen;
mod study;
mod sums;

pub use overview::{ErrorRate, Overview, SampleRow};
pub use study::check_sample_count;

use std::fmt::{self, Display, Formatter};

use self::joint::Joint;
use self::study::Study;
use crate::{Options, Result, Sample, TestResult};

/// The share of the progress that the joint test stands for.
const JOINT: f64 = 0.2;

/// The outcome of [`compare_many`]. Its `Display` is a short table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ManyResult {
    /// The verdict, and a row for each sample but the control.
    pub overview: Overview,
    /// For each of those rows, the sample's test against the control or the rest.
    pub parts: Vec<TestResult>,
}

impl ManyResult {
    /// Joins labelled tests against one `control`, of any data model. The p-value of the whole is
    /// the least one that Holm's rule gives.
    ///
    /// # Errors
    /// If there is no part.
    ///
    /// ```
    /// use twosample::ndarray::{Array1, Array2};
    /// use twosample::{ErrorRate, ManyResult, Options, Regression, compare_regressions};
    ///
    /// let x = Array2::from_shape_fn((80, 1), |(row, _)| row as f64 / 80.0);
    /// let noise = |k: usize| ((k * k) as f64).sin();
    /// let y = |slope: f64, from| Array1::from_shape_fn(80, |k| slope * x[[k, 0]] + noise(from + k));
    /// let (usual, options) = (y(1.0, 0), Options::default().seed(1).among(2));
    /// let control = Regression::new(x.view(), usual.view())?;
    /// let mut parts = Vec::new();
    /// for (label, y) in [("low", y(1.0, 80)), ("high", y(4.0, 160))] {
    ///     let curve = Regression::new(x.view(), y.view())?;
    ///     parts.push((label.to_string(), compare_regressions(&control, &curve, &options)?));
    /// }
    /// let result = ManyResult::of_parts("none", parts, ErrorRate::Familywise)?;
    /// assert_eq!(Vec::from_iter(result.overview.differing()), ["high"]);
    /// # Ok::<(), twosample::Error>(())
    /// ```
    pub fn of_parts(
        control: &str,
        parts: Vec<(String, TestResult)>,
        error_rate: ErrorRate,
    ) -> Result<Self> {
        let rows = parts.iter().map(|(label, part)| SampleRow::of(label, part)).collect();
        let (alpha, seed) = parts.first().map_or((0.0, 0), |(_, part)| (part.alpha, part.seed));
        let overview = Overview::new(rows, Some(control), error_rate, alpha, seed)?;
        Ok(Self { overview, parts: parts.into_iter().map(|(_, part)| part).collect() })
    }
}

impl Display for ManyResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.overview.fmt(f)
    }
}

/// Tests whether labelled `samples` all come from one distribution, and says which do not.
///
/// Each sample is tested against the `control`, which is an index into `samples`, or else against
/// all the others pooled. One odd sample makes that second null false for every sample. The level
/// of the whole is exact where that of [`compare_samples`](crate::compare_samples) is, and with two
/// samples it is that test.
///
/// # Errors
/// As for `compare_samples`; if there are fewer than two samples; and if series have no control.
///
/// ```
/// use twosample::{ErrorRate, Options, Sample, ndarray::Array2};
///
/// let doses = [("none", 0.0), ("low", 0.0), ("high", 1.0)].map(|(label, shift)| {
///     let cell = |(row, _)| shift + ((row + 60 * label.len()) as f64).sin();
///     (label, Sample::from(Array2::from_shape_fn((60, 1), cell)))
/// });
/// let options = Options::default().seed(1);
/// let result = twosample::compare_many(&doses, Some(0), ErrorRate::Familywise, &options)?;
/// assert!(result.overview.reject);
/// assert_eq!(Vec::from_iter(result.overview.differing()), ["high"]);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_many<L: AsRef<str>>(
    samples: &[(L, Sample)],
    control: Option<usize>,
    error_rate: ErrorRate,
    options: &Options,
) -> Result<ManyResult> {
    let (labels, samples): (Vec<_>, _) =
        samples.iter().map(|(label, sample)| (label.as_ref(), sample.reborrow())).unzip();
    options.run(|run| {
        let study = Study::new(&labels, samples, control, options, run)?;
        let joint = Joint::fit(&study, options, run.part(0.0))?;
        let screen = joint.as_ref().and_then(|joint| joint.screen(&study, options));
        let parts = parts::all(&study, screen.as_ref(), options, run.part(1.0 - JOINT))?;

        let rows = study.tested().zip(&parts).map(|(own, part)| SampleRow::of(labels[own], part));
        let (control, alpha) = (control.map(|own| labels[own]), options.rule.alpha);
        let mut overview = Overview::new(rows.collect(), control, error_rate, alpha, run.seed())?;
        if let Some(joint) = &joint {
            overview.decide_by(joint.test(overview.pvalue, options.rule, run.part(JOINT))?);
        } else if labels.len() == 2 {
            overview.decide_as_one(parts[parts.len() - 1].clone());
        }
        Ok(ManyResult { overview, parts })
    })
}
