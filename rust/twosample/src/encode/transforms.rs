//! Column transforms that remove units and offsets.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::Points;
use crate::exec::{Run, memory};
use crate::order::{from_sort_key, select, sort_key};

/// The least and the greatest value.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    let start = (f64::INFINITY, f64::NEG_INFINITY);
    // Plain comparisons skip NaN too, and are much faster than `min` and `max`.
    values.iter().fold(start, |(low, high), &x| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    })
}

/// The [`range`] of a column of any length.
pub(crate) fn checked_range(values: &[f64], run: Run) -> Result<(f64, f64)> {
    let (mut low, mut high) = range(&[]);
    for stretch in run.stretches(values.len()) {
        let (least, greatest) = range(&values[stretch?]);
        low = if least < low { least } else { low };
        high = if greatest > high { greatest } else { high };
    }
    Ok((low, high))
}

/// The [`range`] of each column.
pub(crate) fn ranges(points: &Points, run: Run) -> Result<Vec<(f64, f64)>> {
    let mut ranges = memory::with_capacity("the ranges of columns", points.columns(), run)?;
    for column in 0..points.columns() {
        ranges.push(checked_range(&points.column(column, run)?, run)?);
    }
    Ok(ranges)
}

/// Replaces each value by `function` of it.
fn update(values: &mut [f64], function: impl Fn(f64) -> f64, run: Run) -> Result<()> {
    for stretch in run.stretches(values.len()) {
        values[stretch?].iter_mut().for_each(|value| *value = function(*value));
    }
    Ok(())
}

/// How far apart standardising may put the ends of a column of few values.
pub(crate) const WIDEST: f64 = 4.0;

/// The map that standardised a column. It goes through [0, 1], which keeps the squares in range
/// and removes a large offset exactly.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Affine {
    /// 1/2 if the column's range would overflow, and otherwise 1.
    shrink: f64,
    low: f64,
    width: f64,
    mean: f64,
    scale: f64,
}

impl Affine {
    /// The map to mean 0 and variance 1. A constant column, and any NaN, becomes 0.
    pub fn fit(values: &[f64], run: Run) -> Result<Self> {
        Self::fit_within(values, checked_range(values, run)?, run)
    }

    /// The same, for values whose [`range`] is known.
    pub fn fit_within(values: &[f64], (low, high): (f64, f64), run: Run) -> Result<Self> {
        let shrink = if (high - low).is_finite() { 1.0 } else { 0.5 };
        let width = if high > low { high * shrink - low * shrink } else { 1.0 };
        let mut affine = Self { shrink, low: low * shrink, width, mean: 0.0, scale: 0.0 };
        let mut shares =
            memory::collect("a column", values.iter().map(|&value| affine.share(value)), run)?;
        shares.retain(|share| !share.is_nan());
        let mut shares = ndarray::Array1::from(shares);
        // A rare value in a column that is otherwise constant would dwarf all the other columns.
        run.check()?;
        let mostly_constant = [0.0, 1.0]
            .iter()
            .any(|end| 2 * shares.iter().filter(|&share| share == end).count() > shares.len());
        run.check()?;
        affine.mean = shares.mean().unwrap_or(0.0);
        shares -= affine.mean;
        run.check()?;
        let spread = (shares.dot(&shares) / shares.len().max(1) as f64).sqrt();
        if spread > 0.0 {
            affine.scale =
                if mostly_constant { spread.recip().min(WIDEST) } else { spread.recip() };
        }
        Ok(affine)
    }

    #[inline]
    fn share(self, value: f64) -> f64 {
        (value * self.shrink - self.low) / self.width
    }

    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        if value.is_nan() {
            0.0
        } else {
            ((self.share(value) - self.mean) * self.scale).clamp(-1e100, 1e100)
        }
    }

    /// The value that has this standard score.
    pub fn invert(self, score: f64) -> f64 {
        let value = ((score / self.scale + self.mean) * self.width + self.low) / self.shrink;
        value.clamp(f64::MIN, f64::MAX)
    }
}

/// Subtracts the mean of the values that are not NaN, and halves them so that none overflows.
/// Equal values become exactly 0.
pub(crate) fn subtract_mean(values: &mut [f64]) {
    let (low, _) = range(values);
    let present = || values.iter().filter(|value| !value.is_nan());
    let count = present().count() as f64;
    let mean: f64 = present().map(|value| (value / 2.0 - low / 2.0) / count).sum();
    values.iter_mut().for_each(|value| *value = *value / 2.0 - low / 2.0 - mean);
}

/// Subtracts the median, which unlike the mean is exact on whole numbers and ignores outliers.
pub(crate) fn centre(values: &mut [f64], run: Run) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let mut keys = memory::collect("a column", values.iter().map(|&value| sort_key(value)), run)?;
    select(&mut keys, values.len() / 2, |&key| key, run)?;
    let median = from_sort_key(keys[values.len() / 2]);
    update(values, |value| value - median, run)
}

/// Applies `transform(column, values)` to each column.
pub(crate) fn transformed(
    points: &Points,
    run: Run,
    transform: impl Fn(usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<Points> {
    let cycles = 30.0 * (points.len() * points.columns()) as f64;
    let columns = run.part(0.0).map(points.columns(), cycles, |column| {
        let mut values = points.column(column, run)?;
        transform(column, &mut values)?;
        Ok(values)
    })?;
    let columns = memory::collect("the columns", columns.iter().map(Vec::as_slice), run)?;
    Points::from_columns(points.len(), &columns, run)
}

/// Each column less its median. Products of timestamps would round away all that differs between them.
pub(crate) fn centred(points: &Points, run: Run) -> Result<Points> {
    transformed(points, run, |_, values| centre(values, run))
}
