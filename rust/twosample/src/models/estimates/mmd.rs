//! How much two samples differ.

use std::sync::Arc;

use ndarray::{Array1, s};
use rand::seq::SliceRandom;

use super::{ALL_PAIRS, Seen};
use crate::engine::Sources;
use crate::error::ensure;
use crate::kernels::{Formulas, check_finite};
use crate::marks::{Plan, relabel};
use crate::pool::{Points, scaling};
use crate::run::Run;
use crate::{Kernel, Options, Result, Sample, Scaling};

/// Rows in a part, at the least, beyond that.
const PART: usize = 512;

/// An estimate of the squared maximum mean discrepancy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The unbiased MMD², which may be negative.
    pub statistic: f64,
    /// Its standard error, which errs on the large side when the samples hardly differ.
    pub standard_error: f64,
    /// `(low, high)`. Its coverage is approximate.
    pub confidence_interval: (f64, f64),
    /// The kernel, with its bandwidth resolved.
    pub kernel: Kernel,
    /// The columns that the kernel saw.
    pub scaling: Scaling,
}

/// Estimates how much two samples differ, with a confidence interval at level `1 - alpha`.
///
/// `options` may name one kernel; the default is the median Gaussian on standardised columns. Above
/// 10,000 rows a side, the rows are dealt into parts and only pairs within a part are used. That
/// is still unbiased, takes linear time, and depends on the seed.
///
/// # Errors
/// As for [`compare_samples`](crate::compare_samples), and if there are groups, strata or a grid.
///
/// ```
/// use twosample::{Options, ndarray::Array2};
///
/// let x = Array2::from_shape_fn((100, 1), |(row, _)| (row as f64).sin());
/// let estimate = twosample::mmd(x.view(), (&x + 1.0).view(), &Options::default())?;
/// assert!(estimate.confidence_interval.0 > 0.0);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn mmd<'a, 'b>(
    a: impl Into<Sample<'a>>,
    b: impl Into<Sample<'b>>,
    options: &Options,
) -> Result<Estimate> {
    estimate(&a.into(), &b.into(), options)
}

fn estimate(a: &Sample, b: &Sample, options: &Options) -> Result<Estimate> {
    Run::start(options, |run| {
        let Seen { mut points, kernel, scaling, .. } = Seen::new(a, b, "mmd", run)?;
        if kernel == Kernel::Linear {
            points =
                Arc::new(scaling::transformed(&points, run, |_, values| scaling::centre(values))?);
        }
        let (n1, rows) = (a.rows.nrows(), points.len());
        let parts = parts([(0..n1).collect(), (n1..rows).collect()], run);
        let (mut statistic, mut degenerate, mut bias) = (0.0, 0.0, 0.0);
        let (mut witness, mut visits) = (Array1::<f64>::zeros(rows), Array1::<f64>::zeros(rows));
        let (share, each) = (1.0 / parts.len() as f64, run.part(f64::from(parts.len() == 1)));
        run.part(f64::from(parts.len() > 1)).fold(
            parts.len(),
            1e7 * parts.len() as f64,
            || (),
            |(), part| one_part(&points, &parts[part], &kernel, each),
            |part, Part { unbiased, plug_in, noise, witness: values }| {
                statistic += share * unbiased;
                bias += share * share * (plug_in - unbiased);
                degenerate += share * share * noise;
                for (&row, value) in parts[part].iter().flatten().zip(values) {
                    witness[row] += value;
                    visits[row] += 1.0;
                }
            },
        )?;
        witness /= &visits;
        let linear: f64 = [s![..n1], s![n1..]]
            .map(|side| witness.slice(side))
            .iter()
            .map(|side| 4.0 * side.var(1.0) / side.len() as f64)
            .sum();
        let standard_error = (linear + degenerate).sqrt();
        check_finite(&kernel, &[statistic, standard_error])?;
        ensure!(
            standard_error > 0.0 || !(f64::MIN_POSITIVE..1e-150).contains(&statistic.abs()),
            InvalidData,
            "the values of {kernel} are too small to square in float64; rescale the data or choose another kernel"
        );
        let z = normal_quantile(options.alpha / 2.0);
        // The variance grows with the true value, so a low estimate understates its own error. As in
        // Wilson's interval, the upper end θ solves (θ - statistic)² = z² (degenerate + slope θ).
        let slope = if bias > 0.0 { linear / (statistic.max(0.0) + bias) } else { 0.0 };
        let half = z * z * slope / 2.0;
        let above = half + (half * half + z * z * (degenerate + slope * statistic.max(0.0))).sqrt();
        let confidence_interval =
            (statistic - z * standard_error, statistic + above.max(z * standard_error));
        check_finite(&kernel, &[confidence_interval.1])?;
        Ok(Estimate { statistic, standard_error, confidence_interval, kernel, scaling })
    })
}

/// Deals each side into blocks, and joins each block of the larger side with one of the smaller.
fn parts(mut sides: [Vec<usize>; 2], run: Run) -> Vec<[Vec<usize>; 2]> {
    let (fewer, more) = (sides[0].len().min(sides[1].len()), sides[0].len().max(sides[1].len()));
    if more <= ALL_PAIRS {
        return vec![sides];
    }
    sides.iter_mut().zip(1..).for_each(|(side, stream)| side.shuffle(&mut run.rng(stream)));
    let size = (ALL_PAIRS * ALL_PAIRS / more).max(PART);
    let blocks = (fewer / size).max(1);
    let count = (more / size / blocks).max(1) * blocks;
    let block = |side: &Vec<usize>, part: usize| {
        let blocks = if side.len() == more { count } else { blocks };
        side.iter().copied().skip(part % blocks).step_by(blocks).collect()
    };
    (0..count).map(|part| sides.each_ref().map(|side| block(side, part))).collect()
}

/// What one part of the rows says.
struct Part {
    unbiased: f64,
    plug_in: f64,
    /// The variance of the statistic's degenerate term.
    noise: f64,
    /// The witness function at each of the rows.
    witness: Vec<f64>,
}

fn one_part(points: &Points, rows: &[Vec<usize>; 2], kernel: &Kernel, run: Run) -> Result<Part> {
    let (sources, points) = Sources::gather(points, rows, run)?;
    let points = Arc::new(points);
    let pairwise = Formulas::new(&points, &points).pairwise(kernel, run)?;
    let margins = sources.margins(&[&pairwise], run.part(0.5))?;
    let products = sources.products(&margins[0], true);
    let noise = if rows.iter().all(|rows| rows.len() >= 4) {
        let signs = relabel::tossed(
            [0, sources.rows()],
            0.5,
            [-1.0, 1.0],
            Plan { resamples: 1, enumerated: false },
            run,
        )?;
        2.0 * sources.fluctuations(&[&pairwise], &margins, &signs, run.part(0.5))?[0]
            .variances
            .sum()
    } else {
        // Too few rows to estimate it, so allow for as much as the kernel's own size.
        products.pow2().sum()
    };
    let witness = (sources.means(&margins[0], 0) - sources.means(&margins[0], 1)).to_vec();
    let [unbiased, plug_in] = [products, sources.products(&margins[0], false)]
        .map(|p| p[(0, 0)] + p[(1, 1)] - 2.0 * p[(0, 1)]);
    Ok(Part { unbiased, plug_in, noise, witness })
}

/// The `z` that a standard normal exceeds with this chance.
fn normal_quantile(chance: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match (low + high) / 2.0 {
        middle if libm::erfc(middle / 2f64.sqrt()) / 2.0 > chance => (middle, high),
        middle => (low, middle),
    };
    (0..64).fold((0.0, 40.0), halve).0
}
