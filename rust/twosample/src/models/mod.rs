//! The data models. Each says which rows are pooled and how marks are drawn, and no more.

mod credal;
mod precomputed;
mod processes;
mod regression;
mod samples;

pub use credal::{Alignment, CredalSet, align, compare_credal_sets};
pub use precomputed::compare_gram;
pub use processes::{PointProcess, compare_processes};
pub use regression::{Regression, compare_regressions};
pub use samples::compare_samples;

use crate::decision::{Masses, decide_exactly};
use crate::engine::{self, Pooling, Precision};
use crate::kernels::{Member, check_finite};
use crate::marks::Marks;
use crate::result::Design;
use crate::run::Run;
use crate::{Result, TestResult};

/// Up to this many rows, float64 throughout costs too little to be worth saving.
const FEW_ROWS: usize = 256;

/// The share of a call's progress that choosing bandwidths stands for.
const SET_UP: f64 = 0.05;

/// The test that every model ends in: fill the table, decide, and report.
fn test(
    design: Design,
    members: Vec<Member>,
    pooling: &Pooling,
    marks: &Marks,
    run: Run,
) -> Result<TestResult> {
    let small = marks.enumerated || marks.labels.rows() <= FEW_ROWS;
    let precision = if small { Precision::Double } else { Precision::Single };
    let evaluators: Vec<_> = members.iter().map(|member| &member.evaluator).collect();
    let mut table = engine::table(&evaluators, pooling, marks, precision, run.part(1.0 - SET_UP))?;
    for (member, forms) in members.iter().zip(&table) {
        check_finite(&member.kernel, &forms.values)?;
        check_finite(&member.kernel, &[forms.tolerance, forms.error])?;
    }
    let weights: Vec<f64> = members.iter().map(|member| member.weight).collect();
    let decision = decide_exactly(
        &mut table,
        &weights,
        Masses(marks.masses.as_deref()),
        run,
        |kernels, resamples| {
            let evaluators: Vec<_> = kernels.iter().map(|&m| evaluators[m]).collect();
            engine::table(
                &evaluators,
                pooling,
                &marks.select(resamples),
                Precision::Double,
                run.part(0.0),
            )
        },
    )?;
    let null_weights = marks.masses.clone();
    Ok(TestResult {
        null_weights,
        ..TestResult::new(design, &members, table, &decision, marks.enumerated, run)
    })
}
