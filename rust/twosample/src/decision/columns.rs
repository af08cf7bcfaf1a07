//! Which columns differ.

use crate::Result;
use crate::exec::{Run, memory};

/// Holm's step-down rule. It holds whatever the columns' joint law is, on either side.
pub(crate) fn holm(pvalues: &[f64], run: Run) -> Result<Vec<f64>> {
    const WHAT: &str = "the results of columns";
    let mut order = memory::collect(WHAT, 0..pvalues.len(), run)?;
    order.sort_unstable_by(|&a, &b| pvalues[a].total_cmp(&pvalues[b]));
    let (mut adjusted, mut highest) = (memory::zeros(WHAT, pvalues.len(), run)?, f64::MIN_POSITIVE);
    for (rank, column) in order.into_iter().enumerate() {
        highest = highest.max((pvalues.len() - rank) as f64 * pvalues[column]);
        adjusted[column] = highest.min(1.0);
    }
    Ok(adjusted)
}
