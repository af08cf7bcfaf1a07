//! The wild bootstrap: does what the inputs leave unexplained of `y` go with what they leave
//! unexplained of the label?
//!
//! The marks are products of the two residuals, so a false alarm needs both smoothers to be wrong
//! in the same place. Each residual is resampled in turn, and the larger p-value stands.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rand::seq::SliceRandom;
use rand::{Rng, rngs::ChaCha8Rng};

use super::smoother::Dictionary;
use crate::decision::{Masses, decide};
use crate::engine::{Forms, real_forms};
use crate::error::ensure;
use crate::kernels::{Member, check_finite};
use crate::marks::Plan;
use crate::pool::scaling;
use crate::result::Design;
use crate::run::Run;
use crate::{Resamples, Result, TestResult};

/// The number of resamples, or an error before any work is done.
pub(super) fn plan(rows: usize, kernels: usize, run: Run) -> Result<Plan> {
    ensure!(
        run.options().resamples != Resamples::All,
        InvalidOption,
        "the wild bootstrap cannot be enumerated; give a finite n_resamples or use method \"permutation\""
    );
    Plan::new(run.options(), rows, kernels, f64::INFINITY)
}

pub(super) fn test(
    design: Design,
    members: &[Member],
    mut dictionary: Dictionary,
    y: ArrayView1<f64>,
    plan: Plan,
    run: Run,
) -> Result<TestResult> {
    let ([n1, n2], rows) = (design.sizes, y.len());
    let sides = Array1::from_shape_fn(rows, |row| f64::from(row < n1));
    let mut labels = dictionary.residuals(sides.view(), run)?;
    // Where the inputs help to tell the sides apart, a jump of the curve at their border would pass
    // for a difference, and both smoothers would blur it alike. So let the curve jump there.
    if labels.var(0.0) < 0.8 * sides.var(0.0) {
        let chances = &sides - &labels;
        let (low, high) = scaling::range(chances.as_slice().expect("it is contiguous"));
        let region = chances.mapv(|chance| f64::from(chance > (low + high) / 2.0));
        if region == sides {
            // The inputs do not overlap, so there is nowhere to compare the curves.
            labels.fill(0.0);
        }
        dictionary.push((region - 0.5).insert_axis(Axis(1)));
    }
    // With equal designs, these are then the marks 1 / n1 and -1 / n2 of the MMD.
    labels *= rows as f64 / (n1 * n2) as f64;

    let noise = noise_by_side(dictionary.residuals(y, run)?.view(), n1);
    let smoother = dictionary.weighted(noise, run)?.tune(y, run)?;
    let residuals = smoother.residuals(y);
    let errors = &residuals / smoother.variance_left(run)?.mapv(|left| left.max(0.1).sqrt());

    let observed = &residuals * &labels;
    let flipped = table(members, &observed, plan, run.part(0.6).branch(0), |rng, marks| {
        for mut marks in marks.rows_mut() {
            let marks = marks.as_slice_mut().expect("rows are contiguous");
            for (marks, errors) in
                marks.chunks_mut(64).zip(errors.as_slice().expect("it is contiguous").chunks(64))
            {
                let signs = rng.next_u64();
                for (bit, (mark, error)) in marks.iter_mut().zip(errors).enumerate() {
                    *mark = f64::from_bits(error.to_bits() ^ signs >> bit << 63);
                }
            }
        }
        smoother.subtract_fit(marks);
        *marks *= &labels;
    })?;
    let shuffled = table(members, &observed, plan, run.part(0.4).branch(1), |rng, marks| {
        marks.assign(&labels);
        for mut marks in marks.rows_mut() {
            marks.as_slice_mut().expect("rows are contiguous").shuffle(rng);
        }
        *marks *= &residuals;
    })?;

    let weights: Vec<f64> = members.iter().map(|member| member.weight).collect();
    let result = |table: Vec<Forms>| {
        let decision = decide(&table, &weights, Masses(None), run.options().alpha, run)?;
        Ok(TestResult::new(design, members, table, &decision, false, run))
    };
    let (flipped, shuffled) = (result(flipped)?, result(shuffled)?);
    let smallest_pvalue = flipped.smallest_pvalue.max(shuffled.smallest_pvalue);
    Ok(TestResult {
        smallest_pvalue,
        ..if shuffled.pvalue > flipped.pvalue { shuffled } else { flipped }
    })
}

/// The noise of each row's side, as a share of the pooled noise.
fn noise_by_side(residuals: ArrayView1<f64>, n1: usize) -> Array1<f64> {
    let pooled = residuals.std(0.0).max(f64::MIN_POSITIVE);
    // A side that looks noiseless may only have been lucky, and must not outweigh the other wholly.
    let noise = [s![..n1], s![n1..]].map(|side| (residuals.slice(side).std(0.0) / pooled).max(0.1));
    Array1::from_shape_fn(residuals.len(), |row| noise[usize::from(row >= n1)])
}

/// The forms of the observed marks, then of the resamples that `draw` writes, one to a row.
fn table(
    members: &[Member],
    observed: &Array1<f64>,
    plan: Plan,
    run: Run,
    draw: impl Fn(&mut ChaCha8Rng, &mut Array2<f64>) + Sync,
) -> Result<Vec<Forms>> {
    let evaluators: Vec<_> = members.iter().map(|member| &member.evaluator).collect();
    // Enough resamples for a fast matrix product, within 32 MB.
    let batch = ((1 << 22) / observed.len()).clamp(16, 128);
    let mut table = vec![Vec::with_capacity(plan.resamples); members.len()];
    run.fold(
        plan.resamples.div_ceil(batch),
        (plan.resamples * observed.len() * 40) as f64,
        || Array2::zeros((batch, observed.len())),
        |marks, task| {
            draw(&mut run.rng(task), marks);
            if task == 0 {
                marks.row_mut(0).assign(observed);
            }
            real_forms(
                &evaluators,
                marks.slice(s![..batch.min(plan.resamples - task * batch), ..]),
                run,
            )
        },
        |_, forms| table.iter_mut().zip(forms).for_each(|(row, forms)| row.extend(forms)),
    )?;
    let finish = |(member, values): (&Member, Vec<f64>)| {
        check_finite(&member.kernel, &values)?;
        let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        Ok(Forms::exact(values, 1e-9 * largest))
    };
    members.iter().zip(table).map(finish).collect()
}
