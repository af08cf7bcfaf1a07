//! How much two samples differ.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::one_kernel::OneKernel;
use crate::data::Points;
use crate::design::random_signs;
use crate::encode::transforms;
use crate::engine::Sources;
use crate::error::{DataError, ensure};
use crate::exec::{Run, memory};
use crate::kernels::{Formulas, check_finite};
use crate::order::shuffle;
use crate::tuning::mmd::{ALL_PAIRS, LEAST_PART_ROWS};
use crate::{Kernel, Options, Result, Sample, Scaling};

/// Processor cycles for one part, at the least.
const CYCLES_PER_PART: f64 = 1e7;
/// The rows of each side that it takes to estimate the variance of the degenerate term.
const LEAST_ROWS_FOR_NOISE: usize = 4;
const WHAT: &str = "the parts of the samples";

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
    /// The kernel, with its bandwidth resolved, and [carrying](Kernel::scaled) its scaling unless
    /// that is raw.
    pub kernel: Kernel,
    /// The columns that the kernel saw.
    pub scaling: Scaling,
    /// The names of the columns that played no part, because too few of their categories repeat.
    pub not_compared: Vec<String>,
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
    options.run(|run| {
        let OneKernel { mut points, formula: kernel, reported, views, view } =
            OneKernel::new(a, b, "mmd", options, run)?;
        if kernel == Kernel::Linear {
            points = Arc::new(transforms::centred(&points, run)?);
        }
        let n1 = a.rows.nrows();
        let first = memory::collect(WHAT, 0..n1, run)?;
        let second = memory::collect(WHAT, n1..points.len(), run)?;
        let parts = Parts::deal([first, second], run)?;
        let moments = parts.mean_moments(&points, &kernel, run)?;
        let variance = Variance::new(&moments, &parts, n1, run)?;

        let statistic = moments.unbiased;
        let standard_error = (variance.linear + variance.degenerate).sqrt();
        check_finite(&kernel, &[statistic, standard_error])?;
        ensure!(
            standard_error > 0.0 || !(f64::MIN_POSITIVE..1e-150).contains(&statistic.abs()),
            DataError::VarianceUnderflows { kernel: kernel.to_string() }
        );
        let z = normal_quantile(options.rule.alpha / 2.0);
        let below = z * standard_error;
        let above = variance.margin_above(statistic, z).max(below);
        let confidence_interval = (statistic - below, statistic + above);
        check_finite(&kernel, &[confidence_interval.1])?;
        Ok(Estimate {
            statistic,
            standard_error,
            confidence_interval,
            kernel: reported,
            scaling: view.scaling,
            not_compared: views.not_compared(run)?,
        })
    })
}

/// The variance of the estimate, in the two terms of a U-statistic's.
struct Variance {
    /// From the spread of the witness over the rows. It vanishes if the distributions are equal.
    linear: f64,
    /// From the pairs of rows.
    degenerate: f64,
    /// How fast the linear term grows with the true MMD².
    slope: f64,
}

impl Variance {
    /// The first `n1` rows are the first side's.
    fn new(moments: &Moments, parts: &Parts, n1: usize, run: Run) -> Result<Self> {
        let Moments { unbiased, bias, noise, witness } = moments;
        // A small side may by chance lack the rare values that make most of its variance.
        let degenerate = parts.averaged(noise).max(parts.averaged(&parts.pooled(noise)));

        let (mut linear, mut slope) = (0.0, 0.0);
        for (side, own) in [&witness[..n1], &witness[n1..]].into_iter().enumerate() {
            let visits = (parts.rows.len() / parts.blocks[side]) as f64;
            let mean_witness = own.iter().map(|value| value / visits);
            let variance = 4.0 * sample_variance(mean_witness, run)? / own.len() as f64;
            linear += variance;
            // That variance grows with the witness's squared norm, which is the MMD² plus this.
            let excess = bias[side] + bias[1 - side] / visits;
            if excess > 0.0 {
                slope += variance / (unbiased.max(0.0) + excess);
            }
        }
        Ok(Self { linear, degenerate, slope })
    }

    /// How far above the `statistic` the interval reaches.
    ///
    /// The variance grows with the true value, so a low estimate understates its own error. As in
    /// Wilson's interval, the upper end θ solves (θ - statistic)² = z² (degenerate + slope θ).
    fn margin_above(&self, statistic: f64, z: f64) -> f64 {
        let half = z * z * self.slope / 2.0;
        let at_statistic = self.degenerate + self.slope * statistic.max(0.0);
        half + (half * half + z * z * at_statistic).sqrt()
    }
}

/// The unbiased variance, by Welford's updates.
fn sample_variance(values: impl Iterator<Item = f64>, run: Run) -> Result<f64> {
    let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
    let mut pace = run.pace();
    for value in values {
        pace.advance(1)?;
        count += 1.0;
        let gap = value - mean;
        mean += gap / count;
        squares = (value - mean).mul_add(gap, squares);
    }
    Ok(squares / (count - 1.0))
}

/// The rows of each side.
type Sides = [Vec<usize>; 2];

/// The sets of rows within which pairs are used. Each has one block of each side.
struct Parts {
    rows: Vec<Sides>,
    /// How many blocks each side has.
    blocks: [usize; 2],
}

impl Parts {
    /// Each block of the larger side is in one part, and those of the smaller side take turns.
    fn deal(mut sides: Sides, run: Run) -> Result<Self> {
        let fewer = sides[0].len().min(sides[1].len());
        let more = sides[0].len().max(sides[1].len());
        if more <= ALL_PAIRS {
            return Ok(Self { rows: vec![sides], blocks: [1, 1] });
        }
        for (side, stream) in sides.iter_mut().zip(1..) {
            shuffle(side, &mut run.rng(stream), run)?;
        }

        let block_size = (ALL_PAIRS * ALL_PAIRS / more).max(LEAST_PART_ROWS);
        let smaller_blocks = (fewer / block_size).max(1);
        let turns = (more / block_size / smaller_blocks).max(1);
        let count = turns * smaller_blocks;
        let blocks =
            sides.each_ref().map(|side| if side.len() == more { count } else { smaller_blocks });

        let block = |side: usize, part: usize| {
            let start = part % blocks[side];
            let rows = sides[side][start..].iter().step_by(blocks[side]);
            memory::collect(WHAT, rows.copied(), run)
        };
        let mut rows = memory::with_capacity(WHAT, count, run)?;
        for part in 0..count {
            rows.push([block(0, part)?, block(1, part)?]);
        }
        Ok(Self { rows, blocks })
    }

    /// The variance of the degenerate term, from its `noise` in one part.
    fn averaged(&self, noise: &Array2<f64>) -> f64 {
        // A block of the smaller side serves in many parts, so its noise averages out less.
        let blocks = |s: usize, t: usize| self.blocks[s].max(self.blocks[t]) as f64;
        noise.indexed_iter().map(|((s, t), noise)| noise / blocks(s, t)).sum()
    }

    /// What that `noise` would be if both sides had their pooled covariance, as in Student's test.
    ///
    /// Each entry is the inner product of two sides' covariances, over their number of pairs.
    fn pooled(&self, noise: &Array2<f64>) -> Array2<f64> {
        let sizes = self.rows[0].each_ref().map(Vec::len);
        if sizes.iter().any(|&size| size < LEAST_ROWS_FOR_NOISE) {
            return noise.clone();
        }
        let pairs = Array2::from_shape_fn((2, 2), |(s, t)| {
            (sizes[s] * (sizes[t] - usize::from(s == t))) as f64
        });
        let rows = Array1::from_shape_fn(2, |side| (sizes[side] * self.blocks[side]) as f64);
        let shares = &rows / rows.sum();
        shares.dot(&(noise * &pairs).dot(&shares)) / pairs
    }

    /// The mean over the parts, except that a row's witness is the sum over the parts that hold it.
    fn mean_moments(&self, points: &Points, kernel: &Kernel, run: Run) -> Result<Moments> {
        let mut mean = Moments {
            unbiased: 0.0,
            bias: Array1::zeros(2),
            noise: Array2::zeros((2, 2)),
            witness: memory::zeros("the witness", points.len(), run)?,
        };
        let count = self.rows.len();
        let share = 1.0 / count as f64;
        // A single part reports its own progress. Several are counted as they finish.
        let (across, within) = if count == 1 {
            (run.part(0.0), run.part(1.0))
        } else {
            (run.part(1.0), run.part(0.0))
        };
        across.fold(
            count,
            CYCLES_PER_PART * count as f64,
            || (),
            |(), index| one_part(points, &self.rows[index], kernel, within),
            |index, part| {
                mean.unbiased += share * part.unbiased;
                mean.bias.scaled_add(share, &part.bias);
                mean.noise.scaled_add(share, &part.noise);
                for (&row, value) in self.rows[index].iter().flatten().zip(part.witness) {
                    mean.witness[row] += value;
                }
                Ok(())
            },
        )?;
        Ok(mean)
    }
}

/// What one part of the rows says, or all of them together.
struct Moments {
    unbiased: f64,
    /// What each side adds to the plug-in estimate beyond that.
    bias: Array1<f64>,
    /// The variance of the statistic's degenerate term, from each pair of sides.
    noise: Array2<f64>,
    /// The witness function at each of the rows.
    witness: Vec<f64>,
}

fn one_part(points: &Points, rows: &Sides, kernel: &Kernel, run: Run) -> Result<Moments> {
    let (sources, points) = Sources::gather(points, rows, run)?;
    let points = Arc::new(points);
    let pairwise = Formulas::new(&points, &points).pairwise(kernel, run)?;
    let margins = sources.margins(&[&pairwise], run.part(0.5))?;
    let products = sources.products(&margins[0], true);
    let noise = if rows.iter().all(|rows| rows.len() >= LEAST_ROWS_FOR_NOISE) {
        let signs = random_signs(sources.rows(), 1, run)?;
        let fluctuations = sources.fluctuations(&[&pairwise], &margins, &signs, run.part(0.5))?;
        2.0 * &fluctuations[0].variances
    } else {
        // Too few rows to estimate it, so allow for as much as the kernel's own size.
        products.pow2()
    };
    let witness = (sources.means(&margins[0], 0) - sources.means(&margins[0], 1)).to_vec();
    let unbiased = products[(0, 0)] + products[(1, 1)] - 2.0 * products[(0, 1)];
    let bias = (sources.products(&margins[0], false) - products).into_diag();
    Ok(Moments { unbiased, bias, noise, witness })
}

/// The `z` that a standard normal exceeds with this chance.
fn normal_quantile(chance: f64) -> f64 {
    /// The chance of exceeding this is 0 in float64.
    const HIGHEST: f64 = 40.0;
    const BISECTIONS: usize = 64;
    let (mut low, mut high) = (0.0, HIGHEST);
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        let tail = libm::erfc(middle / 2f64.sqrt()) / 2.0;
        if tail > chance {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
