//! Two regression curves.

mod contrasts;
mod dictionary;
mod errors;
mod factor;
mod findings;
mod fits;
mod indicators;
mod inputs;
mod levels;
mod missed;
mod penalties;
mod smoother;
mod spans;
mod wild;

use std::sync::Arc;

use contrasts::{Contrasts, Sides};
use dictionary::Dictionary;
use factor::Factor;
use findings::Narrator;
use indicators::Spread;
use inputs::Inputs;
use ndarray::{Array1, ArrayView1, Axis};
use penalties::Target;

use crate::data::{PooledRows, Takes, check_finite_cells, require_rows};
use crate::design::{Design, Permutation, Resampler, Rule, Units};
use crate::driver::{SET_UP, drive};
use crate::encode::{rounding, transforms};
use crate::error::{DataError, LimitError, ensure};
use crate::exec::Run;
use crate::kernels::{FittedKernel, KernelList, Summing};
use crate::members::{Family, family};
use crate::result::{Model, Subject};
use crate::{Hypothesis, Method, Options, Result, Sample, TestResult, limits};

const NAMES: [&str; 2] = ["the first regression (a)", "the second regression (b)"];

/// Noisy observations of a curve: `y = s(x) + noise`.
#[derive(Clone, Debug)]
pub struct Regression<'a> {
    x: Sample<'a>,
    y: ArrayView1<'a, f64>,
    response: Option<String>,
}

impl<'a> Regression<'a> {
    /// `x` has one row for each entry of `y`, and one column for each input. As a [`Sample`], it may
    /// have categories, groups and strata.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn new(x: impl Into<Sample<'a>>, y: ArrayView1<'a, f64>) -> Result<Self> {
        let x = x.into();
        ensure!(
            x.rows.nrows() == y.len(),
            DataError::ResponseLength { rows: x.rows.nrows(), responses: y.len() }
        );
        Ok(Self { x, y, response: None })
    }

    /// What findings call `y`. If both sides name it, the first one's name stands.
    pub fn response(self, name: impl Into<String>) -> Self {
        Self { response: Some(name.into()), ..self }
    }
}

/// Tests whether the mean of `y` given `x` is the same function on both sides.
///
/// The default, [`Method::Wild`], lets the two sides differ in their inputs and their noise, and
/// has an approximate level. [`Method::Permutation`] has an exact level if they do not.
///
/// # Errors
/// If a side has fewer than two rows or a value that is not finite, if the sides differ in their
/// number of inputs, or if an option is out of range.
///
/// ```
/// use twosample::{Options, Regression, ndarray::{Array1, Axis}};
///
/// let x = Array1::linspace(0.0, 1.0, 50);
/// let (line, bent) = (&x + (&x * 1e3).sin() / 20.0, x.pow2() + (&x * 2e3).sin() / 20.0);
/// let a = Regression::new(x.view().insert_axis(Axis(1)), line.view())?;
/// let b = Regression::new(x.view().insert_axis(Axis(1)), bent.view())?;
/// assert!(twosample::compare_regressions(&a, &b, &Options::default().seed(1))?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_regressions(
    a: &Regression,
    b: &Regression,
    options: &Options,
) -> Result<TestResult> {
    let choice @ (_, method) = options
        .choose("regressions", &[(Hypothesis::Equality, &[Method::Wild, Method::PERMUTATION])])?;
    let own = options.own_kernels()?;
    let rows = a.y.len() + b.y.len();
    ensure!(
        rows <= limits::REGRESSION_ROWS && a.x.rows.ncols() <= limits::REGRESSION_INPUTS,
        LimitError::RegressionSize {
            rows,
            inputs: a.x.rows.ncols(),
            row_limit: limits::REGRESSION_ROWS,
            input_limit: limits::REGRESSION_INPUTS
        }
    );
    for (name, y) in NAMES.into_iter().zip([a.y.view(), b.y.view()]) {
        require_rows(name, y.len(), 2)?;
        check_finite_cells(&format!("y of {name}"), y.insert_axis(Axis(1)))?;
    }
    for (name, serial) in NAMES.into_iter().zip([a.x.serial, b.x.serial]) {
        ensure!(!serial, DataError::SerialRegression { data: name.into() });
    }
    let (xa, xb) = (a.x.reborrow(), b.x.reborrow());

    options.run_test(false, |run| {
        let design = Design::of([&xa, &xb], NAMES, options.paired, run)?;
        let takes = match own.as_ref().map(KernelList::takes) {
            Some(Takes::FiniteNumbers) => Takes::FiniteNumbers,
            _ => Takes::Categories,
        };
        let names = NAMES.map(|name| format!("x of {name}"));
        let pooled = PooledRows::new(&[(&names[0], &xa), (&names[1], &xb)], takes, run)?;
        let arranged = design.arrange(pooled, run)?;
        let (mut y, step) = responses(a, b);
        let narrator = own.is_none().then(|| Narrator {
            inputs: arranged.clone(),
            response: a.response.as_deref().or(b.response.as_deref()).unwrap_or("y"),
            step,
            names: options.side_names(),
        });
        let Spread { numbers, categories, not_compared } = indicators::spread(arranged, run)?;

        if let Some(layout) = design.layout() {
            y = y.select(Axis(0), &layout.order);
        }
        if takes != Takes::FiniteNumbers {
            rounding::unify(y.as_slice_mut().expect("it is contiguous"), run)?;
        }
        if method != (Method::Permutation { detrend: false }) {
            transforms::centre(y.as_slice_mut().expect("it is contiguous"), run)?;
            y -= y.sum() / rows as f64;
        }

        let inputs = Inputs::new(&numbers, run)?;
        let curves = Curves { inputs, categories, y, design, own: own.as_ref(), narrator };
        let subject =
            Subject { not_compared, ..Subject::new(Model::Curves, choice, &curves.design) };
        match method {
            Method::Permutation { detrend } => {
                curves.permutation_test(detrend, subject, options.rule, run)
            }
            _ => wild::test(&curves, subject, options.rule, run),
        }
    })
}

/// Both regressions, pooled and arranged by their design.
struct Curves<'a> {
    inputs: Inputs,
    categories: Vec<Arc<Factor>>,
    y: Array1<f64>,
    design: Design,
    /// The caller's kernels.
    own: Option<&'a KernelList>,
    /// The caller's own kernels get no findings.
    narrator: Option<Narrator<'a>>,
}

impl Curves<'_> {
    fn kernel_count(&self) -> usize {
        self.own.map_or(family::REGRESSION_KERNELS, KernelList::len)
    }

    fn kernels(&self, summing: Summing, run: Run) -> Result<Vec<FittedKernel>> {
        self.own.unwrap_or(&self.inputs.default_kernels()).fit(&self.inputs.views, summing, run)
    }

    fn dictionary(&self, run: Run) -> Result<Dictionary> {
        Dictionary::new(self.y.len(), self.inputs.dictionary(run)?, self.design.layout(), run)
    }

    /// What the pooled curve leaves of `y`.
    fn residuals(&self, run: Run) -> Result<Array1<f64>> {
        let y = self.y.view();
        self.dictionary(run)?.smoothers(&[Target::new(y)], run)?[0].residuals(y, run)
    }

    /// The MMD with each row weighted by its `y`, or by what the pooled curve leaves of that.
    fn permutation_test(
        &self,
        detrend: bool,
        subject: Subject,
        rule: Rule,
        run: Run,
    ) -> Result<TestResult> {
        let null = Permutation::new(self.design.strata(), self.kernel_count(), rule)?;
        let weights = if detrend { self.residuals(run)? } else { self.y.clone() };
        let units = match self.design.layout() {
            Some(layout) => layout.weighted_units(|row| weights[row], run)?,
            None => Units { weights: Some(weights.to_vec()), ..Units::default() },
        };
        let kernels = self.kernels(Summing::labels(&units, null.count()), run.part(SET_UP))?;
        let family = Family::of_kernels(kernels, &units);
        let mut result = drive(&family, &[&null], subject, rule.alpha, run.part(1.0 - SET_UP))?;
        if let Some(narrator) = self.narrator.as_ref().filter(|_| result.reject) {
            let residuals = if detrend { weights } else { self.residuals(run)? };
            let sides = Sides::alike(&self.design, run)?;
            let contrasts = Contrasts::new(residuals.view(), residuals.view(), &sides, run)?;
            result.findings = narrator.findings(&contrasts, rule.alpha, run)?;
        }
        Ok(result)
    }
}

/// The pooled `y`, and what a step of 1 in it stands for. The statistic is in its unit squared, so
/// one whose square would leave the range of float64 is divided by its largest magnitude.
fn responses(a: &Regression, b: &Regression) -> (Array1<f64>, f64) {
    let y: Array1<f64> = a.y.iter().chain(b.y).copied().collect();
    let largest = y.fold(0.0, |largest: f64, y| largest.max(y.abs()));
    if largest == 0.0 || (1e-50..1e50).contains(&largest) {
        (y, 1.0)
    } else {
        (y / largest, largest)
    }
}
