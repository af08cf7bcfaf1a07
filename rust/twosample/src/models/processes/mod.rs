//! Two point processes on one window.

mod counts;
mod findings;

use counts::Trials;
use findings::Narrator;
use ndarray::{ArrayView2, Zip, s};

use super::samples;
use crate::data::{LANES, PooledRows, Takes, check_finite_cells, check_size};
use crate::design::{Design, Null, Permutation, Relabelling, Resampler, Units};
use crate::driver::{SET_UP, drive};
use crate::encode::{Views, rounding};
use crate::error::{DataError, ensure};
use crate::exec::{Run, memory};
use crate::kernels::{Summing, check_box, check_pairwise_rows};
use crate::members::{Family, bursts, family};
use crate::result::{Model, Subject};
use crate::{Domain, Hypothesis, Method, Options, Result, Sample, TestResult, Unit, limits};

const NAMES: [&str; 2] = ["the first process (a)", "the second process (b)"];

/// Events seen in a window of time, the plane or any box.
#[derive(Clone, Debug)]
pub struct PointProcess<'a> {
    points: Sample<'a>,
    window: Domain,
    exposure: f64,
    /// The number of points in each trial, if trials were kept apart.
    trials: Option<Vec<usize>>,
}

impl<'a> PointProcess<'a> {
    /// A Poisson process with one row per point, of which there may be none.
    ///
    /// `window` has one `(low, high)` pair for each column. `exposure` multiplies the intensity on
    /// it: the days observed, say, or the population at risk.
    ///
    /// # Errors
    /// If a point is outside the window or is not finite, or the exposure is not positive.
    pub fn new(points: ArrayView2<'a, f64>, window: &[(f64, f64)], exposure: f64) -> Result<Self> {
        ensure!((1e-25..=1e25).contains(&exposure), DataError::InvalidExposure { value: exposure });
        check_points("points", points, window)?;
        Ok(Self { points: Sample::new(points), window: window.to_vec(), exposure, trials: None })
    }

    /// Independent repeats of any point process, Poisson or not.
    ///
    /// `points` holds the trials one after another, and `counts` says how many rows each has.
    ///
    /// # Errors
    /// If there are fewer than two trials, if the counts do not add up to the rows, or if a point
    /// is outside the window or is not finite.
    pub fn from_trials(
        points: ArrayView2<'a, f64>,
        counts: &[usize],
        window: &[(f64, f64)],
    ) -> Result<Self> {
        ensure!(counts.len() >= 2, DataError::TooFewTrials { trials: counts.len() });
        let total = counts.iter().fold(0, |total: usize, &count| total.saturating_add(count));
        ensure!(total == points.nrows(), DataError::TrialCounts { total, points: points.nrows() });
        let mut start = 0;
        for (trial, count) in counts.iter().enumerate() {
            check_points(
                &format!("trial {trial}"),
                points.slice(s![start..start + count, ..]),
                window,
            )?;
            start += count;
        }
        Ok(Self {
            points: Sample::new(points),
            window: window.to_vec(),
            exposure: counts.len() as f64,
            trials: Some(counts.to_vec()),
        })
    }

    /// What findings call the axes. Both sides must have the same.
    pub fn names<N: ToString>(self, names: impl IntoIterator<Item = N>) -> Self {
        Self { points: self.points.names(names), ..self }
    }

    /// What an axis's numbers stand for, such as dates. Both sides must have the same.
    pub fn unit(self, axis: usize, unit: Unit) -> Self {
        Self { points: self.points.unit(axis, unit), ..self }
    }

    fn len(&self) -> usize {
        self.points.rows.nrows()
    }
}

fn check_points(name: &str, points: ArrayView2<f64>, window: &[(f64, f64)]) -> Result<()> {
    check_box("window", window)?;
    ensure!(
        points.ncols() == window.len(),
        DataError::WindowDimensions {
            data: name.into(),
            columns: points.ncols(),
            axes: window.len()
        }
    );
    check_size(points.nrows(), points.ncols())?;
    let within = |all: bool, x: &f64, (low, high): &(f64, f64)| all & (low <= x) & (x <= high);
    // The inner loop should be the long one.
    let inside = if points.ncols() < LANES {
        let mut axes = points.columns().into_iter().zip(window);
        axes.all(|(values, side)| values.fold(true, |all, x| within(all, x, side)))
    } else {
        points.rows().into_iter().all(|row| Zip::from(row).and(window).fold(true, within))
    };
    if inside {
        return Ok(());
    }
    check_finite_cells(name, points)?;
    for ((row, axis), value) in points.indexed_iter() {
        let (low, high) = window[axis];
        ensure!(
            (low..=high).contains(value),
            DataError::OutsideWindow {
                data: name.into(),
                row,
                column: axis,
                value: *value,
                low,
                high
            }
        );
    }
    Ok(())
}

/// Tests whether two point processes have the same intensity per unit of exposure, or, with
/// [`Hypothesis::Proportionality`], the same shape at any two overall rates.
///
/// The level is exact for Poisson processes. With [trials](PointProcess::from_trials) it is exact
/// for any process, since whole trials are permuted.
///
/// # Errors
/// If the windows differ, if only one side has trials, or if an option is out of range.
///
/// ```
/// use twosample::{Options, PointProcess, ndarray::Array2};
///
/// let hours = Array2::from_shape_fn((48, 1), |(event, _)| event as f64 / 2.0);
/// let in_a_week = PointProcess::new(hours.view(), &[(0.0, 24.0)], 7.0)?;
/// let in_a_month = PointProcess::new(hours.view(), &[(0.0, 24.0)], 30.0)?;
/// assert!(twosample::compare_processes(&in_a_week, &in_a_month, &Options::default())?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_processes(
    a: &PointProcess,
    b: &PointProcess,
    options: &Options,
) -> Result<TestResult> {
    ensure!(
        a.window == b.window,
        DataError::WindowsDiffer { first: a.window.clone(), second: b.window.clone() }
    );
    ensure!(a.trials.is_some() == b.trials.is_some(), DataError::TrialsOnOneSide);
    let trials = a.trials.as_deref().zip(b.trials.as_deref());
    let choice @ (hypothesis, method) = match trials {
        Some(_) => options.choose("trials", &[(Hypothesis::Equality, &[Method::PERMUTATION])])?,
        None => options.choose(
            "point processes",
            &[
                (Hypothesis::Equality, &[Method::Relabel]),
                (Hypothesis::Proportionality, &[Method::PERMUTATION]),
            ],
        )?,
    };
    let (sizes, rule) = ([a.len(), b.len()], options.rule);
    let rows = sizes[0] + sizes[1];
    let mut listed = options.own_kernels()?;
    if listed.is_none() && trials.is_none() && rows > limits::UNASKED_ROWS {
        listed = Some(family::for_large_processes(a.window.len())?);
    } else {
        options.require_quick(rows, method)?;
    }
    listed
        .as_ref()
        .map_or_else(|| check_pairwise_rows(rows), |list| list.check_rows(rows, rule))?;
    options.require_unpaired("point processes")?;
    let listed = listed.map(|list| list.on_window(&a.window));

    options.run_test(false, |run| {
        let parts = [(NAMES[0], &a.points.reborrow()), (NAMES[1], &b.points.reborrow())];
        let pooled = PooledRows::new(&parts, Takes::FiniteNumbers, run)?;
        let (model, design, units) = match trials {
            Some((a, b)) => {
                (Model::Trials, Design::independent([a.len(), b.len()]), whole_trials(a, b, run)?)
            }
            None => (Model::Processes, Design::independent(sizes), Units::default()),
        };
        let subject = Subject::new(model, choice, &design);
        let compares_shapes = hypothesis == Hypothesis::Proportionality;
        let explained = |mut result: TestResult| {
            if result.reject && options.kernels.is_none() {
                let of_points = units.of_rows.as_deref();
                let narrator = Narrator {
                    pooled: &pooled,
                    window: &a.window,
                    sizes,
                    exposures: (!compares_shapes).then_some([a.exposure, b.exposure]),
                    trials: of_points.map(|of_points| Trials { sides: design.sizes(), of_points }),
                    names: options.side_names(),
                };
                result.findings = narrator.findings(rule.alpha, run)?;
            }
            Ok(result)
        };
        if compares_shapes && sizes[0].min(sizes[1]) >= 2 {
            // Given their number, a process's points are a sample of its shape.
            let test = samples::Test { pooled: &pooled, own: listed.as_ref(), rule };
            return explained(test.run(&design, &[], subject, run)?);
        }

        let mut coin = None;
        let list = listed.unwrap_or_else(|| family::for_processes().on_window(&a.window));
        let null: Box<dyn Resampler> = if trials.is_some() {
            Box::new(Permutation::new(design.strata(), list.len(), rule)?)
        } else if compares_shapes {
            // Fewer than two points say nothing about a shape.
            Box::new(Permutation::vacuous(design.strata()))
        } else {
            let relabelling = Relabelling::new(sizes, [a.exposure, b.exposure], list.len(), rule)?;
            coin = Some(relabelling.chances()[0]);
            Box::new(relabelling)
        };
        let views = Views::new(&pooled, &list.scalings(), run)?;
        let kernels = list.fit(&views, Summing::labels(&units, null.count()), run.part(SET_UP))?;
        let mut members = Family::of_kernels(kernels, &units);
        if options.kernels.is_none() && !compares_shapes {
            let law = Null { units: &units, strata: design.strata(), coin };
            if let Some(bursts) =
                bursts(&rounding::without_rounding(&pooled, run)?.points, &a.window, law, run)?
            {
                members.add(bursts, family::BURST_SHARE);
            }
        }
        explained(drive(&members, &[&*null], subject, rule.alpha, run.part(1.0 - SET_UP))?)
    })
}

/// Each trial as one unit, from the number of points in each.
fn whole_trials(a: &[usize], b: &[usize], run: Run) -> Result<Units> {
    let counts = a.iter().chain(b).enumerate();
    let of_rows = counts.flat_map(|(trial, &count)| std::iter::repeat_n(trial, count));
    Ok(Units { of_rows: Some(memory::collect("the trials", of_rows, run)?), ..Units::default() })
}
