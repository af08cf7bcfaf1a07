//! Jumps of the curve along one input, which a smoother blurs.

use ndarray::{Array1, Axis};

use super::{Block, Leftovers, Ordered, noise_variance, threshold};
use crate::Result;
use crate::exec::Run;
use crate::models::regression::smoother::Smoother;
use crate::tuning::missed::LEAST_ROWS_BESIDE_JUMP;

/// A step of which the smoother leaves less than this share is fitted already.
const FITTED: f64 = 1e-4;

/// A step for each input whose best one stands out.
pub(super) fn find(leftovers: &Leftovers, inputs: &[Ordered], run: Run) -> Result<Vec<Block>> {
    let noise = noise_variance(leftovers.residuals, &leftovers.weights());
    let least_gain = noise * threshold(inputs.len() * leftovers.residuals.len());
    let constant = fitted_constant(leftovers.smoother, run)?;
    let mut steps = Vec::new();
    for input in inputs {
        let (gain, cut) = best_step(leftovers, input, &constant, run)?;
        if gain > least_gain {
            let step: Array1<f64> =
                input.values.iter().map(|&x| f64::from(x > cut) - 0.5).collect();
            steps.push(step.insert_axis(Axis(1)));
        }
    }
    Ok(steps)
}

/// The coordinates of a constant in the smoother's basis.
fn fitted_constant(smoother: &Smoother, run: Run) -> Result<Array1<f64>> {
    let mut sums = Array1::zeros(smoother.basis.ncols());
    let mut pace = run.pace();
    for (features, noise) in smoother.basis.rows().into_iter().zip(&smoother.noise) {
        pace.advance(features.len())?;
        sums.scaled_add(noise.recip(), &features);
    }
    Ok(sums)
}

/// The most that a step would take from the squared residuals, and the last value before it.
///
/// That is its squared product with them, over what the smoother leaves of its squared norm.
/// Running sums give both for every step in one pass.
fn best_step(
    leftovers: &Leftovers,
    input: &Ordered,
    constant: &Array1<f64>,
    run: Run,
) -> Result<(f64, f64)> {
    let Leftovers { smoother, residuals, .. } = leftovers;
    let weights = leftovers.weights();
    let (all_weight, all_product) = (weights.sum(), residuals.dot(&weights));

    let (mut rows, mut weight, mut product) = (0, 0.0, 0.0);
    let mut fitted = Array1::<f64>::zeros(constant.len());
    let mut best = (0.0, 0.0);
    let mut pace = run.pace();
    for tied in input.sorted.chunk_by(|a, b| a.0 == b.0) {
        for row in tied.iter().map(|&(_, row)| row as usize) {
            pace.advance(fitted.len())?;
            // Each row gives up its share of the totals, which centres the step.
            let share = weights[row] / all_weight;
            weight += weights[row];
            product += weights[row] * residuals[row] - share * all_product;
            fitted.scaled_add(smoother.noise[row].recip(), &smoother.basis.row(row));
            fitted.scaled_add(-share, constant);
        }
        rows += tied.len();
        let norm = weight * (1.0 - weight / all_weight);
        let left = norm - fitted.dot(&fitted);
        let is_inside = rows.min(residuals.len() - rows) >= LEAST_ROWS_BESIDE_JUMP;
        if is_inside && left > FITTED * norm && product * product / left > best.0 {
            best = (product * product / left, input.values[tied[0].1 as usize]);
        }
    }
    Ok(best)
}
