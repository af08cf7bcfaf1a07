//! Bandwidths chosen from the distances between pooled rows.

use super::Formulas;

use crate::engine::{Metric, positive_quantiles};
use crate::error::ensure;
use crate::pool::Points;
use crate::run::Run;
use crate::{Bandwidth, Kernel, Result};

/// The number of bandwidths in a [`Bandwidth::Grid`].
pub(crate) const GRID_SIZE: usize = 8;

/// The kernels that `kernel` stands for once its bandwidth is a number.
pub(super) fn resolve(kernel: &Kernel, formulas: &mut Formulas, run: Run) -> Result<Vec<Kernel>> {
    let bandwidths = match kernel.bandwidth() {
        Some(Bandwidth::Median) => distance_quantiles(kernel, formulas, &[0.5], run)?,
        Some(Bandwidth::Grid) => {
            let ends = distance_quantiles(kernel, formulas, &[0.01, 0.95], run)?;
            grid(kernel, formulas.points().columns(), [ends[0], ends[1]])
        }
        _ => return Ok(vec![kernel.clone()]),
    };
    ensure!(
        bandwidths.iter().all(|bandwidth| bandwidth.is_normal()),
        InvalidData,
        "the distances between rows are outside the range of float64; rescale the data"
    );
    Ok(bandwidths.into_iter().map(|bandwidth| kernel.with_bandwidth(bandwidth.into())).collect())
}

/// Geometric steps between the 1% and the 95% quantile of the distances, widened where the kernel
/// or the dimension calls for it.
fn grid(kernel: &Kernel, columns: usize, [low, high]: [f64; 2]) -> Vec<f64> {
    // In high dimension even the nearest rows are far apart, and a narrower kernel still sees them.
    let low = if columns > 2 { low / 4.0 } else { low };
    let high = if matches!(kernel, Kernel::Laplace(_)) { 2.0 * high } else { high };
    let step = (high.ln() - low.ln()).max(4f64.ln()) / (GRID_SIZE - 1) as f64;
    (0..GRID_SIZE).rev().map(|k| high * (-step * k as f64).exp()).collect()
}

/// Quantiles of the positive distances, interpolated linearly. If all rows are equal, any
/// bandwidth does as well as another, and each quantile is 1.
fn distance_quantiles(
    kernel: &Kernel,
    formulas: &mut Formulas,
    shares: &[f64],
    run: Run,
) -> Result<Vec<f64>> {
    let manhattan = matches!(kernel, Kernel::Laplace(_));
    let (squared, unit) = squared_metric(formulas.points());
    let metric = if manhattan { Metric::Manhattan } else { squared };
    let length = |value: f64| if manhattan { value } else { value.sqrt() * unit };
    let quantiles = positive_quantiles(&formulas.distances(metric, true), shares, run)?;
    let interpolate = |([low, high], weight): ([f64; 2], f64)| {
        length(low) + weight * (length(high) - length(low))
    };
    Ok(quantiles
        .map_or(vec![1.0; shares.len()], |found| found.into_iter().map(interpolate).collect()))
}

/// The squared Euclidean metric, in a unit at which typical squares neither overflow nor vanish.
/// The unit is a power of two, so it changes no digit.
pub(super) fn squared_metric(points: &Points) -> (Metric, f64) {
    let gap = |row: usize| {
        let differences =
            (0..points.columns()).map(|k| (points.get(row, k) - points.get(row - 1, k)).abs());
        differences.fold(0.0, f64::max)
    };
    let mut gaps: Vec<f64> =
        (1..points.len()).map(gap).filter(|&gap| gap > 0.0).take(101).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    match gaps.get(gaps.len() / 2) {
        Some(gap) if !is_moderate(*gap) => {
            let unit = gap.log2().floor().clamp(-1000.0, 1000.0).exp2();
            (Metric::WeightedSquared(vec![unit.recip(); points.columns()]), unit)
        }
        _ => (Metric::SquaredEuclidean, 1.0),
    }
}

/// Whether lengths of about this size can be squared with room to spare.
pub(super) fn is_moderate(length: f64) -> bool {
    (1e-100..1e100).contains(&length)
}
