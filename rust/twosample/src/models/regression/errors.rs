//! The errors in `y` whose signs the wild bootstrap flips.

use ndarray::Array1;

use super::fits::{Fit, Fits};
use super::spans::Spans;
use crate::Result;
use crate::design::Design;
use crate::exec::Run;
use crate::tuning::wild::{LEAST_VARIANCE_LEFT, MOST_SKEW_ALLOWANCE, SKEW_ALLOWANCE};

/// The residuals, enlarged for what the fit took from them and for what flipping cannot imitate.
pub(super) fn estimate(
    fits: &Fits,
    design: &Design,
    clusters: &Spans,
    run: Run,
) -> Result<Array1<f64>> {
    let errors = restored(&fits.y, design, clusters, run)?;
    Ok(errors * skew_allowance(&clusters.sums(fits.marks().view())))
}

/// The residuals, corrected for leverage.
///
/// A group has far more pull on the fit than any of its rows, so its mean has its own correction.
fn restored(fit: &Fit, design: &Design, clusters: &Spans, run: Run) -> Result<Array1<f64>> {
    let deviations = |spans: &Spans| -> Result<Array1<f64>> {
        let left = fit.smoother.variance_left(spans, clusters, run)?;
        Ok(left.mapv(|left| left.max(LEAST_VARIANCE_LEFT).sqrt()))
    };
    let of_rows = deviations(&Spans::of_rows(fit.residuals.len(), run)?)?;
    if !design.is_grouped() {
        return Ok(&fit.residuals / of_rows);
    }
    let groups = Spans::of_units(design, run)?;
    let (means, of_groups) = (groups.means(fit.residuals.view()), deviations(&groups)?);
    let error = |(row, group): (usize, usize)| {
        (fit.residuals[row] - means[group]) / of_rows[row] + means[group] / of_groups[group]
    };
    Ok(groups.of_each_row(run)?.into_iter().enumerate().map(error).collect())
}

/// The factor on the errors that allows for skewed `marks`, one for each cluster.
///
/// Flipped signs make the noise symmetric. But a sample that has too little of a long tail has both
/// a sum away from that tail and too small a spread. So the errors grow if the sum lies that way.
fn skew_allowance(marks: &Array1<f64>) -> f64 {
    let Some(scaled) = of_unit_norm(marks) else { return 1.0 };
    let Some(centred) = of_unit_norm(&(&scaled - scaled.sum() / scaled.len() as f64)) else {
        return 1.0;
    };
    let skewness_of_sum = centred.powi(3).sum();
    // The sign of the sum, but passing smoothly through 0 within one standard error.
    let direction = scaled.sum().clamp(-1.0, 1.0);
    let against = (-direction * skewness_of_sum).max(0.0);
    (1.0 + SKEW_ALLOWANCE * against * against).min(MOST_SKEW_ALLOWANCE)
}

/// The values over their norm, unless that is 0.
fn of_unit_norm(values: &Array1<f64>) -> Option<Array1<f64>> {
    let norm = values.dot(values).sqrt();
    (norm > 0.0).then(|| values / norm)
}
