//! Which columns differ.

use crate::engine::Forms;

/// Each column against the law of the largest of them (Westfall and Young's single-step rule).
pub(crate) fn adjusted_pvalues(worst: &Forms) -> Vec<f64> {
    let mut sorted: Vec<f64> = worst.parts.iter().map(|score| score - worst.tolerance).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    // `reaching[k]` resamples reach the score of rank k.
    let mut reaching = vec![0usize; sorted.len() + 1];
    worst
        .values
        .iter()
        .for_each(|value| reaching[sorted.partition_point(|score| score <= value)] += 1);
    (0..sorted.len()).rev().for_each(|rank| reaching[rank] += reaching[rank + 1]);
    let column = |score: &f64| {
        let count = reaching[1 + sorted.partition_point(|&other| other < score - worst.tolerance)];
        count as f64 / worst.values.len() as f64
    };
    worst.parts.iter().map(column).collect()
}
