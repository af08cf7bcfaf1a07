//! What a caller may choose about a test.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::design::{Rule, check_alpha};
use crate::error::{LimitError, OptionError, ensure};
use crate::exec::{Control, Run};
use crate::kernels::KernelList;
use crate::result::UNNAMED;
use crate::{Hypothesis, Kernel, Method, Resamples, Result, Scaling, SimdLevel, TestResult};

/// Settings for a test. Start from [`Options::default`]; values are checked when the test runs.
///
/// ```
/// use twosample::{Bandwidth, Kernel, Options};
///
/// let options = Options::default()
///     .kernels([Kernel::Gaussian(Bandwidth::Median), Kernel::Linear])
///     .n_resamples(999)
///     .seed(1);
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) hypothesis: Option<Hypothesis>,
    pub(crate) method: Option<Method>,
    pub(crate) kernels: Option<Vec<Kernel>>,
    pub(crate) kernel_weights: Option<Vec<f64>>,
    pub(crate) paired: bool,
    pub(crate) scaling: Option<Scaling>,
    pub(crate) tolerance: f64,
    names: Option<[String; 2]>,
    pub(crate) rule: Rule,
    pub(crate) control: Control,
}

impl Options {
    /// The null hypothesis, where the data model has more than one.
    pub fn hypothesis(self, hypothesis: Hypothesis) -> Self {
        Self { hypothesis: Some(hypothesis), ..self }
    }

    /// The method, where the data model has more than one.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// Whether row `i` of one side goes with row `i` of the other; with groups, equal labels do.
    pub fn paired(self, paired: bool) -> Self {
        Self { paired, ..self }
    }

    /// The kernels to aggregate, in place of the model's default family.
    pub fn kernels(self, kernels: impl IntoIterator<Item = Kernel>) -> Self {
        Self { kernels: Some(kernels.into_iter().collect()), ..self }
    }

    /// One positive prior weight per kernel, up to a factor. A grid shares its weight evenly.
    pub fn kernel_weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { kernel_weights: Some(weights.into_iter().collect()), ..self }
    }

    /// What is done to the columns before the [`kernels`](Self::kernels) see them: nothing, by
    /// default. A kernel that [carries](Kernel::scaled) another scaling is an error.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    /// The false-alarm rate allowed: 0.05 by default.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.rule.alpha = alpha;
        self
    }

    /// For samples of independent rows: the null hypothesis becomes that no more than this share of
    /// the rows has [moved](crate::TestResult::moved). It is 0 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// What the summary and the findings call the two sides: "a" and "b" by default.
    pub fn names(self, a: impl Into<String>, b: impl Into<String>) -> Self {
        Self { names: Some([a.into(), b.into()]), ..self }
    }

    /// A number of resamples, or one of the other [`Resamples`].
    pub fn n_resamples(mut self, resamples: impl Into<Resamples>) -> Self {
        self.rule.resamples = resamples.into();
        self.rule.tests = 1;
        self
    }

    /// Says that the p-value will be adjusted among so many `tests`. Automatic resamples then go on
    /// until a small one is precise enough for that. See [`ManyResult::of_parts`](crate::ManyResult::of_parts).
    pub fn among(mut self, tests: usize) -> Self {
        if self.rule.resamples == Resamples::Automatic {
            self.rule.tests = tests.max(1);
        }
        self
    }

    /// The seed of every random draw. Without one, the operating system supplies it.
    pub fn seed(mut self, seed: u64) -> Self {
        self.control.seed = Some(seed);
        self
    }

    /// The most threads to use, the calling thread included. Results never depend on it.
    ///
    /// The default is the number of cores, but no more than `OMP_NUM_THREADS` or
    /// `RAYON_NUM_THREADS` said when these options were made.
    pub fn workers(mut self, workers: usize) -> Self {
        self.control.workers = Some(workers);
        self
    }

    /// Stop with [`Error::TimedOut`](crate::Error) after this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.control.timeout = Some(timeout);
        self
    }

    /// Stop with [`Error::Cancelled`](crate::Error) soon after any thread sets this flag.
    pub fn cancel_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.control.cancel = Some(flag);
        self
    }

    /// Call `report(done, total)` on the calling thread, about ten times a second and once at the
    /// end. Returning `Break` cancels the call.
    pub fn progress(
        mut self,
        report: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.control.progress = Some(Arc::new(report));
        self
    }

    /// Hold the engine to one instruction set, for tests and benchmarks.
    pub fn simd(mut self, level: SimdLevel) -> Self {
        self.control.simd = Some(level);
        self
    }

    /// Checks the options that every call shares, then runs `job`.
    pub(crate) fn run<T>(&self, job: impl FnOnce(Run) -> Result<T>) -> Result<T> {
        check_alpha(self.rule.alpha)?;
        Run::start(&self.control, job)
    }

    /// The same for a test, whose result gets the sides' names. It takes a tolerance only if it
    /// `bounds_moved`.
    pub(crate) fn run_test(
        &self,
        bounds_moved: bool,
        job: impl FnOnce(Run) -> Result<TestResult>,
    ) -> Result<TestResult> {
        self.run(|run| self.test_within(bounds_moved, run, job))
    }

    /// The same within a call that is running.
    pub(crate) fn test_within(
        &self,
        bounds_moved: bool,
        run: Run,
        job: impl FnOnce(Run) -> Result<TestResult>,
    ) -> Result<TestResult> {
        let value = self.tolerance;
        ensure!((0.0..1.0).contains(&value), OptionError::InvalidTolerance { value });
        ensure!(bounds_moved || value == 0.0, OptionError::ToleranceNotOffered);
        let mut result = job(run)?;
        result.names = self.side_names().map(String::from);
        result.parts.iter_mut().for_each(|part| part.names = result.names.clone());
        Ok(result)
    }

    /// The options for a call that ends this `run`: with its seed, and the time that it has left.
    pub(crate) fn within(&self, run: Run) -> Self {
        let mut options = self.clone().seed(run.seed());
        options.control.timeout = self.control.timeout.map(|own| own.saturating_sub(run.elapsed()));
        options
    }

    pub(crate) fn side_names(&self) -> [&str; 2] {
        self.names.as_ref().map_or(UNNAMED, |names| names.each_ref().map(String::as_str))
    }

    /// The caller's kernels, checked, or `None` for the model's default family.
    pub(crate) fn own_kernels(&self) -> Result<Option<KernelList>> {
        let Some(kernels) = &self.kernels else {
            ensure!(self.kernel_weights.is_none(), OptionError::WeightsWithoutKernels);
            ensure!(self.scaling.is_none(), OptionError::ScalingWithoutKernels);
            return Ok(None);
        };
        KernelList::checked(kernels, self.kernel_weights.as_deref(), self.scaling).map(Some)
    }

    /// Refuses a default call that would take minutes.
    pub(crate) fn require_quick(&self, rows: usize, method: Method) -> Result<()> {
        ensure!(
            rows <= crate::limits::UNASKED_ROWS || self.method.is_some() || self.kernels.is_some(),
            LimitError::UnaskedRows {
                rows,
                limit: crate::limits::UNASKED_ROWS,
                method: method.name()
            }
        );
        Ok(())
    }

    pub(crate) fn require_unpaired(&self, model: &str) -> Result<()> {
        ensure!(!self.paired, OptionError::NotPairable { model: model.into() });
        Ok(())
    }

    /// Picks the hypothesis and method from those that `model` offers, each list's default first.
    pub(crate) fn choose(
        &self,
        model: &str,
        offers: &[(Hypothesis, &[Method])],
    ) -> Result<(Hypothesis, Method)> {
        let hypothesis = self.hypothesis.unwrap_or(offers[0].0);
        let offer = offers.iter().find(|(offered, _)| *offered == hypothesis);
        let methods = offer.map_or(&[][..], |(_, methods)| methods);
        let method = self.method.or(methods.first().copied());
        // Methods are matched by name, since the caller's may have other settings.
        if let Some(method) = method
            && methods.iter().any(|offered| offered.name() == method.name())
        {
            return Ok((hypothesis, method));
        }
        let offers = offers.iter().map(|(hypothesis, methods)| {
            (hypothesis.name(), methods.iter().map(|method| method.name()).collect())
        });
        Err(crate::Error::InvalidOption(OptionError::NotOffered {
            model: model.into(),
            hypothesis: hypothesis.name(),
            method: method.map(Method::name),
            offers: offers.collect(),
        }))
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("hypothesis", &self.hypothesis)
            .field("method", &self.method)
            .field("kernels", &self.kernels)
            .field("alpha", &self.rule.alpha)
            .field("resamples", &self.rule.resamples)
            .field("seed", &self.control.seed)
            .finish_non_exhaustive()
    }
}
