//! Column transforms that remove units and offsets.

use super::Points;
use crate::Result;
use crate::run::Run;

/// The least and the greatest value.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    let start = (f64::INFINITY, f64::NEG_INFINITY);
    values.iter().fold(start, |(low, high), &value| (low.min(value), high.max(value)))
}

/// How far apart standardising may put the ends of a column of few values.
pub(crate) const WIDEST: f64 = 4.0;

/// Rescales to mean 0 and variance 1. A constant column, and any NaN, becomes 0.
pub(crate) fn standardise(values: &mut [f64]) {
    // Mapping to [0, 1] first keeps the squares in range and removes a large offset exactly.
    let (low, high) = range(values);
    let half = if (high - low).is_finite() { 1.0 } else { 0.5 };
    let width = if high > low { high * half - low * half } else { 1.0 };
    let present = values.iter().filter(|value| !value.is_nan()).count().max(1) as f64;
    values.iter_mut().for_each(|value| *value = (*value * half - low * half) / width);
    let mean = values.iter().map(|value| value.max(0.0)).sum::<f64>() / present;
    values.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - mean });
    let mut values = ndarray::aview_mut1(values);
    let variance = values.dot(&values) / present;
    // A value that is rare in a column that is otherwise constant would dwarf all other columns.
    let usual = values.iter().filter(|&&value| value == -mean).count();
    values *= if variance > 0.0 { variance.sqrt().recip().min(if 2 * usual > values.len() { WIDEST } else { f64::INFINITY }) } else { 0.0 };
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
    Points::from_columns(points.len(), &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), run)
}
