//! From a table of statistics to a decision. This step sees nothing but the table.

mod adjusting;
mod aggregate;
mod blocks;
pub(crate) mod harmonic;
mod ranking;
mod weights;

pub(crate) use adjusting::{benjamini_hochberg, holm};
pub(crate) use aggregate::{Decision, decide};
pub use blocks::{permutation_quantile, u_alpha};
pub(crate) use ranking::Masses;
pub(crate) use weights::normalise_weights;

use crate::Result;
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};

/// An error of summing below this share of the tolerance for ties is too small to matter.
const NEGLIGIBLE_ERROR: f64 = 1.0 / 16.0;

/// Decides as float64 would on a table that may be summed in float32.
///
/// Wherever values are too close to call, `recompute(kernels, resamples)` gives those rows and
/// columns of the table in float64. On continuous data that is seldom needed.
pub(crate) fn decide_exactly(
    table: &mut [Scores],
    weights: &[f64],
    masses: Masses,
    alpha: f64,
    run: Run,
    recompute: impl Fn(&[usize], &[usize]) -> Result<Vec<Scores>>,
) -> Result<Decision> {
    let count = table[0].values.len();
    // For each kernel, whether each resample was recomputed. The observed one never needs to be.
    let mut settled = memory::zeros::<bool>(STATISTICS, table.len() * count, run)?;
    loop {
        let decision = decide(table, weights, masses, alpha, run)?;
        let mut kernels = Vec::new();
        let mut close = memory::zeros::<bool>(STATISTICS, count, run)?;
        for (m, (scores, verdict)) in table.iter().zip(&decision.kernels).enumerate() {
            let settled = &settled[m * count..][..count];
            if mark_close_calls(scores, verdict.cuts, settled, &mut close, run)? {
                kernels.push(m);
            }
        }
        if kernels.is_empty() {
            return Ok(decision);
        }

        let resamples = memory::collect(STATISTICS, (1..count).filter(|&b| close[b]), run)?;
        for (&m, exact) in kernels.iter().zip(recompute(&kernels, &resamples)?) {
            for (&b, value) in resamples.iter().zip(exact.values) {
                table[m].values[b] = value;
                settled[m * count + b] = true;
            }
        }
    }
}

/// Marks as `close` the resamples around each of one kernel's cuts where their order is in doubt.
/// Returns whether there was such a cut.
fn mark_close_calls(
    scores: &Scores,
    cuts: [f64; 3],
    settled: &[bool],
    close: &mut [bool],
    run: Run,
) -> Result<bool> {
    if scores.error <= NEGLIGIBLE_ERROR * scores.tolerance {
        return Ok(false);
    }
    let margin = 2.0 * scores.error + scores.tolerance;
    let mut in_doubt = false;
    for cut in cuts {
        run.check()?;
        let within = |margin: f64| {
            (0..scores.values.len()).filter(move |&b| (scores.values[b] - cut).abs() <= margin)
        };
        let is_crowded = within(margin).count() > 1;
        if is_crowded && within(margin).any(|b| b > 0 && !settled[b]) {
            in_doubt = true;
            // Recomputing moves the cut a little, so take its next neighbours too.
            for b in within(2.0 * margin) {
                close[b] = true;
            }
        }
    }
    Ok(in_doubt)
}
