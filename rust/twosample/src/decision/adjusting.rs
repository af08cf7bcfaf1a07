//! P-values adjusted for each other.

use crate::Result;
use crate::exec::{Run, memory};

const WHAT: &str = "the adjusted p-values";

fn rising(pvalues: &[f64], run: Run) -> Result<Vec<usize>> {
    let mut order = memory::collect(WHAT, 0..pvalues.len(), run)?;
    order.sort_unstable_by(|&a, &b| pvalues[a].total_cmp(&pvalues[b]));
    Ok(order)
}

/// Holm's step-down rule. It holds the family-wise error whatever the tests' joint law is.
pub(crate) fn holm(pvalues: &[f64], run: Run) -> Result<Vec<f64>> {
    let (mut adjusted, mut highest) = (memory::zeros(WHAT, pvalues.len(), run)?, f64::MIN_POSITIVE);
    for (rank, test) in rising(pvalues, run)?.into_iter().enumerate() {
        highest = highest.max((pvalues.len() - rank) as f64 * pvalues[test]);
        adjusted[test] = highest.min(1.0);
    }
    Ok(adjusted)
}

/// Their step-up rule. It holds the false discovery rate of independent or positively dependent tests.
pub(crate) fn benjamini_hochberg(pvalues: &[f64], run: Run) -> Result<Vec<f64>> {
    let (mut adjusted, mut lowest) = (memory::zeros(WHAT, pvalues.len(), run)?, 1f64);
    for (rank, test) in rising(pvalues, run)?.into_iter().enumerate().rev() {
        lowest = lowest.min(pvalues.len() as f64 / (rank + 1) as f64 * pvalues[test]);
        adjusted[test] = lowest;
    }
    Ok(adjusted)
}
