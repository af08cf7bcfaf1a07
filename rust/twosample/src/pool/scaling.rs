//! Column transforms that remove units and offsets.

use super::Points;
use crate::Result;
use crate::run::Run;

/// The least and the greatest value.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    let start = (f64::INFINITY, f64::NEG_INFINITY);
    values.iter().fold(start, |(low, high), &value| (low.min(value), high.max(value)))
}

/// Rescales to mean 0 and variance 1. A constant column becomes 0.
pub(crate) fn standardise(values: &mut [f64]) {
    // Mapping to [0, 1] first keeps the squares in range and removes a large offset exactly.
    let (low, high) = range(values);
    let half = if (high - low).is_finite() { 1.0 } else { 0.5 };
    let width = if high > low { high * half - low * half } else { 1.0 };
    values.iter_mut().for_each(|value| *value = (*value * half - low * half) / width);
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    let scale = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}

/// Replaces values by their ranks as a share of their number. Equal values share their mean rank.
pub(crate) fn rank(values: &mut [f64]) {
    let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let share = (below as f64 + tied.len() as f64 / 2.0) / sorted.len() as f64;
        tied.iter().for_each(|&(_, row)| values[row] = share);
        below += tied.len();
    }
}

/// Subtracts the median, which unlike the mean is exact on whole numbers and ignores outliers.
pub(crate) fn centre(values: &mut [f64]) {
    if values.is_empty() {
        return;
    }
    let mut copy = values.to_vec();
    let (_, &mut median, _) = copy.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    values.iter_mut().for_each(|value| *value -= median);
}

/// Applies `transform(column, values)` to each column.
pub(crate) fn transformed(
    points: &Points,
    run: Run,
    transform: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<Points> {
    let cycles = 30.0 * (points.len() * points.columns()) as f64;
    let columns = run.part(0.0).map(points.columns(), cycles, |column| {
        let mut values = points.column(column);
        transform(column, &mut values);
        Ok(values)
    })?;
    Points::from_fn(points.len(), columns.len(), run, |row, column| columns[column][row])
}
