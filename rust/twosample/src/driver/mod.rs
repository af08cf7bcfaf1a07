//! The one place where statistics are scored, a test is decided and its result is built.

mod outcome;
mod scoring;
mod stages;

pub(crate) use outcome::Outcome;

use crate::design::Resampler;
use crate::engine::STATISTICS;
use crate::exec::{Run, memory};
use crate::members::Family;
use crate::result::Subject;
use crate::{Result, TestResult};

/// The share of a call's progress that fitting its members stands for.
pub(crate) const SET_UP: f64 = 0.05;

/// Tests the family under each of the nulls. The largest p-value stands.
pub(crate) fn drive<M: Sync>(
    family: &Family<M>,
    nulls: &[&dyn Resampler<M>],
    subject: Subject,
    alpha: f64,
    run: Run,
) -> Result<TestResult> {
    Outcome::of(family, nulls, alpha, run)?.into_result(subject, alpha, run)
}

/// The test that rejects when any of its parts does, each of which had its share of `alpha`
/// (Bonferroni's rule). Its details are those of the part that fits worst.
pub(crate) fn any_of(
    parts: Vec<TestResult>,
    subject: &Subject,
    alpha: f64,
    run: Run,
) -> Result<TestResult> {
    let adjusted = |pvalue: f64| (pvalue * parts.len() as f64).min(1.0);
    let worse_first = |a: &&TestResult, b: &&TestResult| {
        a.pvalue.total_cmp(&b.pvalue).then(b.statistic.total_cmp(&a.statistic))
    };
    let worst = parts.iter().min_by(worse_first).expect("a test has a part");
    memory::reserve::<f64>(STATISTICS, worst.null_distribution.len(), run)?;
    let (worst, pvalue) = (worst.clone(), adjusted(worst.pvalue));
    let smallest_pvalue =
        adjusted(parts.iter().map(|part| part.smallest_pvalue).fold(1.0, f64::min));
    Ok(TestResult {
        pvalue,
        reject: pvalue <= alpha,
        alpha,
        smallest_pvalue,
        hypothesis: subject.hypothesis,
        method: subject.method,
        sizes: subject.sizes,
        parts,
        ..worst
    })
}
